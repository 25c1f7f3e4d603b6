//! What a database says of its schemas, tables and columns.

mod queries;
mod types;

use std::fmt;

use pipewright_record::{Diagnostic, Fault, Kind, Setting};

pub(crate) use queries::base_type;
pub(crate) use types::postgres_reading;

use crate::cast::{Family, Param};
use crate::cells::Typed;
use crate::{Dialect, Session, Trouble};

#[derive(Clone, Debug)]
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
    /// How many places a decimal keeps, where that is limited.
    pub(crate) scale: Option<usize>,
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

pub(crate) fn fault_of(problem: Diagnostic) -> Fault {
    let mut fault = Fault::new(problem.message).error("Unknown name");
    fault.resolution = problem.help;
    fault
}

impl Session {
    /// The product and its version.
    pub fn version(&mut self) -> Result<String, Trouble> {
        Ok(self.names(queries::of(self.dialect()).version, &[])?.concat())
    }

    pub fn schemas(&mut self) -> Result<Vec<String>, Trouble> {
        self.names(queries::of(self.dialect()).schemas, &[])
    }

    /// Tables and views. Without a schema, those that can be named without one.
    pub fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>, Trouble> {
        self.names(queries::of(self.dialect()).tables, &[schema.map_or(Param::Null, Param::Text)])
    }

    /// `None` if there is no such table.
    pub fn table(&mut self, name: &TableName) -> Result<Option<Table>, Trouble> {
        let (dialect, quoted) = (self.dialect(), name.quoted(self.dialect()));
        let params = match dialect {
            Dialect::Postgres => vec![Param::Text(&quoted)],
            _ => name.params().into(),
        };
        let rows = self.texts(&queries::columns(dialect), &params)?;
        let columns: Vec<Column> = rows.into_iter().filter_map(|row| types::column(row, dialect)).collect();
        if columns.is_empty() {
            return Ok(None);
        }
        let parts = self.texts(queries::of(dialect).unique, &params)?;
        let index = |parts: &[Vec<String>]| (parts.iter().map(|part| part[1].clone()).collect(), parts[0][2] == "1");
        let unique = parts.chunk_by(|one, other| one[0] == other[0]).map(index).collect();
        Ok(Some(Table { name: name.clone(), columns, unique }))
    }

    /// The table that the settings `schema` and `table` name.
    pub fn existing_table(&mut self, name: &TableName) -> Result<Table, Trouble> {
        if let Some(table) = self.table(name)? {
            return Ok(table);
        }
        let schemas = self.schemas()?;
        let (what, missing, known) = match &name.schema {
            Some(schema) if !schemas.contains(schema) => ("schema", schema, schemas),
            schema => ("table", &name.table, self.tables(schema.as_deref())?),
        };
        let problem = Diagnostic::unknown("unknown-table", what, missing, known.iter().map(String::as_str));
        Err(fault_of(problem).setting(what).into())
    }

    /// Whether a failed run can undo its changes to the table, as it cannot with MySQL's MyISAM.
    pub(crate) fn can_undo(&mut self, name: &TableName) -> Result<bool, Trouble> {
        Ok(self.dialect() != Dialect::MySql || self.names(queries::MYSQL_WITHOUT_UNDO, &name.params())?.is_empty())
    }

    /// The indexes of a MySQL table that start with one of these columns. Other databases need no hint.
    pub(crate) fn indexes_on(&mut self, name: &TableName, columns: &[Column]) -> Result<Vec<String>, Trouble> {
        if self.dialect() != Dialect::MySql {
            return Ok(Vec::new());
        }
        let headings = self.column_names(queries::MYSQL_INDEXES)?;
        let cell = |row: &[String], heading: &str| {
            headings
                .iter()
                .position(|own| own.eq_ignore_ascii_case(heading))
                .map_or(String::new(), |at| row[at].clone())
        };
        let serves = |row: &&Vec<String>| {
            let is_on = cell(row, "is_visible") != "NO" && cell(row, "ignored") != "YES";
            is_on && columns.iter().any(|column| column.name == cell(row, "column_name"))
        };
        let rows = self.texts(queries::MYSQL_INDEXES, &name.params())?;
        Ok(rows.iter().filter(serves).map(|row| cell(row, "index_name")).collect())
    }

    /// How a cast spells the PostgreSQL types with these ids.
    pub(crate) fn type_names(&mut self, ids: &[String]) -> Result<Vec<String>, Trouble> {
        let ids: Vec<Param> = ids.iter().map(|id| Param::Text(id)).collect();
        let sql = "SELECT format_type(id::oid, -1) FROM unnest($1::text[]) WITH ORDINALITY AS given(id, n) ORDER BY n";
        self.names(sql, &[Param::List(&ids)])
    }

    pub(crate) fn names(&mut self, sql: &str, params: &[Param]) -> Result<Vec<String>, Trouble> {
        Ok(self.texts(sql, params)?.concat())
    }
}
