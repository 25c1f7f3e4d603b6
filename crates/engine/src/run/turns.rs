//! Lets chunks through gates in input order, and settles which failure ended a pass.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Condvar, Mutex};

use super::Failure;

pub(super) struct Turns {
    state: Mutex<State>,
    changed: Condvar,
    /// The number of the chunk in `State::failure`, readable without the lock.
    failed_chunk: AtomicU64,
}

struct State {
    /// For each gate, the chunk whose turn it is.
    next: Vec<u64>,
    failure: Option<Box<Failure>>,
}

impl Turns {
    pub fn new(gates: usize) -> Self {
        let state = Mutex::new(State { next: vec![0; gates], failure: None });
        Turns { state, changed: Condvar::new(), failed_chunk: AtomicU64::new(u64::MAX) }
    }

    /// Waits for a chunk's turn. False if it never comes, because an earlier chunk failed.
    pub fn wait(&self, gate: usize, chunk: u64) -> bool {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.next[gate] != chunk && !self.failed_before(chunk));
        !self.failed_before(chunk)
    }

    /// Ends a chunk's turn, if it still has it.
    pub fn leave(&self, gate: usize, chunk: u64) {
        let mut state = self.state.lock();
        if state.next[gate] == chunk {
            state.next[gate] += 1;
            self.changed.notify_all();
        }
    }

    /// Earlier chunks go on, and one of them may fail too. So the failure reported is the first in input order,
    /// however many threads ran.
    pub fn fail(&self, chunk: u64, failure: Box<Failure>) {
        let mut state = self.state.lock();
        if chunk <= self.failed_chunk.fetch_min(chunk, Ordering::Relaxed) {
            state.failure = Some(failure);
        }
        self.changed.notify_all();
    }

    pub fn failed_before(&self, chunk: u64) -> bool {
        self.failed_chunk.load(Ordering::Relaxed) < chunk
    }

    pub fn into_result(self) -> Result<(), Box<Failure>> {
        self.state.into_inner().failure.map_or(Ok(()), Err)
    }
}
