//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand, value_parser};
use pipewright_workbench::{Allowance, Environment, InDoubt, Limits, PreviewOptions, Recovery, Shard, Unattended};

use crate::log::{self, LogFormat};
use crate::terminal::{Exit, refuse};

const LOG_FORMAT_VARIABLE: &str = "PIPEWRIGHT_LOG_FORMAT";
const LONGEST_DURATION: Duration = Duration::from_secs(366 * 24 * 3_600);

/// Runs the pipelines that are made in the Pipewright designer.
///
/// The exit code is 0 for success, 1 for a failed run, and 2 for a pipeline or call that is refused before any record
/// moves.
#[derive(Parser)]
#[command(version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// With `json`, everything on standard error is one JSON object a line.
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", env = LOG_FORMAT_VARIABLE)]
    log_format: LogFormat,
}

impl Args {
    /// Ends the process after `--help`, or if the command line is wrong.
    pub fn read() -> Self {
        let args = Self::try_parse().unwrap_or_else(|error| {
            // The parser stops at the mistake, which may stand before the option.
            let words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into()).collect();
            let asks_for_json =
                ["--log-format json", "--log-format=json"].iter().any(|it| words.join(" ").contains(it));
            if asks_for_json || std::env::var(LOG_FORMAT_VARIABLE).is_ok_and(|format| format == "json") {
                log::use_json();
            }
            if !error.use_stderr() {
                error.exit();
            }
            // A URL in the wrong place would be quoted with its password.
            let urls = words.iter().filter_map(|word| Some(word.split_once("://")?.1)).filter(|it| !it.is_empty());
            let message = urls.fold(error.to_string(), |message, rest| message.replace(rest, "…"));
            match message.strip_prefix("error: ") {
                Some(mistake) => _ = refuse(mistake.trim_end()),
                None => crate::terminal::say(message.trim_end()),
            }
            std::process::exit(Exit::Refused as i32)
        });
        if args.log_format == LogFormat::Json {
            log::use_json();
        }
        args
    }

    pub fn completions(shell: clap_complete::Shell) -> String {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Self::command(), "pipewright", &mut script);
        String::from_utf8_lossy(&script).trim_end().into()
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a pipeline.
    Run(RunArgs),
    /// List every problem in a pipeline, without running it.
    Check(CheckArgs),
    /// Show the first records at each step, and what writers would send. Nothing is written.
    Preview(PreviewArgs),
    /// Run pipeline tests, with no network, secrets or writes. Or make one, with `--save`.
    Test(crate::test::TestArgs),
    /// Show what an edit does to the data, by running both versions dry over the same input.
    Diff(crate::diff::DiffArgs),
    /// Look at earlier runs, or send their failed records again.
    #[command(subcommand)]
    Runs(crate::runs::RunsCommand),
    /// Make a pipeline of GraphChain's objects or Sesam's configs.
    Import(crate::translate::ImportArgs),
    /// Write a pipeline with all that it needs to run elsewhere, or in GraphChain's form.
    Export(crate::export::ExportArgs),
    /// Print the JSON Schema of a pipeline file.
    Schema,
    /// Print a script that makes a shell complete the commands and options.
    Completions { shell: clap_complete::Shell },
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
    #[command(flatten)]
    pub state: StateArg,
    /// Take only part K of N of the records, counting from 0.
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

#[derive(clap::Args, Clone, Default)]
pub struct StateArg {
    /// A folder or a PostgreSQL URL for the run state, if not `.pipewright` beside the file. The password can come from
    /// PIPEWRIGHT_STATE_PASSWORD.
    #[arg(long = "state", value_name = "PATH_OR_URL", env = "PIPEWRIGHT_STATE", hide_env_values = true)]
    pub location: Option<PathBuf>,
}

impl PipelineArgs {
    pub fn of(file: &std::path::Path, params: &[(String, String)], environment: Environment) -> Self {
        PipelineArgs { file: file.into(), params: params.into(), environment, state: StateArg::default(), shard: None }
    }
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
    /// A scheduler's name for this run. A new one starts afresh, and the same one again resumes, or does nothing if the
    /// run has succeeded.
    #[arg(long, value_name = "ID", env = "PIPEWRIGHT_JOB", value_parser = parse_job)]
    pub job: Option<String>,
    /// Stop and fail after this long, as in 90s, 30m or 2h. The run can be resumed.
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// How long a run that is stopped waits for the answers to requests in flight.
    #[arg(long, value_name = "TIME", default_value = "25s", value_parser = parse_duration)]
    pub grace: Duration,
    /// Fail, and replace no file, if more records than this fail or are rejected: a count, or a share such as 2%.
    #[arg(long, value_name = "N_OR_PERCENT")]
    pub max_rejected: Option<Allowance>,
    /// Write the status, counts, timings and any failure to this file as JSON, however the run ends.
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// How much to log: off, error, warn, info, debug or trace.
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log: tracing::level_filters::LevelFilter,
}

impl RunArgs {
    pub fn unattended(&self) -> Unattended {
        let RunArgs { timeout, grace, max_rejected, .. } = *self;
        Unattended { job: self.job.clone(), timeout, grace: Some(grace), max_rejected }
    }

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

pub fn parse_param(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

pub fn parse_environment(text: &str) -> Result<Environment, &'static str> {
    let named = Environment::ALL.into_iter().find(|environment| environment.name().eq_ignore_ascii_case(text));
    named.ok_or("choose Development, Test, Acceptance or Production")
}

/// A variable that a scheduler left empty would make every night the same job.
fn parse_job(text: &str) -> Result<String, &'static str> {
    let is_sound = !text.trim().is_empty() && text.len() <= 200 && !text.contains(char::is_control);
    is_sound.then(|| text.into()).ok_or("give a name of 1 to 200 characters")
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let unit = if text.ends_with(|last: char| last.is_ascii_digit()) { "s" } else { "" };
    let duration = format!("{text}{unit}").parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok());
    duration.filter(|it| *it <= LONGEST_DURATION).ok_or("write it as in 90s, 30m or 1h30m, up to a year")
}

fn parse_in_doubt(text: &str) -> Result<InDoubt, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "choose resend or skip")
}
