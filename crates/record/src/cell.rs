//! A value that owns its content, as it crosses to the designer.

use serde::Serialize;
use ts_rs::TS;

use crate::{Record, Value};

/// Numbers travel as digits and records as pairs, since JavaScript would round the one and reorder the other.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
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
