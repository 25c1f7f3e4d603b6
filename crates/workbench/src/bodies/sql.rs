//! A body that is a SQL statement over the records of a batch.

use pipewright_record::{Path, Segment};
use pipewright_steps::SqlDialect;
use serde_json::Value as Json;

use super::{Statement, marker};

pub struct Sql {
    pub dialect: SqlDialect,
    pub in_json: bool,
}

impl Sql {
    fn name(&self, name: &str) -> String {
        let quote = if self.dialect == SqlDialect::Ansi { "\"" } else { "`" };
        let quoted = format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)));
        let escaped = Json::from(&*quoted).to_string();
        if self.in_json { escaped[1..escaped.len() - 1].into() } else { quoted }
    }

    fn column(&self, field: &str) -> String {
        match Path::parse(field).segments() {
            [Segment::Key(key)] => self.name(key),
            _ => self.name(&field.replace('.', "_")),
        }
    }

    pub fn statement(
        &self,
        statement: Statement,
        table: &str,
        fields: &[String],
        key: &[String],
    ) -> Result<String, String> {
        if table.trim().is_empty() {
            return Err("Name the table.".into());
        } else if key.is_empty() && statement != Statement::Append {
            return Err("Choose the key by which rows are matched.".into());
        }
        let table = table.split('.').map(|part| self.name(part.trim())).collect::<Vec<_>>().join(".");
        let others: Vec<String> = fields.iter().filter(|field| !key.contains(field)).cloned().collect();
        let all = match statement {
            Statement::Append => fields.to_vec(),
            Statement::Merge => [key, &others].concat(),
            Statement::Delete => key.to_vec(),
        };
        let list = |fields: &[String], between: &str, spell: &dyn Fn(&str, &str) -> String| {
            fields.iter().map(|field| spell(&self.column(field), field)).collect::<Vec<_>>().join(between)
        };
        let rows = list(&all, ", ", &|column, field| format!("{} AS {column}", marker(field)));
        let (rows, columns) = (format!("@sql_unionall(SELECT {rows})"), list(&all, ", ", &|column, _| column.into()));
        let matched = |target: &str| list(key, " AND ", &|column, _| format!("{target}.{column} = source.{column}"));
        let assigned = |fields| list(fields, ", ", &|column, _| format!("{column} = source.{column}"));
        Ok(match (statement, self.dialect) {
            (Statement::Append, _) => format!("INSERT INTO {table} ({columns})\n{rows}"),
            (Statement::Delete, _) => {
                format!(
                    "DELETE FROM {table} WHERE EXISTS (SELECT 1 FROM (\n{rows}\n) AS source WHERE {})",
                    matched(&table)
                )
            }
            (Statement::Merge, SqlDialect::Mysql) => format!(
                "INSERT INTO {table} ({columns}) SELECT * FROM (\n{rows}\n) AS source\nON DUPLICATE KEY UPDATE {}",
                assigned(if others.is_empty() { key } else { &others })
            ),
            (Statement::Merge, _) => {
                let update = format!("\nWHEN MATCHED THEN UPDATE SET {}", assigned(&others));
                format!(
                    "MERGE INTO {table} AS target USING (\n{rows}\n) AS source ON {}{}\nWHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({})",
                    matched("target"),
                    if others.is_empty() { "" } else { &update },
                    list(&all, ", ", &|column, _| format!("source.{column}"))
                )
            }
        })
    }
}
