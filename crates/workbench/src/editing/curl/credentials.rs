//! Finds the credentials in a pasted request, and gives each the name of a secret.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use pipewright_credentials::{has_random_run, mentions_credential};
use pipewright_engine::{Environment, SecretStore, literal};
use regex::{Captures, Regex};
use secrecy::{ExposeSecret, SecretString};

use crate::words::split_words;

/// A pasted request is searched more eagerly than a pipeline, as its values go to the keychain and are not lost.
const TELLING_WORDS: [&str; 7] = ["auth", "pwd", "pass", "jwt", "csrf", "xsrf", "sig"];
/// In a body, these are as likely to be data.
const TELLING_OUTSIDE_BODY: [&str; 4] = ["key", "session", "sessionid", "appid"];

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Head,
    Body,
}

pub fn is_credential(name: &str, value: &str, place: Place) -> bool {
    let words = split_words(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let is_telling = mentions_credential(&words.concat())
        || has(&TELLING_WORDS)
        || place == Place::Head && has(&TELLING_OUTSIDE_BODY);
    !value.is_empty() && (is_telling || has_random_run(value))
}

pub struct Secrets<'s> {
    pub store: &'s dyn SecretStore,
    pub environment: Environment,
    pub host: String,
    /// Without a value where the command only had a stand-in, such as `$TOKEN`.
    pub found: Vec<(String, Option<SecretString>)>,
}

impl Secrets<'_> {
    /// The marker to write for a credential. A secret that has another value is never replaced.
    pub fn marker(&mut self, role: &str, value: &str) -> String {
        static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(\$[A-Z_][A-Z\d_]*|\$\{\w+\}|<[\w -]+>|\{\{[\w -]+\}\})$").expect("the pattern is sound")
        });
        let value = Some(value).filter(|value| !STAND_IN.is_match(value));
        let stem = format!("{}_{role}", self.host).to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let stem = if stem.starts_with(|first: char| first.is_ascii_digit()) { format!("API_{stem}") } else { stem };
        let is_free = |name: &String| {
            let pasted = self.found.iter().find(|(own, _)| own == name).and_then(|(_, secret)| secret.clone());
            let held = pasted.or_else(|| self.store.get(name, self.environment));
            held.is_none_or(|held| Some(held.expose_secret()) == value)
        };
        let mut names = (1..).map(|count| if count == 1 { stem.clone() } else { format!("{stem}_{count}") });
        let name = names.find(is_free).unwrap_or_default();
        self.found.retain(|(own, _)| *own != name);
        self.found.push((name.clone(), value.map(Into::into)));
        format!("${{secret:{name}}}")
    }

    /// The value as a template: itself, or the marker of a secret.
    pub fn guarded(&mut self, name: &str, value: &str, place: Place) -> String {
        if is_credential(name, value, place) { self.marker(name, value) } else { literal(value) }
    }

    /// A query or a form. A secret is kept decoded, as a template encodes what it inserts.
    pub fn in_pairs(&mut self, pairs: &str, place: Place) -> String {
        let guard = |pair: &str| {
            let (name, value) = pair.split_at(pair.find('=').map_or(0, |at| at + 1));
            let (role, plain) = (decoded(name.trim_end_matches('=')), decoded(value));
            match is_credential(&role, &plain, place) {
                true => format!("{}{}", literal(name), self.marker(&role, &plain)),
                false => literal(pair),
            }
        };
        pairs.split('&').map(guard).collect::<Vec<_>>().join("&")
    }

    pub fn in_path(&mut self, path: &str) -> String {
        let guard = |part: &str| if has_random_run(part) { self.marker("path", &decoded(part)) } else { literal(part) };
        path.split('/').map(guard).collect::<Vec<_>>().join("/")
    }

    /// XML or any other text, in which a value follows its name: `<name>value`, `name="value"` or `name: value`.
    pub fn in_text(&mut self, text: &str) -> String {
        static NAMED: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"<([\w:.-]+)(?:\s[^<>]*)?>([^<\s][^<]*)|([\w.-]+)["']?\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|([^\s"'<>,;&]+))"#;
            Regex::new(pattern).expect("the pattern is sound")
        });
        let guard = |found: &Captures| {
            let (whole, mut parts) = (found.get_match(), found.iter().skip(1).flatten());
            let Some((name, value)) = parts.next().zip(parts.next()) else { return whole.as_str().into() };
            let (start, end) = (value.start() - whole.start(), value.end() - whole.start());
            let mut before = whole.as_str()[..start].to_string();
            if let Some((tag, attributes)) = before.strip_prefix('<').and_then(|it| it.split_once(char::is_whitespace))
            {
                before = format!("<{tag} {}", self.in_text(&attributes.replace("$${", "${")));
            }
            let is_secret = is_credential(name.as_str(), value.as_str(), Place::Body);
            let value = if is_secret { self.marker(name.as_str(), value.as_str()) } else { value.as_str().into() };
            format!("{before}{value}{}", &whole.as_str()[end..])
        };
        NAMED.replace_all(&literal(text), guard).into_owned()
    }
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
