//! Takes entries from all workers, and gives them back in the order of their keys.

use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_engine::Release;
use pipewright_record::Fault;

use super::Room;
use super::entries::Entries;
use super::merge::Merge;
use super::release::{Finisher, Releasing};
use super::runs::{Run, Store};

#[derive(Default)]
pub struct Sorter {
    store: Arc<Store>,
    /// With several lanes, the first byte of a key says which one it is in, and each is merged apart.
    lanes: Vec<Mutex<Vec<Run>>>,
}

impl Sorter {
    pub fn new(room: &Room) -> Self {
        Sorter::with_lanes(room, 1)
    }

    pub(super) fn with_lanes(room: &Room, lanes: usize) -> Self {
        Sorter { store: Arc::new(Store::new(room.clone())), lanes: (0..lanes).map(|_| Mutex::default()).collect() }
    }

    pub(super) fn room(&self) -> &Room {
        &self.store.room
    }

    pub(super) fn lanes(&self) -> usize {
        self.lanes.len()
    }

    pub fn intake(&self) -> Intake<'_> {
        Intake { sorter: self, entries: Entries::default(), limit: self.room().buffer_bytes() }
    }

    pub(super) fn merge(&self, lane: usize) -> Result<Merge, Fault> {
        let runs = std::mem::take(&mut *self.lanes[lane].lock());
        Merge::new(&self.store, runs, self.room().budget.bytes() / 12 / self.lanes())
    }

    /// Sends out what finishers make of the payloads, in order. Each chunk gets a finisher of its own.
    pub fn release<F: Finisher>(
        &self,
        finisher: impl Fn() -> F + Send + 'static,
    ) -> Result<Option<Box<dyn Release>>, Fault> {
        Ok(Some(Box::new(Releasing { merge: self.merge(0)?, finisher })))
    }
}

/// One worker's way into a sorter.
pub struct Intake<'s> {
    sorter: &'s Sorter,
    entries: Entries,
    limit: usize,
}

impl Intake<'_> {
    /// The key is given in parts. Equal keys come back in any order, so most keys end with a position.
    #[inline]
    pub fn push(&mut self, key: &[&[u8]], payload: impl FnOnce(&mut Vec<u8>)) -> Result<(), Fault> {
        self.entries.push(key, payload)?;
        self.entries.expect_to_reach(self.limit);
        if self.entries.weight() >= self.limit { self.write_runs() } else { Ok(()) }
    }

    /// Hands over what is left. Without this, it is lost.
    pub fn flush(&mut self) -> Result<(), Fault> {
        self.write_runs()?;
        self.entries = Entries::default();
        Ok(())
    }

    fn write_runs(&mut self) -> Result<(), Fault> {
        let Sorter { store, lanes } = self.sorter;
        self.entries.sort();
        let mut entries = self.entries.iter_from(0).peekable();
        for (number, lane) in lanes.iter().enumerate() {
            let own = || entries.next_if(|entry| lanes.len() == 1 || usize::from(entry.key()[0]) == number);
            let mut run = Run::new();
            store.append(&mut run, std::iter::from_fn(own))?;
            lane.lock().extend((!run.is_empty()).then_some(run));
        }
        drop(entries);
        self.entries.clear();
        Ok(())
    }
}
