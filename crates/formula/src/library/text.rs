//! Functions on text. Positions and lengths count characters, from 0.

use std::fmt::Write;

use bumpalo::collections::String as ArenaString;
use pipewright_record::{Arena, Fault, Kind, Value};

use super::call::{Call, Outcome};
use super::function::Function;
use super::function::parameters::*;
use crate::room_for_text;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("to_lower", &[TEXT], Kind::Text, |call| recase(call, b'A', str::to_lowercase)).help(
        "The text in lower case.",
        r#"to_lower("ADA@Example.com")"#,
        r#""ada@example.com""#,
    ),
    Function::new("to_upper", &[TEXT], Kind::Text, |call| recase(call, b'a', str::to_uppercase)).help(
        "The text in upper case.",
        r#"to_upper("tromsø")"#,
        r#""TROMSØ""#,
    ),
    Function::new("to_title", &[TEXT], Kind::Text, to_title).help(
        "Each word with a capital first letter.",
        r#"to_title("NEW york-city")"#,
        r#""New York-City""#,
    ),
    Function::new("trim", &[TEXT], Kind::Text, |call| Ok(Value::Text(call.text(0).trim()))).help(
        "The text without spaces at either end.",
        r#"trim("  Oslo ")"#,
        r#""Oslo""#,
    ),
    Function::new("trim_start", &[TEXT, optional(text("characters"))], Kind::Text, |call| {
        Ok(Value::Text(call.text(0).trim_start_matches(|letter| is_trimmed(call, letter))))
    })
    .help(
        "The text without spaces, or the given characters, at its start.",
        r#"trim_start("00450", "0")"#,
        r#""450""#,
    ),
    Function::new("trim_end", &[TEXT, optional(text("characters"))], Kind::Text, |call| {
        Ok(Value::Text(call.text(0).trim_end_matches(|letter| is_trimmed(call, letter))))
    })
    .help(
        "The text without spaces, or the given characters, at its end.",
        r#"trim_end("a/b//", "/")"#,
        r#""a/b""#,
    ),
    Function::new("squeeze", &[TEXT], Kind::Text, |call| {
        separated(call, call.text(0).split_whitespace().map(Value::Text), " ")
    })
    .help("The text trimmed, with one space between words.", r#"squeeze(" New   York ")"#, r#""New York""#),
    Function::new("left", &[TEXT, number("length")], Kind::Text, |call| {
        Ok(Value::Text(split_at(call.text(0), call.count(1)?).0))
    })
    .help("The first characters.", r#"left("Ålesund", 3)"#, r#""Åle""#),
    Function::new("right", &[TEXT, number("length")], Kind::Text, |call| {
        Ok(Value::Text(split_at(call.text(0), call.text(0).chars().count().saturating_sub(call.count(1)?)).1))
    })
    .help("The last characters.", r#"right("INV-0042", 4)"#, r#""0042""#),
    Function::new("sub_string", &[TEXT, number("start"), optional(number("length"))], Kind::Text, |call| {
        let start = start_of(call.whole(1)?, call.text(0).chars().count());
        Ok(Value::Text(split_at(split_at(call.text(0), start).1, call.count(2)?).0))
    })
    .help("Part of the text. A negative start counts from the end.", r#"sub_string("INV-0042", 4, 2)"#, r#""00""#),
    Function::new("before", &[TEXT, text("mark")], Kind::Text, |call| {
        Ok(call.text(0).split_once(call.text(1)).map_or(Value::Null, |parts| Value::Text(parts.0)))
    })
    .help(
        "What stands before the first mark, or null without one.",
        r#"before("ada@example.com", "@")"#,
        r#""ada""#,
    ),
    Function::new("after", &[TEXT, text("mark")], Kind::Text, |call| {
        Ok(call.text(0).split_once(call.text(1)).map_or(Value::Null, |parts| Value::Text(parts.1)))
    })
    .help("What stands after the first mark, or null without one.", r#"after("INV-0042", "-")"#, r#""0042""#),
    Function::new("starts_with", &[TEXT, text("start")], Kind::Boolean, |call| {
        Ok(Value::Bool(call.text(0).starts_with(call.text(1))))
    })
    .help("Whether the text starts this way.", r#"starts_with("INV-0042", "INV")"#, "true"),
    Function::new("ends_with", &[TEXT, text("end")], Kind::Boolean, |call| {
        Ok(Value::Bool(call.text(0).ends_with(call.text(1))))
    })
    .help("Whether the text ends this way.", r#"ends_with("orders.csv", ".xml")"#, "false"),
    Function::new("replace", &[TEXT, text("old"), text("new")], Kind::Text, |call| match call.text(1) {
        "" => Ok(call.value(0)),
        old => separated(call, call.text(0).split(old).map(Value::Text), call.text(2)),
    })
    .help("The text with every `old` replaced by `new`.", r#"replace("22 33 44", " ", "")"#, r#""223344""#),
    Function::new("split", &[TEXT, text("separator")], Kind::List, |call| match call.text(1) {
        "" => call.new_list(call.text(0).split_inclusive(|_| true).map(Value::Text)),
        separator => call.new_list(call.text(0).split(separator).map(Value::Text)),
    })
    .help("The parts between the separators.", r#"split("a;b;c", ";")"#, r#"["a","b","c"]"#),
    Function::new("join", &[LIST, text("separator")], Kind::Text, |call| {
        separated(call, call.list(0).iter().copied().filter(|item| !item.is_null()), call.text(1))
    })
    .help("The members of a list as one text, leaving out nulls.", r#"join(["a", null, 3], ", ")"#, r#""a, 3""#),
    Function::new("concat", &[VALUES], Kind::Text, |call| joined(call.arguments, call.arena).map(Value::Text)).help(
        "Any values as one text. Null adds nothing.",
        r#"concat("No. ", 7, null)"#,
        r#""No. 7""#,
    ),
    Function::new("repeat", &[TEXT, number("times")], Kind::Text, |call| {
        call.expect_size(call.text(0).len().saturating_mul(call.count(1)?))?;
        call.new_text(call.text(0).repeat(call.count(1)?))
    })
    .help("The text several times over.", r#"repeat("ab", 3)"#, r#""ababab""#),
    Function::new("pad_start", &[VALUE, number("length"), optional(text("fill"))], Kind::Text, |call| pad(call, true))
        .help("The value as text, filled at its start up to a length.", r#"pad_start(450, 5, "0")"#, r#""00450""#),
    Function::new("pad_end", &[VALUE, number("length"), optional(text("fill"))], Kind::Text, |call| pad(call, false))
        .help("The value as text, filled at its end up to a length.", r#"pad_end("ab", 4)"#, r#""ab  ""#),
];

#[inline]
fn recase<'a>(call: &Call<'a, '_>, first_changed: u8, unicode: impl Fn(&str) -> String) -> Outcome<'a> {
    let text = call.text(0);
    call.expect_size(text.len())?;
    Ok(Value::Text(call.arena.recased_ascii(text, first_changed).unwrap_or_else(|| call.arena.text(&unicode(text)))))
}

fn to_title<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (mut titled, mut in_word) = (call.builder(call.text(0).len())?, false);
    for letter in call.text(0).chars() {
        match in_word {
            true => titled.extend(letter.to_lowercase()),
            false => titled.extend(letter.to_uppercase()),
        }
        in_word = letter.is_alphanumeric() || (in_word && matches!(letter, '\'' | '’'));
    }
    Ok(Value::Text(titled.into_bump_str()))
}

fn is_trimmed(call: &Call, letter: char) -> bool {
    if call.value(1).is_null() { letter.is_whitespace() } else { call.text(1).contains(letter) }
}

fn split_at(text: &str, characters: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset))
}

/// A position that may count from the end, kept within the length.
pub(super) fn start_of(position: i64, length: usize) -> usize {
    let distance = usize::try_from(position.unsigned_abs()).unwrap_or(usize::MAX);
    if position < 0 { length.saturating_sub(distance) } else { distance.min(length) }
}

fn pad<'a>(call: &Call<'a, '_>, at_start: bool) -> Outcome<'a> {
    if call.value(0).is_null() {
        return Ok(Value::Null);
    }
    let text = call.value(0).to_plain(call.arena);
    let missing = call.count(1)?.saturating_sub(text.chars().count());
    let mut padded = call.builder(text.len().saturating_add(missing))?;
    padded.extend(call.text_or(2, " ").chars().cycle().take(missing));
    padded.insert_str(if at_start { padded.len() } else { 0 }, text);
    Ok(Value::Text(padded.into_bump_str()))
}

fn separated<'a>(call: &Call<'a, '_>, parts: impl Iterator<Item = Value<'a>>, separator: &str) -> Outcome<'a> {
    let mut text = call.builder(call.text(0).len())?;
    for (index, part) in parts.enumerate() {
        text.push_str(if index == 0 { "" } else { separator });
        append(&mut text, part, call.arena);
        call.expect_size(text.len())?;
    }
    Ok(Value::Text(text.into_bump_str()))
}

/// The values as plain text, one after the other.
pub fn joined<'a>(parts: &[Value<'a>], arena: &'a Arena) -> Result<&'a str, Fault> {
    let guess = parts.iter().map(|part| if let Value::Text(text) = part { text.len() } else { 12 }).sum();
    room_for_text(guess, arena)?;
    let mut text = ArenaString::with_capacity_in(guess, arena.bump());
    for part in parts {
        append(&mut text, *part, arena);
        room_for_text(text.len(), arena)?;
    }
    Ok(text.into_bump_str())
}

fn append<'a>(text: &mut ArenaString, value: Value<'a>, arena: &'a Arena) {
    // Writing to a string cannot fail.
    let _ = match value {
        Value::Null => Ok(()),
        Value::Bool(truth) => write!(text, "{truth}"),
        Value::Int(int) => write!(text, "{int}"),
        Value::Decimal(decimal) => write!(text, "{decimal}"),
        Value::Date(date) => write!(text, "{date}"),
        other => text.write_str(other.to_plain(arena)),
    };
}
