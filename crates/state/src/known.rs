//! The records that a destination is known to hold, by key. This run's sightings wait in temporary tables, on disk.

use pipewright_engine::WriteAccess;
use pipewright_record::Fault;
use serde::Serialize;
use sqlx::{query, query_as, query_scalar, raw_sql};
use xxhash_rust::xxh3::xxh3_128;

use crate::Journal;
use crate::database::{Database, encoded};

pub struct Known {
    database: Database,
    /// `None` for a scope that a preview or dry run finds to be new.
    scope: Option<i64>,
    is_real: bool,
    steps_below: String,
    /// Whether the steps below have changed since every record last went through them.
    pub steps_were_edited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sighting {
    New,
    /// With the hash of what was delivered, if that is certain.
    Known(Option<i64>),
    /// This run has had the key before.
    Repeated,
}

/// A record on its way to the destination.
#[derive(Serialize)]
pub struct Change<'c> {
    pub key: &'c str,
    /// `None` for a deletion.
    pub content: Option<i64>,
    pub record: &'c str,
    pub source: &'c str,
    pub id: u64,
}

impl Known {
    /// Without `access`, nothing is stored.
    pub fn open(journal: &Journal, scope: &str, steps_below: &str, access: Option<WriteAccess>) -> Result<Self, Fault> {
        let mut database = match access {
            Some(_) => journal.with_open(|_| Database::another(&journal.folder, false))?,
            None => Database::read_only(&journal.folder)?,
        };
        let hashed = |text: &str| format!("{:032x}", xxh3_128(text.as_bytes()));
        let (name, steps_below) = (hashed(&format!("{}\n{scope}", journal.pipeline)), hashed(steps_below));
        let found: Option<(i64, String)> = database.with(async |db| {
            raw_sql(
                "CREATE TEMP TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID;
                 CREATE TEMP TABLE passed (key TEXT, content INTEGER, record TEXT, source TEXT, id INTEGER);
                 CREATE TEMP TABLE lost (source TEXT, id INTEGER, PRIMARY KEY (source, id)) WITHOUT ROWID",
            )
            .execute(&mut *db)
            .await?;
            if access.is_some() {
                let insert = query("INSERT OR IGNORE INTO scopes (name, steps_below) VALUES (?, ?)");
                insert.bind(&name).bind(&steps_below).execute(&mut *db).await?;
            }
            query_as("SELECT id, steps_below FROM scopes WHERE name = ?").bind(&name).fetch_optional(db).await
        })?;
        let steps_were_edited = found.as_ref().is_some_and(|(_, stored)| *stored != steps_below);
        Ok(Known {
            database,
            scope: found.map(|(id, _)| id),
            is_real: access.is_some(),
            steps_below,
            steps_were_edited,
        })
    }

    /// Marks distinct keys as seen, and tells what was known of each.
    pub fn sight(&mut self, keys: &[&str]) -> Result<Vec<Sighting>, Fault> {
        let rows: Vec<(bool, bool, Option<i64>)> = self.database.with(async |db| {
            let select = query_as(
                "SELECT given.value IN (SELECT key FROM seen), known.key IS NOT NULL, known.content
                 FROM json_each(?) AS given LEFT JOIN known ON known.scope = ? AND known.key = given.value
                 ORDER BY given.key",
            );
            select.bind(encoded(&keys)?).bind(self.scope).fetch_all(db).await
        })?;
        self.spare(keys)?;
        let sighting = |(is_seen, is_known, content)| match (is_seen, is_known) {
            (true, _) => Sighting::Repeated,
            (false, true) => Sighting::Known(content),
            (false, false) => Sighting::New,
        };
        Ok(rows.into_iter().map(sighting).collect())
    }

    /// Keeps keys from counting as gone.
    pub fn spare(&mut self, keys: &[&str]) -> Result<(), Fault> {
        let insert = query("INSERT OR IGNORE INTO seen SELECT value FROM json_each(?)");
        self.database.with(async |db| insert.bind(encoded(&keys)?).execute(db).await.map(drop))
    }

