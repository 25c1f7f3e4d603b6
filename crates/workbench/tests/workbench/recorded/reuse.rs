//! Previews that use again what they have read, and pinned samples.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use super::{edit, reusing, shown};
use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

fn json_reply(body: &str) -> Reply {
    Reply::With(200, "content-type: application/json\r\n".into(), body.into())
}

fn depots() -> Endpoint {
    Endpoint::start(|request| match &*request.line {
        line if line.contains("/towns") => json_reply(r#"[{"town": "Oslo"}, {"town": "Bern"}]"#),
        line => json_reply(&format!(r#"{{"asked": "{line}"}}"#)),
    })
}

fn asking(api: &Endpoint, connection: Json) -> Bench {
    let mut top = api.as_connection(connection);
    top["params"] = json!({"year": "2025"});
    let steps = json!([
        {"id": "list", "type": "read_http", "connection": "api", "url": "/towns?year=${year}"},
        {"type": "compute", "set": {"note": "\"above\""}},
        {"id": "ask", "type": "http_request", "connection": "api", "url": "/depots/{{town}}", "select": "asked"},
        {"type": "compute", "set": {"more": "\"below\""}},
    ]);
    reusing(Bench::new(steps, top))
}

/// A preview as the window asks for it.
fn refresh(bench: &Bench) -> Origins {
    bench.workbench.refresh(&bench.draft, &Refresh { limit: 50, ..Refresh::default() }, &Cancel::default());
    bench.workbench.origins(&bench.draft)
}

#[test]
fn typing_asks_nothing_again_and_a_change_asks_only_what_is_new() {
    let api = depots();
    let mut bench = asking(&api, json!({}));
    let answered = refresh(&bench).answered.unwrap();
    edit(&mut bench, "above", "typed above");
    edit(&mut bench, "below", "typed below");
    let wanted = r#"{"town":"Oslo","note":"typed above","answer":"GET /depots/Oslo","more":"typed below"}"#;
    assert_eq!((&*shown(&bench, "out").unwrap()[0], api.lines().len()), (wanted, 3));
    assert!(refresh(&bench).answered.unwrap() - answered < 50.0, "it tells when the answers came");

    edit(&mut bench, "2025", "2026");
    shown(&bench, "out").unwrap();
    assert_eq!(api.lines()[3..], ["GET /towns?year=2026"]);
    let asks = |bench: &Bench| (api.lines().len(), shown(bench, "out").unwrap(), api.lines().len());
    let asked = |(before, _, after)| after - before;
    bench.draft.environment = Environment::Test;
    assert_eq!(asked(asks(&bench)), 3);
    edit(&mut bench, &api.url, &format!("{}/v2", api.url));
    assert_eq!(asked(asks(&bench)), 3);
    bench.workbench.forget_answers();
    assert_eq!((asked(asks(&bench)), asked(asks(&bench))), (3, 0));
}

#[test]
fn a_run_asks_for_itself_and_previews_ask_again_after_it() {
    let api = depots();
    let bench = asking(&api, json!({}));
    shown(&bench, "out").unwrap();
    assert_eq!((bench.run(&RunOptions::default()).status, api.lines().len()), (Status::Succeeded, 6));
    shown(&bench, "out").unwrap();
    assert_eq!(api.lines().len(), 9);
}

#[test]
fn a_new_secret_is_noticed() {
    let (api, vault) = (depots(), Arc::new(Vault::new(None)));
    let bench = asking(&api, json!({"auth": {"type": "bearer", "token": "${secret:KEY}"}}));
    let bench = Bench { workbench: Workbench::new(vault.clone()).with_reuse(), ..bench };
    assert!(shown(&bench, "out").unwrap_err().contains("`KEY` has no value"));
    for token in ["first-token", "first-token", "second-token"] {
        vault.store("KEY", Environment::Development, token.into());
        shown(&bench, "out").unwrap();
    }
    let tokens: Vec<_> = api.received().iter().map(|it| it.header("authorization").unwrap().to_owned()).collect();
    assert_eq!(tokens, [["Bearer first-token"; 3], ["Bearer second-token"; 3]].concat());
}

#[test]
fn a_cancelled_preview_keeps_no_half_of_a_sample() {
    let (cancel, is_first) = (Cancel::default(), AtomicBool::new(true));
    let canceller = cancel.clone();
    let api = Endpoint::start(move |request| match request.line.rsplit('=').next() {
        Some("1") => json_reply(r#"[{"n": 1}]"#),
        Some("2") => {
            is_first.swap(false, Ordering::Relaxed).then(|| canceller.cancel());
            json_reply(r#"[{"n": 2}]"#)
        }
        _ => json_reply("[]"),
    });
    let steps = json!([{"type": "read_http", "connection": "api", "url": "/all", "paging": {"type": "page"}}]);
    let bench = reusing(Bench::new(steps, api.as_connection(json!({}))));
    bench.workbench.preview(&bench.draft, &PreviewOptions::default(), &cancel);
    assert!(cancel.is_cancelled());
    assert_eq!(shown(&bench, "out").unwrap(), [r#"{"n":1}"#, r#"{"n":2}"#]);
}

#[test]
fn a_reused_sample_is_what_the_file_gives_until_that_changes() {
    let steps = json!([{"id": "read", "type": "read_file", "path": "in*.csv", "columns": {"on": "date"}}]);
    let mut plain = Bench::new(steps.clone(), json!({}));
    let bench = reusing(Bench::new(steps, json!({})));
    plain.draft = bench.draft.clone();
    let as_json = |bench: &Bench, record| {
        let mut preview = bench.preview(PreviewOptions { limit: 50, record });
        preview.steps.values_mut().for_each(|step| step.counts.seconds = 0.0);
        serde_json::to_value(preview).unwrap()
    };
    for (name, text) in
        [("in1.csv", "on\n2026-01-31\nsoon\n"), ("in1.csv", "on\n2026-01-30\nnever\n"), ("in2.csv", "on\n2027-05-17\n")]
    {
        bench.write(name, text);
        for record in [None, None, Some(2), Some(2), Some(3)] {
            assert_eq!(as_json(&bench, record), as_json(&plain, record), "{text}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_unchanged_workbook_is_not_read_again() {
    let records: Json = (0..3_000).map(|n| json!({"n": n, "square": n * n})).collect();
    let steps = json!([{"type": "inline", "records": records}, {"type": "write_file", "path": "in.xlsx"}]);
    let mut bench = Bench::new(steps, json!({}));
    bench.run(&RunOptions::default());
    let steps = json!([{"type": "read_file", "path": "in.xlsx"}, {"type": "compute", "set": {"m": "n + 100"}}]);
    bench.draft.text = Bench::new(steps, json!({})).draft.text;
    let mut bench = reusing(bench);
    let read_so_far = || -> u64 {
        fs::read_to_string("/proc/thread-self/io").unwrap().split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let previewed = |bench: &Bench| {
        let (before, records) = (read_so_far(), shown(bench, "out").unwrap());
        (read_so_far() - before > 4_000, records[1].clone())
    };
    assert_eq!(previewed(&bench), (true, r#"{"n":1,"square":1,"m":101}"#.into()));
    edit(&mut bench, "n + 100", "n + 200");
    assert_eq!(previewed(&bench), (false, r#"{"n":1,"square":1,"m":201}"#.into()));
}

#[test]
fn a_pinned_sample_serves_previews_after_a_restart_and_never_a_run() {
    let steps = json!([{"id": "read", "type": "read_file", "path": "in.csv", "columns": {"price": "decimal"}}]);
    let bench = reusing(Bench::new(steps, json!({})));
    bench.write("in.csv", "code,price\n007,1.50\n");
    refresh(&bench);
    bench.workbench.pin(&bench.draft, "read").unwrap();
    assert!(bench.workbench.pin(&bench.draft, "out").is_err());

    let mut bench = Bench { workbench: Workbench::new(Arc::new(Vault::new(None))).with_reuse(), ..bench };
    fs::remove_file(bench.folder.path().join("in.csv")).unwrap();
    assert_eq!(shown(&bench, "out").unwrap(), [r#"{"code":"007","price":1.50}"#]);
    assert_eq!(bench.run(&RunOptions::default()).status, Status::Refused);
    bench.write("in.csv", "code,price\n008,2\n");
    bench.run(&RunOptions::default());
    assert_eq!(bench.read("out.jsonl").unwrap(), "{\"code\":\"008\",\"price\":2}\n");

    let pins = |bench: &Bench| Vec::from_iter(refresh(bench).pinned.iter().map(|it| (it.records, it.is_outdated)));
    assert_eq!(pins(&bench), [(1, false)]);
    edit(&mut bench, "decimal", "integer");
    assert_eq!(pins(&bench), [(1, true)]);
    bench.draft.environment = Environment::Production;
    assert_eq!(pins(&bench), []);
    bench.draft.environment = Environment::Development;
    bench.workbench.unpin(&bench.draft, Some("read")).unwrap();
    assert_eq!(shown(&bench, "out").unwrap(), [r#"{"code":"008","price":2}"#]);
    assert_eq!(bench.folder.path().join(".pipewright/pins").read_dir().unwrap().count(), 1, "only .gitignore is left");
}
