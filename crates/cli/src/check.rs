//! `pipewright check`.

use pipewright_workbench::{Severity, Workbench};
use serde_json::json;

use crate::args::PipelineArgs;
use crate::file::PipelineFile;
use crate::terminal::{Exit, counted, harmless, print_json, say};

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Also hold queries, tables and columns against their databases.
    #[arg(long)]
    connect: bool,
    /// Print the problems, and the fields at each step, as JSON.
    #[arg(long)]
    json: bool,
}

pub fn check(workbench: &Workbench, args: &CheckArgs) -> Result<(), Exit> {
    let file = PipelineFile::open(&args.pipeline, false)?;
    let report = if args.connect { workbench.check_connected(&file.draft) } else { workbench.check(&file.draft) };
    if args.json {
        let mut json = json!(report);
        for (place, (line, column)) in file.positions(&report.problems).into_iter().enumerate() {
            let problem = &mut json["problems"][place];
            (problem["line"], problem["column"]) = (line.into(), column.into());
        }
        print_json(&json)?;
    } else if report.problems.is_empty() {
        say(format_args!("No problems in {}.", counted(report.steps.len() as u64, "step")));
        report.division.iter().for_each(|(source, how)| say(harmless(&format!("`{source}` is {how}."))));
    } else {
        file.show_problems(&report.problems);
        let count = |severity| report.problems.iter().filter(|problem| problem.severity == severity).count() as u64;
        say(format_args!(
            "{}, {}.",
            counted(count(Severity::Error), "error"),
            counted(count(Severity::Warning), "warning")
        ));
    }
    if report.has_errors() { Err(Exit::Refused) } else { Ok(()) }
}
