//! Finds the columns of a sheet, and how wide each must be, while its records pass.

use pipewright_record::{Fault, Record, Value, excerpt};

use crate::csv::flatten::{Columns, Flattener, place_among};

const MOST_CHARACTERS: usize = 32_767;
const WIDEST_COLUMN: usize = 60;

/// Those of all the records that one encoder has had.
#[derive(Default)]
pub(crate) struct Gauge {
    flattener: Flattener,
    widths: Vec<usize>,
    spelt: Vec<u8>,
}

impl Gauge {
    /// A record that is refused adds nothing.
    pub fn measure(&mut self, record: Record) -> Result<(), Fault> {
        check_cells(record, &mut self.spelt)?;
        let cells = self.flattener.cells(record, Vec::new())?;
        self.widths.resize(cells.len(), 0);
        for (width, cell) in self.widths.iter_mut().zip(&cells).filter(|(width, _)| **width < WIDEST_COLUMN) {
            let text = plain(cell, &mut self.spelt);
            if text.len() > *width {
                *width = width_of(&String::from_utf8_lossy(text)).max(*width);
            }
        }
        Ok(())
    }
}

/// The value as plain text, spelt in the buffer unless it is text already.
#[inline]
pub(super) fn plain<'t>(value: &Value<'t>, buffer: &'t mut Vec<u8>) -> &'t [u8] {
    if let Value::Text(text) | Value::Digits(text) = *value {
        return text.as_bytes();
    }
    buffer.clear();
    value.write_plain(buffer);
    buffer
}

fn check_cells(record: Record, buffer: &mut Vec<u8>) -> Result<(), Fault> {
    let is_long = |text: &[u8]| {
        text.len() > MOST_CHARACTERS && String::from_utf8_lossy(text).encode_utf16().count() > MOST_CHARACTERS
    };
    record.values.iter().enumerate().try_for_each(|(slot, value)| match value {
        Value::Record(inner) => check_cells(**inner, buffer),
        Value::Text(_) | Value::Digits(_) | Value::List(_) if is_long(plain(value, buffer)) => {
            let key = excerpt(record.shape.key(slot));
            let fault = Fault::new(format!("`{key}` has over 32,767 characters, which is Excel's limit for a cell"));
            Err(fault.error("Cell too long").resolution("Shorten the field or leave it out, or write CSV."))
        }
        _ => Ok(()),
    })
}

pub(super) fn width_of(text: &str) -> usize {
    // From here on come the scripts of East Asia, whose characters are twice as wide.
    let widths = text.chars().take(WIDEST_COLUMN).map(|letter| 1 + usize::from(letter >= '\u{2e80}'));
    widths.sum::<usize>().min(WIDEST_COLUMN)
}

/// Those of all the records that have been committed.
#[derive(Default)]
pub(crate) struct Widths {
    pub(super) columns: Columns,
    pub(super) widths: Vec<usize>,
}

impl Widths {
    pub fn of_header(columns: &[Vec<String>]) -> Widths {
        Widths { columns: columns.iter().cloned().collect(), widths: vec![0; columns.len()] }
    }

    pub fn absorb(&mut self, gauge: &Gauge) -> Result<(), Fault> {
        for (path, width) in gauge.flattener.columns().iter().zip(&gauge.widths) {
            let place = place_among(&mut self.columns, path)?;
            self.widths.resize(self.columns.len(), 0);
            self.widths[place] = self.widths[place].max(*width);
        }
        Ok(())
    }
}
