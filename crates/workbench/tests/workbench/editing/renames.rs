//! Later steps follow a rename.

use serde_json::{Value as Json, json};

use crate::harness::Bench;

/// The steps after `origin`, and what was pointed out, once it has been given the settings in `edit`.
fn follow(origin: Json, edit: Json, later: Json) -> (Json, Vec<String>) {
    let source = json!({"id": "in", "type": "inline", "records": [{"a": 1, "k": 2, "name": "x"}]});
    let steps: Json = [source, origin].into_iter().chain(later.as_array().unwrap().clone()).collect();
    let (count, bench) = (steps.as_array().unwrap().len(), Bench::new(steps, json!({})));
    let mut edited: Json = serde_json::from_str(&bench.draft.text).unwrap();
    edited["steps"][1].as_object_mut().unwrap().extend(edit.as_object().unwrap().clone());
    let followed = bench.workbench.follow_renames(&bench.draft, &edited.to_string(), "s2").unwrap();
    let steps = edited["steps"].as_array_mut().unwrap();
    for (id, text) in followed.steps {
        *steps.iter_mut().find(|step| step["id"] == *id).unwrap() = serde_json::from_str(&text).unwrap();
    }
    steps.iter_mut().for_each(|step| _ = step.as_object_mut().unwrap().shift_remove("id"));
    let told = followed.unfollowed.iter().map(|it| format!("{} {}: {}", it.step, it.setting.0.join("."), it.message));
    (steps[1..count].into(), told.collect())
}

/// In `later`, `<old|new>` is how the text reads before and after `a` is mapped as in `map`.
#[track_caller]
fn follows(map: Json, later: Json) -> Vec<String> {
    let pattern = regex::Regex::new(r"<([^<>|]*)\|([^<>]*)>").unwrap();
    let side = |which: &str| serde_json::from_str::<Json>(&pattern.replace_all(&later.to_string(), which)).unwrap();
    let (steps, told) = follow(json!({"type": "map_fields", "map": {}}), json!({"map": map}), side("$1"));
    assert_eq!(Json::from(&steps.as_array().unwrap()[1..]).to_string(), side("$2").to_string());
    told
}

#[test]
fn each_kind_of_setting_is_rewritten_in_its_own_spelling() {
    let later = json!([
        {"type": "filter", "where": "<a|record[\"b c\"]> > 1 && name != \"a\" && aa == k.a && `${<a|record[\"b c\"]>} a` != params.a // a"},
        {"type": "route", "routes": {"a": "<record[\"a\"]|record[\"b c\"]>.round(2) > 0"}},
        {"type": "sort", "by": [{"field": "<a|b c>"}, {"field": "k"}]},
        {"type": "rules", "rules": [{"name": "a", "when": "<a.x|record[\"b c\"].x> == 1", "then": [
            {"set": {"<a|b c>": "<a|record[\"b c\"]> + 1"}}, {"tag": "a is {{ <a|b c> }}"}, {"remove": ["<a.y|b c.y>"]}]}]},
        {"type": "write_http", "connection": "sandbox", "key": ["<a|b c>"], "upsert": {"method": "PUT", "url": "/a/{{<a|b c>}}",
            "headers": {"a": "{{<a|b c>|raw}}"}, "body": "{\"a\":{{<a|b c>}}}", "results": {"failed": "a"}}},
        {"type": "write_rdf", "subjects": [{"iri": "a:{{<a|b c>}}", "pairs": [["a", {"field": "<a|b c>"}], {"predicate": "a", "iri": "{{<a|b c>}}"}]}]},
        {"type": "aggregate", "by": ["<a|b c>"], "set": {"n": "sum(<a|record[\"b c\"]>) + <a|record[\"b c\"]>"}},
        {"type": "select_fields", "fields": ["<a|b c>"]},
    ]);
    assert_eq!(follows(json!({"a": "b c"}), later), [""; 0]);
}

