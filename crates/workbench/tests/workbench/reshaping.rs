//! The steps that hold records give what a plain model says, whatever the threads, the batches and the memory.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::num::NonZero;

use indexmap::{IndexMap, IndexSet};
use pipewright_workbench::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

use crate::harness::Bench;

#[derive(Clone, Copy, Debug)]
struct Item {
    n: usize,
    key: Option<i64>,
    /// Whether the key is spelt as `1.0` rather than `1`.
    has_point: bool,
    tag: &'static str,
    amount: Option<i64>,
}

impl Item {
    fn spelt_key(&self) -> Json {
        let spell = |key| format!("{key}{}", if self.has_point { ".0" } else { "" }).parse().unwrap();
        self.key.map_or(Json::Null, spell)
    }

    fn json(&self) -> Json {
        json!({"n": self.n, "key": self.spelt_key(), "tag": self.tag, "amount": self.amount})
    }

    fn with(&self, field: &str, value: impl Into<Json>) -> Json {
        let mut record = self.json();
        record[field] = value.into();
        record
    }
}

fn items(most: usize, keys: i64) -> impl Strategy<Value = Vec<Item>> {
    let tag = prop::sample::select(&["a", "ab", "å", "a text that is longer than the start of a key"][..]);
    let item = (prop::option::weighted(0.9, -keys..keys), any::<bool>(), tag, prop::option::weighted(0.8, -50..50i64));
    prop::collection::vec(item, 0..most).prop_map(|items| {
        let number = |(n, (key, has_point, tag, amount))| Item { n, key, has_point, tag, amount };
        items.into_iter().enumerate().map(number).collect()
    })
}

