//! The `read_sql` step.

use std::sync::Arc;

use pipewright_engine::{About, Action, Checker, Example, Family, Reading, RunContext, Source, Step};
use pipewright_record::{Diagnostic, Fault, Fields, Kind};
use pipewright_sql::{Query, Script, SqlConnection};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::sql_setting::{check_script, verify};

/// Reads the rows of a query, which can change nothing in the database.
#[derive(Deserialize, JsonSchema)]
pub struct ReadSql {
    /// The database.
    #[schemars(extend("x-editor" = "connection", "x-connection" = "sql"))]
    connection: String,
    /// One `SELECT`. A parameter is always a value and never SQL, so it needs no quotes around it.
    #[schemars(extend("x-editor" = "sql"))]
    query: String,
}

impl Step for ReadSql {
    const ABOUT: About = About {
        type_name: "read_sql",
        title: "Read database",
        family: Family::Source,
        icon: "database",
        ports: &[],
        starter: r#"{"connection": "", "query": ""}"#,
        example: Example {
            settings: r#"{"connection": "shop", "query": "SELECT sku, stock FROM parts WHERE stock < 10"}"#,
            input: "",
            output: "{\"sku\":\"B-2\",\"stock\":4}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.output(Fields::unknown());
        let connection = checker.connection::<SqlConnection>(&self.connection, SqlConnection::WANTED);
        let dialect = connection.as_ref().and_then(|connection| connection.dialect());
        let (script, values) = check_script(&self.query, "query".into(), dialect, 0, Script::push_text, checker);
        if self.query.trim().is_empty() {
            checker.report("query", Diagnostic::error("missing-setting", "there is no query yet"));
            return None;
        }
        let (connection, query) = (connection?, Query { script, values });
        let values = serde_json::Value::from(query.values.clone());
        checker.identify(format!("{} {} {values}", connection.identity(), self.query));
        if let Some(prepared) = verify(&connection, checker, |database| query.clone().prepare(database)) {
            checker.output(Fields::table(prepared.columns().map(|name| (name, Kind::Any))));
        }
        Action::source(QuerySource { connection, query })
    }
}

struct QuerySource {
    connection: Arc<SqlConnection>,
    query: Query,
}

impl Source for QuerySource {
    fn open(self: Box<Self>, run: &RunContext) -> Result<Reading, Fault> {
        let database = self.connection.database(&|name| run.secret(name), run.cancel())?;
        Ok(Reading { chunks: self.query.prepare(&database)?.chunks(run.last_record()), total_bytes: None })
    }
}
