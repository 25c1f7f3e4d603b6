//! Finds the header among the first rows of a table.

use std::cmp::Reverse;

use hashbrown::HashMap;
use pipewright_record::{Diagnostic, Fault};

use crate::ReadOptions;
use crate::names::are_alike;
use crate::piece::Warnings;

pub(crate) const JUDGED_ROWS: usize = 200;
const MOST_ROWS_ABOVE_HEADER: usize = 30;

pub(crate) struct Row<'a> {
    pub cells: Vec<&'a str>,
    pub after_blank: bool,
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
pub(super) fn is_figure(cell: &str) -> bool {
    cell.contains(|letter: char| letter.is_ascii_digit())
        && !cell.contains(|letter: char| letter.is_alphabetic() && !"TZeE".contains(letter))
        && !cell.starts_with(char::is_alphabetic)
}

/// The first rows that are not blank.
pub(crate) struct Head<'a> {
    pub rows: Vec<Row<'a>>,
    pub header: Header,
    /// Whether a setting says where the header is.
    is_given: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Header {
    At(usize),
    /// Either the first row or this one.
    InDoubt(usize),
}

impl<'a> Head<'a> {
    /// `may_be_unsplit` is for rows that were split at a character which values often hold.
    pub fn of(rows: Vec<Row<'a>>, may_be_unsplit: bool, options: &ReadOptions) -> Self {
        let mut head = Head { rows, header: Header::At(0), is_given: options.header_row.is_some() };
        if !head.is_given {
            head.header = head.header_by_form(may_be_unsplit);
            let is_named = |row: usize| head.rows.get(row).is_some_and(|row| names_all(row, options));
            if !matches!(head.header, Header::At(row) if is_named(row)) {
                head.header = head.row_naming(options).map_or(head.header, Header::At);
            }
        }
        head
    }

    /// The header's place among the rows, unless it is in doubt. `locate` gives a row's number, counted in `unit`s, and
    /// its text.
    pub fn settle(
        &self,
        place: &str,
        unit: &str,
        locate: impl Fn(usize) -> (u64, String),
        warnings: &mut Warnings,
    ) -> Result<usize, Fault> {
        let (Header::At(row) | Header::InDoubt(row)) = self.header;
        let [(first_number, first), (number, this)] = [0, row].map(locate);
        if self.header != Header::At(row) {
            let reason =
                format!("{place}: the header may be {unit} {first_number} (`{first}`) or {unit} {number} (`{this}`)");
            let fault =
                Fault::new(reason).resolution(format!("Set `header_row` to the {unit} that names the columns."));
            return Err(fault.error("Ambiguous header").setting("header_row").fatal());
        }
        if row > 0 {
            let message =
                format!("{place}: the header is taken to be {unit} {number}, so `{first}` above it is left out");
            let help = format!("Set `header_row` to {number} to confirm it, or to the {unit} that names the columns.");
            warnings.push(("header_row", Diagnostic::warning("rows-above-header", message).help(help)));
        }
        if !self.is_given && self.rows[row].cells.iter().all(|cell| cell.is_empty() || is_figure(cell)) {
            let fault = Fault::new(format!("{place}: {unit} {number} (`{this}`) looks like a record and not a header"));
            let help =
                format!("Set `header_row` to 0 if no {unit} names the columns, or to {number} if that one does.");
            return Err(fault.resolution(help).error("Ambiguous header").setting("header_row").fatal());
        }
        Ok(row)
    }

    pub fn judged(&self) -> &[Row<'a>] {
        &self.rows[..self.rows.len().min(JUDGED_ROWS)]
    }

    /// The first row that has every declared column.
    pub fn row_naming(&self, options: &ReadOptions) -> Option<usize> {
        let is_header = |row: &Row| !options.columns.is_empty() && names_all(row, options);
        self.rows.iter().take(MOST_ROWS_ABOVE_HEADER).position(is_header)
    }

    fn header_by_form(&self, may_be_unsplit: bool) -> Header {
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
        // Notes that are strewn over several cells can reach as far as the table does.
        let words = rows
            .iter()
            .enumerate()
            .take(MOST_ROWS_ABOVE_HEADER)
            .skip(first_wide)
            .take_while(|(_, row)| row.has_only_names());
        if let Some((place, fullest)) = words.min_by_key(|(_, row)| Reverse(row.filled()))
            && fullest.filled() >= row.filled() * 2
            && self.heads_figures(place)
        {
            return Header::At(place);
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
        let can_be_one_column = rows[0].cells.len() == 1 && may_be_unsplit;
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
pub(crate) fn commonest(widths: impl Iterator<Item = usize> + Clone) -> (usize, usize) {
    let mut widths = widths.filter(|width| *width > 1);
    let mut counts = HashMap::new();
    widths.clone().for_each(|width| *counts.entry(width).or_insert(0) += 1);
    let repeated = counts.into_iter().map(|(width, count)| (count, width)).max().filter(|(count, _)| *count > 1);
    repeated.or(widths.next().map(|width| (1, width))).unwrap_or((0, 0))
}
