//! The Java methods that rules may call. The first argument of each is what it is called on.

use std::ops::RangeInclusive;

use bumpalo::collections::{CollectIn, Vec as ArenaVec};
use pipewright_formula::{Operator, arithmetic, compare, library, room_for_text};
use pipewright_record::{Arena, Decimal, Fault, Kind, Record, Value};

use crate::coercion::{self, described, numeric, wrong_type};

type Outcome<'a> = Result<Value<'a>, Fault>;
type Run = for<'a> fn(&[Value<'a>], &'a Arena) -> Outcome<'a>;

pub(crate) struct Method {
    pub name: &'static str,
    pub counts: RangeInclusive<usize>,
    pub gives_whole: bool,
    /// How many of the arguments, from the first, may not be null.
    pub needs: usize,
    pub run: Run,
}

const fn method(name: &'static str, count: usize, run: Run) -> Method {
    Method { name, counts: count..=count, gives_whole: false, needs: count, run }
}

const fn counting(name: &'static str, count: usize, run: Run) -> Method {
    Method { gives_whole: true, ..method(name, count, run) }
}

/// Methods that are functions of the library: the Java name, ours, and the count of arguments.
pub(crate) const OF_LIBRARY: &[(&str, &str, usize)] = &[
    ("toLowerCase", "to_lower", 1),
    ("toUpperCase", "to_upper", 1),
    ("strip", "trim", 1),
    ("startsWith", "starts_with", 2),
    ("endsWith", "ends_with", 2),
    ("repeat", "repeat", 2),
    ("indexOf", "index_of", 2),
    ("keySet", "keys", 1),
    ("values", "values", 1),
    ("Math.abs", "abs", 1),
    ("Math.min", "min", 2),
    ("Math.max", "max", 2),
    ("Math.floor", "floor", 1),
    ("Math.ceil", "ceiling", 1),
    ("Math.pow", "power", 2),
    ("Math.sqrt", "sqrt", 1),
    ("Math.exp", "exp", 1),
    ("Math.log", "ln", 1),
    ("Math.log10", "log10", 1),
    ("Math.signum", "sign", 1),
];

pub(crate) static GET: Method = method("get", 2, get);
pub(crate) static CONTAINS: Method = Method { needs: 1, ..method("contains", 2, contains) };
pub(crate) static LENGTH: Method = counting("length", 1, |of, _| length(of[0]).map(Value::Int));
pub(crate) static IS_EMPTY: Method = method("isEmpty", 1, |of, _| Ok(Value::Bool(length(of[0])? == 0)));
pub(crate) static TO_TEXT: Method = Method { needs: 0, ..method("String.valueOf", 1, join) };
pub(crate) static TO_NUMBER: Method = method("doubleValue", 1, |of, _| to_number(of[0]));
pub(crate) static TRUNCATE: Method = counting("intValue", 1, |of, _| Ok(settled(decimal(of[0])?.trunc())));
pub(crate) static TO_WHOLE: Method = Method { needs: 0, ..counting("(Integer)", 1, to_whole) };
pub(crate) static NEW_MAP: Method = method("new HashMap", 0, |_, arena| Ok(Record::empty().into_value(arena)));
pub(crate) static WITH: Method = Method { needs: 2, ..method("put", 3, with) };
pub(crate) static WITHOUT: Method = method("remove", 2, without);
pub(crate) static APPENDED: Method = Method { needs: 1, ..method("add", 2, appended) };

