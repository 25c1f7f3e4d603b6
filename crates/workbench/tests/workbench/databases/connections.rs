//! Signing in, the catalogue, and the HTTP writer's finalization.

use serde_json::json;

use super::{Db, Engine, fails, succeeds};
use crate::harness::TOKEN;

pub fn the_catalogue_narrows_and_a_connected_check_uses_it(db: &Db) {
    let schema = db.pick(["sales", "sales", "main"]);
    if db.engine != Engine::Sqlite {
        db.sql("CREATE SCHEMA sales");
    }
    db.sql(&format!("CREATE TABLE {schema}.regions (id BIGINT PRIMARY KEY, opened DATE)"));
    let lookup = |table: &str, column: &str| {
        json!({"type": "sql_lookup", "from": "s1", "schema": "${schema}", "table": table,
            "conditions": [{"column": column, "value": "d"}]})
    };
    let steps = json!([
        {"type": "read_sql", "query": "SELECT d FROM digits"},
        {"type": "filter", "where": "dd > 1"},
        lookup("region", "id"),
        lookup("regions", "opned"),
        {"type": "write_sql", "from": "s1", "schema": schema, "table": "regions"},
        {"type": "read_sql", "query": "SELECT nothing_here FROM digits"},
    ]);
    let bench = db.bench_with(steps, db.connection(), json!({"schema": schema}));
    let (workbench, draft) = (&bench.workbench, &bench.draft);

    let version = workbench.test_database(draft, "db").unwrap().version;
    assert!(version.starts_with(db.pick(["PostgreSQL 1", "MariaDB 1", "SQLite 3"])), "{version}");
    assert!(workbench.database_schemas(draft, "db").unwrap().contains(&schema.into()));
    let has = |schema, table: &str| workbench.database_tables(draft, "db", schema).unwrap().contains(&table.into());
    assert!(has(Some("${schema}"), "regions") && has(None, "numbers"));
    assert_eq!(has(None, "regions"), db.engine == Engine::Sqlite);
    let columns = workbench.database_columns(draft, "db", Some(schema), "regions").unwrap();
    let columns: Vec<_> = columns.iter().map(|column| format!("{} {:?}", column.name, column.kind)).collect();
    assert_eq!(columns, ["id Number", "opened Date"]);

    assert!(!workbench.check(draft).has_errors());
    let mut problems = workbench.check_connected(draft).problems;
    problems.sort_by_key(|problem| problem.step.clone());
    let places: Vec<_> = problems.iter().map(|it| format!("{} {}", it.step.as_deref().unwrap(), it.setting)).collect();
    assert_eq!(places, ["s2 where", "s3 table", "s4 conditions.0.column", "s5 table", "s6 query"], "{problems:#?}");
    assert_eq!(problems[2].help.as_deref(), Some("Did you mean `opened`?"));
}

pub fn a_certificate_is_verified(db: &Db) {
    let Some(server) = &db.server else { return };
    let authority = server.lock().path("ca.pem");
    for (host, tls, ca_file, is_trusted) in [
        ("localhost", "verified", Some(&authority), true),
        ("localhost", "verified", None, false),
        ("127.0.0.1", "auto", Some(&authority), false),
        ("127.0.0.1", "unverified", None, true),
        ("127.0.0.1", "off", None, true),
    ] {
        let url = db.connection()["url"].as_str().unwrap().replace("127.0.0.1", host);
        let connection = json!({"type": "sql", "url": url, "tls": tls, "ca_file": ca_file});
        let bench = db.bench_with(json!([]), connection, json!({}));
        let tested = bench.workbench.test_database(&bench.draft, "db");
        assert_eq!(tested.is_ok(), is_trusted, "{host} {tls} {ca_file:?}: {tested:?}");
        assert!(tested.err().is_none_or(|error| error.help.unwrap().contains("ca_file")));
    }
}

pub fn a_wrong_password_is_told_and_not_shown(db: &Db) {
    let Some(server) = &db.server else { return };
    // As the user's name too, so that the server repeats it.
    let url = format!("{}://${{secret:TOKEN}}@127.0.0.1:{}/shop", db.engine.scheme(), server.lock().port);
    let connection = json!({"type": "sql", "url": url, "password": "${secret:TOKEN}"});
    let bench = db.bench_with(json!([{"type": "read_sql", "query": "SELECT 1"}]), connection, json!({}));
    let failure = fails(&bench, "********");
    assert!(!format!("{failure:?}").contains(TOKEN) && failure.reason.contains("/shop cannot be opened"));
}

pub fn each_request_is_logged_and_finalized(db: &Db) {
    db.sql("CREATE TABLE pushes (status INTEGER, note TEXT, who TEXT)");
    let sql = "INSERT INTO pushes VALUES ('@status', 'got @status; me@status.example', ${who}); \
        UPDATE pushes SET status = status + @status WHERE status = @status AND '@jobkey' <> '@rundate'";
    let steps = json!([
        {"type": "read_sql", "query": "SELECT d FROM digits WHERE d < 2"},
        {"type": "write_http", "connection": "sandbox", "upsert": {"method": "PUT", "url": "/d/{{d}}",
            "finalize": {"connection": "db", "log_table": "http log", "sql": sql}}},
    ]);
    let bench = db.bench_with(steps, db.connection(), json!({"who": "O'Neil"}));
    succeeds(&bench);
    succeeds(&bench);
    assert_eq!(db.sql("SELECT * FROM pushes"), ["400|got 200; me@status.example|O'Neil"; 4]);
    let log = db.pick(["\"http log\"", "`http log`", "`http log`"]);
    assert_eq!(db.sql(&format!("SELECT count(*), count(DISTINCT execution_id), max(method) FROM {log}")), ["4|2|PUT"]);
}

pub fn odd_defaults_of_a_server_make_no_difference(db: &Db) {
    let Some(server) = db.server.as_ref().filter(|_| db.engine == Engine::MariaDb) else { return };
    db.sql("SET GLOBAL autocommit = 0, GLOBAL sql_select_limit = 3, GLOBAL sql_mode = 'EMPTY_STRING_IS_NULL'");
    let upsert = json!({"method": "PUT", "url": "/{{d}}", "finalize": {"connection": "db", "log_table": "odd"}});
    let steps = json!([
        {"type": "read_sql", "query": "SELECT d FROM digits WHERE '' IS NOT NULL"},
        {"type": "write_http", "connection": "sandbox", "upsert": upsert},
    ]);
    let url =
        format!("mysql://analyst:${{secret:TOKEN}}@localhost/shop?socket={}", server.lock().path("socket").display());
    let failure = db.bench_with(steps, json!({"type": "sql", "url": url}), json!({})).run(&Default::default()).failure;
    db.sql("SET GLOBAL autocommit = 1, GLOBAL sql_select_limit = DEFAULT, GLOBAL sql_mode = 'NO_ENGINE_SUBSTITUTION'");
    assert_eq!((failure, db.sql("SELECT count(*) FROM odd")), (None, vec!["10".into()]));
}
