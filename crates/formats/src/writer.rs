//! Writes records: any number of encoders turn them into bytes, and one writer takes the bytes in order.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use pipewright_record::codec::{Dictionary, Packer};
use pipewright_record::{Fault, Record, Value, json};

use crate::csv::flatten::RowEncoder;
use crate::csv::style::Style;
use crate::csv::write::TableWriter;
use crate::parquet::Layout;
use crate::sheet::write::{Gauge, Sheet, Widths, Workbook, check_rows};
use crate::spool::Spool;
use crate::staged::{Staged, unwritable};
use crate::xml::write::ElementEncoder;
use crate::{OutputFormat, Target, parquet};

/// Goes before each record of a JSON array. For the first, the writer turns it into `[` and a line end.
const BEFORE_ITEM: &[u8] = b",\n";

#[derive(Clone)]
pub struct WriteOptions {
    pub format: OutputFormat,
    /// Whether text is compressed with gzip.
    pub is_packed: bool,
    /// In XML, valid names for the element around all records and the one around each.
    pub root_element: String,
    pub record_element: String,
    pub sheet: String,
    /// The same for all writers of one workbook.
    pub workbook: Arc<Workbook>,
    /// Ends the long last part of writing a workbook or Parquet.
    pub is_cancelled: Arc<AtomicBool>,
    /// What a writer and its encoders share for records that wait on disk.
    pub dictionary: Arc<LazyLock<Dictionary>>,
}

impl From<OutputFormat> for WriteOptions {
    fn from(format: OutputFormat) -> Self {
        let [root_element, record_element, sheet] = ["records", "record", "Records"].map(String::from);
        let (workbook, is_cancelled, dictionary) = Default::default();
        WriteOptions {
            format,
            is_packed: false,
            root_element,
            record_element,
            sheet,
            workbook,
            is_cancelled,
            dictionary,
        }
    }
}

/// Holds the bytes of records until they are committed.
pub struct Encoder<'o> {
    form: Form<'o>,
    bytes: Vec<u8>,
    records: u64,
}

