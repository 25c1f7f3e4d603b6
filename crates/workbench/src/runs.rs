//! Runs and previews with their state, and the history that they leave.

use std::any::Any;
use std::sync::{Arc, Once};

use pipewright_connect::http::{HttpConnection, SandboxLog};
use pipewright_engine::{
    Cancel, CheckReport, Draft, Failure, NoteAt, Preview, PreviewOptions, Problem, Progress, Recovery, RunOptions,
    RunReport, Sample, Sampling, Status, Surroundings, Trouble, Unattended,
};
use pipewright_engine::{Plan, Troubles};
use pipewright_record::Fault;
use pipewright_state::{Call, History, Journal, RunSummary};

use crate::Workbench;
use crate::deadline::Deadline;
use crate::details::Details;
use crate::dry_pass::real_writes;
use crate::saved_as::LeftBehind;

/// What a shell wants to hear of while a run goes on.
pub trait Listener: Sync {
    /// Warnings from the check, before any record moves.
    fn on_warnings(&self, _warnings: &[Problem]) {}

    /// The plan, just before it runs.
    fn on_plan(&self, _plan: &mut Plan) {}

    fn on_progress(&self, progress: &Progress);

    /// The records that fail or are rejected. A real run also keeps them in its history.
    fn on_troubles(&self, _troubles: &Troubles) {}

    /// What scripts print and, in a dry run, each request.
    fn on_note(&self, step: &str, note: NoteAt) {
        note.log(step);
    }
}

impl Listener for &(dyn Fn(&Progress) + Sync) {
    fn on_progress(&self, progress: &Progress) {
        self(progress);
    }
}

impl Workbench {
    /// With all its rows, unpacked. The designer uses [`Workbench::refresh`].
    pub fn preview(&self, draft: &Draft, options: &PreviewOptions, cancel: &Cancel) -> Preview {
        self.sample(draft, options, usize::MAX, cancel).into()
    }

    pub(crate) fn sample(&self, draft: &Draft, options: &PreviewOptions, most_bytes: usize, cancel: &Cancel) -> Sample {
        let service = &self.read_only_state(draft);
        let lent = Sampling { secrets: &*self.secrets, service, cancel, most_bytes };
        pipewright_engine::check(&self.registry, &self.reusing(draft)).sample(options, lent)
    }

    pub(crate) fn read_only_state(&self, draft: &Draft) -> Arc<dyn Any + Send + Sync> {
        let journal = self.store(draft).and_then(|it| Journal::read_only(it, name_of(draft), Recovery::default()));
        // Without a journal, the steps that need one say so.
        journal.map_or_else(|_| Arc::new(()) as Arc<dyn Any + Send + Sync>, |journal| Arc::new(journal))
    }

    pub fn run(
        &self,
        draft: &Draft,
        options: &RunOptions,
        cancel: &Cancel,
        on_progress: &(dyn Fn(&Progress) + Sync),
    ) -> RunReport {
        self.run_with(draft, options, cancel, &on_progress)
    }

    pub fn run_with(&self, draft: &Draft, options: &RunOptions, cancel: &Cancel, listener: &dyn Listener) -> RunReport {
        *self.sandbox.lock() = SandboxLog::default();
        self.try_run(draft.clone(), options.clone(), cancel, listener).unwrap_or_else(|fault| RunReport {
            failure: Some(*Failure::of_fault(&fault)),
            ..RunReport::refused(Vec::new(), draft.environment, options)
        })
    }

