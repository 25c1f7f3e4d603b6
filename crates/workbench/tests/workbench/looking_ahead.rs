//! The dry pass before a run, and what a run keeps behind its counts.

use pipewright_workbench::*;
use serde_json::json;

use crate::endpoint::{Endpoint, Reply};
use crate::harness::{Bench, TOKEN};
use crate::http::sending;

#[test]
fn a_dry_pass_counts_all_the_input_past_a_record_that_would_stop_the_run() {
    let endpoint = Endpoint::start(|_| Reply::status(200));
    let records = Vec::from_iter((1..=12).map(|n| json!({"n": n, "_deleted": n > 9})));
    let steps = json!([
        {"type": "inline", "records": records},
        {"type": "compute", "set": {"share": "1 / (n - 2) / (n - 5)"}},
        {"type": "write_http", "connection": "api", "key": ["n"],
         "upsert": {"method": "POST", "url": "/all", "max_batch": 4},
         "delete": {"method": "POST", "url": "/drop/{{n}}?key=${secret:OTHER}"}},
        {"type": "write_file", "from": "s2", "path": "copy.csv"},
    ]);
    let bench = Bench::new(steps, endpoint.as_connection(json!({})));
    let pass = bench.workbench.dry_pass(&bench.draft, &RunOptions::default(), &Cancel::default(), &|_| {});

    assert_eq!((pass.report.failure.unwrap().record_id, pass.is_whole), (Some(2), true));
    let failed = pass.records.iter().filter(|record| record.outcome == "failed");
    assert_eq!(Vec::from_iter(failed.map(|record| record.record_id)), [2, 5]);
    let [api, file] = &pass.writes[..] else { panic!("{:?}", pass.writes) };
    assert_eq!((api.write.place.trim_end_matches('/'), api.records), (&*endpoint.url, 10));
    assert_eq!(
        Vec::from_iter(api.requests.iter().map(|it| (it.is_delete, it.requests, it.records))),
        [(false, 2, 7), (true, 3, 3)]
    );
    assert_eq!((file.write.kind, &*file.write.action, file.records), (WriteKind::File, "makes the file", 10));
    assert_eq!(pass.missing_secrets, ["OTHER"]);
    assert_eq!((endpoint.lines().len(), bench.read("copy.csv")), (0, None));
}

#[test]
fn a_dry_pass_is_needed_for_each_new_way_of_writing_to_a_host_and_always_in_production() {
    let needs = |bench: &Bench, change: &dyn Fn(&mut Draft)| {
        let mut draft = bench.draft.clone();
        change(&mut draft);
        bench.workbench.needs_dry_pass(&draft, &RunOptions::default())
    };
    let practice = sending(1, "/{{n}}", json!({"connection": "sandbox"}), json!({}));
    assert!(!needs(&practice, &|_| {}));
    assert!(needs(&practice, &|draft| draft.environment = Environment::Production));

    let endpoint = Endpoint::start(|_| Reply::status(200));
    let bench = sending(1, "/{{n}}", json!({}), endpoint.as_connection(json!({})));
    assert!(needs(&bench, &|_| {}));
    bench.run(&RunOptions::default());
    assert!(!needs(&bench, &|_| {}));
    assert!(needs(&bench, &|draft| draft.environment = Environment::Test));
    assert!(needs(&bench, &|draft| draft.text = draft.text.replace("PUT", "DELETE")));
    assert!(needs(&bench, &|draft| draft.text = draft.text.replace(&endpoint.url, &format!("{}/v2", endpoint.url))));
}

