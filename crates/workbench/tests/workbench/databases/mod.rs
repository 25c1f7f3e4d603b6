//! One suite, run against real PostgreSQL, MariaDB and SQLite. Set `CASE` to run only the parts whose name holds it.

mod connections;
mod cuts;
mod lookups;
mod reading;
mod retries;
mod reuse;
mod server;
mod state;
mod values;
mod writing;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use parking_lot::Mutex;
use pipewright_workbench::*;
use serde_json::{Value as Json, json};
use sqlx::{AssertSqlSafe, Connection, Executor, MySqlConnection, PgConnection, Row, SqliteConnection};
use tempfile::TempDir;

use self::server::Server;
use crate::harness::Bench;

macro_rules! parts {
    ($($part:path),* $(,)?) => { [$((stringify!($part), $part as fn(&Db))),*] };
}

fn suite(engine: Engine) {
    let parts = parts![
        connections::the_catalogue_narrows_and_a_connected_check_uses_it,
        connections::a_certificate_is_verified,
        connections::a_wrong_password_is_told_and_not_shown,
        connections::each_request_is_logged_and_finalized,
        connections::odd_defaults_of_a_server_make_no_difference,
        cuts::a_read_that_is_cut_off_does_not_pass_for_whole,
        cuts::a_lookup_that_is_cut_off_is_no_miss,
        cuts::a_load_that_is_cut_off_adds_no_row,
        cuts::a_request_that_could_not_be_logged_is_not_taken_for_done,
        lookups::many_records_share_a_query,
        lookups::a_key_from_text_uses_the_index,
        lookups::the_database_decides_what_matches,
        lookups::a_bad_key_fails_alone,
        lookups::a_restart_loses_and_doubles_nothing,
        reading::parameters_are_values_wherever_they_stand,
        reading::a_query_can_change_nothing,
        reading::a_preview_of_an_endless_table_ends,
        reading::cancel_stops_the_query_on_the_server,
        reuse::typing_and_tests_need_no_database,
        values::every_value_arrives_and_returns_unchanged,
        values::a_new_table_holds_any_name_and_value,
        values::what_a_column_would_change_is_refused,
        values::no_type_changes_a_value_in_silence,
        values::a_new_table_keeps_every_place_of_a_second,
        values::a_name_or_key_is_never_taken_for_another,
        writing::upsert_updates_adds_and_deletes,
        writing::a_refused_row_is_routed_alone,
        writing::nothing_changes_unless_the_run_succeeds,
        writing::a_table_is_replaced_from_itself,
        writing::writers_share_a_transaction,
        writing::a_replace_takes_no_rows_from_other_tables,
        writing::a_row_may_refer_to_a_later_one,
        writing::a_new_table_appears_whole_and_only_at_the_end,
        writing::a_failed_run_leaves_no_new_table_and_keeps_its_log,
    ];
    let (db, only) = (Db::create(engine), std::env::var("CASE").unwrap_or_default());
    let fails =
        |(name, part): &(&str, fn(&Db))| name.contains(&only) && catch_unwind(AssertUnwindSafe(|| part(&db))).is_err();
    let failed: Vec<&str> = parts.into_iter().filter(fails).map(|(name, _)| name).collect();
    assert!(failed.is_empty(), "on {engine:?}, these failed: {failed:#?}");
}

#[test]
fn postgres() {
    suite(Engine::Postgres);
}

#[test]
fn mariadb() {
    suite(Engine::MariaDb);
}

#[test]
fn sqlite() {
    suite(Engine::Sqlite);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Engine {
    Postgres,
    MariaDb,
    Sqlite,
}

impl Engine {
    fn scheme(self) -> &'static str {
        ["postgres", "mysql", "sqlite"][self as usize]
    }
}

/// Runs SQL without the code under test. Each row is its values, with `|` between them.
fn try_sql(url: &str, sql: &str) -> sqlx::Result<Vec<String>> {
    macro_rules! rows {
        ($connection:ty) => {{
            let mut connection = <$connection>::connect(url).await?;
            let rows = connection.fetch_all(AssertSqlSafe(sql)).await?;
            connection.close().await?;
            let line = |row: &_| {
                let text = |column| Row::try_get_unchecked::<Option<String>, usize>(row, column).unwrap();
                (0..Row::len(row)).map(|column| text(column).unwrap_or("null".into())).collect::<Vec<_>>().join("|")
            };
            Ok(rows.iter().map(line).collect())
        }};
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        match url.split(':').next() {
            Some("postgres") => rows!(PgConnection),
            Some("mysql") => rows!(MySqlConnection),
            _ => rows!(SqliteConnection),
        }
    })
}

