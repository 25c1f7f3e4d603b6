//! Dictionaries, and those that come from other rules and from datasets.

use pipewright_record::Value;

use super::function::{Function, function};
use crate::call::Call;
use crate::expression::Expression;
use crate::hops;
use crate::machine::{Outcome, Stop};
use crate::path::follow;
use crate::typed::{self, dict};

pub(super) const FUNCTIONS: &[Function] = &[
    function("dict", "key* value* pairs?", new_dict).help(
        "A dictionary of keys and values, or else of one list of pairs.",
        r#"["dict", "no", "_S.id"]"#,
        r#"{"no":7}"#,
    ),
    function("path", "keys values", |call| {
        Ok(call.texts(0)?.into_iter().try_fold(call.value(1)?, |value, key| follow(value, key, call))?)
    })
    .help("What a key, or a list of keys, leads to.", r#"["path", "a.b", {"a.b": 1}]"#, "1"),
    function("has-key", "key dictionary", |call| {
        Ok(Value::Bool(call.text(0)?.zip(dict(call.first(1)?)).is_some_and(|(key, it)| it.get(key).is_some())))
    })
    .help("Whether the key is there, even with null.", r#"["has-key", "x", {"x": null}]"#, "true"),
    function("keys", "dictionaries", |call| each_entry(call, 0, |key, _| Ok(key))).help(
        "The keys.",
        r#"["keys", "_S."]"#,
        r#"["id","name"]"#,
    ),
    function("values", "dictionaries", |call| each_entry(call, 0, |_, value| Ok(value))).help(
        "The values.",
        r#"["values", "_S."]"#,
        r#"[7,"Ada"]"#,
    ),
    function("items", "dictionaries", |call| each_entry(call, 0, |key, value| Ok(call.list([key, value])?))).help(
        "A pair for each key and value.",
        r#"["items", {"x": 1}]"#,
        r#"[["x",1]]"#,
    ),
    function("key-values", "dictionaries", |call| {
        each_entry(call, 0, |key, value| Ok(call.dict([("key", key), ("value", value)])?))
    })
    .help("A dictionary for each key and value.", r#"["key-values", {"x": 1}]"#, r#"[{"key":"x","value":1}]"#),
    function("map-values", "change:each dictionaries", |call| each_entry(call, 1, |_, value| call.with(0, value)))
        .help(
            "A list of what each value is changed into.",
            r#"["map-values", ["string", "_."], "_S."]"#,
            r#"["7","Ada"]"#,
        ),
    function("map-dict", "key:each value:each dictionaries", map_dict).help(
        "With each key and value changed. A key that becomes no string is left out.",
        r#"["map-dict", ["upper", "_."], "_.", {"x": 1}]"#,
        r#"{"X":1}"#,
    ),
    function("apply", "rule:rule values", |call| apply(call, call.value(1)?)).help(
        "The target that another rule makes of each value.",
        r#"["apply", "line", "_S.lines"]"#,
        "",
    ),
    function("hops", "hop:hop next:hop*", |call| hops::walk(call.arguments, call.scope)).help(
        "The rows of datasets that join the source.",
        r#"["hops", {"datasets": ["deal-share d"], "where": ["eq", "_S.id", "d.$generated_id"]}]"#,
        "",
    ),
    function("apply-hops", "rule:rule hop:hop next:hop*", |call| {
        apply(call, hops::walk(&call.arguments[1..], call.scope)?)
    })
    .help(
        "`apply` on the result of `hops`.",
        r#"["apply-hops", "line", {"datasets": ["deal-share d"], "where": ["eq", "_S._id", "d._id"]}]"#,
        "",
    ),
    function("lookup-entity", "dataset:dataset id", |call| {
        hops::lookup(call.value(0)?.to_plain(call.arena), call.first(1)?, call)
    })
    .help("The row of a dataset with this `_id`.", r#"["lookup-entity", "deal-share", "_S._id"]"#, ""),
];

fn new_dict<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let entry = |pair: &[Value<'a>]| if let [key, value] = pair { Some((typed::string(*key)?, *value)) } else { None };
    if call.arguments.len() > 1 {
        return Ok(call.dict(call.all()?.chunks(2).filter_map(entry))?);
    }
    Ok(call
        .dict(call.items(0)?.iter().filter_map(|pair| if let Value::List(pair) = pair { entry(pair) } else { None }))?)
}

fn each_entry<'a>(
    call: &Call<'a, '_>,
    index: usize,
    make: impl Fn(Value<'a>, Value<'a>) -> Outcome<'a>,
) -> Outcome<'a> {
    let mut made = Vec::new();
    for (key, value) in call.items(index)?.iter().copied().filter_map(dict).flat_map(|record| record.entries()) {
        call.spend(1)?;
        made.push(make(call.string(key), value)?);
    }
    Ok(Value::List(call.arena.values(&made)))
}

fn map_dict<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.each(2, |item| {
        let mut entries = Vec::new();
        for (key, value) in dict(item).into_iter().flat_map(|record| record.entries()) {
            if let Some(key) = typed::string(call.with(0, call.string(key))?) {
                entries.push((key, call.with(1, value)?));
            }
        }
        Ok(if entries.is_empty() { None } else { Some(call.dict(entries)?) })
    })
}

fn apply<'a>(call: &Call<'a, '_>, sources: Value<'a>) -> Outcome<'a> {
    let Expression::Rule(rule) = call.arguments[0] else { return Ok(Value::Null) };
    call.each_of(sources, |source| match call.run(rule, source, Some(call.scope.frame)) {
        Ok(target) => Ok(Some(target.into_value(call.arena))),
        Err(Stop::Filtered | Stop::Discarded) => Ok(None),
        Err(fault) => Err(fault),
    })
}