enum Form<'o> {
    Lines,
    Array,
    Rows(Box<RowEncoder>),
    Elements(ElementEncoder<'o>),
    Sheet(Packer<'o>, Gauge),
    /// With the layout of all the records that this encoder has had.
    Parquet(Packer<'o>, Layout),
}

impl<'o> Encoder<'o> {
    pub fn new(options: &'o WriteOptions) -> Self {
        let form = match (options.format, Style::of(options.format)) {
            (_, Some(style)) => Form::Rows(Box::new(RowEncoder::new(style))),
            (OutputFormat::Json, _) => Form::Array,
            (OutputFormat::Xml, _) => Form::Elements(ElementEncoder::new(&options.record_element)),
            (OutputFormat::Xlsx, _) => Form::Sheet(options.dictionary.packer(), Gauge::default()),
            (OutputFormat::Parquet, _) => Form::Parquet(options.dictionary.packer(), Layout::Null),
            _ => Form::Lines,
        };
        Encoder { form, bytes: Vec::new(), records: 0 }
    }

    #[inline]
    pub fn push(&mut self, record: Record) -> Result<(), Fault> {
        let out = &mut self.bytes;
        match &mut self.form {
            Form::Lines => {
                json::write_record(record, out);
                out.push(b'\n');
            }
            Form::Array => {
                out.extend_from_slice(BEFORE_ITEM);
                json::write_record(record, out);
            }
            Form::Rows(rows) => rows.push(record, out)?,
            Form::Elements(elements) => elements.push(record, out)?,
            Form::Sheet(packer, gauge) => gauge.measure(record).map(|()| packer.value(Value::Record(&record), out))?,
            Form::Parquet(packer, layout) => {
                layout.widen(&Value::Record(&record));
                packer.value(Value::Record(&record), out);
            }
        }
        self.records += 1;
        Ok(())
    }

    /// The text of a record, to show instead of committing it. In a table, one that brings new columns has the header.
    /// A workbook or Parquet has no text, and shows JSON.
    pub fn show(&mut self, record: Record) -> Result<String, Fault> {
        let width = if let Form::Rows(rows) = &self.form { rows.columns().len() } else { 0 };
        self.push(record)?;
        let mut text = Vec::new();
        match &self.form {
            Form::Rows(rows) if rows.columns().len() > width => rows.style.write_header(rows.columns(), &mut text),
            Form::Rows(_) | Form::Elements(_) => {}
            _ => self.bytes = format!("{record}\n").into(),
        }
        text.append(&mut self.bytes);
        Ok(String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').into())
    }

    /// Forgets the records so far, where there is no writer to take them.
    pub fn discard(&mut self) {
        self.clear();
        if let Form::Parquet(_, layout) = &mut self.form {
            *layout = Layout::Null;
        }
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.records = 0;
    }
}

pub struct Writer {
    name: String,
    options: WriteOptions,
    staged: Staged,
    body: Body,
    is_empty: bool,
}

enum Body {
    Stream,
    Table(Box<TableWriter>),
    Parquet(Spool, Layout),
    /// With its place in the workbook.
    Sheet(Spool, Widths, usize),
    /// Another writer has yet to finish, and publishes the workbook.
    HandedOver,
}

impl Writer {
    /// `name` is the target as messages call it. A file is left as it is until [`Writer::publish`].
    pub fn create(name: &str, target: &Target, options: &WriteOptions) -> Result<Writer, Fault> {
        let spool = || {
            Spool::new(options.dictionary.clone(), options.is_cancelled.clone())
                .map_err(|error| unwritable(name, &error))
        };
        let body = match (options.format, Style::of(options.format)) {
            (_, Some(style)) => Body::Table(Box::new(TableWriter::new(style))),
            (OutputFormat::Parquet, _) => Body::Parquet(spool()?, Layout::Null),
            (OutputFormat::Xlsx, _) => Body::Sheet(spool()?, Widths::default(), options.workbook.reserve()),
            _ => Body::Stream,
        };
        let may_rewrite = options.is_packed || !matches!(body, Body::Stream);
        let staged = Staged::open(target, may_rewrite).map_err(|error| unwritable(name, &error))?;
        Ok(Writer { name: name.into(), options: options.clone(), staged, body, is_empty: true })
    }

    /// Whether no record has been committed.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Takes the records that an encoder with the same options holds.
    pub fn commit(&mut self, encoder: &mut Encoder) -> Result<(), Fault> {
        if encoder.bytes.is_empty() {
            return Ok(());
        }
        if std::mem::take(&mut self.is_empty) {
            match self.options.format {
                OutputFormat::Json => encoder.bytes[0] = b'[',
                OutputFormat::Xml => drop(encoder.bytes.splice(..0, self.xml_start().into_bytes())),
                _ => {}
            }
        }
        let written = match (&mut self.body, &mut encoder.form) {
            (Body::Table(table), Form::Rows(rows)) => {
                let places = table.places_of(rows.columns())?;
                table.commit(rows, &places, &encoder.bytes, self.staged.out())
            }
            (Body::Sheet(spool, widths, _), Form::Sheet(_, gauge)) => {
                check_rows(&self.name, spool.records() + encoder.records)?;
                widths.absorb(gauge)?;
                spool.append(&encoder.bytes, encoder.records)
            }
            (Body::Parquet(spool, layout), Form::Parquet(_, seen)) => {
                layout.absorb(seen)?;
                spool.append(&encoder.bytes, encoder.records)
            }
            _ => self.staged.out().write_all(&encoder.bytes),
        };
        encoder.clear();
        written.map_err(|error| unwritable(&self.name, &error))
    }

    fn xml_start(&self) -> String {
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}>\n", self.options.root_element)
    }

    /// Completes the output. A table without records gets `expected_columns`, each a path of keys, as its header.
    pub fn finish(&mut self, expected_columns: &[Vec<String>]) -> Result<(), Fault> {
        self.complete(expected_columns).map_err(|error| unwritable(&self.name, &error))
    }

    fn complete(&mut self, expected_columns: &[Vec<String>]) -> io::Result<()> {
        match std::mem::replace(&mut self.body, Body::Stream) {
            Body::Table(table) if self.is_empty => table.write_header(expected_columns, self.staged.out())?,
            Body::Table(table) if table.has_late_columns() => self.staged.rewrite(|old, new| table.widen(old, new))?,
            Body::Parquet(spool, layout) => parquet::write::write(&spool, layout, expected_columns, self.staged.out())?,
            Body::Sheet(spool, mut widths, place) => {
                if self.is_empty {
                    widths = Widths::of_header(expected_columns);
                }
                let sheet = Sheet { name: self.options.sheet.clone(), spool, widths };
                if !self.options.workbook.complete(place, sheet, self.staged.file()?)? {
                    self.body = Body::HandedOver;
                }
            }
            _ if self.options.format == OutputFormat::Json => {
                self.staged.out().write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
            }
            _ if self.options.format == OutputFormat::Xml => {
                let start = if self.is_empty { self.xml_start() } else { String::new() };
                writeln!(self.staged.out(), "{start}</{}>", self.options.root_element)?;
            }
            _ => {}
        }
        self.staged.settle(self.options.is_packed)
    }

    pub fn publish(self) -> Result<(), Fault> {
        match self.body {
            Body::HandedOver => Ok(()),
            _ => self.staged.publish().map_err(|error| unwritable(&self.name, &error)),
        }
    }
}