static OTHERS: [Method; 25] = [
    method("trim", 1, |of, _| Ok(Value::Text(text(of[0])?.trim_matches(|letter| letter <= ' ')))),
    method("isBlank", 1, |of, _| Ok(Value::Bool(text(of[0])?.trim().is_empty()))),
    method("toString", 1, join),
    method("concat", 2, join),
    method("replace", 3, replace),
    Method { counts: 2..=3, ..method("substring", 3, |of, _| substring(text(of[0])?, of[1], of.get(2).copied())) },
    method("charAt", 2, |of, _| substring(text(of[0])?, of[1], Some(Value::Int(whole(of[1])?.saturating_add(1))))),
    counting("lastIndexOf", 2, |of, _| {
        let within = text(of[0])?;
        Ok(Value::Int(within.rfind(text(of[1])?).map_or(-1, |at| within[..at].chars().count() as i64)))
    }),
    Method { needs: 1, ..method("equals", 2, |of, _| Ok(Value::Bool(compare::same(of[0], of[1])))) },
    Method { needs: 1, ..method("equalsIgnoreCase", 2, equals_ignore_case) },
    Method { needs: 1, ..method("containsKey", 2, |of, _| Ok(Value::Bool(entry(of[0], of[1])?.is_some()))) },
    Method { needs: 1, ..method("getOrDefault", 3, |of, _| Ok(entry(of[0], of[1])?.unwrap_or(of[2]))) },
    counting("size", 1, |of, _| length(of[0]).map(Value::Int)),
    counting("longValue", 1, |of, arena| (TRUNCATE.run)(of, arena)),
    method("floatValue", 1, |of, _| to_number(of[0])),
    // Java rounds a half upwards, so -2.5 becomes -2.
    counting("Math.round", 1, |of, arena| {
        let raised = Operator::Add.evaluate(to_number(of[0])?, Value::Decimal(Decimal::new(5, 1)), arena)?;
        Ok(settled(decimal(raised)?.floor()))
    }),
    counting("Integer.parseInt", 1, to_whole),
    counting("Integer.valueOf", 1, to_whole),
    counting("Long.parseLong", 1, to_whole),
    counting("Long.valueOf", 1, to_whole),
    method("Double.parseDouble", 1, |of, _| to_number(of[0])),
    method("Double.valueOf", 1, |of, _| to_number(of[0])),
    Method { needs: 0, ..method("Boolean.parseBoolean", 1, parse_boolean) },
    method("Integer.toString", 1, join),
    method("Double.toString", 1, join),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Method> {
    [&GET, &CONTAINS, &LENGTH, &IS_EMPTY, &TO_TEXT, &TO_NUMBER, &TRUNCATE].into_iter().chain(&OTHERS)
}

fn needed(what: &str, found: Value) -> Fault {
    wrong_type(format!("{what} is needed, but this is {}", described(found)))
}

pub(crate) fn text(value: Value<'_>) -> Result<&str, Fault> {
    if let Value::Text(text) = value { Ok(text) } else { Err(needed("text", value)) }
}

fn to_number(value: Value) -> Outcome {
    Some(numeric(value)).filter(|number| number.kind() == Kind::Number).ok_or_else(|| needed("a number", value))
}

fn decimal(value: Value) -> Result<Decimal, Fault> {
    arithmetic::decimal(to_number(value)?).map_err(|_| needed("a number of at most 28 digits", value))
}

fn settled(whole: Decimal) -> Value<'static> {
    whole.try_into().map_or(Value::Decimal(whole), Value::Int)
}

fn to_whole<'a>(of: &[Value<'a>], _: &'a Arena) -> Outcome<'a> {
    match of[0] {
        Value::Null | Value::Int(_) => Ok(of[0]),
        value => Some(decimal(value)?)
            .filter(Decimal::is_integer)
            .map(|number| settled(number.trunc()))
            .ok_or_else(|| needed("a whole number", value)),
    }
}

fn whole(value: Value) -> Result<i64, Fault> {
    arithmetic::whole(to_number(value)?).ok_or_else(|| needed("a whole number", value))
}

fn length(value: Value) -> Result<i64, Fault> {
    match value {
        Value::Text(text) => Ok(text.chars().count() as i64),
        Value::List(items) => Ok(items.len() as i64),
        Value::Record(record) => Ok(record.values.len() as i64),
        other => Err(needed("text, a list or a map", other)),
    }
}

/// Values as one text, in which Java writes null as a word.
pub(crate) fn join<'a>(values: &[Value<'a>], arena: &'a Arena) -> Outcome<'a> {
    let parts = values.iter().map(|value| if value.is_null() { Value::Text("null") } else { *value });
    library::joined(arena.bump().alloc_slice_fill_iter(parts), arena).map(Value::Text)
}

