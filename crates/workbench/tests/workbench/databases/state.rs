//! The run state in PostgreSQL and in SQLite: jobs, shards, locks and known records.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::scope;
use std::time::Duration;

use parking_lot::RwLock;
use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use super::server::{Server, wait_until};
use super::{Engine, try_sql};
use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;
use crate::shards::{run_shard, shards};

#[test]
fn state_in_a_folder() {
    suite(None);
}

#[test]
fn state_on_a_server() {
    let server = Server::create(Engine::Postgres);
    let url = server.url("shop");
    suite(Some(&url));
    let schemas = try_sql(
        &url,
        "SELECT DISTINCT schemaname FROM pg_tables WHERE tableowner = 'analyst' \
                                 AND schemaname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1",
    );
    assert_eq!(schemas.unwrap(), ["pipewright_development", "pipewright_test"]);
    a_run_that_loses_its_lock_stops_and_repeats_nothing(&url);
    let mut server = super::cuts::a_state_that_is_cut_off_stops_the_posts_and_a_resume_repeats_none(server);

    let refusal = |url: &str| {
        let report =
            posting(Some(url), "refused", &Endpoint::start(|_| Reply::status(201))).run(&RunOptions::default());
        assert!(report.status == Status::Refused && !format!("{report:?}").contains("canary"), "{report:?}");
        report.failure.unwrap().reason
    };
    assert!(refusal(&url.replace("4417", "4418")).contains("password authentication failed"));
    assert!(refusal(&url.replace("postgres:", "mysql:")).contains("must start with `postgres://`"));
    server.stop();
    assert!(refusal(&url).contains(&format!("127.0.0.1:{}/shop", server.port)));
}

fn suite(state: Option<&str>) {
    a_job_is_done_once_however_often_its_shards_are_run(state);
    runs_that_would_share_records_keep_apart(state);
    known_keys_outlast_a_change_in_the_number_of_shards(state);
    a_rotated_token_is_shared(state);
    super::retries::an_append_that_was_committed_is_not_repeated_unasked(state);
    super::retries::the_shards_of_a_job_must_divide_the_same_input_in_the_same_way(state);
    super::retries::shards_without_a_job_must_agree_within_a_round(state);
    crate::sharing::shards_and_other_pipelines_see_one_share_dataset(state);
}

pub fn bench(state: Option<&str>, name: &str, steps: Json, top: Json) -> Bench {
    let mut bench = Bench::new(steps, top);
    (bench.draft.state, bench.draft.name) = (state.map(Into::into), Some(name.into()));
    bench
}

pub fn posting(state: Option<&str>, name: &str, endpoint: &Endpoint) -> Bench {
    let steps = json!([
        {"type": "inline", "records": (0..60).map(|n| json!({"n": n})).collect::<Vec<_>>()},
        {"type": "write_http", "connection": "api", "key": ["n"], "concurrency": 1,
         "upsert": {"method": "POST", "url": "/n", "body": "{{n}}"}},
    ]);
    bench(state, name, steps, endpoint.as_connection(json!({})))
}

pub fn job(id: &str) -> RunOptions {
    RunOptions { unattended: Unattended { job: Some(id.into()), ..Unattended::default() }, ..RunOptions::default() }
}

pub fn posted(endpoint: &Endpoint) -> Vec<u32> {
    let mut posted: Vec<u32> = endpoint.received().iter().map(|request| request.body.parse().unwrap()).collect();
    posted.sort();
    posted
}

