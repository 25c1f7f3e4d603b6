//! From sorted entries back to rows, on all workers.

use pipewright_engine::{Outlet, Release, Released};
use pipewright_record::Fault;

use super::damaged;
use super::entries::Entries;
use super::merge::{Merge, Slice};

pub trait Finisher: Send + 'static {
    /// Sends out what one payload stands for. `None` if it is damaged.
    fn give<'a>(&'a self, payload: &'a [u8], out: &mut Outlet<'a>) -> Option<()>;
}

pub(super) struct Releasing<Make> {
    pub merge: Merge,
    pub finisher: Make,
}

impl<F: Finisher, Make: Fn() -> F + Send> Release for Releasing<Make> {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Released>>, Fault> {
        let Some(slice) = self.merge.next_slice()? else { return Ok(None) };
        let finisher = (self.finisher)();
        Ok(Some(Box::new(Chunk { unsorted: Some(slice), entries: Entries::default(), given: 0, finisher })))
    }
}

struct Chunk<F> {
    unsorted: Option<Slice>,
    entries: Entries,
    given: usize,
    finisher: F,
}

impl<F: Finisher> Released for Chunk<F> {
    fn give<'a>(&'a mut self, most: usize, out: &mut Outlet<'a>) -> Result<bool, Fault> {
        if let Some(slice) = self.unsorted.take() {
            self.entries = slice.sorted();
        }
        for entry in self.entries.iter_from(self.given).take(most) {
            self.finisher.give(entry.payload(), out).ok_or_else(damaged)?;
            self.given += 1;
            if out.has_stopped() {
                return Ok(false);
            }
        }
        Ok(self.given < self.entries.len())
    }
}
