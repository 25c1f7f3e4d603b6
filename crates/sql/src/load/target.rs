//! The table that records go to, and records made ready for it.

use std::rc::Rc;

use pipewright_record::{Arena, DELETED, Fault, Record, Setting, Shape, ShapeCache, Value};

use super::WriteMode;
use crate::cast::{Param, cast, misfit};
use crate::habit::{cuts_seconds, is_rounded};
use crate::{Dialect, Table, TableName, pg_text};

pub struct Target {
    pub(super) table: Table,
    pub(super) dialect: Dialect,
    pub(super) mode: WriteMode,
    /// The columns by which an upsert finds a row.
    pub(super) key: Vec<usize>,
    /// The table's name until the run commits.
    pub(super) stored_in: TableName,
    /// Whether a SQLite table has a foreign key to its own rows.
    pub(super) refers_to_itself: bool,
}

/// The columns that records of one shape fill, and the slot that each comes from.
struct Layout {
    columns: Vec<usize>,
    slots: Vec<Option<usize>>,
}

/// Records in a row that one statement can take.
pub(super) struct Run<'a> {
    layout: Rc<Layout>,
    pub is_delete: bool,
    /// The place of each record among all.
    pub places: Vec<usize>,
    /// The values of one record after another, unless they go by COPY.
    pub params: Vec<Param<'a>>,
    pub lines: Vec<u8>,
    /// Where each line starts, and the last ends.
    pub bounds: Vec<usize>,
}

impl Run<'_> {
    pub fn columns(&self) -> &[usize] {
        &self.layout.columns
    }
}

pub struct Rows<'a> {
    pub(super) runs: Vec<Run<'a>>,
    /// For each record, why it is refused, if it is.
    pub refusals: Vec<Option<Fault>>,
}

impl Target {
    pub(super) fn new(table: Table, dialect: Dialect, mode: WriteMode, key: &[String]) -> Result<Target, Fault> {
        let key = if mode == WriteMode::Upsert { upsert_key(&table, key)? } else { Vec::new() };
        Ok(Target { stored_in: table.name.clone(), refers_to_itself: false, table, dialect, mode, key })
    }

    /// Why records with this field would be refused, if they would.
    pub fn misfit_field(&self, name: &str) -> Option<Fault> {
        self.column_for(name).err()
    }

    /// `None` for the mark of a deletion, which an upsert acts on.
    fn column_for(&self, name: &str) -> Result<Option<usize>, Fault> {
        match self.table.find(name, "table".into()) {
            Err(_) if name == DELETED && self.mode == WriteMode::Upsert => Ok(None),
            Err(fault) if name == DELETED => Err(fault.resolution("To delete rows, set `mode` to `upsert`.")),
            found => found.map(Some),
        }
    }

    pub(super) fn copies(&self) -> bool {
        self.dialect == Dialect::Postgres && self.mode != WriteMode::Upsert
    }

    /// Needs no connection, so it can be done on any thread.
    pub fn prepare<'a>(&self, records: impl Iterator<Item = Record<'a>>, arena: &'a Arena) -> Rows<'a> {
        let mut rows = Rows { runs: Vec::new(), refusals: Vec::new() };
        let (mut layouts, mut marks): ([ShapeCache<_>; 2], ShapeCache<_>) = Default::default();
        let (takes_deletes, mut params) = (matches!(self.column_for(DELETED), Ok(None)), Vec::new());
        for (place, record) in records.enumerate() {
            let mark = *marks.get(record.shape, || record.shape.slot(DELETED).filter(|_| takes_deletes));
            let is_delete = mark.is_some_and(|slot| record.values[slot] == Value::Bool(true));
            let layout = layouts[usize::from(is_delete)].get(record.shape, || self.layout(record.shape, is_delete));
            let layout = layout.as_ref().map_err(Fault::clone);
            match layout.and_then(|layout| self.cast(record, layout, &mut params, arena).map(|()| layout)) {
                Ok(layout) => rows.push(place, layout, is_delete, &params, self.copies()),
                Err(fault) => rows.refusals.push(Some(fault)),
            }
        }
        rows
    }

