//! Keeps an edit that builds on a value from being made twice, once by a run that was cut short and again on its result.
//!
//! The edits of a round are entered in a ledger together, before any is sent. Each entry has the values from before and
//! after, so that a later lookup can tell whether it was made.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use pipewright_engine::{InDoubt, RunContext};
use pipewright_record::{Arena, Fault, Record, json};
use pipewright_state::{Entry, Fate, Journal, Ledger, Past, Writer};
use xxhash_rust::xxh3::xxh3_64;

use super::compare::{Comparison, Standing};
use crate::template::dataset::parsed;

pub struct Edits {
    /// Only a real run has one.
    ledger: Option<Ledger>,
    past: Mutex<Past>,
    next_ticket: AtomicU64,
    choice: Option<InDoubt>,
}

pub struct Edit {
    entry: Entry,
    /// Whether this run has entered it, and the API is sure not to have it.
    is_idle: Cell<bool>,
    /// Whether an earlier run may have sent this very edit, of the same values.
    is_repeated: bool,
}

impl Edit {
    pub fn leaves(&self) {
        self.is_idle.set(false);
    }

    pub fn was_refused(&self) {
        self.is_idle.set(!self.is_repeated);
    }
}

impl Edits {
    pub fn open(writer: &Writer, run: &RunContext) -> Result<Self, Fault> {
        let (journal, access) = (run.service::<Journal>()?, run.write_access());
        let job = journal.job(writer, access.is_some())?;
        Ok(Edits {
            ledger: access.map(|access| Ledger::open(&journal, &job, !writer.is_rehearsal, access)).transpose()?,
            next_ticket: job.first_ticket().into(),
            past: job.past.into(),
            choice: journal.recovery.in_doubt,
        })
    }

    /// Takes the `_id` and the record of each that is on the route to an update, and ends when their edits are stored.
    pub fn enter<'a>(
        &self,
        records: impl Iterator<Item = Option<(&'a str, Record<'a>)>>,
        arena: &'a Arena,
    ) -> Result<Vec<Option<Edit>>, Fault> {
        let (mut past, mut entries, mut text) = (self.past.lock(), Vec::new(), Vec::new());
        let enter = |record: Option<(&'a str, Record<'a>)>| {
            let Some((id, record)) = record else { return Ok(None) };
            let Some(change) = Comparison::new(record, None, false, arena).change() else { return Ok(None) };
            text.clear();
            json::write_record(change, &mut text);
            let (identity, content) = (xxh3_64(id.as_bytes()), xxh3_64(&text));
            let earlier = past.take(identity, content)?.map(|(entry, _)| entry);
            let is_repeated = earlier.is_some_and(|entry| entry.fate != Fate::Failed);
            let ticket = earlier.map_or_else(|| self.next_ticket.fetch_add(1, Ordering::Relaxed), |it| it.ticket);
            let entry = Entry { ticket, identity, content, group: 0, fate: Fate::InDoubt, is_post: false, status: 0 };
            if !is_repeated {
                entry.write(Some(&text), &mut entries);
            }
            Ok(Some(Edit { entry, is_idle: Cell::new(!is_repeated), is_repeated }))
        };
        let edits = records.map(enter).collect::<Result<_, Fault>>()?;
        self.ledger.iter().filter(|_| !entries.is_empty()).try_for_each(|ledger| ledger.store(&entries))?;
        Ok(edits)
    }

    /// Whether earlier runs have made another edit to this record, which this one would then build on.
    pub fn earlier<'a>(&self, edit: &Edit, now: &Comparison<'a>, arena: &'a Arena) -> Result<Standing, Fault> {
        let (others, mut standing) = (self.past.lock().others(edit.entry.identity)?, Standing::NotMade);
        for (entry, change) in others {
            let shown = match entry.fate {
                Fate::Delivered | Fate::Skipped => return Ok(Standing::Made),
                Fate::Failed | Fate::Tolerated => continue,
                Fate::InDoubt => now.standing(parsed(&change, arena)?),
            };
            match (shown, self.choice) {
                (Standing::Made, _) | (Standing::Unknown, Some(InDoubt::Skip)) => {
                    return self.note(entry, Fate::Delivered).map(|()| Standing::Made);
                }
                (Standing::Unknown, None) => standing = Standing::Unknown,
                _ => {}
            }
        }
        Ok(standing)
    }

    pub fn was_made(&self, edit: &Edit) -> Result<(), Fault> {
        self.note(edit.entry, Fate::Delivered)
    }

    /// For the end of a round: those that were not sent, or were refused, are in no doubt.
    pub fn withdraw(&self, edits: &[Option<Edit>]) -> Result<(), Fault> {
        let mut idle = edits.iter().flatten().filter(|edit| edit.is_idle.get());
        idle.try_for_each(|edit| self.note(edit.entry, Fate::Failed))
    }

    pub fn close(&self) -> Result<(), Fault> {
        self.ledger.iter().try_for_each(Ledger::close)
    }

    fn note(&self, entry: Entry, fate: Fate) -> Result<(), Fault> {
        self.ledger.iter().try_for_each(|ledger| ledger.note(&Entry { fate, ..entry }.stored("")))
    }
}
