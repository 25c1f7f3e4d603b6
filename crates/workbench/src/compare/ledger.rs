//! Takes down what reaches the ends of one version and then of the other, and sets the two against each other.

use std::io;

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use pipewright_engine::{Cancel, Progress, Request, Witness, spill_trouble};
use pipewright_record::{Arena, Fault, Row, Value};

use super::pile::{Entry, Pile};
use super::tally::Tally;
use super::{EndChanges, Failing};
use crate::recorded::{Ends, request_value, values};

const MEMORY_BYTES: u64 = 32 << 20;

pub struct Ledger {
    pile: io::Result<Pile>,
    /// For each end, its records and its requests.
    ends: IndexMap<String, [Tally; 2]>,
    sources: IndexSet<String>,
    entry: Entry,
}

/// One version's hand in the ledger.
pub struct Clerk<'c> {
    pub ledger: &'c Mutex<Ledger>,
    pub is_new: bool,
    pub failing: Mutex<IndexMap<String, Failing>>,
    pub on_progress: &'c (dyn Fn(bool, &Progress) + Sync),
}

impl Witness for Clerk<'_> {
    fn rows(&self, end: &str, rows: &[Row]) {
        let mut ledger = self.ledger.lock();
        rows.iter()
            .for_each(|row| ledger.add(self.is_new, (end, 0), (row.origin.source, row.id), Value::Record(&row.record)));
    }

    fn failed(&self, step: &str, row: &Row, fault: &Fault) {
        let first =
            || Failing { step: step.into(), count: 0, record: row.id, reason: fault.reason.clone(), stops_run: false };
        self.failing.lock().entry(step.into()).or_insert_with(first).count += 1;
    }
}

impl Ends for Clerk<'_> {
    fn request(&self, step: &str, source: &str, record_id: u64, request: &Request) {
        let (request, arena) = (request_value(request), Arena::default());
        self.ledger.lock().add(self.is_new, (step, 1), (source, record_id), request.value(&arena));
    }

    fn progress(&self, progress: &Progress) {
        (self.on_progress)(self.is_new, progress);
    }
}

impl Ledger {
    pub fn new() -> Self {
        Ledger {
            pile: Ok(Pile::new(MEMORY_BYTES)),
            ends: IndexMap::new(),
            sources: IndexSet::new(),
            entry: Entry::default(),
        }
    }

    pub fn open_end(&mut self, end: &str) -> usize {
        self.ends.get_index_of(end).unwrap_or_else(|| self.ends.insert_full(end.into(), Default::default()).0)
    }

    fn add(&mut self, is_new: bool, (end, kind): (&str, usize), (source, id): (&str, u64), value: Value) {
        let end = self.open_end(end);
        let source = self.sources.get_index_of(source).unwrap_or_else(|| self.sources.insert_full(source.into()).0);
        let mut text = std::mem::take(&mut self.entry.text);
        text.clear();
        values::write(value, &mut text);
        self.entry = Entry { is_new, stream: (2 * end + kind) as u32, source: source as u32, id, text };
        self.ends[end][kind].see(&self.entry);
        if let Ok(Err(error)) = self.pile.as_mut().map(|pile| pile.push(&self.entry)) {
            self.pile = Err(error);
        }
    }

    /// Where a source was edited, `ids_may_shift`, and what is the same under another id counts as unchanged.
    pub fn settle(self, ids_may_shift: bool, cancel: &Cancel) -> Result<Vec<EndChanges>, Fault> {
        let Ledger { pile, mut ends, sources, .. } = self;
        let goes_on = || if cancel.is_cancelled() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) };
        let mut differ = |old: Option<&Entry>, new: Option<&Entry>| {
            goes_on()?;
            let stream = old.or(new).map_or(0, |entry| entry.stream as usize);
            let subject = |entry: &Entry| match sources.len() {
                1 => format!("record {}", entry.id),
                _ => format!("record {} of `{}`", entry.id, sources[entry.source as usize]),
            };
            ends[stream / 2][stream % 2].differ(old, new, subject).map_err(io::Error::other)
        };
        let settled = pile.and_then(|pile| {
            let rest = pile.without_pairs(Entry::origin_and_content, &goes_on)?;
            if ids_may_shift { rest.without_pairs(Entry::content, &goes_on)? } else { rest }.each_pair(&mut differ)
        });
        settled.map_err(
            |error| if cancel.is_cancelled() { Fault::new("it was cancelled") } else { spill_trouble(error) },
        )?;
        let changes = |(step, [records, requests]): (String, [Tally; 2])| EndChanges {
            step,
            records: records.into_changes(),
            requests: requests.into_changes(),
        };
        Ok(ends.into_iter().map(changes).collect())
    }
}
