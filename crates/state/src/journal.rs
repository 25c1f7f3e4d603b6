//! The state as one run or preview has it. Steps get it from `RunContext::service`.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use pipewright_engine::{Recovery, RunReport, Status, Troubles};
use pipewright_record::Fault;
use sqlx::query;

use crate::database::{Database, encoded};
use crate::ledger::Registration;
use crate::{Call, History, StateFolder};

const KEPT_RUNS: u32 = 200;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

pub struct Journal {
    pub(crate) folder: StateFolder,
    pub(crate) pipeline: String,
    pub recovery: Recovery,
    pub started: Timestamp,
    /// For a resend, the ids of the records to send, by source.
    resent: Option<HashMap<String, HashSet<u64>>>,
    notices: Mutex<Vec<String>>,
    /// A real run has one, unless the state cannot be written.
    pub(crate) open: Mutex<Result<Open, Fault>>,
}

pub(crate) struct Open {
    pub database: Database,
    pub registrations: Vec<Registration>,
    run: Option<i64>,
    /// Dropped after the database.
    _lock: File,
}

impl Journal {
    /// For a preview or a dry run.
    pub fn read_only(folder: StateFolder, pipeline: &str, recovery: Recovery) -> Result<Self, Fault> {
        let resent = recovery.resend.map(|run| troubled_records(&folder, pipeline, run)).transpose()?;
        let open = Mutex::new(Err(Fault::new("only a real run can change the run state")));
        let started = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Ok(Journal { folder, pipeline: pipeline.into(), recovery, started, resent, notices: Mutex::default(), open })
    }

    /// Where the state cannot be written, only the steps that need it refuse the run.
    pub fn for_run(folder: StateFolder, pipeline: &str, recovery: Recovery) -> Result<Self, Fault> {
        let open = match folder.lock(pipeline).transpose() {
            Some(lock) => lock.and_then(|_lock| {
                Ok(Open { database: Database::create(&folder)?, registrations: Vec::new(), run: None, _lock })
            }),
            None => {
                return Err(Fault::new(format!("{pipeline} is already running in this environment"))
                    .resolution("Wait for that run to end, or cancel it."));
            }
        };
        Ok(Journal { open: Mutex::new(open), ..Self::read_only(folder, pipeline, recovery)? })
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
        let registrations = &open.registrations;
        open.run = Some(open.database.change(async |db| {
            let insert = query("INSERT INTO runs (pipeline, started, call) VALUES (?, ?, ?)");
            let insert = insert.bind(&self.pipeline).bind(self.started.to_string()).bind(encoded(call)?);
            let run = insert.execute(&mut *db).await?.last_insert_rowid();
            for registration in registrations {
                registration.store(&self.pipeline, run, db).await?;
            }
            query(
                "DELETE FROM runs WHERE pipeline = ?1 AND id NOT IN (SELECT last_run FROM jobs WHERE NOT is_finished)
                 AND (started < ?2 OR id NOT IN (SELECT id FROM runs WHERE pipeline = ?1 ORDER BY id DESC LIMIT ?3))",
            )
            .bind(&self.pipeline)
            .bind((self.started - KEPT_FOR).to_string())
            .bind(KEPT_RUNS)
            .execute(db)
            .await?;
            Ok(run)
        })?);
        Ok(())
    }

    pub fn keep(&self, troubles: &Troubles) -> Result<(), Fault> {
        let list = lz4_flex::compress_prepend_size(&troubles.lines);
        let Ok(Open { database, run: Some(run), .. }) = &mut *self.open.lock() else { return Ok(()) };
        database.with(async |db| {
            let insert = query("INSERT INTO troubles (run, records, list) VALUES (?, ?, ?)");
            insert.bind(*run).bind(troubles.count).bind(list).execute(db).await.map(drop)
        })
    }

    /// Adds the run's number and notices to its report, stores that, and lets the next run in.
    pub fn end(&self, report: &mut RunReport) {
        report.notices.append(&mut self.notices.lock());
        let open = std::mem::replace(&mut *self.open.lock(), Err(Fault::new("the run has ended")));
        let Ok(mut open) = open else { return };
        let Some(run) = open.run else { return };
        report.run_id = Some(run);
        let is_finished = report.status == Status::Succeeded && self.recovery.resend.is_none();
        let stored = open.database.change(async |db| {
            let update = query("UPDATE runs SET report = ?1, status = ?1 ->> 'status' WHERE id = ?2");
            update.bind(encoded(report)?).bind(run).execute(&mut *db).await?;
            let update = query("UPDATE jobs SET is_finished = is_finished OR ? WHERE last_run = ?");
            update.bind(is_finished).bind(run).execute(db).await
        });
        report.notices.extend(stored.err().map(|fault| format!("The end of this run is not in the history: {fault}.")));
    }
}

fn troubled_records(folder: &StateFolder, pipeline: &str, run: i64) -> Result<HashMap<String, HashSet<u64>>, Fault> {
    let mut history = History::open(folder, pipeline)?;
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
