//! Decides whether a writer starts a job or goes on with its last one.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use pipewright_record::{Fault, clock};

use super::Past;
use crate::Journal;
use crate::database::{Database, params};

const RECORD_BITS: u32 = 44;

/// A step that delivers records.
pub struct Writer<'w> {
    pub step: &'w str,
    pub destination: &'w str,
    /// The input that must not change under a resume. `None` for a writer with a key, which can tell record by record.
    pub input: Option<Vec<&'w Path>>,
    /// Whether sending twice does no harm, as with the sandbox.
    pub is_rehearsal: bool,
    /// Whether a plain run also goes on with a job that is unfinished, unless it is to start afresh.
    pub always_resumes: bool,
}

/// One plain run, and the runs that resume it.
pub struct Job {
    /// Never the same for two jobs.
    pub key: String,
    pub started: Timestamp,
    /// How many runs came before this one.
    attempts: u32,
    pub past: Past,
    /// Its row, once the run has begun.
    pub(super) id: Arc<OnceLock<i64>>,
}

impl Job {
    /// A ticket is the number of the attempt, and then that of the record.
    pub fn first_ticket(&self) -> u64 {
        u64::from(self.attempts) << RECORD_BITS
    }
}

/// A job that is stored only when its run begins, so that a refused run leaves the last ledger as it was.
pub(crate) struct Registration {
    step: String,
    destination: String,
    key: String,
    started: Timestamp,
    input: Option<String>,
    resumed: Option<i64>,
    id: Arc<OnceLock<i64>>,
}

/// Its id, step, key, start, input, attempts, whether it is finished, and its last run.
type Stored = (i64, String, String, String, Option<String>, i64, bool, i64);

impl Journal {
    /// With `is_real`, the job is stored when the run begins, and a run that would repeat a POST unasked is refused.
    pub fn job(&self, writer: &Writer, is_real: bool) -> Result<Job, Fault> {
        let hashed =
            writer.input.as_ref().filter(|_| is_real || self.is_resuming()).map(|files| self.fingerprint(files));
        let input = hashed.transpose()?;
        let (job, resumed) = match is_real {
            true => self
                .with_open(|open| self.choose(writer, &input, &mut open.lease.database.lock(), !writer.is_rehearsal))?,
            false if self.is_resuming() || writer.always_resumes => {
                self.choose(writer, &input, &mut Database::read_only(&self.store)?, false)?
            }
            false => (self.new_job(), None),
        };
        if is_real {
            let (step, destination) = (writer.step.into(), writer.destination.into());
            let (key, started, id) = (job.key.clone(), job.started, job.id.clone());
            let registration = Registration { step, destination, key, started, input, resumed, id };
            self.with_open(|open| {
                open.registrations.push(registration);
                Ok(())
            })?;
        }
        Ok(job)
    }

    fn new_job(&self) -> Job {
        // A test or a comparison must give the same idempotency keys each time.
        let random = |seed| if clock::fixed().is_some() { 0 } else { RandomState::new().hash_one(seed) };
        let key = format!("{:016x}{:016x}", random(self.started.as_second()), random(0));
        Job { key, started: self.started, attempts: 0, past: Past::default(), id: Arc::default() }
    }

    fn choose(
        &self,
        writer: &Writer,
        input: &Option<String>,
        database: &mut Database,
        guards_posts: bool,
    ) -> Result<(Job, Option<i64>), Fault> {
        if guards_posts && !self.recovery.fresh {
            self.guard_other_divisions(writer, database)?;
        }
        // Failing the step's own, another step's job for this destination may be its own from before a renaming.
        let last: Option<Stored> = database.row(
            "SELECT id, step, key, started, input, attempts, is_finished, last_run FROM jobs
             WHERE pipeline = $1 AND destination = $2 AND shard = $3 ORDER BY step = $4 DESC, is_finished LIMIT 1",
            params![&self.pipeline, writer.destination, &self.store.shard.to_string(), writer.step],
        )?;
        let Some((id, step, key, started, last_input, attempts, is_finished, run)) = last else {
            if guards_posts && !self.recovery.fresh && !self.store.is_on_server() {
                self.guard_earlier_name(writer, input, database)?;
            }
            return Ok((self.new_job(), None));
        };
        let goes_on_unasked = writer.always_resumes && !is_finished && !self.recovery.fresh;
        if (self.is_resuming() || goes_on_unasked) && step == writer.step {
            if last_input.is_some() != input.is_some() {
                return Err(Fault::new(format!(
                    "`key` was set or cleared since run {run}, so its records cannot be matched"
                ))
                .resolution("Put `key` back as it was, or send everything again with `--fresh`."));
            } else if last_input != *input {
                return Err(Fault::new(format!("the input has changed since run {run}, so it cannot be resumed"))
                    .error("Input changed")
                    .resolution(
                        "Put the input back as it was, or send everything again with `--fresh`. A writer with a `key` \
                         can resume after the input is corrected.",
                    ));
            }
            let (past, attempts) = (Past::load(id, database)?, attempts as u32);
            let started = started.parse().unwrap_or(self.started);
            return Ok((Job { key, started, attempts, past, id: Arc::default() }, Some(id)));
        }
        if guards_posts && !is_finished && !self.recovery.fresh {
            let resolution = "Go on from there with `--resume`, or send everything again with `--fresh`.";
            guard_posts(id, &format!("run {run}"), &step, database).map_err(|fault| fault.resolution(resolution))?;
        }
        Ok((self.new_job(), None))
    }

