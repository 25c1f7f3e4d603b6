//! The share template over several runs, and against an API that misbehaves.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::{Bench, TOKEN};
use crate::shards::{run_shard, shards};

fn answer(status: u16, body: Json) -> Reply {
    Reply::With(status, String::new(), body.to_string())
}

fn laid_over(mut base: Json, more: Json) -> Json {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn sharing(endpoint: &Endpoint, operations: Json, properties: Json, records: Json) -> Bench {
    let usual = json!({
        "lookup": {"method": "GET", "url": "/parts/{{ entity.id }}"},
        "insert": {"method": "POST", "url": "/parts"},
        "update": {"method": "PUT", "url": "/parts/{{ entity.id }}"},
        "delete": {"method": "DELETE", "url": "/parts/{{ entity.id }}"},
    });
    let properties =
        laid_over(json!({"rest_system": "api", "primary_key": "id", "share_dataset": "parts"}), properties);
    let share =
        json!({"id": "share", "type": "template", "template": "transform-share-rest", "properties": properties});
    let top = endpoint.as_connection(json!({"retries": 0, "operations": laid_over(usual, operations)}));
    Bench::new(json!([{"type": "inline", "records": records}, share]), top)
}

pub fn outcomes(bench: &Bench, recovery: Recovery) -> (Status, Json) {
    let report = bench.run(&RunOptions { recovery, ..RunOptions::default() });
    (report.status, json!(report.steps["share"].outcomes))
}

pub fn plain(bench: &Bench) -> (Status, Json) {
    outcomes(bench, Recovery::default())
}

/// The first request gets `first`, and all later ones succeed.
fn failing_once(first: impl Fn() -> Reply + Send + Sync + 'static) -> Endpoint {
    let has_failed = AtomicBool::new(false);
    Endpoint::start(
        move |_| if has_failed.swap(true, Ordering::Relaxed) { answer(201, json!({"id": 9})) } else { first() },
    )
}

#[test]
fn a_preview_and_a_dry_run_only_look_up() {
    let endpoint = Endpoint::start(|_| answer(200, json!({"id": 1, "n": 1})));
    let records =
        json!([{"id": 1, "n": 2, "$based_on": {"n": 1}}, {"_id": "new"}, {"_id": "new"}, {"id": 2, "_deleted": true}]);
    let bench = sharing(&endpoint, json!({}), json!({"enable_deletes": true}), records);
    let shown = json!({"already_inserted": 1, "would_delete": 1, "would_insert": 1, "would_update": 1});
    let preview = &bench.preview(PreviewOptions::default()).steps["share"];
    assert_eq!((json!(preview.counts.outcomes), preview.notes.len()), (shown.clone(), 3));
    assert_eq!(json!(bench.run(&RunOptions { dry_run: true, ..RunOptions::default() }).steps["share"].outcomes), shown);
    assert_eq!(endpoint.lines(), ["GET /parts/1"; 2]);
    assert!(!bench.folder.path().join(".pipewright").exists());
}

#[test]
fn an_insert_without_a_clear_answer_is_not_repeated_unasked() {
    let unclear: [fn() -> Reply; 4] =
        [|| Reply::HangUp, || Reply::status(500), || Reply::status(202), || Reply::status(201)];
    for first in unclear {
        let endpoint = failing_once(first);
        let bench = sharing(&endpoint, json!({}), json!({}), json!([{"_id": "new"}]));
        plain(&bench);
        assert_eq!((plain(&bench), endpoint.lines().len()), ((Status::Failed, json!({"in_doubt": 1})), 1));
        let resend = Recovery { in_doubt: Some(InDoubt::Resend), ..Recovery::default() };
        assert_eq!(outcomes(&bench, resend), (Status::Succeeded, json!({"inserted": 1})));
        assert_eq!(outcomes(&bench, resend), (Status::Succeeded, json!({"already_inserted": 1})));
    }
}

#[test]
fn a_refused_insert_is_tried_again_by_the_next_run() {
    for (allowed, first) in
        [("100-599", (Status::Succeeded, json!({"api_error": 1}))), ("201", (Status::Failed, json!({"failed": 1})))]
    {
        let endpoint = failing_once(|| Reply::status(422));
        let bench =
            sharing(&endpoint, json!({}), json!({"insert_allowed_status_codes": allowed}), json!([{"_id": "new"}]));
        assert_eq!(plain(&bench), first);
        assert_eq!(plain(&bench), (Status::Succeeded, json!({"inserted": 1})));
        assert!(
            bench.read("out.jsonl").unwrap().contains(r#""$generated_id":9,"$previous_success":false,"$success":true"#)
        );
    }
}

#[test]
fn with_an_idempotency_header_the_next_run_repeats_the_insert_under_the_same_key() {
    let endpoint = failing_once(|| Reply::HangUp);
    let insert = json!({"insert": {"method": "POST", "url": "/parts", "idempotency_header": "Idempotency-Key"}});
    let bench = sharing(&endpoint, insert, json!({}), json!([{"_id": "new"}]));
    assert_eq!(plain(&bench).0, Status::Failed);
    assert_eq!(plain(&bench), (Status::Succeeded, json!({"inserted": 1})));
    let [first, second] = &endpoint.received()[..] else { panic!("{:?}", endpoint.lines()) };
    assert_eq!(first.header("idempotency-key").unwrap(), second.header("idempotency-key").unwrap());
}

#[test]
fn a_natural_key_in_doubt_is_looked_up() {
    for (status, outcome, posts) in [(200, json!({"already_inserted": 1}), 1), (404, json!({"api_error": 1}), 2)] {
        let endpoint =
            Endpoint::start(move |request| Reply::status(if request.line == "POST /parts" { 502 } else { status }));
        let bench = sharing(&endpoint, json!({}), json!({"is_natural_key": true}), json!([{"id": "K7"}]));
        plain(&bench);
        assert_eq!(plain(&bench).1, outcome);
        assert_eq!(endpoint.lines().iter().filter(|line| *line == "POST /parts").count(), posts);
    }
}

#[test]
fn of_two_pipelines_that_share_a_dataset_only_one_inserts_a_record() {
    // Both have read the dataset by the time that either gets past its lookup.
    let (lookups, ids) = (Barrier::new(2), AtomicUsize::new(0));
    let endpoint = Endpoint::start(move |request| {
        if request.line.starts_with("GET") {
            lookups.wait();
        }
        answer(200, json!({"id": ids.fetch_add(1, Ordering::Relaxed)}))
    });
    let bench = sharing(&endpoint, json!({}), json!({"concurrency": 1}), json!([{"id": 1}, {"_id": "new"}]));
    std::thread::scope(|scope| {
        for name in ["one", "other"] {
            let (workbench, draft) = (&bench.workbench, Draft { name: Some(name.into()), ..bench.draft.clone() });
            scope.spawn(move || workbench.run(&draft, &RunOptions::default(), &Cancel::default(), &|_| {}));
        }
    });
    assert_eq!(endpoint.lines().iter().filter(|line| *line == "POST /parts").count(), 1);
    let query = ShareQuery { dataset: "parts".into(), outcome: String::new(), start: "ne".into(), skip: 0, most: 9 };
    let rows = bench.workbench.share_rows(&bench.draft, &query).unwrap();
    assert_eq!(rows.iter().map(|row| (&*row.id, &*row.outcome)).collect::<Vec<_>>(), [("new", "inserted")]);
}

#[test]
fn environments_and_the_sandbox_have_datasets_of_their_own() {
    let endpoint = Endpoint::start(|_| answer(201, json!({"id": 9})));
    let mut bench = sharing(&endpoint, json!({}), json!({}), json!([{"_id": "new"}]));
    let (real, mut rehearsal) = (bench.draft.text.clone(), serde_json::from_str::<Json>(&bench.draft.text).unwrap());
    rehearsal["environments"]["Test"]["connections"]["api"] = json!({"type": "sandbox"});
    for (text, environment) in
        [(rehearsal.to_string(), Environment::Test), (real.clone(), Environment::Production), (real, Environment::Test)]
    {
        (bench.draft.text, bench.draft.environment) = (text, environment);
        assert_eq!(plain(&bench).1, json!({"inserted": 1}));
    }
    let datasets = bench.workbench.share_datasets(&bench.draft).unwrap();
    assert_eq!(datasets.iter().map(|dataset| &dataset.name).collect::<Vec<_>>(), ["parts", "parts (sandbox)"]);
}

#[test]
fn records_go_at_the_same_time_but_one_entity_keeps_its_order() {
    let together = Arc::new(Barrier::new(2));
    let endpoint = Endpoint::start(move |request| {
        if request.line.starts_with("PUT") {
            together.wait();
        }
        answer(200, json!({"n": 0}))
    });
    let record = |id, n| json!({"id": id, "n": n, "$based_on": {"n": 0}});
    let bench =
        sharing(&endpoint, json!({}), json!({}), json!([record(1, 1), record(1, 2), record(2, 1), record(2, 2)]));
    assert_eq!(plain(&bench).1, json!({"updated": 4}));
    let about_one = endpoint.received().into_iter().filter(|request| request.line.ends_with("/1"));
    assert_eq!(
        about_one.map(|request| request.body).collect::<Vec<_>>(),
        ["", r#"{"id":1,"n":1}"#, "", r#"{"id":1,"n":2}"#]
    );
}

#[test]
fn each_kind_of_concern_is_listed_apart_with_what_to_do() {
    let endpoint = Endpoint::start(|request| match &*request.line {
        "GET /parts/2" => Reply::status(404),
        "PUT /parts/4" if request.header("if-match") == Some("\"v1\"") => Reply::status(412),
        _ => Reply::With(200, "etag: \"v1\"\r\n".into(), json!({"n": 5}).to_string()),
    });
    let update =
        json!({"update": {"method": "PUT", "url": "/parts/{{ id }}", "headers": {"If-Match": "{{ response_etag }}"}}});
    let record = |id, read| json!({"id": id, "n": 2, "$based_on": {"n": read}});
    let bench = sharing(
        &endpoint,
        update,
        json!({}),
        json!([record(1, 1), record(2, 1), {"id": 3, "_deleted": true}, record(4, 5)]),
    );
    let report = bench.run(&RunOptions::default());
    assert_eq!((report.status, report.steps["share"].outputs["main"]), (Status::Succeeded, 4));
    let wanted =
        ["1 record has an `$error`. Read", "2 conflicts were not written. Collect", "1 delete was held back. To send"];
    assert!(
        report.notices.len() == 3 && report.notices.iter().zip(wanted).all(|(notice, part)| notice.contains(part)),
        "{report:?}"
    );
    let troubles = bench.workbench.troubles(&bench.draft, report.run_id.unwrap(), 0, 9).unwrap();
    assert_eq!(
        troubles.iter().map(|it| &it.outcome).collect::<Vec<_>>(),
        ["conflict", "api_error", "delete_held", "conflict"]
    );
    assert!(troubles[0].reason.ends_with("has changed in `n`"), "{:?}", troubles[0]);
}

#[test]
fn a_resumed_run_does_not_repeat_a_delete() {
    let endpoint =
        Endpoint::start(|request| if request.line.ends_with('1') { Reply::status(200) } else { Reply::HangUp });
    let records = json!([{"id": 1, "_deleted": true}, {"id": 2, "_deleted": true}]);
    let bench = sharing(&endpoint, json!({}), json!({"enable_deletes": true, "concurrency": 1}), records);
    for resume in [false, true] {
        assert_eq!(outcomes(&bench, Recovery { resume, ..Recovery::default() }).1, json!({"deleted": 1, "failed": 1}));
    }
    assert_eq!(endpoint.lines(), ["DELETE /parts/1", "DELETE /parts/2", "DELETE /parts/2"]);
}

#[test]
fn an_inline_post_is_not_repeated_after_a_failure() {
    let endpoint =
        Endpoint::start(
            |request| if request.line.ends_with('1') { answer(201, json!({"id": 7})) } else { Reply::HangUp },
        );
    let top = endpoint.as_connection(json!({"operations": {"add": {"method": "POST", "url": "/{{ n }}"}}}));
    let post =
        json!({"id": "share", "type": "template", "template": {"type": "rest", "system": "api", "operation": "add"}});
    let bench = Bench::new(json!([{"type": "inline", "records": [{"n": 1}, {"n": 2}]}, post]), top);
    assert_eq!(plain(&bench).0, Status::Failed);
    assert_eq!(bench.run(&RunOptions::default()).status, Status::Refused);
    assert_eq!(outcomes(&bench, Recovery { resume: true, ..Recovery::default() }).0, Status::Failed);
    outcomes(&bench, Recovery { resume: true, in_doubt: Some(InDoubt::Skip), ..Recovery::default() });
    assert_eq!(bench.read("out.jsonl").unwrap(), "{\"n\":1,\"response\":{\"id\":7}}\n{\"n\":2,\"response\":null}\n");
    assert_eq!(endpoint.lines(), ["POST /1", "POST /2"]);
}

#[test]
fn an_inline_post_stays_in_doubt_when_its_payload_has_changed() {
    let endpoint = failing_once(|| Reply::HangUp);
    let top = endpoint.as_connection(json!({"operations": {"add": {"method": "POST", "url": "/{{ at }}"}}}));
    let post =
        json!({"id": "share", "type": "template", "template": {"type": "rest", "system": "api", "operation": "add"}});
    let mut bench = Bench::new(json!([{"type": "inline", "records": [{"_id": "a", "at": "noon"}]}, post]), top);
    plain(&bench);
    bench.draft.text = bench.draft.text.replace("noon", "dusk");
    assert_eq!(outcomes(&bench, Recovery { resume: true, ..Recovery::default() }).0, Status::Failed);
    assert_eq!(endpoint.lines(), ["POST /noon"]);
}

#[test]
fn an_echoed_secret_is_neither_kept_nor_written_back_as_its_mask() {
    let endpoint = Endpoint::start(|request| answer(200, json!({"n": 1, "token": request.header("x-token")})));
    let lookup = json!({"lookup": {"method": "GET", "url": "/parts/1", "headers": {"X-Token": "${secret:TOKEN}"}}});
    let records = json!([{"id": 1, "n": 1, "$based_on": {"n": 1}}, {"id": 1, "n": 2, "$based_on": {"n": 1}}]);
    let bench = sharing(&endpoint, lookup, json!({"client_side_patching": true}), records);
    assert_eq!(plain(&bench).1, json!({"failed": 1, "unchanged": 1}));
    assert_eq!((endpoint.received()[0].header("x-token"), endpoint.lines().len()), (Some(TOKEN), 2));
    assert!(bench.state_holds("\"token\":\"********\"") && !bench.state_holds(TOKEN));
}

/// Run for each kind of state.
pub fn shards_and_other_pipelines_see_one_share_dataset(state: Option<&str>) {
    let endpoint = Endpoint::start(|request| {
        answer(201, json!({"id": serde_json::from_str::<Json>(&request.body).unwrap()["n"]}))
    });
    let records =
        (0..30).map(|n| json!({"_id": format!("erp:{n}"), "n": n, "note": "a\0b", "$origin": "erp"})).collect();
    let mut bench = sharing(&endpoint, json!({}), json!({}), records);
    (bench.draft.state, bench.draft.name) = (state.map(Into::into), Some("share".into()));
    std::thread::scope(|scope| {
        for shard in shards(3) {
            let bench = &bench;
            scope.spawn(move || assert_eq!(run_shard(bench, shard, &RunOptions::default()).failure, None));
        }
    });
    assert_eq!((plain(&bench).1, endpoint.lines().len()), (json!({"already_inserted": 30}), 30));
    assert_eq!(bench.workbench.share_datasets(&bench.draft).unwrap()[0].outcomes, [("already_inserted".into(), 30)]);
    let query =
        ShareQuery { dataset: "parts".into(), outcome: "already_inserted".into(), start: "2".into(), skip: 1, most: 2 };
    let rows = bench.workbench.share_rows(&bench.draft, &query).unwrap();
    assert_eq!(rows.iter().map(|row| &row.id).collect::<Vec<_>>(), ["erp:20", "erp:21"]);

    let properties = json!({"primary_key": "id", "share_dataset": "parts"});
    let hop = json!({"datasets": ["parts p"], "where": ["eq", "_S.id", "p.$generated_id"], "return": "p._id"});
    let steps = json!([
        {"id": "read", "type": "inline", "records": [{"id": 7}, {"id": 30}]},
        {"id": "collect", "type": "template", "template": "transform-collect-rest", "properties": properties},
        {"id": "hop", "type": "dtl", "rules": {"default": [["copy", "*"], ["add", "was", ["hops", hop]]]}},
        {"id": "out", "type": "write_file", "path": "out.jsonl"},
    ]);
    (bench.draft.text, bench.draft.name) = (json!({"version": 1, "steps": steps}).to_string(), Some("collect".into()));
    bench.run(&RunOptions::default());
    assert_eq!(
        bench.read("out.jsonl").unwrap(),
        "{\"id\":7,\"$origin\":\"erp\",\"was\":[\"erp:7\"]}\n{\"id\":30,\"was\":[]}\n"
    );
}

#[test]
fn an_update_is_tied_to_the_version_that_was_looked_up_where_the_api_can_tell() {
    let tags = ["\"v1\"", "W/\"v1\"", "\"v1-gzip\""];
    for (etag, url, sent) in
        [(0, "/parts/1", Some(tags[0])), (0, "/edit/1", None), (1, "/parts/1", None), (2, "/parts/1", None)]
    {
        let endpoint =
            Endpoint::start(move |_| Reply::With(200, format!("etag: {}\r\n", tags[etag]), r#"{"n":1}"#.into()));
        let update = json!({"update": {"method": "PUT", "url": url}});
        plain(&sharing(&endpoint, update, json!({}), json!([{"id": 1, "n": 2, "$based_on": {"n": 1}}])));
        assert_eq!(endpoint.received()[1].header("if-match"), sent);
    }
}

#[test]
fn a_lookup_that_gives_only_a_first_page_fails_its_record() {
    let endpoint = Endpoint::start(|_| Reply::With(200, "link: </more>; rel=next\r\n".into(), r#"[{"n":1}]"#.into()));
    let bench = sharing(&endpoint, json!({}), json!({}), json!([{"id": 1, "n": 2, "$based_on": {"n": 1}}]));
    assert!(bench.run(&RunOptions::default()).failure.unwrap().reason.contains("only the first page"));
}
