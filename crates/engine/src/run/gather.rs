//! Joins a source's chunks, for a step that does better with many records at once.

use pipewright_record::{Arena, Chunk, ChunkReader, Fault, Parsed, Records};

/// Long records make for fewer of them.
const MOST_BYTES: u64 = 4 << 20;

type Next = Result<Option<Box<dyn Chunk>>, Fault>;

pub(super) struct Gathering {
    chunks: Box<dyn ChunkReader>,
    records: u64,
    /// What was read but could not be joined: another file's chunk, the end, or a fault.
    ahead: Option<Next>,
}

impl Gathering {
    pub fn over(chunks: Box<dyn ChunkReader>, records: u64) -> Box<dyn ChunkReader> {
        if records == 0 { chunks } else { Box::new(Gathering { chunks, records, ahead: None }) }
    }
}

impl ChunkReader for Gathering {
    fn next_chunk(&mut self) -> Next {
        let Some(first) = self.ahead.take().unwrap_or_else(|| self.chunks.next_chunk())? else { return Ok(None) };
        let mut joined = Joined(vec![first]);
        while self.ahead.is_none() && joined.count() < self.records && joined.input_bytes() < MOST_BYTES {
            match self.chunks.next_chunk() {
                Ok(Some(next)) if (next.file(), next.sheet()) == (joined.file(), joined.sheet()) => joined.0.push(next),
                other => self.ahead = Some(other),
            }
        }
        Ok(Some(Box::new(joined)))
    }
}

struct Joined(Vec<Box<dyn Chunk>>);

impl Chunk for Joined {
    fn count(&self) -> u64 {
        self.0.iter().map(|chunk| chunk.count()).sum()
    }

    fn input_bytes(&self) -> u64 {
        self.0.iter().map(|chunk| chunk.input_bytes()).sum()
    }

    fn file(&self) -> Option<&str> {
        self.0[0].file()
    }

    fn sheet(&self) -> Option<&str> {
        self.0[0].sheet()
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        Ok(Box::new(Chained(self.0.iter().rev().map(|chunk| chunk.records()).collect::<Result<_, _>>()?)))
    }
}

/// The first is last.
struct Chained<'c>(Vec<Box<dyn Records<'c> + 'c>>);

impl<'c> Records<'c> for Chained<'c> {
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        loop {
            match self.0.last_mut()?.next(arena) {
                None => self.0.pop(),
                parsed => return parsed,
            };
        }
    }
}
