//! Cuts sorted runs into slices, each of whose entries come before all of the next one's.
//!
//! Cutting only looks at the ends of blocks. The work of merging is in sorting a slice, which any thread can do.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use pipewright_record::Fault;

use super::entries::{Entries, Entry};
use super::runs::{Run, Store};

pub struct Merge {
    store: Arc<Store>,
    cursors: Vec<Cursor>,
    /// The last key of each cursor's block, with the cursor's place.
    ends: BinaryHeap<Reverse<(Vec<u8>, usize)>>,
}

struct Cursor {
    block: Arc<Vec<u8>>,
    taken: usize,
    rest: Run,
}

pub struct Slice(Vec<(Arc<Vec<u8>>, Range<usize>)>);

impl Slice {
    pub fn sorted(self) -> Entries {
        let mut entries = Entries::with_capacity(self.0.iter().map(|(_, range)| range.len()).sum());
        self.0.into_iter().for_each(|(block, range)| entries.extend(&block[range]));
        entries.sort();
        entries
    }
}

impl Merge {
    /// A block of each run is in memory at once. Runs that are too many for `bytes` are first merged into fewer.
    pub fn new(store: &Arc<Store>, mut runs: Vec<Run>, bytes: usize) -> Result<Self, Fault> {
        let longest = runs.iter().flatten().map(|block| block.length()).max().unwrap_or(0);
        let most_runs = (bytes / longest.max(store.block_bytes())).max(8);
        while runs.len() > most_runs {
            let count = most_runs.min(runs.len() - most_runs + 1);
            let (mut merge, mut merged) = (Merge::of(store, runs.drain(..count))?, Run::new());
            while let Some(slice) = merge.next_slice()? {
                store.append(&mut merged, slice.sorted().iter_from(0))?;
            }
            runs.push(merged);
        }
        Merge::of(store, runs.into_iter())
    }

    fn of(store: &Arc<Store>, runs: impl Iterator<Item = Run>) -> Result<Self, Fault> {
        let cursors = runs.map(|rest| Cursor { block: Arc::default(), taken: 0, rest }).collect();
        let mut merge = Merge { store: store.clone(), cursors, ends: BinaryHeap::new() };
        (0..merge.cursors.len()).try_for_each(|place| merge.advance(place))?;
        Ok(merge)
    }

    fn advance(&mut self, place: usize) -> Result<(), Fault> {
        let cursor = &mut self.cursors[place];
        (cursor.block, cursor.taken) = Default::default();
        if let Some(block) = cursor.rest.pop_front() {
            let last = block.last;
            cursor.block = Arc::new(self.store.fetch(block)?);
            self.ends.push(Reverse((Entry::first(&cursor.block[last..]).key().into(), place)));
        }
        Ok(())
    }

    pub fn next_slice(&mut self) -> Result<Option<Slice>, Fault> {
        self.store.room.check_cancel()?;
        let (mut pieces, mut boundary) = (Vec::new(), None);
        let mut wanted = 8 * self.store.block_bytes();
        while wanted > 0
            && let Some(Reverse((end, place))) = self.ends.pop()
        {
            let Cursor { block, taken, .. } = &self.cursors[place];
            pieces.push((block.clone(), *taken..block.len()));
            wanted = wanted.saturating_sub(block.len());
            boundary = Some(end);
            self.advance(place)?;
        }
        let Some(boundary) = boundary else { return Ok(None) };
        for Cursor { block, taken, .. } in &mut self.cursors {
            let before = Entry::all(&block[*taken..]).take_while(|entry| *entry.key() < *boundary);
            let range = *taken..*taken + before.map(|entry| entry.0.len()).sum::<usize>();
            *taken = range.end;
            pieces.extend((!range.is_empty()).then(|| (block.clone(), range)));
        }
        Ok(Some(Slice(pieces)))
    }
}
