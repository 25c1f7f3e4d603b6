//! The thread that writes a share dataset. All rows and claims that wait share its next commit.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use pipewright_record::Fault;
use tokio::sync::oneshot;

use super::{ShareRow, Standing};
use crate::Store;
use crate::database::{Database, encoded, params};

/// How long rows that nobody waits for may gather.
const GATHERING: Duration = Duration::from_millis(20);

/// With `$3` true, only a row of a lower version is replaced.
macro_rules! upsert {
    ($returning:literal) => {
        concat!(
            "INSERT INTO shares (dataset, id, version, intent, inserted, carried, key, outcome, record)
             SELECT $1, id, version, intent, inserted, carried, key, outcome, record FROM rows_of($2, id TEXT,",
            " version BIGINT, intent TEXT, inserted BIGINT, carried TEXT, key TEXT, outcome TEXT, record TEXT) AS given
             WHERE true ON CONFLICT (dataset, id) DO UPDATE SET version = excluded.version, intent = excluded.intent,
             inserted = excluded.inserted, carried = excluded.carried, key = excluded.key, outcome = excluded.outcome,
             record = excluded.record
             WHERE shares.version < excluded.version OR (shares.version = excluded.version AND NOT $3)",
            $returning
        )
    };
}

pub(super) struct Clerk {
    inbox: Arc<Inbox>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Inbox {
    pending: Mutex<Pending>,
    is_urgent: Condvar,
}

#[derive(Default)]
struct Pending {
    /// In the order of their ids, so that two runs cannot each hold a row that the other waits for.
    rows: BTreeMap<String, ShareRow>,
    claims: Vec<(ShareRow, oneshot::Sender<bool>)>,
    flushes: Vec<oneshot::Sender<bool>>,
    is_closed: bool,
    fault: Option<Fault>,
}

impl Clerk {
    /// With `durable`, a claim outlasts a power cut, and not only the process.
    pub fn start(store: &Store, dataset: &str, durable: bool) -> Result<Self, Fault> {
        let (database, inbox) = (Database::another(store, durable)?, Arc::new(Inbox::default()));
        let (own_inbox, dataset) = (inbox.clone(), dataset.to_string());
        let thread = std::thread::Builder::new().name("pipewright-shares".into());
        let thread = thread.spawn(move || own_inbox.serve(database, &dataset)).map_err(|error| store.trouble(error))?;
        Ok(Clerk { inbox, thread: Some(thread) })
    }

    pub fn store(&self, row: ShareRow) -> Result<(), Fault> {
        let mut pending = self.inbox.pending.lock();
        pending.rows.insert(row.id.clone(), row);
        pending.fault.clone().map_or(Ok(()), Err)
    }

    pub async fn claim(&self, row: ShareRow) -> Result<bool, Fault> {
        self.wait(|pending, waiter| pending.claims.push((row, waiter))).await
    }

    pub fn flush(&self) -> Result<(), Fault> {
        futures_executor::block_on(self.wait(|pending, waiter| pending.flushes.push(waiter))).map(drop)
    }

    async fn wait(&self, enter: impl FnOnce(&mut Pending, oneshot::Sender<bool>)) -> Result<bool, Fault> {
        let (waiter, stored) = oneshot::channel();
        {
            let mut pending = self.inbox.pending.lock();
            pending.fault.clone().map_or(Ok(()), Err)?;
            enter(&mut pending, waiter);
        }
        self.inbox.is_urgent.notify_one();
        let fault = || self.inbox.pending.lock().fault.clone();
        stored.await.map_err(|_| fault().unwrap_or_else(|| Fault::new("the share dataset is closed").fatal()))
    }
}

impl Drop for Clerk {
    fn drop(&mut self) {
        self.inbox.pending.lock().is_closed = true;
        self.inbox.is_urgent.notify_one();
        // A clerk that panicked has dropped its waiters, which is all that anyone needs to know.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Inbox {
    fn serve(&self, mut database: Database, dataset: &str) {
        loop {
            let mut pending = self.pending.lock();
            let is_idle = |it: &mut Pending| it.claims.is_empty() && it.flushes.is_empty() && !it.is_closed;
            self.is_urgent.wait_while_for(&mut pending, is_idle, GATHERING);
            let work = std::mem::take(&mut *pending);
            drop(pending);

            match commit(&mut database, dataset, &work) {
                Ok(won) => {
                    work.claims.into_iter().for_each(|(row, waiter)| _ = waiter.send(won.contains(&row.id)));
                    work.flushes.into_iter().for_each(|waiter| _ = waiter.send(true));
                }
                Err(fault) => {
                    *self.pending.lock() = Pending { fault: Some(fault), ..Pending::default() };
                    return;
                }
            }
            if work.is_closed {
                return;
            }
        }
    }
}

/// Gives the ids whose claims hold.
fn commit(database: &mut Database, dataset: &str, work: &Pending) -> Result<HashSet<String>, Fault> {
    if work.rows.is_empty() && work.claims.is_empty() {
        return Ok(HashSet::new());
    }
    let mut claims: Vec<&ShareRow> = work.claims.iter().map(|(row, _)| row).collect();
    claims.sort_unstable_by_key(|row| &row.id);
    let (rows, claims) = (listed(work.rows.values())?, listed(claims)?);
    database.change(|database| {
        if !work.rows.is_empty() {
            database.execute(upsert!(""), params![dataset, &rows, false])?;
        }
        if work.claims.is_empty() {
            return Ok(HashSet::new());
        }
        let won: Vec<(String,)> = database.rows(upsert!(" RETURNING id"), params![dataset, &claims, true])?;
        Ok(won.into_iter().map(|(id,)| id).collect())
    })
}

fn listed<'r>(rows: impl IntoIterator<Item = &'r ShareRow>) -> Result<String, Fault> {
    let columns = |ShareRow { id, standing, key, outcome, record }: &'r ShareRow| {
        let Standing { version, intent, inserted, carried } = standing;
        (id, version, intent, inserted, carried, key, outcome, record)
    };
    encoded(&rows.into_iter().map(columns).collect::<Vec<_>>())
}
