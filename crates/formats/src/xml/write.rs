//! Writes records as elements, the way that they are read.

use std::borrow::Cow;

use pipewright_record::{Fault, Record, ShapeCache, Value, excerpt};

use crate::names::make_distinct;

/// The element for each member of a list that is itself in a list.
const MEMBER: &str = "item";

/// The nearest name that XML allows. A prefix stays only where it has been declared.
pub fn element_name<'k>(key: &'k str, prefixes: &[&str]) -> Cow<'k, str> {
    let is_letter =
        |letter: char| letter.is_ascii_alphabetic() || letter == '_' || letter >= 'À' && letter.is_alphabetic();
    let is_allowed = |letter: char| is_letter(letter) || letter.is_ascii_digit() || matches!(letter, '-' | '.');
    let is_name = |name: &str| name.starts_with(is_letter) && name.chars().all(is_allowed);
    let is_known = |prefix: &str| matches!(prefix, "xml" | "xmlns") || prefixes.contains(&prefix);
    if is_name(key)
        || key.split_once(':').is_some_and(|(prefix, name)| is_known(prefix) && is_name(prefix) && is_name(name))
    {
        return key.into();
    }
    let name = key.replace(|letter| !is_allowed(letter), "_");
    if name.starts_with(is_letter) { name.into() } else { format!("_{name}").into() }
}

/// Text as it stands between tags, or in an attribute. False if it has a character that XML cannot hold.
pub fn write_xml_text(text: &str, is_attribute: bool, out: &mut Vec<u8>) -> bool {
    let is_plain = |byte: &u8| *byte > b'>' || *byte >= b' ' && !matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\'');
    let mut rest = text.as_bytes();
    loop {
        let (plain, others) = rest.split_at(rest.iter().position(|byte| !is_plain(byte)).unwrap_or(rest.len()));
        out.extend_from_slice(plain);
        let Some((&byte, later)) = others.split_first() else { break };
        rest = later;
        match byte {
            b'&' => out.extend_from_slice(b"&amp;"),
            b'<' => out.extend_from_slice(b"&lt;"),
            b'>' => out.extend_from_slice(b"&gt;"),
            b'\t' | b'\n' | b'"' | b'\'' if !is_attribute => out.push(byte),
            b'"' => out.extend_from_slice(b"&quot;"),
            b'\'' => out.extend_from_slice(b"&apos;"),
            b'\t' | b'\n' | b'\r' => out.extend_from_slice(format!("&#{byte};").as_bytes()),
            _ => return false,
        }
    }
    memchr::memchr(0xef, text.as_bytes()).is_none() || !text.contains(['\u{fffe}', '\u{ffff}'])
}

pub(crate) struct ElementEncoder<'n> {
    name: &'n str,
    /// Whether each key of a shape names an element as it stands.
    are_names: ShapeCache<bool>,
}

impl<'n> ElementEncoder<'n> {
    pub fn new(name: &'n str) -> Self {
        ElementEncoder { name, are_names: ShapeCache::default() }
    }

    /// Appends a record on a line of its own, or nothing.
    pub fn push(&mut self, record: Record, out: &mut Vec<u8>) -> Result<(), Fault> {
        let start = out.len();
        out.extend_from_slice(b"  ");
        let written = Elements { out, are_names: &mut self.are_names, prefixes: Vec::new() }.record(self.name, record);
        out.push(b'\n');
        written.inspect_err(|_| out.truncate(start))
    }
}

struct Elements<'o, 'a> {
    out: &'o mut Vec<u8>,
    are_names: &'o mut ShapeCache<bool>,
    /// Those that the open elements declare.
    prefixes: Vec<&'a str>,
}

fn is_scalar(value: Value) -> bool {
    !matches!(value, Value::List(_) | Value::Record(_))
}

impl<'a> Elements<'_, 'a> {
    fn put<const N: usize>(&mut self, parts: [&str; N]) {
        parts.iter().for_each(|part| self.out.extend_from_slice(part.as_bytes()));
    }

    fn text(&mut self, name: &str, value: Value, is_attribute: bool) -> Result<(), Fault> {
        match value {
            Value::Text(text) if !write_xml_text(text, is_attribute, self.out) => {
                let fault =
                    Fault::new(format!("`{name}` has a control character, which XML cannot hold: `{}`", excerpt(text)));
                return Err(fault
                    .error("Bad character")
                    .resolution("Remove it with `replace` in a formula, or write JSON."));
            }
            Value::Text(_) => {}
            other => other.write_plain(self.out),
        }
        Ok(())
    }

    fn element(&mut self, name: &str, value: Value<'a>) -> Result<(), Fault> {
        match value {
            Value::Record(record) => return self.record(name, *record),
            Value::List(items) => {
                self.put(["<", name, ">"]);
                items.iter().try_for_each(|item| self.element(MEMBER, *item))?;
            }
            _ => {
                self.put(["<", name, ">"]);
                self.text(name, value, false)?;
            }
        }
        self.put(["</", name, ">"]);
        Ok(())
    }

    fn record(&mut self, name: &str, record: Record<'a>) -> Result<(), Fault> {
        if *self.are_names.get(record.shape, || record.shape.keys().all(|key| element_name(key, &[]) == key)) {
            self.put(["<", name, ">"]);
            return self.content(name, record.entries());
        }
        let outer = self.prefixes.len();
        let declared = record.entries().filter(|(_, value)| matches!(value, Value::Text(uri) if !uri.is_empty()));
        self.prefixes.extend(declared.filter_map(|(key, _)| key.strip_prefix("@xmlns:")));
        let spelt = |(key, value): (&'a str, Value)| match key.strip_prefix('@') {
            _ if key == "$text" && is_scalar(value) => Cow::Borrowed(key),
            Some(own) if is_scalar(value) => format!("@{}", element_name(own, &self.prefixes)).into(),
            _ => element_name(key, &self.prefixes),
        };
        let mut names: Vec<Cow<str>> = record.entries().map(spelt).collect();
        if !names.iter().map(|name| &**name).eq(record.shape.keys()) {
            names = make_distinct(&names.iter().map(|name| &**name).collect::<Vec<_>>())
                .into_iter()
                .map(Cow::Owned)
                .collect();
        }
        self.put(["<", name]);
        for (key, value) in names.iter().zip(record.values).filter(|(_, value)| !value.is_null()) {
            if let Some(attribute) = key.strip_prefix('@') {
                self.put([" ", attribute, "=\""]);
                self.text(key, *value, true)?;
                self.put(["\""]);
            }
        }
        self.put([">"]);
        let entries = names.iter().map(|key| &**key).zip(record.values.iter().copied());
        self.content(name, entries.filter(|(key, _)| !key.starts_with('@')))?;
        self.prefixes.truncate(outer);
        Ok(())
    }

    /// All that follows an element's start tag.
    fn content<'k>(&mut self, name: &str, entries: impl Iterator<Item = (&'k str, Value<'a>)>) -> Result<(), Fault> {
        for (key, value) in entries {
            match value {
                _ if key == "$text" => self.text(name, value, false)?,
                Value::List(items) => items.iter().try_for_each(|item| self.element(key, *item))?,
                single => self.element(key, single)?,
            }
        }
        self.put(["</", name, ">"]);
        Ok(())
    }
}
