//! What a shell can ask of a draft's databases. Unlike a plain check, each of these connects.

use pipewright_engine::{Cancel, CheckReport, Draft, LiveSecrets, params_of};
use pipewright_record::{Fault, Kind};
use pipewright_sql::{Dialect, Session, SqlConnection, TableName, Trouble};
use serde::Serialize;
use ts_rs::TS;

use crate::Workbench;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct DatabaseInfo {
    pub dialect: Dialect,
    /// As in `PostgreSQL 17.2`.
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ColumnInfo {
    pub name: String,
    /// The type as the database spells it.
    pub declared: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct DatabaseError {
    pub message: String,
    pub help: Option<String>,
}

impl From<Fault> for DatabaseError {
    fn from(fault: Fault) -> Self {
        DatabaseError { message: fault.reason.clone(), help: fault.resolution.clone() }
    }
}

impl Workbench {
    /// As [`Workbench::check`], and holds each query, table and column against its database. The steps below a query or
    /// a lookup learn its columns.
    pub fn check_connected(&self, draft: &Draft) -> CheckReport {
        pipewright_engine::check_with(&self.registry, draft, Some(self.live_secrets(draft))).report
    }

    pub fn test_database(&self, draft: &Draft, connection: &str) -> Result<DatabaseInfo, DatabaseError> {
        self.ask(draft, connection, |own| Ok(DatabaseInfo { dialect: own.dialect(), version: own.version()? }))
    }

    pub fn database_schemas(&self, draft: &Draft, connection: &str) -> Result<Vec<String>, DatabaseError> {
        self.ask(draft, connection, Session::schemas)
    }

    /// Tables and views. Without a schema, those that need none. Here and below, a name may hold parameters.
    pub fn database_tables(
        &self,
        draft: &Draft,
        connection: &str,
        schema: Option<&str>,
    ) -> Result<Vec<String>, DatabaseError> {
        let schema = schema.map(|schema| params_of(draft).fill(schema)).filter(|schema| !schema.is_empty());
        self.ask(draft, connection, |session| session.tables(schema.as_deref()))
    }

    pub fn database_columns(
        &self,
        draft: &Draft,
        connection: &str,
        schema: Option<&str>,
        table: &str,
    ) -> Result<Vec<ColumnInfo>, DatabaseError> {
        let name = TableName::new(schema.map(|schema| params_of(draft).fill(schema)), params_of(draft).fill(table));
        let columns = self.ask(draft, connection, |session| session.existing_table(&name))?.columns.into_iter();
        Ok(columns.map(|own| ColumnInfo { kind: own.kind(), name: own.name, declared: own.declared }).collect())
    }

    fn live_secrets(&self, draft: &Draft) -> LiveSecrets {
        LiveSecrets { store: self.secrets.clone(), environment: draft.environment }
    }

    fn ask<T>(
        &self,
        draft: &Draft,
        name: &str,
        question: impl FnOnce(&mut Session) -> Result<T, Trouble>,
    ) -> Result<T, DatabaseError> {
        let checked = pipewright_engine::check(&self.registry, &self.reusing(draft));
        let Some(connection) = checked.connection::<SqlConnection>(name) else {
            let mut problems = checked.report.problems.into_iter().filter(|it| it.severity == crate::Severity::Error);
            let own = problems.find(|it| it.step.is_none() && it.setting.0.iter().any(|part| part == name));
            let unknown = || Fault::new(format!("there is no database connection `{name}`")).into();
            return Err(own.map_or_else(unknown, |own| DatabaseError { message: own.message, help: own.help }));
        };
        let secrets = self.live_secrets(draft);
        let database = connection.database(&|name| secrets.get(name), &Cancel::default())?;
        question(&mut database.reader()).map_err(|trouble| Fault::from(trouble).into())
    }
}
