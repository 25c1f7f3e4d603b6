//! The query for a batch of keys. It joins the table with the numbered keys, so the database decides what matches.

use pipewright_record::Arena;

use super::LookupOptions;
use crate::cast::{Family, Param};
use crate::dialect::{MOST_PARAMS, joined};
use crate::{Column, Dialect, Table};

pub struct KeyQuery {
    pub dialect: Dialect,
    pub outputs: Vec<Column>,
    pub keys: Vec<Column>,
    /// The catalogue tells only of unique indexes, and of any in MySQL.
    pub is_surely_indexed: bool,
    /// What stands before and after the keys.
    around: (String, String),
}

/// The query's outline, which needs no word from the database.
pub fn shown_query(options: &LookupOptions, dialect: Dialect) -> String {
    let column = |name: &String| format!("t.{}", dialect.quote(name));
    let all = || options.output_fields.is_empty().then(|| "t.*".into());
    let outputs = joined(options.output_fields.iter().map(column).chain(all()), ", ");
    let condition = |(place, name)| format!("{} = k.key{}", column(name), place + 1);
    let conditions = joined(options.key_columns.iter().enumerate().map(condition), " AND ");
    format!("SELECT {outputs} FROM (a batch of keys) AS k JOIN {} AS t ON {conditions}", options.table.quoted(dialect))
}

impl KeyQuery {
    pub fn new(
        table: &Table,
        outputs: Vec<Column>,
        keys: Vec<Column>,
        indexes: &[String],
        dialect: Dialect,
    ) -> KeyQuery {
        let in_table = |name: &str| format!("t.{}", dialect.quote(name));
        let output = |column: &Column| match (dialect, in_table(&column.name)) {
            (Dialect::Postgres, name) if ["text", "character varying"].contains(&&*column.base) => name + "::text",
            // A cast to text would spell some types otherwise than a query does.
            (Dialect::Postgres, name) => format!("CASE WHEN num_nulls({name}) = 0 THEN concat({name}) END"),
            (_, name) => name,
        };
        let condition = |(place, column): (usize, &Column)| {
            condition(&in_table(&column.name), &format!("k.column{}", place + 2), column, dialect)
        };
        let conditions = joined(keys.iter().enumerate().map(condition), " AND ");
        let is_covered = |index: &[String]| index.iter().all(|name| keys.iter().any(|key| key.name == *name));
        let primary = table.unique.iter().find(|(index, is_primary)| *is_primary && !is_covered(index));
        let order =
            primary.map(|(index, _)| format!(" ORDER BY {}", joined(index.iter().map(|it| in_table(it)), ", ")));
        let number = if dialect == Dialect::Postgres { "k.column1::text" } else { "k.column1" };
        // MySQL's count of rows can be far out after a load or a restart. It then compares each key with each row.
        let (join, hint) = match indexes {
            [] => ("JOIN", String::new()),
            _ => ("STRAIGHT_JOIN", format!(" FORCE INDEX ({})", dialect.quote_all(indexes.iter().map(String::as_str)))),
        };
        let around = (
            format!("SELECT {number}, {} FROM ", joined(outputs.iter().map(output), ", ")),
            format!(" {join} {} AS t{hint} ON {conditions}{}", table.name.quoted(dialect), order.unwrap_or_default()),
        );
        let is_surely_indexed = !indexes.is_empty() || table.unique.iter().any(|(index, _)| is_covered(index));
        KeyQuery { dialect, outputs, keys, is_surely_indexed, around }
    }

    pub fn most_keys(&self) -> usize {
        match self.dialect {
            Dialect::Postgres => 20_000,
            _ => (MOST_PARAMS / self.keys.len()).min(2_000),
        }
    }

    /// Each row of the result starts with the number of its key, from 1.
    pub fn for_keys<'a>(&self, keys: &[&[Param<'a>]], arena: &'a Arena) -> (String, Vec<Param<'a>>) {
        let (places, numbers) = (0..self.keys.len(), 1..=keys.len());
        let (holes, each) = (", ?".repeat(places.len()), keys.iter().flat_map(|key| key.iter()));
        let (list, params) = match self.dialect {
            // Hidden in a subquery, the keys seem few, and the planner takes the index rather than scan for each batch.
            Dialect::Postgres => {
                let arrays = joined(places.clone().map(|place| format!("(SELECT ${}::text[])", place + 1)), ", ");
                let names = joined(places.clone().map(|place| format!("column{}", place + 2)), ", ");
                let array = |place| Param::List(arena.bump().alloc_slice_fill_iter(keys.iter().map(|key| key[place])));
                (format!("unnest({arrays}) WITH ORDINALITY AS k({names}, column1)"), places.map(array).collect())
            }
            // All as text, as a union would find one type for its values by rules of its own.
            Dialect::MySql => {
                let named: String = places.map(|place| format!(", ? AS column{}", place + 2)).collect();
                let rest: String = numbers.skip(1).map(|number| format!(" UNION ALL SELECT {number}{holes}")).collect();
                let as_text = |param: &Param| Param::Text(arena.text(&param.text().unwrap_or_default()));
                (format!("(SELECT 1 AS column1{named}{rest}) AS k"), each.map(as_text).collect())
            }
            Dialect::Sqlite => {
                let rows = joined(numbers.map(|number| format!("({number}{holes})")), ", ");
                (format!("(VALUES {rows}) AS k"), each.copied().collect())
            }
        };
        (format!("{}{list}{}", self.around.0, self.around.1), params)
    }
}

/// The key takes the column's type, so that the index serves, but not its length, which would cut the key to fit.
fn condition(name: &str, key: &str, column: &Column, dialect: Dialect) -> String {
    let cast = |to: &str| format!("{name} = CAST({key} AS {to})");
    match (dialect, column.family) {
        (Dialect::Postgres, _) => cast(&column.base),
        (Dialect::MySql, Family::Integer | Family::Boolean) => cast("DECIMAL(20)"),
        (Dialect::MySql, Family::Decimal) => cast(&format!("DECIMAL(65, {})", column.scale.unwrap_or(0))),
        // As a double, 0.1 is another number than the column's.
        (Dialect::MySql, Family::Float) if column.declared.starts_with("float") => cast("FLOAT"),
        (Dialect::MySql, Family::Date) => cast("DATE"),
        (Dialect::MySql, Family::DateTime) => cast("DATETIME(6)"),
        (Dialect::MySql, Family::Time) => cast("TIME(6)"),
        (Dialect::MySql, Family::Json) => cast("JSON"),
        (Dialect::MySql, Family::Bytes) => format!("{name} = UNHEX(SUBSTRING({key}, 3))"),
        (Dialect::MySql, _) if !column.base.is_empty() => {
            let charset = column.base.split('_').next().unwrap_or_default();
            let converted = format!("CONVERT({key} USING {})", dialect.quote(charset));
            // A letter that the column's character set lacks becomes `?`, and must not match that.
            let is_whole = format!("CONVERT({converted} USING utf8mb4) = {key} COLLATE utf8mb4_bin");
            format!("{name} = {converted} COLLATE {} AND {is_whole}", dialect.quote(&column.base))
        }
        (Dialect::Sqlite, Family::DateTime) => {
            format!("{name} IN (replace({key}, 'T', ' '), replace({key}, ' ', 'T'))")
        }
        _ => format!("{name} = {key}"),
    }
}
