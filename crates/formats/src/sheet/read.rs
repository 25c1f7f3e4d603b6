//! Chooses the sheets of a workbook and finds their headers.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_record::{Arena, Diagnostic, Fault, Kind, Setting, excerpt};

use super::Area;
use super::archive::Archive;
use super::block::Block;
use super::book::{Book, Table};
use super::ods::{self, Ods};
use super::rows::{Sheet, SheetPieces};
use super::xls::Xls;
use super::xlsx::Xlsx;
use crate::names::{are_alike, make_distinct};
use crate::piece::{Section, Warnings, place_of, unreadable};
use crate::stock::Stock;
use crate::table::{Head, Heading, JUDGED_ROWS, Row};
use crate::{MAX_RECORD_BYTES, ReadOptions};

/// So many rows show which columns are in use. Where they are large, those that are judged for the header do.
const HEAD_ROWS: usize = 1_000;
const HEAD_BYTES: usize = 1 << 20;
const ZIP_MARK: &[u8] = b"PK";
const COMPOUND_MARK: &[u8] = &[0xd0, 0xcf];

pub(crate) fn open(name: &str, file: File, options: &ReadOptions) -> Result<Vec<Section>, Fault> {
    let (mut book, size) = open_book(file).map_err(|error| unreadable(name, error))?;
    let chosen = choose(name, &mut *book, options)?;
    let (book, share) = (Arc::new(Mutex::new(book)), size / chosen.len().max(1) as u64);
    let (mut sections, mut notes) = (Vec::new(), Vec::new());
    for table in chosen {
        sections.extend(open_sheet(name, &book, table, share, options, &mut notes)?);
    }
    match (sections.first_mut(), notes.first()) {
        (None, Some((_, fault))) => return Err(fault.clone()),
        (first, _) => first.into_iter().for_each(|first| first.warnings.extend(notes.iter().map(left_out))),
    }
    Ok(sections)
}

/// With the size of its file. The first bytes tell the form, since exports often bear the wrong extension.
fn open_book(file: File) -> io::Result<(Box<dyn Book>, u64)> {
    let (stock, size) = Stock::of(file)?;
    let (mut source, mut mark) = (stock.into_source(), Vec::new());
    source.by_ref().take(2).read_to_end(&mut mark)?;
    source.rewind()?;
    let mut archive = match &mark[..] {
        ZIP_MARK => Archive::open(source, size)?,
        COMPOUND_MARK => return Ok((Box::new(Xls::open(source)?), size)),
        _ => return Err(io::Error::other("it is not a workbook. If it is text with another name, set `format`")),
    };
    if archive.has_text("META-INF/manifest.xml", "encryption-data")? {
        return Err(io::Error::other("it has a password"));
    }
    Ok((if archive.has(ods::CONTENT) { Box::new(Ods::open(archive)?) } else { Box::new(Xlsx::open(archive)?) }, size))
}

fn left_out((place, _): &(String, Fault)) -> (&'static str, Diagnostic) {
    let message = format!("{place} is left out as notes, since it has one column and none of those in `columns`");
    ("sheets", Diagnostic::warning("sheet-left-out", message).help("Set `sheets` to those that hold the records."))
}

fn choose(file: &str, book: &mut dyn Book, options: &ReadOptions) -> Result<Vec<Table>, Fault> {
    let find = |setting: Setting, what: &str, wanted: &str, known: &[&str]| {
        let exact = known.iter().position(|own| *own == wanted);
        exact.or_else(|| known.iter().position(|own| are_alike(own, wanted))).ok_or_else(|| {
            let unknown = Diagnostic::unknown("unknown-sheet", what, wanted, known.iter().copied());
            let mut fault = Fault::new(format!("{file}: {}", unknown.message)).error(format!("Missing {what}"));
            fault.resolution = unknown.help;
            fault.setting(setting).fatal()
        })
    };
    if let Some(wanted) = &options.table {
        let mut tables = book.tables().map_err(|error| unreadable(file, error))?;
        let known: Vec<&str> = tables.iter().map(|(name, _)| name.as_str()).collect();
        let place = find("table".into(), "table", wanted, &known)?;
        return Ok(vec![tables.swap_remove(place).1]);
    }
    let (tabs, whole) = (book.tabs(), |sheet| Table { sheet, area: options.range.unwrap_or(Area::WHOLE), names: None });
    if options.sheets.is_empty() {
        return Ok((0..tabs.len()).filter(|sheet| tabs[*sheet].is_visible).map(whole).collect());
    }
    let known: Vec<&str> = tabs.iter().map(|tab| tab.name.as_str()).collect();
    let named = options.sheets.iter().enumerate();
    named.map(|(place, wanted)| find(Setting::from("sheets").join(place), "sheet", wanted, &known).map(whole)).collect()
}

