//! Which secrets a pipeline names, also while it does not pass its check.

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::connections::merged;
use super::{Draft, file};
use crate::document::pieces;
use crate::{Params, Piece};

/// Each secret that the draft needs in its environment, with the connections and steps that name it.
pub fn secrets_of(draft: &Draft) -> IndexMap<String, Vec<String>> {
    let mut secrets: IndexMap<String, Vec<String>> = IndexMap::new();
    let Some(file) = file::read(draft, &mut Vec::new()) else { return secrets };
    let connections = file.document.connections.iter().map(|(name, usual)| {
        let overridden = file.overrides().and_then(|overrides| overrides.connections.get(name));
        (name.as_str(), Json::from(merged(usual, overridden)))
    });
    let steps = file.document.steps.iter().map(|step| (step["id"].as_str().unwrap_or_default(), step.clone()));
    for (user, settings) in connections.chain(steps) {
        for name in names_in(&settings) {
            let users = secrets.entry(name).or_default();
            if !users.iter().any(|known| known == user) {
                users.push(user.into());
            }
        }
    }
    secrets
}

fn names_in(settings: &Json) -> Vec<String> {
    let secret = |(_, piece)| if let Piece::Secret(name) = piece { Some(name) } else { None };
    match settings {
        Json::String(text) => pieces(text, &Params::default(), &mut |_| {}).into_iter().filter_map(secret).collect(),
        Json::Array(items) => items.iter().flat_map(names_in).collect(),
        Json::Object(members) => members.values().flat_map(names_in).collect(),
        _ => Vec::new(),
    }
}
