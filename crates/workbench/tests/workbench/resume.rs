//! Going on after a run that did not finish, and sending again what failed.

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;
use crate::http::scripted;

fn with(recovery: Recovery) -> RunOptions {
    RunOptions { recovery, ..RunOptions::default() }
}

fn resume() -> RunOptions {
    with(Recovery { resume: true, ..Recovery::default() })
}

/// Posts each line of `in.csv`, one at a time, and writes what came back.
fn posting(endpoint: &Endpoint, more: Json, input: &str) -> Bench {
    let mut send = json!({
        "id": "send", "type": "write_http", "connection": "api", "concurrency": 1,
        "upsert": {"method": "POST", "url": "/{{id}}/{{qty}}"},
    });
    send.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let read = json!({"type": "read_file", "path": "in.csv", "columns": {"qty": "integer"}});
    let steps = json!([read, send, {"type": "write_file", "path": "out.csv"}]);
    let bench = Bench::new(steps, endpoint.as_connection(json!({"retries": 0})));
    bench.write("in.csv", input);
    bench
}

fn error_of(report: RunReport) -> (Status, String) {
    (report.status, report.failure.unwrap().error)
}

#[test]
fn a_resume_sends_the_rest_and_later_steps_still_get_the_earlier_answers() {
    let endpoint = Endpoint::start({
        let count = std::sync::Mutex::new(0);
        move |_| {
            *count.lock().unwrap() += 1;
            let count = *count.lock().unwrap();
            Reply::With(if count == 3 { 400 } else { 201 }, String::new(), format!(r#"{{"n": {count}}}"#))
        }
    });
    let bench = posting(&endpoint, json!({}), "id,qty\na,1\na,1\nb,2\nc,3\n");
    assert_eq!(bench.run(&RunOptions::default()).status, Status::Failed);
    assert_eq!(error_of(bench.run(&RunOptions::default())), (Status::Refused, "Unfinished run".into()));
    assert_eq!(json!(bench.run(&resume()).steps["send"].outcomes), json!({"already_sent": 2, "sent": 2}));

    assert_eq!(endpoint.lines(), ["POST /a/1", "POST /a/1", "POST /b/2", "POST /b/2", "POST /c/3"]);
    let out = "id,qty,response.status,response.body.n\na,1,201,1\na,1,201,2\nb,2,201,4\nc,3,201,5\n";
    assert_eq!(bench.read("out.csv").unwrap(), out);
    assert_eq!(bench.run(&resume()).steps["send"].outcomes["already_sent"], 4);
    assert_eq!(bench.run(&RunOptions::default()).steps["send"].outcomes["sent"], 4);
}

#[test]
fn with_a_key_the_bad_cell_can_be_fixed_and_without_one_a_changed_input_is_refused() {
    for key in [json!(["id"]), json!([])] {
        let endpoint = scripted(&[]);
        let bench = posting(&endpoint, json!({"key": key}), "id,qty\na,1\nb,two\nc,3\n");
        assert_eq!(bench.run(&RunOptions::default()).failure.unwrap().record_id, Some(2));
        bench.write("in.csv", "id,qty\nc,3\nb,2\na,1\n");
        let report = bench.run(&resume());
        if key == json!([]) {
            assert_eq!(error_of(report), (Status::Refused, "Input changed".into()));
            assert_eq!(
                bench.run(&with(Recovery { fresh: true, ..Recovery::default() })).steps["send"].outcomes["sent"],
                3
            );
        } else {
            assert_eq!(endpoint.lines(), ["POST /a/1", "POST /c/3", "POST /b/2"]);
        }
    }
}

#[test]
fn a_post_in_doubt_waits_for_the_users_choice() {
    for (choice, requests) in [(InDoubt::Resend, 4), (InDoubt::Skip, 3)] {
        let endpoint = scripted(&[200, 0]);
        let bench = posting(&endpoint, json!({}), "id,qty\na,1\nb,2\nc,3\n");
        assert_eq!(error_of(bench.run(&RunOptions::default())), (Status::Failed, "Request in doubt".into()));

        let report = bench.run(&resume());
        let troubles = bench.workbench.troubles(&bench.draft, report.run_id.unwrap(), 0, 10).unwrap();
        assert_eq!(
            (troubles.len(), &*troubles[0].outcome, &*troubles[0].record),
            (1, "in_doubt", r#"{"id":"b","qty":2}"#)
        );
        assert_eq!(error_of(report), (Status::Failed, "Records in doubt".into()));
        assert_eq!(endpoint.lines(), ["POST /a/1", "POST /b/2", "POST /c/3"]);

        let chosen = with(Recovery { resume: true, in_doubt: Some(choice), ..Recovery::default() });
        assert_eq!(bench.run(&chosen).status, Status::Succeeded);
        assert_eq!((bench.run(&resume()).status, endpoint.lines().len()), (Status::Succeeded, requests));
    }
}

#[test]
fn a_resumed_batch_is_the_same_request_with_the_same_idempotency_key() {
    let endpoint = scripted(&[200, 0]);
    let upsert = json!({"method": "POST", "url": "/#utcnow(o)", "max_batch": 2, "idempotency_header": "K"});
    let bench = posting(&endpoint, json!({"upsert": upsert}), "id,qty\na,1\nb,2\nc,3\nd,4\ne,5\n");
    bench.run(&RunOptions::default());
    assert_eq!(bench.run(&resume()).status, Status::Succeeded);
    bench.run(&RunOptions::default());

    let sent: Vec<_> = endpoint
        .received()
        .iter()
        .map(|it| (it.header("k").unwrap().to_string(), it.line.clone(), it.body.clone()))
        .collect();
    assert_eq!((sent.len(), &sent[1]), (7, &sent[2]));
    assert_eq!(sent.iter().map(|(key, ..)| key).collect::<std::collections::HashSet<_>>().len(), 6);
}

#[test]
fn a_resend_sends_what_failed_or_was_rejected_and_nothing_else() {
    let endpoint = scripted(&[200, 422]);
    let steps = json!([
        {"type": "inline", "records": [{"n": 1}, {"n": 2}, {"n": 3}, {"n": 4}]},
        {"type": "rules", "rules": [{"name": "odd one", "when": "n == 2", "then": [{"reject": "not wanted"}]}]},
        {"type": "write_http", "connection": "api", "concurrency": 1, "upsert": {"method": "POST", "url": "/{{n}}"}},
    ]);
    let mut bench = Bench::new(steps, endpoint.as_connection(json!({})));
    let run = bench.run(&RunOptions::default()).run_id;
    let troubles = bench.workbench.troubles(&bench.draft, run.unwrap(), 0, 10).unwrap();
    let seen: Vec<_> = troubles.iter().map(|it| (it.record_id, &*it.outcome, it.response.as_deref())).collect();
    assert_eq!(seen, [(2, "rejected", None), (3, "failed", Some("422 Unprocessable Entity\n\n{}"))]);
    assert_eq!(bench.workbench.troubles(&bench.draft, run.unwrap(), 1, 1).unwrap(), troubles[1..]);

    bench.draft.text = bench.draft.text.replace("n == 2", "n == 0");
    let resend = with(Recovery { resend: run, ..Recovery::default() });
    assert_eq!(bench.run(&resend).status, Status::Succeeded);
    assert_eq!(endpoint.lines(), ["POST /1", "POST /3", "POST /2", "POST /3"]);
    assert!(bench.run(&resend).failure.unwrap().reason.contains("is not the latest"));
    bench.run(&resume());
    assert_eq!(endpoint.lines()[4..], ["POST /4"]);
}

#[test]
fn a_put_that_is_sent_again_does_not_undo_a_later_one() {
    let endpoint = scripted(&[400]);
    let more = json!({"on_error": "discard", "upsert": {"method": "PUT", "url": "/{{id}}", "body": "{{qty}}"}});
    let bench = posting(&endpoint, more, "id,qty\na,1\nb,2\na,3\n");
    bench.run(&RunOptions::default());
    bench.run(&resume());
    assert_eq!(endpoint.received().iter().map(|it| &*it.body).collect::<Vec<_>>(), ["1", "2", "3", "1", "3"]);
}

#[test]
fn two_runs_of_one_pipeline_cannot_overlap() {
    let (started, release) =
        (std::sync::Arc::new(std::sync::Barrier::new(2)), std::sync::Arc::new(std::sync::Barrier::new(2)));
    let gates = (started.clone(), release.clone());
    let endpoint = Endpoint::start(move |_| {
        gates.0.wait();
        gates.1.wait();
        Reply::status(200)
    });
    let bench = posting(&endpoint, json!({}), "id,qty\na,1\n");
    std::thread::scope(|scope| {
        scope.spawn(|| bench.run(&RunOptions::default()));
        started.wait();
        let second = bench.run(&RunOptions::default());
        release.wait();
        assert!(second.status == Status::Refused && second.failure.unwrap().reason.contains("already running"));
    });
}

#[cfg(unix)]
#[test]
fn the_state_is_private_ignored_by_git_bounded_and_untouched_by_rehearsals() {
    use std::os::unix::fs::PermissionsExt;
    let bench = Bench::new(json!([{"type": "inline", "records": [{}]}]), json!({}));
    let state = bench.folder.path().join(".pipewright/Development");
    bench.preview(PreviewOptions::default());
    bench.run(&RunOptions { dry_run: true, ..RunOptions::default() });
    assert!(!state.exists());

    (0..203).for_each(|_| _ = bench.run(&RunOptions::default()));
    let mode = |name| state.join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(""), mode("state.sqlite")), (0o700, 0o600));
    assert_eq!(bench.read(".pipewright/Development/.gitignore").unwrap(), "*\n");
    let runs = bench.workbench.history(&bench.draft).unwrap().runs().unwrap();
    assert_eq!((runs.len(), runs[0].id, &*runs[0].status), (200, 203, "succeeded"));
}
