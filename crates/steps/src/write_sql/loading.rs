//! Takes held blocks to the database in order. While it works on one, another thread makes the next ready.

use std::io;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};
use pipewright_engine::{Blocks, Outlet, Release, Released, spill_trouble};
use pipewright_record::{Fault, codec};
use pipewright_sql::Load;

pub struct Loading {
    pub load: Load,
    progress: Mutex<Progress>,
    moved: Condvar,
}

#[derive(Default)]
struct Progress {
    blocks: u64,
    written: u64,
    refused: u64,
}

impl Loading {
    pub fn new(load: Load) -> Self {
        Loading { load, progress: Mutex::default(), moved: Condvar::new() }
    }

    /// How many records were written, and how many refused.
    pub fn counts(&self) -> (u64, u64) {
        let progress = self.progress.lock();
        (progress.written, progress.refused)
    }
}

pub struct Loader {
    loading: Arc<Loading>,
    blocks: Blocks,
    given: u64,
}

impl Loader {
    pub fn new(loading: Arc<Loading>, blocks: Blocks) -> Self {
        Loader { loading, blocks, given: 0 }
    }
}

impl Release for Loader {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Released>>, Fault> {
        let Some(bytes) = self.blocks.next_block()? else { return Ok(None) };
        let turn = Turn { loading: self.loading.clone(), number: self.given };
        self.given += 1;
        Ok(Some(Box::new(Block { bytes, turn: Some(turn) })))
    }
}

/// Ends when it is dropped, so that a failure cannot keep later blocks waiting.
struct Turn {
    loading: Arc<Loading>,
    number: u64,
}

impl Turn {
    fn wait(&self) -> MutexGuard<'_, Progress> {
        let mut progress = self.loading.progress.lock();
        self.loading.moved.wait_while(&mut progress, |progress| progress.blocks < self.number);
        progress
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.wait().blocks += 1;
        self.loading.moved.notify_all();
    }
}

struct Block {
    bytes: Vec<u8>,
    turn: Option<Turn>,
}

impl Released for Block {
    fn give<'a>(&'a mut self, _most: usize, out: &mut Outlet<'a>) -> Result<bool, Fault> {
        let Some(turn) = self.turn.take() else { return Ok(false) };
        let (mut bytes, mut rows, load) = (&self.bytes[..], Vec::new(), &turn.loading.load);
        while !bytes.is_empty() {
            let decoded = codec::decode(&mut bytes, out.arena());
            rows.extend(decoded.ok_or_else(|| spill_trouble(io::ErrorKind::InvalidData.into()))?);
        }
        let mut prepared = load.target.prepare(rows.iter().map(|row| row.record), out.arena());
        let mut progress = turn.wait();
        load.write(&mut prepared, out.stops_on_error())?;
        let refusals = prepared.refusals;
        let refused = refusals.iter().flatten().count() as u64;
        progress.refused += refused;
        progress.written += rows.len() as u64 - refused;
        drop(progress);
        drop(turn);

        for (row, refusal) in rows.into_iter().zip(refusals) {
            let result = refusal.map_or_else(|| out.pass(row), Err);
            out.resolve(row, result);
            if out.has_stopped() {
                break;
            }
        }
        Ok(false)
    }
}
