//! `pipewright diff`.

use std::path::PathBuf;

use pipewright_workbench::{Changes, Failing, Impact, VersionRun, Workbench};

use crate::args::{PipelineArgs, StateArg, Values};
use crate::differences::{Wording, lines};
use crate::file::PipelineFile;
use crate::signals;
use crate::terminal::{Exit, counted, harmless, print, print_json, refuse_for, say};

const WORDING: Wording = Wording { added: "added", removed: "removed", old: "", between: " → " };
const MOST_LISTED_FIELDS: usize = 12;

#[derive(clap::Args)]
pub struct DiffArgs {
    /// The pipeline before the edit. It reads the input that lies beside NEW.
    old: PathBuf,
    /// The pipeline after the edit.
    new: PathBuf,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
    state: StateArg,
    /// Print the comparison as JSON.
    #[arg(long)]
    json: bool,
    /// Exit with 1 if the edit changes anything.
    #[arg(long)]
    exit_code: bool,
}

pub fn diff(workbench: &Workbench, args: &DiffArgs) -> Result<(), Exit> {
    let open = |file: &PathBuf| PipelineFile::open(&PipelineArgs::of(file, &args.values, &args.state), false);
    let (old, new) = (open(&args.old)?, open(&args.new)?);
    let cancel = signals::cancel_on_signals()?;
    let comparison = workbench.compare(&old.draft, &new.draft, &cancel, &|_, _| {}).map_err(|fault| {
        let refused = refuse_for(&fault);
        if cancel.is_cancelled() { Exit::Failed } else { refused }
    })?;
    comparison.notes.iter().for_each(|note| say(harmless(note)));
    if args.json { print_json(&comparison) } else { print(harmless(&described(&comparison).join("\n"))) }?;
    let was_cut_short = comparison.old.failure.is_some() || comparison.new.failure.is_some();
    if was_cut_short || (args.exit_code && !comparison.is_same) { Err(Exit::Failed) } else { Ok(()) }
}

fn described(Impact { is_same, ends, old, new, .. }: &Impact) -> Vec<String> {
    let mut text = Vec::new();
    for end in ends {
        text.push(format!("── {}", end.step));
        text.extend(changes("Records", &end.records));
        if end.requests.old + end.requests.new > 0 {
            text.extend(changes("Requests", &end.requests));
        }
        text.push(String::new());
    }
    text.extend(troubles("old", old).chain(troubles("new", new)));
    let read = counted(new.records_read, "record");
    text.push(match (is_same, old.failure.is_some() || new.failure.is_some()) {
        (_, true) => "Not all of the input was compared.".into(),
        (true, _) => format!("The edit changes nothing for the {read} read."),
        (false, _) => format!("The edit changes what comes of the {read} read."),
    });
    text
}

fn changes(what: &str, changes: &Changes) -> Vec<String> {
    let count = |count| indicatif::HumanCount(count);
    let Changes { old, new, added, removed, changed, .. } = *changes;
    let mut text = vec![match (changes.is_same(), changes.is_reordered) {
        (true, _) => format!("{what}: {}, unchanged", count(new)),
        (_, true) => format!("{what}: {}, the same in another order", count(new)),
        _ => {
            let [old, new, added, removed, changed] = [old, new, added, removed, changed].map(count);
            format!("{what}: {old} → {new}; {changed} changed, {added} added, {removed} removed")
        }
    }];
    if !changes.fields.is_empty() {
        let listed =
            changes.fields.iter().take(MOST_LISTED_FIELDS).map(|it| format!("{} ({})", it.path, count(it.count)));
        let more = (changes.fields.len() > MOST_LISTED_FIELDS).then(|| "and more".to_owned());
        text.push(format!("  Fields: {}", listed.chain(more).collect::<Vec<_>>().join(", ")));
    }
    text.extend(changes.examples.iter().flat_map(|example| lines(example, &WORDING)).map(|line| format!("  {line}")));
    text
}

fn troubles(version: &str, run: &VersionRun) -> impl Iterator<Item = String> {
    let failing = run.failing.iter().map(move |Failing { step, count, record, reason, stops_run }| {
        let first = if *stops_run { "A run would stop at" } else { "The first is" };
        format!(
            "In the {version} version, `{step}` fails for {}. {first} record {record}: {reason}",
            counted(*count, "record")
        )
    });
    failing.chain(run.failure.iter().map(move |failure| {
        let place = failure.step.as_ref().map(|step| format!(" at `{step}`")).unwrap_or_default();
        format!("The {version} version ended early{place}: {}", failure.reason)
    }))
}
