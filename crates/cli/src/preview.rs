//! `pipewright preview`.

use clap::value_parser;
use pipewright_workbench::{Cancel, Note, NoteAt, PreviewOptions, StepPreview, Workbench};

use crate::args::{PipelineArgs, parse_record_id};
use crate::file::PipelineFile;
use crate::table;
use crate::terminal::{Exit, counted, harmless, print, print_json, refuse, say};

#[derive(clap::Args)]
pub struct PreviewArgs {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Show only this step.
    #[arg(long, value_name = "ID")]
    step: Option<String>,
    /// Follow only the record with this id.
    #[arg(long, value_name = "N", value_parser = parse_record_id)]
    record: Option<u64>,
    /// How many records to take from each source.
    #[arg(long, value_name = "N", alias = "head", default_value_t = PreviewOptions::USUAL_LIMIT as u64)]
    #[arg(value_parser = value_parser!(u64).range(1..=PreviewOptions::HIGHEST_LIMIT as u64))]
    limit: u64,
    /// Print the preview as JSON.
    #[arg(long)]
    json: bool,
}

pub fn preview(workbench: &Workbench, args: &PreviewArgs) -> Result<(), Exit> {
    let file = PipelineFile::open(&args.pipeline, true)?;
    let options = PreviewOptions { limit: args.limit as usize, record: args.record };
    let mut preview = workbench.preview(&file.draft, &options, &Cancel::default());
    let failures: Vec<_> = preview.steps.values().filter_map(|step| step.failure.clone()).collect();
    file.show_problems(&preview.check.problems);

    let is_empty = preview.steps.values().flat_map(|step| step.ports.values()).all(|port| port.total == 0);
    if let Some(id) = args.record.filter(|_| is_empty && failures.is_empty() && !preview.check.has_errors()) {
        say(format_args!("No source has a record {id}."));
    }
    if let Some(id) = &args.step {
        if !preview.check.steps.contains_key(id) {
            let ids: Vec<&str> = preview.check.steps.keys().map(|id| &**id).collect();
            return Err(refuse(format_args!("there is no step `{id}`; the steps are `{}`", ids.join("`, `"))));
        }
        preview.steps.retain(|own, _| own == id);
        if preview.steps.is_empty() {
            say(format_args!(
                "`{id}` has no preview: it or a step above it has an error, or does not run in previews."
            ));
        }
    }
    if args.json {
        print_json(&preview)?;
    } else {
        preview.steps.iter().try_for_each(|(id, step)| print_step(id, step))?;
    }
    failures.iter().for_each(|failure| file.show_failure(failure));
    match failures[..] {
        _ if preview.check.has_errors() => Err(Exit::Refused),
        [] => Ok(()),
        _ => Err(Exit::Failed),
    }
}

fn print_step(id: &str, step: &StepPreview) -> Result<(), Exit> {
    let is_writer = step.notes.iter().any(|note| matches!(note.note, Note::Request { .. } | Note::Output { .. }));
    for (name, port) in &step.ports {
        let is_main = name == "main";
        if is_main || port.total > 0 {
            let name = if is_main { id.into() } else { format!("{id}.{name}") };
            print(format_args!("── {} ({} of the sample)", harmless(&name), counted(port.total as u64, "record")))?;
        }
        if port.total > 0 && !(is_main && is_writer) {
            print(table::records(&port.rows))?;
        }
        if is_main {
            if step.rests_on_sample {
                print("This rests on the sample: a run, which reads all records, may give other results.")?;
            }
            step.notes.iter().try_for_each(|note| print(described(note)))?;
        }
    }
    print("")
}

pub fn described(NoteAt { id, note, .. }: &NoteAt) -> String {
    harmless(&match note {
        Note::Log { text } => format!("Record {id} printed: {text}"),
        Note::Rule { name, changes } if changes.is_empty() => format!("Record {id} fired `{name}`"),
        Note::Rule { name, changes } => format!("Record {id} fired `{name}`: {}", changes.join("; ")),
        Note::Request { request, .. } => format!("Record {id} would send:\n{request}\n"),
        Note::Output { target, text } => format!("Record {id} would write to {target}: {}", text.trim_end()),
    })
}
