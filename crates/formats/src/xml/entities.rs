//! The entities that a document may use: XML's own, and those that its doctype spells out. None is ever fetched.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use quick_xml::XmlVersion;
use quick_xml::escape::{EscapeError, resolve_predefined_entity, unescape_with};
use quick_xml::events::attributes::Attribute;

use super::tags::past;
use crate::MAX_RECORD_BYTES;

/// With all that it refers to. This is what stops entities that multiply each other.
const MOST_ENTITY_BYTES: usize = 1024;

/// The cutter declares them before the first record, and parsers read them.
#[derive(Clone, Default)]
pub(super) struct Entities(Arc<OnceLock<HashMap<String, String>>>);

impl Entities {
    /// Leaves out any that is external, too long or has markup, so that a use of it is refused.
    pub fn declare(&self, doctype: &str) {
        let mut declared: HashMap<String, String> = HashMap::new();
        let mut rest = doctype;
        while let Some(start) = past(rest.as_bytes(), 0, b"<!") {
            rest = &rest[start..];
            if rest.starts_with("--") {
                rest = &rest[past(rest.as_bytes(), 2, b"-->").unwrap_or(rest.len())..];
            } else if let Some((name, text)) = rest.strip_prefix("ENTITY").and_then(name_and_text)
                && text.len() <= MOST_ENTITY_BYTES
                && let Ok(text) = unescape_with(text, |name| look_up(Some(&declared), name))
                && text.len() <= MOST_ENTITY_BYTES
            {
                declared.entry(name.into()).or_insert(text.into_owned());
            }
        }
        let _ = self.0.set(declared);
    }

    /// Text with its entities replaced. `added` counts what they add to one record, which has its limit.
    pub fn in_text<'t>(&self, text: &'t str, added: &mut usize) -> Result<Cow<'t, str>, String> {
        unescape_with(text, |name| self.resolve(name, added)).map_err(|error| explain(&error, *added))
    }

    pub fn in_attribute<'t>(&self, attribute: &Attribute<'t>, added: &mut usize) -> Result<Cow<'t, str>, String> {
        // Spaces stand for line ends and tabs here. Where there are entities too, they are replaced as in text.
        if !attribute.value.contains('&') {
            return attribute.normalized_value(XmlVersion::Explicit1_0).map_err(|error| error.to_string());
        }
        let spaced = attribute.value.replace("\r\n", " ").replace(['\r', '\n', '\t'], " ");
        self.in_text(&spaced, added).map(|text| Cow::Owned(text.into_owned()))
    }

    fn resolve(&self, name: &str, added: &mut usize) -> Option<&str> {
        let text = look_up(self.0.get(), name)?;
        *added += text.len();
        (*added <= MAX_RECORD_BYTES).then_some(text)
    }
}

fn look_up<'e>(declared: Option<&'e HashMap<String, String>>, name: &str) -> Option<&'e str> {
    resolve_predefined_entity(name).or_else(|| declared?.get(name).map(String::as_str))
}

fn name_and_text(declaration: &str) -> Option<(&str, &str)> {
    let (name, rest) = declaration.trim_start().split_once(char::is_whitespace)?;
    let quote = rest.trim_start().chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let (text, _) = rest.trim_start()[1..].split_once(quote)?;
    (!text.contains('<')).then_some((name, text))
}

fn explain(error: &EscapeError, added: usize) -> String {
    match error {
        _ if added > MAX_RECORD_BYTES => {
            format!("its entities take the record over the limit of {} MiB", MAX_RECORD_BYTES >> 20)
        }
        EscapeError::UnrecognizedEntity(_, name) => format!(
            "the entity `&{};` is not declared in the file as plain text of up to {MOST_ENTITY_BYTES} bytes \
             (external entities are never read)",
            pipewright_record::excerpt(name)
        ),
        EscapeError::UnterminatedEntity(_) => "an `&` that starts no entity must be written `&amp;`".into(),
        other => other.to_string(),
    }
}
