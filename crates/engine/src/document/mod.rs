//! The pipeline file: its form, its schema, its parameters, and places in its text.

mod conform;
mod fit;
mod outline;
mod params;
mod problem;
mod schema;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use ts_rs::TS;

pub(crate) use conform::Conformer;
pub use outline::Outline;
pub(crate) use params::pieces;
pub use params::{Params, Piece, literal};
pub use problem::Problem;
pub(crate) use problem::{Finding, Written, text_at};
pub(crate) use schema::accepting_params;
pub use schema::schema_of;

/// The newest version of the file format, and so far the only one.
pub(crate) const VERSION: u64 = 1;

/// A Pipewright pipeline.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "Pipeline", extend("required" = ["version", "steps"]))]
pub(crate) struct Document {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The version of the file format, which is 1.
    #[serde(rename = "version")]
    _version: Option<u64>,
    /// What the pipeline is called.
    pub name: Option<String>,
    /// What the pipeline is for.
    #[serde(rename = "description")]
    _description: Option<String>,
    /// Parameters and their usual values. A setting reads one as `${name}`, a formula as `params.name`.
    pub params: Map<String, Json>,
    /// What differs in Development, Test, Acceptance or Production.
    pub environments: IndexMap<String, Overrides>,
    /// The systems that steps talk to, by name.
    pub connections: Map<String, Json>,
    /// The steps. There is at least one.
    pub steps: Vec<Json>,
    /// Notes on the canvas, by id. They have no effect on a run.
    #[serde(rename = "notes")]
    _notes: IndexMap<String, String>,
    /// Where each step stands on the canvas, and as `notes.ID` each note.
    #[serde(rename = "layout")]
    _layout: IndexMap<String, Vec<serde_json::Number>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Overrides {
    /// Other values for parameters.
    pub params: Map<String, Json>,
    /// Other settings for connections. Those left out stay, unless `type` changes.
    pub connections: IndexMap<String, Map<String, Json>>,
}

/// Where a step stands in the graph.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["id", "type"]))]
pub(crate) struct Wiring {
    /// The name by which other steps, messages and counts know this step.
    pub id: Option<String>,
    /// What the step does.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// A step's id, `id.port`, or a list of these, read in list order. Left out, it is the step above.
    pub from: Option<Inputs>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Inputs {
    One(String),
    Many(Vec<String>),
}

/// The settings that every step has.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Common {
    /// What the step is called on the canvas.
    pub name: Option<String>,
    /// What the step is for.
    pub description: Option<String>,
    /// What happens when a record fails here.
    pub on_error: OnError,
    /// When the step runs.
    pub execution: Execution,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    /// End the run.
    #[default]
    Stop,
    /// Count the record as failed, and go on without it.
    Discard,
    /// Send it to the port `errors`, and go on.
    Route,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Execution {
    /// In previews and runs.
    #[default]
    ValidateAndExecute,
    /// In runs only.
    ExecuteOnly,
    /// Never, nor any step below it.
    Disabled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub enum Environment {
    #[default]
    Development,
    Test,
    Acceptance,
    Production,
}

impl Environment {
    pub const ALL: [Environment; 4] = [Self::Development, Self::Test, Self::Acceptance, Self::Production];

    pub fn name(self) -> &'static str {
        match self {
            Self::Development => "Development",
            Self::Test => "Test",
            Self::Acceptance => "Acceptance",
            Self::Production => "Production",
        }
    }
}
