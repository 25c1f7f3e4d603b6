//! Pipeline tests.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use super::{TEST, edit, listed, reusing, run_tests, save_test};
use crate::endpoint::{Endpoint, Reply};
use crate::harness::{Bench, TOKEN};

fn orders(api: &Endpoint) -> Bench {
    let steps = json!([
        {"id": "read", "type": "read_file", "path": "in.csv", "columns": {"price": "decimal", "on": "date"}, "on_error": "discard"},
        {"type": "http_request", "connection": "api", "url": "/rates/{{code}}?key=${secret:TOKEN}", "select": "rate"},
        {"type": "compute", "set": {"due": "price * answer", "year": "year(on)"}},
        {"id": "send", "type": "write_http", "connection": "api", "on_error": "route",
            "upsert": {"method": "POST", "url": "/orders/{{code}}", "body": "{\"due\": {{due}}}", "idempotency_header": "Key"}},
        {"id": "log", "type": "select_fields", "fields": ["code", "on", "response.body"]},
        {"id": "lost", "type": "select_fields", "from": "send.errors", "fields": ["error"]},
    ]);
    let top = api.as_connection(json!({"auth": {"type": "bearer", "token": "${secret:TOKEN}"}}));
    let bench = reusing(Bench::new(steps, top));
    bench.write("in.csv", "code,price,on\n007,1.50,2026-01-31\n008,cheap,2026-01-31\n009,10,2026-02-01\n");
    bench
}

fn rates() -> Endpoint {
    let headers = "content-type: application/json\r\nset-cookie: session=private\r\n";
    Endpoint::start(|request| Reply::With(200, headers.into(), json!({"rate": 2, "echo": request.line}).to_string()))
}

fn trouble(bench: &Bench) -> (TestStatus, String) {
    let result = run_tests(bench).remove(0);
    (result.status, result.trouble.unwrap_or_default())
}

