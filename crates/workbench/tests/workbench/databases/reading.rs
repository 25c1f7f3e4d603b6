//! `read_sql`.

use pipewright_workbench::{Cancel, PreviewOptions, RunOptions, Status};
use serde_json::json;

use super::server::wait_until;
use super::{Db, Engine, fails, records};

pub fn parameters_are_values_wherever_they_stand(db: &Db) {
    let text = "x'); DROP TABLE digits; -- \\' ? $1";
    let params = json!({"text": text, "low": "2", "half": 3.5, "some": [1, 3, 4], "none": null, "table": "digits"});
    let table = db.pick(["\"${table}\"", "`${table}`", "\"${table}\""]);
    let query = format!(
        "SELECT d, d + 1 AS d, ${{text}} AS a, '<${{text}}>' AS b FROM {table} -- it's ${{text}}\n\
        WHERE d > ${{low}} AND d < ${{half}} AND d IN (${{some}}) AND (${{none}} IS NULL OR d = ${{none}});"
    );
    let bench = db.bench_with(json!([{"type": "read_sql", "query": query}]), db.connection(), params);
    assert_eq!(records(&bench), [json!({"d": 3, "d_2": 4, "a": text, "b": format!("<{text}>")}).to_string()]);
}

pub fn a_query_can_change_nothing(db: &Db) {
    db.sql("CREATE TABLE kept (n INTEGER); INSERT INTO kept VALUES (1)");
    db.sql(db.pick([
        "CREATE FUNCTION wipe() RETURNS integer LANGUAGE sql AS 'DELETE FROM kept RETURNING n'",
        "CREATE FUNCTION wipe() RETURNS INTEGER BEGIN DELETE FROM kept; RETURN 1; END",
        "SELECT 1",
    ]));
    let hidden = db.pick(["SELECT wipe()", "SELECT wipe()", "WITH a AS (SELECT 1) DELETE FROM kept RETURNING n"]);
    for (query, cause) in [
        ("DELETE FROM kept", "must be a `SELECT`"),
        ("SELECT 1; COMMIT; DELETE FROM kept", "one statement"),
        (hidden, db.pick(["read-only", "READ ONLY", "readonly"])),
    ] {
        fails(&db.bench(json!([{"type": "read_sql", "query": query}])), cause);
    }
    assert_eq!(db.sql("SELECT n FROM kept"), ["1"]);
}

const ENDLESS: &str = "numbers a, digits b, digits c, digits d, digits e, digits f, digits g, digits h, digits i";

pub fn a_preview_of_an_endless_table_ends(db: &Db) {
    let bench = db.bench(json!([{"id": "read", "type": "read_sql", "query": format!("SELECT n FROM {ENDLESS}")}]));
    let read = &bench.preview(PreviewOptions::default()).steps["read"];
    assert_eq!((&read.failure, read.ports["main"].rows.len()), (&None, 50));
}

pub fn cancel_stops_the_query_on_the_server(db: &Db) {
    let query = format!("SELECT sum(n + b.d + c.d + d.d + e.d + f.d + g.d + h.d + i.d) AS slow FROM {ENDLESS}");
    let bench = db.bench(json!([{"type": "read_sql", "query": query}]));
    let running = db.pick([
        "SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'COPY%slow%'",
        "SELECT 1 FROM information_schema.processlist WHERE command = 'Execute' AND info LIKE 'SELECT sum%'",
        "SELECT 1 WHERE 0",
    ]);
    let cancel = Cancel::default();
    let report = bench.workbench.run(&bench.draft, &RunOptions::default(), &cancel, &|_| {
        if db.engine == Engine::Sqlite || !db.sql(running).is_empty() {
            cancel.cancel();
        }
    });
    assert_eq!(report.status, Status::Cancelled);
    wait_until("the query has stopped", || db.sql(running).is_empty());
}
