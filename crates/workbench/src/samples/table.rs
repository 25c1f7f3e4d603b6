//! Records as a table, which has a column for every path in any of them.

use indexmap::IndexMap;
use pipewright_record::{Kind, Path, Record, Row, Segment, Value};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Some JSON has ids for keys. Past this many, further keys get no column.
const MOST_KEYS: usize = 20_000;
const ROWS_TO_MEASURE: usize = 60;
const WIDEST: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    Valid,
    /// Null, missing, or text with nothing but spaces.
    Empty,
    /// The record failed at this step, over this field.
    Error,
}

impl Quality {
    pub(super) fn of(value: Option<Value>) -> Self {
        match value {
            None | Some(Value::Null) => Quality::Empty,
            Some(Value::Text(text)) if text.trim_start().is_empty() => Quality::Empty,
            Some(_) => Quality::Valid,
        }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Column {
    /// As settings spell it.
    pub path: String,
    /// Its key, after those of the records that it is in.
    pub keys: Vec<String>,
    /// `any` if its values are of several kinds.
    pub kind: Kind,
    /// About how many characters its first values take.
    pub width: usize,
    pub valid: usize,
    pub empty: usize,
    pub errors: usize,
}

impl Column {
    pub(super) fn segments(&self) -> Vec<Segment> {
        self.keys.iter().cloned().map(Segment::Key).collect()
    }

    /// A key that is literally `a.b` is also meant by `a.b`.
    pub(super) fn is_at(&self, path: &str) -> bool {
        self.path == path || self.keys == [path]
    }

    /// A nested record that has fields is shown by their columns, so it is no value of this one.
    pub(super) fn value<'a>(&self, record: Record<'a>) -> Option<Value<'a>> {
        let (last, holders) = self.keys.split_last()?;
        let holder = holders.iter().try_fold(record, |record, key| opened(record.get(key)?))?;
        holder.get(last).filter(|value| opened(*value).is_none())
    }
}

fn opened(value: Value<'_>) -> Option<Record<'_>> {
    match value {
        Value::Record(record) if !record.values.is_empty() => Some(*record),
        _ => None,
    }
}

/// The columns, with those of one nested record together, and whether some keys were left out.
pub(super) fn columns_of(rows: &[Row]) -> (Vec<Column>, bool) {
    let (mut root, mut keys, mut columns) = (Seen::default(), 0, Vec::new());
    for (place, row) in rows.iter().enumerate() {
        root.meet(row.record, place < ROWS_TO_MEASURE, &mut keys);
    }
    root.list(&mut Vec::new(), rows.len(), &mut columns);
    (columns, keys > MOST_KEYS)
}

/// What has been met under one key.
#[derive(Default)]
struct Seen<'a> {
    members: IndexMap<&'a str, Seen<'a>>,
    /// The id of the last shape met here, and the places of its keys among the members.
    last_shape: (u64, Vec<Option<usize>>),
    kind: Option<Kind>,
    width: usize,
    valid: usize,
}

impl<'a> Seen<'a> {
    fn meet(&mut self, record: Record<'a>, is_measured: bool, keys: &mut usize) {
        if self.last_shape.0 != record.shape.id() {
            let place = |key| {
                self.members.get_index_of(key).or_else(|| {
                    *keys += 1;
                    (*keys <= MOST_KEYS).then(|| self.members.insert_full(key, Seen::default()).0)
                })
            };
            self.last_shape = (record.shape.id(), record.shape.keys().map(place).collect());
        }
        for (place, value) in self.last_shape.1.iter().zip(record.values) {
            let Some(member) = place.map(|place| &mut self.members[place]) else { continue };
            match opened(*value) {
                Some(inner) => member.meet(inner, is_measured, keys),
                None => member.count(*value, is_measured),
            }
        }
    }

    fn count(&mut self, value: Value, is_measured: bool) {
        if !value.is_null() {
            self.kind = Some(if self.kind.is_none_or(|kind| kind == value.kind()) { value.kind() } else { Kind::Any });
        }
        self.valid += usize::from(Quality::of(Some(value)) == Quality::Valid);
        if is_measured {
            self.width = self.width.max(match value {
                Value::Text(text) | Value::Digits(text) => text.chars().take(WIDEST).count(),
                Value::List([_, ..]) => WIDEST / 2,
                short => short.to_string().trim_matches('"').len(),
            });
        }
    }

    fn list(&self, keys: &mut Vec<String>, rows: usize, columns: &mut Vec<Column>) {
        for (key, member) in &self.members {
            keys.push(key.to_string());
            if member.kind.is_some() || member.members.is_empty() {
                columns.push(Column {
                    path: Path::of(keys.iter().cloned().map(Segment::Key).collect()).to_string(),
                    keys: keys.clone(),
                    kind: member.kind.unwrap_or(Kind::Null),
                    width: member.width,
                    valid: member.valid,
                    empty: rows - member.valid,
                    errors: 0,
                });
            }
            member.list(keys, rows, columns);
            keys.pop();
        }
    }
}
