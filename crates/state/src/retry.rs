//! What a scheduler's job id means for a run: a new start, a retry, or nothing left to do.

use pipewright_engine::Division;
use pipewright_record::Fault;
use xxhash_rust::xxh3::xxh3_64;

use crate::database::{Database, params};
use crate::{Call, History, Journal};

impl Journal {
    /// Sets `resume` or `fresh` as the history of the job calls for. If a run has finished the job for this shard, it
    /// gives that run's number instead. In a real run the lock is held, so the answer stays true.
    pub fn join_job(&mut self, job: &str) -> Result<Option<i64>, Fault> {
        let runs = History::open(&self.store, &self.pipeline)?.runs()?;
        let own = runs.iter().filter(|run| run.call.job.as_deref() == Some(job)).collect::<Vec<_>>();
        if self.recovery.fresh {
            return Ok(None);
        }
        self.guard_division(job)?;
        match (own.first(), runs.first()) {
            (Some(own), _) if own.status == "succeeded" => return Ok(Some(own.id)),
            (Some(own), Some(latest)) if own.id != latest.id => {
                let reason = format!("the job `{job}` is unfinished, but run {} has come after it", latest.id);
                return Err(
                    Fault::new(reason).resolution("Going on could undo what was sent since. Give a new `--job`.")
                );
            }
            (None, Some(latest)) if latest.status != "succeeded" => {
                self.notice(format!("Run {} did not finish, and the job `{job}` started afresh.", latest.id));
            }
            _ => {}
        }
        (self.recovery.resume, self.recovery.fresh) = (!own.is_empty(), own.is_empty());
        Ok(None)
    }

    /// For a shard of a job. The run will be refused if an earlier one of the job divided the records in another way.
    pub fn agree_on(&mut self, division: &Division) -> Result<(), Fault> {
        let method = xxh3_64(division.method.as_bytes());
        self.division = Some(format!("{method:016x} {}", self.fingerprint(&division.files)?));
        Ok(())
    }

    /// Called in the change that enters the run, so that of two that differ only one gets in.
    pub(crate) fn guard_agreement(&self, call: &Call, db: &mut Database) -> Result<(), Fault> {
        let (Some(job), Some(own)) = (&call.job, &self.division) else { return Ok(()) };
        let other: Option<(i64, String, String)> = db.row(
            "SELECT id, shard, division FROM runs WHERE pipeline = $1 AND job = $2 AND division <> $3 ORDER BY id LIMIT 1",
            params![&self.pipeline, job, own],
        )?;
        let Some((run, shard, theirs)) = other else { return Ok(()) };
        let what = if own.split(' ').next() == theirs.split(' ').next() { "input" } else { "pipeline" };
        Err(Fault::new(format!(
            "the {what} has changed since run {run}, of shard {shard}, so the job `{job}` would miss or repeat records"
        ))
        .error("Shards differ")
        .resolution(format!("Put the {what} back as it was, or run all shards with a new `--job`.")))
    }

    fn guard_division(&self, job: &str) -> Result<(), Fault> {
        let other: Option<(String,)> = Database::read_only(&self.store)?.row(
            "SELECT shard FROM runs WHERE pipeline = $1 AND job = $2 AND shard NOT LIKE $3 LIMIT 1",
            params![&self.pipeline, job, &self.same_division()],
        )?;
        other.map_or(Ok(()), |(shard,)| {
            let reason = format!("the job `{job}` has run as shard {shard}, so this run would repeat its records");
            Err(Fault::new(reason).resolution("Keep the number of shards within a job, or give a new `--job`."))
        })
    }
}
