//! `pipewright runs`.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::endpoint::{Endpoint, Reply};
use crate::{pipewright, project};

#[test]
fn a_failed_record_is_listed_shown_and_resent_with_the_same_parameters() {
    let is_first = AtomicBool::new(true);
    let endpoint = Endpoint::start(move |_| match is_first.swap(false, Ordering::Relaxed) {
        true => Reply::With(422, String::new(), "out of stock".into()),
        false => Reply::status(200),
    });
    let folder = project(json!([]));
    let mut pipeline = endpoint.as_connection(json!({}));
    (pipeline["version"], pipeline["params"]) = (1.into(), json!({"shop": "none"}));
    pipeline["steps"] = json!([
        {"id": "read", "type": "read_file", "path": "in.csv"},
        {"id": "send", "type": "write_http", "connection": "api", "concurrency": 1, "on_error": "discard",
         "upsert": {"method": "POST", "url": "/${shop}/{{qty}}"}},
    ]);
    fs::write(folder.path().join("job/p.pipeline.json"), pipeline.to_string()).unwrap();
    assert!(
        pipewright(&folder, "run", &["--param", "shop=north"])
            .err
            .contains("pipewright runs show job/p.pipeline.json 1")
    );

    let runs = |verb: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pipewright"));
        let output = command.current_dir(&folder).args(["runs", verb, "job/p.pipeline.json"]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let shown = runs("show");
    for part in ["Run 1", "--param shop=north", "Record 1 of `read`, at `send`", "> {\"qty\":\"4\"}", "< out of stock"]
    {
        assert!(shown.contains(part), "{part} in {shown}");
    }
    runs("resend");
    assert_eq!(endpoint.lines(), ["POST /north/4", "POST /north/0", "POST /north/4"]);
    let listed: Vec<String> =
        runs("list").lines().skip(1).map(|line| line.split_whitespace().step_by(2).collect()).collect();
    assert_eq!(listed, ["2succeeded0", "1succeeded1"]);
}
