//! Decides, in input order, whether each record is to be sent, and in which request.

use std::sync::Arc;

use hashbrown::HashSet;
use pipewright_engine::Outcome;
use pipewright_record::{Accessor, Arena, DELETED, Fault, Path, Row, Value, excerpt, json};
use pipewright_state::{Entry, Fate, Past};
use xxhash_rust::xxh3::xxh3_64;

use super::batch::{ALREADY_SENT, Batch, LEFT_OUT, Member, Precedent, SKIPPED, TOLERATED, Verdict};
use super::errand::Mission;
use super::operation::Operation;
use crate::request::{Filling, required};

/// A request is held in memory whole.
const MOST_BODY_BYTES: usize = 256 << 20;
/// Records that are not sent wait behind an open batch, to keep their order. Past this many, it is closed.
const MOST_BYSTANDERS: usize = 10_000;

/// What becomes of a record. `None` for a member of a batch, which gets its verdict from there.
pub type Slot = Option<Verdict>;

pub struct Batcher {
    mission: Arc<Mission>,
    /// For the upsert and the delete.
    fields: [Vec<Accessor>; 2],
    key: Vec<Accessor>,
    tying: Option<Vec<Accessor>>,
    deleted: Accessor,
    past: Past,
    next_ticket: u64,
    /// The last record's source and id, and how many before it had the same.
    last_place: (u64, u64),
    /// In a resumed run, the keys that were sent again. What was sent for them later must follow once more.
    resent_keys: HashSet<u64>,
    scratch: Vec<u8>,

    open: Option<Open>,
    /// For each record that has no outcome yet.
    slots: Vec<Slot>,
    closed: Vec<Batch>,
    /// Set if a batch grew too large. No part of it may be sent, as it may be meant to replace everything.
    overflow: Option<Fault>,
}

struct Open {
    batch: Batch,
    first_slot: usize,
    bytes: usize,
    keys: HashSet<u64>,
}

impl Batcher {
    pub fn new(mission: Arc<Mission>, past: Past, first_ticket: u64) -> Self {
        let accessors = |paths: &[Path]| paths.iter().cloned().map(Accessor::new).collect();
        let operations = &mission.operations;
        Batcher {
            fields: [false, true]
                .map(|is_delete| operations.get(is_delete).map_or(Vec::new(), |it| it.request.accessors())),
            key: accessors(&operations.key),
            tying: operations.tying_fields().map(accessors),
            deleted: Accessor::new(Path::key(DELETED)),
            mission,
            past,
            next_ticket: first_ticket,
            last_place: (0, 0),
            resent_keys: HashSet::new(),
            scratch: Vec::new(),
            open: None,
            slots: Vec::new(),
            closed: Vec::new(),
            overflow: None,
        }
    }

