//! Writes a workbook, to which each writer brings a sheet.
//!
//! The library makes the workbook with only the headers. The rows are spelt here and put in, which takes half the
//! time that it needs for them, and can be shared among threads.

mod cells;
mod widths;

use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Write};

use parking_lot::Mutex;
use pipewright_record::{Diagnostic, Fault, excerpt};
use rust_xlsxwriter::utility::column_number_to_name;
use rust_xlsxwriter::{Format, FormatBorder, Worksheet, XlsxError};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use crate::crew;
use crate::csv::flatten::{Flattener, names_of};
use crate::packed::DEFLATE_LEVEL;
use crate::spool::{Part, Spool};
use cells::{PATTERNS, Rows};
use widths::width_of;
pub(crate) use widths::{Gauge, Widths};

/// A sheet has one more, for the header.
const MOST_RECORDS: u64 = 1_048_575;
/// Beside the text, for the button of the filter.
const MARGIN: usize = 3;
/// In XML: the tags of a cell, and the escape for one byte of its text.
const MOST_CELL_BYTES: u64 = 72;
const MOST_BYTES_FOR_ONE: u64 = 7;

/// What the writers of one workbook share. The last to finish writes the file.
#[derive(Default)]
pub struct Workbook(Mutex<Vec<Option<Sheet>>>);

pub(crate) struct Sheet {
    pub name: String,
    pub spool: Spool,
    pub widths: Widths,
}

pub fn check_sheet_name(name: &str) -> Result<(), Diagnostic> {
    rust_xlsxwriter::utility::check_sheet_name(name).map_err(|_| {
        Diagnostic::error("bad-sheet", format!("`{}` cannot name a sheet", excerpt(name)))
            .help("Use 1 to 31 characters, without `[ ] : * ? / \\` and without `'` at either end.")
    })
}

pub(crate) fn check_rows(file: &str, records: u64) -> Result<(), Fault> {
    if records <= MOST_RECORDS {
        return Ok(());
    }
    let fault = Fault::new(format!("{file} would have over 1,048,575 records in a sheet, which is Excel's limit"));
    let fault =
        fault.error("Too many rows").resolution("Write CSV or Parquet, or `route` the records to several sheets.");
    Err(fault.setting("path").fatal())
}

impl Workbook {
    /// Keeps a place for a sheet.
    pub(crate) fn reserve(&self) -> usize {
        let mut sheets = self.0.lock();
        sheets.push(None);
        sheets.len() - 1
    }

    /// True if this was the last sheet, so that the workbook has been written.
    pub(crate) fn complete(&self, place: usize, sheet: Sheet, out: &mut File) -> io::Result<bool> {
        let mut sheets = self.0.lock();
        sheets[place] = Some(sheet);
        if sheets.iter().any(Option::is_none) {
            return Ok(false);
        }
        let sheets: Vec<Sheet> = sheets.drain(..).flatten().collect();
        let mut frame = ZipArchive::new(Cursor::new(frame(&sheets).map_err(io::Error::other)?))?;
        let mut archive = ZipWriter::new(BufWriter::with_capacity(256 << 10, out));
        for index in 0..frame.len() {
            let name = frame.by_index_raw(index)?.name()?.into_owned();
            let number = name.strip_prefix("xl/worksheets/sheet").and_then(|rest| rest.strip_suffix(".xml"));
            let Some(sheet) = number.and_then(|number| sheets.get(number.parse::<usize>().ok()? - 1)) else {
                archive.raw_copy_file(frame.by_index_raw(index)?).map_err(failed)?;
                continue;
            };
            let mut empty = String::new();
            frame.by_index(index)?.read_to_string(&mut empty)?;
            let options = SimpleFileOptions::default()
                .compression_method(CompressionMethod::Deflated)
                .compression_level(Some(DEFLATE_LEVEL.into()))
                .last_modified_time(DateTime::default())
                .large_file(sheet.may_be_huge());
            archive.start_file(name, options).map_err(failed)?;
            sheet.fill(&empty, &mut archive)?;
        }
        archive.finish().map_err(failed)?.flush().map(|()| true)
    }
}

fn failed(error: ZipError) -> io::Error {
    if let ZipError::Io(error) = error { error } else { io::Error::other(error) }
}

/// The workbook without its records.
fn frame(sheets: &[Sheet]) -> Result<Vec<u8>, XlsxError> {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.set_zip_compression_level(DEFLATE_LEVEL as u8);
    PATTERNS.iter().for_each(|pattern| book.register_format(&Format::new().set_num_format(*pattern)));
    sheets.iter().try_for_each(|sheet| sheet.head(book.add_worksheet()))?;
    book.save_to_buffer()
}

impl Sheet {
    fn head(&self, sheet: &mut Worksheet) -> Result<(), XlsxError> {
        sheet.set_name(&self.name)?;
        let (names, last_row) = (names_of(&self.widths.columns), self.spool.records() as u32);
        let Some(last_column) = names.len().checked_sub(1).map(|last| last as u16) else { return Ok(()) };
        let heading = Format::new().set_bold().set_border_bottom(FormatBorder::Thin);
        // This makes the sheet say how large it is.
        sheet.write_blank(last_row, last_column, &heading)?;
        for (column, (name, width)) in (0..).zip(names.iter().zip(&self.widths.widths)) {
            sheet.set_column_width(column, (width_of(name).max(*width) + MARGIN) as f64)?;
            sheet.write_string_with_format(0, column, name, &heading)?;
        }
        sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, last_row, last_column).map(drop)
    }

    /// Whether its XML may pass 4 GiB, for which a zip file needs a form that not every program reads.
    fn may_be_huge(&self) -> bool {
        let spooled = self.spool.parts.last().map_or(0, |last| last.bytes.end);
        let cells = (self.spool.records() * (self.widths.columns.len() as u64 + 1)).min(spooled);
        cells * MOST_CELL_BYTES + spooled * MOST_BYTES_FOR_ONE > u32::MAX.into()
    }

    /// Writes the XML of the sheet with the records in place of all rows but the first.
    fn fill(&self, empty: &str, out: &mut (impl Write + Send)) -> io::Result<()> {
        let Some((header, end)) = empty.split_inclusive("</row>").next().zip(empty.find("</sheetData>")) else {
            return out.write_all(empty.as_bytes());
        };
        let letters: Vec<String> = (0..self.widths.columns.len() as u16).map(column_number_to_name).collect();
        out.write_all(header.as_bytes())?;
        let spell = |part: &Part| self.spell(part, &letters);
        crew::in_order(self.spool.parts.iter(), spell, &mut [&mut *out], |out, rows: &Vec<u8>| out.write_all(rows))?;
        out.write_all(&empty.as_bytes()[end..])
    }

    fn spell(&self, part: &Part, letters: &[String]) -> io::Result<Vec<u8>> {
        let (mut flattener, mut rows) = (Flattener::over(self.widths.columns.clone()), Rows::default());
        self.spool.each(part, |number, record, _| {
            let cells = flattener.cells(*record, Vec::new()).map_err(|fault| io::Error::other(fault.reason.clone()))?;
            // Rows count from 1, and the first is the header.
            rows.push(number + 2, letters, &cells);
            Ok(())
        })?;
        Ok(rows.xml)
    }
}
