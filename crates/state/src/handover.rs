//! Takes a pipeline's state along to another name and place.

use pipewright_engine::Cancel;
use pipewright_record::Fault;

use crate::Store;
use crate::database::{Columns, Database, Param, decoded, encoded, params};
use crate::lease::Lease;

/// Its id, shard, job, start, call, status, report and division.
type Run = (i64, String, Option<String>, String, String, Option<String>, Option<String>, Option<String>);
/// Its id, shard, step, destination, key, start, input, attempts, and whether it is finished.
type Job = (i64, String, String, String, String, String, Option<String>, i64, bool);

impl Store {
    /// Moves the runs of `pipeline`, with their ledgers, and says whether it did. It does not while either is running,
    /// or if the heir has runs of its own. Known records and share datasets stay.
    pub fn hand_over(&self, pipeline: &str, heir: &Store, heir_name: &str) -> Result<bool, Fault> {
        if runs_of(pipeline, &mut Database::read_only(self)?)?.is_empty() {
            return Ok(false);
        }
        let lease = |store, name| Lease::take(store, name, false, &Cancel::default());
        let Some((own, theirs)) = lease(self, pipeline)?.zip(lease(heir, heir_name)?) else { return Ok(false) };
        let (from, to) = (&mut *own.database.lock(), &mut *theirs.database.lock());
        if !runs_of(heir_name, to)?.is_empty() {
            return Ok(false);
        }
        to.change(|to| {
            runs_of(pipeline, from)?.into_iter().try_for_each(|run| copy_run(run, heir_name, from, to))?;
            let select = "SELECT shard, log, entry FROM unlogged WHERE pipeline = $1 ORDER BY id";
            copy(from, select, pipeline, |(shard, log, entry): (String, String, String)| {
                let insert = "INSERT INTO unlogged (pipeline, shard, log, entry) VALUES ($1, $2, $3, $4)";
                to.execute(insert, params![heir_name, &shard, &log, &entry])
            })
        })?;
        from.change(|from| {
            from.execute("DELETE FROM unlogged WHERE pipeline = $1", params![pipeline])?;
            from.execute("DELETE FROM runs WHERE pipeline = $1", params![pipeline]).map(|_| true)
        })
    }

    /// Gives the heir the rotated tokens that it lacks. They are sealed, and of no use without the secret.
    pub fn copy_tokens(&self, heir: &Store) -> Result<(), Fault> {
        let tokens: Vec<(String, Vec<u8>)> = Database::read_only(self)?.rows("SELECT name, sealed FROM tokens", &[])?;
        if tokens.is_empty() {
            return Ok(());
        }
        let insert = "INSERT INTO tokens (name, sealed) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        Database::create(heir, true)?.change(|to| {
            tokens.iter().try_for_each(|(name, sealed)| to.execute(insert, params![name, sealed]).map(drop))
        })
    }
}

fn runs_of(pipeline: &str, database: &mut Database) -> Result<Vec<Run>, Fault> {
    let select =
        "SELECT id, shard, job, started, call, status, report, division FROM runs WHERE pipeline = $1 ORDER BY id";
    database.rows(select, params![pipeline])
}

fn copy_run(run: Run, pipeline: &str, from: &mut Database, to: &mut Database) -> Result<(), Fault> {
    let (old, shard, job, started, call, status, report, division) = run;
    let (new,): (i64,) = to.one(
        "INSERT INTO runs (pipeline, shard, job, started, call, status, division) VALUES ($1, $2, $3, $4, $5, $6, $7)
         RETURNING id",
        params![pipeline, &shard, job.as_ref(), &started, &call, status.as_ref(), division.as_ref()],
    )?;
    if let Some(report) = report {
        let mut report: serde_json::Map<_, _> = decoded(&report)?;
        report.insert("run_id".into(), new.into());
        to.execute("UPDATE runs SET report = $1 WHERE id = $2", params![&encoded(&report)?, new])?;
    }
    copy(
        from,
        "SELECT records, list FROM troubles WHERE run = $1 ORDER BY id",
        old,
        |(count, list): (i64, Vec<u8>)| {
            to.execute("INSERT INTO troubles (run, records, list) VALUES ($1, $2, $3)", params![new, count, &list])
        },
    )?;
    copy(from, "SELECT body FROM details WHERE run = $1", old, |(body,): (Vec<u8>,)| {
        to.execute("INSERT INTO details (run, body) VALUES ($1, $2)", params![new, &body])
    })?;
    copy(
        from,
        "SELECT destination, is_finished FROM appends WHERE run = $1",
        old,
        |(table, is_done): (String, bool)| {
            to.execute(
                "INSERT INTO appends (run, destination, is_finished) VALUES ($1, $2, $3)",
                params![new, &table, is_done],
            )
        },
    )?;
    let jobs: Vec<Job> = from.rows(
        "SELECT id, shard, step, destination, key, started, input, attempts, is_finished FROM jobs WHERE last_run = $1",
        params![old],
    )?;
    jobs.into_iter().try_for_each(|job| copy_job(job, pipeline, new, from, to))
}

fn copy_job(job: Job, pipeline: &str, run: i64, from: &mut Database, to: &mut Database) -> Result<(), Fault> {
    let (old, shard, step, destination, key, started, input, attempts, is_finished) = job;
    let (new,): (i64,) = to.one(
        "INSERT INTO jobs (pipeline, shard, step, destination, key, started, last_run, input, attempts, is_finished)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id",
        params![pipeline, &shard, &step, &destination, &key, &started, run, input.as_ref(), attempts, is_finished],
    )?;
    copy(from, "SELECT entries FROM ledger WHERE job = $1 ORDER BY id", old, |(entries,): (Vec<u8>,)| {
        to.execute("INSERT INTO ledger (job, entries) VALUES ($1, $2)", params![new, &entries])
    })
}

/// Row by row, as a ledger may be large.
fn copy<'p, T: Columns>(
    from: &mut Database,
    select: &'static str,
    owner: impl Into<Param<'p>>,
    mut insert: impl FnMut(T) -> Result<u64, Fault>,
) -> Result<(), Fault> {
    let mut inserted = Ok(0);
    from.each(select, &[owner.into()], |row| {
        inserted = insert(row);
        Ok(inserted.is_ok())
    })?;
    inserted.map(drop)
}
