//! Spots totals, footnotes and units. They are never left out unasked, since a record can look like any of them.

use pipewright_record::{Diagnostic, Fault, Record, Value, excerpt};

use super::head::is_figure;

/// How many rows at the end are judged.
pub(crate) const MOST_FOOT_ROWS: usize = 12;
const TOTAL_WORDS: [&str; 14] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "totaal",
    "totale",
    "totalt",
    "summa",
    "suma",
    "合計",
];

/// Rows that a setting would leave out.
pub(crate) struct Stray {
    pub setting: &'static str,
    /// The value of the setting that does so.
    pub rows: usize,
    pub message: String,
    /// Whether one of them calls itself a total. Taken for a record, it would double every sum.
    pub has_total: bool,
}

impl Stray {
    fn help(&self) -> String {
        format!("Set `{}` to {} to leave that out, or to 0 if every row is a record.", self.setting, self.rows)
    }

    pub fn warning(&self) -> (&'static str, Diagnostic) {
        (self.setting, Diagnostic::warning("stray-rows", &self.message).help(self.help()))
    }

    pub fn fault(&self) -> Fault {
        Fault::new(&self.message).error("Row of totals").resolution(self.help()).setting(self.setting).fatal()
    }
}

/// What most rows of a table are like.
pub(crate) struct Usual {
    place: String,
    rows: usize,
    filled: usize,
    /// For each column, how many cells have something, and how many of them a figure.
    columns: Vec<(usize, usize)>,
}

fn has_figure(value: &Value) -> bool {
    match value {
        Value::Text(text) => is_figure(text),
        other => !matches!(other, Value::Null | Value::Bool(_)),
    }
}

fn filled<'a>(record: Record<'a>) -> impl Iterator<Item = &'a Value<'a>> + Clone {
    record.values.iter().filter(|value| !value.is_null())
}

/// What follows each word for a total that a label starts with.
fn after_total_words(label: &str) -> impl Iterator<Item = &str> {
    TOTAL_WORDS.iter().filter_map(move |word| label.strip_prefix(word))
}

impl Usual {
    /// Whether it is worth finding out what the other rows are like.
    pub fn may_be_total(row: Record) -> bool {
        matches!(filled(row).next(), Some(Value::Text(label)) if after_total_words(&label.to_lowercase()).next().is_some())
    }

    pub fn of(place: String, records: &[Record]) -> Usual {
        let mut columns = vec![(0, 0); records.iter().map(|record| record.values.len()).max().unwrap_or(0)];
        for record in records {
            for (value, (cells, figures)) in record.values.iter().zip(&mut columns) {
                *cells += usize::from(!value.is_null());
                *figures += usize::from(has_figure(value));
            }
        }
        let mut widths: Vec<usize> = records.iter().map(|record| filled(*record).count()).collect();
        widths.sort_unstable();
        Usual { place, rows: records.len(), filled: widths.get(widths.len() / 2).copied().unwrap_or(0), columns }
    }

    fn holds_figures(&self, column: usize) -> bool {
        self.columns.get(column).is_some_and(|(cells, figures)| *figures >= 2 && figures * 3 >= cells * 2)
    }

    /// The first row, if it has no figures, and words above columns that have nothing else.
    pub fn units(&self, first: Record) -> Option<Stray> {
        let is_unit = |(column, value): (usize, &Value)| {
            matches!(value, Value::Text(text) if !crate::typed::means_no_value(text))
                && self.holds_figures(column)
                && self.columns[column].0 - self.columns[column].1 <= 1 + self.rows / 10 + usize::from(column == 0)
        };
        (!filled(first).any(has_figure) && first.values.iter().enumerate().any(is_unit)).then(|| {
            let message =
                format!("{}: the first row, `{}`, looks like units and not a record", self.place, shown(first));
            Stray { setting: "skip_first", rows: 1, message, has_total: false }
        })
    }

    /// The totals and notes among the last rows that are kept.
    pub fn foot(&self, last: &[Record], left_out: usize) -> Option<Stray> {
        let count = last.iter().rev().take_while(|row| self.is_total(**row) || self.is_note(**row)).count();
        let first = *last.get(last.len() - count).filter(|_| count < self.rows)?;
        let message = match count {
            1 if self.is_total(first) => {
                format!("the last row, `{}`, looks like totals and not a record", shown(first))
            }
            1 => format!("the last row, `{}`, looks like a note and not a record", shown(first)),
            _ => {
                format!("the last {count} rows, from `{}` on, look like totals or notes and not records", shown(first))
            }
        };
        let is_labelled = |row: &Record| filled(*row).next().is_some_and(|label| !has_figure(label));
        let has_total = last[last.len() - count..].iter().any(|row| self.is_total(*row) && is_labelled(row));
        let message = format!("{}: {message}", self.place);
        Some(Stray { setting: "skip_last", rows: left_out + count, message, has_total })
    }

    fn is_total(&self, row: Record) -> bool {
        let Some(column) = row.values.iter().position(|value| !value.is_null()) else { return false };
        let has_gaps = filled(row).count() < self.filled;
        match row.values[column] {
            Value::Text(label) if !is_figure(label) => {
                let is_label = |rest: &str| {
                    rest.trim_matches([':', ' ', '.']).is_empty()
                        || rest.starts_with([' ', ':']) && (has_gaps || self.holds_figures(column))
                };
                after_total_words(&label.to_lowercase()).any(is_label) && filled(row).any(has_figure)
            }
            // Sums without a label, under a first column that every other row fills.
            _ => {
                column > 0
                    && has_gaps
                    && self.rows > 3
                    && self.columns[0].0 + 1 >= self.rows
                    && filled(row).all(has_figure)
            }
        }
    }

    fn is_note(&self, row: Record) -> bool {
        let Some(first @ Value::Text(text)) = filled(row).next().filter(|first| !has_figure(first)) else {
            return false;
        };
        // A note in merged cells stands in each of them.
        let is_alone = filled(row).all(|value| value == first);
        let is_sentence = text.split(' ').count() > 2 || text.starts_with(['*', '#']) || text.contains(": ");
        let is_misplaced =
            row.values.iter().enumerate().any(|(column, value)| !value.is_null() && self.holds_figures(column));
        let is_sparse = filled(row).count() * 2 <= self.filled && !filled(row).any(has_figure);
        self.filled >= 2 && (is_alone && (is_sentence || self.filled > 3) || (is_alone || is_sparse) && is_misplaced)
    }
}

fn shown(row: Record) -> String {
    let mut cells: Vec<String> =
        filled(row).take(20).map(|value| value.to_plain(&Default::default()).to_string()).collect();
    cells.dedup();
    excerpt(&cells.join(", "))
}
