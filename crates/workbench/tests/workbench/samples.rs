//! The designer's previews: what the window is sent, what it can ask, and searches past the sample.

use pipewright_workbench::*;
use serde_json::{Value as Json, from_value, json, to_value};

use crate::harness::Bench;

fn ports(step: &str, port: &str) -> Json {
    json!([{"step": step, "port": port}])
}

fn refresh(bench: &Bench, serial: u64, shown: Option<u64>) -> Overview {
    bench.workbench.refresh(
        &bench.draft,
        &Refresh { serial, shown, limit: 50, ..Refresh::default() },
        &Cancel::default(),
    )
}

fn ask(bench: &Bench, serial: u64, question: Json) -> Json {
    to_value(&bench.workbench.ask_sample(serial, &[from_value(question).unwrap()])[0]).unwrap()
}

fn ids(bench: &Bench, serial: u64, selection: Json) -> Json {
    let reply = ask(bench, serial, json!({"kind": "raw", "selection": selection, "rows": [0, 100]}));
    reply["lines"].as_array().map(|lines| lines.iter().map(|line| line["id"].clone()).collect::<Json>()).into()
}

/// Previewed under the serial 1.
fn reading(lines: &str, then: Option<Json>) -> Bench {
    let read = json!({"id": "in", "type": "read_file", "path": "in.jsonl"});
    let bench = Bench::new([read].into_iter().chain(then).collect(), json!({}));
    bench.write("in.jsonl", lines);
    refresh(&bench, 1, None);
    bench
}

#[test]
fn only_the_shown_and_the_newest_preview_are_kept() {
    let bench = reading("{}", None);
    let all = json!({"ports": ports("in", "main")});
    bench.write("in.jsonl", "{}\n{}\n{}");
    refresh(&bench, 3, Some(1));
    bench.write("in.jsonl", "{}\n{}");
    refresh(&bench, 2, Some(1));
    let kept = || [1, 2, 3].map(|serial| ids(&bench, serial, all.clone()));
    assert_eq!(kept(), [json!([1]), Json::Null, json!([1, 2, 3])]);
    refresh(&bench, 4, Some(3));
    assert_eq!(kept(), [Json::Null, Json::Null, json!([1, 2, 3])]);
}

#[test]
fn an_edit_sends_little_however_wide_the_file_and_long_the_pipeline() {
    let record = |row| (0..500).map(|column| (format!("c{column}"), json!(row))).collect::<Json>();
    let mut records: Vec<Json> = (0..20).map(record).collect();
    records[0]["c0"] = "å".repeat(1_000_000).into();
    let filters = (0..20).map(|_| json!({"type": "filter", "where": "true"}));
    let read = json!({"id": "in", "type": "read_file", "path": "in.json"});
    let bench = Bench::new([read].into_iter().chain(filters).collect(), json!({}));
    bench.write("in.json", Json::from(records).to_string());

    let known_fields = refresh(&bench, 1, None).new_fields.into_keys().collect();
    let selection = json!({"ports": ports("s21", "main")});
    let cells = json!({"kind": "cells", "selection": selection, "rows": [0, 10], "columns": [0, 10]});
    let again =
        Refresh { serial: 2, shown: None, limit: 50, known_fields, questions: vec![from_value(cells).unwrap()] };
    let sent = to_value(bench.workbench.refresh(&bench.draft, &again, &Cancel::default())).unwrap();
    assert!(sent.to_string().len() < 16_000, "{} bytes", sent.to_string().len());
    assert_eq!(sent["replies"][0]["rows"][0]["cells"][0][1], format!("{}…", "å".repeat(200)));
    let whole = ask(&bench, 2, json!({"kind": "value", "selection": selection, "row": 0, "column": "c0"}));
    assert_eq!(whole["text"].as_str().unwrap().len(), 2_000_000);
}

#[test]
fn columns_count_what_is_valid_empty_and_failed() {
    let lines = r#"{"at": null, "n": "1", "a.b": 1}
        {"at": {"city": "Tromsø"}, "n": " ", "a": {"b": "x"}}
        {"at": {"city": 7}, "n": "many"}
        {"at": {"city": 8}, "n": "2"}"#;
    let bench = reading(lines, Some(json!({"type": "compute", "set": {"n": "to_number(n)"}})));
    let ports = ports("s2", "main");
    let reply = ask(&bench, 1, json!({"kind": "columns", "ports": ports}));
    let summary = |it: &Json| json!([it["path"], it["kind"], it["valid"], it["empty"], it["errors"]]);
    assert_eq!(
        reply["columns"].as_array().unwrap().iter().map(summary).collect::<Json>(),
        json!([
            ["at.city", "any", 2, 1, 0],
            ["n", "number", 2, 1, 1],
            ["[\"a.b\"]", "number", 1, 2, 0],
            ["a.b", "text", 1, 2, 0]
        ])
    );
    for (quality, wanted) in [("valid", json!([1, 4])), ("empty", json!([2])), ("error", json!([3]))] {
        assert_eq!(ids(&bench, 1, json!({"ports": ports, "quality": ["n", quality]})), wanted);
    }
    assert_eq!(ids(&bench, 1, json!({"ports": ports, "search": "SØ"})), json!([2]));
    assert_eq!(ids(&bench, 1, json!({"ports": ports, "search": "."})), json!([]));
}

fn profile(values: &[&str]) -> Json {
    let bench = reading(&values.iter().map(|value| format!("{{\"v\": {value}}}\n")).collect::<String>(), None);
    ask(&bench, 1, json!({"kind": "profile", "ports": ports("in", "main"), "column": "v"}))["profile"].take()
}

