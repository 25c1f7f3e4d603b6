//! The pipeline document, its check, and its run. The engine knows no particular step.
//!
//! [`check`] turns a [`Draft`] into a [`Plan`], and only a plan can be run or previewed.

mod check;
mod document;
mod run;
mod step;

pub use check::{CheckReport, Checked, Draft, FieldInfo, Plan, StepReport, check, file_schema};
pub use document::{Common, Environment, OnError, Outline, Params, Piece, Problem, schema_of};
pub use run::{
    Failure, Limits, NoteAt, PortPreview, Preview, PreviewOptions, PreviewRow, Progress, RunOptions, RunReport, Status,
    StepCounts, StepPreview, Surroundings,
};
pub use step::{
    About, Action, Blocks, Cancel, Checker, Connection, ConnectionKind, Ending, Example, Family, Holding, Mode, Note,
    Operator, Outcome, Outlet, Port, Reading, Registry, Release, Released, Request, RunContext, Schedule, SecretStore,
    Source, Spill, Step, StepKind, Worker, WriteAccess,
};
