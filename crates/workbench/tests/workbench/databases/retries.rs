//! Runs that go on with earlier ones, and would repeat or miss records if nothing stopped them.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_workbench::*;
use serde_json::json;

use super::in_sqlite;
use super::state::{bench, job};
use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;
use crate::shards::run_shard;

pub fn an_append_that_was_committed_is_not_repeated_unasked(state: Option<&str>) {
    // A folder in the place of the output file fails the run after the table's commit.
    let obstacle = Arc::new(Mutex::new(None::<PathBuf>));
    let told = obstacle.clone();
    let endpoint = Endpoint::start(move |_| {
        told.lock().take().inspect(|path| fs::create_dir_all(path.join("inner")).unwrap());
        Reply::status(200)
    });
    let steps = json!([
        {"type": "inline", "records": [{"n": 1}, {"n": 2}]},
        {"type": "write_http", "connection": "api", "upsert": {"method": "PUT", "url": "/{{n}}"}},
        {"type": "write_sql", "from": "s1", "connection": "db", "table": "latest", "mode": "replace"},
        {"type": "write_file", "from": "s1", "path": "out.jsonl"},
        {"type": "write_sql", "from": "s1", "connection": "db", "table": "log"},
    ]);
    let mut top = endpoint.as_connection(json!({}));
    top["connections"]["db"] = json!({"type": "sql", "url": "sqlite:shop.db"});
    let bench = bench(state, "append", steps, top);
    let (file, output) = (bench.folder.path().join("shop.db"), bench.folder.path().join("out.jsonl"));
    in_sqlite(&file, "CREATE TABLE latest (n); CREATE TABLE log (n)");
    let run = |options: RunOptions| {
        let error = bench.run(&options).failure.map(|failure| failure.error).unwrap_or_default();
        format!("{} {error}", in_sqlite(&file, "SELECT count(*) FROM log")[0])
    };
    let choosing = |in_doubt, options| RunOptions { recovery: Recovery { in_doubt, ..Recovery::default() }, ..options };
    let recovering = |recovery| RunOptions { recovery, ..RunOptions::default() };

    *obstacle.lock() = Some(output.clone());
    assert_eq!(bench.run(&job("monday")).status, Status::Failed);
    fs::remove_dir_all(&output).unwrap();
    assert_eq!(run(job("monday")), "2 Records in doubt");
    assert_eq!(run(choosing(Some(InDoubt::Skip), RunOptions::default())), "2 Unfinished run");
    assert_eq!(run(choosing(Some(InDoubt::Skip), job("monday"))), "2 ");
    assert_eq!(bench.read("out.jsonl").unwrap().lines().count(), 2);

    assert_eq!(run(RunOptions::default()), "4 ");
    let resend = Some(bench.workbench.history(&bench.draft).unwrap().run(None).unwrap().id);
    assert_eq!(run(recovering(Recovery { resend, ..Recovery::default() })), "4 Records in doubt");
    let resume = Recovery { resume: true, ..Recovery::default() };
    assert_eq!(run(recovering(resume)), "4 Records in doubt");
    assert_eq!(run(recovering(Recovery { in_doubt: Some(InDoubt::Resend), ..resume })), "6 ");

    // A run that ends before its commit leaves nothing to ask about.
    in_sqlite(&file, "CREATE TRIGGER no BEFORE INSERT ON log BEGIN SELECT RAISE(ABORT, 'closed'); END");
    assert_eq!(bench.run(&job("tuesday")).status, Status::Failed);
    in_sqlite(&file, "DROP TRIGGER no");
    assert_eq!(run(job("tuesday")), "8 ");
}

pub fn the_shards_of_a_job_must_divide_the_same_input_in_the_same_way(state: Option<&str>) {
    let read = json!({"type": "read_file", "path": "in.csv"});
    let by_place = bench(state, "divided", json!([read]), json!({}));
    let mut by_key = bench(state, "divided", json!([read, {"type": "dedupe", "key": ["n"]}]), json!({}));
    by_key.draft.folder = by_place.draft.folder.clone();
    let run = |bench: &Bench, input: &str, id: &str, shard: &str| {
        by_place.write("in.csv", input);
        run_shard(bench, shard.parse().ok(), &job(id)).failure.map(|failure| failure.reason).unwrap_or_default()
    };
    let (first, turned) = ("n\n1\n2\n", "n\n2\n1\n");
    assert_eq!(run(&by_place, first, "monday", "0/2"), "");
    assert!(run(&by_place, turned, "monday", "1/2").starts_with("the input has changed since run"));
    assert_eq!(run_shard(&by_place, "1/2".parse().ok(), &job("monday")).failure.unwrap().error, "Shards differ");
    assert!(run(&by_key, first, "monday", "1/2").starts_with("the pipeline has changed since run"));
    assert_eq!(run(&by_place, first, "monday", "1/2"), "");
    assert_eq!([run(&by_key, first, "tuesday", "0/2"), run(&by_key, turned, "tuesday", "1/2")], [""; 2]);
}

pub fn shards_without_a_job_must_agree_within_a_round(state: Option<&str>) {
    let bench = bench(state, "rounds", json!([{"type": "read_file", "path": "in.csv"}]), json!({}));
    let run = |input: u32, shard: &str, fresh| {
        bench.write("in.csv", format!("n\n{input}\n0\n"));
        let options = RunOptions { recovery: Recovery { fresh, ..Recovery::default() }, ..RunOptions::default() };
        run_shard(&bench, shard.parse().ok(), &options).failure.map(|failure| failure.error).unwrap_or_default()
    };
    assert_eq!([run(1, "0/2", false), run(1, "1/2", false), run(2, "1/2", false)], [""; 3]);
    assert_eq!(run(3, "0/2", false), "Shards differ");
    assert_eq!([run(3, "0/2", true), run(3, "1/2", false)], [""; 2]);
}