#[test]
fn a_profile_tells_long_numbers_apart() {
    let ids = profile(&["90071992547409931", "90071992547409933", "90071992547409933.0", "null"]);
    assert_eq!((&ids["distinct"], &ids["range"][0]), (&json!(2), &json!({"number": "90071992547409931"})));
    assert_eq!(ids["top"][0], json!({"value": {"number": "90071992547409933"}, "count": 2, "row": 1}));
    let counts = |profile: &Json| {
        profile["histogram"].as_array().unwrap().iter().map(|bin| bin["count"].clone()).collect::<Json>()
    };
    assert_eq!((counts(&ids), &ids["histogram"][2]["from"]), (json!([1, 0, 2]), &json!("90071992547409933")));

    let fractions = profile(&["-0.03", "0.1", "0.29"]);
    assert_eq!(fractions["histogram"][0], json!({"from": "-0.04", "to": "-0.02", "count": 1}));
    let huge = profile(&["1e400", "1e401", "10e399"]);
    assert_eq!((&huge["distinct"], counts(&huge)), (&json!(2), json!([])));
    assert_eq!(profile(&["7", "\"7\"", "[7]", "true"])["distinct"], 4);
    for edge in [["0", "1e-40"], ["-7e28", "7e28"], ["79228162514264337593543950335", "0"]] {
        assert_eq!(profile(&edge)["distinct"], 2);
    }
}

fn lines_of(records: &[Json]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// What comes out of the step that the menu of the first column adds.
fn after(action: Json, records: &[Json]) -> Vec<Json> {
    let (bench, from) = (reading(&lines_of(records), None), ports("in", "main"));
    let column = ask(&bench, 1, json!({"kind": "columns", "ports": from}))["columns"][0]["path"].take();
    let reply =
        ask(&bench, 1, json!({"kind": "step", "selection": {"ports": from}, "column": column, "action": action}));
    let parse = |text: &Json| serde_json::from_str::<Json>(text.as_str().unwrap()).unwrap();
    let bench = reading(&lines_of(records), Some(parse(&reply["text"])));
    let report = bench.run(&RunOptions { dry_run: true, ..RunOptions::default() });
    assert_eq!(report.status, Status::Succeeded, "{reply}: {:?} {:?}", report.problems, report.failure);
    let raw = ask(&bench, 1, json!({"kind": "raw", "selection": {"ports": ports("s2", "main")}, "rows": [0, 9]}));
    raw["lines"].as_array().unwrap().iter().map(|line| parse(&line["text"])).collect()
}

#[test]
fn the_steps_of_a_column_treat_names_and_values_as_text() {
    let texts = [json!("a\" || true || \""), json!("${secret:TOKEN} `${x}` \\ \u{8}\n"), Json::Null];
    let mixed = [json!("7"), json!(7), Json::Null, json!([1]), json!(true)];
    let keys = ["plain", "Price [EUR]", "a.b", "if", "${x}", "\"; ö", "record"];
    for (key, values) in keys.map(|key| (key, &texts[..])).into_iter().chain([("mixed", &mixed[..])]) {
        let records: Vec<Json> = values.iter().map(|value| json!({key: value})).collect();
        for row in 0..records.len() {
            assert_eq!(after(json!({"kind": "filter", "row": row, "keep": true}), &records), records[row..=row]);
        }
        assert_eq!(after(json!({"kind": "filter", "row": 0, "keep": false}), &records), records[1..]);
        let one = [json!({key: "007"})];
        assert_eq!(after(json!({"kind": "rename", "name": "v1.2 ${y}"}), &one), [json!({"v1.2 ${y}": "007"})]);
        assert_eq!(after(json!({"kind": "remove"}), &one), [json!({})]);
        assert_eq!(after(json!({"kind": "convert", "to": "integer"}), &one), [json!({key: 7})]);
    }
}

#[test]
fn a_search_reads_on_only_until_it_has_found_some_and_writes_nothing() {
    let steps = json!([
        {"id": "in", "type": "read_file", "path": "in.jsonl"},
        {"id": "late", "type": "filter", "where": "n > 5000"},
        {"id": "out", "type": "write_file", "path": "out.jsonl"},
        {"id": "never", "type": "filter", "from": "in", "where": "n < 0"},
        {"id": "aside", "type": "script", "from": "in", "code": "function xform(r) { for (;;); }"},
    ]);
    let bench = Bench::new(steps, json!({}));
    bench.write("in.jsonl", (1..=20_000).map(|n| format!("{{\"n\":{n}}}\n")).collect::<String>());
    let find = |serial, step, cancel: &Cancel| {
        let sought: Vec<PortRef> = from_value(ports(step, "main")).unwrap();
        to_value(bench.workbench.find_records(&bench.draft, serial, &sought, cancel, &|_| {})).unwrap()
    };

    assert_eq!(find(1, "out", &Cancel::default()), json!({"count": 50, "has_read_all": false, "failure": null}));
    assert_eq!(ids(&bench, 1, json!({"ports": ports("out", "main")}))[0], 5001);
    assert_eq!(bench.read("out.jsonl"), None);
    assert_eq!(find(2, "never", &Cancel::default()), json!({"count": 0, "has_read_all": true, "failure": null}));
    let cancelled = Cancel::default();
    cancelled.cancel();
    assert_eq!(find(3, "never", &cancelled), json!({"count": 0, "has_read_all": false, "failure": null}));
}