fn a_job_is_done_once_however_often_its_shards_are_run(state: Option<&str>) {
    let refuses = Arc::new(AtomicBool::new(true));
    let told = refuses.clone();
    let endpoint = Endpoint::start(move |request| {
        Reply::status(if request.body == "30" && told.load(Ordering::SeqCst) { 400 } else { 201 })
    });
    let mut bench = posting(state, "job", &endpoint);
    // They start together, on a database that has no tables yet.
    let all = |bench: &Bench, options: &RunOptions| {
        let ended = scope(|scope| {
            let runs: Vec<_> = shards(4).map(|shard| scope.spawn(move || run_shard(bench, shard, options))).collect();
            runs.into_iter().map(|run| run.join().unwrap()).collect::<Vec<_>>()
        });
        ended.into_iter().filter_map(|report| report.failure).collect::<Vec<_>>()
    };
    assert_eq!(all(&bench, &job("monday")).iter().map(|it| it.record_id).collect::<Vec<_>>(), [Some(31)]);
    let kept = |shard| {
        let draft = Draft { shard, ..bench.draft.clone() };
        let run = bench.workbench.history(&draft).unwrap().run(None).unwrap().id;
        bench.workbench.troubles(&draft, run, 0, 9).unwrap().into_iter().map(|trouble| trouble.record)
    };
    assert_eq!(shards(4).flat_map(kept).collect::<Vec<_>>(), [r#"{"n":30}"#]);

    let refusal = |shard, options| run_shard(&bench, shard, &options).failure.unwrap().reason;
    assert!(refusal(None, RunOptions::default()).contains("that this run would post again"));
    assert!(refusal(shards(2).next().unwrap(), job("monday")).contains("has run as shard"));

    refuses.store(false, Ordering::SeqCst);
    for _ in 0..2 {
        assert_eq!(all(&bench, &job("monday")), []);
        assert_eq!(posted(&endpoint), (0..=30).chain(30..60).collect::<Vec<_>>());
    }
    assert_eq!((all(&bench, &job("tuesday")), posted(&endpoint).len()), (vec![], 121));
    assert_eq!((all(&bench, &job("monday")), posted(&endpoint).len()), (vec![], 121));
    bench.draft.environment = Environment::Test;
    assert_eq!((all(&bench, &job("monday")), posted(&endpoint).len()), (vec![], 181));
}

fn runs_that_would_share_records_keep_apart(state: Option<&str>) {
    let gate = Arc::new(RwLock::new(()));
    let (shut, told) = (gate.write(), gate.clone());
    let is_first = AtomicBool::new(true);
    let endpoint = Endpoint::start(move |_| {
        let _passed = is_first.swap(false, Ordering::SeqCst).then(|| told.read());
        Reply::status(201)
    });
    let bench = posting(state, "apart", &endpoint);
    let status = |shard: &str| run_shard(&bench, shard.parse().ok(), &RunOptions::default());
    scope(|scope| {
        let first = scope.spawn(|| status("0/2").status);
        wait_until("the first run sends", || !endpoint.received().is_empty());
        let rivals = ["0/2", "2/3", "whole"].map(|shard| scope.spawn(move || status(shard).failure));
        let (rivals, sibling) = (rivals.map(|rival| rival.join().unwrap()), status("1/2").status);
        drop(shut);
        assert!(
            rivals.iter().all(|it| it.as_ref().is_some_and(|it| it.reason.contains("already running"))),
            "{rivals:?}"
        );
        assert_eq!([first.join().unwrap(), sibling, status("whole").status], [Status::Succeeded; 3]);
    });
}

fn known_keys_outlast_a_change_in_the_number_of_shards(state: Option<&str>) {
    let endpoint = Endpoint::start(|_| Reply::status(200));
    let steps = json!([
        {"type": "read_file", "path": "in.csv", "columns": {"No": "integer", "v": "integer"}, "on_error": "discard"},
        {"type": "map_fields", "map": {"No": "id"}},
        {"type": "detect_changes", "key": ["id"], "deletes": true, "on_error": "discard"},
        {"type": "write_http", "connection": "api",
         "upsert": {"method": "PUT", "url": "/{{id}}"}, "delete": {"method": "DELETE", "url": "/{{id}}"}},
    ]);
    let bench = bench(state, "known", steps, endpoint.as_connection(json!({})));
    let mut input = format!("No,v\n{}", (100..160).map(|n| format!("{n},1\n")).collect::<String>());
    let mut sent = |count, from: &str, to: &str| {
        input = input.replace(from, to);
        bench.write("in.csv", &input);
        let before = endpoint.lines().len();
        shards(count).for_each(|shard| assert_eq!(run_shard(&bench, shard, &RunOptions::default()).failure, None));
        endpoint.lines().split_off(before)
    };
    assert_eq!(sent(3, "", "").len(), 60);
    assert_eq!(sent(2, "107,1", "107,2"), ["PUT /107"]);
    assert_eq!(sent(1, "", ""), [""; 0]);
    assert_eq!(sent(4, "111,1\n", ""), ["DELETE /111"]);
    // Whichever shard gets the record with the bad key, the one that knows its real key must hold back.
    assert_eq!(sent(4, "120,1", "12o,1"), [""; 0]);
    assert_eq!(sent(4, "12o,1", ",1"), [""; 0]);
    assert_eq!(sent(3, "\n,1", ""), ["DELETE /120"]);

    // A run that fails leaves it open what the API has, also for a dry run and for other shards.
    bench.write("in.csv", "No,v\n107,3\n");
    assert_eq!(bench.run(&RunOptions::default()).failure.unwrap().error, "Too many deletes");
    bench.write("in.csv", &input);
    let dry = bench.run(&RunOptions { dry_run: true, ..RunOptions::default() });
    assert_eq!(dry.steps["s3"].outputs["main"], 1, "{dry:?}");
    let before = endpoint.lines().len();
    shards(2).for_each(|shard| assert_eq!(run_shard(&bench, shard, &RunOptions::default()).failure, None));
    assert_eq!(endpoint.lines()[before..], ["PUT /107"]);
}

fn a_rotated_token_is_shared(state: Option<&str>) {
    let issued = AtomicUsize::new(0);
    let endpoint = Endpoint::start(move |request| {
        let last = issued.load(Ordering::SeqCst);
        match &*request.line {
            "POST /token" if last > 0 && !request.body.ends_with(&format!("=rotated-{last}")) => Reply::status(400),
            "POST /token" => {
                issued.store(last + 1, Ordering::SeqCst);
                let answer = json!({"access_token": "access", "refresh_token": format!("rotated-{}", last + 1)});
                Reply::With(200, String::new(), answer.to_string())
            }
            _ => Reply::status(200),
        }
    });
    let auth = json!({"type": "oauth2", "token_url": format!("{}/token", endpoint.url), "client_id": "app", "refresh_token": "${secret:TOKEN}"});
    let steps = json!([
        {"type": "inline", "records": [{"n": 1}, {"n": 2}, {"n": 3}]},
        {"type": "write_http", "connection": "api", "upsert": {"method": "POST", "url": "/n"}},
    ]);
    let bench = &bench(state, "token", steps, endpoint.as_connection(json!({"auth": auth})));
    scope(|scope| {
        for shard in shards(3) {
            scope.spawn(move || assert_eq!(run_shard(bench, shard, &RunOptions::default()).failure, None));
        }
    });
    assert_eq!(endpoint.lines().iter().filter(|line| *line == "POST /token").count(), 3);
}

fn a_run_that_loses_its_lock_stops_and_repeats_nothing(url: &str) {
    let own_url = url.to_string();
    let endpoint = Endpoint::start(move |request| {
        if request.body == "20" {
            let holders = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'";
            try_sql(&own_url, holders).unwrap();
            std::thread::sleep(Duration::from_millis(100));
        }
        Reply::status(201)
    });
    let bench = posting(Some(url), "lost", &endpoint);
    assert_eq!(bench.run(&job("night")).status, Status::Failed);
    assert_eq!(posted(&endpoint), (0..=20).collect::<Vec<_>>());
    assert_eq!(bench.run(&job("night")).failure.unwrap().error, "Records in doubt");
    assert_eq!(posted(&endpoint), (0..60).collect::<Vec<_>>());

    // A run that is writing nothing to the state finds out too.
    let steps = json!([
        {"type": "inline", "records": [{}]},
        {"type": "script", "code": "const xform = () => { for (;;) {} }", "time_limit": 100},
    ]);
    let idle = self::bench(Some(url), "idle", steps, json!({}));
    let cut =
        |_: &Progress| _ = try_sql(url, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
    let report = idle.workbench.run(&idle.draft, &RunOptions::default(), &Cancel::default(), &cut);
    assert!(report.status == Status::Failed && report.failure.unwrap().reason.contains("lock was lost"));
}
