//! Turns a draft into a plan, and finds every problem on the way, in half-built graphs too.

mod connections;
mod credentials;
mod file;
mod file_schema;
mod gate;
mod graph;
mod plan;
mod secrets;
mod shards;
mod steps;

use std::path::PathBuf;

use indexmap::IndexMap;
use pipewright_record::{Fields, Kind, Severity};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use credentials::WRITTEN_SECRET;
pub use file_schema::file_schema;
pub(crate) use gate::not_allowed;
pub use gate::{Gate, Settings, Survey, SurveyedConnection, survey};
pub use plan::Plan;
pub(crate) use plan::{Input, Node};
pub use secrets::secrets_of;
pub(crate) use shards::{Share, Split, divided_ports};

use crate::step::Scope;
use crate::{Environment, Problem, Registry};

/// A pipeline as it stands on screen or on disk, and how it is to be used.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct Draft {
    /// The JSON of the file.
    pub text: String,
    /// Where relative paths start. Without one, the current folder.
    pub folder: Option<PathBuf>,
    /// The name of the file, by which its run state is known.
    #[serde(default)]
    #[ts(optional = nullable)]
    pub name: Option<String>,
    /// Tells a [`Gate`] which of a shell's open pipelines this is.
    #[serde(default)]
    #[ts(optional = nullable)]
    pub ticket: Option<String>,
    /// A folder or a PostgreSQL URL for the run state, if it is not in `.pipewright` beside the file.
    #[serde(skip)]
    pub state: Option<PathBuf>,
    /// The part of the records to run, if not all.
    #[serde(skip)]
    pub shard: Option<crate::Shard>,
    pub environment: Environment,
    /// Values for parameters, as typed on a command line.
    pub params: IndexMap<String, String>,
    /// Set by a runner that is about to read records, and whose standard input is free for them.
    #[serde(skip)]
    pub may_read_stdin: bool,
    /// Ends a check that is waiting for input.
    #[serde(skip)]
    pub cancel: crate::Cancel,
    /// Stands between the pipeline and what it reads. With one, nothing is ever written.
    #[serde(skip)]
    pub recording: Option<std::sync::Arc<crate::Recording>>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct CheckReport {
    pub problems: Vec<Problem>,
    pub steps: IndexMap<String, StepReport>,
    /// For a shard, how the records of each source are divided.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    #[ts(skip)]
    pub division: IndexMap<String, String>,
}

impl CheckReport {
    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(|problem| problem.severity == Severity::Error)
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct StepReport {
    /// `main`, `errors`, and the step's own.
    pub ports: Vec<String>,
    pub input: Vec<FieldInfo>,
    pub output: Vec<FieldInfo>,
    /// Something to know about how the step will run.
    pub remark: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FieldInfo {
    pub path: String,
    pub kind: Kind,
}

impl FieldInfo {
    pub fn all(fields: &Fields) -> Vec<Self> {
        fields.paths().into_iter().map(|(path, kind)| FieldInfo { path: path.to_string(), kind }).collect()
    }
}

pub struct Checked {
    pub report: CheckReport,
    /// Every step that is sound, as are all above it.
    pub(crate) sound: Plan,
}

impl Checked {
    /// A connection that is sound, whatever else is wrong with the pipeline.
    pub fn connection<T: Send + Sync + 'static>(&self, name: &str) -> Option<std::sync::Arc<T>> {
        self.sound.connections.get(name)?.clone()?.downcast().ok()
    }

    /// The plan, if nothing is wrong with it but warnings.
    pub fn into_plan(self) -> (CheckReport, Option<Plan>) {
        let plan = (!self.report.has_errors()).then_some(self.sound);
        (self.report, plan)
    }
}

/// The values that a draft's parameters have. What is wrong with them is for [`check`] to say.
pub fn params_of(draft: &Draft) -> crate::Params {
    let problems = &mut Vec::new();
    file::read(draft, problems).map(|file| file.params(draft, problems)).unwrap_or_default()
}

pub fn check(registry: &Registry, draft: &Draft) -> Checked {
    check_with(registry, draft, None)
}

/// With secrets, steps may also hold their settings against the servers that they use.
pub fn check_with(registry: &Registry, draft: &Draft, live: Option<crate::LiveSecrets>) -> Checked {
    let mut checked = Checked { report: CheckReport::default(), sound: Plan::empty(draft.environment) };
    let problems = &mut checked.report.problems;
    let Some(file) = file::read(draft, problems) else { return checked };
    let mut scope = scope_of(draft, file.params(draft, problems), live);
    scope.connections = connections::check(registry, &file, &scope, problems);
    gate::apply(registry, draft, &file, &mut scope, problems);
    credentials::check(&file, problems);
    let graph = graph::read(registry, &file, &scope.params, problems);
    steps::check(graph, &scope, &mut checked);
    if let Some(shard) = draft.shard.filter(|shard| shard.count > 1) {
        checked.sound.shard = shard;
        shards::check(shard, &scope.guesses.borrow(), &mut checked);
    }
    checked.sound.placeholders = scope.params.placeholders;
    checked.sound.name = file.document.name;
    checked.sound.connections = scope.connections;
    checked.sound.recording = scope.recording;
    checked
}

fn scope_of(draft: &Draft, params: crate::Params, live: Option<crate::LiveSecrets>) -> Scope {
    Scope {
        params,
        folder: draft.folder.clone().unwrap_or_default(),
        may_read_stdin: draft.may_read_stdin,
        live,
        connections: IndexMap::new(),
        barred: Vec::new(),
        claims: Default::default(),
        shared: Default::default(),
        cancel: draft.cancel.clone(),
        shard: draft.shard,
        guesses: Default::default(),
        recording: draft.recording.clone(),
    }
}
