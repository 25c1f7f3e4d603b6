//! The machine lets a run down. Each time the message is clear, earlier output is whole, and the next run puts it right.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::endpoint::{Endpoint, Reply};
use crate::{Ran, command, pipewright, project};

const EARLIER: &str = "the output of an earlier run\n";

fn numbers(count: usize) -> String {
    std::iter::once("n\n".into()).chain((0..count).map(|n| format!("{n}\n"))).collect()
}

/// Copies `count` records to `out.csv`, which exists.
fn copying(count: usize) -> TempDir {
    let folder = project(json!([
        {"id": "read", "type": "read_file", "path": "${input}", "format": "csv"},
        {"id": "write", "type": "write_file", "path": "out.csv"},
    ]));
    fs::write(folder.path().join("job/in.csv"), numbers(count)).unwrap();
    fs::write(folder.path().join("job/out.csv"), EARLIER).unwrap();
    folder
}

fn output(folder: &TempDir) -> String {
    fs::read_to_string(folder.path().join("job/out.csv")).unwrap()
}

fn drafts(folder: &TempDir) -> usize {
    let names = folder.path().join("job").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().ends_with(".tmp")).count()
}

/// Runs a shell line, in which `run` runs the pipeline.
pub fn in_shell(folder: &TempDir, line: &str) -> Ran {
    let script = format!("run() {{ \"$0\" run job/p.pipeline.json \"$@\"; }}; {line}");
    let mut shell = Command::new("sh");
    let ended = shell.args(["-c", &script, env!("CARGO_BIN_EXE_pipewright")]).current_dir(folder).output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into();
    Ran { code: ended.status.code(), out: text(ended.stdout), err: text(ended.stderr) }
}

/// The same words, however the terminal's width has broken the lines.
pub fn assert_failed(ran: &Ran, said: &str) {
    let words: Vec<&str> = ran.err.split_whitespace().filter(|word| *word != "│").collect();
    assert!(matches!(ran.code, Some(1 | 2)) && words.join(" ").contains(said), "{said}: {:?} {}", ran.code, ran.err);
}

#[test]
fn a_kill_at_any_moment_leaves_the_earlier_file_and_the_next_run_tidies_up() {
    let (folder, input, mut dice) = (copying(0), numbers(200_000), fastrand::Rng::with_seed(3));
    for length in std::iter::repeat_with(|| dice.usize(..input.len())).take(7).chain([input.len()]) {
        let mut runner = command(folder.path(), "run", &["--param", "input=-"]);
        let mut runner = runner.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        // A pipe holds little, so the runner has read nearly this far.
        runner.stdin.as_mut().unwrap().write_all(&input.as_bytes()[..length]).unwrap();
        runner.kill().unwrap();
        runner.wait().unwrap();
        assert_eq!(output(&folder), EARLIER);
    }
    assert_eq!(drafts(&folder), 1);
    fs::write(folder.path().join("job/in.csv"), &input).unwrap();
    assert_eq!(pipewright(&folder, "run", &[]).code, Some(0));
    assert_eq!((output(&folder) == input, drafts(&folder)), (true, 0));
}

#[test]
fn an_output_that_cannot_grow_leaves_the_earlier_file() {
    let folder = copying(300_000);
    assert_failed(&in_shell(&folder, "ulimit -f 1000; run"), "out.csv cannot be written");
    assert_eq!((&*output(&folder), drafts(&folder)), (EARLIER, 0));
    assert_eq!(pipewright(&folder, "run", &["--resume"]).code, Some(0));
    assert!(output(&folder) == numbers(300_000));
}

#[test]
fn a_read_only_output_is_named_and_kept() {
    let folder = copying(3);
    fs::set_permissions(folder.path().join("job/out.csv"), fs::Permissions::from_mode(0o444)).unwrap();
    assert_failed(&pipewright(&folder, "run", &[]), "out.csv cannot be written: it is read-only");
    assert_eq!(output(&folder), EARLIER);
}

#[test]
fn a_closed_pipe_fails_the_run_and_replaces_no_file() {
    let folder = project(json!([
        {"id": "read", "type": "read_file", "path": "in.csv"},
        {"id": "show", "type": "write_file", "path": "-", "format": "jsonl"},
        {"id": "keep", "type": "write_file", "path": "out.csv"},
    ]));
    fs::write(folder.path().join("job/in.csv"), numbers(200_000)).unwrap();
    fs::write(folder.path().join("job/out.csv"), EARLIER).unwrap();
    let mut runner = command(folder.path(), "run", &[]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(runner.stdout.take().unwrap()).lines().next().unwrap().unwrap(), r#"{"n":"0"}"#);
    let ended = runner.wait_with_output().unwrap();
    let ran = Ran { code: ended.status.code(), out: String::new(), err: String::from_utf8(ended.stderr).unwrap() };
    assert_failed(&ran, "the program that was reading it has closed it");
    assert_eq!(output(&folder), EARLIER);
}

fn posting(endpoint: &Endpoint, count: usize) -> TempDir {
    let mut pipeline: Json = endpoint.as_connection(json!({"retries": 1}));
    pipeline["version"] = 1.into();
    pipeline["steps"] = json!([
        {"id": "read", "type": "read_file", "path": "in.csv"},
        {"id": "send", "type": "write_http", "connection": "api", "upsert": {"method": "POST", "url": "/n", "body": "{{n}}"}},
    ]);
    let folder = copying(count);
    fs::write(folder.path().join("job/p.pipeline.json"), pipeline.to_string()).unwrap();
    folder
}

fn posted(endpoint: &Endpoint) -> Vec<usize> {
    let mut posted: Vec<usize> =
        endpoint.received().iter().map(|it| it.body.trim_matches('"').parse().unwrap()).collect();
    posted.sort();
    posted
}

#[test]
fn a_ledger_that_cannot_grow_stops_the_posts_and_a_resume_repeats_none() {
    let endpoint = Endpoint::start(|_| Reply::status(201));
    let folder = posting(&endpoint, 2_000);
    assert_failed(&in_shell(&folder, "ulimit -f 1000; run"), "run state");
    assert!((1..2_000).contains(&posted(&endpoint).len()));
    let resumed = pipewright(&folder, "run", &["--resume", "--in-doubt", "skip"]);
    assert_eq!(resumed.code, Some(0), "{}", resumed.err);
    assert_eq!(posted(&endpoint), Vec::from_iter(0..2_000));
}

#[test]
fn an_api_that_goes_away_fails_the_run_and_a_resume_repeats_nothing() {
    let answers_left = Arc::new(AtomicUsize::new(100));
    let left = answers_left.clone();
    let endpoint = Endpoint::start(move |_| {
        let is_up = left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).is_ok();
        if is_up { Reply::status(201) } else { Reply::HangUp }
    });
    let folder = posting(&endpoint, 300);
    assert_failed(&pipewright(&folder, "run", &[]), "got no answer");
    answers_left.store(usize::MAX, Ordering::SeqCst);
    assert_eq!(pipewright(&folder, "run", &["--resume", "--in-doubt", "skip"]).code, Some(0));
    assert_eq!(posted(&endpoint), Vec::from_iter(0..300));
}
