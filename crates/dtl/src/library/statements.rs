//! Statements, which build the target or end the rule.

use pipewright_record::{Fault, Record, Value};

use super::function::{Function, function};
use super::logic::{case, case_eq, choose};
use super::sets::distinct;
use crate::call::Call;
use crate::machine::{Outcome, Stop};
use crate::names::parts;
use crate::typed::{self, dict, is_true};

const DONE: Outcome<'static> = Ok(Value::Null);

pub(super) const FUNCTIONS: &[Function] = &[
    function("add", "property:name value", |call| add(call, call.value(1)?, true)).help(
        "Sets a property of the target.",
        r#"["add", "who", ["upper", "_S.name"]]"#,
        r#"[{"who":"ADA"}]"#,
    ),
    function("add-if", "property:name test:each? value", add_if).help(
        "Sets a property if the value passes the test, or else is not null.",
        r#"["add-if", "age", "_S.age"]"#,
        "[{}]",
    ),
    function("default", "property:name value", |call| add(call, call.value(1)?, false)).help(
        "Sets a property that the target does not have yet.",
        r#"["default", "size", "M"]"#,
        r#"[{"size":"M"}]"#,
    ),
    function("copy", "properties:name except:name?", copy).help(
        "Copies properties from the source. `*` and `?` are wildcards.",
        r#"["copy", "*", "i?"]"#,
        r#"[{"name":"Ada"}]"#,
    ),
    function("rename", "from:name to:name", |call| carry(call, call.text(0)?, call.text(1)?, |value| Ok(Some(value))))
        .help("Copies a property from the source under another name.", r#"["rename", "id", "no"]"#, r#"[{"no":7}]"#),
    function("remove", "properties:name", remove).help(
        "Takes properties out of the target. `*` and `?` are wildcards.",
        r#"[["copy", "*"], ["remove", "n*"]]"#,
        r#"[{"id":7}]"#,
    ),
    function("merge", "dictionaries", |call| merge(call, |_, new| Ok(new))).help(
        "Copies the properties of dictionaries, except those that start with `_`.",
        r#"["merge", {"a": 1, "_b": 2}]"#,
        r#"[{"a":1}]"#,
    ),
    function("merge-union", "dictionaries", |call| merge(call, |old, new| union(call, old, new))).help(
        "As `merge`, but a property that is there already gathers its values in a list.",
        r#"["merge-union", ["list", {"a": 1}, {"a": 2}]]"#,
        r#"[{"a":[1,2]}]"#,
    ),
    function("make-ni", "namespace from:name to:name?", make_ni).help(
        "Copies a property's strings as namespaced identifiers, by default under its name with `-ni`.",
        r#"["make-ni", "crm", "name"]"#,
        r#"[{"name-ni":"~:crm:Ada"}]"#,
    ),
    function("if", "condition then:statements else:statements?", choose).help(
        "Runs statements if a condition holds, and others if not.",
        r#"["if", ["gt", "_S.id", 9], ["copy", "id"], ["copy", "name"]]"#,
        r#"[{"name":"Ada"}]"#,
    ),
    function("case", "when* then:statements* else:statements?", case).help(
        "Runs the statements of the first condition that holds.",
        r#"["case", false, ["copy", "name"], true, ["copy", "id"]]"#,
        r#"[{"id":7}]"#,
    ),
    function("case-eq", "value equals* then:statements* else:statements?", case_eq).help(
        "Runs the statements of the first alternative that equals the value.",
        r#"["case-eq", "_S.id", 6, ["copy", "id"], ["add", "other", true]]"#,
        r#"[{"other":true}]"#,
    ),
    function("filter", "keep?", |call| if call.holds(0)? { DONE } else { Err(Stop::Filtered) }).help(
        "Ends the rule without a target, unless the condition holds.",
        r#"["filter", ["eq", "_S.name", "Bo"]]"#,
        "[]",
    ),
    function("discard", "keep?", |call| if call.holds(0)? { DONE } else { Err(Stop::Discarded) }).help(
        "The same as `filter`.",
        r#"["discard"]"#,
        "[]",
    ),
    function("create", "records", create).help(
        "Sends further records, ahead of the target.",
        r#"["create", ["list", {"a": 1}, "no record"]]"#,
        r#"[{"a":1},{}]"#,
    ),
    function("create-child", "records", create_child).help(
        "Adds records to the target's list `$children`.",
        r#"["create-child", {"a": 1}]"#,
        r#"[{"$children":[{"a":1}]}]"#,
    ),
    function("fail!", "message", fail).help(
        "Fails the record with a message.",
        r#"["fail!", "the order has no lines"]"#,
        "",
    ),
    function("comment", "text:literal*", |_| DONE).help(
        "Does nothing.",
        r#"["comment", "Prices are in cents"]"#,
        "[{}]",
    ),
];

fn set<'a>(call: &Call<'a, '_>, key: &'a str, value: Value<'a>) {
    call.scope.frame.target.borrow_mut().insert(key, value);
}

