//! How cells and rows are spelt in output.

use pipewright_record::{Pen, Value};
use wide::u8x16;

use super::flatten::names_of;
use crate::OutputFormat;

/// Tells a row of nulls from a blank line, which readers skip.
const EMPTY_CELL: &[u8] = b"\"\"";

/// Without it, Excel does not take a file for UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

#[derive(Clone)]
pub(crate) struct Style {
    pub delimiter: u8,
    is_for_excel: bool,
}

impl Style {
    /// `None` for a format that has no delimiter.
    pub fn of(format: OutputFormat) -> Option<Style> {
        let delimiter = match format {
            OutputFormat::Csv | OutputFormat::ExcelCsv => b',',
            OutputFormat::Tsv => b'\t',
            _ => return None,
        };
        Some(Style { delimiter, is_for_excel: format == OutputFormat::ExcelCsv })
    }

    #[inline(always)]
    pub fn write_cell(&self, value: &Value, pen: &mut Pen) {
        match *value {
            Value::Text(text) if !self.is_for_excel => self.write_text(text.as_bytes(), pen),
            Value::Text(_) | Value::List(_) | Value::Record(_) => pen.aside(|out| self.write_spelt(value, out)),
            _ => value.write_plain_with(pen),
        }
    }

    #[inline(never)]
    fn write_spelt(&self, value: &Value, out: &mut Vec<u8>) {
        let text = match value {
            Value::Text(text) => defused(text),
            _ if self.is_for_excel => defused(&value.to_string()),
            _ => value.to_string(),
        };
        Pen::on(out, |pen| self.write_text(text.as_bytes(), pen));
    }

    /// Spaces at either end are quoted too, as readers drop them otherwise.
    #[inline(always)]
    fn write_text(&self, text: &[u8], pen: &mut Pen) {
        let marks = |block: u8x16| {
            let is = |mark| block.simd_eq(u8x16::splat(mark));
            is(self.delimiter) | is(b'"') | is(b'\n') | is(b'\r')
        };
        let may_be_padded = matches!(text, [..=b' ', ..] | [.., ..=b' ']);
        if may_be_padded && is_padded(text) || !pen.bytes_unless(marks, [], text) {
            pen.aside(|out| write_quoted(text, out));
        }
    }

    /// Writes a row, each of its cells by `write_cell`.
    #[inline(always)]
    pub fn write_row<T>(&self, cells: &[T], out: &mut Vec<u8>, write_cell: impl Fn(&T, &mut Pen)) {
        let start = out.len();
        Pen::on(out, |pen| {
            for cell in cells {
                write_cell(cell, pen);
                pen.byte(self.delimiter);
            }
        });
        if out.len() - start == cells.len() {
            out.splice(start..start, EMPTY_CELL.iter().copied());
        }
        out.truncate(out.len() - cells.len().min(1));
        out.push(b'\n');
    }

    pub fn write_header<'c>(&self, columns: impl IntoIterator<Item = &'c Vec<String>>, out: &mut Vec<u8>) {
        let names = names_of(columns);
        out.extend(BYTE_ORDER_MARK.bytes().filter(|_| self.is_for_excel));
        self.write_row(&names, out, |name, pen| self.write_cell(&Value::Text(name), pen));
    }

    /// The cells of a row that was written in this style, still in their quotes.
    pub fn cells<'r>(&self, row: &'r [u8]) -> impl Iterator<Item = &'r [u8]> {
        let (delimiter, mut is_quoted) = (self.delimiter, false);
        let cells = row.split(move |byte| {
            is_quoted ^= *byte == b'"';
            *byte == delimiter && !is_quoted
        });
        cells.map(|cell| if cell == EMPTY_CELL { &[] } else { cell })
    }
}

#[cold]
fn is_padded(text: &[u8]) -> bool {
    text.trim_ascii().len() < text.len()
}

#[cold]
fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut start = 0;
    for quote in memchr::memchr_iter(b'"', text) {
        out.extend_from_slice(&text[start..=quote]);
        start = quote;
    }
    out.extend_from_slice(&text[start..]);
    out.push(b'"');
}

/// Puts `'` before what a spreadsheet would run. One that is set to split at semicolons or tabs pays no heed to our
/// quotes, so there a cell also starts after each of those and after each line end.
fn defused(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for part in text.split_inclusive([';', '\t', '\n', '\r']) {
        let start = part.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        safe.extend([if start.starts_with(FORMULA_STARTS) { "'" } else { "" }, part]);
    }
    safe
}
