//! JSON with Jinja in its keys and texts, and what the parts of a rendered text become in JSON.

use pipewright_record::{Arena, Fault, Frozen, Setting, Value, json};
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::jinja::{Jinja, Rendered, Source, Variables};
use crate::Secrets;

pub enum Tree {
    Fixed(Frozen),
    Text(Box<Jinja>),
    List(Vec<Tree>),
    Record(Vec<(Jinja, Tree)>),
}

type Compile<'c> = &'c mut dyn FnMut(&str, &Setting) -> Option<Jinja>;

impl Tree {
    /// `compile` gets every text, also after it has refused one.
    pub fn new(json: &Json, at: &Setting, compile: Compile) -> Option<Tree> {
        match json {
            Json::String(text) => compile(text, at).map(|text| Tree::Text(text.into())),
            Json::Array(items) => {
                let items = items.iter().enumerate().map(|(place, item)| Tree::new(item, &at.join(place), compile));
                items.collect::<Vec<_>>().into_iter().collect::<Option<_>>().map(Tree::List)
            }
            Json::Object(entries) => {
                let entry = |(key, value): (&String, &Json)| {
                    compile(key, &at.join(key)).zip(Tree::new(value, &at.join(key), compile))
                };
                entries.iter().map(entry).collect::<Vec<_>>().into_iter().collect::<Option<_>>().map(Tree::Record)
            }
            fixed => Frozen::build(|arena| Ok::<_, ()>(json::from_config(fixed, arena))).ok().map(Tree::Fixed),
        }
    }

    pub(super) fn secrets(&self) -> Vec<&str> {
        match self {
            Tree::Fixed(_) => Vec::new(),
            Tree::Text(text) => text.secrets().collect(),
            Tree::List(items) => items.iter().flat_map(Tree::secrets).collect(),
            Tree::Record(entries) => {
                entries.iter().flat_map(|(key, value)| key.secrets().chain(value.secrets())).collect()
            }
        }
    }

    /// `None` for a text that asks to be left out.
    pub fn render<'a>(
        &'a self,
        variables: &Variables,
        secrets: &Secrets,
        arena: &'a Arena,
    ) -> Result<Option<Value<'a>>, Fault> {
        Ok(Some(match self {
            Tree::Fixed(value) => value.get(),
            Tree::Text(text) => match text.render(variables, secrets)? {
                text if text.is_skipped => return Ok(None),
                text if text.is_json => text.parsed(arena)?,
                text => Value::Text(arena.text(&text.joined())),
            },
            Tree::List(items) => {
                let items = items.iter().filter_map(|item| item.render(variables, secrets, arena).transpose());
                Value::List(arena.values(&items.collect::<Result<Vec<_>, _>>()?))
            }
            Tree::Record(entries) => {
                let mut kept = Vec::with_capacity(entries.len());
                for (key, value) in entries {
                    let key = key.render(variables, secrets)?;
                    if !key.is_skipped {
                        let value = value.render(variables, secrets, arena)?;
                        kept.extend(value.map(|value| (arena.text(&key.joined()), value)));
                    }
                }
                arena.record(kept).into_value(arena)
            }
        }))
    }
}

impl Rendered {
    /// Between quotes a value is escaped. Elsewhere it is one whole JSON value, so it cannot reach beyond its place.
    pub(super) fn parsed<'a>(&self, arena: &'a Arena) -> Result<Value<'a>, Fault> {
        let (mut out, mut is_quoted) = (Vec::new(), false);
        for (source, text) in &self.parts {
            let is_whole = || serde_json::from_str::<IgnoredAny>(text).is_ok();
            match source {
                Source::Data | Source::Own if is_quoted => json::write_escaped(text, &mut out),
                Source::Data if text.is_empty() => out.extend_from_slice(b"null"),
                Source::Data if !is_whole() => json::write_text(text, &mut out),
                _ => {
                    is_quoted = ends_quoted(text, is_quoted);
                    out.extend_from_slice(text.as_bytes());
                }
            }
        }
        json::parse(arena.text(&String::from_utf8_lossy(&out)), arena)
            .map_err(|fault| Fault::new(format!("is to give JSON, but {fault}")))
    }
}

fn ends_quoted(text: &str, mut is_quoted: bool) -> bool {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_quoted = !is_quoted,
            _ => {}
        }
    }
    is_quoted
}
