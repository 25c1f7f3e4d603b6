//! Where rows and cells end.
//!
//! The CSV libraries read `"abc,"def"` as `abc,def"` without complaint, which hides an unclosed quote, and they copy
//! every cell. So the rules are here, once for the cutter and the parser, and tests hold them against the `csv` crate.

use std::ops::Range;

use bumpalo::collections::String as ArenaString;
use pipewright_record::{Arena, Fault};

use crate::text::{Cutter, Flaw, Marks, RecordText, shown};

const MEND_QUOTE: &str = "Close the quote, and double any quote inside a quoted cell.";

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub trim: bool,
}

impl Dialect {
    /// Gives each cell of a row, without its quotes.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn split<'a>(self, row: RecordText<'a>, arena: &'a Arena, mut cell: impl FnMut(&'a str)) -> Result<(), Flaw> {
        assert!(self.delimiter.is_ascii());
        let (text, bytes) = (row.text, row.text.as_bytes());
        // SAFETY: each range below starts at 0 or after a mark, and ends at the end or at a later mark, and marks are
        // ASCII. Testing both ends for character boundaries took a tenth of the time of reading.
        let part = |range: Range<usize>| unsafe { text.get_unchecked(range) };
        let mut marks = Marks::new(row.onward, 0, bytes.len(), [self.delimiter, b'"']);
        let mut start = 0;
        while let Some(mut end) = marks.next() {
            if bytes[end] != b'"' {
                cell(self.trimmed(part(start..end)));
            } else {
                let close = if end == start { marks.find(|at| bytes[*at] == b'"') } else { None };
                let content;
                (content, end) = match close {
                    Some(close) if bytes.get(close + 1).is_none_or(|next| *next == self.delimiter) => {
                        marks.next();
                        (part(start + 1..close), close + 1)
                    }
                    _ => {
                        let (content, end) = self.with_quote(row, start, end, arena)?;
                        marks = Marks::new(row.onward, bytes.len().min(end + 1), bytes.len(), [self.delimiter, b'"']);
                        (content, end)
                    }
                };
                cell(content);
                if end == bytes.len() {
                    return Ok(());
                }
            }
            start = end + 1;
        }
        cell(self.trimmed(part(start..bytes.len())));
        Ok(())
    }

    /// The content and the end of the cell that starts at `start`, and has its first quote at `quote`.
    #[cold]
    fn with_quote<'a>(
        self,
        row: RecordText<'a>,
        start: usize,
        quote: usize,
        arena: &'a Arena,
    ) -> Result<(&'a str, usize), Flaw> {
        let bytes = row.text.as_bytes();
        let mut marks = Marks::new(row.onward, quote + 1, bytes.len(), [self.delimiter, b'"']);
        let close = if self.opens_cell(&bytes[start..quote]) { closing_quote(bytes, &mut marks) } else { None };
        let end = marks.find(|at| bytes[*at] == self.delimiter).unwrap_or(bytes.len());
        Ok((self.unquoted(row.text, start..end, close.map(|close| quote..close), arena)?, end))
    }

    #[inline(always)]
    fn trimmed(self, cell: &str) -> &str {
        if matches!(cell.as_bytes(), [..=b' ', ..] | [.., ..=b' ']) { self.without_padding(cell) } else { cell }
    }

    #[cold]
    #[inline(never)]
    fn without_padding(self, cell: &str) -> &str {
        if self.trim { cell.trim_ascii() } else { cell }
    }

    /// Whether a quote that comes after this much of a row is the start of a quoted cell. Any other is a character.
    #[inline]
    fn opens_cell(self, before: &[u8]) -> bool {
        let is_padding = |byte: u8| self.trim && byte != self.delimiter && matches!(byte, b' ' | b'\t');
        before.iter().rfind(|byte| !is_padding(**byte)).is_none_or(|byte| *byte == self.delimiter)
    }

    fn unquoted<'a>(
        self,
        row: &'a str,
        cell: Range<usize>,
        quotes: Option<Range<usize>>,
        arena: &'a Arena,
    ) -> Result<&'a str, Flaw> {
        let Some(quotes) = quotes else { return Ok(self.trimmed(&row[cell])) };
        let inside = &row[quotes.start + 1..quotes.end];
        if row[quotes.end + 1..cell.end].trim_ascii().is_empty() {
            return Ok(undoubled(inside, arena));
        }
        // In `"Big" Joe` the quotes are part of the text. Where they hide a delimiter, one of them has lost its pair.
        let spans_lines = inside.contains(['\n', '\r']);
        if !spans_lines && !inside.as_bytes().contains(&self.delimiter) {
            return Ok(self.trimmed(&row[cell]));
        }
        let mut flaw = unclosed(row.as_bytes(), quotes.start, "is not closed where its cell ends");
        flaw.fault.fatal = spans_lines;
        Err(flaw)
    }

    /// Whether a row has only empty cells. A single `""` among them is how a record of nulls is written.
    #[inline]
    fn is_blank(self, row: &[u8]) -> bool {
        if row.iter().any(|byte| *byte != self.delimiter && *byte != b'"' && !byte.is_ascii_whitespace()) {
            return false;
        }
        let mut filled =
            row.split(|byte| *byte == self.delimiter).map(<[u8]>::trim_ascii).filter(|cell| !cell.is_empty());
        filled.clone().count() != 1 && filled.all(|cell| cell == b"\"\"")
    }
}

impl Cutter for Dialect {
    fn cut(&mut self, bytes: &[u8], at_end: bool, records: &mut Vec<Range<usize>>) -> Result<usize, Flaw> {
        let mut marks = Marks::new(bytes, 0, bytes.len(), [b'\n', b'\r', b'"']);
        let mut start = 0;
        while let Some(at) = marks.next() {
            if bytes[at] != b'"' {
                if !self.is_blank(&bytes[start..at]) {
                    records.push(start..at);
                }
                start = at + 1;
            } else if self.opens_cell(&bytes[start..at]) && closing_quote(bytes, &mut marks).is_none() && at_end {
                return Err(unclosed(bytes, at, "is never closed"));
            }
        }
        if at_end && !self.is_blank(&bytes[start..]) {
            records.push(start..bytes.len());
        }
        Ok(start)
    }

    fn advice_on_size(&self) -> &'static str {
        "Look in that row for a quote that is not closed."
    }
}

#[inline(always)]
fn closing_quote<const N: usize>(bytes: &[u8], marks: &mut Marks<N>) -> Option<usize> {
    loop {
        let at = marks.find(|at| bytes[*at] == b'"')?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        marks.next();
    }
}

fn undoubled<'a>(inside: &'a str, arena: &'a Arena) -> &'a str {
    let mut quotes = memchr::memchr_iter(b'"', inside.as_bytes()).step_by(2).peekable();
    if quotes.peek().is_none() {
        return inside;
    }
    let (mut text, mut start) = (ArenaString::with_capacity_in(inside.len(), arena.bump()), 0);
    for at in quotes {
        text.push_str(&inside[start..at]);
        start = at + 1;
    }
    text.push_str(&inside[start..]);
    text.into_bump_str()
}

#[cold]
fn unclosed(bytes: &[u8], at: usize, how: &str) -> Flaw {
    let fault = Fault::new(format!("the quote that opens `{}` {how}", shown(&bytes[at..])));
    Flaw::at(at, fault.error("Unclosed quote").resolution(MEND_QUOTE))
}
