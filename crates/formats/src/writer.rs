//! Writes records: any number of encoders turn them into bytes, and one writer takes the bytes in order.

use std::io;

use pipewright_record::{Fault, Record, json};

use crate::csv::flatten::RowEncoder;
use crate::csv::write::TableWriter;
use crate::staged::{Staged, unwritable};
use crate::{OutputFormat, Target};

/// Goes before each record of a JSON array. For the first, the writer turns it into `[` and a line end.
const BEFORE_ITEM: &[u8] = b",\n";

fn delimiter_of(format: OutputFormat) -> Option<u8> {
    match format {
        OutputFormat::Csv => Some(b','),
        OutputFormat::Tsv => Some(b'\t'),
        OutputFormat::Json | OutputFormat::Jsonl => None,
    }
}

/// Holds the bytes of records until they are committed.
pub struct Encoder {
    format: OutputFormat,
    rows: Option<RowEncoder>,
    bytes: Vec<u8>,
}

impl Encoder {
    pub fn new(format: OutputFormat) -> Encoder {
        Encoder { format, rows: delimiter_of(format).map(RowEncoder::new), bytes: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, record: Record) -> Result<(), Fault> {
        match &mut self.rows {
            Some(rows) => return rows.push(record, &mut self.bytes),
            None if self.format == OutputFormat::Json => {
                self.bytes.extend_from_slice(BEFORE_ITEM);
                json::write_record(record, &mut self.bytes);
            }
            None => {
                json::write_record(record, &mut self.bytes);
                self.bytes.push(b'\n');
            }
        }
        Ok(())
    }

    /// The text of a record, to show instead of committing it. In a table, one that brings new columns has the header.
    pub fn show(&mut self, record: Record) -> Result<String, Fault> {
        let Some(rows) = &mut self.rows else { return Ok(format!("{record}\n")) };
        let (width, mut row, mut text) = (rows.columns().len(), Vec::new(), Vec::new());
        rows.push(record, &mut row)?;
        if rows.columns().len() > width {
            rows.style.write_header(rows.columns(), &mut text);
        }
        text.extend(row);
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// Forgets the records so far, where there is no writer to take them.
    pub fn discard(&mut self) {
        self.bytes.clear();
    }
}

pub struct Writer {
    name: String,
    format: OutputFormat,
    staged: Staged,
    table: Option<TableWriter>,
    is_empty: bool,
}

impl Writer {
    /// `name` is the target as messages call it. A file is left as it is until [`Writer::publish`].
    pub fn create(name: &str, target: &Target, format: OutputFormat) -> Result<Writer, Fault> {
        let table = delimiter_of(format).map(TableWriter::new);
        let staged = Staged::open(target, table.is_some()).map_err(|error| unwritable(name, &error))?;
        Ok(Writer { name: name.into(), format, staged, table, is_empty: true })
    }

    /// Whether no record has been committed.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Takes the records that an encoder of the same format holds.
    pub fn commit(&mut self, encoder: &mut Encoder) -> Result<(), Fault> {
        if encoder.bytes.is_empty() {
            return Ok(());
        }
        if std::mem::take(&mut self.is_empty) && self.format == OutputFormat::Json {
            encoder.bytes[0] = b'[';
        }
        let written = match self.table.as_mut().zip(encoder.rows.as_mut()) {
            Some((table, rows)) => {
                let places = table.places_of(rows.columns())?;
                table.commit(rows, &places, &encoder.bytes, self.staged.out())
            }
            None => self.staged.out().write_all(&encoder.bytes),
        };
        encoder.discard();
        written.map_err(|error| unwritable(&self.name, &error))
    }

    /// Completes the output. A table without records gets `expected_columns`, each a path of keys, as its header.
    pub fn finish(&mut self, expected_columns: &[Vec<String>]) -> Result<(), Fault> {
        self.complete(expected_columns).map_err(|error| unwritable(&self.name, &error))
    }

    fn complete(&mut self, expected_columns: &[Vec<String>]) -> io::Result<()> {
        match &mut self.table {
            Some(table) if self.is_empty => table.write_header(expected_columns, self.staged.out())?,
            Some(table) if table.has_late_columns() => self.staged.rewrite(|old, new| table.widen(old, new))?,
            None if self.format == OutputFormat::Json => {
                self.staged.out().write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
            }
            _ => {}
        }
        self.staged.settle()
    }

    pub fn publish(self) -> Result<(), Fault> {
        self.staged.publish().map_err(|error| unwritable(&self.name, &error))
    }
}
