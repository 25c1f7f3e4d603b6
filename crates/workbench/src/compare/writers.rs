//! Edits of a writer that its records do not show, such as another path or mode.

use indexmap::{IndexMap, IndexSet};
use pipewright_engine::{Draft, params_of};
use serde_json::Value as Json;

use super::EndChanges;

/// These play no part in what a writer does with a record.
const INCIDENTAL: [&str; 6] = ["id", "name", "description", "from", "on_error", "execution"];

/// A sentence for each such writer. One that makes requests needs none, as they show it all.
pub fn edited(old: &Draft, new: &Draft, ends: &[EndChanges], is_writer: impl Fn(&str) -> bool) -> Vec<String> {
    let told = |EndChanges { step, .. }: &EndChanges| {
        let (old, new) = (settings(old, step, &is_writer)?, settings(new, step, &is_writer)?);
        let keys: IndexSet<&str> = old.keys().chain(new.keys()).map(String::as_str).collect();
        let keys: Vec<&str> = keys.into_iter().filter(|key| old.get(*key) != new.get(*key)).collect();
        let listed = keys.join("`, `");
        (!keys.is_empty())
            .then(|| format!("`{step}` writes differently, which its records do not show: `{listed}` changed."))
    };
    ends.iter().filter(|end| end.requests.old + end.requests.new == 0).filter_map(told).collect()
}

/// As they resolve, with the connection's own settings in place of its name.
fn settings(draft: &Draft, id: &str, is_writer: &impl Fn(&str) -> bool) -> Option<IndexMap<String, String>> {
    let (pipeline, params) = (serde_json::from_str::<Json>(&draft.text).ok()?, params_of(draft));
    let step = pipeline["steps"].as_array()?.iter().find(|step| step["id"] == id)?;
    let resolved = |(key, value): (&String, &Json)| {
        let text = match value.as_str().filter(|_| key == "connection") {
            Some(name) => {
                let overrides = &pipeline["environments"][draft.environment.name()];
                format!("{} {}", pipeline["connections"][name], overrides["connections"][name])
            }
            None => value.to_string(),
        };
        (key.clone(), params.fill(&text))
    };
    let own = step.as_object()?.iter().filter(|(key, _)| !INCIDENTAL.contains(&key.as_str()));
    is_writer(step["type"].as_str()?).then(|| own.map(resolved).collect())
}
