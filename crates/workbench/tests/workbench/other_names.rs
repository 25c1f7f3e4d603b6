//! A pipeline under another name, or with another state, does not deliver again unasked.

use std::fs;

use pipewright_workbench::*;
use serde_json::json;

use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;
use crate::http::sending;

fn with(recovery: Recovery) -> RunOptions {
    RunOptions { recovery, ..RunOptions::default() }
}

fn resume() -> RunOptions {
    with(Recovery { resume: true, ..Recovery::default() })
}

fn fresh() -> RunOptions {
    with(Recovery { fresh: true, ..Recovery::default() })
}

/// A run of three posts that has failed at the second, which the API takes when it comes again.
fn unfinished() -> (Endpoint, Bench) {
    let refused = std::sync::Once::new();
    let endpoint = Endpoint::start(move |request| {
        let mut status = 200;
        if request.line == "POST /2" {
            refused.call_once(|| status = 422);
        }
        Reply::status(status)
    });
    let posting = json!({"upsert": {"method": "POST", "url": "/{{n}}"}, "concurrency": 1});
    let bench = sending(3, "", posting, endpoint.as_connection(json!({})));
    assert_eq!(bench.run(&RunOptions::default()).status, Status::Failed);
    (endpoint, bench)
}

fn save_as(bench: &mut Bench, path: &str) {
    let path = bench.folder.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let file = bench.workbench.save_as(&bench.draft, &path).unwrap();
    let name = path.file_name().map(|name| name.to_string_lossy().into());
    bench.draft = Draft { text: file.text, folder: Some(file.folder), name, ..Draft::default() };
}

fn refusal(bench: &Bench, options: &RunOptions) -> Failure {
    let report = bench.run(options);
    assert_eq!(report.status, Status::Refused);
    report.failure.unwrap()
}

#[test]
fn a_resume_with_a_mistyped_state_sends_nothing() {
    let (endpoint, mut bench) = unfinished();
    let mistyped = bench.folder.path().join("stat");
    bench.draft.state = Some(mistyped.clone());
    assert_eq!(refusal(&bench, &resume()).error, "Nothing to resume");
    assert_eq!((endpoint.lines().len(), mistyped.exists()), (2, false));
}

#[test]
fn a_renamed_file_does_not_post_again_what_its_unfinished_run_posted() {
    let (endpoint, mut bench) = unfinished();
    bench.draft.name = Some("renamed.pipeline.json".into());
    assert_eq!(refusal(&bench, &RunOptions::default()).error, "Unfinished under another name");
    assert_eq!(refusal(&bench, &resume()).error, "Nothing to resume");
    bench.run(&fresh());
    assert_eq!(endpoint.lines()[2..], ["POST /1", "POST /2", "POST /3"]);
}

#[test]
fn the_first_save_takes_an_unfinished_run_along() {
    for path in ["first.json", "jobs/first.json"] {
        let (endpoint, mut bench) = unfinished();
        let unsaved = bench.draft.clone();
        save_as(&mut bench, path);
        assert!(bench.workbench.history(&unsaved).unwrap().runs().unwrap().is_empty());
        let run = bench.workbench.history(&bench.draft).unwrap().run(None).unwrap();
        assert_eq!(run.report.unwrap()["run_id"], run.id);
        assert_eq!(bench.workbench.troubles(&bench.draft, run.id, 0, 9).unwrap()[0].record_id, 2);
        assert_eq!(bench.workbench.traffic(&bench.draft, run.id).unwrap().unwrap().total, 2);

        assert_eq!(refusal(&bench, &RunOptions::default()).error, "Unfinished run");
        assert_eq!(bench.run(&resume()).status, Status::Succeeded);
        assert_eq!(endpoint.lines()[2..], ["POST /2", "POST /3"]);
    }
}

#[test]
fn a_copy_leaves_an_unfinished_run_to_its_original() {
    let (endpoint, mut bench) = unfinished();
    save_as(&mut bench, "first.json");
    let original = bench.draft.clone();
    save_as(&mut bench, "jobs/copy.json");
    assert!(refusal(&bench, &resume()).resolution.unwrap().starts_with("Go on with first.json"));
    bench.draft = original;
    bench.run(&resume());
    assert_eq!(endpoint.lines()[2..], ["POST /2", "POST /3"]);
}

#[test]
fn the_first_save_takes_a_rotated_token_along() {
    let endpoint = Endpoint::start(|_| {
        Reply::With(200, String::new(), r#"{"access_token": "access", "refresh_token": "rotated"}"#.into())
    });
    let token_url = format!("{}/token", endpoint.url);
    let auth =
        json!({"type": "oauth2", "token_url": token_url, "client_id": "app", "refresh_token": "${secret:TOKEN}"});
    let mut bench = sending(1, "/{{n}}", json!({}), endpoint.as_connection(json!({"auth": auth})));
    bench.run(&RunOptions::default());
    save_as(&mut bench, "jobs/first.json");
    bench.run(&RunOptions::default());
    let refreshes = endpoint.received().into_iter().filter(|request| request.line == "POST /token");
    assert_eq!(Vec::from_iter(refreshes.map(|request| request.body.ends_with("=rotated"))), [false, true]);
}

#[test]
fn a_file_that_no_longer_knows_its_records_asks_before_it_repeats_posts_or_misses_deletes() {
    for (method, deletes, harm) in [("POST", false, "the same records"), ("PUT", true, "never delete")] {
        let endpoint = Endpoint::start(|_| Reply::status(200));
        let (upsert, delete) = (json!({"method": method, "url": "/"}), json!({"method": "DELETE", "url": "/{{n}}"}));
        let steps = json!([
            {"type": "inline", "records": [{"n": 1}]},
            {"type": "detect_changes", "key": ["n"], "deletes": deletes},
            {"type": "write_http", "connection": "api", "upsert": upsert, "delete": delete},
        ]);
        let mut bench = Bench::new(steps, endpoint.as_connection(json!({})));
        bench.run(&RunOptions::default());
        for path in ["a/copy.json", "b/copy of the copy.json"] {
            save_as(&mut bench, path);
            assert!(refusal(&bench, &RunOptions::default()).reason.contains(harm), "{method}");
        }
        assert_eq!(endpoint.lines().len(), 1);
        bench.run(&fresh());
        assert_eq!((bench.run(&RunOptions::default()).status, endpoint.lines().len()), (Status::Succeeded, 2));
    }
}
