//! What earlier versions wrote must still open and resume. A fixture is never edited: a new format adds the next.

use std::fs;

use serde_json::json;

use crate::{pipewright, project};

/// In the job `monday`, the deal was inserted and the orders `A,1` and `B,2` were sent. The job `tuesday` read `A,1`,
/// `B,3` and `C,0`, posted B, and failed at C.
#[test]
fn a_job_that_version_1_left_unfinished_is_resumed() {
    let folder = project(json!([]));
    let job = folder.path().join("job");
    fs::create_dir_all(job.join(".pipewright/Development")).unwrap();
    fs::write(job.join("p.pipeline.json"), include_bytes!("fixtures/version-1/p.pipeline.json")).unwrap();
    fs::write(job.join(".pipewright/Development/state.sqlite"), include_bytes!("fixtures/version-1/state.sqlite"))
        .unwrap();
    fs::write(job.join("in.csv"), "no,qty\nA,1\nB,3\nC,4\n").unwrap();

    let shown = pipewright(&folder, "run", &["--job", "tuesday", "--dry-run"]);
    assert_eq!((shown.code, shown.out.matches("POST").count()), (Some(0), 1), "{}{}", shown.out, shown.err);
    let mut show = std::process::Command::new(env!("CARGO_BIN_EXE_pipewright"));
    let shown = show.current_dir(&job).args(["runs", "show", "p.pipeline.json"]).output().unwrap().stdout;
    let shown = String::from_utf8(shown).unwrap();
    assert!(shown.starts_with("Run 2,") && shown.contains(r#"{"no":"C","qty":0}"#), "{shown}");
    assert!(pipewright(&folder, "run", &["--job", "monday"]).err.contains("Run 1 has already finished"));

    let ran = pipewright(&folder, "run", &["--job", "tuesday"]);
    for part in ["received 1 request", "order C of 4", "1 already inserted", "1 unchanged", "1 already sent, 1 sent"] {
        assert!(ran.code == Some(0) && ran.err.contains(part), "{part} in {}", ran.err);
    }
}
