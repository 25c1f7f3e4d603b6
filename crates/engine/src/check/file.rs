//! The top of the file: its JSON, its version, its parameters and environments.

use std::sync::LazyLock;

use pipewright_record::{Diagnostic, Setting};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Draft;
use crate::document::{Conformer, Document, Finding, Overrides, VERSION, Wiring, Written, accepting_params};
use crate::{Common, Environment, Outline, Params, Problem, Registry, schema_of};

const MOST_BYTES: usize = 16 << 20;
const MOST_STEPS: usize = 2_000;

static DOCUMENT: LazyLock<Json> = LazyLock::new(schema_of::<Document>);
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
        let at = text[..text.floor_char_boundary(line_start + error.column().saturating_sub(1))].chars().count();
        let not_json = Diagnostic::error("not-json", format!("the pipeline is not valid JSON: {error}"));
        Box::new(Problem { range: Some((at, at + 1)), ..problem(not_json) })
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

/// The JSON Schema of a whole pipeline file.
pub fn file_schema(registry: &Registry) -> Json {
    let variant = |type_name: &str, title: &str, own: &Json, shared: &[&Json]| {
        let (mut properties, mut required) = (serde_json::Map::new(), vec![json!("type")]);
        for part in shared.iter().copied().chain([own]) {
            properties.extend(part["properties"].as_object().cloned().unwrap_or_default());
            required.extend(part["required"].as_array().into_iter().flatten().filter(|key| *key != "type").cloned());
        }
        properties.insert("type".into(), json!({"const": type_name}));
        accepting_params(json!({
            "title": title, "description": own["description"], "type": "object",
            "properties": properties, "required": required, "additionalProperties": false,
        }))
    };
    let steps = registry.steps.iter();
    let steps = steps.map(|kind| variant(kind.about.type_name, kind.about.title, &kind.schema, &[&WIRING, &COMMON]));
    let connections = registry.connections.iter().map(|kind| variant(kind.type_name, kind.title, &kind.schema, &[]));

    let mut schema = DOCUMENT.clone();
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    let properties = &mut schema["properties"];
    properties["version"]["const"] = VERSION.into();
    properties["environments"]["propertyNames"] = json!({"enum": Environment::ALL});
    properties["connections"]["additionalProperties"] = json!({"oneOf": connections.collect::<Vec<_>>()});
    properties["steps"]["items"] = json!({"oneOf": steps.collect::<Vec<_>>()});
    properties["steps"]["minItems"] = 1.into();
    schema
}
