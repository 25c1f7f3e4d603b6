//! Functions that compare the members of lists: sets, sorting and grouping.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use pipewright_record::Value;

use super::encodings::json_text;
use super::function::{Function, function};
use crate::call::Call;
use crate::machine::{Outcome, Stop};
use crate::order::Ordered;
use crate::typed;

pub(super) const FUNCTIONS: &[Function] = &[
    function("in", "values among", |call| {
        sides(call)
            .map(|(own, other)| Value::Bool(!own.is_empty() && own.iter().all(|it| other.contains(&Ordered(*it)))))
    })
    .help(
        "Whether there are values and all are among the others.",
        r#"["in", "_S.id", ["list", 7.0, 8]]"#,
        "true",
    ),
    function("intersects", "values others", |call| {
        sides(call).map(|(own, other)| Value::Bool(own.iter().any(|it| other.contains(&Ordered(*it)))))
    })
    .help("Whether the two have a value in common.", r#"["intersects", ["list", 1, 2], ["list", "2"]]"#, "false"),
    function("intersection", "values others", |call| sifted(call, true)).help(
        "The values that are among the others.",
        r#"["intersection", ["list", 1, 2], 2]"#,
        "[2]",
    ),
    function("difference", "values others", |call| sifted(call, false)).help(
        "The values that are not among the others.",
        r#"["difference", ["list", 1, 2], 2]"#,
        "[1]",
    ),
    function("union", "values others", |call| distinct(call, &[call.items(0)?, call.items(1)?].concat(), Ok)).help(
        "The values of both, each once.",
        r#"["union", ["list", 2, 1], ["list", 1, 3]]"#,
        "[2,1,3]",
    ),
    function("distinct", "key:each? values", |call| distinct(call, call.items(1)?, |item| call.with(0, item))).help(
        "The first value for each key.",
        r#"["distinct", ["abs", "_."], ["list", -1, 1, 2]]"#,
        "[-1,2]",
    ),
    function("sorted", "key:each? values", |call| sorted(call, |key| key)).help(
        "In rising order.",
        r#"["sorted", ["list", "a", 10, true, 9.5, null]]"#,
        r#"[null,true,9.5,10,"a"]"#,
    ),
    function("sorted-descending", "key:each? values", |call| sorted(call, Reverse)).help(
        "In falling order.",
        r#"["sorted-descending", ["length", "_."], ["list", "z", "aa"]]"#,
        r#"["aa","z"]"#,
    ),
    function("min", "key:each? values", |call| least(call, |key| key)).help(
        "The value with the least key that is not null.",
        r#"["min", ["list", null, 10, 9.5]]"#,
        "9.5",
    ),
    function("max", "key:each? values", |call| least(call, Reverse)).help(
        "The value with the greatest key.",
        r#"["max", ["abs", "_."], ["list", 2, -3]]"#,
        "-3",
    ),
    function("group", "key:each value:each values", group).help(
        "Pairs of a key and the values that have it.",
        r#"["group", ["mod", 2, "_."], "_.", ["list", 1, 2, 3]]"#,
        "[[1,[1,3]],[0,[2]]]",
    ),
    function("group-by", "key:each? name:each? values", group_by).help(
        "A dictionary of the values by key. A key is named by its JSON, or else by `name`.",
        r#"["group-by", ["gt", "_.", 1], ["list", 1, 2]]"#,
        r#"{"false":[1],"true":[2]}"#,
    ),
];

fn sides<'a>(call: &Call<'a, '_>) -> Result<(&'a [Value<'a>], BTreeSet<Ordered<'a>>), Stop> {
    Ok((call.members(call.weighed(0)?), call.members(call.weighed(1)?).iter().copied().map(Ordered).collect()))
}

fn sifted<'a>(call: &Call<'a, '_>, is_among: bool) -> Outcome<'a> {
    let (own, other) = sides(call)?;
    Ok(call.list(own.iter().copied().filter(|item| other.contains(&Ordered(*item)) == is_among))?)
}

pub(super) fn distinct<'a>(
    call: &Call<'a, '_>,
    items: &[Value<'a>],
    key: impl Fn(Value<'a>) -> Outcome<'a>,
) -> Outcome<'a> {
    call.spend(items.len())?;
    let (mut seen, mut kept) = (BTreeSet::new(), Vec::new());
    for item in items {
        kept.extend(seen.insert(Ordered(call.weigh(key(*item)?)?)).then_some(*item));
    }
    Ok(call.list(kept)?)
}

/// Each value of the last argument, after its key.
fn keyed<'a>(call: &Call<'a, '_>) -> Result<Vec<(Ordered<'a>, Value<'a>)>, Stop> {
    let items = call.items(call.arguments.len() - 1)?;
    items.iter().map(|item| Ok((Ordered(call.weigh(call.with(0, *item)?)?), *item))).collect()
}

fn sorted<'a, K: Ord>(call: &Call<'a, '_>, direction: impl Fn(Ordered<'a>) -> K) -> Outcome<'a> {
    let mut pairs = keyed(call)?;
    pairs.sort_by_key(|pair| direction(pair.0));
    Ok(call.list(pairs.into_iter().map(|pair| pair.1))?)
}

fn least<'a, K: Ord>(call: &Call<'a, '_>, direction: impl Fn(Ordered<'a>) -> K) -> Outcome<'a> {
    let pairs = keyed(call)?.into_iter().filter(|(key, _)| !key.0.is_null());
    Ok(pairs.min_by_key(|pair| direction(pair.0)).map_or(Value::Null, |pair| pair.1))
}

/// In the order in which the keys first come.
fn groups<'a>(call: &Call<'a, '_>) -> Result<Vec<(Value<'a>, Vec<Value<'a>>)>, Stop> {
    let (mut places, mut groups) = (BTreeMap::new(), Vec::new());
    for (key, item) in keyed(call)? {
        let place = *places.entry(key).or_insert(groups.len());
        if place == groups.len() {
            groups.push((key.0, Vec::new()));
        }
        groups[place].1.push(item);
    }
    Ok(groups)
}

fn group<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut pairs = Vec::new();
    for (key, items) in groups(call)? {
        let values: Vec<_> = items.into_iter().map(|item| call.with(1, item)).collect::<Result<_, _>>()?;
        pairs.push(call.list([key, call.list(values)?])?);
    }
    Ok(call.list(pairs)?)
}

fn group_by<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut named = IndexMap::<&str, Vec<Value>>::new();
    for (key, items) in groups(call)? {
        let name = if call.has(1) { call.with(1, key)? } else { json_text(call, key, true)? };
        if let Some(name) = typed::string(name) {
            named.entry(name).or_default().extend(items);
        }
    }
    let entries = named.into_iter().map(|(name, items)| (name, Value::List(call.arena.values(&items))));
    Ok(call.dict(entries)?)
}
