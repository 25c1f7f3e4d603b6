//! Fields, parameters and texts as a formula has them written.

use pipewright_record::{Path, Segment};
use rhai::{Engine, Token};

use super::tokens::keyword;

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

/// After a dot, a keyword is a name like any other.
fn member(key: &str) -> String {
    let is_bare = is_name(key) || keyword(&first_token(key)).is_some_and(|word| word == key);
    if is_bare { format!(".{key}") } else { format!("[{}]", spell_text(key)) }
}

/// Whether a field of this name can be written bare.
fn is_variable(name: &str) -> bool {
    is_name(name) && !["record", "params"].contains(&name)
}

fn is_name(text: &str) -> bool {
    matches!(first_token(text), Token::Identifier(word) if word.as_str() == text)
}

fn first_token(text: &str) -> Token {
    Engine::new_raw().lex(&[text]).0.next().map_or(Token::EOF, |(token, _)| token)
}
