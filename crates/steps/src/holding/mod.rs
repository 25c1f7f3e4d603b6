//! What the steps that hold records share: keys as bytes, and a sort that goes to disk past the memory budget.
//!
//! A step that cannot keep its keys in a table sorts its records by key, works through each key's records, and sorts
//! the results back into input order. Partitioning by hash alone would not bound memory, as one key may be most of them.

mod entries;
mod groups;
pub mod key;
mod merge;
mod release;
mod runs;
mod sorter;
mod table;

use std::io;

use pipewright_engine::{Blocks, Budget, Cancel, Outlet, RunContext, spill_trouble};
use pipewright_record::{Arena, Fault, Row, codec};

pub use groups::{Grouper, GrouperIntake, Members};
pub use release::Finisher;
pub use sorter::{Intake, Sorter};
pub use table::{KeyTable, Keys};

/// What a holding step keeps of its run.
#[derive(Clone, Default)]
pub struct Room {
    pub budget: Budget,
    threads: usize,
    cancel: Cancel,
}

impl Room {
    pub fn of(run: &RunContext) -> Self {
        Room { budget: run.budget().clone(), threads: run.threads(), cancel: run.cancel().clone() }
    }

    /// One thread's part of the budget.
    pub fn share(&self) -> usize {
        self.budget.bytes() / self.threads.max(1)
    }

    /// How much a worker gathers before it sorts. More would only fall out of the processor's cache.
    pub fn buffer_bytes(&self) -> usize {
        (self.share() / 16).clamp(1 << 10, 4 << 20)
    }

    /// The limit for what has to be in memory whole, such as one list.
    pub fn most_at_once(&self) -> usize {
        self.budget.bytes().max(16 << 20)
    }

    /// `what` is over [`Room::most_at_once`].
    pub fn refusal(&self, what: &str, advice: &str) -> Fault {
        Fault::new(format!("{what} more than the memory budget of {} MB", self.most_at_once() >> 20))
            .error("Over the memory budget")
            .resolution(format!("{advice}, or raise the budget with `--memory`."))
    }

    fn check_cancel(&self) -> Result<(), Fault> {
        if self.cancel.is_cancelled() { Err(Fault::new("the run was cancelled").fatal()) } else { Ok(()) }
    }
}

/// Numbers one worker's rows so that, over all workers, the numbers rise with input order.
#[derive(Default)]
pub struct Positions {
    sequence: u64,
    next: u64,
}

impl Positions {
    /// The position of the first of a batch's rows.
    pub fn take(&mut self, rows: &[Row], out: &Outlet) -> u64 {
        if self.sequence != out.sequence() {
            *self = Positions { sequence: out.sequence(), next: out.sequence() << 32 };
        }
        self.next += rows.len() as u64;
        self.next - rows.len() as u64
    }
}

/// Visits the rows of a side input in order.
pub fn each_loaded(
    mut blocks: Blocks,
    room: &Room,
    mut visit: impl FnMut(&Row, &Arena) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut arena = Arena::default();
    while let Some(block) = blocks.next_block()? {
        room.check_cancel()?;
        let mut rest = &block[..];
        while !rest.is_empty() {
            arena.reset();
            codec::decode(&mut rest, &arena).ok_or_else(damaged)?.iter().try_for_each(|row| visit(row, &arena))?;
        }
    }
    Ok(())
}

/// Starts to fetch memory that is about to be used. Done for a whole batch in one loop, the waits overlap.
#[inline]
pub fn warm(words: impl Iterator<Item = u64>) {
    std::hint::black_box(words.fold(0, |all, word| all ^ word));
}

/// Held bytes did not read back.
pub fn damaged() -> Fault {
    spill_trouble(io::ErrorKind::InvalidData.into()).fatal()
}
