//! Works out a table's delimiter from its first rows.

use std::cmp::Reverse;
use std::ops::Range;

use pipewright_record::Arena;

use super::dialect::Dialect;
use crate::ReadOptions;
use crate::table::{Head, Header, Row, commonest};
use crate::text::{Cutter, Position, RecordText};

/// In order of trust where they fit equally well: a comma is the likeliest to be part of a value.
const DELIMITERS: [u8; 4] = [b'\t', b';', b'|', b','];

/// The first rows that are not blank, as one delimiter splits them.
pub(super) struct Layout<'a> {
    pub dialect: Dialect,
    pub spans: Vec<Range<usize>>,
    pub head: Head<'a>,
}

impl<'a> Layout<'a> {
    pub fn of(head: &'a [u8], at_end: bool, delimiter: Option<u8>, options: &ReadOptions, arena: &'a Arena) -> Self {
        let split_by =
            |delimiter| Layout::split(head, at_end, Dialect { delimiter, trim: options.trim }, options, arena);
        if let Some(delimiter) = delimiter {
            return split_by(delimiter);
        }
        let has_columns = |layout: &Layout| {
            let (Header::At(row) | Header::InDoubt(row)) = layout.head.header;
            layout.head.rows.get(row).is_some_and(|row| row.cells.len() > 1)
        };
        let layouts = DELIMITERS.into_iter().filter(|delimiter| head.contains(delimiter)).map(split_by);
        let rank = |layout: &Layout| Reverse((layout.head.row_naming(options).is_some(), layout.fit()));
        let best = layouts.filter(has_columns).min_by_key(rank);
        let names_columns = |layout: &Layout| layout.head.row_naming(options).is_some();
        match best {
            Some(best) if options.columns.len() != 1 || names_columns(&best) => best,
            Some(best) => Some(split_by(b',')).filter(names_columns).unwrap_or(best),
            None => split_by(b','),
        }
    }

    fn split(head: &'a [u8], at_end: bool, mut dialect: Dialect, options: &ReadOptions, arena: &'a Arena) -> Self {
        // Whatever is wrong with these rows is reported when they are read as records.
        let mut spans = Vec::new();
        let _ = dialect.cut(head, at_end, &mut spans);
        let mut last_end = 0;
        let row = |span: Range<usize>| {
            let (text, mut cells) = (arena.text(&String::from_utf8_lossy(&head[span.clone()])), Vec::new());
            let _ = dialect.split(RecordText { text, onward: text.as_bytes() }, arena, |cell| cells.push(cell.trim()));
            let gap = &head[std::mem::replace(&mut last_end, span.end)..span.start];
            Row { cells, after_blank: Position::START.after(gap).line > 2 }
        };
        let head = Head::of(spans.iter().cloned().map(row).collect(), dialect.delimiter != b',', options);
        Layout { dialect, spans, head }
    }

    /// The true delimiter splits every row from the header on, and into as many cells.
    fn fit(&self) -> (isize, usize, usize) {
        let widths = self.head.judged().iter().map(|row| row.cells.len()).skip_while(|width| *width < 2);
        let (rows, width) = commonest(widths.clone());
        (widths.map(|width| if width > 1 { 1 } else { -1 }).sum(), rows, width)
    }
}
