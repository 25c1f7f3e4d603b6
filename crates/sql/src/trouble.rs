//! What went wrong in a database, sorted by what can be done about it.

use pipewright_connect::Secrets;
use pipewright_record::Fault;
use rusqlite::ErrorCode;
use sqlx::error::DatabaseError;
use sqlx::mysql::MySqlDatabaseError;
use sqlx::postgres::PgDatabaseError;

use crate::drivers::DriverError;

#[derive(Debug)]
pub enum Trouble {
    Cancelled,
    /// No connection could be made.
    Unreachable(String),
    Lost(String),
    /// Some value or row is at fault, and others may pass.
    Refused(String),
    /// PostgreSQL cannot tell the type of the value at this place.
    Untyped(usize),
    Failed(String),
    /// A setting does not fit the database, however often it is tried.
    Misfit(Fault),
}

impl Trouble {
    pub(crate) fn of(error: &DriverError, secrets: &Secrets) -> Trouble {
        use ErrorCode::{ConstraintViolation, TooBig, TypeMismatch};
        use sqlx::Error::{Database, Io, Protocol, Tls};
        let cause = secrets.redact(&cause_of(error));
        match error {
            DriverError::Server(Database(error)) => Trouble::told_by_server(&**error, cause),
            DriverError::Server(Io(_) | Protocol(_) | Tls(_)) => Trouble::Lost(cause),
            DriverError::Server(_) => Trouble::Failed(cause),
            DriverError::Sqlite(error) => match error.sqlite_error_code() {
                Some(TooBig | ConstraintViolation | TypeMismatch) => Trouble::Refused(cause),
                _ => Trouble::Failed(cause),
            },
        }
    }

    fn told_by_server(error: &dyn DatabaseError, message: String) -> Trouble {
        let code = error.code().unwrap_or_default();
        let class = code.get(..2).unwrap_or_default();
        if let Some(error) = error.try_downcast_ref::<MySqlDatabaseError>() {
            // Killed and idle too long; then text that is cut short, a missing default, a letter that the
            // column's character set lacks, and a failed check.
            return match (class, error.number()) {
                ("08", _) | (_, 1927 | 4031) => Trouble::Lost(message),
                ("21" | "22" | "23" | "45", _) | (_, 1265 | 1364 | 1366 | 3819 | 3988) => Trouble::Refused(message),
                _ => Trouble::Failed(message),
            };
        }
        let place = message.rsplit_once('$').and_then(|(_, number)| number.parse::<usize>().ok()?.checked_sub(1));
        match (class, &*code, place) {
            (_, "42P18", Some(place)) => Trouble::Untyped(place),
            ("08", ..) | (_, "57P01" | "57P02" | "57P03" | "57P05" | "25P03", _) => Trouble::Lost(message),
            // The last two are a trigger's exception, and a row outside a view's check.
            ("21" | "22" | "23" | "P0" | "44", ..) => Trouble::Refused(message),
            _ => Trouble::Failed(message),
        }
    }
}

pub(crate) fn cause_of(error: &DriverError) -> String {
    match error {
        DriverError::Server(error) => server_cause(error),
        // These two would repeat the whole statement and the path.
        DriverError::Sqlite(rusqlite::Error::SqlInputError { msg, .. }) => msg.clone(),
        DriverError::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::CannotOpen) => {
            "unable to open database file".into()
        }
        DriverError::Sqlite(error) => error.to_string().trim_end_matches('.').into(),
    }
}

fn server_cause(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => message_of(&**error),
        sqlx::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => "the server hung up".into(),
        sqlx::Error::Io(error) => error.to_string(),
        sqlx::Error::Tls(error) => format!("TLS failed: {error}"),
        sqlx::Error::Configuration(error) if error.to_string().starts_with("RSA auth") => {
            "this MySQL account can sign in only over TLS".into()
        }
        other => other.to_string(),
    }
}

fn message_of(error: &dyn DatabaseError) -> String {
    match error.try_downcast_ref::<PgDatabaseError>().and_then(PgDatabaseError::detail) {
        Some(detail) => format!("{} ({})", error.message(), detail.trim_end_matches('.')),
        None => error.message().trim_end_matches('.').into(),
    }
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Trouble {
        Trouble::Misfit(fault)
    }
}

impl From<Trouble> for Fault {
    fn from(trouble: Trouble) -> Fault {
        let fault = match trouble {
            Trouble::Cancelled => Fault::new("the run was cancelled"),
            Trouble::Unreachable(cause) => {
                let is_tls = cause.contains("TLS") || cause.contains("certificate");
                let advice = match is_tls {
                    true => "Name the server's authority in the connection's `ca_file`, or change its `tls`.",
                    false if cause.contains("database file") => "Check the path of the connection's file.",
                    false => "Check the connection's host, port, user and password.",
                };
                Fault::new(cause).error("No connection").resolution(advice).setting("connection")
            }
            Trouble::Lost(cause) => Fault::new(format!("the connection to the database was lost: {cause}"))
                .error("Connection lost")
                .resolution("Go on with `--resume` once the database is back."),
            Trouble::Untyped(_) => Fault::new("the database cannot tell the type of a value in the query"),
            Trouble::Refused(cause) | Trouble::Failed(cause) => {
                Fault::new(format!("the database says: {cause}")).error("Database error")
            }
            Trouble::Misfit(fault) => fault,
        };
        fault.fatal()
    }
}
