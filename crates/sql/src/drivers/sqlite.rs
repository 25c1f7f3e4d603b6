//! SQLite, where each value has a type of its own and the column's is only a hint.
//!
//! It works on the caller's thread. sqlx would copy every value and pass it between two threads, which took most of the
//! time of a read or a load.

use std::path::Path;
use std::time::Duration;

use pipewright_engine::Cancel;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Result, Statement};

use crate::cast::{Family, Param};
use crate::catalogue::sqlite_family;
use crate::cells::{Batch, Reading};

const LOCK_WAIT: Duration = Duration::from_secs(10);
const LOCK_POLL: Duration = Duration::from_millis(10);
const STEPS_BETWEEN_POLLS: i32 = 10_000;

/// Says what stops the work that comes next, also while it waits for another writer.
pub fn heed(own: &mut Connection, cancel: &Cancel) -> Result<()> {
    let (working, waiting) = (cancel.clone(), cancel.clone());
    own.progress_handler(STEPS_BETWEEN_POLLS, Some(move || working.is_cancelled()))?;
    own.busy_handler(Some(move |waits: i32| {
        std::thread::sleep(LOCK_POLL);
        LOCK_POLL * waits.unsigned_abs() < LOCK_WAIT && !waiting.is_cancelled()
    }))
}

pub fn open(path: &Path, writes: bool) -> Result<Connection> {
    let access = match writes {
        true => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        false => OpenFlags::SQLITE_OPEN_READ_ONLY,
    };
    let own = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    execute(&own, "PRAGMA foreign_keys = ON")?;
    Ok(own)
}

pub fn execute(own: &Connection, sql: &str) -> Result<()> {
    let mut statements = rusqlite::Batch::new(own, sql);
    while let Some(mut statement) = statements.next()? {
        let mut rows = statement.raw_query();
        while rows.next()?.is_some() {}
    }
    Ok(())
}

pub fn run_each(own: &Connection, sql: &str, params: &[Param]) -> Result<()> {
    let mut statement = own.prepare(sql)?;
    for params in params.chunks(statement.parameter_count()) {
        bind(&mut statement, params)?;
        statement.raw_execute()?;
    }
    Ok(())
}

pub fn stream(
    own: &Connection,
    sql: &str,
    params: &[Param],
    mut on_row: impl FnMut(&mut Batch) -> bool,
) -> Result<Batch> {
    let (mut statement, mut batch) = (own.prepare(sql)?, Batch::default());
    bind(&mut statement, params)?;
    let hints: Vec<Reading> = statement.columns().map(|column| hint(column.decl_type())).collect();
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next()? {
        for (column, hint) in hints.iter().enumerate() {
            push(row.get_ref(column)?, *hint, &mut batch);
        }
        batch.end_row();
        if !on_row(&mut batch) {
            break;
        }
    }
    Ok(batch)
}

pub fn column_names(own: &Connection, sql: &str) -> Result<Vec<String>> {
    Ok(own.prepare(sql)?.column_names().map(String::from).collect())
}

fn bind(statement: &mut Statement, params: &[Param]) -> Result<()> {
    (1..).zip(params).try_for_each(|(place, param): (usize, _)| match *param {
        Param::Int(int) => statement.raw_bind_parameter(place, int),
        Param::Float(float) => statement.raw_bind_parameter(place, float),
        Param::Bytes(bytes) => statement.raw_bind_parameter(place, bytes),
        _ => statement.raw_bind_parameter(place, param.text().as_deref()),
    })
}

fn hint(declared: Option<&str>) -> Reading {
    match sqlite_family(declared.unwrap_or_default()) {
        Family::Boolean => Reading::Boolean,
        Family::Date | Family::DateTime => Reading::Moment,
        _ => Reading::Text,
    }
}

fn push(value: ValueRef, hint: Reading, batch: &mut Batch) {
    match (value, hint) {
        (ValueRef::Null, _) => batch.push(Reading::Null, b""),
        (ValueRef::Integer(truth @ (0 | 1)), Reading::Boolean) => batch.push(hint, [b"f", b"t"][truth as usize]),
        (ValueRef::Integer(int), _) => batch.push(Reading::Number, itoa::Buffer::new().format(int).as_bytes()),
        (ValueRef::Real(float), _) => batch.push_float(float),
        (ValueRef::Text(text), Reading::Moment) => batch.push(hint, text),
        (ValueRef::Text(text), _) => batch.push(Reading::Text, text),
        (ValueRef::Blob(bytes), _) => batch.push_bytes(bytes),
    }
}
