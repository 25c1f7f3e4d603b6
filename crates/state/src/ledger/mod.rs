//! The ledger of what a writer has delivered. It is only appended to, and many entries share one commit.

mod entry;
mod job;
mod past;

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use pipewright_engine::WriteAccess;
use pipewright_record::Fault;
use tokio::sync::oneshot;

pub use entry::{Entry, Fate};
pub(crate) use job::Registration;
pub use job::{Job, Writer};
pub use past::Past;

use crate::Journal;
use crate::database::{Database, params};

/// How long entries that nobody waits for may gather.
const GATHERING: Duration = Duration::from_millis(20);

pub struct Ledger {
    inbox: Arc<Inbox>,
    clerk: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Inbox {
    pending: Mutex<Pending>,
    is_urgent: Condvar,
}

#[derive(Default)]
struct Pending {
    entries: Vec<u8>,
    waiters: Vec<oneshot::Sender<()>>,
    is_closed: bool,
    fault: Option<Fault>,
}

impl Ledger {
    /// With `durable`, what is confirmed outlasts a power cut, and not only the process.
    pub fn open(journal: &Journal, job: &Job, durable: bool, _access: WriteAccess) -> Result<Self, Fault> {
        // On a server it goes through the connection that holds the lock, so a run without the lock can post nothing.
        let database = journal.with_open(|open| match journal.store.is_on_server() {
            true => Ok(open.lease.database.clone()),
            false => Ok(Arc::new(Mutex::new(Database::another(&journal.store, durable)?))),
        })?;
        let inbox = Arc::new(Inbox::default());
        let (own_inbox, job) = (inbox.clone(), job.id.clone());
        let clerk = std::thread::Builder::new().name("pipewright-ledger".into());
        let clerk =
            clerk.spawn(move || own_inbox.serve(&database, &job)).map_err(|error| journal.store.trouble(error))?;
        Ok(Ledger { inbox, clerk: Mutex::new(Some(clerk)) })
    }

    /// Adds entries made by [`Entry::write`]. They are stored shortly, in the order of the calls.
    pub fn note(&self, entries: &[u8]) -> Result<(), Fault> {
        let mut pending = self.inbox.pending.lock();
        pending.entries.extend_from_slice(entries);
        pending.fault.clone().map_or(Ok(()), Err)
    }

    /// As [`Ledger::note`], and ends only when they are stored.
    pub async fn confirm(&self, entries: &[u8]) -> Result<(), Fault> {
        let (waiter, stored) = oneshot::channel();
        {
            let mut pending = self.inbox.pending.lock();
            if !pending.is_closed {
                pending.entries.extend_from_slice(entries);
                pending.waiters.push(waiter);
                self.inbox.is_urgent.notify_one();
            } else {
                drop(waiter);
            }
        }
        stored.await.map_err(|_| self.fault().unwrap_or_else(|| Fault::new("the run has ended").fatal()))
    }

    /// Stores what is left.
    pub fn close(&self) -> Result<(), Fault> {
        self.inbox.pending.lock().is_closed = true;
        self.inbox.is_urgent.notify_one();
        // A clerk that panicked has dropped its waiters, which is all that anyone needs to know.
        let _ = self.clerk.lock().take().map(JoinHandle::join);
        self.fault().map_or(Ok(()), Err)
    }

    fn fault(&self) -> Option<Fault> {
        self.inbox.pending.lock().fault.clone()
    }
}

impl Inbox {
    fn serve(&self, database: &Mutex<Database>, job: &OnceLock<i64>) {
        loop {
            let mut pending = self.pending.lock();
            self.is_urgent.wait_while_for(&mut pending, |it| it.waiters.is_empty() && !it.is_closed, GATHERING);
            let (entries, waiters) = (std::mem::take(&mut pending.entries), std::mem::take(&mut pending.waiters));
            let is_closed = pending.is_closed;
            drop(pending);

            let insert = "INSERT INTO ledger (job, entries) VALUES ($1, $2)";
            if !entries.is_empty()
                && let Err(fault) = database.lock().execute(insert, params![job.get().copied(), &entries])
            {
                *self.pending.lock() = Pending { is_closed: true, fault: Some(fault), ..Pending::default() };
                return;
            }
            waiters.into_iter().for_each(|waiter| _ = waiter.send(()));
            if is_closed {
                return;
            }
        }
    }
}
