//! Values on their way out of a database and into one.

use serde_json::{Value as Json, json};

use super::{Db, Engine, fails, records, succeeds};

/// A type, a value in SQL, and the JSON that it arrives as.
type Sample = (&'static str, &'static str, &'static str);

const EVERYWHERE: &[Sample] = &[
    ("BIGINT", "-9223372036854775807", "-9223372036854775807"),
    ("SMALLINT", "-2", "-2"),
    ("DOUBLE PRECISION", "0.30000000000000004", "0.30000000000000004"),
    ("BOOLEAN", "TRUE", "true"),
    ("DATE", "'2026-03-29'", r#""2026-03-29""#),
    ("TEXT", "'Łódź\t\"😀\"\r\n'", r#""Łódź\t\"😀\"\r\n""#),
    ("TEXT", "''", r#""""#),
    ("TEXT", "NULL", "null"),
];

const POSTGRES: &[Sample] = &[
    ("NUMERIC(38,10)", "1234567890123456789012345678.0123456780", "1234567890123456789012345678.0123456780"),
    ("NUMERIC", "'NaN'", r#""NaN""#),
    ("REAL", "'-Infinity'", r#""-Infinity""#),
    ("DATE", "'infinity'", r#""infinity""#),
    ("DATE", "'0044-03-15 BC'", r#""0044-03-15 BC""#),
    ("TIMESTAMP", "'2026-03-29 02:30:00.123456'", r#""2026-03-29T02:30:00.123456""#),
    ("TIMESTAMPTZ", "'2026-03-29 02:30:00+02'", r#""2026-03-29T00:30:00Z""#),
    ("TIMETZ", "'02:30:00+02'", r#""02:30:00+02""#),
    ("JSONB", r#"'{"a": [1.10, "\\"]}'"#, r#"{"a":[1.10,"\\"]}"#),
    ("JSON", r#"'"12"'"#, r#""12""#),
    ("INTEGER[]", "'{{1,2},{3,NULL}}'", "[[1,2],[3,null]]"),
    ("TEXT[]", r#"ARRAY['a,"b\', 'NULL', '']"#, r#"["a,\"b\\","NULL",""]"#),
    ("size[]", "'{small}'", r#"["small"]"#),
    ("positive", "7", "7"),
    ("CHAR(3)", "'a'", r#""a  ""#),
    ("TEXT", r"'\N'", r#""\\N""#),
    ("UUID", "'123e4567-e89b-42d3-a456-426614174000'", r#""123e4567-e89b-42d3-a456-426614174000""#),
    ("BYTEA", r"'\x00ff'", r#""\\x00ff""#),
    ("INT4MULTIRANGE", "'{[1,3)}'", r#""{[1,3)}""#),
    ("TSVECTOR", "'a b'", r#""'a' 'b'""#),
    ("INET", "'192.0.2.1'", r#""192.0.2.1""#),
];

const MARIADB: &[Sample] = &[
    ("DECIMAL(38,10)", "1234567890123456789012345678.0123456780", "1234567890123456789012345678.0123456780"),
    ("DECIMAL(6,2) ZEROFILL", "0.5", "0.50"),
    ("BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"),
    ("MEDIUMINT", "-5", "-5"),
    ("FLOAT", "0.1", "0.1"),
    ("BIT(10)", "513", "513"),
    ("YEAR", "2026", "2026"),
    ("DATE", "'0000-00-00'", r#""0000-00-00""#),
    ("DATETIME", "'0000-00-00 00:00:00'", r#""0000-00-00 00:00:00""#),
    ("DATETIME(6)", "'2026-03-29 02:30:00.000456'", r#""2026-03-29T02:30:00.000456""#),
    ("TIMESTAMP NULL", "FROM_UNIXTIME(1774744200)", r#""2026-03-29T00:30:00Z""#),
    ("TIME", "'-100:02:03'", r#""-100:02:03""#),
    ("JSON", r#"'{"a": 1.10}'"#, r#""{\"a\": 1.10}""#),
    ("ENUM('small', 'large')", "'large'", r#""large""#),
    ("SET('a', 'b')", "'a,b'", r#""a,b""#),
    ("VARCHAR(9) COLLATE utf8mb4_bin", "'é'", r#""é""#),
    ("UUID", "'123e4567-e89b-42d3-a456-426614174000'", r#""123e4567-e89b-42d3-a456-426614174000""#),
    ("VARBINARY(9)", "x'00ff'", r#""\\x00ff""#),
    ("POINT", "POINT(0, 0)", r#""\\x00000000010100000000000000000000000000000000000000""#),
];

const SQLITE: &[Sample] = &[
    ("NUMERIC", "19.99", "19.99"),
    ("REAL", "9e999", r#""Infinity""#),
    ("DATETIME", "'2026-03-29 02:30:00+02:00'", r#""2026-03-29T02:30:00+02:00""#),
    ("BLOB", "x'00ff'", r#""\\x00ff""#),
    ("", "'007'", r#""007""#),
];

pub fn every_value_arrives_and_returns_unchanged(db: &Db) {
    if db.engine == Engine::Postgres {
        db.sql("CREATE TYPE size AS ENUM ('small'); CREATE DOMAIN positive AS integer CHECK (VALUE > 0)");
    }
    let samples = [EVERYWHERE, db.pick([POSTGRES, MARIADB, SQLITE])].concat();
    let each = |spell: fn(usize, &Sample) -> String| {
        samples.iter().enumerate().map(|(place, sample)| spell(place, sample)).collect::<Vec<_>>().join(",")
    };
    for table in ["samples", "appended", "upserted"] {
        db.sql(&format!("CREATE TABLE {table} (id INTEGER PRIMARY KEY, {})", each(|n, it| format!("c{n} {}", it.0))));
    }
    db.sql(&format!("INSERT INTO samples VALUES (1, {})", each(|_, it| it.1.into())));
    let wanted = [format!("{{\"id\":1,{}}}", each(|n, it| format!("\"c{n}\":{}", it.2)))];
    let read = json!({"type": "read_sql", "query": "SELECT * FROM samples"});
    assert_eq!(db.read("SELECT * FROM samples"), wanted);

    let conditions = json!([{"column": "id", "value": "id"}]);
    let lookup = json!({"type": "sql_lookup", "table": "samples", "merge": true, "conditions": conditions});
    assert_eq!(records(&db.bench(json!([{"type": "inline", "records": [{"id": 1}]}, lookup]))), wanted);

    for (table, mode) in [("appended", "append"), ("upserted", "upsert")] {
        succeeds(&db.bench(json!([read, {"type": "write_sql", "table": table, "mode": mode}])));
        assert_eq!(db.read(&format!("SELECT * FROM {table}")), wanted, "{mode}");
    }
}

pub fn a_new_table_holds_any_name_and_value(db: &Db) {
    let (table, key, long) = ("a\"b`c'; --", "k \"`? $1", "1234567890123456789012345678.0123456789");
    let long_number: Json = serde_json::from_str(long).unwrap();
    let rows = json!([{key: "a", "n": 1, "mixed": 1}, {key: "A", "n": long_number, "mixed": "x", "late": true}]);
    let write = json!({"type": "write_sql", "table": table, "create": true, "mode": "upsert", "key": [key]});
    let bench = db.bench(json!([{"type": "inline", "records": rows}, write]));
    succeeds(&bench);
    succeeds(&bench);

    let lookup =
        json!({"type": "sql_lookup", "table": table, "merge": true, "conditions": [{"column": key, "value": "k"}]});
    let keys = json!({"type": "inline", "records": [{"k": "a"}, {"k": "A"}]});
    let found = records(&db.bench(json!([keys, lookup, {"type": "select_fields", "fields": ["n", "mixed", "late"]}])));
    let (one, long) = (db.pick(["1", "1.0000000000", "1"]), db.pick([long, long, &format!("\"{long}\"")]).to_string());
    assert_eq!(
        found,
        [format!(r#"{{"n":{one},"mixed":"1","late":null}}"#), format!(r#"{{"n":{long},"mixed":"x","late":true}}"#)]
    );
}

pub fn what_a_column_would_change_is_refused(db: &Db) {
    db.sql("CREATE TABLE narrow (whole INTEGER, price NUMERIC(38,2), day DATE, code VARCHAR(2))");
    let precise: Json = serde_json::from_str(db.pick(["1.005", "1.005", "12345678901234567890.12"])).unwrap();
    let mut bad = vec![
        (json!({"whole": 1.5}), "1.5 does not fit the column `whole`"),
        (json!({"price": precise}), "does not fit the column `price`"),
        (json!({"day": "01/02/2026"}), "does not fit the column `day`"),
        (json!({"day": "2026-02-01T10:00:00"}), "does not fit the column `day`"),
        (json!({"whole": 1, "extra": 1}), "there is no column `extra` in `narrow`"),
    ];
    if db.engine != Engine::Sqlite {
        bad.push((json!({"code": "abc"}), "too long"));
    }
    for (record, cause) in bad {
        fails(
            &db.bench(json!([{"type": "inline", "records": [record]}, {"type": "write_sql", "table": "narrow"}])),
            cause,
        );
    }
}

pub fn no_type_changes_a_value_in_silence(db: &Db) {
    if db.engine == Engine::Postgres {
        db.sql("CREATE DOMAIN cents AS numeric(9,2); CREATE DOMAIN fee AS cents");
    }
    let samples: [&[(&str, Json, Json)]; 3] = [
        &[
            ("fee", json!(1.25), json!(1.255)),
            ("numeric(9,2)[]", json!([1.25]), json!([1, 1.255])),
            ("varchar(2)", json!("a "), json!("ab ")),
            ("name", json!("a"), json!("a".repeat(64))),
            ("timestamptz", json!("2026-03-29T02:30:00.123456Z"), json!("2026-03-29T02:30:00.1234567Z")),
            ("timestamp(2)[]", json!(["2026-03-29T02:30:00.120"]), json!(["2026-03-29T02:30:00.123"])),
            ("time(0)", json!("02:30:00.0"), json!("02:30:00.5")),
            ("time", json!("02:30"), json!("02:30+02")),
            ("interval(0)", json!("1.5 days"), json!("1.5 seconds")),
            ("money", json!(1.25), json!(1.255)),
            ("real", json!(0.123456789), json!(16_777_217)),
            ("double precision[]", json!([16_777_217]), json!([9_007_199_254_740_993u64])),
        ],
        &[
            ("enum('a', '5')", json!("5"), json!("1")),
            ("year", json!(2026), json!(26)),
            ("datetime", json!("2026-03-29T02:30:00"), json!("2026-03-29T02:30:00.5")),
            ("time(3)", json!("02:30:00.123"), json!("02:30:00.1234")),
            ("float", json!(0.123456789), json!(16_777_217)),
            ("float", json!(1e-30), json!(1e-60)),
            ("double(9,2)", json!(1.25), json!(1.255)),
            ("varchar(2)", json!("a "), json!("ab ")),
        ],
        &[
            ("string", json!("7a"), json!("007")),
            ("uuid", json!(7), json!("1e5000")),
            ("json", json!([1]), json!("1.10")),
            ("real", json!(16_777_217), json!(9_007_199_254_740_993u64)),
            ("real", json!("Infinity"), json!("1e999")),
        ],
    ];
    for (place, (declared, kept, changed)) in samples[db.engine as usize].iter().enumerate() {
        let table = format!("habit{place}");
        db.sql(&format!("CREATE TABLE {table} (v {declared})"));
        let write = |value| {
            db.bench(json!([{"type": "inline", "records": [{"v": value}]}, {"type": "write_sql", "table": table}]))
        };
        succeeds(&write(kept));
        fails(&write(changed), "does not fit the column `v`");
    }
}

pub fn a_new_table_keeps_every_place_of_a_second(db: &Db) {
    let set = json!({"fine": r#"to_datetime("2026-03-29T02:30:00.123456789")"#, "stamp": "now()"});
    let write = json!({"type": "write_sql", "table": "moments", "create": true});
    succeeds(&db.bench(json!([{"type": "inline", "records": [{}]}, {"type": "compute", "set": set}, write])));
    assert_eq!(db.read("SELECT fine FROM moments"), [r#"{"fine":"2026-03-29T02:30:00.123456789"}"#]);
}

pub fn a_name_or_key_is_never_taken_for_another(db: &Db) {
    let write = |table: &str, records: Json| {
        let write = json!({"type": "write_sql", "table": table, "create": true, "mode": "upsert", "key": ["k"]});
        db.bench(json!([{"type": "inline", "records": records}, write]))
    };
    succeeds(&write("padded", json!([{"k": "a"}, {"k": "a "}])));
    assert_eq!(db.read("SELECT k FROM padded ORDER BY k"), [r#"{"k":"a"}"#, r#"{"k":"a "}"#]);
    match db.engine {
        Engine::Postgres => {
            let long = "n".repeat(64);
            fails(&write(&long, json!([{"k": 1}])), "longer than PostgreSQL's 63 bytes");
            fails(&write("wordy", json!([{"k": 1, long: 2}])), "longer than PostgreSQL's 63 bytes");
        }
        Engine::MariaDb => {
            db.sql("CREATE TABLE counted (k INTEGER AUTO_INCREMENT PRIMARY KEY)");
            succeeds(&write("counted", json!([{"k": 0}])));
            assert_eq!(db.sql("SELECT k FROM counted"), ["0"]);
        }
        Engine::Sqlite => {
            let bench = db.bench(json!([{"type": "read_sql", "query": "SELECT d FROM digits WHERE d = $1"}]));
            assert!(bench.workbench.check(&bench.draft).has_errors());
        }
    }
}
