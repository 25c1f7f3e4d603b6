//! Hands out the chunks of one pass, numbered, to whichever worker asks.

use std::sync::atomic::Ordering;

use pipewright_record::{Chunk, ChunkReader, Fault};

use super::shared::Shared;
use super::spill::Blocks;

pub(super) enum Work {
    /// A source's chunk, and the id of its first record.
    Records(Box<dyn Chunk>, u64),
    Spilled(Vec<u8>),
}

pub(super) enum Supply {
    Source { chunks: Box<dyn ChunkReader>, next_id: u64 },
    Spill(Blocks),
    Ended,
}

pub(super) struct Feed {
    pub supply: Supply,
    pub next_number: u64,
}

impl Feed {
    /// The next chunk's work. After the end or a fault, there is none.
    pub fn take(&mut self, shared: &Shared) -> Result<Option<Work>, Fault> {
        let work = self.supply.next(shared);
        if !matches!(work, Ok(Some(_))) {
            self.supply = Supply::Ended;
        }
        self.next_number += 1;
        work
    }
}

impl Supply {
    fn next(&mut self, shared: &Shared) -> Result<Option<Work>, Fault> {
        loop {
            if shared.around.cancel.is_cancelled() {
                return Err(Fault::new("the run was cancelled"));
            }
            let (chunks, next_id) = match self {
                Supply::Source { chunks, next_id } if *next_id < shared.window.end => (chunks, next_id),
                Supply::Spill(blocks) => return Ok(blocks.next()?.map(Work::Spilled)),
                _ => return Ok(None),
            };
            let Some(chunk) = chunks.next_chunk()? else { return Ok(None) };
            let first_id = *next_id;
            *next_id += chunk.count();
            if *next_id > shared.window.start {
                return Ok(Some(Work::Records(chunk, first_id)));
            }
            shared.bytes_read.fetch_add(chunk.input_bytes(), Ordering::Relaxed);
        }
    }
}
