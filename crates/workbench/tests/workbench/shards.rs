//! Shards together give what a whole run gives, or the check refuses them.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use pipewright_workbench::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

pub fn run_shard(bench: &Bench, shard: Option<Shard>, options: &RunOptions) -> RunReport {
    bench.workbench.run(&Draft { shard, ..bench.draft.clone() }, options, &Cancel::default(), &|_| {})
}

pub fn shards(count: u32) -> impl Iterator<Item = Option<Shard>> {
    (0..count).map(move |index| Some(Shard { index, count }))
}

fn lines(bench: &Bench, name: &str) -> Vec<String> {
    bench.read(name).unwrap_or_else(|| panic!("{name} is missing")).lines().map(String::from).collect()
}

/// Runs the pipeline whole and in shards, and compares each output `NAME.jsonl`. Gives the size of the first's parts.
fn compare(bench: &Bench, count: u32, outputs: &[String]) -> Vec<usize> {
    for shard in shards(count).chain([None]) {
        let report = run_shard(bench, shard, &RunOptions::default());
        assert_eq!((report.failure, report.status), (None, Status::Succeeded), "{:?}", report.problems);
    }
    let parts = |name| (0..count).map(move |index| lines(bench, &format!("{name}.part-{index}-of-{count}.jsonl")));
    for name in outputs {
        let (mut whole, mut union) = (lines(bench, &format!("{name}.jsonl")), Vec::new());
        for part in parts(name) {
            let mut rest = whole.iter();
            assert!(part.iter().all(|line| rest.any(|own| own == line)), "{name} has a stray or is out of order");
            union.extend(part);
        }
        whole.sort();
        union.sort();
        assert!(whole == union, "{name}: {} records became {}", whole.len(), union.len());
    }
    parts(&outputs[0]).map(|part| part.len()).collect()
}

fn check(bench: &Bench, count: u32) -> CheckReport {
    bench.workbench.check(&Draft { shard: Some(Shard { index: 0, count }), ..bench.draft.clone() })
}

fn writer(port: &str) -> Json {
    let name = port.replace('.', "_");
    json!({"id": format!("to_{name}"), "type": "write_file", "from": port, "path": format!("{name}.jsonl"), "special_keys": true})
}

/// Each keeps the fields `a`, `b` and `n`, and comes with its further port.
fn step(kind: usize, side: &str) -> (Json, Option<&'static str>) {
    let totals = |by: Json, set: Json| (json!({"type": "aggregate", "by": by, "set": set}), None);
    match kind {
        0 => (json!({"type": "filter", "where": "n % 3 != 0"}), Some("dropped")),
        1 => (json!({"type": "compute", "set": {"n": "n + 1"}}), None),
        2 => (json!({"type": "compute", "set": {"a": "n % 4"}}), None),
        3 => (json!({"type": "map_fields", "map": {"a": "b", "b": "a"}}), None),
        4 => (json!({"type": "dedupe", "key": ["a"]}), Some("duplicates")),
        5 => (json!({"type": "dedupe", "key": ["b", "a"], "keep": "last"}), Some("duplicates")),
        6 => (json!({"type": "dedupe"}), None),
        7 => totals(json!(["a"]), json!({"n": "sum(n)", "b": "first(b)"})),
        8 => totals(json!(["a", "b"]), json!({"n": "count()"})),
        9 => totals(json!(["$fileName"]), json!({"a": "last(a)", "b": "first(b)", "n": "sum(n)"})),
        10 => (json!({"type": "join", "with": side, "on": {"a": "b"}, "many": true, "kind": "inner"}), None),
        11 => (json!({"type": "fill_down", "fields": ["b"], "within": ["$fileName"]}), None),
        12 => (json!({"type": "sort", "by": [{"field": "n"}]}), None),
        _ => (json!({"type": "select_fields", "fields": ["n", "b", "a"]}), None),
    }
}

