//! Rows as they came from any database: each cell as text, with a tag that says how to read it.

use std::fmt::Display;
use std::io::Write;

use pipewright_record::{Arena, DateTime, Value, json, number};

use crate::pg_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Null,
    Text,
    Number,
    Boolean,
    /// A date or a datetime.
    Moment,
    Json,
}

/// How to read a column whose cells come without tags, as PostgreSQL's do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Typed {
    pub reading: Reading,
    pub is_array: bool,
}

impl Reading {
    const ALL: [Reading; 6] = [Self::Null, Self::Text, Self::Number, Self::Boolean, Self::Moment, Self::Json];

    /// What a record has no value for, such as NaN, `infinity` or a zero date, stays text.
    #[inline]
    pub fn value<'a>(self, text: &'a str, arena: &'a Arena) -> Value<'a> {
        let read = match self {
            Reading::Null => Some(Value::Null),
            Reading::Text => None,
            Reading::Number => text.ends_with(|last: char| last.is_ascii_digit()).then(|| number::from_digits(text)),
            Reading::Boolean => Some(Value::Bool(text == "t")),
            Reading::Moment => moment(text),
            Reading::Json => json::parse(text, arena).ok(),
        };
        read.unwrap_or(Value::Text(text))
    }
}

impl Typed {
    #[inline]
    pub fn value<'a>(self, text: &'a str, arena: &'a Arena) -> Value<'a> {
        match self.is_array {
            true => pg_text::read_array(text, self.reading, arena).unwrap_or(Value::Text(text)),
            false => self.reading.value(text, arena),
        }
    }
}

pub(crate) fn moment(text: &str) -> Option<Value<'static>> {
    match text.len() {
        _ if text.as_bytes().get(4) != Some(&b'-') => None,
        10 => text.parse().ok().map(Value::Date),
        _ => DateTime::parse_iso(text).map(Value::DateTime),
    }
}

/// Bytes as text, in the spelling of PostgreSQL.
pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    "\\x".chars().chain(digits.filter_map(|digit| char::from_digit(digit.into(), 16))).collect()
}

/// In place of a length of one byte, it says that one of four follows.
const LONG: u8 = u8::MAX;

#[derive(Default)]
pub(crate) struct Batch {
    /// For each cell its tag and, unless it is null, its length and its text.
    pub bytes: Vec<u8>,
    /// Where each row ends.
    pub ends: Vec<usize>,
}

impl Batch {
    pub fn push(&mut self, reading: Reading, text: &[u8]) {
        self.bytes.push(reading as u8);
        match u8::try_from(text.len()) {
            _ if reading == Reading::Null => return,
            Ok(length) if length < LONG => self.bytes.push(length),
            _ => self.bytes.extend([LONG].into_iter().chain((text.len() as u32).to_le_bytes())),
        }
        self.bytes.extend_from_slice(text);
    }

    /// For a number or a time, which is always short.
    pub fn push_shown(&mut self, reading: Reading, value: impl Display) {
        self.push(reading, b"");
        let start = self.bytes.len();
        // Writing to a vector cannot fail.
        let _ = write!(self.bytes, "{value}");
        self.bytes[start - 1] = (self.bytes.len() - start) as u8;
    }

    pub fn push_float(&mut self, float: f64) {
        match float {
            f64::INFINITY => self.push(Reading::Text, b"Infinity"),
            f64::NEG_INFINITY => self.push(Reading::Text, b"-Infinity"),
            _ => self.push_shown(Reading::Number, format_args!("{float:?}")),
        }
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.push(Reading::Text, hex(bytes).as_bytes());
    }

    pub fn end_row(&mut self) {
        self.ends.push(self.bytes.len());
    }

    /// The rows in the batch's bytes, or in a copy of them.
    pub fn rows_in<'b>(&self, bytes: &'b [u8]) -> impl Iterator<Item = Cells<'b>> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, end)| Cells(&bytes[start..*end]))
    }

    pub fn texts(&self) -> Vec<Vec<String>> {
        self.rows_in(&self.bytes)
            .map(|cells| cells.map(|(_, text)| String::from_utf8_lossy(text).into()).collect())
            .collect()
    }
}

/// The cells of one row, or of several in a row.
pub(crate) struct Cells<'b>(pub &'b [u8]);

impl<'b> Iterator for Cells<'b> {
    type Item = (Reading, &'b [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let reading = Reading::ALL[usize::from(*self.0.split_off_first()?)];
        let length = match if reading == Reading::Null { 0 } else { *self.0.split_off_first()? } {
            LONG => u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?) as usize,
            short => short.into(),
        };
        Some((reading, self.0.split_off(..length)?))
    }
}

impl<'b> Cells<'b> {
    /// Text that is not UTF-8, which SQLite can hold, is given as bytes.
    #[inline]
    pub fn value(&mut self, typed: Option<Typed>, arena: &'b Arena) -> Value<'b> {
        let Some((reading, bytes)) = self.next().filter(|cell| cell.0 != Reading::Null) else { return Value::Null };
        match str::from_utf8(bytes) {
            Ok(text) => typed.unwrap_or(Typed { reading, is_array: false }).value(text, arena),
            Err(_) => Value::Text(arena.text(&hex(bytes))),
        }
    }
}
