//! What is done in a database after each batch: a row in a log table, and the user's script.

use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_engine::{Checker, OutsideWrite, Request, RunContext, WriteAccess, WriteKind};
use pipewright_record::{Arena, Diagnostic, Fault, Setting, Value, json};
use pipewright_sql::{Hole, Journal as Log, LogColumn, Script, SqlConnection, TableName};
use pipewright_state::Journal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::errand::Mission;
use crate::sql_setting::check_script;

/// The values of the first columns, as a script names them.
const VARIABLES: [&str; 5] = ["@jobkey", "@sourceexecutionid", "@executionid", "@rundate", "@status"];

const COLUMNS: [LogColumn; 11] = [
    LogColumn { name: "job_key", is_number: false },
    LogColumn { name: "source_execution_id", is_number: false },
    LogColumn { name: "execution_id", is_number: false },
    LogColumn { name: "run_date", is_number: false },
    LogColumn { name: "status", is_number: true },
    LogColumn { name: "operation", is_number: false },
    LogColumn { name: "method", is_number: false },
    LogColumn { name: "url", is_number: false },
    LogColumn { name: "records", is_number: true },
    LogColumn { name: "milliseconds", is_number: true },
    LogColumn { name: "response", is_number: false },
];

#[derive(Deserialize, JsonSchema)]
pub struct FinalizeSettings {
    /// The database.
    #[schemars(extend("x-editor" = "connection", "x-connection" = "sql"))]
    connection: String,
    /// A table that gets a row for each request, with its status and response. It is made if it is missing, and several
    /// pipelines can share it.
    #[schemars(extend("x-editor" = "sql-table"))]
    log_table: Option<String>,
    /// SQL to run after each request. It can use `@jobkey`, `@sourceexecutionid`, `@executionid`, `@status` and
    /// `@rundate`.
    #[schemars(extend("x-editor" = "sql"))]
    sql: Option<String>,
}

/// A request that was sent, and what came of it.
pub struct Exchange {
    pub operation: &'static str,
    pub request: Request,
    pub records: usize,
    /// `None` if no answer came.
    pub status: Option<u16>,
    pub milliseconds: u64,
    pub response: String,
}

pub struct Finalizer {
    at: Setting,
    connection: Arc<SqlConnection>,
    table: Option<TableName>,
    script: Script,
    /// The values of the script's parameters, which follow those of the columns.
    params: Vec<serde_json::Value>,
    open: Mutex<Option<Open>>,
}

struct Open {
    log: Log,
    /// It keeps the rows that a kill would lose, under `name`.
    journal: Arc<Journal>,
    name: String,
}

impl FinalizeSettings {
    pub fn check(self, at: Setting, checker: &mut Checker) -> Option<Arc<Finalizer>> {
        let connection =
            checker.connection_at::<SqlConnection>(at.join("connection"), &self.connection, SqlConnection::WANTED);
        let table = self.log_table.filter(|name| !name.is_empty()).map(|name| TableName::new(None, name));
        let sql = self.sql.unwrap_or_default();
        if table.is_none() && sql.trim().is_empty() {
            let problem = Diagnostic::error("missing-setting", "there is nothing to do after each request");
            checker.report(&at, problem.help("Set `log_table`, `sql` or both."));
        }
        let dialect = connection.as_ref().and_then(|connection| connection.dialect());
        for place in connection.iter().map(|connection| connection.identity()) {
            let what = table.iter().map(|table| format!("adds a row to `{table}`"));
            let what: Vec<_> = what.chain((!sql.trim().is_empty()).then(|| "runs SQL".into())).collect();
            let action = format!("after each request, {}", what.join(" and "));
            checker.writes(OutsideWrite { kind: WriteKind::Database, place, action, adds: false });
        }
        let (script, params) = check_script(&sql, at.join("sql"), dialect, COLUMNS.len(), push_text, checker);
        Some(Arc::new(Finalizer { at, connection: connection?, table, script, params, open: Mutex::default() }))
    }
}

