//! Joins the rows of several encoders into one table under one header.

use std::io::{self, BufRead, Write};

use pipewright_record::Fault;

use super::flatten::{Columns, RowEncoder, place_among};
use super::style::Style;

pub(crate) struct TableWriter {
    style: Style,
    columns: Columns,
    /// How many columns the header has, once it is written.
    header_width: Option<usize>,
}

impl TableWriter {
    pub fn new(style: Style) -> TableWriter {
        TableWriter { style, columns: Columns::new(), header_width: None }
    }

    /// Where an encoder's columns are in the table, which gains those that it lacks.
    pub fn places_of(&mut self, columns: &Columns) -> Result<Vec<usize>, Fault> {
        columns.iter().map(|path| place_among(&mut self.columns, path)).collect()
    }

    pub fn commit(
        &mut self,
        encoder: &mut RowEncoder,
        places: &[usize],
        mut rows: &[u8],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if self.header_width.is_none() {
            self.header_width = Some(self.columns.len());
            out.write_all(&self.header(&self.columns))?;
        }
        let fits = encoder.is_even() && places.iter().copied().eq(0..self.columns.len());
        encoder.follow(&self.columns);
        if fits { out.write_all(rows) } else { self.rearrange(&mut rows, places, out) }
    }

    /// Writes a header that has no rows under it.
    pub fn write_header(&self, columns: &[Vec<String>], out: &mut dyn Write) -> io::Result<()> {
        if columns.is_empty() { Ok(()) } else { out.write_all(&self.header(columns)) }
    }

    pub fn has_late_columns(&self) -> bool {
        self.header_width.is_some_and(|width| width < self.columns.len())
    }

    /// Copies the table, with the late columns in its header and in every row.
    pub fn widen(&self, old: &mut dyn BufRead, new: &mut dyn Write) -> io::Result<()> {
        read_row(old, &mut Vec::new())?;
        new.write_all(&self.header(&self.columns))?;
        self.rearrange(old, &(0..self.columns.len()).collect::<Vec<_>>(), new)
    }

    fn header<'c>(&self, columns: impl IntoIterator<Item = &'c Vec<String>>) -> Vec<u8> {
        let mut header = Vec::new();
        self.style.write_header(columns, &mut header);
        header
    }

    /// Copies rows, with each cell moved to its place and an empty one in every other column.
    fn rearrange(&self, rows: &mut dyn BufRead, places: &[usize], out: &mut dyn Write) -> io::Result<()> {
        let (mut row, mut pending) = (Vec::new(), Vec::new());
        while read_row(rows, &mut row)? {
            let mut cells = vec![&[][..]; self.columns.len()];
            self.style.cells(&row).zip(places).for_each(|(cell, place)| cells[*place] = cell);
            self.style.write_row(&cells, &mut pending, |cell, pen| pen.bytes(cell));
            if pending.len() > 256 << 10 {
                out.write_all(&pending)?;
                pending.clear();
            }
        }
        out.write_all(&pending)
    }
}

/// Reads a row without its line end. In our own output every quote has its pair, so counting them is enough.
fn read_row(rows: &mut dyn BufRead, row: &mut Vec<u8>) -> io::Result<bool> {
    row.clear();
    let mut quotes = 0;
    loop {
        let start = row.len();
        if rows.read_until(b'\n', row)? == 0 {
            return Ok(false);
        }
        quotes += memchr::memchr_iter(b'"', &row[start..]).count();
        if quotes.is_multiple_of(2) {
            row.pop();
            return Ok(true);
        }
    }
}