pub fn in_sqlite(file: &Path, sql: &str) -> Vec<String> {
    try_sql(&format!("sqlite:{}?mode=rwc", file.display()), sql).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

struct Db {
    engine: Engine,
    server: Option<Mutex<Server>>,
    folder: TempDir,
}

impl Db {
    fn create(engine: Engine) -> Db {
        let server = (engine != Engine::Sqlite).then(|| Mutex::new(Server::create(engine)));
        let db = Db { engine, server, folder: TempDir::new().unwrap() };
        db.sql("CREATE TABLE digits (d INTEGER); INSERT INTO digits VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9)");
        db.sql(
            "CREATE VIEW numbers AS SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS n \
            FROM digits a, digits b, digits c, digits d, digits e",
        );
        db
    }

    /// For PostgreSQL, MariaDB and SQLite.
    fn pick<T: Copy>(&self, choices: [T; 3]) -> T {
        choices[self.engine as usize]
    }

    fn sql(&self, sql: &str) -> Vec<String> {
        let Some(server) = &self.server else { return in_sqlite(&self.folder.path().join("shop.db"), sql) };
        let url = server.lock().url("shop");
        try_sql(&url, sql).unwrap_or_else(|error| panic!("{sql}: {error}"))
    }

    fn connection(&self) -> Json {
        let url = match &self.server {
            Some(it) => {
                format!("{}://analyst:${{secret:TOKEN}}@127.0.0.1:{}/shop", self.engine.scheme(), it.lock().port)
            }
            None => format!("sqlite:{}", self.folder.path().join("shop.db").display()),
        };
        json!({"type": "sql", "url": url})
    }

    fn bench(&self, steps: Json) -> Bench {
        self.bench_with(steps, self.connection(), json!({}))
    }

    /// Each step that needs a database gets this one.
    fn bench_with(&self, mut steps: Json, connection: Json, params: Json) -> Bench {
        for step in steps.as_array_mut().unwrap().iter_mut().filter(|it| it["type"].as_str().unwrap().contains("sql")) {
            step["connection"] = "db".into();
        }
        Bench::new(steps, json!({"params": params, "connections": {"db": connection, "sandbox": {"type": "sandbox"}}}))
    }

    fn read(&self, query: &str) -> Vec<String> {
        records(&self.bench(json!([{"type": "read_sql", "query": query}])))
    }
}

fn succeeds(bench: &Bench) -> RunReport {
    let report = bench.run(&RunOptions::default());
    assert_eq!((&report.failure, report.status), (&None, Status::Succeeded), "{:?}", report.problems);
    report
}

/// The lines of `out.jsonl` after a run that succeeds.
fn records(bench: &Bench) -> Vec<String> {
    succeeds(bench);
    bench.read("out.jsonl").unwrap_or_default().lines().map(String::from).collect()
}

#[track_caller]
fn fails(bench: &Bench, part: &str) -> Failure {
    let report = bench.run(&RunOptions::default());
    let failure = report.failure.unwrap_or_else(|| panic!("no failure with {part}: {:?}", report.problems));
    assert!(failure.reason.contains(part), "{failure:?}");
    failure
}

/// A field of each line, as JSON.
fn field(lines: &[String], pointer: &str) -> Vec<String> {
    lines.iter().map(|line| serde_json::from_str::<Json>(line).unwrap().pointer(pointer).unwrap().to_string()).collect()
}

/// Does something in mid-run: whenever a `log` step prints.
struct OnLog<F>(F);

impl<F: Fn() + Sync> Listener for OnLog<F> {
    fn on_progress(&self, _progress: &Progress) {}

    fn on_note(&self, _step: &str, _note: NoteAt) {
        self.0();
    }
}

fn run_with(bench: &Bench, on_log: impl Fn() + Sync) -> RunReport {
    bench.workbench.run_with(&bench.draft, &RunOptions::default(), &Cancel::default(), &OnLog(on_log))
}

/// A file `in.csv` with a column `n`.
fn write_numbers(bench: &Bench, numbers: impl Iterator<Item = u32>) {
    let lines: String = numbers.map(|n| format!("{n},some text to make the file longer\n")).collect();
    bench.write("in.csv", format!("n,note\n{lines}"));
}
