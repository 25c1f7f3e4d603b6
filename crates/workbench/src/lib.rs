//! What a shell can ask for. The runner and the designer both call this, and nothing below it.

mod catalogue;
mod examples;
mod files;
mod secrets;
mod vault;

use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_connect::http::HttpConnection;
use pipewright_engine::{Registry, Surroundings};

pub use catalogue::{Catalogue, ConnectionInfo, StepInfo};
pub use examples::BuiltInExample;
pub use files::{Export, ExportTarget, FileError, PipelineFile, Translated, Untranslatable, path_setting};
pub use pipewright_connect::http::SandboxLog;
pub use pipewright_engine::{
    Cancel, CheckReport, Draft, Environment, Failure, Family, Limits, Note, NoteAt, Outline, Preview, PreviewOptions,
    PreviewRow, Problem, Progress, Request, RunOptions, RunReport, SecretStore, Status, StepCounts, StepPreview,
};
pub use pipewright_interop::NamedText;
pub use pipewright_record::{Cell, Setting, Severity};
pub use secrecy::SecretString;
pub use secrets::EnvironmentSecrets;
pub use vault::{Keychain, SecretPlace, Vault};

/// Its methods block, and may be called from several threads at once.
pub struct Workbench {
    registry: Registry,
    secrets: Arc<dyn SecretStore>,
    sandbox: Mutex<SandboxLog>,
}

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
    pub fn new(secrets: Arc<dyn SecretStore>) -> Self {
        Workbench { registry: pipewright_steps::registry(), secrets, sandbox: Mutex::default() }
    }

    pub fn catalogue(&self) -> Catalogue {
        Catalogue::of(&self.registry)
    }

    /// The JSON Schema of a pipeline file.
    pub fn schema(&self) -> serde_json::Value {
        pipewright_engine::file_schema(&self.registry)
    }

    pub fn check(&self, draft: &Draft) -> CheckReport {
        pipewright_engine::check(&self.registry, draft).report
    }

    pub fn preview(&self, draft: &Draft, options: &PreviewOptions, cancel: &Cancel) -> Preview {
        pipewright_engine::check(&self.registry, draft).preview(options, &*self.secrets, &(Arc::new(()) as _), cancel)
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
        let (CheckReport { problems, .. }, plan) = pipewright_engine::check(&self.registry, draft).into_plan();
        let Some(plan) = plan else { return RunReport::refused(problems, draft.environment, options) };
        listener.on_warnings(&problems);

        let connections = plan.connections::<HttpConnection>();
        let around = Surroundings {
            secrets: &*self.secrets,
            cancel,
            service: &(Arc::new(()) as _),
            on_start: &|| Ok(()),
            on_troubles: &|_| {},
            on_progress: &|progress| listener.on_progress(progress),
            on_note: &|step, note| listener.on_note(step, note),
        };
        let report = plan.run(options, around);
        let mut sandbox = self.sandbox.lock();
        for log in connections.iter().filter_map(|connection| connection.sandbox_log()) {
            sandbox.total += log.total;
            sandbox.requests.extend(log.requests);
        }
        RunReport { problems, ..report }
    }

    /// What the sandboxes of the last run received.
    pub fn sandbox_requests(&self) -> SandboxLog {
        self.sandbox.lock().clone()
    }
}