#[test]
fn following_ends_where_the_name_means_another_field() {
    for ending in [
        json!({"type": "compute", "set": {"x": "<a|b>", "a": "<a|b> * 2", "y": "a"}}),
        json!({"type": "map_fields", "map": {"<a|b>": "z", "k": "a"}}),
        json!({"type": "aggregate", "set": {"a": "sum(<a|b>)", "twice": "a * 2 + max(<a|b>)"}}),
        json!({"type": "http_request", "url": "/{{<a|b>}}", "into": "a"}),
        json!({"type": "unpivot", "keep": ["k"], "values_into": "a"}),
    ] {
        follows(json!({"a": "b"}), json!([ending, {"type": "filter", "where": "a > 0"}]));
    }
}

#[test]
fn a_field_is_followed_to_where_steps_put_it() {
    follows(
        json!({"a": "k", "k": "a", "lines[].sku": "lines[].code", "home.zip": "home.code"}),
        json!([
            {"type": "filter", "where": "<a|k> - <k|a> == lines[0].<sku|code>"},
            {"type": "explode", "field": "lines"},
            {"type": "map_fields", "map": {"home": "place"}},
            {"type": "sql_lookup", "conditions": [{"column": "a", "value": "lines.<sku|code>"}], "on_error": "route"},
            {"type": "filter", "where": "a == original.place.<zip|code>"},
            {"type": "log", "from": "s6.errors", "message": "original.<a|k>"},
            {"type": "log", "from": "in", "message": "a"},
        ]),
    );
    follows(
        json!({"a": "b", "k": "key"}),
        json!([
            {"type": "join", "from": "in", "with": "s2", "on": {"k": "<k|key>"}},
            {"type": "filter", "where": "a == <s2_a|b> && k > 0"},
        ]),
    );
}

#[test]
fn what_cannot_be_rewritten_is_pointed_out() {
    let told = follows(
        json!({"a": "b"}),
        json!([
            {"type": "script", "code": "function xform(r) { return { n: r.a }; }"},
            {"type": "script", "code": "function xform(data) { return data; }"},
            {"type": "filter", "from": ["s2", "in"], "where": "a > 0"},
            {"type": "compute", "from": "s2", "set": {"b": "0", "c": "a"}},
            {"type": "detect_changes", "from": "s2", "key": ["<a|b>"]},
        ]),
    );
    let wanted = [
        "s3 code: it mentions `a`, which is now `b`",
        "s5 where: it still uses `a`, as only some of the merged records have the new name",
        "s6 set.c: it still uses `a`, as the step `s6` sets `b` to something else",
        "s7 key: under its new key it starts afresh, so every record counts as new and none as gone",
    ];
    assert_eq!(told, wanted);
}

#[test]
fn a_renamed_formula_is_followed_below_it_only() {
    let origin = json!({"type": "compute", "set": {"x": "a", "a": "a + 1", "y": "a"}});
    let (steps, _) =
        follow(origin, json!({"set": {"x": "a", "b": "a + 1", "y": "a"}}), json!([{"type": "log", "when": "a"}]));
    assert_eq!((&steps[0]["set"], &steps[1]["when"]), (&json!({"x": "a", "b": "a + 1", "y": "b"}), &json!("b")));

    let (steps, _) = follow(
        json!({"type": "map_fields", "map": {"a": "b"}}),
        json!({"map": {}}),
        json!([{"type": "log", "when": "b"}]),
    );
    assert_eq!(steps[1]["when"], "a");
}

#[test]
fn a_target_that_is_given_another_source_keeps_its_uses() {
    for before in [json!({"a": "sku"}), json!({"a": "sku", "k": "sku"})] {
        let (steps, _) = follow(
            json!({"type": "map_fields", "map": before}),
            json!({"map": {"k": "sku"}}),
            json!([{"type": "log", "when": "sku"}]),
        );
        assert_eq!(steps[1]["when"], "sku");
    }
}
