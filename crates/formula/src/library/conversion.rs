//! From one kind of value to another, and tests for what a value is.

use pipewright_record::{Arena, Kind, Value, json, number};
use rust_decimal::RoundingStrategy;

use super::call::{Call, Outcome};
use super::function::Function;
use super::function::parameters::*;
use crate::arithmetic;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("to_number", &[VALUE, optional(text("decimal_mark"))], Kind::Number, to_number).help(
        "The number that a text spells; blank text is null. With a decimal mark, thousands may be separated.",
        r#"to_number("1.234,50", ",")"#,
        "1234.50",
    ),
    Function::new("to_integer", &[VALUE], Kind::Number, to_integer).help(
        "The whole number that a value spells. A fraction is an error.",
        r#"to_integer("007")"#,
        "7",
    ),
    Function::new("to_text", &[VALUE], Kind::Text, |call| match call.value(0) {
        Value::Null => Ok(Value::Null),
        value => super::joined(&[value], call.arena).map(Value::Text),
    })
    .help("The value as text.", "to_text(1.50)", r#""1.50""#),
    Function::new("to_boolean", &[VALUE], Kind::Boolean, to_boolean).help(
        "True for true, yes, y and 1, false for false, no, n and 0.",
        r#"to_boolean("Yes")"#,
        "true",
    ),
    Function::new("to_list", &[VALUE], Kind::List, |call| match call.value(0) {
        Value::Null => Ok(Value::List(&[])),
        value => Ok(Value::List(call.arena.values(super::lists::members(&value)))),
    })
    .help("A list as it is, null as an empty list, and anything else as a list of one.", "to_list(5)", "[5]"),
    Function::new("to_json", &[VALUE], Kind::Text, |call| call.new_text(call.value(0))).help(
        "The value as JSON text.",
        "to_json([1.10, null])",
        r#""[1.10,null]""#,
    ),
    Function::new("parse_json", &[TEXT], Kind::Any, |call| {
        json::parse(call.text(0), call.arena).map_err(|fault| call.refuse(0, fault))
    })
    .help("The value that JSON text stands for.", r#"parse_json("[1.10, true]")"#, "[1.10,true]"),
    Function::new(
        "format_number",
        &[NUMBER, number("places"), optional(text("thousands")), optional(text("decimal_mark"))],
        Kind::Text,
        format_number,
    )
    .help(
        "The number as text with a fixed count of places.",
        r#"format_number(1234.5, 2, " ", ",")"#,
        r#""1 234,50""#,
    ),
    Function::new("coalesce", &[VALUES], Kind::Any, |call| {
        Ok(call.arguments.iter().copied().find(|value| !value.is_null()).unwrap_or(Value::Null))
    })
    .help("The first value that is not null.", "coalesce(null, 0, 5)", "0"),
    Function::new("null_if", &[VALUE, any("unwanted")], Kind::Any, |call| {
        Ok(if crate::compare::same(call.value(0), call.value(1)) { Value::Null } else { call.value(0) })
    })
    .help("Null if the value is the unwanted one, else the value.", r#"null_if("n/a", "n/a")"#, "null"),
    Function::new("is_null", &[VALUE], Kind::Boolean, |call| Ok(Value::Bool(call.value(0).is_null()))).help(
        "Whether the value is null or missing.",
        r#"is_null("")"#,
        "false",
    ),
    Function::new("is_empty", &[VALUE], Kind::Boolean, |call| Ok(Value::Bool(is_empty(call.value(0))))).help(
        "Whether the value is null, blank text, or a list or record with nothing in it.",
        r#"is_empty(" ")"#,
        "true",
    ),
    Function::new("is_number", &[VALUE], Kind::Boolean, |call| {
        Ok(Value::Bool(call.value(0).kind() == Kind::Number || read_number(call.text(0).trim(), call.arena).is_some()))
    })
    .help("Whether the value is a number, or text that `to_number` can read.", r#"is_number("12 kg")"#, "false"),
    Function::new("is_date", &[VALUE], Kind::Boolean, |call| {
        Ok(Value::Bool(crate::compare::moment(call.value(0)).is_ok()))
    })
    .help("Whether the value is a date, a datetime or ISO 8601 text.", r#"is_date("2026-02-30")"#, "false"),
    Function::new("kind_of", &[VALUE], Kind::Text, |call| {
        Ok(Value::Text(call.value(0).kind().described().trim_start_matches("a ")))
    })
    .help("One of null, boolean, number, text, date, datetime, list and record.", "kind_of(1.5)", r#""number""#),
];

fn is_empty(value: Value) -> bool {
    match value {
        Value::Null | Value::List([]) => true,
        Value::Text(text) => text.trim().is_empty(),
        Value::Record(record) => record.values.is_empty(),
        _ => false,
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads a number of any length, forgiving what JSON does not: a plus, leading zeros, `.5` and `5.`.
fn read_number<'a>(text: &'a str, arena: &'a Arena) -> Option<Value<'a>> {
    if let Ok(int) = text.parse() {
        return Some(Value::Int(int));
    }
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let has_digits = is_digits(whole) && is_digits(fraction) && whole.len() + fraction.len() > 0;
    if !has_digits || exponent.get(1..).is_some_and(|power| power.parse::<i32>().is_err()) {
        return None;
    }
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    let (sign, point) = (if text.starts_with('-') { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    let digits = bumpalo::format!(in arena.bump(), "{}{}{}{}{}", sign, whole, point, fraction, exponent);
    Some(number::from_digits(digits.into_bump_str()))
}

/// The text with a point for its decimal mark, and without separators if those stand between thousands.
fn without_separators(text: &str, mark: char) -> Option<String> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<&str> = whole.split(['.', ',', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    let are_thousands = groups[1..].iter().all(|group| group.len() == 3);
    let leads =
        matches!(groups[0].trim_start_matches(['-', '+']).as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3);
    let point = if fraction.is_empty() { "" } else { "." };
    (groups.len() == 1 || (are_thousands && leads)).then(|| format!("{}{point}{fraction}", groups.concat()))
}

fn to_number<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let read = match call.value(0) {
        Value::Text(text) => match (text.trim(), call.text(1)) {
            ("", _) => Some(Value::Null),
            (text, "") => read_number(text, call.arena),
            (text, mark @ ("." | ",")) => without_separators(text, if mark == "." { '.' } else { ',' })
                .and_then(|plain| read_number(call.arena.text(&plain), call.arena)),
            _ => return Err(call.refuse(1, "a decimal mark is \".\" or \",\"")),
        },
        Value::Bool(truth) => Some(Value::Int(truth.into())),
        other => matches!(other.kind(), Kind::Number | Kind::Null).then_some(other),
    };
    read.ok_or_else(|| {
        call.refuse(0, "it is not a number")
            .resolution("Test it first with `is_number`, or give its decimal mark, as in `to_number(…, \",\")`.")
    })
}

fn to_integer<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    match to_number(call)? {
        long @ Value::Digits(digits) if digits != "-0" && is_digits(digits.trim_start_matches('-')) => Ok(long),
        Value::Null => Ok(Value::Null),
        number => arithmetic::round(number, 0, RoundingStrategy::ToZero)
            .ok()
            .filter(|whole| crate::compare::same(*whole, number))
            .ok_or_else(|| call.refuse(0, "it is not a whole number").resolution("Use `round` or `trunc` first.")),
    }
}

fn to_boolean<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let word = call.value(0).to_plain(call.arena).trim();
    let is_one_of = |words: [&str; 4]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    match word {
        "" => Ok(Value::Null),
        _ if is_one_of(["true", "yes", "y", "1"]) => Ok(Value::Bool(true)),
        _ if is_one_of(["false", "no", "n", "0"]) => Ok(Value::Bool(false)),
        _ => Err(call.refuse(0, "it is none of true, yes, y, 1, false, no, n and 0")),
    }
}

fn format_number<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let places = call.count(1)?;
    let rounded =
        call.decimal(0)?.round_dp_with_strategy(places.min(28) as u32, RoundingStrategy::MidpointAwayFromZero);
    let digits = rounded.abs().to_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = call.builder(places.saturating_add(digits.len()))?;
    text.extend((rounded.mantissa() < 0).then_some('-'));
    for (index, digit) in whole.char_indices() {
        text.push_str(if index > 0 && (whole.len() - index) % 3 == 0 { call.text(2) } else { "" });
        text.push(digit);
    }
    text.push_str(if places > 0 { call.text_or(3, ".") } else { "" });
    text.extend(fraction.chars().chain(std::iter::repeat('0')).take(places));
    Ok(Value::Text(text.into_bump_str()))
}
