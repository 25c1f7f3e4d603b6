//! Works out a table's delimiter and header from its first rows.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;
use pipewright_record::Arena;

use super::dialect::Dialect;
use crate::ReadOptions;
use crate::names::are_alike;
use crate::text::{Cutter, Position, RecordText};

/// In order of trust where they fit equally well: a comma is the likeliest to be part of a value.
const DELIMITERS: [u8; 4] = [b'\t', b';', b'|', b','];
const JUDGED_ROWS: usize = 200;
const MOST_ROWS_ABOVE_HEADER: usize = 30;

pub(super) struct Row<'a> {
    pub span: Range<usize>,
    pub cells: Vec<&'a str>,
    after_blank: bool,
}

impl Row<'_> {
    /// How many cells there are up to the last that has something.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn has_only_names(&self) -> bool {
        !self.cells.iter().any(|cell| is_figure(cell))
    }
}

/// Whether a cell looks like a number, a date or a time, and so not like a column's name.
fn is_figure(cell: &str) -> bool {
    cell.contains(|letter: char| letter.is_ascii_digit())
        && !cell.contains(|letter: char| letter.is_alphabetic() && !"TZeE".contains(letter))
        && !cell.starts_with(char::is_alphabetic)
}

/// The first rows that are not blank, as one delimiter splits them.
pub(super) struct Layout<'a> {
    pub dialect: Dialect,
    pub rows: Vec<Row<'a>>,
    pub header: Header,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Header {
    At(usize),
    /// Either the first row or this one.
    InDoubt(usize),
}

impl<'a> Layout<'a> {
    pub fn of(head: &'a [u8], at_end: bool, delimiter: Option<u8>, options: &ReadOptions, arena: &'a Arena) -> Self {
        let split_by =
            |delimiter| Layout::split(head, at_end, Dialect { delimiter, trim: options.trim }, options, arena);
        if let Some(delimiter) = delimiter {
            return split_by(delimiter);
        }
        let has_columns = |layout: &Layout| {
            let (Header::At(row) | Header::InDoubt(row)) = layout.header;
            layout.rows.get(row).is_some_and(|row| row.cells.len() > 1)
        };
        let layouts = DELIMITERS.into_iter().filter(|delimiter| head.contains(delimiter)).map(split_by);
        let rank = |layout: &Layout| Reverse((layout.row_naming(options).is_some(), layout.fit()));
        let best = layouts.filter(has_columns).min_by_key(rank);
        let names_columns = |layout: &Layout| layout.row_naming(options).is_some();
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
            Row { span, cells, after_blank: Position::START.after(gap).line > 2 }
        };
        let mut layout = Layout { dialect, rows: spans.into_iter().map(row).collect(), header: Header::At(0) };
        if options.header_row.is_none() {
            layout.header = layout.header_by_form();
            let is_named = |row: usize| layout.rows.get(row).is_some_and(|row| names_all(row, options));
            if !matches!(layout.header, Header::At(row) if is_named(row)) {
                layout.header = layout.row_naming(options).map_or(layout.header, Header::At);
            }
        }
        layout
    }

    fn judged(&self) -> &[Row<'a>] {
        &self.rows[..self.rows.len().min(JUDGED_ROWS)]
    }

    /// The first row that has every declared column.
    fn row_naming(&self, options: &ReadOptions) -> Option<usize> {
        let is_header = |row: &Row| !options.columns.is_empty() && names_all(row, options);
        self.rows.iter().take(MOST_ROWS_ABOVE_HEADER).position(is_header)
    }

    /// The true delimiter splits every row from the header on, and into as many cells.
    fn fit(&self) -> (isize, usize, usize) {
        let widths = self.judged().iter().map(|row| row.cells.len()).skip_while(|width| *width < 2);
        let (rows, width) = commonest(widths.clone());
        (widths.map(|width| if width > 1 { 1 } else { -1 }).sum(), rows, width)
    }

    fn header_by_form(&self) -> Header {
        let rows = self.judged();
        let (_, usual) = commonest(rows.iter().map(Row::extent));
        let wide = || rows.iter().enumerate().take(MOST_ROWS_ABOVE_HEADER).filter(|(_, row)| row.extent() >= usual);
        let Some((first_wide, row)) = wide().next() else { return Header::At(0) };
        // Export notes, such as `Exported,2026-03-31`, can be as wide as the table. A blank row ends them.
        let past_notes = wide().find(|(place, row)| row.after_blank && self.heads_figures(*place));
        if let Some((place, _)) = past_notes
            && !row.has_only_names()
            && !row.after_blank
            && rows[..place]
                .iter()
                .all(|note| note.filled() <= 2 && note.cells.first().is_none_or(|label| !is_figure(label)))
        {
            return Header::At(place);
        }
        let (above, below) = (&rows[..first_wide], &rows[first_wide + 1..]);
        let is_table = below.iter().filter(|row| row.cells.len() > 1).count() * 2 > below.len();
        if above.is_empty() || !is_table {
            return Header::At(0);
        }
        let are_titles = above.iter().all(|row| row.filled() <= 1);
        let are_comments = above.iter().all(|row| row.cells.first().is_some_and(|cell| cell.starts_with("# ")));
        if are_comments || row.after_blank && (are_titles || row.has_only_names()) || self.heads_figures(first_wide) {
            return Header::At(first_wide);
        }
        let has_blank_names = rows[0].filled() > 1 && rows[0].cells.len() >= usual;
        if has_blank_names || !row.has_only_names() && (!are_titles || rows[0].cells.len() == 1 && usual == 2) {
            return Header::At(0);
        }
        // Under a lone name, `red|green|blue` may well be a value.
        let can_be_one_column = rows[0].cells.len() == 1 && self.dialect.delimiter != b',';
        if are_titles && usual > 2 && row.has_only_names() && !can_be_one_column {
            return Header::At(first_wide);
        }
        Header::InDoubt(first_wide)
    }

    /// Whether a row has only names, one of them over a column of figures.
    fn heads_figures(&self, place: usize) -> bool {
        let rows = self.judged();
        let is_over_figures = |(column, name): (usize, &&str)| {
            let below =
                rows[place + 1..].iter().filter_map(|row| row.cells.get(column)).filter(|cell| !cell.is_empty());
            !name.is_empty() && below.clone().filter(|cell| is_figure(cell)).count() * 2 > below.count()
        };
        rows[place].has_only_names() && rows[place].cells.iter().enumerate().any(is_over_figures)
    }
}

fn names_all(row: &Row, options: &ReadOptions) -> bool {
    options.columns.keys().all(|name| row.cells.iter().any(|cell| are_alike(cell, name)))
}

/// How often the commonest width above 1 occurs, and that width. Of widths that occur once, the first counts.
fn commonest(widths: impl Iterator<Item = usize> + Clone) -> (usize, usize) {
    let mut widths = widths.filter(|width| *width > 1);
    let mut counts = HashMap::new();
    widths.clone().for_each(|width| *counts.entry(width).or_insert(0) += 1);
    let repeated = counts.into_iter().map(|(width, count)| (count, width)).max().filter(|(count, _)| *count > 1);
    repeated.or(widths.next().map(|width| (1, width))).unwrap_or((0, 0))
}
