//! Finds the credentials that are written out in a pipeline's settings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use crate::looks::{has_scheme, issued_tokens, jumbles, split_scheme};
use crate::names::{is_doubtful_name, is_name};
use crate::pattern;

const SHORTEST_UNDER_DOUBTFUL_NAME: usize = 8;
const FEWEST_DIGITS: usize = 4;

#[derive(Clone, Copy)]
pub enum Holder<'n> {
    Connection,
    Step,
    Parameter(&'n str),
}

pub struct Written {
    /// The keys that lead to the text.
    pub path: Vec<String>,
    /// In bytes. It may hold the markers of parameters, and then their values are the credential.
    pub range: Range<usize>,
    /// What it is called there, such as `password`.
    pub role: String,
}

/// What the keys around a value say of it.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    /// They may be the names of fields.
    Nothing,
    Settings,
    /// They name headers or the members of a query.
    Head,
}

/// In the order of the settings, and never overlapping. What comes from a secret or a record is not among them.
pub fn written_in(holder: Holder, value: &Json) -> Vec<Written> {
    let mut search = Search::default();
    match holder {
        Holder::Connection => search.below("", value, Keys::Settings),
        Holder::Step => search.below("", value, Keys::Nothing),
        Holder::Parameter(name) if is_name(name) || !value.is_string() => search.below(name, value, Keys::Settings),
        Holder::Parameter(_) => {
            let is_address = value.as_str().is_some_and(|text| text.contains("://") || text.contains('?'));
            search.below(if is_address { "url" } else { "body" }, value, Keys::Settings);
        }
    }
    search.found
}

/// The named values in a longer text: a URL's password, `name=value`, `"name": "value"` and `<name>value<`.
pub fn pairs(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) () :// (?: \$\{[^}]*\} | [^/:@?\s$] )* : ([^/?\s]+) @
                  | (?: ^ | [?&;] ) ([A-Za-z0-9_-]+) = ( (?: \{\{.*?\}\} | [^&;?\#\s"] )+ )
                  | " ([A-Za-z0-9_-]+) " \s* : \s* " ( (?: [^"\\] | \\. )+ ) "
                  | < ([A-Za-z0-9_:-]+) (?: \s [^<>]* )? > ( [^<\s] [^<]* )"#,
        )
    });
    PAIR.captures_iter(text).filter_map(|found| {
        let mut groups = found.iter().skip(1).flatten();
        let (name, value) = (groups.next()?.as_str(), groups.next()?);
        Some((if name.is_empty() { "password" } else { name }, value.range()))
    })
}

#[derive(Default)]
struct Search {
    path: Vec<String>,
    found: Vec<Written>,
}

impl Search {
    fn below(&mut self, key: &str, value: &Json, keys: Keys) {
        let mut enter = |part: String, key: &str, value: &Json, keys: Keys| {
            self.path.push(part);
            self.below(key, value, keys);
            self.path.pop();
        };
        match value {
            Json::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| enter(at.to_string(), key, item, keys))
            }
            Json::Object(members) if !matches!(key, "records" | "entities") => {
                let keys = match key {
                    "headers" | "params" | "query" => Keys::Head,
                    "payload" => Keys::Settings,
                    "operations" => Keys::Nothing,
                    _ => keys,
                };
                members.iter().for_each(|(key, member)| enter(key.clone(), key, member, keys));
            }
            Json::String(text) => self.text(key, text, keys),
            Json::Number(digits) if keys != Keys::Nothing && digits.as_str().len() >= FEWEST_DIGITS => {
                self.text(key, digits.as_str(), keys)
            }
            _ => {}
        }
    }

    fn text(&mut self, key: &str, text: &str, keys: Keys) {
        let is_api_key = self.path == ["auth", "key"];
        let (scheme, value) = split_scheme(text);
        let is_whole = match keys {
            Keys::Nothing => false,
            Keys::Settings => is_name(key) || is_api_key || has_scheme(text),
            Keys::Head => is_sent_credential(key, value) || has_scheme(text),
        };
        let is_address = key.ends_with("url") || key == "proxy";
        let mut places: Vec<(&str, Range<usize>)> = Vec::new();
        if is_whole && !is_computed(value) {
            places.push((key, scheme.len()..text.len()));
        }
        if is_address || is_whole || keys == Keys::Head || matches!(key, "body" | "payload") {
            let tells = |name: &str, value: &str| is_name(name) || is_address && is_sent_credential(name, value);
            places.extend(pairs(text).filter(|(name, range)| tells(name, &text[range.clone()])));
        }
        if key == "proxy" && !text.contains("://") {
            let with_scheme = format!("://{text}");
            places.extend(pairs(&with_scheme).take(1).map(|(_, range)| ("password", range.start - 3..range.end - 3)));
        }
        if is_address || keys == Keys::Head {
            let is_file = text.starts_with("sqlite:");
            places.extend(
                jumbles(text).filter(|run| !is_file && !is_in_marker(text, run.start)).map(|run| ("token", run)),
            );
        }
        places.extend(issued_tokens(text).map(|token| ("token", token)));

        places.retain(|(_, range)| !range.is_empty() && !is_computed(&text[range.clone()]));
        places.sort_by_key(|(_, range)| (range.start, usize::MAX - range.end));
        let mut done = 0;
        for (name, range) in places {
            if range.start >= done {
                done = range.end;
                self.found.push(Written { path: self.path.clone(), range, role: name.into() });
            }
        }
    }
}

fn is_sent_credential(name: &str, value: &str) -> bool {
    let is_unlike_a_word =
        value.len() >= SHORTEST_UNDER_DOUBTFUL_NAME && value.contains(|it: char| it.is_ascii_digit());
    is_name(name) || is_doubtful_name(name) && (is_unlike_a_word || value.starts_with("${"))
}

fn is_computed(text: &str) -> bool {
    ["${secret:", "{{", "{%"].iter().any(|marker| text.contains(marker))
}

fn is_in_marker(text: &str, at: usize) -> bool {
    text[..at].rfind(['{', '}']).is_some_and(|brace| text[brace..].starts_with('{'))
}