    /// Takes one record, and gives the fault if it cannot be sent.
    pub fn add<'a>(&mut self, row: &Row<'a>, arena: &'a Arena) -> Option<&Fault> {
        let slot = self.place(row, arena).unwrap_or_else(|fault| Some(Verdict::of(Err(fault))));
        self.slots.push(slot);
        if self
            .open
            .as_ref()
            .is_some_and(|open| self.slots.len() - open.first_slot - open.batch.members.len() > MOST_BYSTANDERS)
        {
            self.close();
        }
        self.slots.last()?.as_ref()?.result.as_ref().err()
    }

    pub fn close(&mut self) {
        self.closed.extend(self.open.take().map(|open| Batch { keys: open.keys.into_iter().collect(), ..open.batch }));
    }

    /// A record ends the run. Those before it are still sent, unless they are part of a request that must hold all.
    pub fn end_early(&mut self) {
        let must_hold_all = |open: &mut Open| {
            let operation = self.mission.operations.get(open.batch.is_delete);
            operation.is_some_and(|it| (it.max_batch, it.max_bytes) == (usize::MAX, usize::MAX))
        };
        if let Some(open) = self.open.take_if(must_hold_all) {
            let stop = |slot: &mut Slot| _ = slot.get_or_insert(Verdict::of(Ok(Outcome::Stopped)));
            self.slots[open.first_slot..].iter_mut().for_each(stop);
        }
        self.close();
    }

    /// The closed batches, and the slots of all records before the open one.
    pub fn take_due(&mut self) -> Result<(Vec<Batch>, Vec<Slot>), Fault> {
        self.overflow.clone().map_or(Ok(()), Err)?;
        let due = self.open.as_mut().map_or(self.slots.len(), |open| std::mem::take(&mut open.first_slot));
        Ok((std::mem::take(&mut self.closed), self.slots.drain(..due).collect()))
    }

    fn place<'a>(&mut self, row: &Row<'a>, arena: &'a Arena) -> Result<Slot, Fault> {
        let mission = self.mission.clone();
        let identity = self.identity(row)?;
        let (is_delete, operation) = self.operation(row, &mission)?;
        let fields = &self.fields[usize::from(is_delete)];
        let from = Filling { row, fields, secrets: &mission.connection.secrets, now: mission.job_started, arena };
        let (head, item) = (operation.request.head(&from)?, operation.request.item(&from)?);
        let frame = operation.request.frame(&from, operation.max_batch > 1)?;
        let (framing, between) =
            frame.as_ref().map_or((0, 0), |it| (it.before.len() + it.after.len(), it.between.len()));
        if framing + item.len() > operation.max_bytes {
            let reason =
                format!("the record alone makes a body of {} bytes, more than `max_bytes`", framing + item.len());
            return Err(not_sent(&reason, "Send fewer fields, or raise `max_bytes`."));
        }

        spell(fields.iter().filter_map(|field| field.read(row)), &mut self.scratch);
        if operation.request.sends_whole_record() {
            self.scratch.extend_from_slice(&item);
            self.scratch.push(b',');
        }
        self.scratch.extend_from_slice(if is_delete { b"true," } else { b"false," });
        let content = xxh3_64(&self.scratch);
        let key = if self.key.is_empty() { xxh3_64(head.path.as_bytes()) } else { identity };
        let tie =
            self.tying.as_ref().map(|tying| hash(tying.iter().filter_map(|field| field.read(row)), &mut self.scratch));
        let is_post = operation.is_post();
        let mut entry =
            Entry { ticket: self.next_ticket, identity, content, group: 0, fate: Fate::InDoubt, is_post, status: 0 };
        self.next_ticket += 1;
        let mut precedent = None;
        if mission.journal.is_resuming() {
            match self.recall(row, operation, key, &mut entry)? {
                Recalled::Settled(verdict) => return Ok(Some(verdict)),
                Recalled::Due(last) => precedent = last,
            }
        }

        // A key stands once in a request, or a retry of part of it could put two versions of a record out of order.
        let fits = |open: &Open| {
            (open.batch.is_delete, open.batch.precedent) == (is_delete, precedent)
                && open.bytes + between + item.len() <= operation.max_bytes
                && (self.key.is_empty() || !open.keys.contains(&key))
        };
        if !self.open.as_ref().is_some_and(fits) {
            self.close();
        }
        let open = self.open.get_or_insert_with(|| {
            let batch = Batch { is_delete, head, frame, members: Vec::with_capacity(1), keys: Vec::new(), precedent };
            Open { batch, first_slot: self.slots.len(), bytes: framing, keys: HashSet::new() }
        });
        open.bytes += item.len() + if open.batch.members.is_empty() { 0 } else { between };
        if open.bytes > MOST_BODY_BYTES {
            let reason = format!("a request would be larger than the limit of {} MiB", MOST_BODY_BYTES >> 20);
            return Err(self.overflow.insert(not_sent(&reason, "Set `max_batch` or `max_bytes`.").fatal()).clone());
        }
        open.keys.extend([key].into_iter().chain(tie));
        open.batch.members.push(Member { entry, item });
        if open.batch.members.len() == operation.max_batch {
            self.close();
        }
        Ok(None)
    }

    /// A hash of the record's key or, without one, of its place in the input.
    fn identity(&mut self, row: &Row) -> Result<u64, Fault> {
        if self.key.is_empty() {
            let place = hash([Value::Text(row.origin.source), Value::Int(row.id as i64)], &mut self.scratch);
            self.last_place = (place, if place == self.last_place.0 { self.last_place.1 + 1 } else { 0 });
            return Ok(place.wrapping_add(self.last_place.1));
        }
        let values = self.key.iter().map(|field| required(field, row)).collect::<Result<Vec<_>, _>>();
        Ok(hash(values.map_err(|fault| fault.error("Request not sent").setting("key"))?, &mut self.scratch))
    }

    fn operation<'m>(&self, row: &Row, mission: &'m Mission) -> Result<(bool, &'m Operation), Fault> {
        let is_delete = match self.deleted.get(row.record) {
            None | Some(Value::Null) => false,
            Some(Value::Bool(is_delete)) => is_delete,
            Some(other) => {
                let (kind, shown) = (other.kind().described(), excerpt(&other.to_string()));
                let reason = format!("`{DELETED}` is {kind}, {shown}, and not true or false");
                return Err(not_sent(&reason, "Declare the column as `boolean`."));
            }
        };
        mission.operations.get(is_delete).map(|operation| (is_delete, operation)).ok_or_else(|| {
            let (not, name) = if is_delete { ("", "delete") } else { ("not ", "upsert") };
            let reason = format!("the record is {not}`{DELETED}`, and there is no `{name}` request");
            not_sent(&reason, "Add one, or filter the record out.")
        })
    }

    /// What earlier runs of the job mean for a record. One that they knew keeps its ticket.
    fn recall(&mut self, row: &Row, operation: &Operation, key: u64, entry: &mut Entry) -> Result<Recalled, Fault> {
        let settled = |outcome: Outcome| Ok(Recalled::Settled(Verdict::of(Ok(outcome))));
        let had_trouble = self.past.has(entry.identity, &[Fate::Failed, Fate::InDoubt]);
        let is_left_out = self.mission.journal.is_resent(row.origin.source, row.id) == Some(false) && !had_trouble;
        let taken = self.past.take(entry.identity, entry.content)?;
        let names_one_thing = !self.key.is_empty() || operation.request.fields_in_url > 0;
        let is_overwritten = !operation.is_post() && self.resent_keys.contains(&key);

        let precedent = match taken {
            Some((last, _)) if matches!(last.fate, Fate::Failed | Fate::InDoubt) => {
                entry.ticket = last.ticket;
                let is_doubtful = last.fate == Fate::InDoubt;
                (is_doubtful || operation.idempotency_header.is_some())
                    .then_some(Precedent { group: last.group, is_doubtful })
            }
            Some(_) if is_overwritten => None,
            Some((last, _)) if last.fate == Fate::Skipped => return settled(SKIPPED),
            Some((last, response)) => {
                let result = Ok(if last.fate == Fate::Tolerated { TOLERATED } else { ALREADY_SENT });
                let response = Some(response.into());
                return Ok(Recalled::Settled(Verdict { status: last.status, response, ..Verdict::of(result) }));
            }
            None if is_left_out => return settled(LEFT_OUT),
            None if !operation.is_post() => None,
            None if self.key.is_empty() && self.past.has(entry.identity, &[Fate::Delivered, Fate::Skipped]) => {
                let resolution = "Undo the change, or send everything again with `--fresh`. A writer with a `key` can \
                                  tell records apart after a change.";
                return Err(not_sent("the record has changed since it was posted", resolution).fatal());
            }
            None => {
                self.past.has(entry.identity, &[Fate::InDoubt]).then_some(Precedent { group: 0, is_doubtful: true })
            }
        };
        if names_one_thing && !self.past.is_used_up() {
            self.resent_keys.insert(key);
        }
        Ok(Recalled::Due(precedent))
    }
}

enum Recalled {
    Settled(Verdict),
    Due(Option<Precedent>),
}

fn not_sent(reason: &str, resolution: &str) -> Fault {
    Fault::new(reason).error("Request not sent").resolution(resolution)
}

fn hash<'a>(values: impl IntoIterator<Item = Value<'a>>, scratch: &mut Vec<u8>) -> u64 {
    spell(values, scratch);
    xxh3_64(scratch)
}

fn spell<'a>(values: impl IntoIterator<Item = Value<'a>>, scratch: &mut Vec<u8>) {
    scratch.clear();
    for value in values {
        json::write(value, scratch);
        scratch.push(b',');
    }
}