/// `None` for a sheet with nothing in it, or with only notes. Those join `notes`, with why they are not the table.
fn open_sheet(
    file: &str,
    book: &Arc<Mutex<Box<dyn Book>>>,
    Table { sheet, mut area, names }: Table,
    input_bytes: u64,
    options: &ReadOptions,
    notes: &mut Vec<(String, Fault)>,
) -> Result<Option<Section>, Fault> {
    let name: Arc<str> = book.lock().tabs()[sheet].name.as_str().into();
    let (place, mut warnings) = (place_of(file, Some(&name)), Vec::new());
    let merges = book.lock().merges(sheet).map_err(|error| unreadable(&place, error))?;
    let (mut claimed_records, mut all_rows) = (0, None);
    let (left, names) = match names {
        Some(names) => (area.left, make_distinct(&names.iter().map(|name| name.trim()).collect::<Vec<_>>())),
        None => {
            let is_placed = area != Area::WHOLE && area.top > 0;
            area.top = area.top.max(options.header_row.unwrap_or(0).saturating_sub(1).try_into().unwrap_or(u32::MAX));
            let (mut head, mut is_whole) = (Block::default(), true);
            let read = book.lock().each_row(sheet, area, &merges, &mut |row, cells, last| {
                claimed_records = last.min(area.bottom).saturating_sub(area.top) as usize;
                head.push(row, cells, true);
                let most_bytes = if head.rows.len() < JUDGED_ROWS { MAX_RECORD_BYTES } else { HEAD_BYTES };
                is_whole = head.rows.len() < HEAD_ROWS && head.bytes() < most_bytes;
                is_whole
            });
            read.map_err(|error| unreadable(&place, error))?;
            if head.rows.is_empty() {
                return Ok(None);
            }
            // A range that names its first row starts with its header.
            let options = &ReadOptions { header_row: options.header_row.or(is_placed.then_some(1)), ..options.clone() };
            let (left, names, first_record) = header(&place, &head, options, &mut warnings)?;
            area.top = first_record;
            head.rows.retain(|(row, _)| *row >= first_record);
            all_rows = Some(head).filter(|head| is_whole && options.trim && head.bytes() < options.chunk_bytes);
            (left, names)
        }
    };
    let is_undeclared = |name: &String| !options.columns.keys().any(|declared| are_alike(declared, name));
    let may_be_notes =
        options.sheets.is_empty() && options.columns.len() > 1 && matches!(&names[..], [only] if is_undeclared(only));
    let heading = match Heading::declare(names, Kind::Any, &place, options) {
        Ok(heading) => heading,
        Err(fault) if may_be_notes => {
            notes.push((place, fault));
            return Ok(None);
        }
        Err(fault) => {
            let advice = fault.resolution.clone().unwrap_or_default();
            return Err(fault.resolution(format!("{advice} To read only some sheets, set `sheets`.").trim_start()));
        }
    };
    let (header, name) = (Some(heading.fields.clone()), Some(name));
    let (trim, chunk_bytes) = (options.trim, options.chunk_bytes);
    let sheet = Arc::new(Sheet { tab: sheet, place, area, merges, left, heading, trim, chunk_bytes, input_bytes });
    let pieces = Box::new(SheetPieces::new(book.clone(), sheet, all_rows));
    Ok(Some(Section { pieces, sheet: name, header, usual_mark: None, warnings, foot: None, claimed_records }))
}

/// The first column in use, the names from there on, and the first row below them.
fn header(
    place: &str,
    block: &Block,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<(u32, Vec<String>, u32), Fault> {
    let arena = Arena::default();
    let span = |from: usize| {
        let own = (from..block.rows.len()).flat_map(|row| block.cells(row)).filter(|cell| !cell.is_copy);
        let (left, end) =
            own.fold((u32::MAX, 0), |(left, end), cell| (left.min(cell.column), end.max(cell.column + 1)));
        left..end
    };
    let texts = |row: usize, columns: &Range<u32>, with_copies: bool| {
        let mut texts = vec![""; columns.len()];
        for cell in
            block.cells(row).iter().filter(|cell| columns.contains(&cell.column) && (with_copies || !cell.is_copy))
        {
            texts[(cell.column - columns.start) as usize] = block.value(cell, &arena).to_plain(&arena);
        }
        texts
    };
    // Filled, a title that is merged across the table would pass for its header.
    let all = span(0);
    let row = |row: usize| Row {
        cells: texts(row, &all, false),
        after_blank: row > 0 && block.rows[row].0 > block.rows[row - 1].0 + 1,
    };
    let head = Head::of((0..block.rows.len().min(JUDGED_ROWS)).map(row).collect(), false, options);
    let locate = |row: usize| {
        let filled: Vec<&str> = head.rows[row].cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
        (u64::from(block.rows[row].0) + 1, excerpt(&filled.join(", ")))
    };
    let found = head.settle(place, "row", locate, warnings)?;
    let used = span(found);
    Ok(match options.header_row {
        Some(0) => (used.start, make_distinct(&vec![""; used.len()]), block.rows[found].0),
        _ => (used.start, make_distinct(&texts(found, &used, true)), block.rows[found].0.saturating_add(1)),
    })
}
