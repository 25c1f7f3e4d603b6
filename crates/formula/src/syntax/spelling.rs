//! Fields, parameters and texts as a formula has them written.

use pipewright_record::{Path, Segment};
use rhai::{Engine, Token};

/// A path as it is written in a formula: `a.b`, or `record["First name"]`.
pub fn spell_field(path: &Path) -> String {
    let mut spelt = String::new();
    for segment in path.segments() {
        match segment {
            Segment::Key(key) if spelt.is_empty() && is_variable(key) => spelt += key,
            Segment::Key(key) if spelt.is_empty() => spelt = format!("record[{}]", spell_text(key)),
            Segment::Key(key) => spelt += member(key).as_str(),
            Segment::Index(index) => spelt += format!("[{index}]").as_str(),
            Segment::Each => spelt += "[0]",
        }
    }
    spelt
}

pub(crate) fn spell_param(name: &str) -> String {
    format!("params{}", member(name))
}

/// Rhai lacks some of JSON's escapes.
pub(crate) fn spell_text(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn member(key: &str) -> String {
    if is_variable(key) { format!(".{key}") } else { format!("[{}]", spell_text(key)) }
}

/// Whether a field of this name can be written bare.
fn is_variable(name: &str) -> bool {
    let engine = Engine::new_raw();
    let inputs = [name];
    let first = engine.lex(&inputs).0.next();
    matches!(first, Some((Token::Identifier(word), _)) if word.as_str() == name)
        && !["record", "params"].contains(&name)
}
