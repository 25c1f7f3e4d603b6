//! The HTTP writer against a real socket.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, Mutex, mpsc};

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::{Bench, TOKEN};

/// Sends the records `{"n": 1, "group": 1}` and so on, in several chunks if there are many.
fn sending(count: u64, url: &str, more: Json, top: Json) -> Bench {
    let records: Vec<Json> = (1..=count).map(|n| json!({"n": n, "group": n % 7})).collect();
    let mut send =
        json!({"id": "send", "type": "write_http", "connection": "api", "upsert": {"method": "PUT", "url": url}});
    send.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Bench::new(json!([{"type": "inline", "records": records}, send]), top)
}

#[test]
fn as_many_requests_are_in_flight_as_concurrency_says() {
    let together = Barrier::new(5);
    let endpoint = Endpoint::start(move |_| {
        together.wait();
        Reply::status(200)
    });
    let bench = sending(20, "/{{n}}", json!({"concurrency": 5}), endpoint.as_connection(json!({"timeout": 20})));
    assert_eq!(bench.run(&RunOptions::default()).steps["send"].outcomes["sent"], 20);
}

#[test]
fn requests_about_one_thing_go_one_at_a_time_in_input_order() {
    for (url, more) in [("/{{group}}", json!({})), ("/{{group}}/{{n}}", json!({"key": ["group"]}))] {
        let (busy, overlapped) = (Mutex::new(HashSet::new()), Arc::new(AtomicBool::new(false)));
        let seen = overlapped.clone();
        let endpoint = Endpoint::start(move |request| {
            let group = request.line[5..6].to_string();
            seen.fetch_or(!busy.lock().unwrap().insert(group.clone()), Ordering::Relaxed);
            std::thread::yield_now();
            busy.lock().unwrap().remove(&group);
            Reply::status(200)
        });
        sending(2_500, url, more, endpoint.as_connection(json!({}))).run(&RunOptions::default());

        let bodies =
            endpoint.received().into_iter().map(|request| serde_json::from_str::<Json>(&request.body).unwrap());
        let mut numbers: Vec<u64> = bodies.map(|body| body["n"].as_u64().unwrap()).collect();
        numbers.sort_by_key(|n| n % 7);
        let mut wanted: Vec<u64> = (1..=2_500).collect();
        wanted.sort_by_key(|n| n % 7);
        assert!(numbers == wanted && !overlapped.load(Ordering::Relaxed), "{url}");
    }
}

#[test]
fn a_refusal_ends_the_run_and_no_later_request_starts() {
    let endpoint = Endpoint::start(|request| match &*request.line {
        "PUT /3" => Reply::With(422, String::new(), "{\n  \"error\": \"no such part\"\n}".into()),
        _ => Reply::status(201),
    });
    let bench = sending(3_000, "/{{n}}", json!({"concurrency": 1}), endpoint.as_connection(json!({})));
    let report = bench.run(&RunOptions::default());

    let failure = report.failure.unwrap();
    let reason =
        format!(r#"PUT {}/3 was answered with 422 Unprocessable Entity: {{ "error": "no such part" }}"#, endpoint.url);
    assert_eq!((failure.record_id, failure.reason), (Some(3), reason));
    assert_eq!(endpoint.lines(), ["PUT /1", "PUT /2", "PUT /3"]);
    assert_eq!((report.steps["send"].outcomes["sent"], report.steps["send"].outcomes["failed"]), (2, 1));
}

#[test]
fn with_discard_only_the_refused_records_are_missing() {
    let endpoint = Endpoint::start(|request| Reply::status(if request.line.ends_with('0') { 500 } else { 200 }));
    let bench = sending(100, "/{{n}}", json!({"on_error": "discard"}), endpoint.as_connection(json!({})));
    let report = bench.run(&RunOptions::default());
    let outcomes = &report.steps["send"].outcomes;
    assert_eq!((report.status, outcomes["sent"], outcomes["failed"]), (Status::Succeeded, 90, 10));
}

#[test]
fn a_redirect_fails_the_write_and_is_not_followed() {
    let endpoint = Endpoint::start(|_| Reply::With(302, "location: /login\r\n".into(), String::new()));
    let failure = sending(1, "/a", json!({}), endpoint.as_connection(json!({}))).run(&RunOptions::default()).failure;
    assert!(failure.unwrap().reason.ends_with("302 Found: /login"));
    assert_eq!(endpoint.lines(), ["PUT /a"]);
}

#[test]
fn a_request_without_an_answer_is_called_doubtful_and_not_repeated() {
    let endpoint = Endpoint::start(|_| Reply::HangUp);
    let failure = sending(1, "/a", json!({}), endpoint.as_connection(json!({}))).run(&RunOptions::default()).failure;
    assert_eq!((&*failure.unwrap().error, endpoint.lines().len()), ("Request in doubt", 1));
}

#[test]
fn credentials_are_sent_and_never_shown_even_when_echoed() {
    for (auth, header, sent) in [
        (json!({"type": "bearer", "token": "${secret:TOKEN}"}), "authorization", format!("Bearer {TOKEN}")),
        (json!({"type": "api_key", "key": "${secret:TOKEN}"}), "x-api-key", TOKEN.into()),
        (
            json!({"type": "basic", "username": "loader", "password": "${secret:TOKEN}"}),
            "authorization",
            "Basic bG9hZGVyOmNhbmFyeS80NDE3K3g=".into(),
        ),
    ] {
        let endpoint = Endpoint::start(move |request| {
            let echo = format!("{} {} {}", request.header(header).unwrap(), request.line, TOKEN.replace('/', "\\/"));
            Reply::With(401, String::new(), echo)
        });
        let bench = sending(1, "/?k=${secret:TOKEN}", json!({}), endpoint.as_connection(json!({"auth": auth})));
        let shown = format!("{:?} {:?}", bench.run(&RunOptions::default()), bench.preview(PreviewOptions::default()));
        assert_eq!(endpoint.received()[0].header(header), Some(&*sent));
        assert!(shown.contains("401") && !shown.contains("canary") && !shown.contains("bG9h"), "{shown}");
    }
}

#[test]
fn cancel_ends_a_run_that_waits_for_an_answer() {
    let cancel = Cancel::default();
    let (_release, released) = mpsc::channel::<()>();
    let (canceller, released) = (cancel.clone(), Mutex::new(released));
    let endpoint = Endpoint::start(move |request| {
        if request.line == "PUT /2" {
            canceller.cancel();
            let _ = released.lock().unwrap().recv();
        }
        Reply::status(200)
    });
    let bench = sending(5, "/{{n}}", json!({"concurrency": 1}), endpoint.as_connection(json!({})));
    let report = bench.run_until(&RunOptions::default(), &cancel);
    let outcomes: Vec<_> = report.steps["send"].outcomes.clone().into_iter().collect();
    assert_eq!((report.status, outcomes), (Status::Cancelled, vec![("in_doubt", 1), ("sent", 1), ("stopped", 3)]));
}
