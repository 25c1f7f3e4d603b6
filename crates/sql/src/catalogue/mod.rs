//! What a database says of its schemas, tables and columns.

mod asking;
mod queries;
mod types;

use std::fmt;

use pipewright_record::{Diagnostic, Fault, Kind, Setting};

pub(crate) use queries::base_type;
pub(crate) use types::{postgres_reading, sqlite_family};

use crate::Dialect;
use crate::cast::{Family, Param};
use crate::cells::Typed;
use crate::habit::Habit;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TableName {
    /// Without one, the database looks where it usually does.
    pub schema: Option<String>,
    pub table: String,
}

impl TableName {
    pub fn new(schema: Option<String>, table: String) -> Self {
        TableName { schema: schema.filter(|schema| !schema.is_empty()), table }
    }

    fn params(&self) -> [Param<'_>; 2] {
        [self.schema.as_deref().map_or(Param::Null, Param::Text), Param::Text(&self.table)]
    }

    pub(crate) fn quoted(&self, dialect: Dialect) -> String {
        let schema = self.schema.as_ref().map(|schema| format!("{}.", dialect.quote(schema)));
        format!("{}{}", schema.unwrap_or_default(), dialect.quote(&self.table))
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.iter().try_for_each(|schema| write!(formatter, "{schema}."))?;
        formatter.write_str(&self.table)
    }
}

#[derive(Clone, Debug)]
pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    /// The columns of each unique index, and whether it is the primary key.
    pub(crate) unique: Vec<(Vec<String>, bool)>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    /// The type as the database shows it.
    pub declared: String,
    /// Whether leaving the column out gives something other than null.
    pub(crate) has_default: bool,
    pub(crate) family: Family,
    /// How many places a number keeps, where that is limited. PostgreSQL's -2 rounds to hundreds.
    pub(crate) scale: Option<i32>,
    /// How many places of a second a server's time keeps.
    pub(crate) second_places: Option<usize>,
    pub(crate) habit: Habit,
    /// In PostgreSQL the type without its length or domain, and in MySQL the collation.
    pub(crate) base: String,
    pub(crate) reading: Option<Typed>,
}

impl Column {
    pub(crate) fn is_array(&self) -> bool {
        self.reading.is_some_and(|typed| typed.is_array)
    }

    /// What most of its values are. Any may be text instead, as NaN and `infinity` are.
    pub fn kind(&self) -> Kind {
        match self.family {
            _ if self.is_array() => Kind::List,
            Family::Integer | Family::Decimal | Family::Float => Kind::Number,
            Family::Boolean => Kind::Boolean,
            Family::Date => Kind::Date,
            Family::DateTime => Kind::Datetime,
            Family::Time | Family::Bytes | Family::Text => Kind::Text,
            Family::Json | Family::Any => Kind::Any,
        }
    }
}

impl Table {
    /// The column of this name, or else the only one that differs from it in case alone.
    pub fn place_of(&self, name: &str) -> Result<usize, Box<Diagnostic>> {
        let names = || self.columns.iter().map(|column| &*column.name);
        let mut alike = names().enumerate().filter(|(_, own)| own.eq_ignore_ascii_case(name)).map(|(place, _)| place);
        names().position(|own| own == name).or_else(|| alike.next().filter(|_| alike.next().is_none())).ok_or_else(
            || {
                let mut problem = Diagnostic::unknown("unknown-column", "column", name, names());
                problem.message += &format!(" in `{}`", self.name);
                problem.into()
            },
        )
    }

    /// As [`Table::place_of`], for a name in a setting.
    pub fn find(&self, name: &str, setting: Setting) -> Result<usize, Fault> {
        self.place_of(name).map_err(|problem| fault_of(*problem).setting(setting))
    }
}

fn fault_of(problem: Diagnostic) -> Fault {
    let mut fault = Fault::new(problem.message).error("Unknown name");
    fault.resolution = problem.help;
    fault
}