    /// Before changes leave, what the destination holds for them becomes uncertain. If the run then fails, they count as
    /// changed next time, even if the source has gone back to its old values.
    pub fn pass(&mut self, changes: &[Change]) -> Result<(), Fault> {
        if !self.is_real || changes.is_empty() {
            return Ok(());
        }
        self.database.change(async |db| {
            let before: i64 = query_scalar("SELECT coalesce(max(rowid), 0) FROM passed").fetch_one(&mut *db).await?;
            let insert = query(
                "INSERT INTO passed SELECT value ->> 'key', value ->> 'content', value ->> 'record', value ->> 'source',
                 value ->> 'id' FROM json_each(?)",
            );
            insert.bind(encoded(&changes)?).execute(&mut *db).await?;
            let upsert = query(
                "INSERT INTO known SELECT ?, key, NULL, false, record FROM passed WHERE rowid > ?
                 ON CONFLICT DO UPDATE SET content = NULL",
            );
            upsert.bind(self.scope).bind(before).execute(db).await.map(drop)
        })
    }

    /// How many keys are known, leaving out those that are new in this run, and how many of them were not seen.
    pub fn count_gone(&mut self) -> Result<(u64, u64), Fault> {
        let select = query_as(
            "SELECT count(*) FILTER (WHERE was_delivered OR key NOT IN (SELECT key FROM seen)),
                    count(*) FILTER (WHERE key NOT IN (SELECT key FROM seen))
             FROM known WHERE scope = ?",
        );
        self.database.with(async |db| select.bind(self.scope).fetch_one(db).await)
    }

    /// The next keys that were not seen, with their last records.
    pub fn gone(&mut self, after_key: &str, most: u32) -> Result<Vec<(String, String)>, Fault> {
        let select = query_as(
            "SELECT key, record FROM known WHERE scope = ? AND key > ? AND key NOT IN (SELECT key FROM seen)
             ORDER BY key LIMIT ?",
        );
        self.database.with(async |db| select.bind(self.scope).bind(after_key).bind(most).fetch_all(db).await)
    }

    /// Records, by source and id, that passed and were not delivered.
    pub fn lose(&mut self, records: &[(String, u64)]) -> Result<(), Fault> {
        let insert = query("INSERT OR IGNORE INTO lost SELECT value ->> 0, value ->> 1 FROM json_each(?)");
        self.database.with(async |db| insert.bind(encoded(&records)?).execute(db).await.map(drop))
    }

    /// The run has succeeded: all that passed and was not lost is at the destination.
    pub fn remember(&mut self, was_everything: bool) -> Result<(), Fault> {
        if !self.is_real {
            return Ok(());
        }
        self.database.change(async |db| {
            // A record that never arrived needs no second attempt at deleting it.
            for statement in [
                "UPDATE known SET content = passed.content, record = passed.record, was_delivered = true FROM passed
                 WHERE scope = ?1 AND known.key = passed.key AND passed.content IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM lost WHERE lost.source = passed.source AND lost.id = passed.id)",
                "DELETE FROM known WHERE scope = ?1 AND key IN (SELECT key FROM passed WHERE content IS NULL
                 AND NOT EXISTS (SELECT 1 FROM lost WHERE lost.source = passed.source AND lost.id = passed.id))",
                "DELETE FROM known WHERE scope = ?1 AND NOT was_delivered
                 AND key IN (SELECT key FROM passed WHERE content IS NULL)",
            ] {
                query(statement).bind(self.scope).execute(&mut *db).await?;
            }
            let update = query("UPDATE scopes SET steps_below = ? WHERE id = ? AND ?");
            update.bind(&self.steps_below).bind(self.scope).bind(was_everything).execute(db).await.map(drop)
        })
    }
}
