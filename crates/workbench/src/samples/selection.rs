//! Which of a sample's records a view shows.

use pipewright_engine::{PortRef, PortSample, Sample};
use pipewright_record::{Arena, Record, Row, Setting, Value};
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use ts_rs::TS;

use super::table::{Column, Quality, columns_of};

const MAIN: &str = "main";
const ERRORS: &str = "errors";

/// A record is known by the source step that read it and its number there.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct RecordRef {
    pub source: String,
    #[ts(type = "number")]
    pub id: u64,
}

impl RecordRef {
    pub(super) fn is(&self, source: &str, id: u64) -> bool {
        self.id == id && self.source == source
    }
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct Selection {
    /// Read one after another, as a step reads its inputs.
    pub ports: Vec<PortRef>,
    /// Only records with this text in some value, in upper or lower case.
    #[ts(optional)]
    pub search: Option<String>,
    /// Only records of this quality in the column with this path.
    #[ts(optional)]
    pub quality: Option<(String, Quality)>,
    #[ts(optional)]
    pub record: Option<RecordRef>,
}

pub(super) fn ports_of<'s>(sample: &'s Sample, ports: &[PortRef]) -> impl Iterator<Item = &'s PortSample> {
    ports.iter().filter_map(|PortRef { step, port }| sample.steps.get(step)?.ports.get(port))
}

/// A row as a view shows it. One that failed is shown as it came to the step, with the reason.
#[derive(Clone, Copy)]
pub(super) struct Selected<'a> {
    pub row: Row<'a>,
    pub reason: Option<&'a str>,
}

/// The decoded records of some ports.
pub(super) struct Table<'a> {
    pub columns: Vec<Column>,
    pub has_more_columns: bool,
    pub rows: Vec<Row<'a>>,
    /// The records that would be here had they not failed, each with the place of the column at fault.
    failed: Vec<(usize, Selected<'a>)>,
}

impl<'a> Table<'a> {
    pub fn of(sample: &'a Sample, ports: &[PortRef], most: usize, arena: &'a Arena) -> Self {
        let rows: Vec<Row> = ports_of(sample, ports).flat_map(|port| port.kept.rows(arena)).take(most).collect();
        let (mut columns, has_more_columns) = columns_of(&rows);
        let mut failed = Vec::new();
        for step in ports.iter().filter(|it| it.port == MAIN).filter_map(|it| sample.steps.get(&it.step)) {
            let mut faults = step.faults.iter().peekable();
            for row in step.ports.get(ERRORS).into_iter().flat_map(|port| port.kept.rows(arena)).take(most) {
                let field = faults.next_if(|(id, _)| *id == row.id).and_then(|(_, setting)| field_at(setting));
                let place = field.and_then(|field| columns.iter().position(|column| column.is_at(field)));
                if let (Some(place), Some(Value::Record(original)), Some(Value::Text(reason))) =
                    (place, row.record.get("original"), row.record.get("reason"))
                {
                    columns[place].errors += 1;
                    failed.push((place, Selected { row: row.with(*original), reason: Some(reason) }));
                }
            }
        }
        Table { columns, has_more_columns, rows, failed }
    }

    pub fn column(&self, path: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.path == path)
    }

    /// A quality of a column that is gone leaves nothing out.
    pub fn select(&self, selection: &Selection) -> Vec<Selected<'a>> {
        let judged = selection.quality.as_ref().and_then(|(path, quality)| Some((self.column(path)?, *quality)));
        let mut selected: Vec<Selected> = match judged {
            Some((column, Quality::Error)) => {
                let is_at_fault = |place: usize| self.columns[place].path == column.path;
                self.failed.iter().filter(|(place, _)| is_at_fault(*place)).map(|(_, failed)| *failed).collect()
            }
            _ => {
                let fits = |row: &&Row| judged.is_none_or(|(column, it)| Quality::of(column.value(row.record)) == it);
                self.rows.iter().filter(fits).map(|row| Selected { row: *row, reason: None }).collect()
            }
        };
        if let Some(record) = &selection.record {
            selected.retain(|Selected { row, .. }| record.is(row.origin.source, row.id));
        }
        if let Some(text) = selection.search.as_deref().filter(|text| !text.is_empty()) {
            // Only a text too long to compile has no pattern.
            let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build().ok();
            let arena = Arena::default();
            selected.retain(|it| pattern.as_ref().is_some_and(|pattern| has(it.row.record, pattern, &arena)));
        }
        selected
    }
}

/// The field that a setting is about, as `columns.price` and `rules.0.set.price` are about `price`.
fn field_at(setting: &Setting) -> Option<&String> {
    match &setting.0[..] {
        [.., list, field] if list == "columns" || list == "set" => Some(field),
        _ => None,
    }
}

fn has(record: Record, pattern: &Regex, arena: &Arena) -> bool {
    fn is_in(value: Value, pattern: &Regex, arena: &Arena) -> bool {
        match value {
            Value::List(items) => items.iter().any(|item| is_in(*item, pattern, arena)),
            Value::Record(record) => has(*record, pattern, arena),
            plain => pattern.is_match(plain.to_plain(arena)),
        }
    }
    record.values.iter().any(|value| is_in(*value, pattern, arena))
}
