//! `write_sql`.

use parking_lot::Mutex;
use pipewright_workbench::{PreviewOptions, RunOptions};
use serde_json::json;

use super::{Db, Engine, fails, field, records, run_with, succeeds, write_numbers};

pub fn upsert_updates_adds_and_deletes(db: &Db) {
    db.sql("CREATE TABLE people (id INTEGER PRIMARY KEY, mail VARCHAR(9) UNIQUE, town VARCHAR(9) DEFAULT 'Oslo')");
    db.sql("INSERT INTO people VALUES (1, 'a', 'Bergen'), (2, 'b', 'Bodø'), (3, 'c', 'Hamar')");
    let upsert = |records, key| {
        db.bench(json!([{"type": "inline", "records": records}, {"type": "write_sql", "table": "people", "mode": "upsert", "key": key}]))
    };
    let changes = json!([
        {"ID": "1", "mail": "x"}, {"ID": 4, "mail": "first"}, {"ID": 4, "mail": "last"},
        {"id": 2, "other": 1, "_deleted": true}, {"id": 3, "town": null, "_deleted": false}, {"id": 3},
    ]);
    succeeds(&upsert(changes, json!([])));
    fails(&upsert(json!([{"id": 9, "mail": "c", "town": "Molde"}]), json!(["id"])), "refuses the record");
    fails(&upsert(json!([{"mail": "z"}]), json!(["id"])), "the key `id` has no value");
    fails(&upsert(json!([{"town": "Oslo"}]), json!(["town"])), "no primary key or unique index on `town`");
    assert_eq!(db.sql("SELECT * FROM people ORDER BY id"), ["1|x|Bergen", "3|c|null", "4|last|Oslo"]);
}

