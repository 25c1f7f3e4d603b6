//! The example in each step's help is true.

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::databases::in_sqlite;
use crate::harness::Bench;

const SHOP: &str = "CREATE TABLE parts (sku TEXT PRIMARY KEY, name TEXT, stock INTEGER); \
    INSERT INTO parts VALUES ('A-1', 'Hinge', 12), ('B-2', 'Bolt', 4)";

#[test]
fn every_step_does_what_its_example_shows() {
    for step in Bench::new(json!([]), json!({})).workbench.catalogue().steps {
        let mut settings: Json = serde_json::from_str(step.example.settings).unwrap();
        settings["type"] = step.type_name.into();
        let path = settings["path"].as_str().map(String::from);
        let is_source = step.family == Family::Source;
        let input = json!({"id": "input", "type": "read_file", "path": "input.jsonl"});
        let uses_shop = settings["connection"] == "shop";
        let top =
            if uses_shop { json!({"connections": {"shop": {"type": "sql", "url": "sqlite:shop"}}}) } else { json!({}) };
        let bench = Bench::new(if is_source { json!([settings]) } else { json!([input, settings]) }, top);
        let in_shop = |sql| in_sqlite(&bench.folder.path().join("shop"), sql).join("\n");
        if uses_shop {
            in_shop(SHOP);
        }
        bench.write(path.as_deref().filter(|_| is_source).unwrap_or("input.jsonl"), step.example.input);

        let report = bench.run(&RunOptions::default());
        assert_eq!((report.problems, report.failure), (vec![], None), "{}", step.type_name);
        let output = match (step.family, path) {
            (Family::Writer, Some(path)) => bench.read(&path).unwrap(),
            (Family::Writer, None) if uses_shop => in_shop("SELECT * FROM parts"),
            (Family::Writer, None) => bench.requests().join("\n"),
            _ => bench.read("out.jsonl").unwrap(),
        };
        assert_eq!(output.trim_end(), step.example.output.trim_end(), "{}", step.type_name);
    }
}

#[test]
fn a_new_step_starts_with_settings_that_it_knows() {
    for step in Bench::new(json!([]), json!({})).workbench.catalogue().steps {
        let mut settings: Json = serde_json::from_str(step.starter).unwrap();
        settings["type"] = step.type_name.into();
        let bench = Bench::new(json!([{"type": "inline", "records": []}, settings]), json!({}));
        let problems = bench.workbench.check(&bench.draft).problems;
        let malformed = ["unknown-setting", "wrong-type", "unknown-choice", "bad-settings"];
        assert!(problems.iter().all(|problem| !malformed.contains(&problem.code)), "{problems:?}");
    }
}
