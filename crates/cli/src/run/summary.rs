//! What a run says at its end.

use pipewright_workbench::{Environment, RunReport, Status, Workbench};

use crate::args::PipelineArgs;
use crate::table;
use crate::terminal::{counted, harmless, say};

const MOST_SHOWN_SANDBOX_REQUESTS: usize = 3;

pub fn sum_up(workbench: &Workbench, args: &PipelineArgs, report: &RunReport) {
    if report.status != Status::Refused && !report.steps.is_empty() {
        show_sandbox(workbench);
        say(table::counts(report));
    }
    report.notices.iter().for_each(|notice| say(harmless(notice)));
    say(closing_line(report));
    let has_troubles = |name: &&str| {
        ["failed", "rejected", "in_doubt", "conflict", "already_updated", "api_error", "delete_held", "key_missing"]
            .contains(name)
    };
    if let Some(id) = report.run_id.filter(|_| report.steps.values().any(|it| it.outcomes.keys().any(has_troubles))) {
        say(harmless(&format!("To see the records: {}", command_to_show(args, id))));
    }
}

/// A URL for the state is not repeated, as it may hold a password.
fn command_to_show(PipelineArgs { file, values, state, shard }: &PipelineArgs, run: i64) -> String {
    let mut words = vec![file.display().to_string(), run.to_string()];
    if values.environment != Environment::default() {
        words.extend(["--env".into(), values.environment.name().into()]);
    }
    if let Some(state) = &state.location {
        words.extend(["--state".into(), if state.is_dir() { state.display().to_string() } else { "URL".into() }]);
    }
    words.extend(shard.iter().flat_map(|shard| ["--shard".into(), shard.to_string()]));
    format!("pipewright runs show {}", shell_words::join(words))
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

pub fn closing_line(report: &RunReport) -> String {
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
