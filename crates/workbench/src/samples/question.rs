//! What the window can ask about a sample.

use std::ops::Range;
use std::rc::Rc;

use pipewright_engine::{NoteAt, PortRef, Sample};
use pipewright_record::{Arena, Cell, Kind, Row, Value};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::clip::{self, Clip};
use super::column_step::{ColumnAction, step_for};
use super::notes::{self, NoteKind};
use super::profile::Profile;
use super::selection::{RecordRef, Selected, Selection, Table, ports_of};
use super::table::Column;

const ROWS_TO_LEARN_FROM: usize = 50;
const LONGEST_RAW_LINE: usize = 10_000;

/// A range is from its first place up to, but without, its second. Rows are counted within the selection.
#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Question {
    Columns {
        ports: Vec<PortRef>,
    },
    Cells {
        selection: Selection,
        rows: (usize, usize),
        columns: (usize, usize),
    },
    /// Long values are cut, unless they are asked for `whole`.
    Records {
        selection: Selection,
        rows: (usize, usize),
        whole: bool,
    },
    Raw {
        selection: Selection,
        rows: (usize, usize),
    },
    /// One cell, however long.
    Value {
        selection: Selection,
        row: usize,
        column: String,
    },
    /// Each path in the first records, with a value that it has.
    Fields {
        ports: Vec<PortRef>,
    },
    Profile {
        ports: Vec<PortRef>,
        column: String,
    },
    /// The step that does something to a column.
    Step {
        selection: Selection,
        column: String,
        action: ColumnAction,
    },
    /// With their texts cut to `longest` characters.
    Notes {
        step: String,
        of: NoteKind,
        record: Option<RecordRef>,
        rows: (usize, usize),
        longest: usize,
    },
}

/// `matching` counts the rows of the whole selection.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Reply {
    /// `kept` is less than `total` if more records came than there was room for.
    Columns {
        columns: Vec<Column>,
        has_more_columns: bool,
        kept: usize,
        total: usize,
    },
    Cells {
        matching: usize,
        first: usize,
        paths: Vec<String>,
        rows: Vec<GridRow>,
    },
    Records {
        matching: usize,
        rows: Vec<SampleRow>,
    },
    /// Each record as a line of JSON.
    Raw {
        matching: usize,
        lines: Vec<RawLine>,
    },
    Value {
        text: String,
        of: Kind,
    },
    Fields {
        fields: Vec<(String, Kind, Cell)>,
    },
    Profile {
        profile: Profile,
    },
    /// Its type and settings, as JSON.
    Step {
        text: String,
    },
    Notes {
        matching: usize,
        notes: Vec<NoteAt>,
    },
}

#[derive(Debug, Serialize, TS)]
pub struct GridRow {
    #[ts(type = "number")]
    pub id: u64,
    pub source: String,
    /// By place among the reply's paths, and without the fields that the record lacks.
    pub cells: Vec<(usize, Cell)>,
    /// Why the record failed.
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct SampleRow {
    #[ts(type = "number")]
    pub id: u64,
    pub source: String,
    pub file: Option<String>,
    pub sheet: Option<String>,
    pub fields: Vec<(String, Cell)>,
}

#[derive(Debug, Serialize, TS)]
pub struct RawLine {
    #[ts(type = "number")]
    pub id: u64,
    pub source: String,
    pub text: String,
}

fn within<T>(items: &[T], &(from, to): &(usize, usize)) -> Range<usize> {
    let end = to.min(items.len());
    from.min(end)..end
}

/// How many rows are selected, and those of them in the range as `show` has them.
fn page<T>(selected: &[Selected], rows: &(usize, usize), show: impl Fn(&Selected) -> T) -> (usize, Vec<T>) {
    (selected.len(), selected[within(selected, rows)].iter().map(show).collect())
}

/// Decodes each port once for all of the questions.
pub(super) fn replies<'q>(sample: &Sample, questions: impl Iterator<Item = &'q Question>) -> Vec<Option<Reply>> {
    let arena = Arena::default();
    let mut replier = Replier { sample, arena: &arena, tables: Vec::new() };
    questions.map(|question| replier.reply(question)).collect()
}

struct Replier<'a> {
    sample: &'a Sample,
    arena: &'a Arena,
    tables: Vec<(Vec<PortRef>, Rc<Table<'a>>)>,
}

