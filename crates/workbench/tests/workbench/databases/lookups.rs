//! `sql_lookup`.

use serde_json::{Value as Json, json};

use super::server::wait_until;
use super::{Db, Engine, field, records, run_with, succeeds, write_numbers};

fn lookup(table: &str, column: &str) -> Json {
    json!({"id": "find", "type": "sql_lookup", "table": table, "output_fields": ["label"], "pass_through": true,
        "conditions": [{"column": column, "value": "n"}]})
}

fn inline(keys: Json) -> Json {
    json!({"type": "inline", "records": keys.as_array().unwrap().iter().map(|n| json!({"n": n})).collect::<Json>()})
}

fn make_evens(db: &Db, name: &str) {
    db.sql(&format!("CREATE TABLE {name} (id BIGINT PRIMARY KEY, label INTEGER)"));
    db.sql(&format!("INSERT INTO {name} SELECT 2 * n, n FROM numbers WHERE n <= 20000"));
}

pub fn many_records_share_a_query(db: &Db) {
    make_evens(db, "evens");
    let keys = || (0..20_000).map(|place| place * 7 % 5_000 + 1);
    let bench = db.bench(json!([{"type": "read_file", "path": "in.csv"}, lookup("evens", "id")]));
    write_numbers(&bench, keys());
    let tallies = succeeds(&bench).steps["find"].tallies.clone();
    assert!(
        (1..=db.pick([10, 10, 30])).contains(&tallies["queries"]) && tallies["cache hits"] == 15_000,
        "{tallies:?}"
    );
    let wanted: Vec<String> = keys().map(|n| if n % 2 == 0 { (n / 2).to_string() } else { "null".into() }).collect();
    assert!(field(&records(&bench), "/label") == wanted);
}

pub fn a_key_from_text_uses_the_index(db: &Db) {
    let reads = db.pick([
        "SELECT idx_scan FROM pg_stat_user_tables WHERE relname = 'indexed'",
        "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'Handler_read_key'",
        "",
    ]);
    let count = || db.sql(reads)[0].parse::<u32>().unwrap();
    if db.engine == Engine::Sqlite {
        return;
    }
    db.sql("CREATE TABLE indexed (label BIGINT PRIMARY KEY, code VARCHAR(9) UNIQUE, price NUMERIC(9,2) UNIQUE)");
    db.sql("INSERT INTO indexed SELECT n, n, n FROM numbers WHERE n <= 20000");
    for column in ["label", "code", "price"] {
        let (bench, before) =
            (db.bench(json!([{"type": "read_file", "path": "in.csv"}, lookup("indexed", column)])), count());
        write_numbers(&bench, 1..=500);
        succeeds(&bench);
        wait_until("the server counts a read of the index for each key", || count() >= before + 500);
    }
}

pub fn the_database_decides_what_matches(db: &Db) {
    let loose = db.pick(["CHAR(6)", "VARCHAR(6) CHARACTER SET latin1", "TEXT COLLATE NOCASE"]);
    let (stamp, uuid) = (db.pick(["TIMESTAMPTZ", "DATETIME", "DATETIME"]), db.pick(["UUID", "UUID", "TEXT"]));
    let id = "123e4567-e89b-42d3-a456-426614174000";
    db.sql(&format!(
        "CREATE TABLE things (label INTEGER PRIMARY KEY, code {loose}, price NUMERIC(8,2), day DATE, at {stamp}, \
        uid {uuid}, big BIGINT, part FLOAT); INSERT INTO things VALUES \
        (3, 'ab', 1.50, '2026-02-01', '2026-02-01 10:00:00', '{id}', 9007199254740993, 0.1), \
        (1, 'ab', 1.51, NULL, NULL, NULL, 9007199254740992, 0), (2, 'abcde?', 0, NULL, NULL, NULL, 0, 0)"
    ));
    for (column, keys, wanted) in [
        ("code", json!([db.pick(["ab  ", "AB ", "AB"]), "abcde?g", "abcdeŁ", "' OR ''='"]), "1 3 null null null"),
        ("price", json!(["1.500", 1.5, 1.505, 0, null]), "3 3 null 2 null"),
        ("day", json!(["2026-02-01", "2026-01-02"]), "3 null"),
        (
            "at",
            json!(["2026-02-01T10:00:00", db.pick(["2026-02-01T12:00:00+02:00"; 3])]),
            db.pick(["3 3", "3 3", "3 null"]),
        ),
        ("at", json!(["2026-02-01T10:00:00.0000001"]), "null"),
        ("part", json!([0.1]), "3"),
        ("uid", json!([id]), "3"),
        ("big", json!(["9007199254740993", " 00 "]), "3 2"),
    ] {
        let found = records(&db.bench(json!([inline(keys), lookup("things", column)])));
        assert_eq!(field(&found, "/label").join(" "), wanted, "{column}");
    }
}

pub fn a_bad_key_fails_alone(db: &Db) {
    db.sql("CREATE TABLE zero (id INTEGER, label INTEGER); INSERT INTO zero VALUES (0, 10), (1, 11)");
    let mut bad = vec![("zero", json!(["1", "abc", "1x", 0.5, "0"]))];
    if db.engine == Engine::Postgres {
        // Only the server knows what these types take.
        db.sql("CREATE TYPE mood AS ENUM ('low', 'high'); CREATE TABLE moods (id mood, label INTEGER)");
        db.sql("INSERT INTO moods VALUES ('low', 10), ('high', 11)");
        bad.push(("moods", json!(["high", "abc", "a\u{0}", "abc", "low"])));
    }
    for (table, keys) in bad {
        let mut find = lookup(table, "id");
        find["on_error"] = "discard".into();
        let bench = db.bench(json!([inline(keys), find]));
        assert_eq!(field(&records(&bench), "/label"), ["11", "10"]);
        assert_eq!(succeeds(&bench).steps["find"].outcomes["failed"], 3);
    }
}

pub fn a_restart_loses_and_doubles_nothing(db: &Db) {
    let Some(server) = &db.server else { return };
    make_evens(db, "steady");
    db.sql("CREATE TABLE found (n INTEGER, note TEXT, label INTEGER)");
    let mut find = lookup("steady", "id");
    (find["retries"], find["retry_interval"], find["merge"]) = (1000.into(), 0.1.into(), true.into());
    let log = json!({"type": "log", "when": "n == \"1\""});
    let bench =
        db.bench(json!([{"type": "read_file", "path": "in.csv"}, find, log, {"type": "write_sql", "table": "found"}]));
    write_numbers(&bench, 1..=60_000);
    let restarted = std::sync::atomic::AtomicBool::new(false);
    let report = std::thread::scope(|scope| {
        run_with(&bench, || {
            server.lock().stop();
            restarted.store(true, std::sync::atomic::Ordering::Relaxed);
            scope.spawn(|| server.lock().start());
        })
    });
    assert!(restarted.into_inner() && report.failure.is_none(), "{:?}", report.failure);
    let sums = "SELECT count(*), count(DISTINCT n), count(CASE WHEN 2 * label = n THEN 1 END) FROM found";
    assert_eq!(db.sql(sums), ["60000|60000|20000"]);
}
