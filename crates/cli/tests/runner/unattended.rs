//! The runner as a scheduler meets it.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::endpoint::{Endpoint, Reply};
use crate::{command, dividing, pipewright, project};

fn entries(log: &str) -> Vec<Json> {
    log.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

/// Posts six records, two at a time, to an API that takes this long over the first two.
fn slow_api(delay: Duration) -> (Endpoint, TempDir) {
    let endpoint = Endpoint::start(move |request| {
        std::thread::sleep(delay * u32::from(*request.body < *"2"));
        Reply::status(201)
    });
    let (folder, mut pipeline) = (project(json!([])), endpoint.as_connection(json!({})));
    pipeline["version"] = 1.into();
    pipeline["steps"] = json!([
        {"id": "in", "type": "inline", "records": (0..6).map(|n| json!({"n": n})).collect::<Vec<_>>()},
        {"id": "send", "type": "write_http", "connection": "api", "key": ["n"], "concurrency": 2,
         "upsert": {"method": "POST", "url": "/n", "body": "{{n}}"}},
    ]);
    fs::write(folder.path().join("job/p.pipeline.json"), pipeline.to_string()).unwrap();
    (endpoint, folder)
}

#[test]
fn in_a_json_log_every_line_is_an_object() {
    let mut steps = dividing("8 / qty", "-");
    steps.as_array_mut().unwrap().insert(1, json!({"id": "say", "type": "log", "message": "\"two\\nlines\""}));
    let folder = project(steps);
    let log = entries(&pipewright(&folder, "run", &["--log-format", "json", "--job", "j1", "--shard", "1/2"]).err);
    let events: Vec<_> =
        log.iter().map(|entry| format!("{} {}", entry["level"], entry["event"]).replace('"', "")).collect();
    assert_eq!(events, ["info start", "info log", "error failure", "error end"]);
    assert_eq!(json!([log[1]["message"], log[1]["record"], log[2]["step"]]), json!(["two\nlines", 2, "share"]));
    assert_eq!(json!([log[3]["status"], log[3]["job"], log[3]["shard"]]), json!(["failed", "j1", "1/2"]));
    assert!(log[3]["steps"]["read"]["seconds"].as_f64().unwrap() > 0.0);

    for mistake in [["--shard", "2/2"], ["--param", "input=none.csv"], ["--report", "no/where"], ["--job", ""]] {
        let ran = pipewright(&folder, "run", &[&mistake[..], &["--log-format", "json"]].concat());
        assert!(ran.code == Some(2) && entries(&ran.err).iter().any(|entry| entry["level"] == "error"), "{}", ran.err);
    }
}

#[cfg(unix)]
#[test]
fn after_sigterm_nothing_is_in_doubt_and_the_same_command_goes_on() {
    let (endpoint, folder) = slow_api(Duration::from_millis(2_500));
    let mut runner = command(folder.path(), "run", &["--job", "night"]).stderr(Stdio::null()).spawn().unwrap();
    while endpoint.received().len() < 2 {
        assert_eq!(runner.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    (0..2).for_each(|_| _ = Command::new("kill").arg(runner.id().to_string()).status().unwrap());
    assert_eq!((runner.wait().unwrap().code(), endpoint.received().len()), (Some(1), 2));
    for _ in 0..2 {
        let ran = pipewright(&folder, "run", &["--job", "night"]);
        assert_eq!((ran.code, endpoint.received().len()), (Some(0), 6), "{}", ran.err);
    }
}

#[test]
fn a_timeout_fails_the_run_and_the_next_job_starts_afresh() {
    let (_endpoint, folder) = slow_api(Duration::from_secs(2));
    let ran = pipewright(&folder, "run", &["--job", "1", "--timeout", "1", "--report", "-"]);
    let report: Json = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(json!([ran.code, report["status"], report["failure"]["error"]]), json!([1, "failed", "Timed out"]));
    let next = pipewright(&folder, "run", &["--job", "2"]);
    assert!(next.code == Some(0) && next.err.contains("6 sent") && next.err.contains("afresh"), "{}", next.err);
    assert_eq!(pipewright(&folder, "run", &["--job", "1"]).code, Some(2));
}

#[test]
fn too_many_rejected_records_leave_the_old_output() {
    let mut steps = dividing("8 / qty", "out.jsonl");
    steps[1]["on_error"] = "discard".into();
    let folder = project(steps);
    for (most, is_within) in [("0", false), ("1", true), ("49.9%", false), ("50%", true)] {
        fs::write(folder.path().join("job/out.jsonl"), "old").unwrap();
        let ran = pipewright(&folder, "run", &["--max-rejected", most]);
        let is_replaced = fs::read_to_string(folder.path().join("job/out.jsonl")).unwrap() != "old";
        assert_eq!((ran.code, is_replaced), (Some(i32::from(!is_within)), is_within), "{most}: {}", ran.err);
    }
}

#[test]
fn the_password_of_the_state_is_never_shown() {
    let folder = project(dividing("qty", "-"));
    let url = "postgres://me:canary@127.0.0.1:port/db";
    for args in [&["--state", url][..], &[url], &["--help"], &["--state", "host=db password=canary"], &[]] {
        let output = command(folder.path(), "run", args).env("PIPEWRIGHT_STATE", url).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!said.contains("canary") && output.status.success() == (args == ["--help"]), "{said}");
    }
}

#[test]
fn completions_know_the_options() {
    let output = Command::new(env!("CARGO_BIN_EXE_pipewright")).args(["completions", "bash"]).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("--max-rejected"));
}
