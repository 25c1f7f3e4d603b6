//! Testing a value's type, and changing it.

use pipewright_formula::arithmetic::decimal;
use pipewright_record::{Value, number};

use super::encodings::{decoded, json_text};
use super::function::{Function, function};
use crate::call::Call;
use crate::machine::{Outcome, Stop};
use crate::typed::{Typed, typed};

pub(super) const FUNCTIONS: &[Function] = &[
    function("string", "values", |call| call.each(0, |value| string(call, value).map(Some))).help(
        "As a string. A dictionary, or a list in a list, becomes JSON.",
        r#"["string", ["list", 1.10, "~:crm:7", {"b": 1, "a": 2}]]"#,
        r#"["1.10","crm:7","{\"a\": 2, \"b\": 1}"]"#,
    ),
    function("integer", "otherwise:each? values", |call| cast(call, |value| integer(call, value))).help(
        "As a whole number, with any fraction cut off.",
        r#"["integer", 0, ["list", "042", -2.9, "2.9", "0xfe"]]"#,
        "[42,-2,0,-2]",
    ),
    function("decimal", "otherwise:each? values", |call| {
        cast(call, |value| Ok(numeric(call, value).map(exact_decimal)))
    })
    .help("As a decimal.", r#"["decimal", ["list", "19.90", "free"]]"#, "[19.90]"),
    function("float", "otherwise:each? values", |call| {
        cast(call, |value| Ok(numeric(call, value).map(|it| float(call, it))))
    })
    .help("As a number with a fraction. No digit is lost.", r#"["float", "7"]"#, "7.0"),
    function("boolean", "otherwise:each? values", |call| cast(call, |value| Ok(boolean(value)))).help(
        "As a boolean, from `true` or `false` in any case.",
        r#"["boolean", "_.", ["list", "True", "maybe"]]"#,
        r#"[true,"maybe"]"#,
    ),
    function("is-string", "value", |call| is(call, |it| matches!(typed(it), Typed::String(_)))).help(
        "Whether the value, or the first of a list, is a string.",
        r#"["is-string", "~today"]"#,
        "true",
    ),
    function("is-integer", "value", |call| is(call, is_integer)).help(
        "Likewise, a whole number.",
        r#"["is-integer", 123456789012345678901234567890]"#,
        "true",
    ),
    function("is-decimal", "value", |call| is(call, is_decimal)).help(
        "Likewise, a decimal.",
        r#"["is-decimal", "~f2.5"]"#,
        "true",
    ),
    function("is-float", "value", |call| is(call, |it| matches!(it, Value::Digits(_)) && !is_integer(it))).help(
        "Likewise, a number that was written with a fraction.",
        r#"["is-float", 2.5]"#,
        "true",
    ),
    function("is-boolean", "value", |call| is(call, |it| matches!(it, Value::Bool(_)))).help(
        "Likewise, a boolean.",
        r#"["is-boolean", 0]"#,
        "false",
    ),
    function("is-datetime", "value", |call| is(call, |it| matches!(typed(it), Typed::Time(_)))).help(
        "Likewise, a date or a datetime.",
        r#"["is-datetime", "~t2026-03-31"]"#,
        "true",
    ),
    function("is-dict", "value", |call| is(call, |it| matches!(it, Value::Record(_)))).help(
        "Likewise, a dictionary.",
        r#"["is-dict", "_S."]"#,
        "true",
    ),
    function("is-ni", "value", |call| is(call, |it| matches!(typed(it), Typed::Ni(_)))).help(
        "Likewise, a namespaced identifier.",
        r#"["is-ni", "~:crm:7"]"#,
        "true",
    ),
    function("is-uri", "value", |call| is(call, |it| matches!(typed(it), Typed::Uri(_)))).help(
        "Likewise, a URI.",
        r#"["is-uri", ["concat", "~r", "urn:x"]]"#,
        "false",
    ),
    function("is-uuid", "value", |call| is(call, |it| matches!(typed(it), Typed::Uuid(_)))).help(
        "Likewise, a UUID.",
        r#"["is-uuid", "~unknown"]"#,
        "false",
    ),
    function("is-bytes", "value", |call| is(call, |it| matches!(typed(it), Typed::Bytes(_)))).help(
        "Likewise, bytes.",
        r#"["is-bytes", "~bQWRh"]"#,
        "true",
    ),
    function("is-list", "value", |call| Ok(Value::Bool(matches!(call.value(0)?, Value::List(_))))).help(
        "Whether the value is a list.",
        r#"["is-list", ["list"]]"#,
        "true",
    ),
];

fn is<'a>(call: &Call<'a, '_>, test: fn(Value) -> bool) -> Outcome<'a> {
    Ok(Value::Bool(test(call.first(0)?)))
}

fn is_integer(value: Value) -> bool {
    matches!(value, Value::Int(_)) || matches!(value, Value::Digits(digits) if !digits.contains(['.', 'e', 'E']))
}

fn is_decimal(value: Value) -> bool {
    matches!((value, typed(value)), (Value::Decimal(_) | Value::Text(_), Typed::Number(_)))
}

/// A value that cannot be changed gives way to the first argument, if there is one.
pub(super) fn cast<'a>(
    call: &Call<'a, '_>,
    change: impl Fn(Value<'a>) -> Result<Option<Value<'a>>, Stop>,
) -> Outcome<'a> {
    call.each(1, |value| match change(value)? {
        None if call.has(0) => call.with(0, value).map(Some),
        changed => Ok(changed),
    })
}

fn string<'a>(call: &Call<'a, '_>, value: Value<'a>) -> Outcome<'a> {
    Ok(match (typed(value), value) {
        (Typed::String(_), _) => value,
        (Typed::Dict(_) | Typed::List(_), _) => json_text(call, value, false)?,
        (Typed::Bytes(encoded), _) => {
            call.new_string(&String::from_utf8_lossy(&decoded(encoded).unwrap_or_default()))?
        }
        (_, Value::Text(tagged)) => call.string(&tagged[2..]),
        _ => Value::Text(value.to_plain(call.arena)),
    })
}

