//! Spells records as the rows of a sheet.

use std::io::Write;

use jiff::civil::date;
use pipewright_record::Value;

use super::widths::plain;
use crate::digits::Digits;
use crate::sheet::block::SHOWN_DIGITS;
use crate::sheet::escapes::escaped;
use crate::write_xml_text;

/// The number formats of the styles from 1 on. Style 0 has none.
pub(super) const PATTERNS: [&str; 10] = [
    "0.0",
    "0.00",
    "0.000",
    "0.0000",
    "0.00000",
    "0.000000",
    "0",
    "yyyy-mm-dd",
    "yyyy-mm-dd hh:mm:ss",
    "yyyy-mm-dd hh:mm:ss.000",
];
const WHOLE: i64 = 7;
const DAY: i64 = 8;
const SECONDS: i64 = 9;
const MILLISECONDS: i64 = 10;

/// Excel shows a longer whole number as `1.2E+11`, unless it has a format.
const PLAIN_DIGITS: i64 = 11;
/// A cell holds nothing nearer to zero than ten to this power.
const LEAST_POWER: i64 = -307;
/// Before this day, spreadsheets disagree on what a date's number means.
const FIRST_DAY: jiff::civil::Date = date(1900, 3, 1);
const DAY_ZERO: jiff::civil::Date = date(1899, 12, 30);

#[derive(Default)]
pub(super) struct Rows {
    pub xml: Vec<u8>,
    spelt: Vec<u8>,
}

impl Rows {
    /// `letters` name the columns.
    pub fn push(&mut self, row: u64, letters: &[String], cells: &[Value]) {
        let (out, row) = (&mut self.xml, row.to_string());
        put(out, [b"<row r=\"", row.as_bytes(), b"\">"]);
        for (letters, value) in
            letters.iter().zip(cells).filter(|(_, value)| !matches!(value, Value::Null | Value::Text("")))
        {
            put(out, [b"<c r=\"", letters.as_bytes(), row.as_bytes()]);
            write_cell(value, &mut self.spelt, out);
        }
        put(out, [b"</row>"]);
    }
}

#[inline(always)]
fn put<const N: usize>(out: &mut Vec<u8>, parts: [&[u8]; N]) {
    parts.into_iter().for_each(|part| out.extend_from_slice(part));
}

/// All that follows the cell's name. What a cell would make something else of is text.
fn write_cell(value: &Value, buffer: &mut Vec<u8>, out: &mut Vec<u8>) {
    let text = match *value {
        Value::Text(text) => return write_text(text, out),
        Value::Bool(truth) => return put(out, [b"\" t=\"b\"><v>", if truth { b"1" } else { b"0" }, b"</v></c>"]),
        _ if let Some((serial, style)) = as_serial(value) => {
            return write_number(style, out, |out| write_double(serial, out));
        }
        _ => str::from_utf8(plain(value, buffer)).unwrap_or_default(),
    };
    let style = match value {
        Value::Int(_) if text.len() <= PLAIN_DIGITS as usize => Some(0),
        Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => style_of(&Digits::of(text)),
        _ => None,
    };
    match style {
        Some(style) if text.len() <= SHOWN_DIGITS => write_number(style, out, |out| put(out, [text.as_bytes()])),
        Some(style) if let Ok(number) = text.parse() => write_number(style, out, |out| write_double(number, out)),
        _ => write_text(text, out),
    }
}

fn write_double(number: f64, out: &mut Vec<u8>) {
    let _ = write!(out, "{number}");
}

fn write_number(style: i64, out: &mut Vec<u8>, digits: impl FnOnce(&mut Vec<u8>)) {
    if style > 0 {
        put(out, [b"\" s=\""]);
        Value::Int(style).write_plain(out);
    }
    put(out, [b"\"><v>"]);
    digits(out);
    put(out, [b"</v></c>"]);
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    put(out, [b"\" t=\"inlineStr\"><is><t"]);
    let is_padded = text.starts_with(char::is_whitespace) || text.ends_with(char::is_whitespace);
    put(out, [if is_padded { b" xml:space=\"preserve\">" } else { b">" }]);
    let start = out.len();
    if text.contains("_x") || !write_xml_text(text, false, out) {
        out.truncate(start);
        write_xml_text(&escaped(text), false, out);
    }
    put(out, [b"</t></is></c>"]);
}

/// The style that shows a number, if a cell can hold it.
fn style_of(digits: &Digits) -> Option<i64> {
    let style = match digits.scale() {
        0 if digits.whole_digits() > PLAIN_DIGITS => WHOLE,
        scale @ 1..WHOLE => scale,
        _ => 0,
    };
    (digits.whole_digits() <= SHOWN_DIGITS as i64 && (digits.point > LEAST_POWER || digits.is_zero())).then_some(style)
}

/// The number of a day or a time and the style that shows it, if a cell can hold it.
fn as_serial(value: &Value) -> Option<(f64, i64)> {
    let (moment, style) = match *value {
        Value::Date(day) => (day.into(), DAY),
        Value::DateTime(moment) if moment.offset_minutes.is_none() => match moment.local.subsec_nanosecond() {
            0 => (moment.local, SECONDS),
            nanos if nanos % 1_000_000 == 0 => (moment.local, MILLISECONDS),
            _ => return None,
        },
        _ => return None,
    };
    let moment: jiff::civil::DateTime = moment;
    (moment.date() >= FIRST_DAY).then(|| (moment.duration_since(DAY_ZERO.into()).as_secs_f64() / 86_400.0, style))
}
