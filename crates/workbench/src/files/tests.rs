use std::sync::Arc;

use serde_json::json;
use tempfile::tempdir;

use super::*;
use crate::Vault;

fn workbench() -> Workbench {
    Workbench::new(Arc::new(Vault::new(None)))
}

fn draft(pipeline: Json, folder: &Path) -> Draft {
    Draft { text: pipeline.to_string(), folder: Some(folder.into()), ..Draft::default() }
}

/// The pipeline after a move from `old/` to `new/jobs/`.
fn moved(pipeline: Json) -> Json {
    let root = tempdir().unwrap();
    let (old, new) = (root.path().join("old"), root.path().join("new/jobs"));
    [&old, &new].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let file = workbench().save_as(&draft(pipeline, &old), &new.join("a.pipeline.json")).unwrap();
    serde_json::from_str(&file.text).unwrap()
}

fn reading(path: &str) -> Json {
    json!({"id": "read", "type": "read_file", "path": path})
}

#[test]
fn saving_keeps_digits_and_order_and_is_stable() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.pipeline.json");
    let text = r#"{"steps":[{"id":"in","records":[{"2":9007199254740993,"1":1.10}],"x":{}}],"layout":{"in":[0,12]}}"#;
    let expected = r#"{
  "steps": [
    {
      "id": "in",
      "records": [
        {"2": 9007199254740993, "1": 1.10}
      ],
      "x": {}
    }
  ],
  "layout": {
    "in": [0, 12]
  }
}
"#;
    assert_eq!(PipelineFile::save(&path, text).unwrap().text, expected);
    assert_eq!(PipelineFile::save(&path, expected).unwrap().text, expected);
    assert_eq!(PipelineFile::open(&path).unwrap().text, expected);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_failed_save_leaves_the_old_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.pipeline.json");
    fs::write(&path, "old").unwrap();
    assert!(PipelineFile::save(&path, "{").is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    let error = PipelineFile::save(&folder.path().join("missing/a.json"), "{}").unwrap_err();
    assert!(error.to_string().contains("missing/a.json"), "{error}");
}

#[test]
fn paths_follow_a_move() {
    for (before, after) in [
        ("data/*.csv", "../../old/data/*.csv"),
        ("./a.csv", "../../old/a.csv"),
        ("../new/jobs/a.csv", "a.csv"),
        ("/srv/a.csv", "/srv/a.csv"),
        ("-", "-"),
    ] {
        assert_eq!(moved(json!({"steps": [reading(before)]}))["steps"][0]["path"], after);
    }
}

#[test]
fn a_parameter_that_is_a_path_moves_in_every_environment() {
    let environments = json!({"Production": {"params": {"input": "exports/a.csv"}}});
    let after =
        moved(json!({"params": {"input": "a.csv"}, "environments": environments, "steps": [reading("${input}")]}));
    assert_eq!(after["steps"][0]["path"], "${input}");
    assert_eq!(after["params"]["input"], "../../old/a.csv");
    assert_eq!(after["environments"]["Production"]["params"]["input"], "../../old/exports/a.csv");
}

#[test]
fn the_files_of_connections_and_rules_follow_a_move() {
    let after = moved(json!({
        "params": {"file": "b.db", "url": "sqlite:c.db"},
        "connections": {
            "a/b": {"type": "sql", "url": "sqlite://a.db"},
            "by_file": {"type": "sql", "url": "sqlite:${file}"},
            "by_url": {"type": "sql", "url": "${url}"},
            "server": {"type": "sql", "url": "postgres://db/crm?sslmode=require&sslkey=my.key", "ca_file": "ca.pem"},
            "api": {"type": "http", "base_url": "https://shop.example.com"},
        },
        "environments": {"Test": {"connections": {"api": {"ca_file": "test.pem"}}}},
        "steps": [{"id": "vet", "type": "rules", "file": "vet.drl"}],
    }));
    for (pointer, expected) in [
        ("/connections/a~1b/url", "sqlite://../../old/a.db"),
        ("/connections/by_file/url", "sqlite:${file}"),
        ("/params/file", "../../old/b.db"),
        ("/params/url", "sqlite:../../old/c.db"),
        ("/connections/server/url", "postgres://db/crm?sslmode=require&sslkey=../../old/my.key"),
        ("/connections/server/ca_file", "../../old/ca.pem"),
        ("/environments/Test/connections/api/ca_file", "../../old/test.pem"),
        ("/steps/0/file", "../../old/vet.drl"),
    ] {
        assert_eq!(after.pointer(pointer).unwrap(), expected);
    }
}

#[test]
fn a_parameter_with_other_uses_keeps_its_value() {
    let keep = json!({"id": "keep", "type": "filter", "where": "depot == params.depot"});
    let after = moved(json!({"params": {"depot": "north"}, "steps": [reading("${depot}.csv"), keep]}));
    assert_eq!(after["params"]["depot"], "north");
    assert_eq!(after["steps"][0]["path"], "../../old/${depot}.csv");
}

#[test]
fn a_sqlite_file_follows_a_move() {
    let connections = json!({"a": {"url": "sqlite:a.db"}, "b": {"url": "mysql://db/b", "ca_file": "ca.pem"}});
    let declared = json!({"a": {"type": "sql"}, "b": {"type": "sql"}});
    let after = moved(json!({"connections": declared, "environments": {"Test": {"connections": connections}}}));
    let wanted =
        json!({"a": {"url": "sqlite:../../old/a.db"}, "b": {"url": "mysql://db/b", "ca_file": "../../old/ca.pem"}});
    assert_eq!(after["environments"]["Test"]["connections"], wanted);
}
