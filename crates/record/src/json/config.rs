//! Values that are written in a pipeline file: parameters and inline records.

use serde_json::{Map, Value as Json};

use crate::{Arena, Record, Value, number};

pub fn from_config<'a>(json: &Json, arena: &'a Arena) -> Value<'a> {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => Value::Bool(*truth),
        Json::Number(digits) => number::from_digits(arena.text(digits.as_str())),
        Json::String(text) => Value::Text(arena.text(text)),
        Json::Array(items) => {
            Value::List(arena.bump().alloc_slice_fill_iter(items.iter().map(|item| from_config(item, arena))))
        }
        Json::Object(fields) => record_from_config(fields, arena).into_value(arena),
    }
}

pub fn record_from_config<'a>(fields: &Map<String, Json>, arena: &'a Arena) -> Record<'a> {
    Record {
        shape: arena.shape(fields.keys().map(String::as_str)),
        values: arena.bump().alloc_slice_fill_iter(fields.values().map(|value| from_config(value, arena))),
    }
}
