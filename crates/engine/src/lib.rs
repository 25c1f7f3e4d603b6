//! The pipeline document, its check, and its run. The engine knows no particular step.
//!
//! [`check`] turns a [`Draft`] into a [`Plan`], and only a plan can be run or previewed.

mod check;
mod document;
mod recording;
mod run;
mod step;

pub use check::{CheckReport, Checked, Draft, FieldInfo, Plan, StepReport, check, check_with, file_schema, params_of};
pub use check::{Gate, Settings, Survey, SurveyedConnection, survey};
pub use check::{WRITTEN_SECRET, secrets_of};
pub use document::{Common, Environment, OnError, Outline, Params, Piece, Problem, literal, schema_of};
pub use recording::{
    Excerpt, ExcerptPart, ExcerptRecord, Exchange, Flaw, Outside, Policy, Recording, SourceMarks, Stash, Usage,
};
pub use run::Witness;
pub use run::{Allowance, Division, Unattended};
pub use run::{Arrival, Change, Departure, Dependence, FieldChange, FollowOptions, Refusal, Trail, Visit};
pub use run::{
    Failure, InDoubt, Limits, NoteAt, PortPreview, Preview, PreviewOptions, PreviewRow, Progress, Recovery, RunOptions,
    RunReport, Status, StepCounts, StepPreview, Surroundings, Trouble, Troubles,
};
pub use run::{KeptRows, PortRef, PortSample, Sample, Sampling, StepSample};
pub use step::{
    About, Action, Blocks, Budget, Cancel, Checker, Claim, Connection, ConnectionKind, Ending, Example, Family,
    Holding, LiveSecrets, Loss, Mode, Note, Operator, Outcome, Outlet, Place, Port, Reading, Registry, Release,
    Released, Request, RunContext, Schedule, SecretStore, Source, Spill, Step, StepKind, Worker, WriteAccess,
    spill_trouble,
};
pub use step::{GroupKey, OutsideWrite, Reckoning, Reliance, WriteKind};
pub use step::{Shard, Sharding};
