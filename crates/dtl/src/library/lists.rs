//! Lists. A single value counts as a list of one, and null as an empty one.

use pipewright_record::Value;

use super::function::{Function, function};
use crate::call::Call;
use crate::machine::{Outcome, Stop};
use crate::typed::is_true;

pub(super) const FUNCTIONS: &[Function] =
    &[
        function("list", "values*", |call| Ok(call.list(call.all()?)?)).help(
            "A list of the arguments.",
            r#"["list", "_S.id", null]"#,
            "[7,null]",
        ),
        function("combine", "values*", |call| opened(call, &call.all()?)).help(
            "The members of all arguments in one list.",
            r#"["combine", "_S.id", null, ["list", 8, 9]]"#,
            "[7,8,9]",
        ),
        function("flatten", "lists", flatten).help(
            "The list with one level of lists opened.",
            r#"["flatten", ["list", ["list", "a"], "b"]]"#,
            r#"["a","b"]"#,
        ),
        function("count", "values", |call| Ok(Value::Int(call.members(call.value(0)?).len() as i64))).help(
            "How many values there are.",
            r#"["count", "_S.name"]"#,
            "1",
        ),
        function("is-empty", "values", |call| Ok(Value::Bool(call.members(call.value(0)?).is_empty()))).help(
            "Whether there is no value. An empty string is one.",
            r#"["is-empty", ""]"#,
            "false",
        ),
        function("is-not-empty", "values", |call| Ok(Value::Bool(!call.members(call.value(0)?).is_empty()))).help(
            "Whether there is a value.",
            r#"["is-not-empty", "_S.tags"]"#,
            "false",
        ),
        function("first", "values", |call| call.first(0)).help("The first value.", r#"["first", ["list", 8, 9]]"#, "8"),
        function("last", "values", |call| Ok(call.members(call.value(0)?).last().copied().unwrap_or(Value::Null)))
            .help("The last value.", r#"["last", ["list", 8, 9]]"#, "9"),
        function("nth", "place values", nth).help(
            "The value at a place, counted from 0, or from the end if negative.",
            r#"["nth", -3, ["list", 7, 8, 9]]"#,
            "7",
        ),
        function("insert", "place values value", insert).help(
            "The list with a value put in at a place.",
            r#"["insert", -1, ["list", 7, 9], 8]"#,
            "[7,8,9]",
        ),
        function("reversed", "values", |call| Ok(call.list(call.items(0)?.iter().rev().copied())?)).help(
            "From last to first.",
            r#"["reversed", ["list", 8, 9]]"#,
            "[9,8]",
        ),
        function("map", "change:each values", map).help(
            "What each value, as `_`, is changed into.",
            r#"["map", "_.a", ["list", {"a": 1}, {}]]"#,
            "[1,null]",
        ),
        function("filter", "test:each values", filter).help(
            "The values that pass a test.",
            r#"["filter", ["lt", "_.", 9], ["list", 8, 9]]"#,
            "[8]",
        ),
        function("enumerate", "start? values", enumerate).help(
            "Each value with its number.",
            r#"["enumerate", 1, ["list", "x"]]"#,
            r#"[{"key":1,"value":"x"}]"#,
        ),
        function("range", "start? stop step?", range).help(
            "The whole numbers from the start up to the stop, without it.",
            r#"["range", 9, 0, -4]"#,
            "[9,5,1]",
        ),
        function("tuples", "values*", tuples).help(
            "Every way to take one value of each argument.",
            r#"["tuples", "_S.id", ["list", "S", "M"]]"#,
            r#"[[7,"S"],[7,"M"]]"#,
        ),
    ];

fn opened<'a>(call: &Call<'a, '_>, values: &[Value<'a>]) -> Outcome<'a> {
    Ok(call.list(values.iter().flat_map(|value| call.members(*value)).copied())?)
}

fn flatten<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let members = |item: &'a Value<'a>| if let Value::List(items) = item { *items } else { std::slice::from_ref(item) };
    Ok(call.list(call.items(0)?.iter().flat_map(members).copied())?)
}

/// `None` for a place before the first.
fn place_among(place: i64, count: usize) -> Option<usize> {
    usize::try_from(if place < 0 { place + count as i64 } else { place }).ok()
}

fn nth<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (place, items) = (call.integer(0)?, call.members(call.value(1)?));
    Ok(place.and_then(|place| items.get(place_among(place, items.len())?)).copied().unwrap_or(Value::Null))
}

fn insert<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (Some(place), mut items) = (call.integer(0)?, call.items(1)?.to_vec()) else { return Ok(Value::Null) };
    items.insert(place_among(place, items.len()).unwrap_or(0).min(items.len()), call.value(2)?);
    Ok(call.list(items)?)
}

fn map<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let changed: Vec<_> = call.items(1)?.iter().map(|item| call.with(0, *item)).collect::<Result<_, _>>()?;
    Ok(call.list(changed)?)
}

fn filter<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut kept = Vec::new();
    for item in call.items(1)? {
        kept.extend(is_true(call.with(0, *item)?).then_some(*item));
    }
    Ok(call.list(kept)?)
}

fn enumerate<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (start, values) = (call.integer(0)?.unwrap_or(0), call.value(1)?);
    let numbered = |(key, value): (i64, &Value<'a>)| call.dict([("key", Value::Int(key)), ("value", *value)]);
    let all: Vec<_> = (start..=i64::MAX).zip(call.members(values)).map(numbered).collect::<Result<_, _>>()?;
    Ok(if matches!(values, Value::List(_)) { call.list(all)? } else { all.first().copied().unwrap_or(Value::Null) })
}

fn range<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let given =
        |index, usual| -> Result<_, Stop> { if call.has(index) { call.integer(index) } else { Ok(Some(usual)) } };
    let (Some(start), Some(stop), Some(step @ (..=-1 | 1..))) = (given(0, 0)?, call.integer(1)?, given(2, 1)?) else {
        return Ok(Value::Null);
    };
    let count = if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    call.spend(usize::try_from(count).unwrap_or(usize::MAX))?;
    let number = |place: usize| Value::Int(start.wrapping_add(step.wrapping_mul(place as i64)));
    Ok(Value::List(call.arena.bump().alloc_slice_fill_with(count as usize, number)))
}

fn tuples<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut choices = Vec::new();
    for index in 0..call.arguments.len() {
        choices.push(call.items(index)?.iter().copied().filter(|item| !item.is_null()).collect::<Vec<_>>());
    }
    let count = choices.iter().map(Vec::len).reduce(usize::saturating_mul).unwrap_or(0);
    call.spend(count.saturating_mul(choices.len()))?;
    let tuple = |mut number: usize| {
        let tuple = call.arena.bump().alloc_slice_fill_copy(choices.len(), Value::Null);
        for (member, choice) in tuple.iter_mut().zip(&choices).rev() {
            (*member, number) = (choice[number % choice.len()], number / choice.len());
        }
        Value::List(tuple)
    };
    Ok(call.list((0..count).map(tuple))?)
}
