//! Share datasets: for each `_id`, what share last did with it, and above all whether it was inserted.

mod browse;
mod clerk;

use std::collections::HashMap;

use parking_lot::Mutex;
use pipewright_engine::WriteAccess;
use pipewright_record::Fault;

pub use self::browse::{DatasetSummary, ShareBrowser, ShareListing, ShareQuery};
use self::clerk::Clerk;
use crate::Journal;
use crate::database::{Database, encoded, params};

/// What decides the next move for an `_id`. The columns of the table tell what each is.
pub struct Standing {
    pub version: i64,
    pub intent: Option<String>,
    pub inserted: Option<i64>,
    pub carried: String,
}

pub struct ShareRow {
    pub id: String,
    pub standing: Standing,
    pub key: Option<String>,
    pub outcome: &'static str,
    /// As JSON.
    pub record: String,
}

pub struct ShareDataset {
    name: String,
    database: Mutex<Database>,
    /// Only a real run has one.
    clerk: Option<Clerk>,
}

impl ShareDataset {
    /// Without `access`, nothing can be stored.
    pub fn open(journal: &Journal, name: &str, is_sandbox: bool, access: Option<WriteAccess>) -> Result<Self, Fault> {
        // A rehearsal must not make the real API's inserts count as done.
        let name = if is_sandbox { format!("{name} (sandbox)") } else { name.into() };
        let database = journal.database(access)?.into();
        let clerk = access.map(|_| Clerk::start(&journal.store, &name, !is_sandbox)).transpose()?;
        Ok(ShareDataset { name, database, clerk })
    }

    /// Of those ids that have a row.
    pub fn standings(&self, ids: &[&str]) -> Result<HashMap<String, Standing>, Fault> {
        let rows = self.database.lock().rows(
            "SELECT id, version, intent, inserted, carried FROM shares
             WHERE dataset = $1 AND id IN (SELECT id FROM rows_of($2, id TEXT) AS given)",
            params![&self.name, &encoded(&ids)?],
        )?;
        let standing = |(id, version, intent, inserted, carried)| (id, Standing { version, intent, inserted, carried });
        Ok(rows.into_iter().map(standing).collect())
    }

    /// For each key that an insert got, what its row carries. Of several rows, the first by id counts.
    pub fn carried_by(&self, keys: &[String]) -> Result<HashMap<String, String>, Fault> {
        let mut rows: Vec<(String, String, String)> = self.database.lock().rows(
            "SELECT id, key, carried FROM shares
             WHERE dataset = $1 AND key IN (SELECT key FROM rows_of($2, key TEXT) AS given)",
            params![&self.name, &encoded(&keys)?],
        )?;
        rows.sort_unstable();
        Ok(rows.into_iter().rev().map(|(_, key, carried)| (key, carried)).collect())
    }

    pub fn records_of(&self, ids: &[&str]) -> Result<Vec<String>, Fault> {
        self.records(
            "SELECT id, record FROM shares WHERE dataset = $1 AND id IN (SELECT id FROM rows_of($2, id TEXT) AS given)",
            &encoded(&ids)?,
        )
    }

    pub fn records_with_keys(&self, keys: &[String]) -> Result<Vec<String>, Fault> {
        self.records(
            "SELECT id, record FROM shares WHERE dataset = $1 AND key IN (SELECT key FROM rows_of($2, key TEXT) AS given)",
            &encoded(&keys)?,
        )
    }

    /// `None` if there are more than `most`.
    pub fn all_records(&self, most: usize) -> Result<Option<Vec<String>>, Fault> {
        let select = "SELECT record FROM shares WHERE dataset = $1 ORDER BY id LIMIT $2";
        let rows: Vec<(String,)> = self.database.lock().rows(select, params![&self.name, most as i64 + 1])?;
        Ok((rows.len() <= most).then(|| rows.into_iter().map(|(record,)| record).collect()))
    }

    /// Sorted here, as `ORDER BY` would tempt the database to walk the whole dataset by id.
    fn records(&self, select: &'static str, list: &str) -> Result<Vec<String>, Fault> {
        let mut rows: Vec<(String, String)> = self.database.lock().rows(select, params![&self.name, list])?;
        rows.sort_unstable();
        Ok(rows.into_iter().map(|(_, record)| record).collect())
    }

    /// The row is stored shortly, unless the stored one has a higher version.
    pub fn store(&self, row: ShareRow) -> Result<(), Fault> {
        self.clerk.as_ref().map_or(Ok(()), |clerk| clerk.store(row))
    }

    /// Ends once the row is safely stored. False if another run has raised its version first.
    pub async fn claim(&self, row: ShareRow) -> Result<bool, Fault> {
        match &self.clerk {
            Some(clerk) => clerk.claim(row).await,
            None => Ok(false),
        }
    }

    /// Blocks until every row is stored.
    pub fn flush(&self) -> Result<(), Fault> {
        self.clerk.as_ref().map_or(Ok(()), Clerk::flush)
    }
}
