//! One connection to a database, used from one thread at a time. Every wait can be cancelled, on the server too.

use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use pipewright_connect::Secrets;
use pipewright_engine::{Cancel, WriteAccess};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use crate::address::Address;
use crate::cast::Param;
use crate::cells::Batch;
use crate::drivers::{Driven, DriverError, Link};
use crate::trouble::cause_of;
use crate::vigil::unless_gone;
use crate::{Database, Dialect, Trouble};

pub(crate) const CANCEL_POLL: Duration = Duration::from_millis(50);
const CONNECT_TIME: Duration = Duration::from_secs(15);
const LONGEST_UNCHECKED_SILENCE: Duration = Duration::from_secs(15);
const PARTING_TIME: Duration = Duration::from_secs(3);
/// After this long without use, a connection may have been closed at the other end.
const TRUSTED_IDLE_TIME: Duration = Duration::from_secs(1);

pub struct Session {
    address: Address,
    secrets: Secrets,
    cancel: Cancel,
    writes: bool,
    /// In a transaction, a connection that is lost must stay so.
    is_pinned: bool,
    last_used: Instant,
    open: Option<Open>,
}

struct Open {
    link: Link,
    /// By which another connection can stop this one's query.
    mark: String,
    runtime: Runtime,
}

impl Session {
    pub(crate) fn new(database: &Database, access: Option<WriteAccess>) -> Session {
        Session {
            address: database.address.clone(),
            secrets: database.secrets.clone(),
            cancel: database.cancel.clone(),
            writes: access.is_some(),
            is_pinned: false,
            last_used: Instant::now(),
            open: None,
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.address.dialect()
    }

    /// From now on, work is finished even if the run is cancelled.
    pub(crate) fn uncancellable(&mut self) {
        self.cancel = Cancel::default();
    }

    pub(crate) fn is_in_transaction(&self) -> bool {
        self.is_pinned
    }

    pub(crate) fn begin(&mut self, sql: &str) -> Result<(), Trouble> {
        self.execute(sql)?;
        self.is_pinned = true;
        Ok(())
    }

    /// Runs statements that take no values.
    pub(crate) fn execute(&mut self, sql: &str) -> Result<(), Trouble> {
        self.wait(async |link| link.execute(sql).await)
    }

    /// Runs one statement that gives no rows.
    pub(crate) fn run(&mut self, sql: &str, params: &[Param]) -> Result<(), Trouble> {
        self.stream(sql, params, |_| true).map(drop)
    }

    /// Shows the batch to `on_row` after each row, until that says no. Gives what is left of the batch. On
    /// PostgreSQL, each column must be text.
    pub(crate) fn stream(
        &mut self,
        sql: &str,
        params: &[Param],
        on_row: impl FnMut(&mut Batch) -> bool,
    ) -> Result<Batch, Trouble> {
        self.wait(async |link| link.stream(sql, params, on_row).await)
    }

    /// Rows of a few values, each as text that is empty for null.
    pub(crate) fn texts(&mut self, sql: &str, params: &[Param]) -> Result<Vec<Vec<String>>, Trouble> {
        Ok(self.stream(sql, params, |_| true)?.texts())
    }

    /// Of a query that is not run.
    pub(crate) fn column_names(&mut self, sql: &str) -> Result<Vec<String>, Trouble> {
        self.wait(async |link| link.column_names(sql).await)
    }

    /// Makes sure that a connection which has lain idle still stands, before work that must not be tried twice.
    pub(crate) fn revive(&mut self) {
        if self.open.is_some() && !self.is_pinned && self.last_used.elapsed() > TRUSTED_IDLE_TIME {
            // A connection that fails here is dropped, and the next use opens another.
            let _ = self.execute("SELECT 1");
        }
    }

    pub(crate) fn wait<T>(&mut self, work: impl AsyncFnOnce(&mut Link) -> Driven<T>) -> Result<T, Trouble> {
        let mut open = match self.open.take() {
            Some(open) => open,
            None if self.is_pinned => return Err(Trouble::Lost("its transaction was undone".into())),
            None => self.connect()?,
        };
        open.link.heed(&self.cancel).map_err(|error| Trouble::of(&error, &self.secrets))?;
        let watched =
            unless_gone(work(&mut open.link), LONGEST_UNCHECKED_SILENCE, async || answers(&self.address).await);
        let result = open.runtime.block_on(unless_cancelled(&self.cancel, watched)).map(|ended| match ended {
            Some(result) => result.map_err(|error| Trouble::of(&error, &self.secrets)),
            None => Err(Trouble::Lost("the server has stopped answering".into())),
        });
        self.open = Some(open);
        self.last_used = Instant::now();
        match result {
            Some(Ok(value)) => Ok(value),
            Some(Err(trouble)) if !self.cancel.is_cancelled() => {
                if matches!(trouble, Trouble::Lost(_)) {
                    self.open = None;
                }
                Err(trouble)
            }
            _ => {
                self.interrupt();
                Err(Trouble::Cancelled)
            }
        }
    }

    fn connect(&self) -> Result<Open, Trouble> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let unreachable = |cause: String| {
            Trouble::Unreachable(self.secrets.redact(&format!("{} cannot be opened: {cause}", self.address.shown())))
        };
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| unreachable(error.to_string()))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let name = format!("pipewright {}-{now:x}-{}", std::process::id(), OPENED.fetch_add(1, Ordering::Relaxed));
        let opening = async { timeout(CONNECT_TIME, Link::open(&self.address, name, self.writes)).await };
        match runtime.block_on(unless_cancelled(&self.cancel, opening)) {
            Some(Ok(Ok((link, mark)))) => Ok(Open { link, mark, runtime }),
            Some(Ok(Err(error))) => Err(unreachable(cause_of(&error))),
            Some(Err(_)) => Err(unreachable(format!("there was no answer in {} seconds", CONNECT_TIME.as_secs()))),
            None => Err(Trouble::Cancelled),
        }
    }

    /// Stops the query on the server, which would otherwise go on until it has something to send.
    pub(crate) fn interrupt(&mut self) {
        if let Some(Open { link, mark, runtime }) = self.open.take() {
            // With a server that cannot be reached, there is nothing more to do.
            let _ = runtime.block_on(async { timeout(PARTING_TIME, link.interrupt(&self.address, &mark)).await });
        }
    }

    /// Undoes any transaction. The next use opens another connection.
    pub(crate) fn close(&mut self) {
        if let Some(Open { link, runtime, .. }) = self.open.take() {
            let _ = runtime.block_on(async { timeout(PARTING_TIME, link.close()).await });
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}

/// A refusal is an answer too.
async fn answers(address: &Address) -> bool {
    let Address::Server(_) = address else { return true };
    let call = async { Link::open(address, "pipewright".into(), false).await?.0.close().await };
    !matches!(timeout(CONNECT_TIME, Box::pin(call)).await, Err(_) | Ok(Err(DriverError::Server(sqlx::Error::Io(_)))))
}

async fn unless_cancelled<T>(cancel: &Cancel, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    while !cancel.is_cancelled() {
        if let Ok(result) = timeout(CANCEL_POLL, &mut work).await {
            return Some(result);
        }
    }
    None
}
