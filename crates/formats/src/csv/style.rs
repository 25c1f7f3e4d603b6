//! How cells and rows are spelt in output.

use pipewright_record::Value;

use crate::names::make_distinct;

/// Tells a row of nulls from a blank line, which readers skip.
const EMPTY_CELL: &[u8] = b"\"\"";

#[derive(Clone)]
pub(crate) struct Style {
    pub delimiter: u8,
    needs_quotes: [bool; 256],
}

impl Style {
    pub fn new(delimiter: u8) -> Style {
        Style {
            delimiter,
            needs_quotes: std::array::from_fn(|byte| [delimiter, b'"', b'\n', b'\r'].contains(&(byte as u8))),
        }
    }

    #[inline]
    pub fn write_cell(&self, value: Value, out: &mut Vec<u8>) {
        match value {
            Value::Text(text) => self.write_text(text.as_bytes(), out),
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

    /// Where the key `a.b` and the nested `a.b` meet, the later one is `a.b_2`.
    pub fn write_header<'c>(&self, columns: impl IntoIterator<Item = &'c Vec<String>>, out: &mut Vec<u8>) {
        let flat: Vec<String> = columns.into_iter().map(|keys| keys.join(".")).collect();
        let names = make_distinct(&flat.iter().map(String::as_str).collect::<Vec<_>>());
        self.write_row(names.len(), out, |place, out| self.write_text(names[place].as_bytes(), out));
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
