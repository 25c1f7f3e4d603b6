//! A pipeline file, and messages that point into it.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use miette::{LabeledSpan, MietteDiagnostic, MietteHandlerOpts, NamedSource, Report};
use pipewright_workbench::{Draft, Failure, Fault, Outline, Problem, Setting, Severity, WRITTEN_SECRET};
use serde_json::json;
use tracing::Level;

use crate::args::PipelineArgs;
use crate::log;
use crate::terminal::{Exit, harmless, refuse_for, say};

/// An excerpt from a longer line, as in a minified file, would hide the message.
const LONGEST_SHOWN_LINE: usize = 400;
/// The check ends at these before it has looked for credentials, so no line is safe to quote.
const UNQUOTED: [&str; 3] = ["not-json", "unknown-version", "too-large"];

pub struct PipelineFile {
    name: String,
    pub draft: Draft,
    /// The text to quote from, since messages end up in logs.
    masked: OnceLock<String>,
}

impl PipelineFile {
    pub fn open(args: &PipelineArgs, may_read_stdin: bool) -> Result<Self, Exit> {
        Self::read(args, may_read_stdin).map_err(|fault| refuse_for(&fault))
    }

    pub fn read(args: &PipelineArgs, may_read_stdin: bool) -> Result<Self, Fault> {
        let file = pipewright_workbench::PipelineFile::open(&args.file).map_err(|error| {
            let mut fault = Fault::from(error);
            fault.resolution = likely_meant(&args.file).map(|meant| format!("Did you mean `{}`?", meant.display()));
            fault
        })?;
        let draft = Draft {
            text: file.text,
            folder: args.file.parent().map(Path::to_path_buf),
            environment: args.values.environment,
            params: args.values.params.iter().cloned().collect(),
            may_read_stdin,
            name: args.file.file_name().map(|name| name.to_string_lossy().into()),
            state: args.state.location.clone(),
            shard: args.shard,
            ..Draft::default()
        };
        Ok(Self::of(&args.file, draft))
    }

    pub fn of(path: &Path, draft: Draft) -> Self {
        // A wrapped message could not be found in a log by its words.
        let _ = miette::set_hook(Box::new(|_| Box::new(MietteHandlerOpts::new().wrap_lines(false).build())));
        PipelineFile { name: path.display().to_string(), draft, masked: OnceLock::new() }
    }

    /// The line and column of each problem, from 1.
    pub fn positions(&self, problems: &[Problem]) -> Vec<(usize, usize)> {
        self.spans(problems).map(|span| Outline::position_after(&self.draft.text[..span.start])).collect()
    }

    fn without_credentials(&self, problems: &[Problem]) -> String {
        let mut text = self.draft.text.clone();
        for (_, span) in problems.iter().zip(self.spans(problems)).filter(|(it, _)| it.code == WRITTEN_SECRET) {
            text.replace_range(span.clone(), &"*".repeat(span.len()));
        }
        text
    }

    pub fn show_problems(&self, problems: &[Problem]) {
        self.masked.get_or_init(|| self.without_credentials(problems));
        for (problem, span) in problems.iter().zip(self.spans(problems)) {
            let place = place(problem.step.as_deref(), None, &problem.setting);
            let (severity, word, level) = match problem.severity {
                Severity::Error => (miette::Severity::Error, "error", Level::ERROR),
                Severity::Warning => (miette::Severity::Warning, "warning", Level::WARN),
            };
            if log::is_json() {
                log::entry(level, "problem", format_args!("{place}{}", problem.message), json!(problem));
                continue;
            }
            let diagnostic = MietteDiagnostic::new(harmless(&format!("{place}{}", problem.message)))
                .with_severity(severity)
                .with_code(format!("{word}: {}", problem.code));
            self.show(diagnostic, problem.help.as_deref(), Some(span), !UNQUOTED.contains(&problem.code));
        }
    }

    pub fn show_failure(&self, failure: &Failure) {
        let Failure { step, record_id, setting, range, error, reason, resolution } = failure;
        let message = harmless(&format!("{}{reason}", place(step.as_deref(), *record_id, setting)));
        if log::is_json() {
            return log::entry(Level::ERROR, "failure", message, json!(failure));
        }
        let outline = step.as_ref().and_then(|_| Outline::of(&self.draft.text));
        let span = outline.map(|outline| outline.find(step.as_deref(), setting, false, *range));
        self.show(
            MietteDiagnostic::new(message).with_code(format!("error: {error}")),
            resolution.as_deref(),
            span,
            true,
        );
    }

    fn spans<'s>(&'s self, problems: &'s [Problem]) -> impl Iterator<Item = Range<usize>> + 's {
        let text = &self.draft.text;
        let outline = problems.first().and_then(|_| Outline::of(text));
        problems.iter().map(move |Problem { step, setting, in_key, range, .. }| match &outline {
            Some(outline) => outline.find(step.as_deref(), setting, *in_key, *range),
            None => {
                let start = text.char_indices().nth(range.map_or(0, |(start, _)| start)).map_or(text.len(), |at| at.0);
                start..start
            }
        })
    }

    fn show(&self, mut diagnostic: MietteDiagnostic, help: Option<&str>, span: Option<Range<usize>>, may_quote: bool) {
        diagnostic.help = help.map(harmless);
        if let Some(span) = span {
            let (line, column) = Outline::position_after(&self.draft.text[..span.start]);
            let mut around = self.draft.text.lines().skip(line.saturating_sub(2)).take(3);
            if may_quote && around.all(|line| line.len() <= LONGEST_SHOWN_LINE) {
                diagnostic = diagnostic.with_label(LabeledSpan::underline(span));
            } else {
                diagnostic.message += &format!(" ({}:{line}:{column})", self.name);
            }
        }
        let source = NamedSource::new(&self.name, self.masked.get().unwrap_or(&self.draft.text).clone());
        say(format_args!("{:?}", Report::new(diagnostic).with_source_code(source)));
    }
}

/// A pipeline in the folder of that name, or one whose name starts with it.
fn likely_meant(path: &Path) -> Option<PathBuf> {
    let (folder, start) = if path.is_dir() { (path, "") } else { (path.parent()?, path.file_name()?.to_str()?) };
    let stem = start.trim_end_matches(".json");
    let names =
        fs::read_dir(Path::new(".").join(folder)).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let fitting = names.filter(|name| name != start && name.starts_with(stem) && name.ends_with(".pipeline.json"));
    fitting.min().map(|name| folder.join(name))
}

fn place(step: Option<&str>, record_id: Option<u64>, setting: &Setting) -> String {
    let step = step.map(|step| format!("step `{step}`"));
    let setting = (!setting.0.is_empty()).then(|| format!("`{setting}`"));
    let parts: Vec<String> =
        [step, setting, record_id.map(|id| format!("record {id}"))].into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { format!("{}: ", parts.join(", ")) }
}
