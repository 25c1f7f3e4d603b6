//! Writes a workbook, to which each writer brings a sheet.

use std::io;

use hashbrown::HashMap;
use jiff::civil::date;
use parking_lot::Mutex;
use pipewright_record::{Arena, Diagnostic, Fault, Record, Value, excerpt};
use rust_xlsxwriter::{Format, FormatBorder, Worksheet, XlsxError};

use super::block::SHOWN_DIGITS;
use crate::csv::flatten::{Flattener, names_of};
use crate::digits::Digits;
use crate::spool::Spool;
use crate::staged::Staged;

/// A sheet has one more, for the header.
const MOST_RECORDS: u64 = 1_048_575;
/// At the usual 6, compressing takes as long as all the rest.
const COMPRESSION_LEVEL: u8 = 3;
const MOST_CHARACTERS: usize = 32_767;
const WIDEST_COLUMN: usize = 60;
/// Beside the text, for the button of the filter.
const MARGIN: usize = 3;
/// Excel shows a longer whole number as `1.2E+11`, unless it has a format.
const PLAIN_DIGITS: i64 = 11;
/// Before this day, spreadsheets disagree on what a date's number means.
const FIRST_DAY: jiff::civil::Date = date(1900, 3, 1);
const DAY_ZERO: jiff::civil::Date = date(1899, 12, 30);

/// What the writers of one workbook share. The last to finish writes the file.
#[derive(Default)]
pub struct Workbook(Mutex<Vec<Option<Sheet>>>);

pub(crate) struct Sheet {
    pub name: String,
    pub spool: Spool,
    pub expected_columns: Vec<Vec<String>>,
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

pub(crate) fn check_cells(record: Record) -> Result<(), Fault> {
    let is_long = |text: &str| text.len() > MOST_CHARACTERS && text.encode_utf16().count() > MOST_CHARACTERS;
    record.entries().try_for_each(|(key, value)| match value {
        Value::Record(inner) => check_cells(*inner),
        Value::Text(text) | Value::Digits(text) if !is_long(text) => Ok(()),
        Value::Text(_) | Value::Digits(_) | Value::List(_) if is_long(&value.to_string()) => {
            let fault =
                Fault::new(format!("`{}` has over 32,767 characters, which is Excel's limit for a cell", excerpt(key)));
            Err(fault.error("Cell too long").resolution("Shorten the field or leave it out, or write CSV."))
        }
        _ => Ok(()),
    })
}

impl Workbook {
    /// Keeps a place for a sheet.
    pub(crate) fn reserve(&self) -> usize {
        let mut sheets = self.0.lock();
        sheets.push(None);
        sheets.len() - 1
    }

    /// True if this was the last sheet, so that the workbook has been written.
    pub(crate) fn complete(&self, place: usize, sheet: Sheet, staged: &mut Staged) -> io::Result<bool> {
        let mut sheets = self.0.lock();
        sheets[place] = Some(sheet);
        if sheets.iter().any(Option::is_none) {
            return Ok(false);
        }
        let mut book = rust_xlsxwriter::Workbook::new();
        book.set_zip_compression_level(COMPRESSION_LEVEL);
        for sheet in sheets.drain(..).flatten() {
            sheet.fill(book.add_worksheet_with_constant_memory().map_err(failed)?)?;
        }
        book.save_to_writer(staged.out()).map_err(failed).map(|()| true)
    }
}

fn failed(error: XlsxError) -> io::Error {
    if let XlsxError::IoError(error) = error { error } else { io::Error::other(error.to_string()) }
}

impl Sheet {
    fn fill(&self, sheet: &mut Worksheet) -> io::Result<()> {
        let (mut flattener, mut widths) = (Flattener::default(), Vec::<usize>::new());
        let too_wide = |fault: Fault| io::Error::other(fault.reason.clone());
        self.each(|record, arena| {
            let cells = flattener.cells(record, Vec::new()).map_err(too_wide)?;
            widths.resize(cells.len(), 0);
            widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = width_of(cell.to_plain(arena)).max(*width));
            Ok(())
        })?;
        let names =
            if self.spool.records == 0 { names_of(&self.expected_columns) } else { names_of(flattener.columns()) };
        widths.resize(names.len(), 0);
        self.head(sheet, &names, &widths).map_err(failed)?;
        let (mut row, mut formats) = (0, Formats::default());
        self.each(|record, arena| {
            row += 1;
            let mut cells = (0..).zip(flattener.cells(record, Vec::new()).map_err(too_wide)?);
            cells.try_for_each(|(column, value)| formats.write(sheet, row, column, value, arena)).map_err(failed)
        })
    }

