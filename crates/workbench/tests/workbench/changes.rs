//! `detect_changes` over several runs.

use std::sync::{Arc, Mutex};

use pipewright_workbench::*;
use serde_json::json;

use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

struct Mirror {
    bench: Bench,
    endpoint: Endpoint,
    /// The one request that is refused, and with which status.
    refusal: Arc<Mutex<(&'static str, u16)>>,
}

impl Mirror {
    fn new(on_error: &str) -> Self {
        let refusal = Arc::new(Mutex::new(("", 0)));
        let told = refusal.clone();
        let endpoint = Endpoint::start(move |request| {
            let (line, status) = *told.lock().unwrap();
            Reply::status(if request.line == line { status } else { 200 })
        });
        let steps = json!([
            {"type": "read_file", "path": "${input}", "columns": {"No": "integer", "v": "integer"}, "on_error": "discard"},
            {"type": "rules", "rules": [{"name": "sane", "when": "v < 0", "then": [{"reject": "negative"}]}]},
            {"type": "map_fields", "map": {"No": "id"}},
            {"id": "changes", "type": "detect_changes", "key": ["id"], "deletes": true, "on_error": "discard"},
            {"type": "filter", "where": "v != 99"},
            {"type": "write_http", "connection": "api", "concurrency": 1, "on_error": on_error,
             "upsert": {"method": "PUT", "url": "/{{id}}/{{v}}", "continue_on": "409"},
             "delete": {"method": "DELETE", "url": "/{{id}}/{{v}}"}},
        ]);
        let mut top = endpoint.as_connection(json!({}));
        top["params"] = json!({"input": "in.csv"});
        let mirror = Mirror { bench: Bench::new(steps, top), endpoint, refusal };
        assert_eq!(mirror.run("1,1 2,1 3,1 4,99"), "PUT /1/1, PUT /2/1, PUT /3/1");
        mirror
    }

    fn run(&self, rows: &str) -> String {
        self.run_with(rows, RunOptions::default()).0
    }

    fn run_with(&self, rows: &str, options: RunOptions) -> (String, RunReport) {
        self.bench.write("in.csv", format!("No,v\n{}\n", rows.replace(' ', "\n")));
        let before = self.endpoint.lines().len();
        let report = self.bench.run(&options);
        (self.endpoint.lines()[before..].join(", "), report)
    }

