//! Turns nested records into rows, with a column for each path that has held a value.

use std::rc::Rc;

use indexmap::IndexSet;
use pipewright_record::{Fault, Record, ShapeCache, Value};

use super::style::Style;
use crate::MOST_COLUMNS;
use crate::names::make_distinct;

/// Paths of keys, in the order in which they first came.
pub(crate) type Columns = IndexSet<Vec<String>>;

/// Where the key `a.b` and the nested `a.b` meet, the later one is `a.b_2`.
pub(crate) fn names_of<'c>(columns: impl IntoIterator<Item = &'c Vec<String>>) -> Vec<String> {
    let flat: Vec<String> = columns.into_iter().map(|keys| keys.join(".")).collect();
    make_distinct(&flat.iter().map(String::as_str).collect::<Vec<_>>())
}

pub(crate) fn place_among(columns: &mut Columns, path: &[String]) -> Result<usize, Fault> {
    match columns.get_index_of(path) {
        Some(place) => Ok(place),
        None if columns.len() < MOST_COLUMNS => Ok(columns.insert_full(path.to_vec()).0),
        None => Err(crate::too_many_columns()),
    }
}

/// A path that records have had.
#[derive(Default)]
struct Field {
    path: Vec<String>,
    column: Option<usize>,
    members: hashbrown::HashMap<String, usize>,
    /// The field for each key of a shape.
    members_by_shape: ShapeCache<Rc<[usize]>>,
}

pub(crate) struct RowEncoder {
    pub style: Style,
    flattener: Flattener,
    /// The width of the first row since the last commit, which later rows may exceed.
    first_width: Option<usize>,
    /// Lent to each record in turn, and empty in between.
    spare_cells: Vec<Value<'static>>,
    /// The id of a shape whose keys are the columns, in their order. Its flat records are rows as they stand.
    row_shape: Option<u64>,
}

impl RowEncoder {
    pub fn new(style: Style) -> RowEncoder {
        RowEncoder {
            style,
            flattener: Flattener::default(),
            first_width: None,
            spare_cells: Vec::new(),
            row_shape: None,
        }
    }

    pub fn columns(&self) -> &Columns {
        &self.flattener.columns
    }

    /// Whether the rows since the last commit all have a cell for each column.
    pub fn is_even(&self) -> bool {
        self.first_width == Some(self.columns().len())
    }

    /// Goes on with the file's columns, so that later rows need no rearranging.
    pub fn follow(&mut self, columns: &Columns) {
        self.first_width = None;
        if !self.columns().iter().eq(columns) {
            (self.flattener.columns, self.row_shape) = (columns.clone(), None);
            self.flattener.fields.iter_mut().for_each(|field| field.column = None);
        }
    }

    pub fn push(&mut self, record: Record, out: &mut Vec<u8>) -> Result<(), Fault> {
        let is_flat = !record.values.iter().any(|value| matches!(value, Value::Record(_)));
        if is_flat && self.row_shape == Some(record.shape.id()) && record.values.len() == self.columns().len() {
            self.write(record.values, out);
            return Ok(());
        }
        let mut cells = self.flattener.cells(record, std::mem::take(&mut self.spare_cells))?;
        if is_flat && self.flattener.is_in_order(record) {
            self.row_shape = Some(record.shape.id());
        }
        self.write(&cells, out);
        cells.clear();
        // Collecting reuses the memory, and ends the borrow of the record.
        self.spare_cells = cells.into_iter().map(|_| Value::Null).collect();
        Ok(())
    }

    #[inline]
    fn write(&mut self, cells: &[Value], out: &mut Vec<u8>) {
        self.first_width.get_or_insert(cells.len());
        self.style.write_row(cells, out, |cell, pen| self.style.write_cell(cell, pen));
    }
}

pub(crate) struct Flattener {
    columns: Columns,
    /// The first is the record itself.
    fields: Vec<Field>,
}

impl Default for Flattener {
    fn default() -> Self {
        Flattener::over(Columns::new())
    }
}

impl Flattener {
    /// Starts with columns that are known already.
    pub fn over(columns: Columns) -> Flattener {
        Flattener { columns, fields: vec![Field::default()] }
    }

    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// Fills an empty vector with a value for each column so far.
    #[inline]
    pub fn cells<'a>(&mut self, record: Record<'a>, mut cells: Vec<Value<'a>>) -> Result<Vec<Value<'a>>, Fault> {
        cells.resize(self.columns.len(), Value::Null);
        self.spread(record, 0, &mut cells).map(|()| cells)
    }

    fn is_in_order(&mut self, record: Record) -> bool {
        let members = self.members(record, 0);
        members.iter().map(|field| self.fields[*field].column).eq((0..self.columns.len()).map(Some))
    }

    fn spread<'a>(&mut self, record: Record<'a>, holder: usize, cells: &mut Vec<Value<'a>>) -> Result<(), Fault> {
        for (&field, value) in self.members(record, holder).iter().zip(record.values) {
            match (*value, self.fields[field].column) {
                (Value::Record(inner), _) if !inner.values.is_empty() => self.spread(*inner, field, cells)?,
                (value, Some(column)) => cells[column] = value,
                (value, None) => {
                    let column = place_among(&mut self.columns, &self.fields[field].path)?;
                    self.fields[field].column = Some(column);
                    cells.resize(self.columns.len(), Value::Null);
                    cells[column] = value;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn members(&mut self, record: Record, holder: usize) -> Rc<[usize]> {
        let (known, mut added) = (self.fields.len(), Vec::new());
        let Field { path, members, members_by_shape, .. } = &mut self.fields[holder];
        let member = |key: &str| {
            *members.entry_ref(key).or_insert_with(|| {
                added.push(Field { path: [path, &[key.to_string()][..]].concat(), ..Field::default() });
                known + added.len() - 1
            })
        };
        let found = members_by_shape.get(record.shape, || record.shape.keys().map(member).collect()).clone();
        self.fields.append(&mut added);
        found
    }
}
