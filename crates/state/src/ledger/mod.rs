//! The ledger of what a writer has delivered. It is only appended to, and many entries share one commit.

mod entry;
mod job;
mod past;

use pipewright_engine::WriteAccess;
use pipewright_record::Fault;

pub use entry::{Entry, Fate};
pub(crate) use job::Registration;
pub use job::{Job, Writer};
pub use past::Past;

use crate::Journal;
use crate::committer::Committer;
use crate::database::params;

pub struct Ledger(Committer<Vec<u8>, ()>);

impl Ledger {
    /// With `durable`, what is confirmed outlasts a power cut, and not only the process.
    pub fn open(journal: &Journal, job: &Job, durable: bool, _access: WriteAccess) -> Result<Self, Fault> {
        let (database, job) = (journal.database_under_lock(durable)?, job.id.clone());
        let commit = move |entries: Vec<u8>| {
            if entries.is_empty() {
                return Ok(());
            }
            let insert = "INSERT INTO ledger (job, entries) VALUES ($1, $2)";
            database.lock().execute(insert, params![job.get().copied(), &entries]).map(drop)
        };
        Committer::start("pipewright-ledger", commit).map(Ledger).map_err(|error| journal.store.trouble(error))
    }

    /// Adds entries made by [`Entry::write`]. They are stored shortly, in the order of the calls.
    pub fn note(&self, entries: &[u8]) -> Result<(), Fault> {
        self.0.note(|gathered| gathered.extend_from_slice(entries))
    }

    /// As [`Ledger::note`], and ends only when they are stored.
    pub async fn confirm(&self, entries: &[u8]) -> Result<(), Fault> {
        self.0.confirm(|gathered| gathered.extend_from_slice(entries)).await
    }

    /// As [`Ledger::confirm`], for a caller that blocks.
    pub fn store(&self, entries: &[u8]) -> Result<(), Fault> {
        futures_executor::block_on(self.confirm(entries))
    }

    /// Stores what is left.
    pub fn close(&self) -> Result<(), Fault> {
        self.0.close()
    }
}
