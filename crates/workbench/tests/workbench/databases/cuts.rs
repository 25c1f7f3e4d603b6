//! The database goes away in mid-run. The message is clear, earlier output is whole, and a resume puts it right.

use std::sync::Arc;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use super::server::Server;
use super::{Db, run_with, write_numbers};
use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

const EARLIER: &str = "the output of an earlier run\n";

fn resume(bench: &Bench) -> RunReport {
    bench.run(&RunOptions { recovery: Recovery { resume: true, ..Recovery::default() }, ..RunOptions::default() })
}

/// Stops the server at the first record, and gives the number of lines in the output after the resume.
fn cut_off_and_resume(db: &Db, server: &Mutex<Server>, mut steps: Json, while_away: &str) -> usize {
    let ending = [
        json!({"type": "log", "when": r#"record["$recordId"] == 1"#}),
        json!({"type": "write_file", "path": "out.jsonl"}),
    ];
    steps.as_array_mut().unwrap().extend(ending);
    let (bench, once) = (db.bench(steps), Once::new());
    write_numbers(&bench, 1..=60_000);
    bench.write("out.jsonl", EARLIER);
    let failure = run_with(&bench, || once.call_once(|| server.lock().stop_at_once())).failure;
    let too_early = resume(&bench).failure;
    server.lock().start();
    assert!(
        failure.as_ref().is_some_and(|it| it.reason.contains(while_away) && it.resolution.is_some()),
        "{failure:?}"
    );
    assert_eq!((&*too_early.unwrap().error, bench.read("out.jsonl").as_deref()), ("No connection", Some(EARLIER)));
    assert_eq!(resume(&bench).failure, None);
    bench.read("out.jsonl").unwrap().lines().count()
}

const LOST: &str = "the connection to the database was lost";

pub fn a_read_that_is_cut_off_does_not_pass_for_whole(db: &Db) {
    let Some(server) = &db.server else { return };
    // More than the sockets and the queue between the threads can hold.
    let query = "SELECT n, repeat('x', 800) AS pad FROM numbers WHERE n <= 40000";
    let steps = json!([{"type": "read_sql", "query": query}, {"type": "select_fields", "fields": ["n"]}]);
    assert_eq!(cut_off_and_resume(db, server, steps, LOST), 40_000);
}

pub fn a_lookup_that_is_cut_off_is_no_miss(db: &Db) {
    let Some(server) = &db.server else { return };
    db.sql("CREATE TABLE few (id INTEGER PRIMARY KEY)");
    let steps = json!([
        {"type": "read_file", "path": "in.csv"},
        {"type": "sql_lookup", "table": "few", "pass_through": true, "on_error": "discard",
         "conditions": [{"column": "id", "value": "n"}]},
    ]);
    assert_eq!(cut_off_and_resume(db, server, steps, "/shop cannot be opened"), 60_000);
}

pub fn a_load_that_is_cut_off_adds_no_row(db: &Db) {
    let Some(server) = &db.server else { return };
    db.sql("CREATE TABLE shaky (n INTEGER, note TEXT)");
    let steps = json!([{"type": "read_file", "path": "in.csv"}, {"type": "write_sql", "table": "shaky", "on_error": "discard"}]);
    assert_eq!(cut_off_and_resume(db, server, steps, LOST), 60_000);
    assert_eq!(db.sql("SELECT count(*), count(DISTINCT n) FROM shaky"), ["60000|60000"]);
}

pub fn a_request_that_could_not_be_logged_is_not_taken_for_done(db: &Db) {
    db.sql("CREATE TABLE notes (status INTEGER CHECK (status < 202))");
    let is_odd = Arc::new(AtomicBool::new(true));
    let told = is_odd.clone();
    let endpoint = Endpoint::start(move |request| {
        Reply::status(if request.line == "PUT /1" && told.load(Ordering::SeqCst) { 204 } else { 200 })
    });
    let finalize = json!({"connection": "db", "sql": "INSERT INTO notes VALUES (@status)"});
    let steps = json!([
        {"type": "inline", "records": [{"n": 0}, {"n": 1}, {"n": 2}]},
        {"type": "write_http", "connection": "api", "concurrency": 1,
         "upsert": {"method": "PUT", "url": "/{{n}}", "finalize": finalize}},
    ]);
    let mut top = endpoint.as_connection(json!({}));
    top["connections"]["db"] = db.connection();
    let bench = Bench::new(steps, top);
    assert_eq!(bench.run(&RunOptions::default()).status, Status::Failed);
    is_odd.store(false, Ordering::SeqCst);
    assert_eq!((resume(&bench).failure, db.sql("SELECT count(*) FROM notes")), (None, vec!["3".into()]));
    assert_eq!(endpoint.lines(), ["PUT /0", "PUT /1", "PUT /1", "PUT /2"]);
}

pub fn a_state_that_is_cut_off_stops_the_posts_and_a_resume_repeats_none(server: Server) -> Server {
    let (url, server) = (server.url("shop"), Arc::new(Mutex::new(Some(server))));
    let told = server.clone();
    let endpoint = Endpoint::start(move |request| {
        told.lock().iter_mut().filter(|_| request.body == "20").for_each(Server::stop_at_once);
        Reply::status(201)
    });
    let bench = super::state::posting(Some(&url), "cut", &endpoint);
    let failure = bench.run(&RunOptions::default()).failure.unwrap();
    assert!(
        failure.reason.contains("was lost") && failure.resolution.as_ref().unwrap().contains("--resume"),
        "{failure:?}"
    );
    assert_eq!((resume(&bench).status, endpoint.lines().len()), (Status::Refused, 21));

    let mut server = server.lock().take().unwrap();
    server.start();
    let recovery = Recovery { resume: true, in_doubt: Some(InDoubt::Skip), ..Recovery::default() };
    assert_eq!(bench.run(&RunOptions { recovery, ..RunOptions::default() }).failure, None);
    assert_eq!(super::state::posted(&endpoint), Vec::from_iter(0..60));
    server
}