impl<'a> Replier<'a> {
    fn table(&mut self, ports: &[PortRef]) -> Rc<Table<'a>> {
        let place = self.tables.iter().position(|(own, _)| own == ports).unwrap_or_else(|| {
            self.tables.push((ports.into(), Table::of(self.sample, ports, usize::MAX, self.arena).into()));
            self.tables.len() - 1
        });
        self.tables[place].1.clone()
    }

    fn reply(&mut self, question: &Question) -> Option<Reply> {
        let Replier { sample, arena, .. } = *self;
        let mut table = |ports: &[PortRef]| self.table(ports);
        Some(match question {
            Question::Columns { ports } => {
                let Table { columns, has_more_columns, rows, .. } = &*table(ports);
                let total = ports_of(sample, ports).map(|port| port.total).sum();
                Reply::Columns {
                    columns: columns.clone(),
                    has_more_columns: *has_more_columns,
                    kept: rows.len(),
                    total,
                }
            }
            Question::Cells { selection, rows, columns } => {
                let table = table(&selection.ports);
                let (selected, columns) = (table.select(selection), &table.columns[within(&table.columns, columns)]);
                let first = within(&selected, rows).start;
                let (matching, rows) = page(&selected, rows, |selected| grid_row(selected, columns));
                Reply::Cells { matching, first, paths: columns.iter().map(|it| it.path.clone()).collect(), rows }
            }
            Question::Records { selection, rows, whole } => {
                let (matching, rows) =
                    page(&table(&selection.ports).select(selection), rows, |it| sample_row(&it.row, *whole));
                Reply::Records { matching, rows }
            }
            Question::Raw { selection, rows } => {
                let (matching, lines) =
                    page(&table(&selection.ports).select(selection), rows, |Selected { row, .. }| {
                        let text = clip::text(&row.record.to_string(), LONGEST_RAW_LINE);
                        RawLine { id: row.id, source: row.origin.source.into(), text }
                    });
                Reply::Raw { matching, lines }
            }
            Question::Value { selection, row, column } => {
                let table = table(&selection.ports);
                let value = table.column(column)?.value(table.select(selection).get(*row)?.row.record);
                let value = value.unwrap_or(Value::Null);
                Reply::Value { text: value.to_plain(arena).into(), of: value.kind() }
            }
            Question::Fields { ports } => {
                let Table { columns, rows, .. } = Table::of(sample, ports, ROWS_TO_LEARN_FROM, arena);
                let field = |column: Column| {
                    let value = rows.iter().filter_map(|row| column.value(row.record)).find(|value| !value.is_null());
                    (column.path, column.kind, value.map_or(Cell::Null, Clip::cell))
                };
                Reply::Fields { fields: columns.into_iter().map(field).collect() }
            }
            Question::Profile { ports, column } => {
                let table = table(ports);
                Reply::Profile { profile: Profile::of(table.column(column)?, &table.rows, arena) }
            }
            Question::Step { selection, column, action } => {
                let table = table(&selection.ports);
                Reply::Step { text: step_for(table.column(column)?, action, &table.select(selection))?.to_string() }
            }
            Question::Notes { step, of, record, rows, longest } => {
                let all = notes::matching(sample.steps.get(step)?, *of, record.as_ref());
                let notes = all[within(&all, rows)].iter().map(|note| notes::clipped(note, *longest)).collect();
                Reply::Notes { matching: all.len(), notes }
            }
        })
    }
}

fn grid_row(Selected { row, reason }: &Selected, columns: &[Column]) -> GridRow {
    let cell = |(place, column): (usize, &Column)| Some((place, Clip::cell(column.value(row.record)?)));
    let cells = columns.iter().enumerate().filter_map(cell).collect();
    GridRow { id: row.id, source: row.origin.source.into(), cells, reason: reason.map(Into::into) }
}

fn sample_row(&Row { id, origin, record }: &Row, whole: bool) -> SampleRow {
    let fields = if whole { Cell::fields(record) } else { Clip::fields(record) };
    let (file, sheet) = (origin.file.map(Into::into), origin.sheet.map(Into::into));
    SampleRow { id, source: origin.source.into(), file, sheet, fields }
}
