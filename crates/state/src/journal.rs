//! The state as one run or preview has it. Steps get it from `RunContext::service`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use pipewright_engine::{Cancel, Failure, Recovery, RunReport, Status, Troubles, WriteAccess};
use pipewright_record::Fault;

use crate::database::{Database, encoded, params};
use crate::lease::Lease;
use crate::ledger::Registration;
use crate::{Append, Call, History, Store};

const KEPT_RUNS: u32 = 200;
const USUAL_GRACE: Duration = Duration::from_secs(2);
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

pub struct Journal {
    pub(crate) store: Store,
    /// Where rotated tokens are, if not with the rest.
    pub(crate) token_store: Option<Store>,
    pub(crate) pipeline: String,
    pub recovery: Recovery,
    pub started: Timestamp,
    /// How long a cancelled run still waits for the answers to requests in flight.
    pub grace: Duration,
    /// For a resend, the ids of the records to send, by source.
    resent: Option<HashMap<String, HashSet<u64>>>,
    notices: Mutex<Vec<String>>,
    /// Those that are loaded, and not yet entered.
    pub(crate) appends: Mutex<Vec<Append>>,
    pub(crate) fingerprints: Mutex<HashMap<Vec<PathBuf>, String>>,
    /// What shards must agree on.
    pub(crate) division: Option<String>,
    /// A real run has one, unless the state cannot be written.
    pub(crate) open: Mutex<Result<Open, Fault>>,
}

pub(crate) struct Open {
    pub lease: Lease,
    pub registrations: Vec<Registration>,
    run: Option<i64>,
}

impl Journal {
    /// For a preview or a dry run.
    pub fn read_only(store: Store, pipeline: &str, recovery: Recovery) -> Result<Self, Fault> {
        Ok(Journal {
            resent: recovery.resend.map(|run| troubled_records(&store, pipeline, run)).transpose()?,
            store,
            token_store: None,
            pipeline: pipeline.into(),
            recovery,
            started: Timestamp::from_second(pipewright_record::clock::now().as_second()).unwrap_or_default(),
            grace: USUAL_GRACE,
            notices: Mutex::default(),
            appends: Mutex::default(),
            fingerprints: Mutex::default(),
            division: None,
            open: Mutex::new(Err(Fault::new("only a real run can change the run state"))),
        })
    }

    /// Where a folder cannot be written, only the steps that need it refuse the run, unless it `is_job`: a scheduler's
    /// run, whose retry must find it. Losing the lock cancels the run.
    pub fn for_run(
        store: Store,
        pipeline: &str,
        recovery: Recovery,
        is_job: bool,
        cancel: &Cancel,
    ) -> Result<Self, Fault> {
        let open = match Lease::take(&store, pipeline, is_job, cancel).transpose() {
            Some(Err(fault)) if is_job || store.is_on_server() => return Err(fault),
            Some(lease) => lease.map(|lease| Open { lease, registrations: Vec::new(), run: None }),
            None => {
                let how = if store.shard.count > 1 { ", as this shard or with another number of shards" } else { "" };
                return Err(Fault::new(format!("{pipeline} is already running in this environment{how}"))
                    .resolution("Wait for that run to end, or cancel it."));
            }
        };
        Ok(Journal { open: Mutex::new(open), ..Self::read_only(store, pipeline, recovery)? })
    }

    /// A connection of its own, for a step that keeps state. Without `access`, it is only to be read.
    pub(crate) fn database(&self, access: Option<WriteAccess>) -> Result<Database, Fault> {
        match access {
            Some(_) => self.with_open(|_| Database::another(&self.store, false)),
            None => Database::read_only(&self.store),
        }
    }

    /// For what is entered before it is done. On a server this is the connection that holds the lock, so a run without
    /// the lock can do none of it.
    pub(crate) fn database_under_lock(&self, durable: bool) -> Result<Arc<Mutex<Database>>, Fault> {
        self.with_open(|open| match self.store.is_on_server() {
            true => Ok(open.lease.database.clone()),
            false => Ok(Arc::new(Mutex::new(Database::another(&self.store, durable)?))),
        })
    }

    pub fn pipeline(&self) -> &str {
        &self.pipeline
    }

    pub fn run_id(&self) -> Option<i64> {
        self.open.lock().as_ref().ok()?.run
    }

    pub fn is_resuming(&self) -> bool {
        self.recovery.resume || self.recovery.resend.is_some()
    }

    /// For a resend, whether this record is one of those to send.
    pub fn is_resent(&self, source: &str, id: u64) -> Option<bool> {
        Some(self.resent.as_ref()?.get(source).is_some_and(|ids| ids.contains(&id)))
    }

