//! What a scheduler's job id means for a run: a new start, a retry, or nothing left to do.

use pipewright_engine::Division;
use pipewright_record::Fault;
use xxhash_rust::xxh3::xxh3_64;

use crate::database::{Database, decoded, params};
use crate::{Call, History, Journal};

/// How far back a round is looked for.
const RUNS_OF_A_SHARD: u32 = 20;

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

    /// For a shard. The run will be refused if the shards that it belongs with divided the records in another way.
    pub fn agree_on(&mut self, division: &Division) -> Result<(), Fault> {
        let method = xxh3_64(division.method.as_bytes());
        self.division = Some(format!("{method:016x} {}", self.fingerprint(&division.files)?));
        Ok(())
    }

    /// Called in the change that enters the run, so that of two that differ only one gets in.
    pub(crate) fn guard_agreement(&self, call: &Call, db: &mut Database) -> Result<(), Fault> {
        let Some(own) = &self.division else { return Ok(()) };
        let Some(job) = &call.job else { return self.guard_round(call, own, db) };
        let other: Option<(i64, String, String)> = db.row(
            "SELECT id, shard, division FROM runs WHERE pipeline = $1 AND job = $2 AND division <> $3 ORDER BY id LIMIT 1",
            params![&self.pipeline, job, own],
        )?;
        let Some((run, shard, theirs)) = other else { return Ok(()) };
        let what = what_differs(own, &theirs);
        Err(Fault::new(format!(
            "the {what} has changed since run {run}, of shard {shard}, so the job `{job}` would miss or repeat records"
        ))
        .error("Shards differ")
        .resolution(format!("Put the {what} back as it was, or run all shards with a new `--job`.")))
    }

    /// Without a job, the latest run with these parameters is part of a round that lasts until this shard has run.
    fn guard_round(&self, call: &Call, own: &str, db: &mut Database) -> Result<(), Fault> {
        let mut runs: Vec<(i64, String, String, String)> = db.rows(
            "SELECT id, shard, division, call FROM runs WHERE pipeline = $1 AND shard LIKE $2 AND division IS NOT NULL
             ORDER BY id DESC LIMIT $3",
            params![&self.pipeline, &self.same_division(), self.store.shard.count.saturating_mul(RUNS_OF_A_SHARD)],
        )?;
        runs.retain(|(.., theirs)| decoded::<Call>(theirs).is_ok_and(|theirs| theirs.params == call.params));
        let Some((run, shard, theirs, _)) = runs.first().filter(|_| !self.recovery.fresh) else { return Ok(()) };
        let own_shard = self.store.shard.to_string();
        if theirs == own || runs.iter().any(|(_, shard, division, _)| *shard == own_shard && division == theirs) {
            return Ok(());
        }
        let what = what_differs(own, theirs);
        Err(Fault::new(format!(
            "the {what} has changed since run {run}, of shard {shard}, so the shards would miss or repeat records"
        ))
        .error("Shards differ")
        .resolution(format!("Put the {what} back as it was, or run all shards again, this one with `--fresh`.")))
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

fn what_differs(one: &str, other: &str) -> &'static str {
    if one.split(' ').next() == other.split(' ').next() { "input" } else { "pipeline" }
}
