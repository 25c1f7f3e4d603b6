//! A value that owns its content, as it crosses to the designer or is stored.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Arena, DateTime, Record, Value, number};

/// Numbers travel as digits and records as pairs, since JavaScript would round the one and reorder the other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Bool(bool),
    Text(String),
    Number { number: String },
    Date { date: String },
    DateTime { datetime: String },
    List { list: Vec<Cell> },
    Record { record: Vec<(String, Cell)> },
}

impl Cell {
    pub fn record<'a>(fields: &'a [(String, Cell)], arena: &'a Arena) -> Record<'a> {
        arena.record(fields.iter().map(|(key, cell)| (key.as_str(), cell.value(arena))))
    }

    pub fn value<'a>(&'a self, arena: &'a Arena) -> Value<'a> {
        self.value_with(&|text| text, arena)
    }

    /// As [`Cell::value`], for a cell that does not last as long as the arena.
    pub fn copy_into<'a>(&self, arena: &'a Arena) -> Value<'a> {
        self.value_with(&|text| arena.text(text), arena)
    }

    fn value_with<'c, 'a>(&'c self, kept: &impl Fn(&'c str) -> &'a str, arena: &'a Arena) -> Value<'a> {
        let text = |text: &'c str| Value::Text(kept(text));
        match self {
            Cell::Null => Value::Null,
            Cell::Bool(truth) => Value::Bool(*truth),
            Cell::Text(own) => text(own),
            Cell::Number { number } => number::from_digits(kept(number)),
            Cell::Date { date } => date.parse().map_or_else(|_| text(date), Value::Date),
            Cell::DateTime { datetime } => {
                DateTime::parse_iso(datetime).map_or_else(|| text(datetime), Value::DateTime)
            }
            Cell::List { list } => {
                Value::List(arena.bump().alloc_slice_fill_iter(list.iter().map(|it| it.value_with(kept, arena))))
            }
            Cell::Record { record } => {
                let entries = record.iter().map(|(key, cell)| (key.as_str(), cell.value_with(kept, arena)));
                arena.record(entries).into_value(arena)
            }
        }
    }

    /// A field, if this is a record that has it.
    pub fn get(&self, key: &str) -> Option<&Cell> {
        let Cell::Record { record } = self else { return None };
        record.iter().find(|(own, _)| own == key).map(|(_, cell)| cell)
    }

    pub fn fields(record: Record) -> Vec<(String, Cell)> {
        record.entries().map(|(key, value)| (key.into(), value.into())).collect()
    }
}

impl From<Value<'_>> for Cell {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Cell::Null,
            Value::Bool(truth) => Cell::Bool(truth),
            Value::Text(text) => Cell::Text(text.into()),
            Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => Cell::Number { number: value.to_string() },
            Value::Date(date) => Cell::Date { date: date.to_string() },
            Value::DateTime(moment) => Cell::DateTime { datetime: moment.to_string() },
            Value::List(items) => Cell::List { list: items.iter().map(|item| (*item).into()).collect() },
            Value::Record(record) => Cell::Record { record: Cell::fields(*record) },
        }
    }
}