fn numeric<'a>(call: &Call<'a, '_>, value: Value<'a>) -> Option<Value<'a>> {
    match typed(value) {
        Typed::Number(number) => Some(number),
        Typed::String(text) => call.shared("to_number", &[Value::Text(text)]).ok().filter(|number| !number.is_null()),
        _ => None,
    }
}

fn integer<'a>(call: &Call<'a, '_>, value: Value<'a>) -> Result<Option<Value<'a>>, Stop> {
    if let Typed::String(text) = typed(value) {
        return Ok(text
            .strip_prefix("0x")
            .map_or_else(|| numeric(call, value).filter(|it| is_integer(*it)), signed_hex));
    }
    Ok(match numeric(call, value) {
        // Cutting the text is exact at any length.
        Some(Value::Digits(digits)) if !digits.contains(['e', 'E']) => match digits.split('.').next().unwrap_or(digits)
        {
            "-0" => Some(Value::Int(0)),
            whole => Some(number::from_digits(whole)),
        },
        Some(number) => Some(number::from_digits(call.shared("trunc", &[number])?.to_plain(call.arena))),
        None => None,
    })
}

/// In two's complement over as many bytes as are written.
fn signed_hex<'a>(digits: &str) -> Option<Value<'a>> {
    let unused = 64usize.checked_sub(digits.len().div_ceil(2) * 8).filter(|_| !digits.starts_with('+'))?;
    Some(Value::Int((u64::from_str_radix(digits, 16).ok()? << unused).cast_signed() >> unused))
}

/// A number that a decimal cannot hold keeps its digits instead.
fn exact_decimal(number: Value<'_>) -> Value<'_> {
    decimal(number).ok().map(Value::Decimal).filter(|decimal| crate::same(*decimal, number)).unwrap_or(number)
}

fn float<'a>(call: &Call<'a, '_>, number: Value<'a>) -> Value<'a> {
    let digits = number.to_plain(call.arena);
    Value::Digits(if is_integer(Value::Digits(digits)) { call.arena.text(&format!("{digits}.0")) } else { digits })
}

fn boolean<'a>(value: Value) -> Option<Value<'a>> {
    match typed(value) {
        Typed::Boolean(truth) => Some(Value::Bool(truth)),
        Typed::String(text) => text.to_ascii_lowercase().parse().ok().map(Value::Bool),
        _ => None,
    }
}
