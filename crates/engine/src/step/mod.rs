//! What a step implements, and what the engine hands to it.

mod checker;
mod context;
mod explain;
mod memory;
mod note;
mod operator;
mod outlet;
mod registry;
mod shard;
pub(crate) mod spill;
mod tally;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use ts_rs::TS;

pub use checker::Checker;
pub(crate) use checker::{Connections, Findings, Guess, Scope};
pub use context::{Cancel, LiveSecrets, Mode, Place, RunContext, SecretStore, WriteAccess};
pub use explain::{GroupKey, OutsideWrite, Reckoning, Reliance, WriteKind};
pub use memory::{Budget, Claim};
pub use note::{Note, Request};
pub use operator::{Action, Ending, Holding, Loss, Operator, Reading, Release, Released, Schedule, Source, Worker};
pub(crate) use outlet::{ERROR_KEYS, Host, Stop};
pub use outlet::{Outlet, Port};
pub use registry::{ConnectionKind, Registry, StepKind};
pub use shard::{Shard, Sharding};
pub use spill::{Blocks, Spill, trouble as spill_trouble};
pub use tally::Outcome;
pub(crate) use tally::Tally;

/// A step's settings. Their doc comments become the help in the form, the schema and the reference; the comment on the
/// type is the step's summary.
pub trait Step: DeserializeOwned + JsonSchema {
    const ABOUT: About;

    /// Reports every problem to the checker and tells it the fields that come out. The action is used only if no error
    /// was reported, and `None` needs one. Nothing may be changed here, and nothing but a sample read.
    fn check(self, checker: &mut Checker) -> Option<Action>;
}

/// A connection's settings, documented as a step's are.
pub trait Connection: DeserializeOwned + JsonSchema {
    const TYPE: &'static str;
    const TITLE: &'static str;

    /// What steps get from [`Checker::connection`]. Several types of connection may share one.
    type Checked: Send + Sync + 'static;

    fn check(self, checker: &mut Checker) -> Option<Self::Checked>;
}

pub struct About {
    /// The `type` in the file.
    pub type_name: &'static str,
    pub title: &'static str,
    pub family: Family,
    /// The name of a Lucide icon.
    pub icon: &'static str,
    /// Ports beyond the main one and `errors`.
    pub ports: &'static [&'static str],
    /// The settings of a step that was just added, as JSON.
    pub starter: &'static str,
    pub example: Example,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Source,
    Transform,
    Logic,
    Writer,
}

/// Shown as help, and run as a test. A connection named `sandbox` is at hand, and a database named `shop`.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Example {
    /// The step's settings, as JSON.
    pub settings: &'static str,
    /// The records that go in, as JSON Lines. For a source, the content of the file at its `path`.
    pub input: &'static str,
    /// The records that come out, as compact JSON Lines. For a writer, the file or the requests that it writes.
    pub output: &'static str,
}
