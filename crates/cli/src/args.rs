//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand, value_parser};
use pipewright_workbench::{Environment, InDoubt, Limits, PreviewOptions, Recovery};

/// Runs the pipelines that are made in the Pipewright designer.
///
/// The exit code is 0 for success, 1 for a failed run, and 2 for a pipeline or call that is refused before any record
/// moves.
#[derive(Parser)]
#[command(version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a pipeline.
    Run(RunArgs),
    /// List every problem in a pipeline, without running it.
    Check(CheckArgs),
    /// Show the first records at each step, and what writers would send. Nothing is written.
    Preview(PreviewArgs),
    /// Look at earlier runs, or send their failed records again.
    #[command(subcommand)]
    Runs(crate::runs::RunsCommand),
    /// Make a pipeline of the objects of a GraphChain pipeline.
    Import(crate::translate::ImportArgs),
    /// Write a pipeline in the form of another tool.
    Export(crate::translate::ExportArgs),
    /// Print the JSON Schema of a pipeline file.
    Schema,
}

#[derive(clap::Args)]
pub struct PipelineArgs {
    /// The pipeline file.
    pub file: PathBuf,
    /// Give a parameter another value. A relative path is taken from the current folder.
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_param)]
    pub params: Vec<(String, String)>,
    /// Development, Test, Acceptance or Production.
    #[arg(long = "env", value_name = "NAME", default_value = "Development", value_parser = parse_environment)]
    pub environment: Environment,
    /// The folder for run state, if not `.pipewright` beside the file.
    #[arg(long, value_name = "PATH")]
    pub state: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub pipeline: PipelineArgs,
    /// Start at the record with this id. No record is renumbered.
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub from_record_id: Option<u64>,
    /// Take at most this many records from each source.
    #[arg(long, value_name = "N")]
    pub head: Option<u64>,
    /// Print each request instead of sending it, and write no file.
    #[arg(long)]
    pub dry_run: bool,
    /// Go on with the last run, and send nothing that it delivered.
    #[arg(long)]
    pub resume: bool,
    /// Start again from nothing, although the last run is unfinished.
    #[arg(long, conflicts_with = "resume")]
    pub fresh: bool,
    /// What to do with records whose request may have been applied: resend or skip.
    #[arg(long, value_name = "CHOICE", value_parser = parse_in_doubt)]
    pub in_doubt: Option<InDoubt>,
    /// Make `detect_changes` pass every record.
    #[arg(long)]
    pub resync: bool,
    /// Let `detect_changes` delete more than half of the records that it knows.
    #[arg(long)]
    pub allow_mass_delete: bool,
    /// How many megabytes steps such as `sort` may hold between them before they use temporary files.
    #[arg(long, value_name = "MB", default_value_t = (Limits::default().memory >> 20) as u32)]
    #[arg(value_parser = value_parser!(u32).range(16..))]
    pub memory: u32,
    /// Write the status, counts and any failure to this file as JSON, however the run ends.
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// How much to log: off, error, warn, info, debug or trace.
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log: tracing::level_filters::LevelFilter,
}

impl RunArgs {
    pub fn recovery(&self) -> Recovery {
        let RunArgs { resume, fresh, in_doubt, resync, allow_mass_delete, .. } = *self;
        Recovery { resume, resend: None, fresh, in_doubt, resync, allow_mass_delete }
    }
}

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub pipeline: PipelineArgs,
    /// Also hold queries, tables and columns against their databases.
    #[arg(long)]
    pub connect: bool,
    /// Print the problems, and the fields at each step, as JSON.
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct PreviewArgs {
    #[command(flatten)]
    pub pipeline: PipelineArgs,
    /// Show only this step.
    #[arg(long, value_name = "ID")]
    pub step: Option<String>,
    /// Follow only the record with this id.
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub record: Option<u64>,
    /// How many records to take from each source.
    #[arg(long, value_name = "N", default_value_t = PreviewOptions::USUAL_LIMIT as u64)]
    #[arg(value_parser = value_parser!(u64).range(1..=PreviewOptions::HIGHEST_LIMIT as u64))]
    pub limit: u64,
    /// Print the preview as JSON.
    #[arg(long)]
    pub json: bool,
}

fn parse_param(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

fn parse_environment(text: &str) -> Result<Environment, &'static str> {
    let named = Environment::ALL.into_iter().find(|environment| environment.name().eq_ignore_ascii_case(text));
    named.ok_or("choose Development, Test, Acceptance or Production")
}

fn parse_in_doubt(text: &str) -> Result<InDoubt, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "choose resend or skip")
}