pub fn a_refused_row_is_routed_alone(db: &Db) {
    db.sql(
        "CREATE TABLE picky (n INTEGER PRIMARY KEY CHECK (n % 7000 <> 0), note TEXT); INSERT INTO picky VALUES (5, '')",
    );
    let bench = db.bench(json!([
        {"type": "read_file", "path": "in.csv"},
        {"id": "load", "type": "write_sql", "table": "picky", "on_error": "route"},
        {"type": "write_file", "from": "load.errors", "path": "out.jsonl"},
    ]));
    write_numbers(&bench, (1..=15_000).chain([6]));
    assert_eq!(field(&records(&bench), "/original/n").join(" "), r#""5" "7000" "14000" "6""#);
    assert_eq!(db.sql("SELECT count(*) FROM picky"), ["14998"]);
}

pub fn nothing_changes_unless_the_run_succeeds(db: &Db) {
    db.sql("CREATE TABLE stock (n INTEGER PRIMARY KEY, note TEXT); INSERT INTO stock VALUES (0, 'old')");
    let bench = db.bench(json!([
        {"type": "read_file", "path": "in.csv", "columns": {"n": "integer"}},
        {"id": "load", "type": "write_sql", "table": "stock", "mode": "replace"},
        {"type": "compute", "set": {"x": "1 / (n - 12000)"}},
    ]));
    write_numbers(&bench, 1..=12_000);
    assert_eq!(fails(&bench, "zero").step.as_deref(), Some("s3"));
    write_numbers(&bench, (1..=9_000).chain([17, 18]));
    assert_eq!(fails(&bench, "`stock` refuses the record").record_id, Some(9_001));
    write_numbers(&bench, 0..0);
    fails(&bench, "the sources gave no records");
    write_numbers(&bench, 1..=2);
    assert_eq!(bench.preview(PreviewOptions::default()).steps["load"].notes.len(), 2);
    assert_eq!(bench.run(&RunOptions { dry_run: true, ..RunOptions::default() }).failure, None);
    assert_eq!(db.sql("SELECT n FROM stock"), ["0"]);
    succeeds(&bench);
    assert_eq!(db.sql("SELECT n FROM stock ORDER BY n"), ["1", "2"]);
}

/// The table is larger than SQLite's cache, past which a writer locks its file against readers.
pub fn a_table_is_replaced_from_itself(db: &Db) {
    db.sql("CREATE TABLE own (n INTEGER PRIMARY KEY, pad TEXT)");
    db.sql(&format!("INSERT INTO own SELECT n, '{}' FROM numbers WHERE n <= 10000", "x".repeat(400)));
    let bench = db.bench(json!([
        {"type": "read_sql", "query": "SELECT n + 1 AS n, pad FROM own"},
        {"type": "write_sql", "table": "own", "mode": "replace"},
        {"type": "sql_lookup", "table": "digits", "conditions": [{"column": "d", "value": "n"}], "on_error": "discard"},
        {"type": "read_sql", "query": "SELECT count(*) AS n FROM digits"},
        {"type": "write_file", "path": "out.jsonl"},
    ]));
    assert_eq!(records(&bench), [r#"{"n":10}"#]);
    assert_eq!(db.sql("SELECT count(*), min(n), max(n) FROM own"), ["10000|2|10001"]);
}

pub fn writers_share_a_transaction(db: &Db) {
    db.sql("CREATE TABLE heads (id INTEGER PRIMARY KEY); CREATE TABLE tails (id INTEGER CHECK (id < 9), FOREIGN KEY (id) REFERENCES heads (id))");
    let write = |id: u32| {
        let [heads, tails] = ["heads", "tails"].map(|table| json!({"type": "write_sql", "table": table}));
        db.bench(json!([{"type": "inline", "records": [{"id": id}]}, heads, tails]))
    };
    succeeds(&write(1));
    fails(&write(9), "`tails` refuses");
    assert_eq!(db.sql("SELECT id FROM heads UNION ALL SELECT id FROM tails"), ["1", "1"]);
}

pub fn a_replace_takes_no_rows_from_other_tables(db: &Db) {
    db.sql(
        "CREATE TABLE trees (id INTEGER PRIMARY KEY); \
        CREATE TABLE twigs (id INTEGER PRIMARY KEY, FOREIGN KEY (id) REFERENCES trees (id) ON DELETE CASCADE); \
        CREATE TABLE leaves (id INTEGER, FOREIGN KEY (id) REFERENCES twigs (id) ON DELETE SET NULL); \
        INSERT INTO trees VALUES (1); INSERT INTO twigs VALUES (1); INSERT INTO leaves VALUES (1)",
    );
    let replacing = |tables: &[&str]| {
        let writers = tables.iter().map(|table| json!({"type": "write_sql", "table": table, "mode": "replace"}));
        db.bench([json!({"type": "inline", "records": [{"id": 1}]})].into_iter().chain(writers).collect())
    };
    fails(&replacing(&["trees"]), "would delete or change the rows of `twigs`");
    fails(&replacing(&["trees", "twigs"]), "the rows of `leaves`");
    fails(&replacing(&["leaves", "trees", "twigs"]), "the rows of `leaves`");
    assert_eq!(db.sql("SELECT id FROM twigs UNION ALL SELECT id FROM leaves"), ["1", "1"]);
    succeeds(&replacing(&["trees", "twigs", "leaves"]));
}

pub fn a_row_may_refer_to_a_later_one(db: &Db) {
    if db.engine != Engine::MariaDb {
        db.sql("CREATE TABLE staff (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES staff (id))");
        let records = json!([{"id": 1, "boss": 2}, {"id": 2}]);
        succeeds(&db.bench(json!([{"type": "inline", "records": records}, {"type": "write_sql", "table": "staff"}])));
    }
}

/// What others see in mid-run is what a kill would leave.
pub fn a_new_table_appears_whole_and_only_at_the_end(db: &Db) {
    let make = json!({"type": "write_sql", "table": "late", "create": true});
    let bench = db.bench(json!([{"type": "inline", "records": [{"n": 1}]}, make, make, {"type": "log"}]));
    let tables = || bench.workbench.database_tables(&bench.draft, "db", None).unwrap();
    let (before, meanwhile) = (tables(), Mutex::new(Vec::new()));
    let added = || tables().into_iter().filter(|table| !before.contains(table)).collect::<Vec<_>>();
    assert_eq!(run_with(&bench, || *meanwhile.lock() = added()).failure, None);
    assert_eq!((added(), db.sql("SELECT n FROM late")), (vec!["late".into()], vec!["1".into(); 2]));

    let meanwhile = meanwhile.into_inner();
    assert!(meanwhile.len() == db.pick([0, 1, 0]) && !meanwhile.contains(&"late".into()), "{meanwhile:?}");
    if let [stand_in] = &meanwhile[..] {
        db.sql(&format!("DROP TABLE late; CREATE TABLE {stand_in} (left_over INTEGER)"));
        succeeds(&bench);
        assert_eq!(added(), ["late"]);
    }
}

pub fn a_failed_run_leaves_no_new_table_and_keeps_its_log(db: &Db) {
    let make = |table| json!({"type": "write_sql", "table": table, "create": true, "mode": "replace"});
    let upsert = json!({"method": "PUT", "url": "/{{n}}", "finalize": {"connection": "db", "log_table": "sent"}});
    let bench = |n: u32| {
        db.bench(json!([
            {"type": "inline", "records": [{"n": n}]}, make("made_first"), make("made_next"),
            {"type": "write_http", "connection": "sandbox", "upsert": upsert},
            {"type": "compute", "set": {"x": "1 / n"}},
        ]))
    };
    let failing = bench(0);
    fails(&failing, "zero");
    let tables = failing.workbench.database_tables(&failing.draft, "db", None).unwrap();
    assert!(
        !tables.iter().any(|table| table.starts_with("made_") || table.starts_with("pipewright_new")),
        "{tables:?}"
    );
    succeeds(&bench(1));
    assert_eq!(db.sql("SELECT count(*) FROM sent UNION ALL SELECT count(*) FROM made_next"), ["2", "1"]);
}
