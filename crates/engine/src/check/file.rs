//! The top of the file: its JSON, its version, its parameters and environments.

use std::sync::LazyLock;

use pipewright_record::{Diagnostic, Setting};
use serde::Deserialize;
use serde_json::Value as Json;

use super::Draft;
use crate::document::{Conformer, Document, Finding, Overrides, VERSION, Wiring, Written};
use crate::{Common, Environment, Outline, Params, Problem, schema_of};

const MOST_BYTES: usize = 16 << 20;
const MOST_STEPS: usize = 2_000;

pub(super) static DOCUMENT: LazyLock<Json> = LazyLock::new(schema_of::<Document>);
pub(super) static WIRING: LazyLock<Json> = LazyLock::new(schema_of::<Wiring>);
pub(super) static COMMON: LazyLock<Json> = LazyLock::new(schema_of::<Common>);

pub(super) struct File {
    pub document: Document,
    pub environment: Environment,
    written: Written,
}

/// `None` where nothing more can be told from the text.
pub(super) fn read(draft: &Draft, problems: &mut Vec<Problem>) -> Option<File> {
    let text = draft.text.trim_start_matches('\u{feff}');
    let raw = parse(text).map_err(|problem| problems.push(*problem)).ok()?;
    let written = Written { raw, filled: Json::Null };
    if let Some(problem) = unreadable(&written.raw) {
        problems.push(written.problem(None, problem));
        return None;
    }

    let mut conformer = Conformer::new(None);
    let conformed = conformer.conform(&written.raw, &DOCUMENT, &Setting::default());
    let mut findings = conformer.findings;
    for setting in Outline::of(text).map(|outline| outline.repeated).unwrap_or_default() {
        let message = format!("the key `{}` stands twice", setting.0.last()?);
        findings.push(Finding::of_key(setting, Diagnostic::error("repeated-key", message).help("Keep one of them.")));
    }
    let document = conformed.and_then(|conformed| Document::deserialize(&conformed).ok()).unwrap_or_default();
    let names = Environment::ALL.map(Environment::name);
    for name in document.environments.keys().filter(|name| !names.contains(&name.as_str())) {
        let problem = Diagnostic::unknown("unknown-environment", "environment", name, names);
        findings.push(Finding::of_key(Setting::from("environments").join(name), problem));
    }
    if written.raw["steps"].as_array().is_some_and(Vec::is_empty) {
        let problem = Diagnostic::error("no-steps", "the pipeline has no steps").help("Start with a source.");
        findings.push(Finding::of_value("steps".into(), problem));
    }
    problems.extend(findings.into_iter().map(|finding| written.problem(None, finding)));
    Some(File { document, environment: draft.environment, written })
}

fn parse(text: &str) -> Result<Json, Box<Problem>> {
    let problem = |diagnostic| Written::default().problem(None, Finding::of_value(Setting::default(), diagnostic));
    if text.len() > MOST_BYTES {
        let too_large =
            Diagnostic::error("too-large", format!("a pipeline file holds at most {} MiB", MOST_BYTES >> 20));
        return Err(
            problem(too_large.help("Keep records in a file of their own, and read it with `read_file`.")).into()
        );
    }
    serde_json::from_str(text).map_err(|error| {
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let (before, after) = text.split_at(text.floor_char_boundary(line_start + error.column().saturating_sub(1)));
        let at = before.chars().count();
        let mut not_json = Diagnostic::error("not-json", format!("the pipeline is not valid JSON: {error}"));
        not_json.help = advice(&error.to_string(), before, after).map(Into::into);
        Box::new(Problem { range: Some((at, at + 1)), ..problem(not_json) })
    })
}

/// For the slips that people make in JSON. `before` and `after` are the text on each side of the error.
fn advice(error: &str, before: &str, after: &str) -> Option<&'static str> {
    let says = |words| error.starts_with(words);
    Some(match after.chars().next() {
        Some('/' | '#') if !says("invalid escape") => "JSON has no comments. Use a `description` instead.",
        _ if before.trim().is_empty() && !after.starts_with('{') => "Is this a pipeline file? One starts with `{`.",
        _ if says("invalid escape") => r"Write a backslash as `\\`. A path may have `/` instead, also on Windows.",
        _ if says("control character") => r"Close the quotes, or write a line break inside them as `\n`.",
        _ if says("trailing comma") => "Remove the comma before this bracket.",
        Some('\'' | '“' | '”' | '‘') => "Keys and text go in straight double quotes.",
        _ if says("expected `,`") => r#"A comma may be missing before this. A quote inside text is written `\"`."#,
        _ => return None,
    })
}

fn unreadable(raw: &Json) -> Option<Finding> {
    if raw["steps"].as_array().is_some_and(|steps| steps.len() > MOST_STEPS) {
        let problem = Diagnostic::error("too-large", format!("a pipeline has at most {MOST_STEPS} steps"));
        return Some(Finding::of_value("steps".into(), problem));
    }
    let version = raw["version"].as_u64().filter(|version| *version != VERSION)?;
    let message = format!("the file has version {version}, and this Pipewright reads version {VERSION}");
    let help = if version > VERSION { "Update Pipewright to open it." } else { "Versions start at 1." };
    Some(Finding::of_value("version".into(), Diagnostic::error("unknown-version", message).help(help)))
}

impl File {
    pub fn overrides(&self) -> Option<&Overrides> {
        self.document.environments.get(self.environment.name())
    }

    /// A problem at a setting that is counted from the top of the file.
    pub fn problem(&self, finding: Finding) -> Problem {
        self.written.problem(None, finding)
    }

    /// The declared values, then the environment's, then those typed.
    pub fn params(&self, draft: &Draft, problems: &mut Vec<Problem>) -> Params {
        let mut params = Params { values: self.document.params.clone(), ..Params::default() };
        for (environment, overrides) in &self.document.environments {
            for (name, value) in &overrides.params {
                if let Err(problem) = params.get(name) {
                    let at = Setting::from("environments").join(environment).join("params").join(name);
                    problems.push(self.problem(Finding::of_key(at, *problem)));
                } else if environment == self.environment.name() {
                    params.values[name] = value.clone();
                }
            }
        }
        for (name, value) in &params.values {
            if value.as_str().is_some_and(|text| text.contains("${secret:")) {
                let problem = Diagnostic::error("misplaced-secret", "a parameter cannot hold a secret")
                    .help("Name the secret where it is used. Each environment has its own value for it.");
                problems.push(self.problem(Finding::of_value(Setting::from("params").join(name), problem)));
            }
        }
        for (name, text) in &draft.params {
            if let Err(problem) = params.set_typed(name, text) {
                let problem = Diagnostic { suggestion: None, ..*problem };
                problems.push(self.problem(Finding::of_key(Setting::from("params").join(name), problem)));
            }
        }
        params.find_placeholders();
        for name in &params.placeholders {
            let problem = Diagnostic::warning("unset-param", format!("the parameter `{name}` has no value yet"))
                .help("Nothing can be run or previewed until it has one.");
            problems.push(self.problem(Finding::of_value(Setting::from("params").join(name), problem)));
        }
        params
    }
}