#[test]
fn a_run_keeps_its_first_exchanges_without_secrets_and_some_records_of_each_count() {
    let endpoint = Endpoint::start(|request| {
        let status = if request.line.starts_with("PUT /7?") { 422 } else { 201 };
        Reply::With(status, String::new(), format!("you said {}", request.line))
    });
    let more = json!({"on_error": "discard"});
    let bench = sending(1_010, "/{{n}}?key=${secret:TOKEN}", more, endpoint.as_connection(json!({})));
    let run = bench.run(&RunOptions::default()).run_id.unwrap();

    let traffic = bench.workbench.traffic(&bench.draft, run).unwrap().unwrap();
    assert_eq!((traffic.total, traffic.first.len()), (1_010, 1_000));
    let third = traffic.first.iter().find(|it| it.request.url.contains("/3?")).unwrap();
    assert_eq!((third.status, &*third.response), (Some(201), "you said PUT /3?key=********"));
    assert!(!json!(traffic).to_string().contains(&TOKEN[..6]));

    let ids = |outcome: Option<&str>, skip| {
        let count = Count { step: "send".into(), outcome: outcome.map(Into::into) };
        let page = bench.workbench.counted_records(&bench.draft, run, &count, skip, 3).unwrap();
        Vec::from_iter(page.iter().map(|record| record.record_id))
    };
    assert_eq!([ids(Some("failed"), 0), ids(Some("sent"), 5), ids(None, 0)], [vec![7], vec![6, 8, 9], vec![7, 1, 2]]);
    assert_eq!(ids(Some("sent"), 49).len(), 1);
}

#[test]
fn a_dry_pass_counts_the_rows_to_delete_and_foresees_what_a_new_table_refuses() {
    let loading = |mode: &str, marks: &[bool]| {
        let records = Vec::from_iter(marks.iter().enumerate().map(|(n, mark)| json!({"n": n, "_deleted": mark})));
        let load =
            json!({"type": "write_sql", "connection": "db", "table": "t", "mode": mode, "key": ["n"], "create": true});
        let top = json!({"connections": {"db": {"type": "sql", "url": "sqlite:t.db"}}});
        Bench::new(json!([{"type": "inline", "records": records}, load]), top)
    };
    let pass =
        |bench: &Bench| bench.workbench.dry_pass(&bench.draft, &RunOptions::default(), &Cancel::default(), &|_| {});
    let appending = loading("append", &[false]);
    assert_eq!([pass(&appending).report.status, appending.run(&RunOptions::default()).status], [Status::Failed; 2]);

    let upserting = loading("upsert", &[false, true, true]);
    upserting.run(&RunOptions::default());
    let write = &pass(&upserting).writes[0];
    assert_eq!((write.records, write.deletes), (3, 2));
}

#[test]
fn a_dry_pass_is_needed_to_replace_a_strange_file_and_to_write_to_another_folder() {
    let elsewhere = tempfile::tempdir().unwrap();
    let outside = elsewhere.path().join("new.csv");
    for (path, is_needed) in [("new.csv", false), ("thesis.csv", true), (outside.to_str().unwrap(), true)] {
        let steps = json!([{"type": "inline", "records": [{"n": 1}]}, {"type": "write_file", "path": path}]);
        let bench = Bench::new(steps, json!({}));
        bench.write("thesis.csv", "years of work");
        let needs = || bench.workbench.needs_dry_pass(&bench.draft, &RunOptions::default());
        assert_eq!(needs(), is_needed, "{path}");
        bench.run(&RunOptions::default());
        assert!(!needs(), "{path}");
    }
}

#[test]
fn a_run_keeps_the_requests_of_steps_that_read_without_their_secrets() {
    let endpoint = Endpoint::start(|it| Reply::With(200, String::new(), json!([{"said": it.line}]).to_string()));
    let steps = json!([
        {"id": "list", "type": "read_http", "connection": "api", "url": "/all?key=${secret:TOKEN}"},
        {"id": "ask", "type": "http_request", "connection": "api", "url": "/one/{{$recordId}}"},
    ]);
    let bench = Bench::new(steps, endpoint.as_connection(json!({})));
    let run = bench.run(&RunOptions::default()).run_id.unwrap();
    let traffic = bench.workbench.traffic(&bench.draft, run).unwrap().unwrap();
    assert_eq!(
        Vec::from_iter(traffic.first.iter().map(|it| (&*it.step, &*it.response))),
        [("list", r#"[{"said":"GET /all?key=********"}]"#), ("ask", r#"[{"said":"GET /one/1"}]"#)]
    );
    assert!(!json!(traffic).to_string().contains(&TOKEN[..6]));
}