    fn layout(&self, shape: &Shape, is_delete: bool) -> Result<Rc<Layout>, Fault> {
        let mut slots = vec![None; self.table.columns.len()];
        for (slot, name) in shape.keys().enumerate() {
            let column = if is_delete { self.column_for(name).unwrap_or(None) } else { self.column_for(name)? };
            if let Some(other) = column.and_then(|column| slots[column].replace(slot)) {
                return Err(refusal(format!("the fields `{}` and `{name}` name the same column", shape.key(other))));
            }
        }
        if slots.iter().all(Option::is_none) {
            return Err(refusal("the record has no fields to write".into()));
        }
        // Filling in nulls lets records of many shapes share a statement. An upsert leaves such columns as they are.
        let is_filled = |column: &usize| match self.mode {
            WriteMode::Upsert => self.key.contains(column) || !is_delete && slots[*column].is_some(),
            _ => slots[*column].is_some() || !self.table.columns[*column].has_default,
        };
        let columns: Vec<usize> = (0..slots.len()).filter(is_filled).collect();
        Ok(Rc::new(Layout { slots: columns.iter().map(|column| slots[*column]).collect(), columns }))
    }

    fn cast<'a>(
        &self,
        record: Record<'a>,
        layout: &Layout,
        params: &mut Vec<Param<'a>>,
        arena: &'a Arena,
    ) -> Result<(), Fault> {
        params.clear();
        for (place, slot) in layout.columns.iter().zip(&layout.slots) {
            let (column, value) = (&self.table.columns[*place], slot.map_or(Value::Null, |slot| record.values[slot]));
            if value.is_null() && self.key.contains(place) {
                return Err(refusal(format!("the key `{}` has no value", column.name)));
            }
            let param = cast(value, column, self.dialect, arena).map_err(refusal)?;
            if is_rounded(param, column) {
                return Err(refusal(misfit(value, column)).resolution("Round it first, as with `round(price, 2)`."));
            }
            if cuts_seconds(param, column) {
                let places = column.second_places.unwrap_or(0);
                let advice =
                    format!("Cut its seconds to the column's places first, as with `trunc_seconds(at, {places})`.");
                return Err(refusal(misfit(value, column)).resolution(advice));
            }
            if column.habit.changes(value, param, arena) {
                return Err(refusal(misfit(value, column)).resolution("The column would store another value."));
            }
            params.push(param);
        }
        Ok(())
    }
}

impl<'a> Rows<'a> {
    /// How many of them delete a row.
    pub fn deletes(&self) -> usize {
        self.runs.iter().filter(|run| run.is_delete).map(|run| run.places.len()).sum()
    }

    fn push(&mut self, place: usize, layout: &Rc<Layout>, is_delete: bool, params: &[Param<'a>], copies: bool) {
        self.refusals.push(None);
        let fits = |run: &Run| {
            run.is_delete == is_delete && (Rc::ptr_eq(&run.layout, layout) || run.layout.columns == layout.columns)
        };
        if !self.runs.last().is_some_and(fits) {
            let (places, params, lines) = Default::default();
            self.runs.push(Run { layout: layout.clone(), is_delete, places, params, lines, bounds: vec![0] });
        }
        let Some(run) = self.runs.last_mut() else { return };
        run.places.push(place);
        if copies {
            pg_text::write_line(params, &mut run.lines);
            run.bounds.push(run.lines.len());
        } else {
            run.params.extend_from_slice(params);
        }
    }
}

pub(super) fn refusal(reason: String) -> Fault {
    Fault::new(reason).error("Row refused")
}

fn upsert_key(table: &Table, names: &[String]) -> Result<Vec<usize>, Fault> {
    let primary = table.unique.iter().find(|(_, is_primary)| *is_primary).map(|(index, _)| &index[..]);
    let names = Some(names).filter(|names| !names.is_empty()).or(primary).unwrap_or_default();
    let find = |(place, name): (usize, &String)| table.find(name, Setting::from("key").join(place));
    let key: Vec<usize> = names.iter().enumerate().map(find).collect::<Result<_, _>>()?;
    let is_key = |index: &[String]| {
        index.len() == key.len() && index.iter().all(|name| key.iter().any(|own| table.columns[*own].name == *name))
    };
    if table.unique.iter().any(|(index, _)| is_key(index)) {
        return Ok(key);
    }
    let lack = match names {
        [] => "primary key".into(),
        _ => format!("primary key or unique index on `{}`", names.join("`, `")),
    };
    Err(Fault::new(format!("`{}` has no {lack}, so an upsert cannot find its rows", table.name))
        .resolution("Set `key` to the columns of a unique index, or add one to the table.")
        .setting("key"))
}