/// A step, and for each of its ports the records that must leave there.
type Expectation = (Json, Vec<(&'static str, Vec<Json>)>);

fn all<'i>(items: impl IntoIterator<Item = &'i Item>) -> Vec<Json> {
    items.into_iter().map(Item::json).collect()
}

fn groups(items: &[Item]) -> impl Iterator<Item = Vec<Item>> {
    let mut groups = IndexMap::<_, Vec<Item>>::new();
    items.iter().for_each(|item| groups.entry(item.key).or_default().push(*item));
    groups.into_values()
}

fn sort(items: &[Item]) -> Expectation {
    let mut sorted = items.to_vec();
    sorted.sort_by_key(|item| (item.tag, Reverse(item.key)));
    (
        json!({"type": "sort", "by": [{"field": "tag"}, {"field": "key", "descending": true}]}),
        vec![("main", all(&sorted))],
    )
}

fn dedupe(items: &[Item], keep: &str) -> Expectation {
    let mut seen = HashSet::new();
    let is_new = |item: &&Item| seen.insert((item.key, item.tag));
    let (mut kept, mut others): (Vec<&Item>, Vec<&Item>) =
        if keep == "first" { items.iter().partition(is_new) } else { items.iter().rev().partition(is_new) };
    [&mut kept, &mut others].into_iter().for_each(|items| items.sort_by_key(|item| item.n));
    (
        json!({"type": "dedupe", "key": ["key", "tag"], "keep": keep}),
        vec![("main", all(kept)), ("duplicates", all(others))],
    )
}

fn join(items: &[Item], side: &[Item], kind: &str) -> Expectation {
    let (mut joined, mut unmatched) = (Vec::new(), Vec::new());
    for item in items {
        let before = joined.len();
        let matches = side.iter().filter(|other| item.key.is_some() && (other.key, other.tag) == (item.key, item.tag));
        joined.extend(matches.map(|other| item.with("place", other.n)));
        if joined.len() == before {
            unmatched.push(item.json());
            joined.extend((kind == "left").then(|| item.with("place", Json::Null)));
        }
    }
    let step = json!({"type": "join", "with": "side", "on": {"key": "code", "tag": "tag"}, "kind": kind, "many": true});
    (step, vec![("main", joined), ("unmatched", unmatched)])
}

fn aggregate(items: &[Item]) -> Expectation {
    let summary = |group: Vec<Item>| {
        let amounts = || group.iter().filter_map(|item| item.amount);
        json!({
            "key": group[0].spelt_key(), "records": group.len(), "amounts": amounts().count(), "sum": amounts().sum::<i64>(),
            "min": amounts().min(), "max": group.iter().map(|item| item.tag).max(), "first": group[0].amount,
            "last": group.last().unwrap().n, "distinct": amounts().collect::<HashSet<_>>().len(),
            "list": group.iter().map(|item| item.amount).collect::<Vec<_>>(),
        })
    };
    let set = json!({
        "records": "count()", "amounts": "count(amount)", "sum": "sum(amount)", "min": "min(amount)", "max": "max(tag)",
        "first": "first(amount)", "last": "last(n)", "distinct": "count_distinct(amount)", "list": "list(amount)",
    });
    (json!({"type": "aggregate", "by": ["key"], "set": set}), vec![("main", groups(items).map(summary).collect())])
}

fn pivot(items: &[Item]) -> Expectation {
    let tags: IndexSet<&str> = items.iter().map(|item| item.tag).collect();
    let spread = |group: Vec<Item>| {
        let mut record = json!({"key": group[0].spelt_key()});
        for tag in &tags {
            let cell = group.iter().filter(|item| item.tag == *tag).map(|item| item.amount.unwrap_or(0));
            record[tag] = cell.reduce(|sum, amount| sum + amount).into();
        }
        record
    };
    let step = json!({"type": "pivot", "by": ["key"], "names_from": "tag", "values_from": "amount", "combine": "sum"});
    (step, vec![("main", groups(items).map(spread).collect())])
}

fn fill_down(items: &[Item]) -> Expectation {
    let mut last = None;
    let fill = |item: &Item| {
        last = item.amount.or(last);
        item.with("amount", last)
    };
    (json!({"type": "fill_down", "fields": ["amount"]}), vec![("main", items.iter().map(fill).collect())])
}

fn limited(threads: usize, batch: usize, memory: usize) -> RunOptions {
    let (threads, batch) = (NonZero::new(threads).unwrap(), NonZero::new(batch).unwrap());
    RunOptions { limits: Limits { threads, batch, memory }, ..RunOptions::default() }
}

fn succeed(bench: &Bench, options: &RunOptions) {
    let report = bench.run(options);
    assert_eq!(report.status, Status::Succeeded, "{:?} {:?}", report.problems, report.failure);
    assert!(report.steps.values().all(|counts| !counts.outcomes.contains_key("held")), "{:?}", report.steps);
}

fn check(items: &[Item], side: &[Item], options: &RunOptions) {
    let (early, late) = items.split_at(items.len() / 3);
    let side_record = |item: &Item| json!({"code": item.spelt_key(), "tag": item.tag, "place": item.n});
    let never_matched = json!({"code": null, "tag": null, "place": null});
    let mut steps = vec![
        json!({"id": "side", "type": "inline", "records": side.iter().map(side_record).chain([never_matched]).collect::<Json>()}),
        json!({"id": "early", "type": "inline", "records": all(early)}),
        json!({"id": "late", "type": "inline", "records": all(late)}),
    ];
    let expectations = [
        sort(items),
        dedupe(items, "first"),
        dedupe(items, "last"),
        join(items, side, "left"),
        join(items, side, "inner"),
        aggregate(items),
        pivot(items),
        fill_down(items),
    ];
    let mut files = Vec::new();
    for (place, (mut step, ports)) in expectations.into_iter().enumerate() {
        let id = format!("{}{place}", step["type"].as_str().unwrap());
        (step["id"], step["from"]) = (json!(id), json!(["early", "late"]));
        steps.push(step);
        for (port, records) in ports {
            let (from, path) = (format!("{id}.{port}"), format!("{id}-{port}.jsonl"));
            steps.push(json!({"type": "write_file", "from": from, "path": path, "allow_empty": true}));
            files.push((path, records));
        }
    }
    let bench = Bench::new(steps.into(), json!({}));
    succeed(&bench, options);
    for (path, records) in files {
        let written = bench.read(&path).unwrap();
        written.lines().zip(&records).for_each(|(line, record)| assert_eq!(line, record.to_string(), "{path}"));
        assert_eq!(written.lines().count(), records.len(), "{path}");
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 16,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn results_are_the_models_however_the_work_is_divided(
        (items, side) in prop::sample::select(&[2, 40, 2_000][..]).prop_flat_map(|keys| (items(4_000, keys), items(100, keys))),
        threads in 1..5usize,
        batch in prop::sample::select(&[1, 7, 256][..]),
        memory in prop::sample::select(&[0, 150_000, 1_000_000, 256 << 20][..]),
    ) {
        check(&items, &side, &limited(threads, batch, memory));
    }
}

#[test]
fn no_records_give_none() {
    check(&[], &[], &limited(2, 256, 0));
}

fn numbered(count: usize) -> Json {
    json!({"id": "numbers", "type": "inline", "records": (1..=count).map(|n| json!({"n": n})).collect::<Json>()})
}

#[test]
fn a_sum_that_has_to_be_rounded_is_the_same_however_it_is_divided() {
    let step = json!({"type": "aggregate", "set": {"sum": "sum(1 / n)"}});
    let bench = Bench::new(json!([numbered(3_000), step]), json!({}));
    let sums = [limited(1, 256, 256 << 20), limited(3, 7, 0)].map(|options| {
        succeed(&bench, &options);
        bench.read("out.jsonl").unwrap()
    });
    assert!(sums[0].starts_with("{\"sum\":8.58374988995918711434379"), "{}", sums[0]);
    assert_eq!(sums[0], sums[1]);
}

#[test]
fn a_repeated_key_is_found_on_disk_too() {
    let side = json!({"id": "side", "type": "compute", "set": {"n": "n % 299"}});
    let join = json!({"type": "join", "from": "numbers", "with": "side", "on": {"n": "n"}});
    let failure = Bench::new(json!([numbered(300), side, join]), json!({})).run(&limited(2, 256, 0)).failure.unwrap();
    assert_eq!(failure.reason, "`side` has the key `n` = 1 more than once: record 300 is a duplicate");
}

#[test]
fn what_must_be_in_memory_whole_is_refused_past_the_budget() {
    let wide = json!({"id": "wide", "type": "compute", "set": {"text": "repeat(\"x\", 1000000)"}});
    let load = json!({"type": "load_records", "from": "numbers", "with": "wide", "into": "all"});
    for step in [load, json!({"type": "aggregate", "set": {"all": "list(text)"}})] {
        let bench =
            Bench::new(json!([numbered(20), wide, step, {"type": "compute", "set": {"all": "len(all)"}}]), json!({}));
        let failure = bench.run(&limited(2, 256, 16 << 20)).failure.unwrap();
        assert!(failure.reason.ends_with("more than the memory budget of 16 MB"), "{failure:?}");
        succeed(&bench, &limited(2, 256, 32 << 20));
    }
}

#[test]
fn a_preview_says_where_it_rests_on_a_sample() {
    for (records, is_sample) in [(10, false), (200, true)] {
        let steps = json!([
            numbered(records),
            {"id": "unique", "type": "dedupe"},
            {"id": "sorted", "type": "sort", "by": [{"field": "n"}]},
            {"id": "below", "type": "log"},
        ]);
        let preview = Bench::new(steps, json!({})).preview(PreviewOptions::default());
        let flags = ["unique", "sorted", "below"].map(|id| preview.steps[id].rests_on_sample);
        assert_eq!(flags, [false, is_sample, is_sample]);
    }
}
