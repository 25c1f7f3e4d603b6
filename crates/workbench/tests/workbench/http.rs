//! The HTTP writer against a real socket.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex, mpsc};

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::{Bench, TOKEN};

/// Sends the records `{"n": 1, "group": 1}` and so on, in several chunks if there are many.
pub fn sending(count: u64, url: &str, more: Json, top: Json) -> Bench {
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
    let endpoint = Endpoint::start(|request| Reply::status(if request.line.ends_with('0') { 400 } else { 200 }));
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
fn a_post_without_an_answer_is_called_doubtful_and_not_repeated() {
    let endpoint = Endpoint::start(|_| Reply::HangUp);
    let failure = sending(1, "", json!({"upsert": {"method": "POST", "url": "/a"}}), endpoint.as_connection(json!({})))
        .run(&RunOptions::default())
        .failure;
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
        assert!(bench.state_holds("401") && !bench.state_holds("canary") && !bench.state_holds("bG9h"));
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

/// Answers with each status in turn, and then with 200. 0 hangs up.
pub fn scripted(statuses: &[u16]) -> Endpoint {
    let statuses = Mutex::new(std::collections::VecDeque::from(statuses.to_vec()));
    Endpoint::start(move |_| match statuses.lock().unwrap().pop_front().unwrap_or(200) {
        0 => Reply::HangUp,
        status => Reply::With(status, if status == 429 { "retry-after: 0\r\n" } else { "" }.into(), "{}".into()),
    })
}

#[test]
fn a_request_is_repeated_only_where_that_is_safe() {
    let keyed = json!({"method": "POST", "url": "/", "idempotency_header": "Idempotency-Key"});
    let (post, put) = (json!({"method": "POST", "url": "/"}), json!({"method": "PUT", "url": "/"}));
    for (upsert, statuses, requests, status) in [
        (&post, &[429, 503, 408][..], 4, Status::Succeeded),
        (&post, &[502], 1, Status::Failed),
        (&put, &[0, 502], 3, Status::Succeeded),
        (&put, &[500, 500, 500], 3, Status::Failed),
        (&put, &[429, 429, 429, 429], 4, Status::Failed),
        (&put, &[409], 1, Status::Failed),
        (&keyed, &[0, 504], 3, Status::Succeeded),
    ] {
        let endpoint = scripted(statuses);
        let bench =
            sending(1, "", json!({"upsert": upsert}), endpoint.as_connection(json!({"retries": 2, "max_wait": 3})));
        assert_eq!(
            (bench.run(&RunOptions::default()).status, endpoint.lines().len()),
            (status, requests),
            "{statuses:?}"
        );
        let keys: HashSet<_> =
            endpoint.received().iter().filter_map(|it| it.header("idempotency-key").map(String::from)).collect();
        assert_eq!(keys.len(), usize::from(upsert == &keyed));
    }
}

#[test]
fn a_tolerated_status_and_a_record_that_is_already_gone_are_counted_apart() {
    let endpoint = scripted(&[409, 404, 200]);
    let records = json!([{"n": 1}, {"n": 2, "_deleted": true}, {"n": 3}]);
    let send = json!({
        "id": "send", "type": "write_http", "connection": "api", "concurrency": 1,
        "upsert": {"method": "PUT", "url": "/{{n}}", "continue_on": "400-403, 409"},
        "delete": {"method": "DELETE", "url": "/{{n}}"},
    });
    let out = json!({"type": "write_file", "path": "out.csv"});
    let bench =
        Bench::new(json!([{"type": "inline", "records": records}, send, out]), endpoint.as_connection(json!({})));
    let outcomes = json!(bench.run(&RunOptions::default()).steps["send"].outcomes);
    assert_eq!(outcomes, json!({"already_gone": 1, "sent": 1, "tolerated": 1}));
    assert!(bench.read("out.csv").unwrap().starts_with("n,response.status,"));
    assert_eq!(bench.read("out.csv").unwrap().matches(",409,").count(), 1);
}

#[test]
fn batches_do_not_depend_on_where_chunks_end() {
    let endpoint = scripted(&[]);
    let upsert =
        json!({"method": "POST", "url": "/", "max_batch": 1_700, "content_type": "text/plain", "body": "{{n}}"});
    let report =
        sending(4_000, "", json!({"upsert": upsert}), endpoint.as_connection(json!({}))).run(&RunOptions::default());
    let bodies: Vec<String> = endpoint.received().into_iter().map(|request| request.body).collect();
    assert_eq!(bodies.iter().map(|body| body.lines().count()).collect::<Vec<_>>(), [1_700, 1_700, 600]);
    assert!(bodies.join("\n").lines().map(|n| n.parse::<u64>().unwrap()).eq(1..=4_000));
    assert_eq!(json!(report.steps["send"].outcomes), json!({"sent": 4_000}));
}

#[test]
fn a_200_cannot_hide_failed_items_and_only_those_are_sent_again() {
    let endpoint = Endpoint::start(|request| {
        let result = |n: &str| match (n, request.body.lines().count()) {
            ("2", _) => json!({"status": 422, "why": "no such part"}),
            ("3", 2..) => json!({"status": 429}),
            _ => json!({"status": 201, "id": format!("id{n}")}),
        };
        Reply::With(
            200,
            String::new(),
            json!({"items": request.body.lines().map(result).collect::<Vec<_>>()}).to_string(),
        )
    });
    let results = json!({"select": "items", "failed": "status >= 400", "retry": "status == 429", "reason": "why"});
    let upsert = json!({"method": "POST", "url": "/", "max_batch": 9, "content_type": "text/plain", "body": "{{n}}", "results": results});
    let steps = json!([
        {"type": "inline", "records": [{"n": 1}, {"n": 2}, {"n": 3}]},
        {"type": "write_http", "connection": "api", "upsert": upsert, "on_error": "discard"},
        {"type": "select_fields", "fields": ["n", "response.body.id"]},
        {"type": "write_file", "path": "out.csv"},
    ]);
    let bench = Bench::new(steps, endpoint.as_connection(json!({})));
    let run = bench.run(&RunOptions::default()).run_id.unwrap();
    assert_eq!(endpoint.received().iter().map(|request| &*request.body).collect::<Vec<_>>(), ["1\n2\n3", "3"]);
    assert_eq!(bench.read("out.csv").unwrap(), "n,response.body.id\n1,id1\n3,id3\n");
    let troubles = bench.workbench.troubles(&bench.draft, run, 0, 10).unwrap();
    assert!(troubles.len() == 1 && troubles[0].reason.ends_with("this record failed: no such part"), "{troubles:?}");
}

#[test]
fn a_write_follows_a_307_only_at_its_own_origin() {
    let other = scripted(&[]);
    let elsewhere = format!("location: {}/x\r\n", other.url);
    let endpoint = Endpoint::start(move |request| match &*request.line {
        "PUT /1" => Reply::With(307, "location: /moved\r\n".into(), String::new()),
        "PUT /2" => Reply::With(308, elsewhere.clone(), String::new()),
        _ => Reply::status(200),
    });
    let report =
        sending(2, "/{{n}}", json!({"concurrency": 1}), endpoint.as_connection(json!({}))).run(&RunOptions::default());
    assert_eq!(
        (endpoint.lines(), other.lines()),
        (["PUT /1", "PUT /moved", "PUT /2"].map(String::from).into(), vec![])
    );
    assert_eq!(
        (endpoint.received()[1].body.as_str(), report.failure.unwrap().record_id),
        (r#"{"n":1,"group":1}"#, Some(2))
    );
}

#[test]
fn a_proxy_carries_the_request_and_a_cap_holds_over_concurrency() {
    let (busy, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let proxy = Endpoint::start(move |_| {
        seen.fetch_max(busy.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(2));
        busy.fetch_sub(1, Ordering::SeqCst);
        Reply::status(200)
    });
    let target = scripted(&[]);
    let top = target.as_connection(json!({"proxy": proxy.url, "max_in_flight": 2, "rate_limit": 5_000}));
    sending(40, "/{{n}}", json!({"concurrency": 16}), top).run(&RunOptions::default());
    assert!(proxy.lines().contains(&format!("PUT {}/40", target.url)) && target.lines().is_empty());
    assert!(most.load(Ordering::SeqCst) <= 2);
}

#[test]
fn one_oauth_refresh_serves_all_requests_and_a_rotated_token_is_kept() {
    let issued = Mutex::new(0);
    let endpoint = Endpoint::start(move |request| {
        let mut issued = issued.lock().unwrap();
        if request.line == "POST /token" {
            let expected = if *issued == 0 { "canary%2F4417%2Bx".into() } else { format!("rotated-{issued}") };
            if !request.body.ends_with(&format!("&refresh_token={expected}")) {
                return Reply::With(400, String::new(), r#"{"error": "invalid_grant"}"#.into());
            }
            *issued += 1;
            let answer = json!({"access_token": format!("access-{issued}"), "refresh_token": format!("rotated-{issued}"), "expires_in": "3600"});
            return Reply::With(200, String::new(), answer.to_string());
        }
        // The first token is withdrawn before its time.
        Reply::status(if request.header("authorization") == Some("Bearer access-1") { 401 } else { 200 })
    });
    let auth = json!({"type": "oauth2", "token_url": format!("{}/token", endpoint.url), "client_id": "app", "refresh_token": "${secret:TOKEN}"});
    let bench = sending(30, "/{{n}}", json!({}), endpoint.as_connection(json!({"auth": auth})));
    let refreshes = || endpoint.lines().iter().filter(|line| *line == "POST /token").count();
    assert_eq!((bench.run(&RunOptions::default()).failure, refreshes()), (None, 2));
    assert_eq!((bench.run(&RunOptions::default()).failure, refreshes()), (None, 3));
    assert!(!bench.state_holds("rotated-") && !bench.state_holds("canary"));
}

#[test]
fn an_oauth_token_that_cannot_be_renewed_serves_until_it_expires() {
    let tokens = AtomicUsize::new(0);
    let endpoint = Endpoint::start(move |request| match &*request.line {
        "POST /token" if tokens.fetch_add(1, Ordering::SeqCst) == 0 => {
            Reply::With(200, String::new(), r#"{"access_token": "short", "expires_in": 8}"#.into())
        }
        "POST /token" => Reply::status(400),
        "PUT /1" => {
            std::thread::sleep(std::time::Duration::from_millis(4_050));
            Reply::status(200)
        }
        _ => Reply::status(200),
    });
    let auth = json!({"type": "oauth2", "token_url": format!("{}/token", endpoint.url), "client_id": "a b", "client_secret": "${secret:TOKEN}"});
    let bench = sending(2, "/{{n}}", json!({"concurrency": 1}), endpoint.as_connection(json!({"auth": auth})));
    assert_eq!(bench.run(&RunOptions::default()).failure, None);
    assert_eq!(endpoint.lines(), ["POST /token", "PUT /1", "POST /token", "PUT /2"]);
    let received = endpoint.received();
    assert_eq!(received[0].header("authorization"), Some("Basic YSUyMGI6Y2FuYXJ5JTJGNDQxNyUyQng="));
    assert_eq!(
        (&*received[0].body, received[3].header("authorization")),
        ("grant_type=client_credentials", Some("Bearer short"))
    );
}
