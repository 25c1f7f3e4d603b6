//! How each kind of database spells names and placeholders.

use serde::Serialize;
use ts_rs::TS;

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
