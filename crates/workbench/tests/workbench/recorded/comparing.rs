//! What an edit does to the data.

use std::sync::atomic::{AtomicU32, Ordering};

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use super::{edit, listed, reusing};
use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

fn numbers(steps: Json) -> Bench {
    let read = json!({"id": "read", "type": "read_file", "path": "in.csv", "columns": {"n": "integer"}});
    let bench = reusing(Bench::new([&[read], &steps.as_array().unwrap()[..]].concat().into(), json!({})));
    bench.write("in.csv", (1..=1_000).fold("n\n".to_owned(), |text, n| format!("{text}{n}\n")));
    bench
}

fn compare(bench: &Bench) -> Impact {
    bench.workbench.compare_with_saved(&bench.draft, &Cancel::default(), &|_, _| {}).unwrap()
}

fn counts(changes: &Changes) -> [u64; 5] {
    [changes.old, changes.new, changes.changed, changes.added, changes.removed]
}

#[test]
fn records_and_requests_are_counted_by_field_with_examples() {
    let mut bench = numbers(json!([
        {"type": "filter", "where": "n > 10"},
        {"type": "compute", "set": {"price.net": "clamp(n, 0, 900)"}},
        {"id": "send", "type": "write_http", "connection": "sandbox", "upsert": {"method": "PUT", "url": "/n/{{n}}"}},
    ]));
    assert!(compare(&bench).is_same);
    edit(&mut bench, "n > 10", "n > 9 && n != 500 && n != 501");
    edit(&mut bench, "900", "950");
    let impact = compare(&bench);
    let EndChanges { step, records, requests } = &impact.ends[0];
    assert_eq!((&**step, counts(records), counts(requests)), ("send", [990, 989, 100, 1, 2], [990, 989, 100, 1, 2]));
    assert_eq!(requests.fields, [FieldCount { path: "json.price.net".into(), count: 100 }]);
    let examples = listed(&records.examples);
    assert_eq!(examples[..2], ["record 901 [price.net] 900 > 901", "record 902 [price.net] 900 > 902"]);
    assert_eq!(examples[3], r#"record 10 [] none > {"n": 10, "price": {"net": 10}}"#);
    assert!(!impact.is_same && bench.requests().is_empty() && !bench.folder.path().join(".pipewright").exists());
}

#[test]
fn order_types_and_digits_are_differences() {
    let steps = json!([{"type": "compute", "set": {"m": "n * 1.0", "k": "0 + n"}}, {"type": "sort", "by": [{"field": "n", "descending": false}]}]);
    for (old, new, changed, is_reordered) in
        [("n * 1.0", "n * 1.00", 1_000, false), ("0 + n", "to_text(n)", 1_000, false), ("false", "true", 0, true)]
    {
        let mut bench = numbers(steps.clone());
        edit(&mut bench, old, new);
        let impact = compare(&bench);
        assert_eq!(
            (impact.ends[0].records.changed, impact.ends[0].records.is_reordered),
            (changed, is_reordered),
            "{new}"
        );
        assert!(!impact.is_same);
    }
}

#[test]
fn records_that_only_move_up_in_an_edited_source_are_unchanged() {
    let mut bench = numbers(json!([]));
    bench.write("less.csv", bench.read("in.csv").unwrap().replacen("\n3\n", "\n", 1));
    edit(&mut bench, "in.csv", "less.csv");
    assert_eq!(counts(&compare(&bench).ends[0].records), [1_000, 999, 0, 0, 1]);
}

#[test]
fn it_goes_on_past_records_that_the_edit_makes_fail() {
    let mut bench = numbers(json!([{"id": "part", "type": "compute", "set": {"zero": "0 / n"}}]));
    edit(&mut bench, "0 / n", "0 / (n % 400)");
    let impact = compare(&bench);
    let Failing { step, count, record, stops_run, .. } = &impact.new.failing[0];
    assert_eq!((&**step, *count, *record, *stops_run), ("part", 2, 400, true));
    assert_eq!(counts(&impact.ends[0].records), [1_000, 998, 0, 0, 2]);
}

#[test]
fn both_versions_get_the_same_answers_and_the_same_time() {
    let asked = AtomicU32::new(0);
    let api = Endpoint::start(move |_| {
        let count = asked.fetch_add(1, Ordering::Relaxed);
        Reply::With(200, String::new(), json!([{"n": 1, "count": count}, {"n": 2}]).to_string())
    });
    let steps = json!([
        {"type": "read_http", "connection": "api", "url": "/all"},
        {"type": "http_request", "connection": "api", "url": "/one/{{n}}"},
        {"type": "compute", "set": {"at": "now()", "id": "uuid()", "next": "n + 1"}},
        {"type": "write_http", "connection": "api", "upsert": {"method": "POST", "url": "/", "idempotency_header": "Key"}},
    ]);
    let mut bench = reusing(Bench::new(steps, api.as_connection(json!({}))));
    edit(&mut bench, "n + 1", "1 + n");
    let impact = compare(&bench);
    assert!(impact.is_same && impact.ends[0].requests.new == 2, "{impact:#?}");
    assert_eq!(api.lines().len(), 3);
}

#[test]
fn a_writer_that_writes_elsewhere_is_no_unchanged_one() {
    let mut bench = numbers(json!([]));
    edit(&mut bench, "out.jsonl", "other.csv");
    let impact = compare(&bench);
    assert!(!impact.is_same && impact.notes[0].ends_with("`path` changed."), "{:?}", impact.notes);
}