    /// Something for the user to read when the run has ended.
    pub fn notice(&self, notice: String) {
        self.notices.lock().push(notice);
    }

    pub(crate) fn with_open<T>(&self, work: impl FnOnce(&mut Open) -> Result<T, Fault>) -> Result<T, Fault> {
        work(self.open.lock().as_mut().map_err(|fault| fault.clone())?)
    }

    /// Enters the run in the history once nothing can refuse it any more, and forgets runs that are too old.
    pub fn begin(&self, call: &Call) -> Result<(), Fault> {
        let mut open = self.open.lock();
        let open = match &mut *open {
            Ok(open) => open,
            Err(fault) => {
                self.notice(format!("This run is not in the history: {fault}."));
                return Ok(());
            }
        };
        let (registrations, shard) = (&open.registrations, &self.store.shard.to_string());
        open.run = Some(open.lease.database.lock().change(|db| {
            // Shards that begin together would delete the same old rows, each in an order of its own.
            db.take_turn(&self.pipeline)?;
            self.guard_agreement(call, db)?;
            let (job, division) = (call.job.as_ref(), self.division.as_ref());
            let (run,) = db.one(
                "INSERT INTO runs (pipeline, shard, job, started, call, division) VALUES ($1, $2, $3, $4, $5, $6)
                 RETURNING id",
                params![&self.pipeline, shard, job, &self.started.to_string(), &encoded(call)?, division],
            )?;
            if !self.is_resuming() {
                self.forget_appends(db)?;
            }
            registrations.iter().try_for_each(|registration| registration.store(self, run, db))?;
            db.execute(
                "DELETE FROM runs WHERE pipeline = $1 AND id NOT IN (SELECT last_run FROM jobs WHERE NOT is_finished)
                 AND (started < $3 OR shard = $2
                      AND id NOT IN (SELECT id FROM runs WHERE pipeline = $1 AND shard = $2 ORDER BY id DESC LIMIT $4))",
                params![&self.pipeline, shard, &(self.started - KEPT_FOR).to_string(), KEPT_RUNS],
            )?;
            Ok(run)
        })?);
        open.lease.records_move();
        Ok(())
    }

    pub fn keep(&self, troubles: &Troubles) -> Result<(), Fault> {
        let list = lz4_flex::compress_prepend_size(&troubles.lines);
        let Ok(Open { lease, run: Some(run), .. }) = &*self.open.lock() else { return Ok(()) };
        let insert = "INSERT INTO troubles (run, records, list) VALUES ($1, $2, $3)";
        lease.database.lock().execute(insert, params![*run, troubles.count, &list]).map(drop)
    }

    /// Adds the run's number and notices to its report, stores that, and lets the next run in.
    pub fn end(&self, report: &mut RunReport) {
        report.notices.append(&mut self.notices.lock());
        let open = std::mem::replace(&mut *self.open.lock(), Err(Fault::new("the run has ended")));
        let Ok(Open { lease, run, .. }) = open else { return };
        if let Some(loss) = lease.loss().filter(|_| report.status == Status::Cancelled) {
            (report.status, report.failure) = (Status::Failed, Some(*Failure::of_fault(loss)));
        }
        let Some(run) = run else { return };
        report.run_id = Some(run);
        let is_finished = report.status == Status::Succeeded && self.recovery.resend.is_none();
        let stored = lease.database.lock().change(|db| {
            let update = "UPDATE runs SET report = $1, status = $2 WHERE id = $3";
            db.execute(update, params![&encoded(report)?, encoded(&report.status)?.trim_matches('"'), run])?;
            if report.status == Status::Succeeded {
                self.finish_appends(db)?;
            }
            db.execute("UPDATE jobs SET is_finished = is_finished OR $1 WHERE last_run = $2", params![is_finished, run])
        });
        report.notices.extend(stored.err().map(|fault| format!("The end of this run is not in the history: {fault}.")));
    }
}

fn troubled_records(store: &Store, pipeline: &str, run: i64) -> Result<HashMap<String, HashSet<u64>>, Fault> {
    let mut history = History::open(store, pipeline)?;
    let (run, latest) = (history.run(Some(run))?.id, history.run(None)?.id);
    if run != latest {
        return Err(Fault::new(format!("run {run} is not the latest, so its records could undo what was sent since"))
            .resolution(format!("Resend those of run {latest}, or go on with `--resume`.")));
    }
    let mut records: HashMap<String, HashSet<u64>> = HashMap::new();
    history.troubles(run, 0, |trouble| {
        records.entry(trouble.source).or_default().insert(trouble.record_id);
        true
    })?;
    Ok(records)
}