    /// A file that was renamed or copied has no ledger, and would post again what it posted under its earlier name.
    fn guard_earlier_name(&self, writer: &Writer, input: &Option<String>, db: &mut Database) -> Result<(), Fault> {
        let unfinished: Vec<(i64, String, i64)> = db.rows(
            "SELECT id, pipeline, last_run FROM jobs WHERE pipeline <> $1 AND destination = $2 AND step = $3
             AND coalesce(input, '') = $4 AND NOT is_finished ORDER BY id",
            params![&self.pipeline, writer.destination, writer.step, input.as_deref().unwrap_or_default()],
        )?;
        unfinished.into_iter().try_for_each(|(id, name, run)| {
            guard_posts(id, &format!("run {run} of {name}"), writer.step, db).map_err(|fault| {
                let resolution = format!("Resume it under the name {name}, or send everything with `--fresh`.");
                fault.error("Unfinished under another name").resolution(resolution)
            })
        })
    }

    /// A ledger can be resumed only by the same shard of as many.
    fn guard_other_divisions(&self, writer: &Writer, database: &mut Database) -> Result<(), Fault> {
        let unfinished: Vec<(i64, String, String, i64)> = database.rows(
            "SELECT id, step, shard, last_run FROM jobs
             WHERE pipeline = $1 AND destination = $2 AND shard NOT LIKE $3 AND NOT is_finished ORDER BY id",
            params![&self.pipeline, writer.destination, &self.same_division()],
        )?;
        unfinished.into_iter().try_for_each(|(id, step, shard, run)| {
            guard_posts(id, &format!("run {run}, of shard {shard},"), &step, database).map_err(|fault| {
                fault.resolution(format!("Resume it with `--shard {shard}`, or send everything again with `--fresh`."))
            })
        })
    }

    /// A pattern for the shards of as many as this one.
    pub(crate) fn same_division(&self) -> String {
        format!("%/{}", self.store.shard.count)
    }
}

fn guard_posts(job: i64, run: &str, step: &str, database: &mut Database) -> Result<(), Fault> {
    let records = match Past::load(job, database)?.posted() {
        0 => return Ok(()),
        1 => "1 record".into(),
        posted => format!("{posted} records"),
    };
    let reason =
        format!("{run} is unfinished, and its step `{step}` had posted {records} that this run would post again");
    Err(Fault::new(reason).error("Unfinished run"))
}

impl Registration {
    pub(crate) fn store(&self, journal: &Journal, run: i64, db: &mut Database) -> Result<(), Fault> {
        let Registration { step, destination, key, started, input, .. } = self;
        let (pipeline, shard) = (&journal.pipeline, &journal.store.shard.to_string());
        let (id,) = match self.resumed {
            Some(id) => {
                let update = "UPDATE jobs SET attempts = attempts + 1, last_run = $1 WHERE id = $2 RETURNING id";
                db.one(update, params![run, id])?
            }
            None => {
                db.execute(
                    "DELETE FROM jobs WHERE pipeline = $1 AND destination = $2 AND step = $3
                     AND (shard = $4 OR shard NOT LIKE $5)",
                    params![pipeline, destination, step, shard, &journal.same_division()],
                )?;
                db.one(
                    "INSERT INTO jobs (pipeline, destination, shard, step, key, started, last_run, input, attempts, is_finished)
                     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 1, false) RETURNING id",
                    params![pipeline, destination, shard, step, key, &started.to_string(), run, input.as_ref()],
                )?
            }
        };
        self.id.get_or_init(|| id);
        Ok(())
    }
}
