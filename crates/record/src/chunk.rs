//! How a source hands over records: it cuts chunks in order, and any worker parses them.

use crate::{Arena, Fault, Record};

/// Runs on one thread at a time, so it should do no more than find where records end.
pub trait ChunkReader: Send {
    /// The next chunk, or `None` at the end. A fault here ends the run.
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault>;
}

/// Whole records that are not parsed yet, all from one file and sheet.
pub trait Chunk: Send {
    /// How many times [`Records::next`] gives something. Record ids come from this, before anything is parsed.
    fn count(&self) -> u64;

    /// How much of the input this chunk accounts for, to show progress.
    fn input_bytes(&self) -> u64;

    fn file(&self) -> Option<&str> {
        None
    }

    fn sheet(&self) -> Option<&str> {
        None
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault>;
}

pub trait Records<'chunk> {
    /// The next record, borrowing from the chunk and the arena. The arena may be reset between calls.
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'chunk: 'a;
}

pub enum Parsed<'a> {
    Good(Record<'a>),
    /// A record that follows `on_error` unless the fault is fatal, with as much of it as could be read.
    Bad(Fault, Record<'a>),
}
