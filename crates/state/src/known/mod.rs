//! The records that a destination is known to hold, by key, and which of them this run has seen.

mod key_set;
mod passing;

use pipewright_engine::{Shard, WriteAccess};
use pipewright_record::Fault;
use xxhash_rust::xxh3::xxh3_128;

use self::key_set::KeySet;
pub use self::passing::Change;
use crate::Journal;
use crate::database::{Database, decoded, encoded, params};

const KEYS_AT_ONCE: u32 = 4_096;

pub struct Known {
    database: Database,
    /// `None` for a scope that a preview or dry run finds to be new.
    scope: Option<i64>,
    is_real: bool,
    has_keys: bool,
    /// Keys of other shards are never seen here, and are not gone.
    shard: Shard,
    seen: KeySet,
    spared: KeySet,
    /// Those that are not in the table `lost` yet.
    lost: Vec<(String, u64)>,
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

impl Known {
    /// Without `access`, nothing is stored. A preview does not wait to learn what unfinished runs have passed.
    pub fn open(
        journal: &Journal,
        scope: &str,
        steps_below: &str,
        access: Option<WriteAccess>,
        is_preview: bool,
    ) -> Result<Self, Fault> {
        let mut database = journal.database(access)?;
        let hashed = |text: &str| format!("{:032x}", xxh3_128(text.as_bytes()));
        let (name, steps_below) = (hashed(&format!("{}\n{scope}", journal.pipeline)), hashed(steps_below));
        database.script(
            "CREATE TEMP TABLE gone (key TEXT PRIMARY KEY) WITHOUT ROWID;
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
        let mut known = Known {
            database,
            steps_were_edited: found.as_ref().is_some_and(|(_, stored)| *stored != steps_below),
            scope: found.map(|(id, _)| id),
            is_real: access.is_some(),
            has_keys: false,
            shard: journal.store.shard,
            seen: KeySet::default(),
            spared: KeySet::default(),
            lost: Vec::new(),
            steps_below,
        };
        if known.is_real || !is_preview && known.database.is_migrated()? {
            known.merge_leftovers(&journal.same_division())?;
        }
        let select = "SELECT EXISTS (SELECT 1 FROM known WHERE scope = $1)";
        (known.has_keys,) = known.database.one(select, params![known.scope])?;
        Ok(known)
    }

    /// Marks keys as seen, and tells what was known of each.
    pub fn sight(&mut self, keys: &[&str]) -> Result<Vec<Sighting>, Fault> {
        let mut sightings = vec![Sighting::New; keys.len()];
        if self.has_keys {
            // As one text, since a row costs more to fetch than to find.
            let (found,): (Option<String>,) = self.database.one(
                "SELECT '[' || string_agg(CASE WHEN known.key IS NOT NULL
                            THEN '[' || place || ',' || coalesce(CAST(content AS TEXT), 'null') || ']' END, ',') || ']'
                 FROM rows_of($1, key TEXT) AS given LEFT JOIN known ON known.scope = $2 AND known.key = given.key",
                params![&encoded(&keys)?, self.scope],
            )?;
            let found: Vec<(usize, Option<i64>)> = decoded(found.as_deref().unwrap_or("[]"))?;
            found.into_iter().for_each(|(place, content)| sightings[place] = Sighting::Known(content));
        }
        for (key, sighting) in keys.iter().zip(&mut sightings) {
            if !self.seen.insert(key)? {
                *sighting = Sighting::Repeated;
            }
        }
        Ok(sightings)
    }

    /// Keeps a key from counting as gone.
    pub fn spare(&mut self, key: &str) -> Result<(), Fault> {
        self.spared.insert(key).map(drop)
    }

    /// Finds the keys that were not seen. It gives how many are known, leaving out those that were seen and never
    /// delivered, and how many are gone.
    pub fn find_gone(&mut self) -> Result<(u64, u64), Fault> {
        let (mut total, mut gone, mut after) = (0, 0, String::new());
        loop {
            // A key is JSON, and so is on one line.
            let (lines, last): (Option<String>, Option<String>) = self.database.one(
                "SELECT string_agg(CASE WHEN was_delivered THEN '+' ELSE '-' END || key, $6), max(key)
                 FROM (SELECT key, was_delivered FROM known WHERE scope = $1 AND bucket % $2 = $3 AND key > $4
                       ORDER BY key LIMIT $5) AS page",
                params![self.scope, self.shard.count, self.shard.index, &after, KEYS_AT_ONCE, "\n"],
            )?;
            let Some((lines, last)) = lines.zip(last) else { return Ok((total, gone)) };
            let mut unseen = Vec::new();
            for (sign, key) in lines.lines().map(|line| line.split_at(1)) {
                let is_gone = !self.seen.contains(key)? && !self.spared.contains(key)?;
                unseen.extend(is_gone.then_some(key));
                total += u64::from(is_gone || sign == "+");
            }
            if !unseen.is_empty() {
                let insert = "INSERT INTO gone SELECT key FROM rows_of($1, key TEXT) AS given";
                gone += self.database.execute(insert, params![&encoded(&unseen)?])?;
            }
            after = last;
        }
    }

    /// The next keys that are gone, with their last records.
    pub fn gone(&mut self, after_key: &str, most: u32) -> Result<Vec<(String, String)>, Fault> {
        self.database.rows(
            "SELECT key, (SELECT record FROM known WHERE scope = $1 AND known.key = gone.key) FROM gone
             WHERE key > $2 ORDER BY key LIMIT $3",
            params![self.scope, after_key, most],
        )
    }
}
