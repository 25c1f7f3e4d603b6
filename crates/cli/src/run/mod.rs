//! `pipewright run`.

mod args;
mod console;
mod summary;

use indicatif::ProgressBar;
use pipewright_workbench::{Failure, Fault, Recovery, RunOptions, RunReport, Status, Workbench};
use serde_json::json;
use tracing::Level;

pub use self::args::RunArgs;
use self::console::Console;
use self::summary::{closing_line, sum_up};
use crate::file::PipelineFile;
use crate::terminal::{Exit, refuse_for};
use crate::{log, report, signals};

pub fn run(workbench: &Workbench, args: &RunArgs, recovery: Recovery) -> Result<(), Exit> {
    args.report.as_deref().map(report::check_path).transpose()?;
    let shard = args.pipeline.shard.map(|shard| shard.to_string());
    let name = args.pipeline.file.file_name().map(|name| name.to_string_lossy());
    let about =
        json!({"pipeline": name, "job": args.job, "shard": shard, "started": jiff::Timestamp::now().to_string()});
    if log::is_json() {
        log::entry(Level::INFO, "start", "The run starts.", about.clone());
    }
    let options = args.options(recovery);
    let report = match PipelineFile::read(&args.pipeline, true) {
        Ok(file) => run_file(workbench, &file, args, &options)?,
        // This too is reported, or the report of an earlier run would be taken for this one's.
        Err(fault) => unread(&fault, args, &options),
    };

    let mut account = json!(report);
    about.as_object().into_iter().flatten().for_each(|(key, value)| account[key] = value.clone());
    if log::is_json() {
        let level = if report.status == Status::Succeeded { Level::INFO } else { Level::ERROR };
        log::entry(level, "end", closing_line(&report), account.clone());
    } else {
        sum_up(workbench, &args.pipeline, &report);
    }
    args.report.as_deref().map(|path| report::write(path, &format!("{account:#}"))).transpose()?;
    match report.status {
        Status::Succeeded => Ok(()),
        Status::Failed | Status::Cancelled => Err(Exit::Failed),
        Status::Refused => Err(Exit::Refused),
    }
}

fn run_file(
    workbench: &Workbench,
    file: &PipelineFile,
    args: &RunArgs,
    options: &RunOptions,
) -> Result<RunReport, Exit> {
    let cancel = signals::cancel_on_signals()?;
    let bar = if log::is_json() { ProgressBar::hidden() } else { ProgressBar::no_length() };
    log::follow_engine(args.log, &bar);
    let console = Console { file, bar: &bar, cancel: &cancel, logged_progress: 0.into() };
    let report = workbench.run_with(&file.draft, options, &cancel, &console);
    bar.finish_and_clear();

    if report.status == Status::Refused && report.failure.is_none() {
        file.show_problems(&report.problems);
    }
    report.failure.iter().for_each(|failure| file.show_failure(failure));
    Ok(report)
}

fn unread(fault: &Fault, args: &RunArgs, options: &RunOptions) -> RunReport {
    refuse_for(fault);
    let refused = RunReport::refused(Vec::new(), args.pipeline.values.environment, options);
    RunReport { failure: Some(*Failure::of_fault(fault)), ..refused }
}
