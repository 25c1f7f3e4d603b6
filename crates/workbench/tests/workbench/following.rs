//! Following one record tells what a run would do to it, also where that depends on other records.

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::harness::Bench;

/// Records `n,town,qty` from 1 to `count`, where only every tenth, from the first on, names its town.
fn after_reading(count: u64, mut steps: Json) -> Bench {
    let read = json!({"type": "read_file", "path": "in.csv", "columns": {"n": "integer", "qty": "integer"}});
    steps.as_array_mut().unwrap().insert(0, read);
    let bench = Bench::new(steps, json!({"params": {"least": 2}}));
    let town = |n: u64| if n % 10 == 1 { format!("T{}", n / 10) } else { String::new() };
    let lines = (1..=count).map(|n| format!("{n},{},{}\n", town(n), n % 3));
    bench.write("in.csv", format!("n,town,qty\n{}", lines.collect::<String>()));
    bench
}

fn follow_from(bench: &Bench, source: &str, id: u64, in_full: bool) -> Vec<Visit> {
    let options = FollowOptions { source: source.into(), id, in_full, is_of_run: false };
    let trail = bench.workbench.follow(&bench.draft, &options, &Cancel::default());
    assert_eq!(trail.failure, None);
    trail.visits
}

fn follow(bench: &Bench, id: u64) -> Vec<Visit> {
    follow_from(bench, "s1", id, false)
}

/// The port of each departure, with the fields that are not as they came.
fn told(visit: &Visit) -> Vec<String> {
    let departures = visit.departures.iter().map(|left| {
        let changes = left.fields.iter().filter_map(|field| {
            let (path, value) = (&field.path, json!(field.value));
            let value = value.get("number").unwrap_or(&value).as_str().unwrap_or("null").to_string();
            match &field.change {
                Change::Same => None,
                Change::Added => Some(format!(" +{path}={value}")),
                Change::Changed { .. } => Some(format!(" {path}={value}")),
                Change::Renamed { old_path, is_guess } => {
                    Some(format!(" {old_path}>{path}{}", if *is_guess { "?" } else { "" }))
                }
                Change::Removed => Some(format!(" -{path}")),
            }
        });
        format!("{}{}", left.port, changes.collect::<String>())
    });
    departures.collect()
}

#[test]
fn lineage_tells_renames_among_equal_values_and_a_script_leaves_only_a_guess() {
    let script = "function xform(r) { r.place = r.town; delete r.town; return r; }";
    let bench = after_reading(
        3,
        json!([
            {"type": "map_fields", "map": {"n": "qty", "qty": "n"}},
            {"type": "map_fields", "map": {"n": "stock.count", "qty": null}},
            {"type": "script", "language": "js", "code": script},
        ]),
    );
    let visits = follow(&bench, 1);
    assert_eq!(told(&visits[1]), ["main n>qty qty>n"]);
    assert_eq!(told(&visits[2]), ["main n>stock.count -qty"]);
    assert_eq!(told(&visits[3]), ["main town>place?"]);
}

#[test]
fn a_filter_and_rules_say_what_their_formulas_read() {
    let rules = json!([
        {"name": "double", "when": "qty == 2", "then": [{"set": {"qty": "qty * 2"}}]},
        {"name": "too many", "when": "qty > 3", "then": [{"reject": "{{qty}} is too many"}]},
    ]);
    let bench = after_reading(
        5,
        json!([{"type": "filter", "where": "qty >= params.least"}, {"type": "rules", "rules": rules}]),
    );
    let dropped = follow(&bench, 4);
    assert_eq!((dropped.len(), told(&dropped[1])), (2, vec!["dropped".to_string()]));
    assert_eq!(
        json!(dropped[1].reckonings[0].values),
        json!([["qty", {"number": "1"}], ["params.least", {"number": "2"}]])
    );

    let rejected = &follow(&bench, 5)[2];
    let last = rejected.reckonings.last().unwrap();
    assert_eq!(json!((&last.rule, last.holds, &last.values)), json!(["too many", true, [["qty", {"number": "4"}]]]));
    assert_eq!(rejected.departures[0].refusal.as_ref().unwrap().reason, "4 is too many");
}

#[test]
fn earlier_records_fill_it_and_make_it_a_duplicate() {
    let bench = after_reading(
        40,
        json!([{"type": "fill_down", "fields": ["town"]}, {"type": "dedupe", "key": ["town", "qty"]}]),
    );
    assert_eq!(told(&follow(&bench, 23)[2]), ["main"]);
    let visits = follow(&bench, 24);
    assert_eq!([told(&visits[1]), told(&visits[2])], [["main town=T2"], ["duplicates"]]);
    assert!(visits.iter().all(|visit| !visit.is_unsure));
}

#[test]
fn after_a_sort_the_records_before_it_are_other_ones() {
    let sort = json!({"type": "sort", "by": [{"field": "n", "descending": true}]});
    let bench = after_reading(9, json!([sort, {"type": "dedupe", "key": ["qty"]}]));
    assert_eq!([told(&follow(&bench, 1)[2]), told(&follow(&bench, 7)[2])], [["duplicates"], ["main"]]);
}

#[test]
fn its_group_goes_on_in_its_place_and_a_partial_total_is_marked() {
    let bench = after_reading(5_400, json!([{"type": "aggregate", "by": ["qty"], "set": {"records": "count()"}}]));
    assert!(follow(&bench, 5)[1].is_unsure);
    let visits = follow_from(&bench, "s1", 5, true);
    assert_eq!((told(&visits[1]), visits[1].is_unsure), (vec!["main +records=1800 -n -town".to_string()], false));
    assert!(
        matches!(&visits[2].notes[..], [Note::Output { text, .. }] if text.contains(r#"{"qty":2,"records":1800}"#))
    );
}

#[test]
fn its_request_is_the_one_that_a_run_sends() {
    let upsert = json!({"method": "POST", "url": "/n", "max_batch": 4, "body": "[@concatjson(\"n\": {{n}})]"});
    let send = json!({"type": "write_http", "connection": "sandbox", "upsert": upsert});
    let bench = after_reading(30, json!([{"type": "filter", "where": "qty > 0"}, send]));
    let visit = &follow(&bench, 10)[2];
    let [Note::Request { request, records: 4, .. }] = &visit.notes[..] else { panic!("{visit:?}") };
    assert_eq!((&visit.places[..], visit.is_unsure), (&[3][..], false));
    bench.run(&RunOptions::default());
    assert_eq!(request.body, bench.workbench.sandbox_requests().requests[1].body);
}

#[test]
fn each_source_has_its_own_records_and_each_part_of_one_its_own_way() {
    let bench = after_reading(
        2,
        json!([
            {"id": "other", "type": "inline", "records": [{"n": 7, "bins": [1, 2, 3]}]},
            {"type": "explode", "field": "bins"},
            {"type": "filter", "where": "bins != 2"},
            {"type": "write_file", "from": ["s1", "s4"], "path": "out.jsonl"},
        ]),
    );
    assert_eq!(Vec::from_iter(follow(&bench, 1).iter().map(|visit| &*visit.step)), ["s1", "s5"]);
    let visits = follow_from(&bench, "other", 1, false);
    assert_eq!(told(&visits[1]), ["main bins=1", "main bins=2", "main bins=3"]);
    assert_eq!(told(&visits[2]), ["main", "main", "dropped"]);
    assert_eq!(visits[3].notes.len(), 2);
}
