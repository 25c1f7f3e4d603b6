//! Asks a database about its schemas and tables.

use pipewright_record::Diagnostic;

use super::{Column, Table, TableName, fault_of, queries, types};
use crate::cast::Param;
use crate::{Dialect, Session, Trouble};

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
        let dialect = self.dialect();
        let mut parts = name.schema.iter().chain([&name.table]);
        parts.try_for_each(|part| dialect.check_name(part).map_err(|fault| fault.setting("table")))?;
        let rows = self.about(name, &queries::columns(dialect))?;
        let columns: Vec<Column> = rows.into_iter().filter_map(|row| types::column(row, dialect)).collect();
        if columns.is_empty() {
            return Ok(None);
        }
        let parts = self.about(name, queries::of(dialect).unique)?;
        let index = |parts: &[Vec<String>]| (parts.iter().map(|part| part[1].clone()).collect(), parts[0][2] == "1");
        let unique = parts.chunk_by(|one, other| one[0] == other[0]).map(index).collect();
        Ok(Some(Table { name: name.clone(), columns, unique }))
    }

    fn about(&mut self, name: &TableName, sql: &str) -> Result<Vec<Vec<String>>, Trouble> {
        match self.dialect() {
            Dialect::Postgres => self.texts(sql, &[Param::Text(&name.quoted(Dialect::Postgres))]),
            _ => self.texts(sql, &name.params()),
        }
    }

    fn tables_about(&mut self, name: &TableName, sql: &str) -> Result<Vec<TableName>, Trouble> {
        let named =
            |row: Vec<String>| row.try_into().ok().map(|[schema, table]: [_; 2]| TableName::new(Some(schema), table));
        Ok(self.about(name, sql)?.into_iter().filter_map(named).collect())
    }

    /// With its schema, and spelt as the database has it.
    pub(crate) fn full_name(&mut self, name: &TableName) -> Result<TableName, Trouble> {
        Ok(self.tables_about(name, queries::of(self.dialect()).full_name)?.pop().unwrap_or_else(|| name.clone()))
    }

    /// The tables whose rows are deleted or changed along with those of this one.
    pub(crate) fn dependants(&mut self, name: &TableName) -> Result<Vec<TableName>, Trouble> {
        self.tables_about(name, queries::of(self.dialect()).dependants)
    }

    pub(crate) fn has_rows(&mut self, name: &TableName) -> Result<bool, Trouble> {
        Ok(!self.names(&format!("SELECT 'row' FROM {} LIMIT 1", name.quoted(self.dialect())), &[])?.is_empty())
    }

    /// For MySQL, whose usual collations take `a`, `A` and `a ` for one key.
    pub(crate) fn exact_collation(&mut self) -> Result<String, Trouble> {
        let is_mysql = self.dialect() == Dialect::MySql;
        Ok(if is_mysql { self.names(queries::MYSQL_EXACT_COLLATION, &[])?.concat() } else { String::new() })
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

    /// Whether it is a SQLite table with a foreign key to its own rows.
    pub(crate) fn refers_to_itself(&mut self, name: &TableName) -> Result<bool, Trouble> {
        Ok(self.dialect() == Dialect::Sqlite && !self.about(name, queries::SQLITE_OWN_REFERENCES)?.is_empty())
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
