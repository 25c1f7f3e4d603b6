//! The records that a destination is known to hold, by key. This run's sightings wait in temporary tables, on disk.

use pipewright_engine::{Shard, WriteAccess};
use pipewright_record::Fault;
use xxhash_rust::xxh3::xxh3_128;

use crate::Journal;
use crate::database::{Database, decoded, encoded, params};

pub struct Known {
    database: Database,
    /// `None` for a scope that a preview or dry run finds to be new.
    scope: Option<i64>,
    is_real: bool,
    /// Keys of other shards are never seen here, and are not gone.
    shard: Shard,
    passed: i64,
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
pub struct Change<'c> {
    /// A JSON list of texts.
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
        let mut database = journal.database(access)?;
        let hashed = |text: &str| format!("{:032x}", xxh3_128(text.as_bytes()));
        let (name, steps_below) = (hashed(&format!("{}\n{scope}", journal.pipeline)), hashed(steps_below));
        database.script(
            "CREATE TEMP TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID;
             CREATE TEMP TABLE passed (place INTEGER PRIMARY KEY, key TEXT, bucket INTEGER, content INTEGER,
                                       record TEXT, source TEXT, id INTEGER);
             CREATE TEMP TABLE lost (source TEXT, id INTEGER, PRIMARY KEY (source, id)) WITHOUT ROWID",
        )?;
        database.advise_planner(
            "SET plan_cache_mode = force_custom_plan; SET enable_seqscan = off; SET enable_hashjoin = off;
             SET enable_mergejoin = off; SET enable_material = off; SET enable_bitmapscan = off",
        )?;
        database.widen_cache()?;
        if access.is_some() {
            let insert = "INSERT INTO scopes (name, steps_below) VALUES ($1, $2) ON CONFLICT DO NOTHING";
            database.execute(insert, params![&name, &steps_below])?;
        }
        let found: Option<(i64, String)> =
            database.row("SELECT id, steps_below FROM scopes WHERE name = $1", params![&name])?;
        let steps_were_edited = found.as_ref().is_some_and(|(_, stored)| *stored != steps_below);
        Ok(Known {
            database,
            scope: found.map(|(id, _)| id),
            is_real: access.is_some(),
            shard: journal.store.shard,
            passed: 0,
            steps_below,
            steps_were_edited,
        })
    }

    /// Marks distinct keys as seen, and tells what was known of each.
    pub fn sight(&mut self, keys: &[&str]) -> Result<Vec<Sighting>, Fault> {
        let rows: Vec<(bool, bool, Option<i64>)> = self.database.rows(
            "SELECT seen.key IS NOT NULL, known.key IS NOT NULL, known.content FROM rows_of($1, key TEXT) AS given
             LEFT JOIN seen ON seen.key = given.key LEFT JOIN known ON known.scope = $2 AND known.key = given.key
             ORDER BY given.place",
            params![&encoded(&keys)?, self.scope],
        )?;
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
        let insert =
            "INSERT INTO seen SELECT key FROM rows_of($1, key TEXT) AS given ORDER BY key ON CONFLICT DO NOTHING";
        self.database.execute(insert, params![&encoded(&keys)?]).map(drop)
    }

    /// Before changes leave, what the destination holds for them becomes uncertain. If the run then fails, they count as
    /// changed next time, even if the source has gone back to its old values.
    pub fn pass(&mut self, changes: &[Change]) -> Result<(), Fault> {
        if !self.is_real || changes.is_empty() {
            return Ok(());
        }
        let mut rows = Vec::with_capacity(changes.len());
        for Change { key, content, record, source, id } in changes {
            let bucket = Shard::bucket(decoded::<Vec<String>>(key)?.iter().map(String::as_str));
            rows.push((key, bucket, content, record, source, id));
        }
        let before = self.passed;
        self.passed += changes.len() as i64;
        self.database.change(|db| {
            db.execute(
                "INSERT INTO passed SELECT $2 + place, key, bucket, content, record, source, id
                 FROM rows_of($1, key TEXT, bucket BIGINT, content BIGINT, record TEXT, source TEXT, id BIGINT) AS given",
                params![&encoded(&rows)?, before],
            )?;
            let upsert = "INSERT INTO known (scope, key, bucket, was_delivered, record)
                          SELECT $1, key, bucket, false, record FROM passed WHERE place >= $2 ORDER BY key
                          ON CONFLICT (scope, key) DO UPDATE SET content = NULL";
            db.execute(upsert, params![self.scope, before]).map(drop)
        })
    }

    /// How many keys are known, leaving out those that are new in this run, and how many of them were not seen.
    pub fn count_gone(&mut self) -> Result<(u64, u64), Fault> {
        let (known, gone): (i64, i64) = self.database.one(
            "SELECT count(*) FILTER (WHERE was_delivered OR seen.key IS NULL), count(*) FILTER (WHERE seen.key IS NULL)
             FROM known LEFT JOIN seen ON seen.key = known.key WHERE scope = $1 AND bucket % $2 = $3",
            params![self.scope, self.shard.count, self.shard.index],
        )?;
        Ok((known as u64, gone as u64))
    }

    /// The next keys that were not seen, with their last records.
    pub fn gone(&mut self, after_key: &str, most: u32) -> Result<Vec<(String, String)>, Fault> {
        self.database.rows(
            "SELECT key, record FROM known WHERE scope = $1 AND bucket % $2 = $3 AND key > $4
             AND NOT EXISTS (SELECT 1 FROM seen WHERE seen.key = known.key) ORDER BY key LIMIT $5",
            params![self.scope, self.shard.count, self.shard.index, after_key, most],
        )
    }

    /// Records, by source and id, that passed and were not delivered.
    pub fn lose(&mut self, records: &[(String, u64)]) -> Result<(), Fault> {
        let insert = "INSERT INTO lost SELECT source, id FROM rows_of($1, source TEXT, id BIGINT) AS given WHERE true
                      ON CONFLICT DO NOTHING";
        self.database.execute(insert, params![&encoded(&records)?]).map(drop)
    }

    /// The run has succeeded: all that passed and was not lost is at the destination.
    pub fn remember(&mut self, was_everything: bool) -> Result<(), Fault> {
        if !self.is_real {
            return Ok(());
        }
        self.database.change(|db| {
            db.advise_planner("SET LOCAL enable_hashjoin = on; SET LOCAL enable_nestloop = off")?;
            // A record that never arrived needs no second attempt at deleting it.
            for statement in [
                "UPDATE known SET content = passed.content, record = passed.record, was_delivered = true FROM passed
                 WHERE scope = $1 AND known.key = passed.key AND passed.content IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM lost WHERE lost.source = passed.source AND lost.id = passed.id)",
                "DELETE FROM known WHERE scope = $1 AND key IN (SELECT key FROM passed WHERE content IS NULL
                 AND NOT EXISTS (SELECT 1 FROM lost WHERE lost.source = passed.source AND lost.id = passed.id))",
                "DELETE FROM known WHERE scope = $1 AND NOT was_delivered
                 AND key IN (SELECT key FROM passed WHERE content IS NULL)",
            ] {
                db.execute(statement, params![self.scope])?;
            }
            let update = "UPDATE scopes SET steps_below = $1 WHERE id = $2 AND $3";
            db.execute(update, params![&self.steps_below, self.scope, was_everything]).map(drop)
        })
    }
}
