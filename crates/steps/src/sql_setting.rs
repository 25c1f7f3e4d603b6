//! What the steps that use a database have in common: their settings for SQL and tables, and the check against the database.

use std::sync::Arc;

use pipewright_engine::{Checker, Piece};
use pipewright_record::{Diagnostic, Fault, Setting};
use pipewright_sql::{Database, Dialect, Hole, Script, SqlConnection, TableName};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct ColumnName(#[schemars(extend("x-editor" = "sql-column"))] pub String);

/// The SQL with a hole for each parameter, and their values, which are numbered from `first`. A list gets a hole for
/// each of its members.
pub fn check_script(
    sql: &str,
    setting: Setting,
    dialect: Option<Dialect>,
    first: usize,
    push_text: fn(&mut Script, &str),
    checker: &mut Checker,
) -> (Script, Vec<Json>) {
    let (mut script, mut values) = (Script::default(), Vec::new());
    for (range, piece) in checker.pieces(&setting, sql) {
        let in_name = piece.text().unwrap_or_default();
        let members = match piece {
            Piece::Text(text) => {
                push_text(&mut script, &text);
                continue;
            }
            Piece::Secret(_) => Err(Diagnostic::error("misplaced-secret", "a secret cannot be used in SQL")),
            Piece::Param { name, value: Json::Array(members) } if members.is_empty() => {
                Err(Diagnostic::error("empty-list", format!("the list `{name}` is empty, which SQL cannot say")))
            }
            Piece::Param { value: Json::Array(members), .. } => Ok(members),
            Piece::Param { value, .. } => Ok(vec![value]),
        };
        let members = members.map_err(|problem| checker.report(&setting, problem.range(range)));
        for (place, value) in members.into_iter().flatten().enumerate() {
            script.push_text(if place > 0 { "," } else { "" });
            script.push_hole(Hole { value: first + values.len(), in_name: in_name.clone() });
            values.push(value);
        }
    }
    if let Some(flaw) = dialect.and_then(|dialect| script.flaw(dialect)) {
        checker.report(setting, flaw.into_diagnostic("bad-sql"));
    }
    (script, values)
}

#[derive(Deserialize, JsonSchema)]
pub struct PlaceSettings {
    /// The database.
    #[schemars(extend("x-editor" = "connection", "x-connection" = "sql"))]
    connection: String,
    /// Needed only where the table is not in the usual one.
    #[schemars(extend("x-editor" = "sql-schema"))]
    schema: Option<String>,
}

impl PlaceSettings {
    /// With the table that the step's setting `table` names there.
    pub fn check(&self, table: &str, checker: &mut Checker) -> Option<(Arc<SqlConnection>, TableName)> {
        let connection = checker.connection::<SqlConnection>(&self.connection, SqlConnection::WANTED);
        if table.is_empty() {
            checker.report("table", Diagnostic::error("missing-setting", "no table is chosen"));
            return None;
        }
        Some((connection?, TableName::new(self.schema.clone(), table.into())))
    }
}

/// Asks the database, if this check may. A fault is reported at its setting.
pub fn verify<T>(
    connection: &SqlConnection,
    checker: &mut Checker,
    ask: impl FnOnce(&Database) -> Result<T, Fault>,
) -> Option<T> {
    let secrets = checker.live()?;
    let database = connection.database(&|name| secrets.get(name), checker.cancel());
    database.and_then(|database| ask(&database)).map_err(|fault| report(fault, checker)).ok()
}

pub fn report(fault: Fault, checker: &mut Checker) {
    let setting = if fault.setting.0.is_empty() { "connection".into() } else { fault.setting.clone() };
    checker.report(setting, fault.into_diagnostic("database"));
}