fn substring<'a>(text: &'a str, start: Value, end: Option<Value>) -> Outcome<'a> {
    let offset = |place: i64| text.char_indices().map(|(at, _)| at).chain([text.len()]).nth(place.try_into().ok()?);
    let (start, end) = (whole(start)?, end.map_or_else(|| length(Value::Text(text)), whole)?);
    let part = offset(start).zip(offset(end)).and_then(|(from, to)| text.get(from..to));
    part.map(Value::Text)
        .ok_or_else(|| wrong_type(format!("{} has no part from {start} to {end}", described(Value::Text(text)))))
}

/// An empty text is found before each character and at the end.
fn replace<'a>(of: &[Value<'a>], arena: &'a Arena) -> Outcome<'a> {
    let (within, old, new) = (text(of[0])?, text(of[1])?, text(of[2])?);
    let growth = within.matches(old).count().saturating_mul(new.len().saturating_sub(old.len()));
    room_for_text(within.len().saturating_add(growth), arena)?;
    Ok(Value::Text(arena.text(&within.replace(old, new))))
}

/// In Java, any other text than `true` is false.
fn parse_boolean<'a>(of: &[Value<'a>], arena: &'a Arena) -> Outcome<'a> {
    Ok(Value::Bool(of[0].to_plain(arena).eq_ignore_ascii_case("true")))
}

fn equals_ignore_case<'a>(of: &[Value<'a>], _: &'a Arena) -> Outcome<'a> {
    let lowered = |text: &'a str| text.chars().flat_map(char::to_lowercase);
    Ok(Value::Bool(!of[1].is_null() && lowered(text(of[0])?).eq(lowered(text(of[1])?))))
}

fn contains<'a>(of: &[Value<'a>], arena: &'a Arena) -> Outcome<'a> {
    Ok(Value::Bool(match of[0] {
        Value::List(items) => items.iter().any(|item| coercion::equal(*item, of[1])),
        Value::Text(text) => !of[1].is_null() && text.contains(of[1].to_plain(arena)),
        other => return Err(needed("text or a list", other)),
    }))
}

fn entry<'a>(holder: Value<'a>, key: Value) -> Result<Option<Value<'a>>, Fault> {
    match (holder, key) {
        (Value::Record(record), Value::Text(key)) => Ok(record.get(key)),
        (Value::Record(_), _) => Ok(None),
        _ => Err(needed("a map", holder)),
    }
}

fn get<'a>(of: &[Value<'a>], _: &'a Arena) -> Outcome<'a> {
    let found = match (of[0], of[1]) {
        (Value::Text(_) | Value::List(_), Value::Text("length" | "size")) => Some(Value::Int(length(of[0])?)),
        (Value::Text(_) | Value::List(_), Value::Text("empty")) => Some(Value::Bool(length(of[0])? == 0)),
        (Value::List(items), index) => usize::try_from(whole(index)?).ok().and_then(|at| items.get(at).copied()),
        (holder, key) => entry(holder, key)?,
    };
    Ok(found.unwrap_or(Value::Null))
}

fn with<'a>(of: &[Value<'a>], arena: &'a Arena) -> Outcome<'a> {
    let Value::Record(record) = of[0] else { return Err(needed("a map", of[0])) };
    Ok(arena.record(record.entries().chain([(text(of[1])?, of[2])])).into_value(arena))
}

fn without<'a>(of: &[Value<'a>], arena: &'a Arena) -> Outcome<'a> {
    match (of[0], of[1]) {
        (Value::Record(record), Value::Text(key)) => {
            Ok(arena.record(record.entries().filter(|(own, _)| *own != key)).into_value(arena))
        }
        (Value::List(items), sought) => {
            let gone = match sought {
                Value::Int(index) => usize::try_from(index).ok(),
                _ => items.iter().position(|item| compare::same(*item, sought)),
            };
            let kept = items.iter().enumerate().filter(|(place, _)| Some(*place) != gone).map(|(_, item)| *item);
            Ok(Value::List(kept.collect_in::<ArenaVec<_>>(arena.bump()).into_bump_slice()))
        }
        (Value::Record(_), key) => Err(needed("text", key)),
        (holder, _) => Err(needed("a map or a list", holder)),
    }
}

fn appended<'a>(of: &[Value<'a>], arena: &'a Arena) -> Outcome<'a> {
    let Value::List(_) = of[0] else { return Err(needed("a list", of[0])) };
    Operator::Add.evaluate(of[0], Value::List(arena.values(&of[1..])), arena)
}
