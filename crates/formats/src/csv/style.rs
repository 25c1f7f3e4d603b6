//! How cells and rows are spelt in output.

use pipewright_record::Value;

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
    needs_quotes: [bool; 256],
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
        let needs_quotes = std::array::from_fn(|byte| [delimiter, b'"', b'\n', b'\r'].contains(&(byte as u8)));
        Some(Style { delimiter, needs_quotes, is_for_excel: format == OutputFormat::ExcelCsv })
    }

    #[inline]
    pub fn write_cell(&self, value: Value, out: &mut Vec<u8>) {
        match value {
            Value::Text(text) if self.is_for_excel => self.write_text(defused(text).as_bytes(), out),
            Value::Text(text) => self.write_text(text.as_bytes(), out),
            Value::List(_) | Value::Record(_) if self.is_for_excel => {
                self.write_text(defused(&value.to_string()).as_bytes(), out)
            }
            Value::List(_) | Value::Record(_) => {
                let start = out.len();
                value.write_plain(out);
                self.write_text(&out.split_off(start), out);
            }
            _ => value.write_plain(out),
        }
    }

    /// Spaces at either end are quoted too, as readers drop them otherwise.
    #[inline]
    fn write_text(&self, text: &[u8], out: &mut Vec<u8>) {
        let has_mark = text.iter().fold(false, |found, byte| found | self.needs_quotes[usize::from(*byte)]);
        if !has_mark && text.trim_ascii().len() == text.len() {
            return out.extend_from_slice(text);
        }
        out.push(b'"');
        let mut start = 0;
        for quote in memchr::memchr_iter(b'"', text) {
            out.extend_from_slice(&text[start..=quote]);
            start = quote;
        }
        out.extend_from_slice(&text[start..]);
        out.push(b'"');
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
