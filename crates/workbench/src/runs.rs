//! Runs and previews with their state, and the history that they leave.

use std::any::Any;
use std::sync::{Arc, Once};

use pipewright_connect::http::{HttpConnection, SandboxLog};
use pipewright_engine::{
    Cancel, CheckReport, Draft, Failure, NoteAt, Preview, PreviewOptions, Problem, Progress, Recovery, RunOptions,
    RunReport, Sample, Sampling, Status, Surroundings, Trouble,
};
use pipewright_record::Fault;
use pipewright_state::{Call, History, Journal, RunSummary, StateFolder};

use crate::Workbench;

const STATE_FOLDER: &str = ".pipewright";

/// What a shell wants to hear of while a run goes on.
pub trait Listener: Sync {
    /// Warnings from the check, before any record moves.
    fn on_warnings(&self, _warnings: &[Problem]) {}

    fn on_progress(&self, progress: &Progress);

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
        pipewright_engine::check(&self.registry, draft).sample(options, lent)
    }

    pub(crate) fn read_only_state(&self, draft: &Draft) -> Arc<dyn Any + Send + Sync> {
        let journal =
            self.state_folder(draft).and_then(|it| Journal::read_only(it, name_of(draft), Recovery::default()));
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
        let call = self.complete_call(&mut draft, &mut options)?;
        let (CheckReport { problems, .. }, plan) = pipewright_engine::check(&self.registry, &draft).into_plan();
        let Some(plan) = plan else { return Ok(RunReport::refused(problems, draft.environment, &options)) };
        let open = if options.dry_run { Journal::read_only } else { Journal::for_run };
        let journal = Arc::new(open(self.state_folder(&draft)?, name_of(&draft), options.recovery)?);
        listener.on_warnings(&problems);

        let (connections, told) = (plan.connections::<HttpConnection>(), Once::new());
        let around = Surroundings {
            secrets: &*self.secrets,
            cancel,
            service: &(journal.clone() as _),
            on_start: &|| if options.dry_run { Ok(()) } else { journal.begin(&call) },
            on_troubles: &|troubles| {
                if let Err(fault) = journal.keep(&troubles) {
                    told.call_once(|| journal.notice(format!("Not all failed records could be kept: {fault}.")));
                }
            },
            on_progress: &|progress| listener.on_progress(progress),
            on_note: &|step, note| listener.on_note(step, note),
        };
        let mut report = RunReport { problems, ..plan.run(&options, around) };
        journal.end(&mut report);
        let mut sandbox = self.sandbox.lock();
        for log in connections.iter().filter_map(|connection| connection.sandbox_log()) {
            sandbox.total += log.total;
            sandbox.requests.extend(log.requests);
        }
        Ok(report)
    }

    /// A run that goes on with an earlier one has that one's parameters and range of records, unless it is given others.
    fn complete_call(&self, draft: &mut Draft, options: &mut RunOptions) -> Result<Call, Fault> {
        let Recovery { resume, resend, .. } = options.recovery;
        let last = if resume || resend.is_some() { self.history(draft)?.runs()?.into_iter().next() } else { None };
        if let Some(RunSummary { call, status, .. }) = last {
            call.params.into_iter().for_each(|(name, value)| _ = draft.params.entry(name).or_insert(value));
            let has_succeeded = serde_json::json!(Status::Succeeded) == *status;
            if !has_succeeded || resend.is_some() {
                options.from_record_id = options.from_record_id.or(call.from_record_id);
                options.head = options.head.or(call.head);
            }
        }
        Ok(Call { params: draft.params.clone(), from_record_id: options.from_record_id, head: options.head })
    }

    /// What the sandboxes of the last run received.
    pub fn sandbox_requests(&self) -> SandboxLog {
        self.sandbox.lock().clone()
    }

    /// The runs of the draft's file in its environment. Of the draft, the text plays no part.
    pub fn history(&self, draft: &Draft) -> Result<History, Fault> {
        History::open(&self.state_folder(draft)?, name_of(draft))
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

    /// A pipeline that was never saved has state only for as long as the workbench lasts.
    fn state_folder(&self, draft: &Draft) -> Result<StateFolder, Fault> {
        let beside_file = || draft.folder.as_ref().map(|folder| folder.join(STATE_FOLDER));
        if let Some(root) = draft.state.clone().or_else(beside_file) {
            return Ok(StateFolder::new(&root, draft.environment));
        }
        let scratch = self.scratch.get_or_init(tempfile::tempdir).as_ref();
        let scratch = scratch.map_err(|error| Fault::new(format!("no temporary folder can be made: {error}")))?;
        Ok(StateFolder::new(scratch.path(), draft.environment))
    }
}

fn name_of(draft: &Draft) -> &str {
    draft.name.as_deref().unwrap_or("the pipeline")
}