    fn each(&self, mut visit: impl for<'a> FnMut(Record<'a>, &'a Arena) -> io::Result<()>) -> io::Result<()> {
        self.spool.each_block(self.spool.whole(), |records, arena| records.iter().try_for_each(|it| visit(*it, arena)))
    }

    fn head(&self, sheet: &mut Worksheet, names: &[String], widths: &[usize]) -> Result<(), XlsxError> {
        sheet.set_name(&self.name)?;
        let heading = Format::new().set_bold().set_border_bottom(FormatBorder::Thin);
        for (column, (name, width)) in (0..).zip(names.iter().zip(widths)) {
            sheet.set_column_width(column, (width_of(name).max(*width) + MARGIN) as f64)?;
            sheet.write_string_with_format(0, column, name, &heading)?;
        }
        if let Some(last) = names.len().checked_sub(1) {
            sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, self.spool.records as u32, last as u16)?;
        }
        Ok(())
    }
}

fn width_of(text: &str) -> usize {
    // From here on come the scripts of East Asia, whose characters are twice as wide.
    text.chars()
        .take(WIDEST_COLUMN)
        .map(|letter| 1 + usize::from(letter >= '\u{2e80}'))
        .sum::<usize>()
        .min(WIDEST_COLUMN)
}

/// By their patterns.
#[derive(Default)]
struct Formats(HashMap<&'static str, Format>);

impl Formats {
    fn write<'a>(
        &mut self,
        sheet: &mut Worksheet,
        row: u32,
        column: u16,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Result<(), XlsxError> {
        match (value, as_number(value, arena)) {
            (Value::Null, _) => return Ok(()),
            (Value::Bool(truth), _) => sheet.write_boolean(row, column, truth),
            (_, Some((number, ""))) => sheet.write_number(row, column, number),
            (_, Some((number, pattern))) => {
                let format = self.0.entry(pattern).or_insert_with(|| Format::new().set_num_format(pattern));
                sheet.write_number_with_format(row, column, number, format)
            }
            (_, None) => sheet.write_string(row, column, value.to_plain(arena)),
        }
        .map(drop)
    }
}

/// The number in a cell and the pattern that shows it, unless a cell would make something else of the value.
fn as_number<'a>(value: Value<'a>, arena: &'a Arena) -> Option<(f64, &'static str)> {
    let serial = |moment: jiff::civil::DateTime| {
        (moment.date() >= FIRST_DAY).then(|| moment.duration_since(DAY_ZERO.into()).as_secs_f64() / 86_400.0)
    };
    match value {
        Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => {
            let text = value.to_plain(arena);
            let (digits, number) = (Digits::of(text), text.parse::<f64>().ok()?);
            let pattern = match digits.scale() {
                0 if digits.whole_digits() > PLAIN_DIGITS => "0",
                scale @ 1..=6 => &"0.000000"[..2 + scale as usize],
                _ => "",
            };
            (digits.whole_digits() <= SHOWN_DIGITS as i64 && (number.is_normal() || digits.is_zero()))
                .then_some((number, pattern))
        }
        Value::Date(day) => Some((serial(day.into())?, "yyyy-mm-dd")),
        Value::DateTime(moment) if moment.offset_minutes.is_none() => match moment.local.subsec_nanosecond() {
            0 => Some((serial(moment.local)?, "yyyy-mm-dd hh:mm:ss")),
            nanos if nanos % 1_000_000 == 0 => Some((serial(moment.local)?, "yyyy-mm-dd hh:mm:ss.000")),
            _ => None,
        },
        _ => None,
    }
}