fn get<'a>(call: &Call<'a, '_>, key: &str) -> Option<Value<'a>> {
    call.scope.frame.target.borrow().get(key).copied()
}

fn entries<'a>(
    call: &Call<'a, '_>,
    value: Value<'a>,
) -> Result<impl Iterator<Item = (&'a str, Value<'a>)> + use<'a>, Stop> {
    call.spend(dict(value).map_or(0, |record| record.values.len()))?;
    Ok(dict(value).into_iter().flat_map(Record::entries))
}

fn add<'a>(call: &Call<'a, '_>, value: Value<'a>, replaces: bool) -> Outcome<'a> {
    for name in call.texts(0)? {
        let value = match (call.names.namespaces, typed::string(value)) {
            (Some(own), Some(id)) if name == "_id" => Value::Text(call.names.qualified(&own.identity, id)),
            _ => value,
        };
        let key = call.names.key(name);
        if replaces || get(call, key).is_none() {
            set(call, key, value);
        }
    }
    DONE
}

fn add_if<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let value = call.value(2)?;
    let passes = if call.has(1) { is_true(call.with(1, value)?) } else { !value.is_null() };
    if passes { add(call, value, true) } else { DONE }
}

fn copy<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (wanted, unwanted) = (call.texts(0)?, call.texts(1)?);
    for (key, value) in entries(call, call.scope.frame.source)? {
        call.spend((wanted.len() + unwanted.len()) / 8)?;
        let is_among = |patterns: &[&'a str]| patterns.iter().any(|pattern| call.names.fits(pattern, key));
        if is_among(&wanted) && !is_among(&unwanted) {
            set(call, key, value);
        }
    }
    DONE
}

fn remove<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    for pattern in call.texts(0)? {
        let mut target = call.scope.frame.target.borrow_mut();
        call.spend(target.len())?;
        target.retain(|key, _| !call.names.fits(pattern, key));
    }
    DONE
}

/// Copies a property under another name. With namespaces each keeps its own, unless the new name has one.
fn carry<'a>(
    call: &Call<'a, '_>,
    from: Option<&'a str>,
    to: Option<&'a str>,
    change: impl Fn(Value<'a>) -> Result<Option<Value<'a>>, Stop>,
) -> Outcome<'a> {
    let (Some(from), Some(to), names) = (from, to, call.names) else { return DONE };
    let is_meant = |key| if names.is_in_any_namespace(from) { parts(key).1 == from } else { key == names.key(from) };
    let mut filled = None;
    for (old, value) in entries(call, call.scope.frame.source)?.filter(|entry| is_meant(entry.0)) {
        let Some(value) = change(value)? else { continue };
        let key = if names.is_in_any_namespace(to) { names.qualified(parts(old).0, to) } else { names.key(to) };
        let earlier = get(call, key).filter(|_| filled.replace(key) == Some(key));
        set(call, key, earlier.map_or(Ok(value), |earlier| union(call, earlier, value))?);
        filled = Some(key);
    }
    DONE
}

fn make_ni<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (Some(namespace), Some(from)) = (call.text(0)?, call.text(1)?) else { return DONE };
    let to = call.text(2)?.unwrap_or_else(|| call.arena.text(&format!("{from}-ni")));
    carry(call, Some(from), Some(to), |values| {
        Ok(Some(super::identifiers::in_namespace(call, namespace, values)?).filter(|made| is_true(*made)))
    })
}

fn merge<'a>(call: &Call<'a, '_>, both: impl Fn(Value<'a>, Value<'a>) -> Outcome<'a>) -> Outcome<'a> {
    for item in call.items(0)? {
        for (key, new) in entries(call, *item)?.filter(|entry| !entry.0.starts_with('_')) {
            set(call, key, get(call, key).map_or(Ok(new), |old| both(old, new))?);
        }
    }
    DONE
}

fn union<'a>(call: &Call<'a, '_>, old: Value<'a>, new: Value<'a>) -> Outcome<'a> {
    distinct(call, &[call.members(old), call.members(new)].concat(), Ok)
}

fn create<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let records = call.items(0)?.iter().copied().filter_map(dict);
    call.created.borrow_mut().extend(records.copied());
    DONE
}

fn create_child<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    const CHILDREN: &str = "$children";
    let new = call.list(call.items(0)?.iter().copied().filter(|item| dict(*item).is_some()))?;
    set(call, CHILDREN, union(call, get(call, CHILDREN).unwrap_or(Value::Null), new)?);
    DONE
}

fn fail<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let message = call.release(call.first(0)?)?.to_plain(call.arena);
    Err(Fault::new(if message.is_empty() { "a rule says `fail!`" } else { message }).error("Failed by a rule").into())
}