#[test]
fn the_shards_of_a_random_graph_give_its_records_or_are_refused() {
    let planned = (0..15usize, prop::collection::vec(any::<prop::sample::Index>(), 3), prop::bool::weighted(0.25));
    let key = || prop::sample::select(&["1", "1.0", "2", "20", "3.5", "3.50", "4", "-4", "null"][..]);
    let file = prop::collection::vec((key(), key(), 0..50), 1..7);
    let case = (prop::collection::vec(planned, 1..5), prop::collection::vec(file, 4), 2..4u32);
    let config = Config { cases: 120, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() };
    let (refused, keyed) = (Cell::new(0), Cell::new(0));
    let tried = TestRunner::new(config).run(&case, |(planned, files, count)| {
        let source = |id: &str| json!({"id": id, "type": "read_file", "path": format!("in/{id}*.jsonl")});
        let (mut steps, mut ports) = (vec![source("x"), source("y")], vec!["x".to_string(), "y".into()]);
        let (mut has_joined, mut sides) = (false, Vec::new());
        for (place, (kind, picks, merges)) in planned.into_iter().enumerate() {
            let [from, other, side] = [0, 1, 2].map(|pick| picks[pick].get(&ports).clone());
            // A second join would find the names that the first one added.
            let kind = if kind == 10 && std::mem::replace(&mut has_joined, true) { 0 } else { kind };
            let (mut step, port) = step(kind, &side);
            step["from"] = if merges && other != from { json!([from, other]) } else { json!(from) };
            step["id"] = format!("s{place}").into();
            sides.extend((kind == 10).then_some(side));
            ports.extend([format!("s{place}")].into_iter().chain(port.map(|port| format!("s{place}.{port}"))));
            steps.push(step);
        }
        steps.extend(ports.iter().map(|port| writer(port)));
        let bench = Bench::new(steps.into(), json!({}));
        for (name, records) in ["x1", "x2", "x3", "y1"].iter().zip(files) {
            let line = |(a, b, n): &(&str, &str, i32)| format!("{{\"a\":{a},\"b\":{b},\"n\":{n}}}\n");
            bench.write(&format!("in/{name}.jsonl"), records.iter().map(line).collect::<String>());
        }
        let report = check(&bench, count);
        let mut errors = report.problems.iter().filter(|problem| problem.severity == Severity::Error);
        prop_assert!(errors.all(|problem| problem.code == "unshardable"), "{:?}", report.problems);
        if report.has_errors() {
            refused.set(refused.get() + 1);
        } else {
            keyed.set(keyed.get() + u32::from(report.division.values().any(|how| how.contains("hash"))));
            compare(&bench, count, &ports.iter().map(|port| port.replace('.', "_")).collect::<Vec<_>>());
        }
        Ok(())
    });
    tried.unwrap();
    assert!((10..70).contains(&refused.get()) && keyed.get() > 20, "{refused:?} refused, {keyed:?} by key");
}

#[test]
fn a_large_file_is_dealt_in_chunks_and_a_small_one_record_by_record() {
    let bench = Bench::new(json!([{"id": "in", "type": "read_file", "path": "in.csv"}, writer("in")]), json!({}));
    let write = |records, note: &str| {
        bench.write(
            "in.csv",
            format!("n,note\n{}", (0..records).map(|n| format!("{n},\"{note}\n\"\n")).collect::<String>()),
        );
    };
    write(5_000, &"x".repeat(1_000));
    assert!(compare(&bench, 2, &["in".into()]).iter().all(|records| (2_000..3_000).contains(records)));
    assert!(lines(&bench, "in.part-0-of-2.jsonl")[1].contains("\"$recordId\":2,"), "neighbours stay together");
    write(7, "x");
    assert_eq!(compare(&bench, 2, &["in".into()]), [4, 3]);
    // A share of nothing replaces its old part, as the input is not empty.
    write(1, "x");
    assert_eq!(compare(&bench, 2, &["in".into()]), [1, 0]);
}

#[test]
fn a_part_keeps_the_ending_of_its_file() {
    let writers = ["a.b/out.csv.gz", "plain"].map(|path| json!({"type": "write_file", "path": path, "format": "csv"}));
    let bench = Bench::new(json!([{"type": "inline", "records": [{"n": 1}]}, writers[0], writers[1]]), json!({}));
    bench.write("a.b/other", "");
    run_shard(&bench, Some(Shard { index: 3, count: 16 }), &RunOptions::default());
    for name in ["a.b/out.part-03-of-16.csv.gz", "plain.part-03-of-16"] {
        assert!(bench.folder.path().join(name).exists(), "{name}");
    }
}