#[test]
fn a_test_needs_no_input_network_or_secret_and_tells_differences_by_field() {
    let api = rates();
    let bench = orders(&api);
    let text = save_test(&bench, &[]).unwrap();
    assert!(text.contains(r#"{"code": "007", "price": 1.50, "on": {"$date": "2026-01-31"}}"#), "{text}");
    assert!(!text.contains(&TOKEN[..6]) && !text.contains("private"), "{text}");
    fs::remove_file(bench.folder.path().join("in.csv")).unwrap();

    let mut bench = Bench { workbench: Workbench::new(Arc::new(Vault::new(None))), ..bench };
    assert_eq!(trouble(&bench), (TestStatus::Passed, String::new()));
    edit(&mut bench, "price * answer", "if code == \\\"009\\\" { 0 } else { price * answer }");
    let differences = listed(&run_tests(&bench)[0].differences);
    assert!(differences.contains(&"`send`, request 2 [json.due] 20 > 0".into()), "{differences:?}");
    assert!(differences.iter().all(|line| line.contains("request 2")), "{differences:?}");

    let updated = bench.workbench.run_tests(&bench.draft, Some("case"), &Cancel::default()).unwrap();
    assert_eq!([updated[0].status, run_tests(&bench)[0].status], [TestStatus::Updated, TestStatus::Passed]);
    assert!(api.lines().len() == 2 && api.lines().iter().all(|line| line.starts_with("GET")), "{:?}", api.lines());
    assert!(bench.read("out.jsonl").is_none() && !bench.folder.path().join(".pipewright").exists());
}

#[test]
fn a_question_without_an_answer_fails_the_test_whatever_on_error_says() {
    let api = rates();
    let mut bench = orders(&api);
    save_test(&bench, &[]).unwrap();
    edit(&mut bench, r#""url":"/rates/"#, r#""on_error":"discard","url":"/v2/rates/"#);
    let updated = bench.workbench.run_tests(&bench.draft, Some("case"), &Cancel::default()).unwrap().remove(0);
    assert_eq!((updated.status, api.lines().len()), (TestStatus::Failed, 2));
    assert!(updated.trouble.unwrap().contains(r#"no answer from `api` to {"method":"GET","url":"/v2/rates/007"#));
}

#[test]
fn a_test_can_answer_a_writer() {
    let bench = orders(&rates());
    let mut test: Json = serde_json::from_str(&save_test(&bench, &[]).unwrap()).unwrap();
    test["answers"].as_array_mut().unwrap().extend([
        json!({"connection": "api", "ask": {"url": "/orders/007", "method": "POST"}, "answer": {"json": {"id": 41}}}),
        json!({"connection": "api", "ask": {"method": "POST", "url": "/orders/009"}, "answer": {"status": 409}}),
    ]);
    bench.write(TEST, test.to_string());
    let differences = listed(&run_tests(&bench)[0].differences);
    for wanted in [
        "`send`, outcomes [failed] none > 1",
        r#"`log`, record 1 [response.body] null > {"id": 41}"#,
        r#"`lost`, record 1 [] none > {"error": "Request refused"}"#,
    ] {
        assert!(differences.contains(&wanted.into()), "{wanted} in {differences:#?}");
    }
}

#[test]
fn the_clock_and_chance_stand_still() {
    let code =
        "function xform(it) { return {...it, js: new Date().toISOString(), ms: Date.now(), dice: Math.random()}; }";
    let bench = reusing(Bench::new(
        json!([
            {"type": "inline", "records": [{"n": 1}, {"n": 2}]},
            {"type": "compute", "set": {"now": "now()", "day": "today()", "id": "uuid()"}},
            {"type": "script", "language": "js", "code": code},
            {"type": "write_http", "connection": "sandbox", "upsert": {"method": "PUT", "url": "/at/#now(yyyy-HH)"}},
        ]),
        json!({}),
    ));
    let mut test: Json = serde_json::from_str(&save_test(&bench, &[]).unwrap()).unwrap();
    assert_eq!((run_tests(&bench)[0].status, &test["input"]), (TestStatus::Passed, &Json::Null));
    test["now"] = "2001-02-03T04:05:06Z".into();
    bench.write(TEST, test.to_string());
    bench.workbench.run_tests(&bench.draft, Some("case"), &Cancel::default()).unwrap();
    let test: Json = serde_json::from_str(&bench.read(TEST).unwrap()).unwrap();
    let [first, second] = [0, 1].map(|place| &test["expect"]["s4"]["requests"][place]);
    let times = ["now", "day", "js", "ms"].map(|field| first["json"][field].to_string()).join(" ");
    assert_eq!(times, r#""2001-02-03T04:05:06Z" "2001-02-03" "2001-02-03T04:05:06.000Z" 981173106000"#);
    assert_eq!(first["url"], "http://sandbox/at/2001-04");
    assert!(first["json"]["id"] != second["json"]["id"] && first["json"]["dice"] != second["json"]["dice"]);
}

#[test]
fn a_faulty_test_file_is_refused_with_the_place() {
    let bench = orders(&rates());
    for (text, wanted) in [
        ("{", "line 1"),
        (r#"{"version": 2, "future": 1}"#, "`version` must be 1"),
        (r#"{"expected": {}}"#, "Did you mean `expect`?"),
        (r#"{"now": "noon"}"#, "`now` must be a moment"),
        (r#"{"input": {"read": {"records": [7]}}}"#, "`input.read.records[0]` must be an object"),
        (
            r#"{"answers": [{"connection": "api", "ask": {"path": "/"}}]}"#,
            "`answers[0].ask` has the unknown key `path`",
        ),
        (r#"{"input": {"read": {"records": []}}}"#, "could not fail"),
    ] {
        bench.write(TEST, text);
        let (status, said) = trouble(&bench);
        assert!(status == TestStatus::Refused && said.contains(wanted), "{text}: {said}");
    }
    bench.write(TEST, "{}");
    assert!(trouble(&bench).1.contains("no input for the step `read`"));
    for name in ["../up", "", ".hidden", "a/b", "case"] {
        let test = NewTest { name: name.into(), limit: 5, mask: Vec::new(), may_replace: false };
        assert!(bench.workbench.save_test(&bench.draft, &test, &Cancel::default()).is_err(), "{name}");
    }
}

#[test]
fn every_example_has_a_test_that_passes() {
    let workbench = Workbench::new(Arc::new(Vault::new(None)));
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../pipelines").read_dir().unwrap();
    for folder in examples.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let tests = find_tests(&folder).unwrap();
        assert!(!tests.is_empty(), "{} has no test", folder.display());
        for (pipeline, test) in tests {
            let result = workbench.run_test_file(&pipeline, &test, false, &Cancel::default());
            assert_eq!(result.status, TestStatus::Passed, "{}: {result:#?}", test.display());
        }
    }
}
