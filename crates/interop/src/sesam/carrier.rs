//! Carries texts over with Sesam's markers turned into ours, and keeps account of what the user must know.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use pipewright_credentials as credentials;
use pipewright_record::excerpt;
use regex::{Captures, Regex};
use serde_json::{Map, Value as Json};

use super::config::Config;
use crate::names::Taken;

/// A shorter number under a name such as `token` is a count or an id.
const FEWEST_DIGITS: usize = 4;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\{\{@\s*(?<placeholder>[^@{}]+?)\s*@\}\}|\$ENV\((?<variable>[^()]+)\)|\$SECRET\((?<secret>[^()]+)\)|\$\{",
    )
    .expect("the pattern is constant")
});

#[derive(Default)]
pub(super) struct Carrier {
    /// Put before the names of secrets, since each Sesam system has its own.
    pub secret_prefix: String,
    /// Ours, by Sesam's name.
    variables: IndexMap<String, String>,
    /// Ours, by Sesam's name or by the place of a credential that was written out.
    secrets: IndexMap<String, String>,
    files: Map<String, Json>,
    taken: Taken,
    notes: IndexSet<String>,
}

/// A name that cannot vary, such as a connection's, with each marker replaced by what it is called.
pub(super) fn plain_name(text: &str) -> String {
    let inner = |found: &Captures| found.iter().skip(1).flatten().next().map_or("", |name| name.as_str()).to_string();
    MARKER.replace_all(text, inner).into()
}

fn identifier(name: &str) -> String {
    name.trim().chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

pub(super) fn quoted<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    names.into_iter().map(|name| format!("`{}`", excerpt(name))).collect::<Vec<_>>().join(", ")
}

impl Carrier {
    pub fn note(&mut self, note: String) {
        self.notes.insert(note);
    }

    /// Names the settings that are left in a config. Their values may be credentials, and are not shown.
    pub fn leave(&mut self, rest: &Config, of: &str) {
        if !rest.is_empty() {
            self.note(format!("Not carried over from {of}: {}.", quoted(rest.keys())));
        }
    }

    /// A new parameter for a file, as a marker.
    pub fn file(&mut self, name: &str, path: String) -> String {
        let name = self.taken.unused(name.into(), "_");
        self.files.insert(name.clone(), path.into());
        format!("${{{name}}}")
    }

    pub fn text(&mut self, text: &str) -> String {
        self.marked(text, false)
    }

    /// Where `is_secret`, variables become secrets too, since a parameter's value stands in the file.
    fn marked(&mut self, text: &str, is_secret: bool) -> String {
        let ours = |found: &Captures| match ["placeholder", "variable", "secret"]
            .map(|it| found.name(it).map(|it| it.as_str()))
        {
            [Some(name), ..] | [_, Some(name), _] if !is_secret => self.variable(name),
            [Some(name), ..] | [_, Some(name), _] | [.., Some(name)] => self.secret(name, name),
            _ => "$${".into(),
        };
        let carried = MARKER.replace_all(text, ours).into_owned();
        if carried.contains("{{@") {
            self.note(
                "Not carried over: a `{{@ … @}}` that is more than a name, or follows a `$`. It stays as text.".into(),
            );
        }
        carried
    }

    fn variable(&mut self, name: &str) -> String {
        let new = || self.taken.unused(identifier(name), "_");
        format!("${{{}}}", self.variables.entry(name.into()).or_insert_with(new))
    }

    fn secret(&mut self, known_as: &str, name: &str) -> String {
        let new = || self.taken.unused(identifier(&format!("{}{name}", self.secret_prefix)).to_uppercase(), "_");
        format!("${{secret:{}}}", self.secrets.entry(format!("{}{known_as}", self.secret_prefix)).or_insert_with(new))
    }

    /// A text that is a credential, under this key. Whatever of it is written out becomes a secret.
    pub fn credential(&mut self, key: &str, text: &str) -> String {
        let (scheme, rest) = credentials::split_scheme(text);
        let is_computed = rest.contains("{{") && rest.contains("}}") || rest.contains("{%") && rest.contains("%}");
        if rest.is_empty() || is_computed || rest.contains("$SECRET(") || rest.contains("$ENV(") {
            return self.marked(text, true);
        }
        let marker = self.secret(&format!("written {key} {rest}"), key);
        self.note(format!(
            "The credential that was written under `{}` is left out. `{marker}` takes its place.",
            excerpt(key)
        ));
        format!("{scheme}{marker}")
    }

    /// Any setting, and all inside it.
    pub fn value(&mut self, key: &str, value: Json) -> Json {
        match value {
            Json::String(text) if credentials::is_name(key) || credentials::has_scheme(&text) => {
                self.credential(key, &text).into()
            }
            Json::Number(digits) if credentials::is_name(key) && digits.as_str().len() >= FEWEST_DIGITS => {
                self.credential(key, digits.as_str()).into()
            }
            Json::String(text) => self.with_credentials_inside(&text).into(),
            Json::Array(items) => {
                // In DTL, a constant that follows a name is the value of that name.
                let mut before = String::new();
                let carry = |item: Json| {
                    let key = std::mem::replace(&mut before, item.as_str().unwrap_or_default().into());
                    let is_constant = item.as_str().is_some_and(|text| !text.starts_with('_'));
                    self.value(if is_constant { &key } else { "" }, item)
                };
                if items
                    .first()
                    .and_then(Json::as_str)
                    .is_some_and(|name| matches!(name, "add" | "add-if" | "default" | "dict"))
                {
                    return items.into_iter().map(carry).collect();
                }
                items.into_iter().map(|item| self.value("", item)).collect()
            }
            Json::Object(entries) => {
                let is_sent = matches!(key, "headers" | "params");
                let carry = |(key, value): (String, Json)| match value.as_str() {
                    Some(text) if is_sent && credentials::is_one_long_word(text) => {
                        (self.text(&key), self.credential(&key, text).into())
                    }
                    _ => (self.text(&key), self.value(&key, value)),
                };
                Json::Object(entries.into_iter().map(carry).collect())
            }
            other => other,
        }
    }

    /// A URL, a form or a JSON text, which may have credentials among its pairs.
    pub fn with_credentials_inside(&mut self, text: &str) -> String {
        let (mut carried, mut done) = (String::new(), 0);
        let tells = |key, value| credentials::is_name(key) || credentials::is_one_long_word(value);
        for (key, range) in credentials::pairs(text).filter(|(key, range)| tells(key, &text[range.clone()])) {
            carried.push_str(&self.text(&text[done..range.start]));
            done = range.end;
            carried.push_str(&self.credential(key, &text[range]));
        }
        carried + self.text(&text[done..]).as_str()
    }

    /// The parameters and the notes.
    pub fn finish(self) -> (Map<String, Json>, Vec<String>) {
        let mut notes = Vec::new();
        if !self.variables.is_empty() {
            let names = quoted(self.variables.values());
            notes.push(format!("Give these parameters their real values before a run: {names}."));
        }
        if !self.secrets.is_empty() {
            notes.push(format!("Give these secrets their values: {}.", quoted(self.secrets.values())));
        }
        let variables = self.variables.into_values().map(|name| (name.clone(), format!("<{name}>").into()));
        (self.files.into_iter().chain(variables).collect(), notes.into_iter().chain(self.notes).collect())
    }
}
