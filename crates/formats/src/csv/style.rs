//! How cells and rows are spelt in output.

use pipewright_record::{Value, short};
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
    pub fn write_cell(&self, value: Value, out: &mut Vec<u8>) {
        match value {
            Value::Text(text) if !self.is_for_excel => self.write_text(text.as_bytes(), out),
            Value::Text(_) | Value::List(_) | Value::Record(_) => self.write_spelt(value, out),
            _ => value.write_plain(out),
        }
    }

    #[inline(never)]
    fn write_spelt(&self, value: Value, out: &mut Vec<u8>) {
        match value {
            Value::Text(text) => self.write_text(defused(text).as_bytes(), out),
            _ if self.is_for_excel => self.write_text(defused(&value.to_string()).as_bytes(), out),
            _ => self.write_text(value.to_string().as_bytes(), out),
        }
    }

    /// Spaces at either end are quoted too, as readers drop them otherwise.
    #[inline(always)]
    fn write_text(&self, text: &[u8], out: &mut Vec<u8>) {
        let marks = |block: u8x16| {
            let is = |mark| block.simd_eq(u8x16::splat(mark));
            is(self.delimiter) | is(b'"') | is(b'\n') | is(b'\r')
        };
        let ends = text.first().zip(text.last());
        let is_padded = ends.is_some_and(|(first, last)| *first.min(last) <= b' ') && text.trim_ascii() != text;
        if is_padded || !short::append_unless(marks, [], text, out) {
            write_quoted(text, out);
        }
    }

    /// Writes a row of `width` cells, each by `write_cell`.
    #[inline]
    pub fn write_row(&self, width: usize, out: &mut Vec<u8>, mut write_cell: impl FnMut(usize, &mut Vec<u8>)) {
        let start = out.len();
        for place in 0..width {
            write_cell(place, out);
            out.push(self.delimiter);
        }
        if out.len() - start == width {
            out.splice(start..start, EMPTY_CELL.iter().copied());
        }
        out.truncate(out.len() - width.min(1));
        out.push(b'\n');
    }

    pub fn write_header<'c>(&self, columns: impl IntoIterator<Item = &'c Vec<String>>, out: &mut Vec<u8>) {
        let names = names_of(columns);
        out.extend(BYTE_ORDER_MARK.bytes().filter(|_| self.is_for_excel));
        self.write_row(names.len(), out, |place, out| self.write_cell(Value::Text(&names[place]), out));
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

#[inline(never)]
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
