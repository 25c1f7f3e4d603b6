//! Makes each path start with a parameter.

use std::collections::HashMap;

use indexmap::IndexMap;
use pipewright_engine::{Environment, Params, literal};
use serde_json::Value as Json;

use super::Packer;
use crate::export::mentions::{Mention, Role};
use crate::export::shipment::{is_stream, last_part};

pub struct Use {
    pub mention: Mention,
    /// What follows the handle in the setting.
    pub rest: String,
}

impl Packer<'_> {
    pub(super) fn give_handles(&mut self, mentions: Vec<Mention>) -> IndexMap<String, Vec<Use>> {
        let mut handles: IndexMap<String, Vec<Use>> = IndexMap::new();
        let mut made: HashMap<(bool, String, String), String> = HashMap::new();
        let mut edits = Vec::new();
        for mention in mentions.into_iter().filter(|it| !is_stream(&it.text) && !it.text.starts_with("${secret:")) {
            let lead = mention.lead().filter(|(name, rest)| mention.is_whole_url || self.is_a_path(name, rest));
            let (name, rest) = match (lead, first_marker(&mention.text)) {
                (Some((name, rest)), _) => (name.to_string(), rest.to_string()),
                (None, None) if mention.role == Role::Part => {
                    let path = self.carry(&Params::default().fill(&mention.text));
                    edits.push((mention, literal(&path)));
                    continue;
                }
                (None, marker) => {
                    let (start, rest) = split(&mention.text, marker);
                    let kind = if marker.is_some() { "folder" } else { "path" };
                    let words = [&*mention.owner, &mention.label, kind].join(" ");
                    let key = (mention.pointer.starts_with("/steps"), mention.owner.clone(), words.clone());
                    let name = made.entry(key).or_insert_with(|| self.declare(&words)).clone();
                    self.params_mut(mention.holder)[&name] = Params::default().fill(start).into();
                    edits.push((mention.clone(), format!("${{{name}}}{rest}")));
                    (name, rest)
                }
            };
            if self.pipeline["params"].get(&name).is_some() {
                handles.entry(name).or_default().push(Use { mention, rest });
            }
        }
        // From the last, as one URL may name several files.
        for (mention, text) in edits.into_iter().rev() {
            if let Some(Json::String(setting)) = self.pipeline.pointer_mut(&mention.pointer) {
                setting.replace_range(mention.range, &text);
            }
        }
        handles
    }

    /// In `${depot}.csv` the parameter is only a word, unless one of its values has a folder.
    fn is_a_path(&self, name: &str, rest: &str) -> bool {
        let holders = Environment::ALL.map(|it| &self.pipeline["environments"][it.name()]);
        let values = holders.into_iter().chain([&self.pipeline]).filter_map(|holder| holder["params"][name].as_str());
        let has_folder = values.into_iter().any(|value| value.contains(['/', '\\']));
        rest.is_empty() || has_folder || rest.starts_with('/') && !self.pipeline["params"][name].is_number()
    }

    /// A new parameter, without a value.
    fn declare(&mut self, words: &str) -> String {
        let words: Vec<&str> =
            words.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let stem = words.join("_");
        let mut names = (1..).map(|count| if count == 1 { stem.clone() } else { format!("{stem}_{count}") });
        let name = names.find(|name| self.pipeline["params"].get(name).is_none()).unwrap_or_default();
        if let Some(top) = self.pipeline.as_object_mut().filter(|top| !top.contains_key("params")) {
            let before = top.keys().position(|key| matches!(&**key, "environments" | "connections" | "steps"));
            top.shift_insert(before.unwrap_or_default(), "params".into(), Json::Null);
        }
        self.pipeline["params"][&name] = Json::Null;
        name
    }

    /// Takes a part along, and gives its path in the bundle. One that is missing belongs to a step that does not run here.
    fn carry(&mut self, origin: &str) -> String {
        let inside = self.shipment.inside(origin);
        let path = inside.unwrap_or_else(|| format!("{}/{}", self.shipment.place_for(origin), last_part(origin)));
        self.shipment.take(origin, &path, Role::Part);
        path
    }
}

fn first_marker(text: &str) -> Option<usize> {
    text.match_indices("${")
        .map(|(at, _)| at)
        .find(|at| !text[..*at].ends_with('$') && !text[at + 2..].starts_with('{'))
}

/// A value cannot hold a marker, so it ends with the last folder before one.
fn split(text: &str, marker: Option<usize>) -> (&str, String) {
    match marker.map(|marker| text[..marker].rfind(['/', '\\'])) {
        None => (text, String::new()),
        Some(None) => (".", format!("/{text}")),
        Some(Some(slash)) => (&text[..slash.max(1)], format!("/{}", &text[slash + 1..])),
    }
}
