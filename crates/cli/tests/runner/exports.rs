//! Exported files, run as their README says.
#![cfg(unix)]

use super::*;

const RUNNER: &str = env!("CARGO_BIN_EXE_pipewright");

fn succeeds(command: &mut Command) -> String {
    let output = command.env("PIPEWRIGHT", RUNNER).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{command:?}: {said}{}", String::from_utf8_lossy(&output.stdout));
    said
}

#[test]
fn each_example_runs_and_passes_its_tests_as_a_bundle() {
    for example in Path::new(env!("CARGO_MANIFEST_DIR")).join("../../pipelines").read_dir().unwrap() {
        let (example, out) = (example.unwrap(), TempDir::new().unwrap());
        let file = example.path().join(example.file_name()).with_extension("pipeline.json");
        if !file.exists() {
            continue;
        }
        let export = |to: &str, options: &[&str]| {
            let mut command = Command::new(RUNNER);
            succeeds(
                command.arg("export").arg(&file).args(["--to", "bundle", "--out", to]).args(options).current_dir(&out),
            );
        };
        export("with data", &[]);
        succeeds(Command::new(out.path().join("with data/run.sh")).current_dir("/"));
        assert!(pipewright_workbench::find_tests(&out.path().join("with data")).unwrap().is_empty());
        export("tested", &["--with-tests", "--without-data"]);
        succeeds(Command::new(RUNNER).args(["test", "tested"]).current_dir(&out));
    }
}

#[test]
fn given_text_stays_text_and_a_missing_path_is_named() {
    let odd = "it's \"$(touch oops)\" `x` %i\n\\";
    let folder = project(dividing("params.word", "/nowhere/out.jsonl"));
    let file = folder.path().join("job/p.pipeline.json");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("\"input\":", "\"word\": \"\", \"input\":")).unwrap();
    let ran = pipewright(&folder, "export", &["--to", "bundle", "--out", "b", "--param", &format!("word={odd}")]);
    assert!(ran.code == Some(0) && ran.err.contains("needs the parameter `write_path`"), "{}", ran.err);

    let mut run = Command::new("sh");
    run.arg("b/run.sh").current_dir(&folder).env("PIPEWRIGHT", RUNNER);
    let refused = run.output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("`write_path` has no value"));
    succeeds(run.env("PIPEWRIGHT_PARAM_WRITE_PATH", "my out.jsonl"));
    let written = fs::read_to_string(folder.path().join("my out.jsonl")).unwrap();
    assert_eq!(serde_json::from_str::<Json>(written.lines().next().unwrap()).unwrap()["share"], odd);
}

#[test]
fn a_written_token_is_not_quoted_in_messages() {
    let headers = json!({"Authorization": "Bearer canary-1"});
    let folder =
        project(json!([{"id": "get", "type": "read_http", "connection": "api", "url": "/", "headers": headers}]));
    for (verb, args, code) in [("check", &[][..], 0), ("export", &["--to", "docker", "--out", "b"], 2)] {
        let ran = pipewright(&folder, verb, args);
        assert!(
            ran.code == Some(code) && ran.err.contains("written-secret") && !ran.err.contains("canary"),
            "{}",
            ran.err
        );
    }
    assert!(!folder.path().join("b").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_service_keeps_a_job_until_its_timer_begins_the_next() {
    let folder = project(dividing("qty", "out/all.jsonl"));
    assert_eq!(pipewright(&folder, "export", &["--to", "systemd", "--out", "b"]).code, Some(0));
    let state = TempDir::new().unwrap();
    let start = |runtime: &TempDir, invocation: &str, trigger: &str| {
        let mut command = Command::new("sh");
        command.arg(folder.path().join("b/start.sh")).current_dir(&state).env("PIPEWRIGHT", RUNNER);
        command.env("STATE_DIRECTORY", state.path()).env("RUNTIME_DIRECTORY", runtime.path());
        command.envs([("INVOCATION_ID", invocation), ("TRIGGER_UNIT", trigger), ("PIPEWRIGHT_LOG_FORMAT", "json")]);
        let output = command.output().unwrap();
        let first = serde_json::from_slice::<Json>(output.stderr.split(|byte| *byte == b'\n').next().unwrap());
        first.map_or_else(|_| json!(output.status.code()), |start| start["job"].clone())
    };
    let [night, by_hand, next_night] = [(); 3].map(|()| TempDir::new().unwrap());
    assert_eq!(
        ["a", "b", "c", "d", "e"].map(|id| start(&night, id, "p.timer")),
        [json!("a"), json!("a"), json!("a"), json!("a"), json!(3)]
    );
    assert_eq!(start(&by_hand, "f", ""), "a");
    assert_eq!(start(&next_night, "g", "p.timer"), "g");
    assert!(state.path().join("out/all.jsonl").exists() && !folder.path().join("b/bundle/out").exists());
}
