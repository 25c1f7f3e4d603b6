//! Many records through an API that misbehaves, while the runner is killed and resumed.

use std::collections::HashSet;
use std::fs;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::{command, pipewright, project};

const RECORDS: usize = 50_000;
const KILLS: usize = 20;

struct Api {
    /// How often each record was applied.
    applied: Vec<u32>,
    total: usize,
    idempotency_keys: HashSet<String>,
    dice: fastrand::Rng,
}

/// Gives how often each record was applied, and which records the last run lists.
fn send_through_faults(idempotency_header: Option<&str>) -> (Vec<u32>, HashSet<usize>) {
    let dice = fastrand::Rng::with_seed(5);
    let api = Arc::new(Mutex::new(Api { applied: vec![0; RECORDS], total: 0, idempotency_keys: HashSet::new(), dice }));
    let served = api.clone();
    let endpoint = Endpoint::start(move |request| {
        let mut api = served.lock().unwrap();
        let throw = api.dice.u32(..10_000);
        match throw {
            0..100 => return Reply::With(429, "retry-after: 0\r\n".into(), String::new()),
            100..200 => return Reply::With(503, "retry-after: 0\r\n".into(), String::new()),
            200..220 => return Reply::HangUp,
            _ => {}
        }
        if request.header("idempotency-key").is_none_or(|key| api.idempotency_keys.insert(key.into())) {
            api.applied[request.body.parse::<usize>().unwrap()] += 1;
            api.total += 1;
        }
        drop(api);
        match throw {
            220..240 => return Reply::HangUp,
            240..243 => std::thread::sleep(Duration::from_millis(1_500)),
            _ => {}
        }
        Reply::status(201)
    });

    let folder = project(json!([]));
    let upsert = json!({"method": "POST", "url": "/n", "body": "{{n}}", "idempotency_header": idempotency_header});
    let mut pipeline = endpoint.as_connection(json!({"timeout": 1, "retries": 20}));
    pipeline["version"] = 1.into();
    pipeline["steps"] = json!([
        {"id": "read", "type": "read_file", "path": "in.csv", "columns": {"n": "integer"}},
        {"id": "send", "type": "write_http", "connection": "api", "key": ["n"], "concurrency": 32, "on_error": "discard", "upsert": upsert},
    ]);
    fs::write(folder.path().join("job/p.pipeline.json"), pipeline.to_string()).unwrap();
    fs::write(
        folder.path().join("job/in.csv"),
        format!("n\n{}", (0..RECORDS).map(|n| format!("{n}\n")).collect::<String>()),
    )
    .unwrap();

    for kill in 1..=KILLS {
        let args: &[&str] = if kill == 1 { &[] } else { &["--resume"] };
        let mut runner = command(folder.path(), "run", args).stderr(Stdio::null()).spawn().unwrap();
        while api.lock().unwrap().total < kill * RECORDS / (KILLS + 2) {
            assert_eq!(runner.try_wait().unwrap(), None, "the runner ended before kill {kill}");
            std::thread::sleep(Duration::from_millis(1));
        }
        runner.kill().unwrap();
        runner.wait().unwrap();
    }
    let last = pipewright(&folder, "run", &["--resume"]);
    assert_eq!(last.code, Some(0), "{}", last.err);

    let mut show = std::process::Command::new(env!("CARGO_BIN_EXE_pipewright"));
    let shown = show.current_dir(&folder).args(["runs", "show", "job/p.pipeline.json", "--json"]).output().unwrap();
    let listed = String::from_utf8(shown.stdout).unwrap();
    let listed = listed.lines().skip(1).map(|line| serde_json::from_str::<Json>(line).unwrap());
    let listed = listed.inspect(|trouble| assert_eq!(trouble["error"], "Request in doubt"));
    let applied = api.lock().unwrap().applied.clone();
    (applied, listed.map(|trouble| trouble["record_id"].as_u64().unwrap() as usize - 1).collect())
}

#[test]
fn with_an_idempotency_header_every_record_is_applied_once() {
    let (applied, listed) = send_through_faults(Some("Idempotency-Key"));
    assert_eq!((applied.iter().position(|times| *times != 1), listed.len()), (None, 0));
}

#[test]
fn log_rows_that_a_kill_undoes_with_a_load_are_written_by_the_next_run() {
    let ((reached, is_reached), is_first) = (std::sync::mpsc::channel(), Mutex::new(true));
    let endpoint = Endpoint::start(move |request| {
        if request.line == "PUT /3" && std::mem::take(&mut *is_first.lock().unwrap()) {
            // Time for the ledger to take the first two, so that they are not sent and logged again.
            std::thread::sleep(Duration::from_millis(300));
            reached.send(()).unwrap();
            std::thread::park();
        }
        Reply::status(200)
    });
    let (folder, mut pipeline) = (project(json!([])), endpoint.as_connection(json!({})));
    let upsert = json!({"method": "PUT", "url": "/{{n}}", "finalize": {"connection": "db", "log_table": "sent"}});
    pipeline["version"] = 1.into();
    pipeline["connections"]["db"] = json!({"type": "sql", "url": "sqlite:data.db"});
    let mut run = |steps: Json| {
        pipeline["steps"] = steps;
        fs::write(folder.path().join("job/p.pipeline.json"), pipeline.to_string()).unwrap();
        command(folder.path(), "run", &[])
    };
    let mut sending = run(json!([
        {"id": "read", "type": "inline", "records": [{"n": 1}, {"n": 2}, {"n": 3}]},
        {"id": "load", "type": "write_sql", "connection": "db", "table": "t", "create": true, "mode": "replace"},
        {"id": "send", "type": "write_http", "connection": "api", "concurrency": 1, "upsert": upsert},
    ]));
    let mut runner = sending.stderr(Stdio::null()).spawn().unwrap();
    is_reached.recv_timeout(Duration::from_secs(60)).unwrap();
    runner.kill().unwrap();
    runner.wait().unwrap();
    for _ in 0..2 {
        assert_eq!(pipewright(&folder, "run", &["--resume"]).code, Some(0));
    }

    let mut reading = run(json!([
        {"id": "read", "type": "read_sql", "connection": "db", "query": "SELECT url FROM sent"},
        {"id": "out", "type": "write_file", "path": "-", "format": "csv"},
    ]));
    let logged = String::from_utf8(reading.output().unwrap().stdout).unwrap();
    assert_eq!(
        Vec::from_iter(logged.lines().skip(1).map(|url| url.replace(&endpoint.url, "PUT "))),
        ["PUT /1", "PUT /2", "PUT /3"]
    );
}

#[test]
fn without_one_none_is_applied_twice_and_every_doubtful_record_is_listed() {
    let (applied, listed) = send_through_faults(None);
    let missing: HashSet<usize> = (0..RECORDS).filter(|record| applied[*record] == 0).collect();
    assert_eq!(applied.iter().position(|times| *times > 1), None);
    assert!(!missing.is_empty() && missing.is_subset(&listed), "{} missing, {} listed", missing.len(), listed.len());
    assert!(listed.len() < RECORDS / 10, "{} are in doubt", listed.len());
}
