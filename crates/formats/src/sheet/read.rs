//! Chooses the sheets of a workbook and finds their headers.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_record::{Arena, Diagnostic, Fault, Kind, Setting, excerpt};

use super::Area;
use super::block::Block;
use super::book::{Book, NamedTable};
use super::rows::{Sheet, SheetPieces};
use crate::names::{are_alike, make_distinct};
use crate::piece::{Section, Warnings, place_of, unreadable};
use crate::table::{Head, Heading, JUDGED_ROWS, Row};
use crate::{MAX_RECORD_BYTES, ReadOptions};

/// How many rows show which columns are in use.
const HEAD_ROWS: usize = 1_000;

pub(crate) fn open(name: &str, file: File, options: &ReadOptions) -> Result<Vec<Section>, Fault> {
    let size = file.metadata().map_or(0, |found| found.len());
    let mut book = Book::open(file).map_err(|error| unreadable(name, error))?;
    let chosen = choose(name, &mut book, options)?;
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

fn left_out((place, _): &(String, Fault)) -> (&'static str, Diagnostic) {
    let message = format!("{place} is left out as notes, since it has one column and none of those in `columns`");
    ("sheets", Diagnostic::warning("sheet-left-out", message).help("Set `sheets` to those that hold the records."))
}

fn choose(file: &str, book: &mut Book, options: &ReadOptions) -> Result<Vec<NamedTable>, Fault> {
    let find = |setting: Setting, what: &str, wanted: &str, known: &[String]| {
        let found = known.iter().find(|own| *own == wanted).or_else(|| known.iter().find(|own| are_alike(own, wanted)));
        found.cloned().ok_or_else(|| {
            let unknown = Diagnostic::unknown("unknown-sheet", what, wanted, known.iter().map(String::as_str));
            let mut fault = Fault::new(format!("{file}: {}", unknown.message)).error(format!("Missing {what}"));
            fault.resolution = unknown.help;
            fault.setting(setting).fatal()
        })
    };
    if let Some(wanted) = &options.table {
        let known = book.table_names().map_err(|error| unreadable(file, error))?;
        let name = find("table".into(), "table", wanted, &known)?;
        return Ok(vec![book.table(&name).map_err(|error| unreadable(file, error))?]);
    }
    let whole = |sheet| NamedTable { sheet, area: options.range.unwrap_or(Area::WHOLE), names: None };
    if options.sheets.is_empty() {
        return Ok(book
            .sheets()
            .into_iter()
            .filter(|(_, is_visible)| *is_visible)
            .map(|(name, _)| whole(name))
            .collect());
    }
    let known: Vec<String> = book.sheets().into_iter().map(|(name, _)| name).collect();
    let named = options.sheets.iter().enumerate();
    named.map(|(place, wanted)| find(Setting::from("sheets").join(place), "sheet", wanted, &known).map(whole)).collect()
}

/// `None` for a sheet with nothing in it, or with only notes. Those join `notes`, with why they are not the table.
fn open_sheet(
    file: &str,
    book: &Arc<Mutex<Book>>,
    NamedTable { sheet, mut area, names }: NamedTable,
    input_bytes: u64,
    options: &ReadOptions,
    notes: &mut Vec<(String, Fault)>,
) -> Result<Option<Section>, Fault> {
    let (place, mut warnings) = (place_of(file, Some(&sheet)), Vec::new());
    let merges = book.lock().merges(&sheet).map_err(|error| unreadable(&place, error))?;
    let mut claimed_records = 0;
    let (left, names) = match names {
        Some(names) => (area.left, make_distinct(&names.iter().map(|name| name.trim()).collect::<Vec<_>>())),
        None => {
            let is_placed = area != Area::WHOLE && area.top > 0;
            area.top = area.top.max(options.header_row.unwrap_or(0).saturating_sub(1).try_into().unwrap_or(u32::MAX));
            let mut head = Block::default();
            let read = book.lock().each_row(&sheet, area, &merges, |row, cells, last| {
                claimed_records = last.min(area.bottom).saturating_sub(area.top) as usize;
                head.push(row, cells, true);
                head.rows.len() < HEAD_ROWS && head.bytes() < MAX_RECORD_BYTES
            });
            read.map_err(|error| unreadable(&place, error))?;
            if head.rows.is_empty() {
                return Ok(None);
            }
            // A range that names its first row starts with its header.
            let options = &ReadOptions { header_row: options.header_row.or(is_placed.then_some(1)), ..options.clone() };
            let (left, names, first_record) = header(&place, &head, options, &mut warnings)?;
            area.top = first_record;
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
    let (header, name) = (Some(heading.fields.clone()), Some(sheet.as_str().into()));
    let (trim, chunk_bytes) = (options.trim, options.chunk_bytes);
    let sheet = Arc::new(Sheet { name: sheet, place, area, merges, left, heading, trim, chunk_bytes, input_bytes });
    let pieces = Box::new(SheetPieces::new(book.clone(), sheet));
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