/// Makes a hole of each variable that is a word of its own.
fn push_text(script: &mut Script, text: &str) {
    let mut done = 0;
    for (start, _) in text.match_indices('@') {
        let after = &text[start + 1..];
        let length = after.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(after.len());
        let word = &text[start..start + 1 + length];
        if let Some(value) = VARIABLES.iter().position(|name| *name == word)
            && !text[..start].ends_with(|letter: char| letter.is_alphanumeric() || letter == '@')
        {
            script.push_text(&text[done..start]);
            script.push_hole(Hole { value, in_name: word.into() });
            done = start + word.len();
        }
    }
    script.push_text(&text[done..]);
}

impl Finalizer {
    pub fn start(&self, run: &RunContext, access: WriteAccess) -> Result<(), Fault> {
        let database = self.connection.database(&|name| run.secret(name), run.cancel());
        let log = database.and_then(|it| Log::open(it, access, self.table.as_ref(), &COLUMNS, &self.script));
        let (mut log, journal) = (log.map_err(|fault| fault.setting(&self.at))?, run.service::<Journal>()?);
        let name = format!("{} {} {}", run.place().step_id(), self.at, self.connection.identity());
        journal.each_unlogged(&name, |row| match json::parse(row, &Arena::default())? {
            Value::List(row) => self.write(row, &mut log),
            _ => Ok(()),
        })?;
        if !log.is_unsettled() {
            journal.forget_unlogged(&name)?;
        }
        *self.open.lock() = Some(Open { log, journal, name });
        Ok(())
    }

    /// Blocks, as dropping the connection would, so it must be called before an errand can be the last to hold this.
    pub fn close(&self) -> Result<(), Fault> {
        let Some(Open { log, journal, name }) = self.open.lock().take() else { return Ok(()) };
        let was_unsettled = log.is_unsettled();
        log.close()?;
        if was_unsettled { journal.forget_unlogged(&name) } else { Ok(()) }
    }

    pub async fn record(self: Arc<Self>, mission: &Mission, exchange: Exchange) -> Result<(), Fault> {
        let Mission { journal, job_key, .. } = mission;
        let run = journal.run_id().unwrap_or_default().to_string();
        let of_run = [journal.pipeline().into(), job_key.clone(), run, journal.started.to_string()];
        let recording = tokio::task::spawn_blocking(move || self.record_now(&of_run, &exchange));
        recording.await.map_err(|error| Fault::new(format!("a request could not be logged: {error}")).fatal())?
    }

    fn record_now(&self, [job, source_run, run, date]: &[String; 4], exchange: &Exchange) -> Result<(), Fault> {
        // PostgreSQL's text cannot hold this character, which a binary response has.
        let response = exchange.response.replace('\0', "\u{fffd}");
        let row: [Value; COLUMNS.len()] = [
            Value::Text(job),
            Value::Text(source_run),
            Value::Text(run),
            Value::Text(date),
            exchange.status.map_or(Value::Null, |status| Value::Int(status.into())),
            Value::Text(exchange.operation),
            Value::Text(&exchange.request.method),
            Value::Text(&exchange.request.url),
            Value::Int(exchange.records as i64),
            Value::Int(exchange.milliseconds as i64),
            Value::Text(&response),
        ];
        let mut open = self.open.lock();
        let Open { log, journal, name } = open.as_mut().ok_or_else(|| Fault::new("the run has ended").fatal())?;
        self.write(&row, log)?;
        if log.is_unsettled() { journal.keep_unlogged(name, &Value::List(&row).to_string()) } else { Ok(()) }
    }

    fn write(&self, row: &[Value], log: &mut Log) -> Result<(), Fault> {
        let arena = Arena::default();
        let params = self.params.iter().map(|param| json::from_config(param, &arena));
        let values: Vec<Value> = row.iter().copied().chain(params).collect();
        log.record(&values).map_err(|fault| fault.setting(&self.at))
    }
}
