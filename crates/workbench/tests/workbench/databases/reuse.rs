//! Previews and tests that do without the database.

use pipewright_workbench::*;
use serde_json::json;

use super::Db;
use crate::recorded::{edit, reusing, run_tests, save_test, shown};

pub fn typing_and_tests_need_no_database(db: &Db) {
    db.sql("CREATE TABLE clerks (id INTEGER PRIMARY KEY, name VARCHAR(20), since DATE); CREATE TABLE copies (name VARCHAR(20))");
    db.sql("INSERT INTO clerks VALUES (1, 'Ottilie', '2020-02-29'), (2, 'Barnaby', NULL)");
    let mut bench = reusing(db.bench(json!([
        {"type": "read_sql", "query": "SELECT d FROM digits WHERE d BETWEEN 1 AND 3 ORDER BY d"},
        {"type": "compute", "set": {"note": "\"above\""}},
        {"id": "find", "type": "sql_lookup", "table": "clerks", "pass_through": true,
            "conditions": [{"column": "half_typed", "value": "d"}]},
        {"type": "select_fields", "fields": ["name"]},
        {"id": "copy", "type": "write_sql", "table": "copies"},
    ])));
    assert!(shown(&bench, "copy").unwrap_err().contains("half_typed"));
    edit(&mut bench, "half_typed", "id");
    let names = [r#"{"name":"Ottilie"}"#, r#"{"name":"Barnaby"}"#, r#"{"name":null}"#];
    assert_eq!(shown(&bench, "copy"), Ok(names.map(String::from).into()));
    let text = save_test(&bench, &["name", "id"]).unwrap();
    assert!(!text.contains("Ottilie") && text.contains(r#""since": {"$date": "2020-02-29"}"#), "{text}");
    assert_eq!(text.matches(r#"{"name": null}"#).count(), 1, "the masked keys still match: {text}");
    assert!(!text.contains(r#"{"d": 1}"#) && !text.contains(r#""id": 1}"#), "a key is masked on both sides: {text}");

    let Some(server) = &db.server else {
        db.sql("UPDATE clerks SET name = 'Wilhelmina' WHERE id = 1");
        return assert!(shown(&bench, "copy").unwrap()[0].contains("Wilhelmina"), "a SQLite file is watched");
    };
    server.lock().stop();
    edit(&mut bench, "above", "typed");
    let (typed, tested) = (shown(&bench, "copy"), run_tests(&bench));
    bench.workbench.forget_answers();
    let refreshed = shown(&bench, "copy");
    server.lock().start();
    assert_eq!((typed, tested[0].status), (Ok(names.map(String::from).into()), TestStatus::Passed));
    assert!(refreshed.unwrap_err().contains("cannot be opened"));
}
