//! Other tools' pipelines, in and out. Both ways give a text, which the shell may open unsaved or write.

use std::path::Path;
use std::{fs, io};

use pipewright_engine::{Draft, Params, Problem};
use pipewright_interop::{NamedText, Translation, graphchain};
use pipewright_record::Severity;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use ts_rs::TS;

use super::{FileError, format, read_text, replace, staged};
use crate::Workbench;

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ExportTarget {
    Graphchain,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Translated {
    pub text: String,
    /// What the user should know of it, as sentences.
    pub notes: Vec<String>,
}

/// Every reason why there is no translation, each a clause that names its place.
#[derive(Clone, Debug, Serialize, TS, thiserror::Error)]
#[error("{}", reasons.join("\n"))]
pub struct Untranslatable {
    pub reasons: Vec<String>,
}

impl Translated {
    fn of(outcome: Result<Translation, Vec<String>>) -> Result<Self, Untranslatable> {
        let Translation { json, notes } = outcome.map_err(|reasons| Untranslatable { reasons })?;
        Ok(Translated { text: format::pretty(&json), notes })
    }

    /// Writes the whole file or none of it.
    pub fn save(&self, path: &Path, may_replace: bool) -> Result<(), FileError> {
        let create = || staged(path, &self.text)?.persist_noclobber(path).map(drop).map_err(io::Error::from);
        let written = if may_replace { replace(path, &self.text) } else { create() };
        written.map_err(|cause| match fs::symlink_metadata(path) {
            Ok(_) if !may_replace => FileError::Exists(path.into()),
            _ => FileError::Write { path: path.into(), cause },
        })
    }
}

impl Workbench {
    /// A pipeline from GraphChain's objects or Sesam's configs. It may still fail the check.
    pub fn import(&self, files: &[NamedText]) -> Result<Translated, Untranslatable> {
        Translated::of(pipewright_interop::import(files))
    }

    pub fn export_to(&self, draft: &Draft, target: ExportTarget) -> Result<Translated, Untranslatable> {
        let (params, problems) = (pipewright_engine::params_of(draft), self.check(draft).problems);
        let mut pipeline: Json = serde_json::from_str(&draft.text).unwrap_or_default();
        // The input need not be at hand, since reading and writing are not exported.
        let is_of_file = |problem: &Problem| {
            let mut steps = pipeline["steps"].as_array().into_iter().flatten();
            let step = steps.find(|step| problem.step.is_some() && step["id"].as_str() == problem.step.as_deref());
            step.is_some_and(|step| step["type"] == "read_file" || step["type"] == "write_file")
        };
        let errors = problems.iter().filter(|problem| problem.severity == Severity::Error && !is_of_file(problem));
        let told = |Problem { step, message, .. }: &Problem| match step {
            Some(step) => format!("the step `{step}` has a problem: {message}"),
            None => message.clone(),
        };
        let mut reasons: Vec<String> = errors.map(told).collect();
        if let Some(steps) = pipeline.get_mut("steps") {
            fill(steps, &params);
            let folder = draft.folder.as_deref().unwrap_or(Path::new(""));
            let read =
                |file: &str| read_text(&folder.join(file)).map_err(|error| format!("`{file}` cannot be read: {error}"));
            let exported = match target {
                ExportTarget::Graphchain => graphchain::export(&pipeline, params.values(), &read),
            };
            match exported {
                Err(more) => reasons.extend(more),
                sound if reasons.is_empty() => return Translated::of(sound),
                Ok(_) => {}
            }
        }
        Err(Untranslatable { reasons })
    }
}

/// The other tool has no parameters, so their values take their places. Code is left alone, as it is in a run.
fn fill(settings: &mut Json, params: &Params) {
    match settings {
        Json::String(text) => *text = params.fill(text),
        Json::Array(items) => items.iter_mut().for_each(|item| fill(item, params)),
        Json::Object(named) => {
            let is_step = named.contains_key("type") && named.contains_key("id");
            let is_code = |key: &str| is_step && matches!(key, "code" | "drl");
            named.iter_mut().filter(|(key, _)| !is_code(key)).for_each(|(_, setting)| fill(setting, params));
        }
        _ => {}
    }
}
