//! What keeps a pipeline from being exported.

use std::path::Path;

use pipewright_credentials::issued_tokens;
use pipewright_engine::{Draft, Problem, Shard, WRITTEN_SECRET};
use pipewright_record::Severity;
use serde_json::Value as Json;

use super::NotExported;
use super::mentions::{Mention, Role};
use super::shipment::Shipment;
use crate::Workbench;

impl Workbench {
    /// The input for production is seldom on the author's machine, so the declared input may stand in for it. Gives a note
    /// if it did.
    pub(super) fn vet(
        &self,
        draft: &Draft,
        pipeline: &Json,
        mentions: &[Mention],
        shards: Option<u32>,
    ) -> Result<Option<String>, NotExported> {
        let mut draft = Draft { shard: shards.map(|count| Shard { index: 0, count }), ..draft.clone() };
        // The others may be meant for the parameters that the export adds.
        draft.params.retain(|name, _| pipeline["params"].get(name).is_some());
        let mut problems = self.check(&draft).problems;
        if !draft.params.is_empty() {
            let mut with_given = pipeline.clone();
            draft.params.iter().for_each(|(name, value)| with_given["params"][name] = value.as_str().into());
            let given = self.check(&Draft { text: with_given.to_string(), ..draft.clone() }).problems;
            let is_new =
                |it: &Problem| it.code == WRITTEN_SECRET && problems.iter().all(|old| old.setting != it.setting);
            if let Some(name) = given.into_iter().find(is_new).and_then(|it| it.setting.0.get(1).cloned()) {
                return Err(format!("The value for `{name}` is a credential. Use `${{secret:NAME}}` for it.").into());
            }
        }

        let is_of_absent_file = |it: &Problem| matches!(it.code, "missing-file" | "missing-param");
        let lacks_input = problems.iter().any(is_of_absent_file);
        if lacks_input {
            problems.retain(|problem| problem.code == WRITTEN_SECRET);
            let standing_in = self.check(&with_declared_paths(&draft, pipeline, mentions)).problems;
            problems.extend(standing_in.into_iter().filter(|problem| problem.code != WRITTEN_SECRET));
        }
        problems.retain(|problem| problem.severity == Severity::Error || problem.code == WRITTEN_SECRET);
        problems.iter_mut().for_each(|problem| problem.severity = Severity::Error);
        if !problems.is_empty() {
            return Err(NotExported::Problems(problems));
        }
        Ok(lacks_input
            .then(|| "The input to run with was not at hand, so the check used the pipeline's usual input.".into()))
    }
}

fn with_declared_paths(draft: &Draft, pipeline: &Json, mentions: &[Mention]) -> Draft {
    let is_in_path =
        |name: &str| mentions.iter().any(|it| it.role != Role::Part && it.text.contains(&format!("${{{name}}}")));
    let (mut draft, mut pipeline) = (draft.clone(), pipeline.clone());
    let overrides = format!("/environments/{}/params", draft.environment.name());
    if let Some(Json::Object(overrides)) = pipeline.pointer_mut(&overrides) {
        overrides.retain(|name, _| !is_in_path(name));
    }
    draft.params.retain(|name, _| !is_in_path(name));
    Draft { text: pipeline.to_string(), ..draft }
}

/// A last look at what the check does not read: descriptions, notes, scripts, certificates and tests.
pub fn refuse_leaks(pipeline: &Json, shipment: &Shipment) -> Result<(), String> {
    // A folder such as `/root` or `/data` could as well be a part of a URL.
    let is_telling = |folder: &&Path| folder.components().count() > 2;
    let home = std::env::home_dir();
    let folders = [Some(&*shipment.folder), home.as_deref()].into_iter().flatten().filter(is_telling);
    let folders: Vec<String> = folders.map(|it| it.to_string_lossy().trim_start_matches(r"\\?\").into()).collect();
    let leak_in = |text: &str| match issued_tokens(text).next() {
        Some(_) => Some("a token or a private key"),
        None => {
            let has = |folder: &String| text.contains(folder) || text.contains(&folder.replace('\\', r"\\"));
            folders.iter().any(has).then_some("a path of this machine")
        }
    };
    let refusal = |place: &str, what| Err(format!("`{place}` holds {what}, which must not travel. Take it out first."));
    if let Some((place, what)) = first_in(pipeline, &leak_in) {
        return refusal(place.trim_start_matches('.'), what);
    }
    for (path, content) in &shipment.files {
        if let Some(what) = leak_in(&String::from_utf8_lossy(content)) {
            return refusal(path, what);
        }
    }
    Ok(())
}

fn first_in<T>(value: &Json, find: &dyn Fn(&str) -> Option<T>) -> Option<(String, T)> {
    let below = |key: &str, inner: &Json| first_in(inner, find).map(|(place, found)| (format!(".{key}{place}"), found));
    match value {
        Json::String(text) => Some((String::new(), find(text)?)),
        Json::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| below(item["id"].as_str().unwrap_or(&at.to_string()), item))
        }
        Json::Object(members) => members.iter().find_map(|(key, member)| below(key, member)),
        _ => None,
    }
}
