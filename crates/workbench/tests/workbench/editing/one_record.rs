//! Showing and sending one record's request.

use pipewright_workbench::{Cancel, Recovery, RunOptions, Status};
use serde_json::json;

use super::record;
use crate::endpoint::{Endpoint, Reply};
use crate::harness::{Bench, TOKEN};

#[test]
fn one_record_is_sent_as_shown_and_the_pipelines_state_stays() {
    let api = Endpoint::start(|request| match request.body.contains("bad") {
        true => Reply::With(422, String::new(), format!("no good, {TOKEN}")),
        false => Reply::With(201, String::new(), r#"{"id": 12345678901234567890}"#.into()),
    });
    let upsert = json!({"method": "POST", "url": "/in/{{$recordId}}", "body": "{\"v\": {{v}}, \"f\": {{$fileName}}}"});
    let steps = json!([
        {"type": "read_file", "path": "in.csv"},
        {"id": "changes", "type": "detect_changes", "key": ["v"]},
        {"id": "send", "type": "write_http", "connection": "api", "concurrency": 1, "upsert": upsert},
        {"type": "write_file", "from": "changes", "path": "out.csv"},
    ]);
    let bench = Bench::new(steps, api.as_connection(json!({"auth": {"type": "bearer", "token": "${secret:TOKEN}"}})));
    bench.write("in.csv", "v\nfirst\nbad\n");
    assert_eq!(bench.run(&RunOptions::default()).status, Status::Failed);
    let send = |id, value: &str| {
        bench.workbench.send_one(&bench.draft, "send", &record(id, json!([["v", value]])), &Cancel::default()).unwrap()
    };

    let shown = bench.workbench.show_request(&bench.draft, "send", &record(41, json!([["v", "${x}"]]))).unwrap();
    assert_eq!(api.lines().len(), 2);
    let sent = send(41, "${x}");
    assert_eq!((sent.failure, sent.status.as_deref()), (None, Some("201")));
    assert_eq!(sent.response.as_deref(), Some(r#"{"id":12345678901234567890}"#));
    let arrived = api.received().pop().unwrap();
    assert_eq!((shown.url, shown.body.as_deref()), (format!("{}/in/41", api.url), Some(arrived.body.as_str())));
    assert_eq!((&*arrived.line, &*arrived.body), ("POST /in/41", r#"{"v": "${x}", "f": "may.csv"}"#));

    for _ in 0..2 {
        let refused = send(42, "bad");
        assert!(refused.failure.unwrap().contains("422"));
        assert_eq!(refused.response.as_deref(), Some("422 Unprocessable Entity\n\nno good, ********"));
    }
    assert_eq!(api.lines().len(), 5);
    assert_eq!(bench.read("out.csv"), None);
    assert_eq!(bench.workbench.history(&bench.draft).unwrap().runs().unwrap().len(), 1);

    bench.run(&RunOptions { recovery: Recovery { resume: true, ..Recovery::default() }, ..RunOptions::default() });
    assert_eq!(api.lines()[5..], ["POST /in/2"]);
}

#[test]
fn sending_one_record_takes_no_number_from_the_history() {
    let bench = crate::http::sending(1, "/{{n}}", json!({"connection": "sandbox"}), json!({}));
    let sent = bench.workbench.send_one(&bench.draft, "send", &record(1, json!([["n", "a"]])), &Cancel::default());
    assert_eq!(sent.unwrap().failure, None);
    assert_eq!(bench.run(&RunOptions::default()).run_id, Some(1));
}

#[test]
fn an_iri_is_tried_with_the_prefixes_of_its_step() {
    let writer = json!({"id": "rdf", "type": "write_rdf", "prefixes": {"id": "https://example.com/id/"}});
    let bench = Bench::new(json!([writer]), json!({}));
    let given = record(1, json!([["town", "Den Haag"], ["none", null]]));
    let tried = |iri| bench.workbench.try_iri(&bench.draft, "rdf", &given, iri);
    assert_eq!(tried("id:{{town}}"), Ok(vec!["https://example.com/id/Den%20Haag".into()]));
    assert_eq!(tried("id:{{none}}"), Ok(Vec::new()));
    assert!(tried("{{town}}").unwrap_err().contains("is not an IRI"));
    assert!(tried("di:{{town}}").unwrap_err().contains("no prefix `di`"));
}

#[test]
fn a_step_that_asks_shows_its_request_and_cannot_be_sent() {
    let steps = json!([
        {"type": "inline", "records": []},
        {"id": "ask", "type": "http_request", "connection": "sandbox", "method": "HEAD", "url": "/{{v}}", "select": "a"},
    ]);
    let (bench, given) = (Bench::new(steps, json!({})), record(1, json!([["v", "a b"]])));
    let shown = bench.workbench.show_request(&bench.draft, "ask", &given).unwrap();
    assert_eq!((&*shown.method, &*shown.url), ("HEAD", "http://sandbox/a%20b"));
    assert!(bench.workbench.send_one(&bench.draft, "ask", &given, &Cancel::default()).is_err());
    let lacking = bench.workbench.show_request(&bench.draft, "ask", &record(1, json!([])));
    assert_eq!(lacking.unwrap_err(), "the record has no field `v`");
}