    fn refuse(&self, line: &'static str, status: u16) {
        *self.refusal.lock().unwrap() = (line, status);
    }
}

fn with(recovery: Recovery) -> RunOptions {
    RunOptions { recovery, ..RunOptions::default() }
}

#[test]
fn a_delete_carries_the_last_values_and_takes_the_same_way() {
    let mirror = Mirror::new("stop");
    assert_eq!(mirror.run("1,1 2,5 3,1 4,99"), "PUT /2/5");
    assert_eq!(mirror.run("1,1 3,1 5,1"), "PUT /5/1, DELETE /2/5");
    assert_eq!(mirror.run("1,1 3,1 5,1"), "");
    assert_eq!(mirror.run("1,1 2,5 3,1 5,1"), "PUT /2/5");
}

#[test]
fn a_change_that_was_not_delivered_is_sent_again() {
    let mirror = Mirror::new("discard");
    for (line, status, rows) in [
        ("PUT /1/2", 400, "1,2 2,1 3,1 4,99"),
        ("PUT /1/3", 409, "1,3 2,1 3,1 4,99"),
        ("DELETE /3/1", 403, "1,3 2,1 4,99"),
    ] {
        mirror.refuse(line, status);
        assert_eq!(mirror.run(rows), line);
        mirror.refuse("", 0);
        assert_eq!([mirror.run(rows), mirror.run(rows)], [line, ""]);
    }
}

#[test]
fn what_a_failed_run_delivered_is_put_right_when_the_source_goes_back() {
    let mirror = Mirror::new("stop");
    mirror.refuse("PUT /3/2", 400);
    assert_eq!(mirror.run("1,2 2,1 7,1 3,2 4,99"), "PUT /1/2, PUT /7/1, PUT /3/2");
    let dry = mirror.run_with("1,1 2,1 3,1 4,99", RunOptions { dry_run: true, ..RunOptions::default() }).1;
    assert_eq!(dry.steps["changes"].outputs["main"], 3, "{dry:?}");
    assert_eq!(mirror.run("1,1 2,1 3,1 4,99"), "PUT /1/1, PUT /3/1, DELETE /7/1");
}

#[test]
fn a_delete_has_the_last_values_with_their_types_at_any_depth() {
    let deep = format!("{}1.50{}", "{\"a\":".repeat(60), "}".repeat(60));
    let steps = json!([
        {"type": "read_file", "path": "in.jsonl", "columns": {"day": "date"}},
        {"type": "detect_changes", "key": ["id"], "deletes": true},
        {"type": "compute", "set": {"day": "year(day)"}},
    ]);
    let bench = Bench::new(steps, json!({}));
    let kept = "{\"id\":3,\"day\":null}\n{\"id\":4,\"day\":null}\n";
    for gone in
        [format!("{{\"id\":1,\"day\":\"2026-03-01\"}}\n{{\"id\":2,\"day\":null,\"v\":{deep}}}\n"), String::new()]
    {
        bench.write("in.jsonl", gone + kept);
        assert_eq!(bench.run(&RunOptions::default()).failure, None);
    }
    let wanted = format!(
        "{{\"id\":1,\"day\":2026,\"_deleted\":true}}\n{{\"id\":2,\"day\":null,\"v\":{deep},\"_deleted\":true}}\n"
    );
    assert_eq!(bench.read("out.jsonl").unwrap(), wanted);
}

#[test]
fn a_record_that_was_lost_further_up_is_not_deleted() {
    let mirror = Mirror::new("stop");
    assert_eq!(mirror.run("1,-1 2,1 4,99"), "DELETE /3/1");
    for rows in ["one,1 2,1 4,99", ",1 2,1 4,99"] {
        let (sent, report) = mirror.run_with(rows, RunOptions::default());
        assert!(sent.is_empty() && report.notices[0].contains("whose key cannot be told"), "{sent} {report:?}");
    }
    assert_eq!(mirror.run("1,many 2,1 4,99"), "");
}

#[test]
fn a_partial_read_and_rehearsals_delete_and_remember_nothing() {
    let mirror = Mirror::new("stop");
    assert_eq!(
        mirror.run_with("1,1 2,1 3,1 4,99", RunOptions { from_record_id: Some(2), ..RunOptions::default() }).0,
        ""
    );
    let (sent, dry) = mirror.run_with("1,2 2,1 4,99", RunOptions { dry_run: true, ..RunOptions::default() });
    assert_eq!((&*sent, dry.steps["changes"].outputs["main"]), ("", 2));
    assert_eq!(mirror.bench.preview(PreviewOptions::default()).steps["changes"].ports["main"].total, 1);
    assert_eq!(mirror.run("1,2 2,1 4,99"), "PUT /1/2, DELETE /3/1");
}

#[test]
fn deleting_more_than_half_needs_a_yes() {
    let mirror = Mirror::new("stop");
    let (sent, report) = mirror.run_with("4,99", RunOptions::default());
    assert!(sent.is_empty() && report.failure.unwrap().resolution.unwrap().contains("--allow-mass-delete"));
    let allowed = with(Recovery { resume: true, allow_mass_delete: true, ..Recovery::default() });
    assert_eq!(mirror.run_with("4,99", allowed).0, "DELETE /1/1, DELETE /2/1, DELETE /3/1");
}

#[test]
fn the_state_belongs_to_one_source_and_destination() {
    let mut mirror = Mirror::new("stop");
    let real = mirror.bench.draft.clone();
    let mut pipeline: serde_json::Value = serde_json::from_str(&real.text).unwrap();
    pipeline["connections"]["api"] = json!({"type": "sandbox"});
    mirror.bench.draft.text = pipeline.to_string();
    mirror.run("1,2 2,1 3,1 4,99");
    assert_eq!(mirror.bench.requests().len(), 3);

    mirror.bench.draft = Draft {
        params: [("input".into(), mirror.bench.folder.path().join("south.csv").display().to_string())].into(),
        ..real.clone()
    };
    mirror.bench.write("south.csv", "No,v\n8,1\n");
    assert_eq!(mirror.run(""), "PUT /8/1");
    mirror.bench.draft = real;
    assert_eq!(mirror.run("1,2 2,1 3,1 4,99"), "PUT /1/2");
}

#[test]
fn a_resync_is_offered_after_an_edit_below_and_sends_everything() {
    let mut mirror = Mirror::new("stop");
    mirror.bench.draft.text = mirror.bench.draft.text.replace("v != 99", "v != 98");
    let rows = "1,1 2,1 3,1 4,99 4,5";
    let (sent, report) = mirror.run_with(rows, RunOptions::default());
    assert!(sent.is_empty() && report.notices[0].contains("--resync"));
    assert_eq!(json!(report.steps["changes"].outcomes), json!({"failed": 1, "unchanged": 4}));
    let resync = with(Recovery { resync: true, ..Recovery::default() });
    assert_eq!(mirror.run_with(rows, resync).0, "PUT /1/1, PUT /2/1, PUT /3/1, PUT /4/99");
    assert_eq!(mirror.run_with(rows, RunOptions::default()).1.notices, Vec::<String>::new());
}

#[test]
fn a_total_that_was_refused_leaves_all_its_records_unremembered() {
    let endpoint = crate::http::scripted(&[400]);
    let steps = json!([
        {"type": "inline", "records": [{"id": 1, "v": 5}, {"id": 2, "v": 7}]},
        {"type": "detect_changes", "key": ["id"]},
        {"type": "aggregate", "by": [], "set": {"total": "sum(v)"}},
        {"type": "write_http", "connection": "api", "on_error": "discard", "upsert": {"method": "PUT", "url": "/{{total}}"}},
    ]);
    let bench = Bench::new(steps, endpoint.as_connection(json!({})));
    (0..2).for_each(|_| _ = bench.run(&RunOptions::default()));
    assert_eq!(endpoint.lines(), ["PUT /12", "PUT /12"]);
}
