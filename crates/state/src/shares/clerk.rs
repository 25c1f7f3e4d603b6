//! Writes a share dataset. All rows and claims that wait share one commit.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use pipewright_record::Fault;

use super::{ShareRow, Standing};
use crate::Store;
use crate::committer::Committer;
use crate::database::{Database, encoded, params};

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

pub(super) struct Clerk(Committer<Pending, Arc<HashSet<String>>>);

#[derive(Default)]
struct Pending {
    /// In the order of their ids, so that two runs cannot each hold a row that the other waits for.
    rows: BTreeMap<String, ShareRow>,
    claims: Vec<ShareRow>,
}

impl Clerk {
    /// With `durable`, a claim outlasts a power cut, and not only the process.
    pub fn start(store: &Store, dataset: &str, durable: bool) -> Result<Self, Fault> {
        let (mut database, dataset) = (Database::another(store, durable)?, dataset.to_string());
        let commit = move |work| commit(&mut database, &dataset, &work).map(Arc::new);
        Committer::start("pipewright-shares", commit).map(Clerk).map_err(|error| store.trouble(error))
    }

    pub fn store(&self, row: ShareRow) -> Result<(), Fault> {
        self.0.note(|pending| _ = pending.rows.insert(row.id.clone(), row))
    }

    pub async fn claim(&self, row: ShareRow) -> Result<bool, Fault> {
        let id = row.id.clone();
        Ok(self.0.confirm(|pending| pending.claims.push(row)).await?.contains(&id))
    }

    pub fn flush(&self) -> Result<(), Fault> {
        futures_executor::block_on(self.0.confirm(|_| {})).map(drop)
    }
}

/// Gives the ids whose claims hold.
fn commit(database: &mut Database, dataset: &str, work: &Pending) -> Result<HashSet<String>, Fault> {
    if work.rows.is_empty() && work.claims.is_empty() {
        return Ok(HashSet::new());
    }
    let mut claims: Vec<&ShareRow> = work.claims.iter().collect();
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
