//! Parameters, and the `${…}` markers that name them and secrets.

use std::collections::HashSet;
use std::ops::Range;

use pipewright_record::Diagnostic;
use serde_json::{Map, Value as Json};

#[derive(Default)]
pub struct Params {
    pub(crate) values: Map<String, Json>,
    /// Those given on the command line, where a relative path means the current folder.
    pub(crate) typed: HashSet<String>,
    /// Those that are still `<name>`. The check takes each for its bare name, and nothing runs.
    pub(crate) placeholders: Vec<String>,
}

impl Params {
    pub fn values(&self) -> &Map<String, Json> {
        &self.values
    }

    pub fn is_placeholder(&self, name: &str) -> bool {
        self.placeholders.iter().any(|own| own == name)
    }

    /// The text with its parameters filled in. A secret, or a marker that the check refuses, is left out.
    pub fn fill(&self, text: &str) -> String {
        pieces(text, self, &mut |_| {}).iter().filter_map(|(_, piece)| piece.text()).collect()
    }

    /// Sets a declared parameter from the command line. It keeps the type of its declared value.
    pub(crate) fn set_typed(&mut self, name: &str, text: &str) -> Result<(), Box<Diagnostic>> {
        let value = match self.get(name)? {
            // A scheduler tends to pass a value that it lacks as an empty one.
            Json::Null if text.is_empty() => Json::Null,
            Json::String(_) | Json::Null => Json::from(text),
            declared => serde_json::from_str(text)
                .ok()
                .filter(|given| std::mem::discriminant(given) == std::mem::discriminant(declared))
                .ok_or_else(|| {
                    Diagnostic::error("wrong-type", format!("the parameter `{name}` cannot be `{text}`"))
                        .help(format!("Give a value like its usual one, `{declared}`."))
                })?,
        };
        self.values.insert(name.into(), value);
        self.typed.insert(name.into());
        Ok(())
    }

    pub(crate) fn find_placeholders(&mut self) {
        for (name, value) in self.values.iter_mut().filter(|(name, value)| **value == format!("<{name}>")) {
            *value = name.as_str().into();
            self.placeholders.push(name.clone());
        }
    }

    /// In a path, a parameter that is null must be given. Left out, it would lead somewhere else.
    pub(crate) fn first_unset(&self, text: &str) -> Option<Diagnostic> {
        pieces(text, self, &mut |_| {}).into_iter().find_map(|(range, piece)| match piece {
            Piece::Param { name, value: Json::Null } => {
                let problem = Diagnostic::error("missing-param", format!("the parameter `{name}` has no value"));
                Some(problem.help(format!("Give it one, as with `--param {name}=PATH`.")).range(range))
            }
            _ => None,
        })
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Json, Box<Diagnostic>> {
        self.values.get(name).ok_or_else(|| {
            let problem = Diagnostic::unknown("unknown-param", "parameter", name, self.values.keys().map(|key| &**key));
            Box::new(if problem.help.is_some() { problem } else { problem.help("Declare it under `params`.") })
        })
    }
}

/// How a setting spells this text, so that no part of it is taken for a marker.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Param { name: String, value: Json },
    Secret(String),
}

impl Piece {
    /// The text of anything but a secret.
    pub fn text(&self) -> Option<String> {
        match self {
            Piece::Text(text) | Piece::Param { value: Json::String(text), .. } => Some(text.clone()),
            Piece::Param { value: Json::Null, .. } => Some(String::new()),
            Piece::Param { value, .. } => Some(value.to_string()),
            Piece::Secret(_) => None,
        }
    }
}

/// Splits text at its markers. A piece of text is always the same as its range, so `$${` gives two.
pub(crate) fn pieces(text: &str, params: &Params, report: &mut dyn FnMut(Diagnostic)) -> Vec<(Range<usize>, Piece)> {
    let mut found = Vec::new();
    let plain = |range: Range<usize>| (!range.is_empty()).then(|| (range.clone(), Piece::Text(text[range].into())));
    let (mut done, mut searched) = (0, 0);
    while let Some(start) = text[searched..].find("${").map(|at| searched + at) {
        searched = start + 2;
        if text[done..start].ends_with('$') {
            found.extend(plain(done..start - 1));
            done = start;
            continue;
        }
        // In a template, `${{price}}` is a dollar sign and a field.
        if text[searched..].starts_with('{') {
            continue;
        }
        let Some(close) = text[searched..].find('}').map(|at| searched + at) else {
            let problem = Diagnostic::error("bad-marker", "this `${` is never closed").range(start..searched);
            report(problem.help("Close it with `}`, or write `$${` for the text `${`."));
            break;
        };
        found.extend(plain(done..start));
        match marker(&text[searched..close], params) {
            Ok(piece) => found.push((start..close + 1, piece)),
            Err(problem) => report(problem.range(searched..close)),
        }
        (done, searched) = (close + 1, close + 1);
    }
    found.extend(plain(done..text.len()));
    found
}

fn marker(inside: &str, params: &Params) -> Result<Piece, Box<Diagnostic>> {
    match inside.strip_prefix("secret:") {
        None => Ok(Piece::Param { name: inside.into(), value: params.get(inside)?.clone() }),
        Some(name) if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') => {
            Ok(Piece::Secret(name.into()))
        }
        Some(_) => Err(Diagnostic::error("bad-marker", "a secret's name has only letters, digits and `_`").into()),
    }
}

#[cfg(test)]
mod tests;
