//! A value and a record. Both are `Copy`, and borrow from the input chunk or from the batch's arena.

use std::fmt;

use serde::Serialize;
use ts_rs::TS;

use crate::{Arena, Date, DateTime, Decimal, Pen, Shape, json, number};

/// Owned values (a `String` for each cell) and maps (keys in each record) were 1.4 and 5 times slower.
///
/// `==` compares spelling, so `1.0` is not `1`. Formulas compare by meaning.
// With a whole word for the tag, a copy is three aligned words. Packed around a byte, it stalled the processor.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// The result of arithmetic.
    Decimal(Decimal),
    /// A number of any length as it was read. Always valid as a JSON number.
    Digits(&'a str),
    Text(&'a str),
    Date(Date),
    DateTime(DateTime),
    List(&'a [Value<'a>]),
    Record(&'a Record<'a>),
}

const _: () = assert!(size_of::<Value>() <= 24);

/// The type of a value as users know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Not known before the run.
    Any,
    Null,
    Boolean,
    Number,
    Text,
    Date,
    Datetime,
    List,
    Record,
}

impl Kind {
    /// The kind as it reads in a sentence: "qty is *text*", "price is *a number*".
    pub fn described(self) -> &'static str {
        match self {
            Kind::Any => "any value",
            Kind::Null => "null",
            Kind::Boolean => "a boolean",
            Kind::Number => "a number",
            Kind::Text => "text",
            Kind::Date => "a date",
            Kind::Datetime => "a datetime",
            Kind::List => "a list",
            Kind::Record => "a record",
        }
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub fn kind(&self) -> Kind {
        match self {
            Value::Null => Kind::Null,
            Value::Bool(_) => Kind::Boolean,
            Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => Kind::Number,
            Value::Text(_) => Kind::Text,
            Value::Date(_) => Kind::Date,
            Value::DateTime(_) => Kind::Datetime,
            Value::List(_) => Kind::List,
            Value::Record(_) => Kind::Record,
        }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// Appends the value as plain text: nothing for null, ISO 8601 for dates, JSON for lists and records.
    #[inline]
    pub fn write_plain(&self, out: &mut Vec<u8>) {
        Pen::on(out, |pen| self.write_plain_with(pen));
    }

    #[inline(always)]
    pub fn write_plain_with(&self, pen: &mut Pen) {
        match *self {
            Value::Text(text) | Value::Digits(text) => pen.bytes(text.as_bytes()),
            Value::Int(int) => number::write_int(int, pen),
            Value::Decimal(decimal) => pen.aside(|out| number::write_decimal(decimal, out)),
            Value::Null => {}
            _ => pen.aside(|out| self.write_other(out)),
        }
    }

    #[inline(never)]
    fn write_other(&self, out: &mut Vec<u8>) {
        match *self {
            Value::Null | Value::Text(_) | Value::Digits(_) | Value::Int(_) | Value::Decimal(_) => {}
            Value::Bool(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
            Value::Date(date) => crate::time::write_iso(&date, out),
            Value::DateTime(moment) => crate::time::write_iso(&moment, out),
            Value::List(_) | Value::Record(_) => json::write(*self, out),
        }
    }

    /// The value as [`Value::write_plain`] spells it.
    pub fn to_plain(self, arena: &'a Arena) -> &'a str {
        match self {
            Value::Text(text) | Value::Digits(text) => text,
            other => {
                let mut bytes = Vec::new();
                other.write_plain(&mut bytes);
                arena.text(written(&bytes))
            }
        }
    }
}

pub(crate) fn written(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes).expect("values are written as UTF-8")
}

/// Shows the value as JSON.
impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = Vec::new();
        json::write(*self, &mut bytes);
        formatter.write_str(written(&bytes))
    }
}

/// A value for each key of a shape, in the shape's order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record<'a> {
    pub shape: &'a Shape,
    pub values: &'a [Value<'a>],
}

impl<'a> Record<'a> {
    pub fn empty() -> Self {
        Record { shape: Shape::empty(), values: &[] }
    }

    /// Looks a key up by name. In a loop over records, an [`crate::Accessor`] is faster.
    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        self.shape.slot(key).map(|slot| self.values[slot])
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&'a str, Value<'a>)> + use<'a> {
        self.shape.keys().zip(self.values.iter().copied())
    }

    #[inline]
    pub fn into_value(self, arena: &'a Arena) -> Value<'a> {
        Value::Record(arena.bump().alloc(self))
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::Record(self).fmt(formatter)
    }
}
