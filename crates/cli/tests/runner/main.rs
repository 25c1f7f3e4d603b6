//! The runner as a shell script meets it: streams, exit codes, signals and paths.

mod confidence;
mod earlier;
#[path = "../../../workbench/tests/workbench/endpoint.rs"]
mod endpoint;
mod excess;
mod exports;
mod faults;
mod history;
mod mishaps;
mod slips;
mod two_way;
mod unattended;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

/// A folder with the pipeline at `job/p.pipeline.json`.
fn project(steps: Json) -> TempDir {
    let folder = TempDir::new().unwrap();
    let pipeline = json!({
        "version": 1, "params": {"input": "in.csv"}, "connections": {"api": {"type": "sandbox"}}, "steps": steps,
    });
    fs::create_dir(folder.path().join("job")).unwrap();
    fs::write(folder.path().join("job/p.pipeline.json"), format!("{pipeline:#}")).unwrap();
    fs::write(folder.path().join("job/in.csv"), "qty\n4\n0\n").unwrap();
    folder
}

fn command(folder: &Path, verb: &str, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pipewright"));
    command.current_dir(folder).args([verb, "job/p.pipeline.json"]).args(args);
    command
}

fn pipewright(folder: &TempDir, verb: &str, args: &[&str]) -> Ran {
    let output = command(folder.path(), verb, args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

fn dividing(formula: &str, path: &str) -> Json {
    json!([
        {"id": "read", "type": "read_file", "path": "${input}", "columns": {"qty": "integer"}},
        {"id": "share", "type": "compute", "set": {"share": formula}},
        {"id": "write", "type": "write_file", "path": path, "format": "jsonl"},
    ])
}

#[test]
fn data_goes_to_standard_output_and_counts_to_standard_error() {
    let ran = pipewright(&project(dividing("qty / 8", "-")), "run", &[]);
    assert_eq!((ran.code, &*ran.out), (Some(0), "{\"qty\":4,\"share\":0.5}\n{\"qty\":0,\"share\":0}\n"));
    let row = ran.err.lines().find(|line| line.contains("share")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>()[..5], ["share", "2", "2", "handled", "2"]);
}

#[test]
fn a_typed_path_starts_from_the_current_folder() {
    let folder = project(dividing("qty", "out.jsonl"));
    fs::write(folder.path().join("in.csv"), "qty\n7\n").unwrap();
    assert_eq!(pipewright(&folder, "run", &["--param", "input=in.csv"]).code, Some(0));
    assert_eq!(fs::read_to_string(folder.path().join("job/out.jsonl")).unwrap(), "{\"qty\":7,\"share\":7}\n");
}

#[test]
fn a_failed_run_points_into_the_file_and_is_reported() {
    let folder = project(dividing("1 + 8 / qty", "out.jsonl"));
    let ran = pipewright(&folder, "run", &["--report", "report.json"]);
    assert_eq!(ran.code, Some(1));
    for part in ["step `share`", "record 2", "zero", "job/p.pipeline.json:24:", r#""share": "1 + 8 / qty""#] {
        assert!(ran.err.contains(part), "{part} in {}", ran.err);
    }
    let report: Json = serde_json::from_str(&fs::read_to_string(folder.path().join("report.json")).unwrap()).unwrap();
    assert_eq!((&report["status"], &report["failure"]["record_id"]), (&json!("failed"), &json!(2)));
    assert_eq!(report["steps"]["share"]["outcomes"], json!({"handled": 1, "failed": 1}));
}

#[test]
fn check_gives_the_line_and_column_of_a_misspelt_field() {
    let folder = project(dividing("2 * qyt", "-"));
    let ran = pipewright(&folder, "check", &["--json"]);
    let problem = &serde_json::from_str::<Json>(&ran.out).unwrap()["problems"][0];
    let at = |key: &str| problem[key].as_u64().unwrap() as usize - 1;
    let text = fs::read_to_string(folder.path().join("job/p.pipeline.json")).unwrap();
    assert!(text.lines().nth(at("line")).unwrap()[at("column")..].starts_with("qyt"));
    assert_eq!((ran.code, &problem["suggestion"]), (Some(2), &json!("qty")));
    assert_eq!(pipewright(&folder, "run", &[]).code, Some(2));
}

#[test]
fn text_that_is_no_pipeline_is_refused_with_its_place() {
    let folder = project(json!([]));
    for (text, said) in [
        ("{\n  \"version\": 1,\n}", "line 3"),
        ("", "not valid JSON"),
        ("[]", "must be an object"),
        (r#"{"version": 1, "steps": [], "steps": []}"#, "`steps` stands twice"),
        (&"[".repeat(100_000), "recursion limit"),
    ] {
        fs::write(folder.path().join("job/p.pipeline.json"), text).unwrap();
        let ran = pipewright(&folder, "run", &[]);
        assert!(ran.code == Some(2) && ran.err.contains(said), "{said} in {}", ran.err);
    }
}

#[test]
fn a_dry_run_and_a_preview_show_requests_with_control_characters_spelt_out() {
    let folder = project(json!([
        {"id": "in", "type": "inline", "records": [{"v": "a"}, {"v": "\u{1b}[2J"}]},
        {"id": "send", "type": "write_http", "connection": "api",
         "upsert": {"method": "POST", "url": "/v", "content_type": "text/plain", "body": "{{v}}"}},
    ]));
    for (verb, args) in [("run", &["--dry-run"][..]), ("preview", &["--step", "send", "--record", "2"])] {
        let ran = pipewright(&folder, verb, args);
        let request = "Record 2 would send:\nPOST http://sandbox/v\ncontent-type: text/plain\n\n\\u{1b}[2J\n";
        assert!(ran.code == Some(0) && ran.out.contains(request), "{}", ran.out);
        assert!(!ran.err.contains("sandbox received"));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_cancels_a_run_that_waits_for_input() {
    let folder = project(json!([
        {"id": "read", "type": "read_file", "path": "-", "format": "jsonl"},
        {"id": "echo", "type": "write_file", "path": "-", "format": "jsonl"},
        {"id": "keep", "type": "write_file", "path": "in.csv"},
    ]));
    let mut command = command(folder.path(), "run", &[]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, echo) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let feeder = std::thread::spawn(move || {
        let _ = input.write_all("{\"n\":1}\n".repeat(400_000).as_bytes());
        input
    });
    let mut lines = echo.lines();
    assert_eq!(lines.next().unwrap().unwrap(), "{\"n\":1}");
    let drain = std::thread::spawn(move || lines.count());
    let _still_open = feeder.join().unwrap();
    Command::new("kill").arg(child.id().to_string()).status().unwrap();

    let output = child.wait_with_output().unwrap();
    drain.join().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cancelled"));
    assert_eq!(fs::read_to_string(folder.path().join("job/in.csv")).unwrap(), "qty\n4\n0\n");
    assert_eq!(folder.path().join("job").read_dir().unwrap().count(), 3, "the pipeline, the input and the state");
}

#[test]
fn the_runner_links_no_gui_library() {
    let tree = Command::new(env!("CARGO")).args(["tree", "--offline", "--prefix", "none", "-p", "pipewright"]).output();
    let tree = String::from_utf8(tree.unwrap().stdout).unwrap();
    assert!(tree.contains("pipewright-engine") && !tree.contains("tauri") && !tree.contains("gtk"), "{tree}");
}

#[test]
fn export_and_import_replace_a_file_only_when_told_to() {
    let folder = project(json!([
        {"id": "read", "type": "read_file", "path": "${input}"},
        {"id": "rename", "type": "map_fields", "map": {"qty": "count"}},
    ]));
    let export =
        |more: &[&str]| pipewright(&folder, "export", &[&["--to", "graphchain", "--out", "g.json"], more].concat());
    fs::write(folder.path().join("g.json"), "precious").unwrap();
    let refused = export(&[]);
    assert!(refused.code == Some(2) && refused.err.contains("--force"), "{}", refused.err);
    assert_eq!(fs::read_to_string(folder.path().join("g.json")).unwrap(), "precious");
    assert_eq!(export(&["--force"]).code, Some(0));

    fs::remove_file(folder.path().join("job/p.pipeline.json")).unwrap();
    let mut import = Command::new(env!("CARGO_BIN_EXE_pipewright"));
    import.current_dir(&folder).args(["import", "g.json", "--out", "job/p.pipeline.json"]);
    assert_eq!([(); 2].map(|()| import.output().unwrap().status.code()), [Some(0), Some(2)]);
    fs::write(folder.path().join("in.jsonl"), "{\"qty\":4}\n").unwrap();
    assert_eq!(pipewright(&folder, "run", &["--param", "input=in.jsonl"]).out, "{\"count\":4}\n");
}

#[test]
fn a_script_sees_utc_whatever_the_zone_of_the_machine() {
    let code = "const xform = () => ({made: new Date(2026, 0, 2, 3), hour: new Date(0).getHours(), \
                shown: String(new Date(0)), read: ['2026-01-02T03:00', '2026-01-02 03:00', 'Jan 2, 2026 3:00', \
                '2026-01-02T04:00+01:00', 'Jan 2 2026 04:00 GMT+0100'].map((text) => new Date(text).getUTCHours())})";
    let folder = project(json!([
        {"id": "one", "type": "inline", "records": [{}]},
        {"id": "dates", "type": "script", "code": code},
        {"id": "write", "type": "write_file", "path": "-", "format": "jsonl"},
    ]));
    let output = command(folder.path(), "run", &[]).env("TZ", "JST-9").output().unwrap();
    let expected = json!({
        "made": "2026-01-02T03:00:00.000Z", "hour": 0, "shown": "Thu Jan 01 1970 00:00:00 GMT+0000", "read": [3, 3, 3, 3, 3],
    });
    assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{expected}\n"));
}
