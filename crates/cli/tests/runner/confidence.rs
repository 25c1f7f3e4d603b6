//! `pipewright test` and `pipewright diff`.

use std::fs;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::{dividing, pipewright, project};

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn rewrite(folder: &TempDir, name: &str, old: &str, new: &str) {
    fs::write(folder.path().join(name), read(folder, "job/p.pipeline.json").replace(old, new)).unwrap();
}

#[test]
fn a_test_is_saved_fails_by_field_and_is_updated() {
    let folder = project(dividing("qty / 8", "out.jsonl"));
    let none = pipewright(&folder, "test", &[]);
    assert!(none.code == Some(2) && none.err.contains("there is no test"), "{}", none.err);

    fs::write(folder.path().join("job/in.csv"), "qty,email,city\n4,quill@fjord.example,<Oslo>\n").unwrap();
    let saved = pipewright(&folder, "test", &["--save", "eighths", "--keep", "city"]);
    assert!(saved.code == Some(0) && saved.err.contains("masked `email`."), "{}", saved.err);
    assert!(!read(&folder, saved.out.trim()).contains("quill"));
    assert_eq!(pipewright(&folder, "test", &["--save", "eighths"]).code, Some(2));
    assert_eq!(pipewright(&folder, "test", &["job"]).err.trim(), "1 test: 1 passed.");

    rewrite(&folder, "job/p.pipeline.json", "qty / 8", "city");
    let failed = pipewright(&folder, "test", &["--junit", "results.xml"]);
    assert!(failed.code == Some(1) && failed.out.contains("share: expected 0.5, got \"<Oslo>\""), "{}", failed.out);
    let xml = read(&folder, "results.xml");
    for part in [
        r#"tests="1" failures="1" errors="0""#,
        r#"name="eighths""#,
        "<failure message=\"1 difference\">",
        "&lt;Oslo&gt;",
    ] {
        assert!(xml.contains(part), "{part} in {xml}");
    }
    assert_eq!([&["--update"][..], &[]].map(|args| pipewright(&folder, "test", args).code), [Some(0); 2]);
    assert!(!folder.path().join("job/out.jsonl").exists());

    rewrite(&folder, "job/p.pipeline.json", "compute", "compost");
    assert_eq!(pipewright(&folder, "test", &["--junit", "results.xml"]).code, Some(2));
    assert!(read(&folder, "results.xml").contains("<error message="));
}

#[test]
fn a_saved_test_has_no_path_of_this_machine() {
    let folder = project(dividing("qty / 8", "out.jsonl"));
    fs::write(folder.path().join("job/in.csv"), "qty\n4\nfour\n").unwrap();
    let place = folder.path().file_name().unwrap().to_str().unwrap();
    for name in ["in.csv", "*.csv"] {
        let input = format!("input={}", folder.path().join("job").join(name).display());
        let saved = pipewright(&folder, "test", &["--save", "a", "--replace", "--param", &input]);
        let text = read(&folder, saved.out.trim());
        assert!(text.contains("in.csv, line 3") && !text.contains(place), "{text}");
        assert_eq!(pipewright(&folder, "test", &[]).code, Some(0));
    }
}

#[test]
fn a_diff_sees_the_state_that_it_is_given() {
    let hop = json!({"datasets": ["deals d"], "where": ["eq", "_S.id", "d.$generated_id"], "return": "d._id"});
    let folder = project(json!([
        {"id": "in", "type": "inline", "records": [{"id": 1}]},
        {"id": "find", "type": "dtl", "datasets": ["deals"], "rules": {"default": [["add", "old", ["hops", hop]]]}},
    ]));
    rewrite(&folder, "job/new.pipeline.json", "\"old\"", "\"new\"");
    fs::create_dir_all(folder.path().join("kept/Development")).unwrap();
    let state = include_bytes!("fixtures/version-1/state.sqlite");
    fs::write(folder.path().join("kept/Development/state.sqlite"), state).unwrap();
    let finds = |args: &[&str]| pipewright(&folder, "diff", args).out.contains("erp:1");
    assert!(finds(&["job/new.pipeline.json", "--state", "kept"]) && !finds(&["job/new.pipeline.json"]));
}

#[test]
fn a_diff_tells_what_changes_in_words_and_as_json() {
    let folder = project(dividing("qty / 8", "out.jsonl"));
    rewrite(&folder, "job/new.pipeline.json", "qty / 8", "qty / 2");
    let ran = pipewright(&folder, "diff", &["job/new.pipeline.json"]);
    assert_eq!(ran.code, Some(0), "{}", ran.err);
    for part in ["Records: 2 → 2; 1 changed, 0 added, 0 removed", "Fields: share (1)", "share: 0.5 → 2"] {
        assert!(ran.out.contains(part), "{part} in {}", ran.out);
    }
    let ran = pipewright(&folder, "diff", &["job/new.pipeline.json", "--json", "--exit-code"]);
    let impact: Json = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((ran.code, &impact["ends"][0]["records"]["fields"]), (Some(1), &json!([{"path": "share", "count": 1}])));
    assert_eq!(pipewright(&folder, "diff", &["job/p.pipeline.json", "--exit-code"]).code, Some(0));

    rewrite(&folder, "job/new.pipeline.json", "qty / 8", "qyt");
    let refused = pipewright(&folder, "diff", &["job/new.pipeline.json"]);
    assert!(refused.code == Some(2) && refused.err.contains("the new version does not pass"), "{}", refused.err);
}

#[test]
fn the_old_version_reads_the_new_ones_input_with_its_own_script() {
    let folder = project(json!([
        {"id": "read", "type": "read_file", "path": "${input}"},
        {"id": "mark", "type": "script", "language": "js", "file": "mark.js"},
    ]));
    fs::create_dir(folder.path().join("next")).unwrap();
    rewrite(&folder, "next/p.pipeline.json", "", "");
    fs::rename(folder.path().join("job/in.csv"), folder.path().join("next/in.csv")).unwrap();
    for version in ["job", "next"] {
        let code = format!("function xform(it) {{ return {{ from: '{version}' }}; }}");
        fs::write(folder.path().join(version).join("mark.js"), code).unwrap();
    }
    let ran = pipewright(&folder, "diff", &["next/p.pipeline.json"]);
    assert!(ran.out.contains("2 changed") && ran.out.contains(r#"from: "job" → "next""#), "{}{}", ran.out, ran.err);
}
