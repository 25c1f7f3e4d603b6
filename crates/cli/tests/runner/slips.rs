//! The mistakes of a first day with the runner.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::{dividing, pipewright, project};

#[test]
fn a_wrong_command_line_says_what_was_likely_meant() {
    let folder = project(dividing("qty", "-"));
    let before = fs::read(folder.path().join("job/p.pipeline.json")).unwrap();
    for (line, said) in [
        ("job/p.pipeline.json", "`pipewright run FILE`"),
        ("run job", "Did you mean `job/p.pipeline.json`?"),
        ("check job/p", "Did you mean `job/p.pipeline.json`?"),
        ("run job/p.pipeline.json input=a.csv", "`--param NAME=VALUE`"),
        ("run job/p.pipeline.json --input a.csv", "`--param NAME=VALUE`"),
        ("run job/p.pipeline.json --memory 1G", "number of megabytes"),
        ("test --junit job/p.pipeline.json", "the name of a pipeline"),
        ("test --env Test", "--save"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pipewright"));
        let output = command.current_dir(&folder).args(line.split(' ')).output().unwrap();
        let err = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && err.contains(said), "{line}: {err}");
    }
    assert_eq!(fs::read(folder.path().join("job/p.pipeline.json")).unwrap(), before);
    assert_eq!(pipewright(&folder, "run", &["--timeout", "1d", "--limit", "1"]).out.lines().count(), 1);
}

#[test]
fn broken_json_gets_advice_and_is_not_quoted() {
    let folder = project(json!([]));
    for (slip, said) in [
        (r#""path": "C:\Users"}"#, "Write a backslash as"),
        ("// later\n}", "no comments"),
        ("'name': 1}", "straight double quotes"),
        ("}", "Remove the comma"),
    ] {
        fs::write(folder.path().join("job/p.pipeline.json"), format!("{{\"password\": \"hunter2\",\n{slip}")).unwrap();
        let err = pipewright(&folder, "check", &[]).err;
        assert!(err.contains(said) && err.contains("p.pipeline.json:2:") && !err.contains("hunter2"), "{err}");
    }
}

#[test]
fn a_missing_pipeline_replaces_the_report_of_the_last_run() {
    let folder = project(dividing("qty", "-"));
    assert_eq!(pipewright(&folder, "run", &["--report", "report.json"]).code, Some(0));
    fs::remove_file(folder.path().join("job/p.pipeline.json")).unwrap();
    assert_eq!(pipewright(&folder, "run", &["--report", "report.json"]).code, Some(2));
    assert!(fs::read_to_string(folder.path().join("report.json")).unwrap().contains(r#""status": "refused""#));
}

#[test]
fn the_command_that_a_run_suggests_finds_that_run() {
    let folder = project(dividing("8 / qty", "-"));
    let err = pipewright(&folder, "run", &["--env", "Production", "--state", "my state", "--resume"]).err;
    assert!(err.contains("no run to resume"), "{err}");
    let words = shell_words::split(err.split_once("To see the records: pipewright").unwrap().1).unwrap();
    let shown = Command::new(env!("CARGO_BIN_EXE_pipewright")).current_dir(&folder).args(words).output().unwrap();
    assert!(String::from_utf8_lossy(&shown.stdout).contains("Record 2 of `read`"), "{shown:?}");
}
