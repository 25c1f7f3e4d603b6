//! How each kind of database spells names and placeholders.

use pipewright_record::{Fault, excerpt};
use serde::Serialize;
use ts_rs::TS;

/// In bytes.
pub(crate) const LONGEST_POSTGRES_NAME: usize = 63;
/// In one statement: below the limits of all three.
pub(crate) const MOST_PARAMS: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    /// MySQL and MariaDB.
    MySql,
    Sqlite,
}

impl Dialect {
    pub fn quote(self, name: &str) -> String {
        // SQLite takes an unknown name in double quotes for text, so it gets MySQL's marks.
        let mark = if self == Dialect::Postgres { "\"" } else { "`" };
        format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
    }

    /// PostgreSQL cuts a long name short without an error, so it could come to mean another table or column.
    pub(crate) fn check_name(self, name: &str) -> Result<(), Fault> {
        if self != Dialect::Postgres || name.len() <= LONGEST_POSTGRES_NAME {
            return Ok(());
        }
        let reason = format!("the name `{}` is longer than PostgreSQL's {LONGEST_POSTGRES_NAME} bytes", excerpt(name));
        Err(Fault::new(reason).error("Name too long").resolution("Choose a shorter one."))
    }

    pub(crate) fn quote_all<'n>(self, names: impl IntoIterator<Item = &'n str>) -> String {
        joined(names.into_iter().map(|name| self.quote(name)), ", ")
    }

    /// The placeholder for the value at this place, from 0.
    pub(crate) fn placeholder(self, place: usize) -> String {
        if self == Dialect::Postgres { format!("${}", place + 1) } else { "?".into() }
    }
}

pub(crate) fn joined(parts: impl IntoIterator<Item = String>, between: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(between)
}
