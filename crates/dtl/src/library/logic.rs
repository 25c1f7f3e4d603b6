//! Conditions, comparisons and nulls.

use std::cmp::Ordering;

use pipewright_record::Value;

use super::function::{Function, function};
use crate::call::Call;
use crate::machine::{Outcome, Stop};
use crate::order::{order, same};
use crate::typed::{first, is_true};

pub(super) const FUNCTIONS: &[Function] = &[
    function("if", "condition then else?", choose).help(
        "One value or the other. Only false, null and an empty list count as false.",
        r#"["if", 0, "yes", "no"]"#,
        r#""yes""#,
    ),
    function("case", "when* then* else?", case).help(
        "The value of the first condition that holds.",
        r#"["case", null, "a", ["list"], "b", "c"]"#,
        r#""c""#,
    ),
    function("case-eq", "value equals* then* else?", case_eq).help(
        "The value of the first alternative that equals the value.",
        r#"["case-eq", "DK", "NO", 47, "DK", 45]"#,
        "45",
    ),
    function("and", "conditions*", |call| Ok(Value::Bool(!any_is(call, false)?))).help(
        "Whether every condition holds.",
        r#"["and", true, "", null]"#,
        "false",
    ),
    function("or", "conditions*", |call| any_is(call, true).map(Value::Bool)).help(
        "Whether any condition holds.",
        r#"["or", null, 0]"#,
        "true",
    ),
    function("not", "condition more*", |call| any_is(call, false).map(Value::Bool)).help(
        "The opposite of `and`.",
        r#"["not", ["list"]]"#,
        "true",
    ),
    function("all", "test:each? values", |call| Ok(Value::Bool(found(call, |it| !is_true(it))?.is_none()))).help(
        "Whether every value passes the test.",
        r#"["all", ["gt", "_.", 0], ["list", 3, 0]]"#,
        "false",
    ),
    function("any", "test:each? values", |call| Ok(Value::Bool(found(call, is_true)?.is_some()))).help(
        "Whether any value passes the test.",
        r#"["any", ["gt", "_.", 0], ["list", 3, 0]]"#,
        "true",
    ),
    function("eq", "left right", |call| Ok(Value::Bool(equal(call, call.weighed(0)?, call.weighed(1)?)))).help(
        "Whether two values are equal. A value equals the list of only itself.",
        r#"["eq", 1.0, ["list", 1]]"#,
        "true",
    ),
    function("neq", "left right", |call| Ok(Value::Bool(!equal(call, call.weighed(0)?, call.weighed(1)?)))).help(
        "Whether two values differ.",
        r#"["neq", 7, "7"]"#,
        "true",
    ),
    function("gt", "left right", |call| compare(call, Ordering::is_gt)).help(
        "Whether the left is greater. Of a list, the first counts.",
        r#"["gt", ["list", 1, 9], 5]"#,
        "false",
    ),
    function("gte", "left right", |call| compare(call, Ordering::is_ge)).help(
        "Whether the left is greater or equal.",
        r#"["gte", "~f2.50", 2.5]"#,
        "true",
    ),
    function("lt", "left right", |call| compare(call, Ordering::is_lt)).help(
        "Whether the left is less. Null is less than anything.",
        r#"["lt", null, -3]"#,
        "true",
    ),
    function("lte", "left right", |call| compare(call, Ordering::is_le)).help(
        "Whether the left is less or equal.",
        r#"["lte", "b", "a"]"#,
        "false",
    ),
    function("is-null", "value", |call| Ok(Value::Bool(call.first(0)?.is_null()))).help(
        "Whether the value is null, an empty list, or a list that starts with null.",
        r#"["is-null", "_S.age"]"#,
        "true",
    ),
    function("is-not-null", "value", |call| Ok(Value::Bool(!call.first(0)?.is_null()))).help(
        "The opposite of `is-null`.",
        r#"["is-not-null", ""]"#,
        "true",
    ),
    function("if-null", "value otherwise", |call| {
        call.value(0).and_then(|it| if first(it).is_null() { call.value(1) } else { Ok(it) })
    })
    .help("The value, or another where `is-null` holds.", r#"["if-null", "_S.age", 0]"#, "0"),
    function("coalesce", "test:each? values", coalesce).help(
        "The first value that passes the test, or else is not null.",
        r#"["coalesce", ["list", null, false, 4]]"#,
        "false",
    ),
    function("coalesce-args", "values*", coalesce_arguments).help(
        "The first argument that is not null.",
        r#"["coalesce-args", "_S.nick", "_S.name"]"#,
        r#""Ada""#,
    ),
    function("literal", "value:literal", |call| call.value(0)).help(
        "The value as it is written, though it looks like a path or a call.",
        r#"["literal", ["upper", "_S.name"]]"#,
        r#"["upper","_S.name"]"#,
    ),
];

pub(super) fn choose<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.value(if call.holds(0)? { 1 } else { 2 })
}

pub(super) fn case<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    first_branch(call, 0, |index| call.holds(index))
}

pub(super) fn case_eq<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let value = call.weighed(0)?;
    first_branch(call, 1, |index| Ok(equal(call, value, call.weighed(index)?)))
}

/// The arguments from `start` are pairs, and the last is what applies otherwise.
fn first_branch<'a>(call: &Call<'a, '_>, start: usize, applies: impl Fn(usize) -> Result<bool, Stop>) -> Outcome<'a> {
    let otherwise = call.arguments.len() - 1;
    for index in (start..otherwise).step_by(2) {
        if applies(index)? {
            return call.value(index + 1);
        }
    }
    call.value(otherwise)
}

fn any_is(call: &Call, truth: bool) -> Result<bool, Stop> {
    for index in 0..call.arguments.len() {
        if call.holds(index)? == truth {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The first value whose result is as wanted.
fn found<'a>(call: &Call<'a, '_>, is_wanted: impl Fn(Value) -> bool) -> Result<Option<Value<'a>>, Stop> {
    for item in call.items(1)? {
        if is_wanted(call.with(0, *item)?) {
            return Ok(Some(*item));
        }
    }
    Ok(None)
}

fn equal<'a>(call: &Call<'a, '_>, left: Value<'a>, right: Value<'a>) -> bool {
    same(Value::List(call.members(left)), Value::List(call.members(right)))
}

fn compare<'a>(call: &Call<'a, '_>, test: fn(Ordering) -> bool) -> Outcome<'a> {
    Ok(Value::Bool(test(order(call.weigh(call.first(0)?)?, call.weigh(call.first(1)?)?))))
}

fn coalesce<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok(found(call, |result| if call.has(0) { is_true(result) } else { !result.is_null() })?.unwrap_or(Value::Null))
}

fn coalesce_arguments<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut values = (0..call.arguments.len()).map(|index| call.value(index));
    values.find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null))
}
