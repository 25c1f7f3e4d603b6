//! Hands out the chunks of one pass, numbered, to whichever worker asks.

use std::sync::atomic::Ordering;

use pipewright_record::{Chunk, ChunkReader, Fault};

use super::divide::Dealer;
use super::shared::Shared;
use crate::{Blocks, Release, Released};

pub(super) enum Work {
    /// A source's chunk, and the id of its first record.
    Records(Box<dyn Chunk>, u64),
    Spilled(Vec<u8>),
    Released(Box<dyn Released>),
}

pub(super) enum Supply {
    Source { step: usize, chunks: Box<dyn ChunkReader>, next_id: u64, input: u64, dealer: Dealer },
    Release(Box<dyn Release>),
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
            let (step, chunks, next_id, input, dealer) = match self {
                Supply::Source { step, chunks, next_id, input, dealer } => (*step, chunks, next_id, input, dealer),
                Supply::Spill(blocks) => return Ok(blocks.next_block()?.map(Work::Spilled)),
                Supply::Release(release) => return Ok(release.next_chunk()?.map(Work::Released)),
                Supply::Ended => return Ok(None),
            };
            let window = &shared.windows[step];
            let has_enough = *next_id >= window.end || *input >= shared.most_input[step];
            shared.is_cut_short[step].fetch_or(window.start > 1 || has_enough, Ordering::Relaxed);
            if has_enough {
                return Ok(None);
            }
            let Some(chunk) = chunks.next_chunk()? else { return Ok(None) };
            let first_id = *next_id;
            *next_id += chunk.count();
            *input += chunk.input_bytes();
            if !dealer.is_own(&*chunk, shared.splits[step].as_ref(), shared.shard) {
                shared.passed_over[step].fetch_add(chunk.count(), Ordering::Relaxed);
            } else if *next_id > window.start {
                return Ok(Some(Work::Records(chunk, first_id)));
            }
            shared.bytes_read.fetch_add(chunk.input_bytes(), Ordering::Relaxed);
        }
    }
}
