//! `pipewright runs`.

use clap::Subcommand;
use pipewright_workbench::{Recovery, RunSummary, Trouble, Workbench};
use serde_json::json;

use crate::args::PipelineArgs;
use crate::file::PipelineFile;
use crate::run::{self, RunArgs};
use crate::table;
use crate::terminal::{Exit, counted, harmless, print, print_json, refuse, refuse_for, say};

#[derive(Subcommand)]
pub enum RunsCommand {
    /// List the runs of a pipeline, the latest first.
    List {
        #[command(flatten)]
        pipeline: PipelineArgs,
        /// Print them as JSON.
        #[arg(long)]
        json: bool,
    },
    /// Show one run, with its records that failed, were rejected or are in doubt.
    Show {
        #[command(flatten)]
        pipeline: PipelineArgs,
        /// The run's number. Left out, the latest.
        run: Option<i64>,
        /// Print JSON Lines: the run, then each record.
        #[arg(long)]
        json: bool,
    },
    /// Run the pipeline again, and send only the records that failed or were rejected in the latest run.
    Resend {
        #[command(flatten)]
        args: RunArgs,
        /// The run's number, to make sure that it is still the latest.
        run: Option<i64>,
    },
}

pub fn runs(workbench: &Workbench, command: &RunsCommand) -> Result<(), Exit> {
    let history =
        |pipeline| workbench.history(&PipelineFile::open(pipeline, false)?.draft).map_err(|fault| refuse_for(&fault));
    match command {
        RunsCommand::List { pipeline, json } => {
            let runs = history(pipeline)?.runs().map_err(|fault| refuse_for(&fault))?;
            if runs.is_empty() {
                say("There is no run with this `--env`, `--state` and `--shard`.");
            }
            if *json { print_json(&runs) } else { print(table::runs(&runs)) }
        }
        RunsCommand::Show { pipeline, run, json } => {
            let mut history = history(pipeline)?;
            let run = history.run(*run).map_err(|fault| refuse_for(&fault))?;
            let mut printed = print(if *json { json!(run).to_string() } else { heading(&run) });
            let show = |trouble| {
                printed =
                    printed.and_then(|()| print(if *json { json!(trouble).to_string() } else { described(&trouble) }));
                printed.is_ok()
            };
            history.troubles(run.id, 0, show).map_err(|fault| refuse_for(&fault))?;
            printed
        }
        RunsCommand::Resend { args, run } => {
            if args.job.is_some() {
                return Err(refuse("a resend is not a retry of a job, so it takes no `--job`"));
            }
            let run = history(&args.pipeline)?.run(*run).map_err(|fault| refuse_for(&fault))?;
            if run.troubles == 0 {
                say(format_args!("No record failed or was rejected in run {}.", run.id));
                return Ok(());
            }
            run::run(workbench, args, Recovery { resend: Some(run.id), ..args.recovery() })
        }
    }
}

fn heading(run: &RunSummary) -> String {
    let mut lines = vec![format!("Run {}, started {}: {}", run.id, run.started, run.status)];
    lines.extend(run.call.params.iter().map(|(name, value)| format!("  --param {name}={value}")));
    lines.extend(run.call.job.iter().map(|job| format!("  --job {job}")));
    let report = run.report.as_ref().unwrap_or_default();
    lines.extend(report["failure"]["reason"].as_str().map(|reason| format!("  {reason}")));
    for (step, counts) in report["steps"].as_object().into_iter().flatten() {
        let outcomes = counts["outcomes"].as_object().into_iter().flatten();
        let outcomes: String = outcomes.map(|(name, count)| format!(", {count} {}", name.replace('_', " "))).collect();
        lines.push(format!("  {step}: {} in{outcomes}", counts["input"]));
    }
    lines.push(format!("{} to look at.", counted(run.troubles as u64, "record")));
    harmless(&lines.join("\n"))
}

fn described(trouble: &Trouble) -> String {
    let Trouble { step, source, record_id, outcome, error, reason, record, request, response, .. } = trouble;
    let what = error.clone().unwrap_or_else(|| outcome.replace('_', " "));
    let mut lines =
        vec![format!("\nRecord {record_id} of `{source}`, at `{step}`. {what}: {reason}"), format!("  {record}")];
    for (mark, text) in [(">", request), ("<", response)] {
        lines.extend(text.iter().flat_map(|text| text.lines()).map(|line| format!("  {mark} {line}")));
    }
    harmless(&lines.join("\n"))
}
