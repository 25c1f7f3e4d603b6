//! Changes on their way to the destination. They are appended as they leave, and merged into the known records later,
//! in the order of their keys: merging each batch would write a page of the table for nearly every record.

use pipewright_engine::Shard;
use pipewright_record::{Fault, Value, json};

use super::Known;
use crate::database::{Database, decoded, encoded, params};

const LOSSES_AT_ONCE: usize = 4_096;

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

/// The changes of the scope `$1` and the shard `$2`. Those that have arrived have no `lost.id`.
macro_rules! passed {
    () => {
        "rows_of(passing.changes, key TEXT, bucket BIGINT, content BIGINT, record TEXT, source TEXT, id BIGINT) AS passed
         LEFT JOIN lost ON lost.source = passed.source AND lost.id = passed.id
         WHERE passed.scope = $1 AND passed.shard = $2"
    };
}

impl Known {
    /// If the run then fails, they count as changed next time, even if the source has gone back to its old values.
    pub fn pass(&mut self, changes: &[Change]) -> Result<(), Fault> {
        if !self.is_real || changes.is_empty() {
            return Ok(());
        }
        let mut list = Vec::new();
        for &Change { key, content, record, source, id } in changes {
            let bucket = Shard::bucket(decoded::<Vec<String>>(key)?.iter().map(String::as_str));
            let (bucket, content) = (Value::Int(bucket as i64), content.map_or(Value::Null, Value::Int));
            let row =
                [Value::Text(key), bucket, content, Value::Text(record), Value::Text(source), Value::Int(id as i64)];
            list.push(if list.is_empty() { b'[' } else { b',' });
            json::write(Value::List(&row), &mut list);
        }
        list.push(b']');
        let list = str::from_utf8(&list).map_err(|error| Fault::new(error.to_string()).fatal())?;
        let has_deletions = changes.iter().any(|change| change.content.is_none());
        let insert = "INSERT INTO passing (scope, shard, has_deletions, changes) VALUES ($1, $2, $3, $4)";
        self.database.execute(insert, params![self.scope, &self.shard.to_string(), has_deletions, list]).map(drop)
    }

    /// A record, by its source and id, that passed and was not delivered.
    pub fn lose(&mut self, source: &str, id: u64) -> Result<(), Fault> {
        self.lost.push((source.into(), id));
        if self.lost.len() < LOSSES_AT_ONCE { Ok(()) } else { self.store_losses() }
    }

    fn store_losses(&mut self) -> Result<(), Fault> {
        let insert = "INSERT INTO lost SELECT source, id FROM rows_of($1, source TEXT, id BIGINT) AS given WHERE true
                      ON CONFLICT DO NOTHING";
        self.database.execute(insert, params![&encoded(&std::mem::take(&mut self.lost))?]).map(drop)
    }

    /// The run has succeeded: all that passed and was not lost is at the destination.
    pub fn remember(&mut self, was_everything: bool) -> Result<(), Fault> {
        if !self.is_real {
            return Ok(());
        }
        self.store_losses()?;
        let (scope, shard) = (self.scope, &self.shard.to_string());
        self.database.change(|db| {
            merge(db, scope, shard, true)?;
            db.advise_planner("SET LOCAL enable_hashjoin = on; SET LOCAL enable_nestloop = off")?;
            macro_rules! deleted {
                ($which:literal, $how:literal) => {
                    concat!(
                        "DELETE FROM known WHERE scope = $1",
                        $which,
                        " AND key IN (SELECT passed.key FROM ",
                        passed!(),
                        " AND has_deletions AND passed.content IS NULL",
                        $how,
                        ")"
                    )
                };
            }
            db.execute(deleted!("", " AND lost.id IS NULL"), params![scope, shard])?;
            // A record that never arrived needs no second attempt at deleting it.
            db.execute(deleted!(" AND NOT was_delivered", ""), params![scope, shard])?;
            forget(db, scope, shard)?;
            let update = "UPDATE scopes SET steps_below = $1 WHERE id = $2 AND $3";
            db.execute(update, params![&self.steps_below, scope, was_everything]).map(drop)
        })
    }

    /// What runs that did not succeed have passed makes it uncertain what the destination holds for those keys. Other
    /// shards of as many as this one may be running, and have other keys.
    pub(super) fn merge_leftovers(&mut self, same_division: &str) -> Result<(), Fault> {
        let (scope, own) = (self.scope, &self.shard.to_string());
        let select = "SELECT DISTINCT shard FROM passing WHERE scope = $1 AND (shard = $2 OR shard NOT LIKE $3)";
        let shards: Vec<(String,)> = self.database.rows(select, params![scope, own, same_division])?;
        if shards.is_empty() {
            return Ok(());
        } else if self.is_real {
            return self.database.change(|db| {
                db.take_turn(&format!("known {scope:?}"))?;
                shards
                    .iter()
                    .try_for_each(|(shard,)| merge(db, scope, shard, false).and_then(|()| forget(db, scope, shard)))
            });
        }
        // A temporary table of that name hides the real one.
        self.database.script(
            "CREATE TEMP TABLE twin (scope INTEGER, key TEXT, bucket INTEGER, content INTEGER, was_delivered BOOLEAN,
                                     record TEXT, PRIMARY KEY (scope, key))",
        )?;
        self.database.execute("INSERT INTO twin SELECT * FROM known WHERE scope = $1", params![scope])?;
        self.database.script("ALTER TABLE twin RENAME TO known")?;
        shards.iter().try_for_each(|(shard,)| merge(&mut self.database, scope, shard, false))
    }
}

fn merge(db: &mut Database, scope: Option<i64>, shard: &str, has_succeeded: bool) -> Result<(), Fault> {
    let upsert = concat!(
        "INSERT INTO known (scope, key, bucket, content, was_delivered, record)
         SELECT $1, passed.key, bucket, CASE WHEN $3 AND lost.id IS NULL THEN content END,
                $3 AND lost.id IS NULL AND content IS NOT NULL, record FROM ",
        passed!(),
        " ORDER BY passed.key ON CONFLICT (scope, key) DO UPDATE SET content = excluded.content,
         record = CASE WHEN excluded.was_delivered THEN excluded.record ELSE known.record END,
         was_delivered = known.was_delivered OR excluded.was_delivered"
    );
    db.execute(upsert, params![scope, shard, has_succeeded]).map(drop)
}

fn forget(db: &mut Database, scope: Option<i64>, shard: &str) -> Result<(), Fault> {
    db.execute("DELETE FROM passing WHERE scope = $1 AND shard = $2", params![scope, shard]).map(drop)
}
