//! What came from outside: the records of sources, and the answers of databases and APIs.
//!
//! A [`crate::Draft`] may carry a recording, and its plan then cannot write. Without one, none of this runs.

mod checking;
mod excerpt;
mod outside;
mod shelf;
mod sources;
mod stash;

use std::sync::Arc;
use std::time::SystemTime;

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use pipewright_record::Cell;

pub use excerpt::{Excerpt, ExcerptPart, ExcerptRecord, Flaw};
pub use outside::Outside;
pub(crate) use sources::open_source;
pub use stash::Stash;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// For previews: what was read before is used again while it fits in memory.
    Reuse,
    /// For making a test: everything is read afresh, and listed.
    Record,
    /// For running a test: nothing is read, and what the recording lacks is an error.
    Replay,
    /// For two runs that must see the same: everything is kept, in a temporary file.
    Share,
}

/// A question to a connection with its answer, both as values that a person can read and edit.
#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    pub connection: String,
    pub question: Cell,
    pub answer: Cell,
}

/// Numbers that change when a source does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceMarks {
    pub settings: u128,
    /// Also with its files and its connection.
    pub whole: u128,
}

/// What one check and run took from outside.
#[derive(Default)]
pub struct Usage {
    /// By step. Not those that were stood in for, or were too large to keep.
    pub excerpts: IndexMap<String, Arc<Excerpt>>,
    /// By step, for each source that passed its check.
    pub sources: IndexMap<String, SourceMarks>,
    /// While recording or replaying, in the order of first use.
    pub exchanges: IndexMap<u128, Exchange>,
    /// Why something was not to be had.
    pub gaps: IndexSet<String>,
    /// When the oldest of the answers came.
    pub answered: Option<SystemTime>,
}

/// Serves one check and the run that follows it. Its stash may outlast it.
pub struct Recording {
    policy: Policy,
    stash: Arc<Stash>,
    /// Records that take the place of sources, by step.
    stand_ins: IndexMap<String, Arc<Excerpt>>,
    /// The mark of each connection, for the sources that use it.
    connections: Mutex<IndexMap<String, u128>>,
    usage: Mutex<Usage>,
}

impl Recording {
    /// How many records a recording takes from a source that the run would read to its end.
    pub const MOST_RECORDED: u64 = 10_000;

    pub fn new(policy: Policy, stash: Arc<Stash>, stand_ins: IndexMap<String, Arc<Excerpt>>) -> Arc<Self> {
        Arc::new(Recording { policy, stash, stand_ins, connections: Mutex::default(), usage: Mutex::default() })
    }

    /// Of two exchanges with the same question, the first counts.
    pub fn replaying(stand_ins: IndexMap<String, Arc<Excerpt>>, exchanges: &[Exchange]) -> Arc<Self> {
        let stash = Stash::unlimited();
        for Exchange { connection, question, answer } in exchanges.iter().rev() {
            stash.put(outside::key_of(connection, 0, question), Arc::new(answer.clone()), 0, false);
        }
        Self::new(Policy::Replay, stash, stand_ins)
    }

    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut self.usage.lock())
    }

    pub(crate) fn stand_in(&self, step: &str) -> Option<&Arc<Excerpt>> {
        self.stand_ins.get(step)
    }

    /// Such a source may have more than the preview shows.
    pub(crate) fn is_pinned(&self, step: &str) -> bool {
        self.policy == Policy::Reuse && self.stand_ins.contains_key(step)
    }

    fn note_answer(&self, at: SystemTime) {
        let answered = &mut self.usage.lock().answered;
        *answered = Some(answered.map_or(at, |oldest| oldest.min(at)));
    }

    fn note_gap(&self, why: String) {
        self.usage.lock().gaps.insert(why);
    }
}

impl std::fmt::Debug for Recording {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.policy.fmt(formatter)
    }
}
