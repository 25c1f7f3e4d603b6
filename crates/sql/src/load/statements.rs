//! The statement that writes some records of a run, in each dialect.

use std::ops::Range;

use pipewright_record::Arena;

use super::WriteMode;
use super::target::{Run, Target};
use crate::cast::{Family, Param};
use crate::dialect::{MOST_PARAMS, joined};
use crate::{Column, Dialect, Session, Trouble};

/// SQLite limits how deeply conditions nest.
const MOST_DELETES: usize = 250;

impl Target {
    pub(super) fn most_rows(&self, run: &Run) -> usize {
        if run.is_delete {
            MOST_DELETES
        } else if self.dialect == Dialect::Postgres || self.goes_row_by_row() {
            usize::MAX
        } else {
            (MOST_PARAMS / run.columns().len()).min(1_000)
        }
    }

    /// SQLite takes longer to compile a statement for many rows than to run it. But only within one statement may a row
    /// refer to a later one.
    fn goes_row_by_row(&self) -> bool {
        self.dialect == Dialect::Sqlite && !self.refers_to_itself
    }

    pub(super) fn write(&self, session: &mut Session, run: &Run, rows: Range<usize>) -> Result<(), Trouble> {
        let (dialect, table) = (self.dialect, self.stored_in.quoted(self.dialect));
        let columns: Vec<&Column> = run.columns().iter().map(|place| &self.table.columns[*place]).collect();
        let names = dialect.quote_all(columns.iter().map(|column| &*column.name));
        if self.copies() {
            let (sql, lines) =
                (format!("COPY {table} ({names}) FROM STDIN"), run.bounds[rows.start]..run.bounds[rows.end]);
            return session.wait(async |link| link.copy_in(&sql, &run.lines[lines]).await);
        }
        let (width, arena) = (columns.len(), Arena::default());
        let params = &run.params[rows.start * width..rows.end * width];
        if run.is_delete {
            let equal = |row: usize, (place, column): (usize, &&Column)| {
                format!("{} = {}", dialect.quote(&column.name), typed(row * width + place, column, dialect))
            };
            let row = |row| joined(columns.iter().enumerate().map(|column| equal(row, column)), " AND ");
            return session
                .run(&format!("DELETE FROM {table} WHERE {}", joined((0..rows.len()).map(row), " OR ")), params);
        }
        let conflict = if self.mode == WriteMode::Upsert { self.on_conflict(run.columns()) } else { String::new() };
        if dialect != Dialect::Postgres {
            let row = format!("({})", vec!["?"; width].join(","));
            let sql = |rows| format!("INSERT INTO {table} ({names}) VALUES {}{conflict}", vec![&*row; rows].join(","));
            return match self.goes_row_by_row() {
                true => session.wait(async |link| link.run_each(&sql(1), params)),
                false => session.run(&sql(rows.len()), params),
            };
        }
        // COPY cannot update, and an array for each column needs no right to make a temporary table.
        let each = |spell: &dyn Fn(usize) -> String| joined((0..width).map(spell), ", ");
        let sql = format!(
            "INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {} FROM unnest({}) AS given({}){conflict}",
            each(&|place| format!("CAST(c{place} AS {})", columns[place].base)),
            each(&|place| format!("${}::text[]", place + 1)),
            each(&|place| format!("c{place}")),
        );
        let array = |place| Param::List(arena.bump().alloc_slice_fill_iter(params.chunks(width).map(|row| row[place])));
        session.run(&sql, &(0..width).map(array).collect::<Vec<_>>())
    }

    fn on_conflict(&self, columns: &[usize]) -> String {
        let name = |place: &usize| self.dialect.quote(&self.table.columns[*place].name);
        let others = columns.iter().filter(|place| !self.key.contains(place)).map(name);
        if self.dialect != Dialect::MySql {
            let changes = joined(others.map(|name| format!("{name} = excluded.{name}")), ", ");
            let action = if changes.is_empty() { "NOTHING".into() } else { format!("UPDATE SET {changes}") };
            return format!(" ON CONFLICT ({}) DO {action}", joined(self.key.iter().map(name), ", "));
        }
        // MySQL takes a clash in any unique index for a match, and would overwrite another key's row. The subquery with
        // two rows is the only way to raise an error there.
        let is_same = joined(self.key.iter().map(name).map(|name| format!("{name} = VALUES({name})")), " AND ");
        let first = name(&self.key[0]);
        let guard = format!("{first} = IF({is_same}, {first}, (SELECT {first} UNION ALL SELECT {first}))");
        let changes = others.map(|name| format!("{name} = VALUES({name})"));
        let guard = (self.table.unique.len() > 1).then_some(guard).unwrap_or(format!("{first} = {first}"));
        format!(" ON DUPLICATE KEY UPDATE {}", joined([guard].into_iter().chain(changes), ", "))
    }

    /// The database's reason, in words that fit what was asked of it.
    pub(super) fn explained(&self, cause: String) -> String {
        match self.dialect == Dialect::MySql && self.mode == WriteMode::Upsert && cause.starts_with("Subquery returns")
        {
            true => "a row with another key has the same value in a unique column".into(),
            false => cause,
        }
    }
}

fn typed(place: usize, column: &Column, dialect: Dialect) -> String {
    match (dialect, column.family) {
        (Dialect::Postgres, _) => format!("CAST(${} AS {})", place + 1, column.base),
        // As text, it would be compared as a float.
        (Dialect::MySql, Family::Decimal) => format!("CAST(? AS DECIMAL(65, {}))", column.scale.unwrap_or(0)),
        _ => "?".into(),
    }
}
