//! Runs and previews with their state, and the history that they leave.

use std::any::Any;
use std::sync::{Arc, Once};

use pipewright_connect::http::{HttpConnection, SandboxLog};
use pipewright_engine::{
    Cancel, CheckReport, Draft, Failure, NoteAt, Preview, PreviewOptions, Problem, Progress, Recovery, RunOptions,
    RunReport, Sample, Sampling, Status, Surroundings, Trouble, Unattended,
};
use pipewright_engine::{OutsideWrite, Plan, Troubles};
use pipewright_record::Fault;
use pipewright_state::{Call, History, Journal, RunSummary};

use crate::Workbench;
use crate::deadline::Deadline;
use crate::details::Details;
use crate::dry_pass::real_writes;
use crate::saved_as::LeftBehind;

const NOTHING_TO_RESUME: &str = "there is no run to resume with this `--env`, `--state` and `--shard`";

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
        let continued = self.continued(&draft, &options)?;
        let resumes_nothing = options.recovery.resume && continued.is_none();
        let call = complete_call(continued, &mut draft, &mut options);
        let (CheckReport { problems, .. }, plan) = pipewright_engine::check(&self.registry, &draft).into_plan();
        let Some(mut plan) = plan else { return Ok(RunReport::refused(problems, draft.environment, &options)) };
        let (writes, left_behind) = (real_writes(&plan), LeftBehind::of(&draft));
        let starts_over = options.recovery.fresh && !options.dry_run;
        if !options.recovery.fresh && draft.state.is_none() {
            left_behind.guard(&writes)?;
        }
        if resumes_nothing {
            guard_resuming_nothing(&writes)?;
        }
        let mut journal = journal.map_or_else(|| self.journal(&draft, &options), Ok)?;
        if resumes_nothing {
            journal.notice(format!("This run started afresh, as {NOTHING_TO_RESUME}."));
        }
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

    /// The run that this one goes on with.
    pub(crate) fn continued(&self, draft: &Draft, options: &RunOptions) -> Result<Option<RunSummary>, Fault> {
        let Recovery { resume, resend, .. } = options.recovery;
        Ok(if resume || resend.is_some() { self.history(draft)?.runs()?.into_iter().next() } else { None })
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

pub(crate) fn has_succeeded(run: &RunSummary) -> bool {
    serde_json::json!(Status::Succeeded) == *run.status
}

/// A run that goes on with an earlier one has that one's parameters and range of records, unless it is given others.
pub(crate) fn complete_call(continued: Option<RunSummary>, draft: &mut Draft, options: &mut RunOptions) -> Call {
    let (mut job, is_resend) = (options.unattended.job.clone(), options.recovery.resend.is_some());
    if let Some(run) = continued {
        let is_unfinished = !has_succeeded(&run);
        run.call.params.into_iter().for_each(|(name, value)| _ = draft.params.entry(name).or_insert(value));
        if is_unfinished || is_resend {
            options.from_record_id = options.from_record_id.or(run.call.from_record_id);
            options.head = options.head.or(run.call.head);
        }
        // Going on by hand finishes the job for the scheduler too.
        job = job.or(run.call.job.filter(|_| is_unfinished && !is_resend));
    }
    let RunOptions { from_record_id, head, .. } = *options;
    Call { params: draft.params.clone(), from_record_id, head, job, writes: Vec::new() }
}

/// With a mistyped state or environment, starting afresh would send everything again. Files are only replaced.
fn guard_resuming_nothing(writes: &[OutsideWrite]) -> Result<(), Fault> {
    let Some(OutsideWrite { place, .. }) = writes.iter().find(|write| write.is_live()) else { return Ok(()) };
    Err(Fault::new(format!("{NOTHING_TO_RESUME}, and starting afresh could send records to {place} again"))
        .error("Nothing to resume")
        .resolution("Give what that run had. If nothing was sent yet, start a plain run, or one with `--job`."))
}
