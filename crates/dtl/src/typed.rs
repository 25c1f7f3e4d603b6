//! A value as DTL sees it, with its transit tag read.

use jiff::SignedDuration;
use pipewright_record::{Arena, DateTime, Record, Value, number};

/// Put before a string that a rule made and that only looks tagged. A Unicode noncharacter, and gone from the result.
pub(crate) const PLAIN_MARK: &str = "\u{FDD0}";

/// A moment, as the clock in UTC shows it. A `Timestamp` ends before 31 December 9999, which tables use for "never".
pub(crate) type Utc = jiff::civil::DateTime;

#[derive(Clone, Copy)]
pub(crate) enum Typed<'a> {
    Null,
    Boolean(bool),
    Number(Value<'a>),
    Time(Utc),
    Uuid(&'a str),
    Ni(&'a str),
    Uri(&'a str),
    String(&'a str),
    Dict(&'a Record<'a>),
    List(&'a [Value<'a>]),
    /// In base64.
    Bytes(&'a str),
}

pub(crate) fn typed(value: Value<'_>) -> Typed<'_> {
    match value {
        Value::Null => Typed::Null,
        Value::Bool(truth) => Typed::Boolean(truth),
        Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => Typed::Number(value),
        Value::Text(text) => tagged(text).unwrap_or(Typed::String(unmarked(text))),
        Value::Date(date) => Typed::Time(date.into()),
        Value::DateTime(moment) => Typed::Time(in_utc(moment)),
        Value::List(items) => Typed::List(items),
        Value::Record(record) => Typed::Dict(record),
    }
}

/// Text whose tag does not fit what follows it, such as `~today`, is a string.
pub(crate) fn tagged(text: &str) -> Option<Typed<'_>> {
    let (tag, rest) = text.strip_prefix('~')?.split_at_checked(1)?;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    match tag {
        ":" => {
            rest.starts_with(|first: char| first.is_alphanumeric() || "_$".contains(first)).then_some(Typed::Ni(rest))
        }
        "r" => has_scheme(rest).then_some(Typed::Uri(rest)),
        "t" => parse_time(rest).map(Typed::Time),
        "u" => uuid::Uuid::try_parse(rest).is_ok().then_some(Typed::Uuid(rest)),
        "f" => rest.parse::<serde_json::Number>().is_ok().then(|| Typed::Number(number::from_digits(rest))),
        "b" => (rest.len().is_multiple_of(4) && rest.bytes().all(is_base64)).then_some(Typed::Bytes(rest)),
        _ => None,
    }
}

pub(crate) fn has_scheme(uri: &str) -> bool {
    let after = uri.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
    uri.starts_with(|first: char| first.is_ascii_alphabetic()) && after.starts_with(':') && !after.starts_with(": ")
}

pub(crate) fn unmarked(text: &str) -> &str {
    text.strip_prefix(PLAIN_MARK).filter(|rest| rest.starts_with('~')).unwrap_or(text)
}

pub(crate) fn parse_time(text: &str) -> Option<Utc> {
    DateTime::parse_iso(text).map(in_utc)
}

/// DTL knows only UTC, so a time without a zone is taken to be in it.
fn in_utc(moment: DateTime) -> Utc {
    moment.local.saturating_sub(SignedDuration::from_mins(moment.offset_minutes.unwrap_or(0).into()))
}

pub(crate) fn time_value(time: Utc) -> Value<'static> {
    Value::DateTime(DateTime { local: time, offset_minutes: Some(0) })
}

pub(crate) fn string(value: Value<'_>) -> Option<&str> {
    if let Typed::String(text) = typed(value) { Some(text) } else { None }
}

pub(crate) fn number(value: Value<'_>) -> Option<Value<'_>> {
    if let Typed::Number(number) = typed(value) { Some(number) } else { None }
}

pub(crate) fn time(value: Value) -> Option<Utc> {
    if let Typed::Time(time) = typed(value) { Some(time) } else { None }
}

pub(crate) fn dict<'a>(value: Value<'a>) -> Option<&'a Record<'a>> {
    if let Value::Record(record) = value { Some(record) } else { None }
}

pub(crate) fn is_true(value: Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false) | Value::List([]))
}

/// The value itself, or the first of a list.
pub(crate) fn first(value: Value<'_>) -> Value<'_> {
    match value {
        Value::List(items) => items.first().copied().unwrap_or(Value::Null),
        single => single,
    }
}

/// Any value as a list: null is an empty one.
pub(crate) fn members<'a>(value: Value<'a>, arena: &'a Arena) -> &'a [Value<'a>] {
    match value {
        Value::Null => &[],
        Value::List(items) => items,
        single => arena.values(&[single]),
    }
}

/// The namespace and the identifier of `~:namespace:identifier`.
pub fn ni_parts(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("~:").map(|rest| rest.split_once(':').unwrap_or(("", rest)))
}

/// The value as plain JSON has it: without a transit tag at any depth.
pub fn untagged<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    with_texts(value, arena, &|text| match tagged(text) {
        Some(Typed::Number(number)) => number,
        // A word such as `~bread` is base64 too, but far more likely a word.
        Some(Typed::Bytes(word)) if word.bytes().all(|byte| byte.is_ascii_lowercase()) => Value::Text(text),
        Some(_) => Value::Text(&text[2..]),
        None => Value::Text(text),
    })
}

/// The value with each text in it changed.
pub(crate) fn with_texts<'a>(value: Value<'a>, arena: &'a Arena, change: &dyn Fn(&'a str) -> Value<'a>) -> Value<'a> {
    let all = |items: &'a [Value<'a>]| -> &'a [Value<'a>] {
        arena.bump().alloc_slice_fill_iter(items.iter().map(|item| with_texts(*item, arena, change)))
    };
    match value {
        Value::Text(text) => change(text),
        Value::List(items) => Value::List(all(items)),
        Value::Record(record) => Record { shape: record.shape, values: all(record.values) }.into_value(arena),
        other => other,
    }
}