#[test]
fn the_check_says_how_a_source_is_divided_or_names_the_step_in_the_way() {
    let send =
        |more: Json, key: Json| json!({"type": "write_http", "connection": "sandbox", "upsert": more, "key": key});
    let (post, put) = (json!({"method": "POST", "url": "/n"}), |url: &str| json!({"method": "PUT", "url": url}));
    let counter = json!({"type": "script", "code": "let n = 0; const xform = (it) => ({...it, n: n++})"});
    let pure = json!({"type": "script", "code": "const xform = (it) => it"});
    let table = |mode: &str| json!({"type": "write_sql", "connection": "db", "table": "t", "mode": mode});
    let by = |fields: Json| json!({"type": "dedupe", "key": fields});
    let rename = json!({"type": "map_fields", "map": {"a": "id"}});
    let file = json!({"type": "read_file", "path": "in.csv"});
    let query = json!({"type": "read_sql", "connection": "db", "query": "SELECT 1"});
    let mark = json!({"type": "compute", "set": {"mark": "1"}});
    let maybe = json!({"type": "rules", "rules": [{"name": "r", "when": "b == \"1\"", "then": [{"set": {"c": "a"}}]}]});
    let list = |method: &str| json!({"type": "read_http", "connection": "sandbox", "method": method, "url": "/n"});
    let ask = json!({"type": "http_request", "connection": "sandbox", "method": "POST", "url": "/n", "into": "it"});
    let [collect, share] = ["collect", "share"].map(|name| {
        json!({"type": "template", "template": format!("transform-{name}-rest"),
            "properties": {"rest_system": "sandbox", "primary_key": "id", "share_dataset": "n"}})
    });
    for (steps, wanted) in [
        (json!([list("GET"), collect, mark, share]), "divided by a hash of `id`"),
        (json!([list("POST"), by(json!(["a"]))]), "s1: each shard would repeat its request"),
        (
            json!([file, ask, {"type": "load_records", "from": "s1", "with": "s2", "into": "all"}]),
            "s2: it leads to a side",
        ),
        (json!([file, pure, send(post.clone(), json!([]))]), "divided by position"),
        (json!([file, rename, send(put("/n/{{id}}"), json!([]))]), "divided by a hash of `a`"),
        (json!([file, by(json!(["a", "b"])), send(post.clone(), json!(["b"]))]), "divided by a hash of `b`"),
        (json!([file, by(json!(["$fileName", "a"]))]), "divided by file"),
        (json!([query, table("append")]), "s1: each shard may get its records in another order"),
        (json!([query, send(post.clone(), json!(["a"]))]), "divided by a hash of `a`"),
        (json!([query, mark, rename, mark, by(json!(["id"]))]), "divided by a hash of `a`"),
        (json!([query, pure, by(json!(["a"]))]), "s3: its key `a` is not in the source, but comes from `s2`"),
        (json!([file, maybe, by(json!(["c"]))]), "s3: its key `c` is not in the source"),
        (json!([file, by(json!(["a"])), by(json!(["b"]))]), "s3: it needs the records divided by `b`, and `s2`"),
        (json!([file, {"type": "detect_changes", "key": ["a", "b"]}, by(json!(["a"]))]), "s2: it needs the records"),
        (json!([file, counter]), "s2: what it makes of a record depends on other records"),
        (json!([file, {"type": "aggregate", "set": {"n": "count()"}}]), "s2: it has no key"),
        (json!([file, {"type": "pivot", "by": ["a"], "names_from": "b", "values_from": "b"}]), "s2: without `columns`"),
        (json!([file, send(put("/all"), json!([]))]), "s2: its requests may replace one another"),
        (
            json!([file, send(json!({"method": "POST", "url": "/n", "body": "{{a}}", "max_batch": 0}), json!(["a"]))]),
            "s2: one request",
        ),
        (json!([file, table("replace")]), "s2: each shard would delete"),
        (json!([file, table("upsert")]), "s2: an upsert needs `key`"),
        (
            json!([file, table("append"), {"type": "load_records", "from": "s1", "with": "s2", "into": "all"}]),
            "s2: it leads to a side",
        ),
    ] {
        let connections = json!({"sandbox": {"type": "sandbox"}, "db": {"type": "sql", "url": "sqlite:shop.db"}});
        let bench = Bench::new(steps, json!({"connections": connections}));
        bench.write("in.csv", "a,b\n1,2\n");
        assert!(!bench.workbench.check(&bench.draft).has_errors(), "{wanted}: {:?}", check(&bench, 1).problems);
        let report = check(&bench, 4);
        let told = |problem: &Problem| {
            problem.message.replace("this step cannot run in 4 shards", problem.step.as_deref().unwrap_or_default())
        };
        let refusal = report.problems.iter().find(|problem| problem.code == "unshardable").map(told);
        let found = refusal.unwrap_or_else(|| report.division["s1"].clone());
        assert!(found.starts_with(wanted), "`{found}` instead of `{wanted}`");
    }
}

#[test]
fn a_key_that_changes_behind_the_checks_back_ends_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shop.db");
    crate::databases::in_sqlite(&file, "CREATE TABLE t (a); INSERT INTO t VALUES (1), (2), (3), (4), (5), (6), (7)");
    let steps = json!([
        {"type": "read_sql", "connection": "db", "query": "SELECT a FROM t"},
        {"type": "map_fields", "map": {"a": "b"}},
        {"type": "dedupe", "key": ["a"]},
    ]);
    let db = json!({"type": "sql", "url": format!("sqlite:{}", file.display())});
    let bench = Bench::new(steps, json!({"connections": {"db": db}}));
    let failures = shards(2).filter_map(|shard| run_shard(&bench, shard, &RunOptions::default()).failure);
    assert_eq!(failures.map(|failure| failure.error).collect::<Vec<_>>(), ["Wrong shard"]);
}

#[test]
fn a_shard_keeps_to_its_part_of_a_connections_limits() {
    let alone = Mutex::new(());
    let endpoint = Endpoint::start(move |_| {
        let held = alone.try_lock();
        std::thread::sleep(Duration::from_millis(5));
        Reply::status(if held.is_ok() { 200 } else { 409 })
    });
    let send = |limit: Json| {
        let posting = json!({"upsert": {"method": "POST", "url": "/"}});
        let (bench, began) = (crate::http::sending(24, "", posting, endpoint.as_connection(limit)), Instant::now());
        let report = run_shard(&bench, Some(Shard { index: 0, count: 4 }), &RunOptions::default());
        assert_eq!(json!(report.steps["send"].outcomes), json!({"sent": 6}));
        began.elapsed()
    };
    send(json!({"max_in_flight": 4}));
    // A slow machine only makes it longer.
    assert!(send(json!({"max_in_flight": 1, "rate_limit": 40})) >= Duration::from_millis(400));
}
