//! Functions on lists and records, and those that take text and lists alike.

use std::cmp::Ordering;

use hashbrown::{DefaultHashBuilder, HashTable};
use pipewright_record::{Fault, Kind, Record, Value};

use super::call::{Call, Outcome};
use super::function::Function;
use super::function::parameters::*;
use super::{numbers, text::start_of};
use crate::Trouble;
use crate::compare;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("len", &[TEXT_OR_LIST], Kind::Number, |call| {
        Ok(Value::Int((call.text(0).chars().count() + call.list(0).len()) as i64))
    })
    .help("How many characters a text has, or members a list.", r#"len("Tromsø")"#, "6"),
    Function::new("contains", &[TEXT_OR_LIST, any("sought")], Kind::Boolean, |call| {
        Ok(Value::Bool(position(call)?.is_some()))
    })
    .help("Whether a text has this part, or a list this member.", r#"contains("north-east", "east")"#, "true"),
    Function::new("index_of", &[TEXT_OR_LIST, any("sought")], Kind::Number, |call| {
        Ok(Value::Int(position(call)?.map_or(-1, |index| index as i64)))
    })
    .help("Where a part or a member first is, from 0, or else -1.", r#"index_of(["a", "b"], "b")"#, "1"),
    Function::new("first", &[LIST], Kind::Any, |call| Ok(member_at(call.list(0), 0).unwrap_or(Value::Null))).help(
        "The first member, or null.",
        "first([4, 5, 6])",
        "4",
    ),
    Function::new("last", &[LIST], Kind::Any, |call| Ok(member_at(call.list(0), -1).unwrap_or(Value::Null))).help(
        "The last member, or null.",
        "last([4, 5, 6])",
        "6",
    ),
    Function::new("slice", &[LIST, number("start"), optional(number("length"))], Kind::List, |call| {
        let rest = &call.list(0)[start_of(call.whole(1)?, call.list(0).len())..];
        Ok(Value::List(&rest[..call.count(2)?.min(rest.len())]))
    })
    .help("Part of a list. A negative start counts from the end.", "slice([4, 5, 6, 7], 1, 2)", "[5,6]"),
    Function::new("sorted", &[LIST], Kind::List, |call| sorted(call, call.list(0).iter().copied()).map(Value::List))
        .help("The members from least to greatest, nulls last.", "sorted([10, null, 9.5])", "[9.5,10,null]"),
    Function::new("reversed", &[LIST], Kind::List, |call| call.new_list(call.list(0).iter().rev().copied())).help(
        "The members from last to first.",
        "reversed([1, 2, 3])",
        "[3,2,1]",
    ),
    Function::new("unique", &[LIST], Kind::List, unique).help(
        "The members without repeats, in the order first seen.",
        r#"unique([2, "2", 2.0, 1])"#,
        r#"[2,"2",1]"#,
    ),
    Function::new("compact", &[LIST], Kind::List, |call| {
        call.new_list(call.list(0).iter().copied().filter(|item| !item.is_null()))
    })
    .help("The members that are not null.", "compact([1, null, 2])", "[1,2]"),
    Function::new("flatten", &[LIST], Kind::List, |call| {
        call.new_list(call.list(0).iter().flat_map(|item| members(item)).copied())
    })
    .help("The list with the lists in it opened, one level deep.", "flatten([[1, 2], 3])", "[1,2,3]"),
    Function::new("pluck", &[LIST, text("field")], Kind::List, |call| {
        call.new_list(call.list(0).iter().map(|item| fields(*item).get(call.text(1)).unwrap_or(Value::Null)))
    })
    .help("One field of each record in a list.", r#"pluck([#{qty: 2}, #{qty: 5}], "qty")"#, "[2,5]"),
    Function::new("having", &[LIST, text("field"), VALUE], Kind::List, having).help(
        "The records in a list whose field has this value.",
        r#"having([#{unit: "kg", n: 2}, #{unit: "m", n: 5}], "unit", "m")"#,
        r#"[{"unit":"m","n":5}]"#,
    ),
    Function::new("keys", &[RECORD], Kind::List, |call| {
        call.new_list(fields(call.value(0)).shape.keys().map(Value::Text))
    })
    .help("The names of a record's fields.", "keys(#{b: 1, a: 2})", r#"["b","a"]"#),
    Function::new("values", &[RECORD], Kind::List, |call| Ok(Value::List(fields(call.value(0)).values))).help(
        "The values of a record's fields.",
        "values(#{b: 1, a: 2})",
        "[1,2]",
    ),
];

/// A negative index counts from the end.
pub(crate) fn member_at<'a>(items: &[Value<'a>], index: i64) -> Option<Value<'a>> {
    let index = if index < 0 { index + items.len() as i64 } else { index };
    items.get(usize::try_from(index).ok()?).copied()
}

/// The members of a list, or else the value alone.
pub(super) fn members<'a, 'v>(value: &'v Value<'a>) -> &'v [Value<'a>] {
    if let Value::List(items) = value { items } else { std::slice::from_ref(value) }
}

fn fields(value: Value) -> Record {
    if let Value::Record(record) = value { *record } else { Record::empty() }
}

fn position(call: &Call) -> Result<Option<usize>, Fault> {
    let (holder, sought) = (call.value(0), call.value(1));
    let found = match (holder, sought) {
        (Value::List(items), _) => compare::position(items, sought),
        (_, Value::Null) => Ok(None),
        (Value::Text(text), Value::Text(part)) => Ok(text.find(part).map(|offset| text[..offset].chars().count())),
        _ => Err(Trouble::Clash),
    };
    found.map_err(|trouble| {
        let other = members(&holder).iter().find(|member| !member.is_null());
        call.trouble(trouble, "compared", sought, other.copied().unwrap_or(holder))
    })
}

pub(super) fn sorted<'a>(
    call: &Call<'a, '_>,
    items: impl Iterator<Item = Value<'a>>,
) -> Result<&'a [Value<'a>], Fault> {
    let mut items: Vec<Value> = items.collect();
    items.sort_by_key(Value::is_null);
    let count = items.partition_point(|item| !item.is_null());
    // Sorting needs an order between every two members, which one kind, and a zone on all or none, ensures.
    for pair in items[..count].windows(2) {
        numbers::order(call, pair[0], pair[1])?;
        if pair[0].kind() != pair[1].kind() {
            return Err(call.trouble(Trouble::Clash, "compared", pair[0], pair[1]));
        }
    }
    items[..count].sort_by(|one, other| compare::order(*one, *other).ok().flatten().unwrap_or(Ordering::Equal));
    Ok(call.arena.values(&items))
}

fn unique<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (hasher, mut seen) = (DefaultHashBuilder::default(), HashTable::<(u64, Value)>::new());
    call.new_list(call.list(0).iter().copied().filter(|item| {
        let (hash, count) = (compare::fingerprint(*item, &hasher), seen.len());
        let is_same = |other: &(u64, Value)| other.0 == hash && compare::same(*item, other.1);
        seen.entry(hash, is_same, |other| other.0).or_insert((hash, *item));
        seen.len() > count
    }))
}

fn having<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (mut found, sought) = (bumpalo::collections::Vec::new_in(call.arena.bump()), call.value(2));
    for item in call.list(0) {
        let value = fields(*item).get(call.text(1)).unwrap_or(Value::Null);
        if compare::equal(value, sought).map_err(|trouble| call.trouble(trouble, "compared", value, sought))? {
            found.push(*item);
        }
    }
    Ok(Value::List(found.into_bump_slice()))
}