    fn try_run(
        &self,
        mut draft: Draft,
        mut options: RunOptions,
        cancel: &Cancel,
        listener: &dyn Listener,
    ) -> Result<RunReport, Fault> {
        draft.cancel = cancel.clone();
        let Unattended { job, timeout, grace, .. } = options.unattended.clone();
        let deadline = timeout.map(|limit| Deadline::after(limit, cancel)).transpose()?;
        // A job's history decides how it runs, so its lock comes first. A job that is done needs no input any more.
        let mut journal = None;
        if let Some(job) = &job {
            let journal = journal.insert(self.journal(&draft, &options)?);
            if let Some(run) = journal.join_job(job)? {
                let notices = vec![format!("Run {run} has already finished the job `{job}`, so nothing was done.")];
                let nothing = RunReport::refused(Vec::new(), draft.environment, &options);
                return Ok(RunReport { status: Status::Succeeded, run_id: Some(run), notices, ..nothing });
            }
            options.recovery = journal.recovery;
        }
        let call = self.complete_call(&mut draft, &mut options)?;
        let (CheckReport { problems, .. }, plan) = pipewright_engine::check(&self.registry, &draft).into_plan();
        let Some(mut plan) = plan else { return Ok(RunReport::refused(problems, draft.environment, &options)) };
        let (writes, left_behind) = (real_writes(&plan), LeftBehind::of(&draft));
        let starts_over = options.recovery.fresh && !options.dry_run;
        if !options.recovery.fresh && draft.state.is_none() {
            left_behind.guard(&writes)?;
        }
        let mut journal = journal.map_or_else(|| self.journal(&draft, &options), Ok)?;
        journal.grace = grace.unwrap_or(journal.grace);
        if let Some(division) = plan.division().filter(|_| !options.dry_run) {
            journal.agree_on(&division)?;
        }
        let journal = Arc::new(journal);
        listener.on_warnings(&problems);
        listener.on_plan(&mut plan);
        let call = Call { writes, ..call };

        let (connections, told) = (plan.connections::<HttpConnection>(), Once::new());
        let around = Surroundings {
            secrets: &*self.secrets,
            cancel,
            service: &(journal.clone() as _),
            on_start: &|| {
                if starts_over {
                    left_behind.forget();
                }
                if options.dry_run { Ok(()) } else { journal.begin(&call) }
            },
            on_troubles: &|troubles| {
                listener.on_troubles(&troubles);
                if let Err(fault) = journal.keep(&troubles) {
                    told.call_once(|| journal.notice(format!("Not all failed records could be kept: {fault}.")));
                }
            },
            on_progress: &|progress| listener.on_progress(progress),
            on_note: &|step, note| listener.on_note(step, note),
        };
        let mut report = RunReport { problems, ..plan.run(&options, around) };
        deadline.into_iter().for_each(|deadline| deadline.judge(&mut report));
        if !options.dry_run
            && let Err(fault) = journal.keep_details(&Details::of(&mut report, &connections))
        {
            journal.notice(format!("The samples and requests of this run could not be kept: {fault}."));
        }
        journal.end(&mut report);
        if !options.dry_run {
            // The run may have changed what previews read.
            self.forget_answers();
        }
        let mut sandbox = self.sandbox.lock();
        for log in connections.iter().filter_map(|connection| connection.sandbox_log()) {
            sandbox.total += log.total;
            sandbox.requests.extend(log.requests);
        }
        Ok(report)
    }

    fn journal(&self, draft: &Draft, options: &RunOptions) -> Result<Journal, Fault> {
        let (store, name, is_job) = (self.store(draft)?, name_of(draft), options.unattended.job.is_some());
        let journal = match options.dry_run {
            true => Journal::read_only(store, name, options.recovery),
            false => Journal::for_run(store, name, options.recovery, is_job, &draft.cancel),
        }?;
        Ok(self.token_store.iter().cloned().fold(journal, Journal::with_tokens_in))
    }

    /// A run that goes on with an earlier one has that one's parameters and range of records, unless it is given others.
    pub(crate) fn complete_call(&self, draft: &mut Draft, options: &mut RunOptions) -> Result<Call, Fault> {
        let Recovery { resume, resend, .. } = options.recovery;
        let last = if resume || resend.is_some() { self.history(draft)?.runs()?.into_iter().next() } else { None };
        let mut job = options.unattended.job.clone();
        if let Some(RunSummary { call, status, .. }) = last {
            call.params.into_iter().for_each(|(name, value)| _ = draft.params.entry(name).or_insert(value));
            let has_succeeded = serde_json::json!(Status::Succeeded) == *status;
            if !has_succeeded || resend.is_some() {
                options.from_record_id = options.from_record_id.or(call.from_record_id);
                options.head = options.head.or(call.head);
            }
            // Going on by hand finishes the job for the scheduler too.
            job = job.or(call.job.filter(|_| !has_succeeded && resend.is_none()));
        }
        Ok(Call {
            params: draft.params.clone(),
            from_record_id: options.from_record_id,
            head: options.head,
            job,
            writes: Vec::new(),
        })
    }

    /// What the sandboxes of the last run received.
    pub fn sandbox_requests(&self) -> SandboxLog {
        self.sandbox.lock().clone()
    }

    /// The runs of the draft's file in its environment. Of the draft, the text plays no part.
    pub fn history(&self, draft: &Draft) -> Result<History, Fault> {
        History::open(&self.store(draft)?, name_of(draft))
    }

    /// A page of the records that failed, were rejected or are in doubt in a run.
    pub fn troubles(&self, draft: &Draft, run: i64, skip: usize, most: usize) -> Result<Vec<Trouble>, Fault> {
        let mut page = Vec::new();
        self.history(draft)?.troubles(run, skip, |trouble| {
            page.extend((page.len() < most).then_some(trouble));
            page.len() < most
        })?;
        Ok(page)
    }
}

pub(crate) fn name_of(draft: &Draft) -> &str {
    draft.name.as_deref().unwrap_or("the pipeline")
}
