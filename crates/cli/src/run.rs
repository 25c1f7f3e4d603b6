//! `pipewright run`.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use pipewright_workbench::{
    Cancel, Limits, Listener, Note, NoteAt, Problem, Progress, Recovery, RunOptions, RunReport, Status, Workbench,
};
use serde_json::{Value as Json, json};
use tracing::Level;

use crate::args::RunArgs;
use crate::file::PipelineFile;
use crate::terminal::{Exit, counted, harmless, print, print_json, refuse, say};
use crate::{log, preview, signals, table};

const MOST_SHOWN_SANDBOX_REQUESTS: usize = 3;
const SECONDS_BETWEEN_LOGGED_PROGRESS: u64 = 10;

pub fn run(workbench: &Workbench, args: &RunArgs, recovery: Recovery) -> Result<(), Exit> {
    let file = PipelineFile::open(&args.pipeline, true)?;
    args.report.as_deref().map(check_report_path).transpose()?;
    let cancel = signals::cancel_on_signals();
    let cancel = cancel.map_err(|error| refuse(format_args!("signals cannot be handled: {error}")))?;
    let bar = if log::is_json() { ProgressBar::hidden() } else { ProgressBar::no_length() };
    log::follow_engine(args.log, &bar);

    let RunArgs { dry_run, from_record_id, head, .. } = *args;
    let limits = Limits { memory: (args.memory as usize).saturating_mul(1 << 20), ..Limits::default() };
    let options = RunOptions { dry_run, from_record_id, head, limits, recovery, unattended: args.unattended() };
    let shard = args.pipeline.shard.map(|shard| shard.to_string());
    let started = jiff::Timestamp::now().to_string();
    let about = json!({"pipeline": file.draft.name, "job": args.job, "shard": shard, "started": started});
    if log::is_json() {
        log::entry(Level::INFO, "start", "The run starts.", about.clone());
    }
    let console = Console { file: &file, bar: &bar, cancel: &cancel, logged_progress: AtomicU64::new(0) };
    let report = workbench.run_with(&file.draft, &options, &cancel, &console);
    bar.finish_and_clear();

    if report.status == Status::Refused && report.failure.is_none() {
        file.show_problems(&report.problems);
    }
    report.failure.iter().for_each(|failure| file.show_failure(failure));
    let mut account = json!(report);
    about.as_object().into_iter().flatten().for_each(|(key, value)| account[key] = value.clone());
    if log::is_json() {
        let level = if report.status == Status::Succeeded { Level::INFO } else { Level::ERROR };
        log::entry(level, "end", closing_line(&report), account.clone());
    } else {
        sum_up(workbench, args, &report);
    }
    args.report.as_deref().map(|path| write_report(path, &account)).transpose()?;
    match report.status {
        Status::Succeeded => Ok(()),
        Status::Failed | Status::Cancelled => Err(Exit::Failed),
        Status::Refused => Err(Exit::Refused),
    }
}

fn sum_up(workbench: &Workbench, args: &RunArgs, report: &RunReport) {
    if report.status != Status::Refused && !report.steps.is_empty() {
        show_sandbox(workbench);
        say(table::counts(report));
    }
    report.notices.iter().for_each(|notice| say(harmless(notice)));
    say(closing_line(report));
    let has_troubles = |name: &&str| {
        ["failed", "rejected", "in_doubt", "conflict", "api_error", "delete_held", "key_missing"].contains(name)
    };
    if let Some(id) = report.run_id.filter(|_| report.steps.values().any(|it| it.outcomes.keys().any(has_troubles))) {
        let shard = args.pipeline.shard.map(|shard| format!(" --shard {shard}")).unwrap_or_default();
        say(format_args!("To see the records: pipewright runs show {} {id}{shard}", args.pipeline.file.display()));
    }
}

struct Console<'c> {
    file: &'c PipelineFile,
    bar: &'c ProgressBar,
    cancel: &'c Cancel,
    /// How many times progress was due in the JSON log.
    logged_progress: AtomicU64,
}

impl Listener for Console<'_> {
    fn on_warnings(&self, warnings: &[Problem]) {
        self.file.show_problems(warnings);
    }

    /// The bar draws itself only on a terminal.
    fn on_progress(&self, progress: &Progress) {
        let due = progress.seconds as u64 / SECONDS_BETWEEN_LOGGED_PROGRESS;
        if log::is_json() && self.logged_progress.swap(due, Ordering::Relaxed) < due {
            log::entry(Level::INFO, "progress", "The run goes on.", json!(progress));
        }
        let total = progress.bytes_total.filter(|total| *total > 0);
        let template = if total.is_some() { "{bar:30} {percent:>3}%  {msg}" } else { "{spinner} {msg}" };
        self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.bar.set_length(total.unwrap_or(u64::MAX));
        self.bar.set_position(progress.bytes_read);
        if self.cancel.is_cancelled() {
            self.bar.set_message("Stopping. Ctrl+C again ends the run without waiting for answers.");
        } else if let Some((id, counts)) = progress.steps.last() {
            let done = HumanCount(counts.outcomes.values().sum());
            self.bar.set_message(format!("{done} through {}, {:.0} s", harmless(id), progress.seconds));
        }
    }

    fn on_note(&self, step: &str, note: NoteAt) {
        match &note.note {
            Note::Request { .. } => {
                let line = format!("[{}] {}", harmless(step), preview::described(&note));
                if self.bar.suspend(|| print(line)).is_err() {
                    self.cancel.cancel();
                }
            }
            _ => note.log(step),
        }
    }
}

fn show_sandbox(workbench: &Workbench) {
    let log = workbench.sandbox_requests();
    if log.total > 0 {
        let first = if log.total > MOST_SHOWN_SANDBOX_REQUESTS { ", starting with" } else { "" };
        say(format_args!("The sandbox received {}{first}:\n", counted(log.total as u64, "request")));
    }
    for request in log.requests.iter().take(MOST_SHOWN_SANDBOX_REQUESTS) {
        say(format_args!("{}\n", harmless(&request.to_string())));
    }
}

fn closing_line(report: &RunReport) -> String {
    let seconds = report.seconds;
    let failed: u64 = report.steps.values().filter_map(|counts| counts.outcomes.get("failed")).sum();
    let but = if failed > 0 { format!(", with {}", counted(failed, "failed record")) } else { String::new() };
    match report.status {
        Status::Succeeded if report.dry_run => {
            format!("Dry run done in {seconds:.2} s{but}. Nothing was written or sent.")
        }
        Status::Succeeded => format!("Done in {seconds:.2} s{but}."),
        Status::Failed => format!("The run failed after {seconds:.2} s."),
        Status::Cancelled => format!("The run was cancelled after {seconds:.2} s."),
        Status::Refused => "Nothing was run.".into(),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// To learn this only after the requests have gone out would lose the one account of them.
fn check_report_path(path: &Path) -> Result<(), Exit> {
    let tried = match path.metadata() {
        _ if path == Path::new("-") => Ok(()),
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(_) => Ok(()),
        Err(_) => tempfile::tempfile_in(folder_of(path)).map(drop),
    };
    tried.map_err(|error| refuse(format_args!("the report cannot be written to {}: {error}", path.display())))
}

fn write_report(path: &Path, report: &Json) -> Result<(), Exit> {
    if path == Path::new("-") {
        return print_json(report);
    }
    std::fs::write(path, format!("{report:#}\n")).map_err(|error| {
        say(format_args!("error: the report cannot be written to {}: {error}", path.display()));
        Exit::Failed
    })
}
