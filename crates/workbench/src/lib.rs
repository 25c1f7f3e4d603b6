//! What a shell can ask for. The runner and the designer both call this, and nothing below it.

mod bodies;
mod catalogue;
mod compare;
mod databases;
mod deadline;
mod desk;
mod details;
mod dry_pass;
pub mod editing;
mod examples;
mod export;
mod files;
mod follow;
mod recorded;
mod reuse;
mod runs;
mod samples;
mod saved_as;
mod secrets;
mod shares;
mod store;
mod suggest;
mod testing;
mod vault;
mod words;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pipewright_engine::Registry;

pub use bodies::{BodyKind, GeneratedBody, generate_body};
pub use catalogue::{Catalogue, ConnectionInfo, StepInfo};
pub use compare::{Changes, EndChanges, Failing, FieldCount, Impact, VersionRun};
pub use databases::{ColumnInfo, DatabaseError, DatabaseInfo};
pub use desk::{Copied, Desk, Host, HostRole, KeptWork, OnDisk, Opened, Reach, Restored};
pub use details::Count;
pub use dry_pass::DryPass;
pub use examples::BuiltInExample;
pub use export::{Export, ExportOptions, ExportedFile, NeededParam, NotExported, Platform};
pub use files::{ExportTarget, FileError, PipelineFile, Translated, Untranslatable, path_setting};
pub use pipewright_connect::http::{SandboxLog, Traffic};
pub use pipewright_engine::{Allowance, Shard, Unattended};
pub use pipewright_engine::{
    Cancel, CheckReport, Draft, Environment, Failure, Family, InDoubt, Limits, Note, NoteAt, Outline, Preview,
    PreviewOptions, PreviewRow, Problem, Progress, Recovery, Request, RunOptions, RunReport, SecretStore, Status,
    StepCounts, StepPreview, Trouble,
};
pub use pipewright_engine::{Change, Dependence, FollowOptions, Trail, Visit, WriteKind};
pub use pipewright_engine::{PortRef, WRITTEN_SECRET};
pub use pipewright_interop::NamedText;
pub use pipewright_record::{Cell, Fault, Setting, Severity};
pub use pipewright_state::{DatasetSummary, ShareListing, ShareQuery};
pub use pipewright_state::{History, RunSummary};
pub use recorded::{Difference, DifferenceKind, FieldDifference};
pub use reuse::{Origins, Pinned};
pub use runs::Listener;
pub use samples::{Found, Overview, Question, Refresh, Reply};
pub use secrecy::SecretString;
pub use secrets::EnvironmentSecrets;
pub use suggest::{Offer, OfferChoice, SuggestedSource, suggest_source};
pub use testing::{MaskableField, NewTest, SavedTest, TestOffer, TestResult, TestStatus, find_tests};
pub use vault::{Keychain, Locked, SecretList, SecretPlace, Vault};

/// Its methods block, and may be called from several threads at once.
pub struct Workbench {
    registry: Registry,
    secrets: Arc<dyn SecretStore>,
    sandbox: Mutex<SandboxLog>,
    shelf: Mutex<samples::Shelf>,
    reuse: Option<Mutex<Option<reuse::Reuse>>>,
    offered: Mutex<testing::Offered>,
    scratch: OnceLock<std::io::Result<tempfile::TempDir>>,
    /// Where its runs keep rotated tokens, if not with the rest of their state.
    token_store: Option<pipewright_state::Store>,
}

impl Workbench {
    pub fn new(secrets: Arc<dyn SecretStore>) -> Self {
        Workbench {
            registry: pipewright_steps::registry(),
            secrets,
            sandbox: Mutex::default(),
            shelf: Mutex::default(),
            reuse: None,
            offered: Mutex::default(),
            scratch: OnceLock::new(),
            token_store: None,
        }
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
}
