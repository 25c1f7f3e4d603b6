//! A connection for the length of one run, and the transaction that its writers share.

use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_connect::Secrets;
use pipewright_engine::{Cancel, WriteAccess};
use pipewright_record::Fault;

use crate::address::Address;
use crate::dialect::joined;
use crate::load::{Cascades, StandIn};
use crate::{Dialect, Session, Trouble};

#[derive(Clone)]
pub struct Database {
    pub(crate) address: Address,
    pub(crate) secrets: Secrets,
    pub(crate) cancel: Cancel,
    pub(crate) transaction: Arc<Mutex<Transaction>>,
}

#[derive(Default)]
pub(crate) struct Transaction {
    /// From the first writer's load until the run ends.
    pub session: Option<Session>,
    /// The new tables of MySQL, which are yet to get their names.
    pub made: Vec<StandIn>,
    pub cascades: Cascades,
    pub was_committed: bool,
}

impl Database {
    pub fn dialect(&self) -> Dialect {
        self.address.dialect()
    }

    /// A session for reading. It connects when it is first used.
    pub fn reader(&self) -> Session {
        Session::new(self, None)
    }

    pub fn writer(&self, access: WriteAccess) -> Session {
        Session::new(self, Some(access))
    }

    /// Whether this is a SQLite file that is yet to be made.
    pub fn is_missing(&self) -> bool {
        matches!(&self.address, Address::File(path) if !path.exists())
    }

    /// Works in a step's own session. A SQLite file that the run is writing can be reached only through the writers'.
    pub(crate) fn through<T>(&self, own: &mut Session, work: impl FnOnce(&mut Session) -> T) -> T {
        if self.dialect() == Dialect::Sqlite
            && let Some(writing) = &mut self.transaction.lock().session
        {
            return work(writing);
        }
        work(own)
    }

    /// Makes visible what the connection's writers have loaded, all at once.
    pub fn commit(&self) -> Result<(), Fault> {
        let mut transaction = self.transaction.lock();
        let Some(mut session) = transaction.session.take() else { return Ok(()) };
        session.uncancellable();
        // In one message, so that the server does all of it even if this process is killed.
        let sql = joined(["COMMIT".into()].into_iter().chain(transaction.made.iter().map(StandIn::renaming)), "; ");
        session.execute(&sql).map_err(|trouble| match trouble {
            Trouble::Lost(_) => Fault::from(trouble)
                .resolution("The database has either all of the records or none. Look before you run again."),
            other => other.into(),
        })?;
        *transaction = Transaction { was_committed: true, ..Transaction::default() };
        Ok(())
    }

    /// Undoes whatever has not been committed.
    pub fn roll_back(&self) {
        let mut transaction = self.transaction.lock();
        transaction.session = None;
        for stand_in in std::mem::take(&mut transaction.made) {
            // The run has failed already, and the next one removes what is left.
            let _ = stand_in.remove(self);
        }
    }
}
