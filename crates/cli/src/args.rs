//! The command line, and the options that several commands share.

use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use pipewright_workbench::{Environment, Shard};

use crate::log::{self, LogFormat};
use crate::terminal::{Exit, refuse};

const LOG_FORMAT_VARIABLE: &str = "PIPEWRIGHT_LOG_FORMAT";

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
        let args = Self::try_parse().unwrap_or_else(|mut error| {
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
            add_tip(&mut error);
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

/// For a pipeline file without a command before it, and for a parameter without `--param`.
fn add_tip(error: &mut clap::Error) {
    let word = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let (command, argument) = (word(ContextKind::InvalidSubcommand), word(ContextKind::InvalidArg));
    let tip = match error.kind() {
        ErrorKind::InvalidSubcommand if command.ends_with(".json") => {
            "say what to do with the file, as in `pipewright run FILE` or `pipewright runs list FILE`"
        }
        ErrorKind::UnknownArgument if argument.starts_with("--") || argument.contains('=') => {
            "a parameter of the pipeline is given as `--param NAME=VALUE`"
        }
        _ => return,
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a pipeline.
    Run(crate::run::RunArgs),
    /// List every problem in a pipeline, without running it.
    Check(crate::check::CheckArgs),
    /// Show the first records at each step, and what writers would send. Nothing is written.
    Preview(crate::preview::PreviewArgs),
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
    #[command(flatten)]
    pub values: Values,
    #[command(flatten)]
    pub state: StateArg,
    /// Take only part K of N of the records, counting from 0.
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

#[derive(clap::Args, Clone)]
pub struct Values {
    /// Give a parameter another value. A relative path is taken from the current folder.
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_param)]
    pub params: Vec<(String, String)>,
    /// Development, Test, Acceptance or Production.
    #[arg(long = "env", value_name = "NAME", default_value = "Development", value_parser = parse_environment)]
    pub environment: Environment,
}

#[derive(clap::Args, Clone, Default)]
pub struct StateArg {
    /// A folder or a PostgreSQL URL for the run state, if not `.pipewright` beside the file. The password can come from
    /// PIPEWRIGHT_STATE_PASSWORD.
    #[arg(long = "state", value_name = "PATH_OR_URL", env = "PIPEWRIGHT_STATE", hide_env_values = true)]
    pub location: Option<PathBuf>,
}

impl PipelineArgs {
    pub fn of(file: &Path, values: &Values, state: &StateArg) -> Self {
        PipelineArgs { file: file.into(), values: values.clone(), state: state.clone(), shard: None }
    }
}

fn parse_param(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

fn parse_environment(text: &str) -> Result<Environment, &'static str> {
    let named = Environment::ALL.into_iter().find(|environment| environment.name().eq_ignore_ascii_case(text));
    named.ok_or("choose Development, Test, Acceptance or Production")
}

pub fn parse_record_id(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|id| *id > 0).ok_or("records are numbered from 1")
}
