//! Rows of a sheet, held until a worker makes values of their cells.

use std::ops::Range;

use calamine::{DataRef, ExcelDateTime};
use jiff::SignedDuration;
use jiff::civil::Time;
use pipewright_record::{Arena, DateTime, Value, number::from_digits};

use super::gather::SheetCell;

/// All that a spreadsheet shows of a number. Any more are the noise of binary fractions.
pub(super) const SHOWN_DIGITS: usize = 15;
/// The error for a formula that a program has written, and no spreadsheet has worked out.
pub(super) const NO_RESULT: &str = "#NO RESULT";
const MILLISECONDS_A_DAY: f64 = 86_400_000.0;
/// The serial number of the day after 9999-12-31.
const END_OF_DATES: f64 = 2_958_466.0;
/// Up to here, every whole number is exact.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

#[derive(Default)]
pub(super) struct Block {
    text: String,
    cells: Vec<Cell>,
    /// Each row's number from 0, and where its cells are.
    pub rows: Vec<(u32, Range<usize>)>,
}

pub(super) struct Cell {
    pub column: u32,
    pub is_copy: bool,
    content: Content,
}

enum Content {
    Text(Range<usize>),
    /// Such as `#DIV/0!`.
    Error(Range<usize>),
    Number(f64),
    Ready(Value<'static>),
}

impl Cell {
    pub fn is_error(&self) -> bool {
        matches!(self.content, Content::Error(_))
    }

    pub fn bytes(&self) -> usize {
        if let Content::Text(text) = &self.content { 8 + text.len() } else { 8 }
    }
}

impl Block {
    pub fn bytes(&self) -> usize {
        self.text.len() + 8 * self.cells.len()
    }

    pub fn cells(&self, row: usize) -> &[Cell] {
        &self.cells[self.rows[row].1.clone()]
    }

    pub fn push(&mut self, row: u32, cells: &[SheetCell], trim: bool) {
        let start = self.cells.len();
        for SheetCell { column, value, is_copy } in cells {
            let content = match value {
                DataRef::String(text) => self.text(text, trim),
                DataRef::SharedString(text) => self.text(text, trim),
                DataRef::Empty => None,
                DataRef::Int(int) => Some(Content::Ready(Value::Int(*int))),
                DataRef::Float(number) => Some(Content::Number(*number)),
                DataRef::Bool(truth) => Some(Content::Ready(Value::Bool(*truth))),
                DataRef::Error(error) => Some(Content::Error(self.keep(&error.to_string()))),
                DataRef::DateTime(serial) => self.serial(serial),
                DataRef::DateTimeIso(text) => DateTime::parse_iso(text).map(moment).or_else(|| self.text(text, true)),
                DataRef::DurationIso(text) => match text.parse::<SignedDuration>() {
                    Ok(length) => self.text(&clock((length.as_secs_f64() * 1e3).round() as i64), false),
                    Err(_) => self.text(text, true),
                },
            };
            self.cells.extend(content.map(|content| Cell { column: *column, is_copy: *is_copy, content }));
        }
        self.rows.push((row, start..self.cells.len()));
    }

    fn keep(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    fn text(&mut self, text: &str, trim: bool) -> Option<Content> {
        let text = if trim { text.trim_ascii() } else { text };
        (!text.is_empty()).then(|| Content::Text(self.keep(text)))
    }

    /// A number that is formatted as a date, a time of day or a length of time.
    fn serial(&mut self, serial: &ExcelDateTime) -> Option<Content> {
        let days = serial.as_f64();
        if days.abs() < END_OF_DATES && (serial.is_duration() || (0.0..1.0).contains(&days)) {
            return self.text(&clock((days * MILLISECONDS_A_DAY).round() as i64), false);
        }
        if !(1.0..END_OF_DATES).contains(&days) {
            return Some(Content::Number(days));
        }
        let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
        let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|part| part as i8);
        match jiff::civil::DateTime::new(year as i16, month, day, hour, minute, second, i32::from(milli) * 1_000_000) {
            Ok(local) => Some(moment(DateTime { local, offset_minutes: None })),
            // Excel has a 29 February 1900, which the calendar has not.
            Err(_) => self.text(&format!("{year}-{month:02}-{day:02}"), false),
        }
    }

    /// An error is the text that it shows.
    #[inline]
    pub fn value<'a>(&'a self, cell: &Cell, arena: &'a Arena) -> Value<'a> {
        match cell.content {
            Content::Text(ref text) | Content::Error(ref text) => Value::Text(&self.text[text.clone()]),
            Content::Ready(value) => value,
            Content::Number(number) if number.fract() == 0.0 && number.abs() <= EXACT_INTEGERS => {
                Value::Int(number as i64)
            }
            Content::Number(number) => as_shown(number, arena),
        }
    }
}

fn as_shown(number: f64, arena: &Arena) -> Value<'_> {
    let spelt = |number: f64| bumpalo::format!(in arena.bump(), "{}", number).into_bump_str();
    match spelt(number) {
        text if !number.is_finite() => Value::Text(text),
        digits if digits.len() <= SHOWN_DIGITS => from_digits(digits),
        digits => {
            let rounded = format!("{number:.*e}", SHOWN_DIGITS - 1).parse().ok().filter(|it: &f64| it.is_finite());
            from_digits(rounded.map_or(digits, spelt))
        }
    }
}

/// Midnight is a date, as a cell does not tell them apart.
fn moment(moment: DateTime) -> Content {
    let is_date = moment.local.time() == Time::midnight() && moment.offset_minutes.is_none();
    Content::Ready(if is_date { Value::Date(moment.local.date()) } else { Value::DateTime(moment) })
}

/// Such as `08:15:00`. The hours may pass 24.
fn clock(milliseconds: i64) -> String {
    let (sign, size) = (if milliseconds < 0 { "-" } else { "" }, milliseconds.unsigned_abs());
    let fraction = if size % 1000 == 0 { String::new() } else { format!(".{:03}", size % 1000) };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", size / 3_600_000, size / 60_000 % 60, size / 1000 % 60)
}
