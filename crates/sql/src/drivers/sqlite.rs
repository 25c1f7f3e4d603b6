//! SQLite, where each value has a type of its own and the column's is only a hint.

use std::path::Path;
use std::time::Duration;

use pipewright_engine::Cancel;
use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqliteConnectOptions, SqliteRow};
use sqlx::{Column, ConnectOptions, Row, Sqlite, SqliteConnection, TypeInfo, ValueRef};

use crate::cast::Param;
use crate::cells::{Batch, Reading};

const LOCK_WAIT: Duration = Duration::from_secs(10);
const STEPS_BETWEEN_POLLS: i32 = 10_000;

pub async fn open(path: &Path, writes: bool, cancel: Cancel) -> sqlx::Result<SqliteConnection> {
    let options = SqliteConnectOptions::new().filename(path).busy_timeout(LOCK_WAIT).disable_statement_logging();
    let mut own = options.read_only(!writes).create_if_missing(writes).connect().await?;
    own.lock_handle().await?.set_progress_handler(STEPS_BETWEEN_POLLS, move || !cancel.is_cancelled());
    Ok(own)
}

pub fn bind<'q>(query: Query<'q, Sqlite, SqliteArguments>, param: &Param) -> Query<'q, Sqlite, SqliteArguments> {
    match *param {
        Param::Int(int) => query.bind(int),
        Param::Float(float) => query.bind(float),
        Param::Bytes(bytes) => query.bind(bytes),
        _ => query.bind(param.text()),
    }
}

pub fn push(row: &SqliteRow, column: usize, batch: &mut Batch) -> sqlx::Result<()> {
    let value = row.try_get_raw(column)?;
    if value.is_null() {
        batch.push(Reading::Null, b"");
        return Ok(());
    }
    match (value.type_info().name(), row.column(column).type_info().name()) {
        ("INTEGER", declared) => match row.try_get_unchecked::<i64, _>(column)? {
            truth @ (0 | 1) if declared == "BOOLEAN" => batch.push(Reading::Boolean, [b"f", b"t"][truth as usize]),
            int => batch.push_shown(Reading::Number, int),
        },
        ("REAL", _) => batch.push_float(row.try_get_unchecked(column)?),
        ("TEXT", "DATE" | "DATETIME") => batch.push(Reading::Moment, row.try_get_unchecked(column)?),
        ("TEXT", _) => batch.push(Reading::Text, row.try_get_unchecked(column)?),
        _ => batch.push_bytes(row.try_get_unchecked(column)?),
    }
    Ok(())
}
