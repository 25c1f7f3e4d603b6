//! Looks through a zipped workbook before the library loads it: for what would swell without bound, and for what the
//! library does not tell.

use std::fs::File;
use std::io::{self, BufReader, Read};

use hashbrown::HashMap;
use memchr::memmem;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::Area;
use crate::packed::check_swelling;

const MERGE_MARK: &[u8] = b"mergeCell";
/// What the library keeps for a cell of OpenDocument, beside its text.
const CELL_BYTES: u64 = 56;

pub(super) enum Contents {
    Excel { has_merges: bool },
    OpenDocument(Extras),
}

#[derive(Default)]
pub(super) struct Extras {
    pub merges: HashMap<String, Vec<Area>>,
    /// Each name with its reference.
    pub tables: Vec<(String, String)>,
}

pub(super) fn inspect(file: &File) -> io::Result<Contents> {
    let (size, mut archive) = (file.metadata()?.len(), ZipArchive::new(BufReader::new(file))?);
    check_swelling(size, archive.decompressed_size().map_or(0, |claimed| claimed.try_into().unwrap_or(u64::MAX)))?;
    // What an archive claims need not be true, so everything is unpacked once and counted.
    let (mut unpacked, mut has_merges, mut buffer) = (0, false, vec![0; 256 << 10]);
    let finder = memmem::Finder::new(MERGE_MARK);
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        while let length @ 1.. = entry.read(&mut buffer[MERGE_MARK.len()..])? {
            unpacked += length as u64;
            check_swelling(size, unpacked)?;
            has_merges = has_merges || finder.find(&buffer[..MERGE_MARK.len() + length]).is_some();
            buffer.copy_within(length..length + MERGE_MARK.len(), 0);
        }
    }
    match archive.by_name("content.xml") {
        Ok(content) => open_document(content, size).map(Contents::OpenDocument),
        Err(_) => Ok(Contents::Excel { has_merges }),
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(tag.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Explicit1_0).ok()?.into_owned())
}

fn count(tag: &BytesStart, name: &str) -> u32 {
    attribute(tag, name).and_then(|count| count.parse().ok()).unwrap_or(1).max(1)
}

/// OpenDocument can repeat a cell a billion times in one line, and the library makes every copy.
fn open_document(content: impl Read, size: u64) -> io::Result<Extras> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(content)), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let (mut extras, mut sheet) = (Extras::default(), String::new());
    let (mut row, mut rows, mut column, mut columns) = (0_u32, 0, 0_u32, 0);
    let (mut width, mut earlier_sheets, mut grid, mut copies) = (0, 0_u64, 0, 0_u64);
    let mut filled_since = None;
    loop {
        buffer.clear();
        let position = reader.buffer_position();
        match reader.read_event_into(&mut buffer).map_err(io::Error::other)? {
            Event::Eof => return Ok(extras),
            Event::Start(tag) => match tag.name().0 {
                "table:table" => {
                    sheet = attribute(&tag, "table:name").unwrap_or_default();
                    (row, rows, width, earlier_sheets, grid) = (0, 0, 0, earlier_sheets + grid, 0);
                }
                "table:table-row" => {
                    (row, rows) = (row.saturating_add(rows), count(&tag, "table:number-rows-repeated"));
                    (column, columns) = (0, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    (column, columns) = (column.saturating_add(columns), count(&tag, "table:number-columns-repeated"));
                    let is_value = |key: &str| key.starts_with("office:") || key == "table:formula";
                    filled_since = tag.attributes().flatten().any(|it| is_value(it.key.0)).then_some(position);
                    let [down, across] =
                        ["table:number-rows-spanned", "table:number-columns-spanned"].map(|name| count(&tag, name) - 1);
                    if down > 0 || across > 0 {
                        let (bottom, right) = (row.saturating_add(down), column.saturating_add(across));
                        extras.merges.entry_ref(&sheet).or_default().push(Area {
                            top: row,
                            left: column,
                            bottom,
                            right,
                        });
                    }
                }
                "table:database-range" => {
                    extras
                        .tables
                        .extend(attribute(&tag, "table:name").zip(attribute(&tag, "table:target-range-address")));
                }
                _ => {}
            },
            Event::End(tag) if tag.name().0.ends_with("table-cell") => {
                let Some(start) = filled_since.take() else { continue };
                width = column.saturating_add(columns).max(width);
                grid = (u64::from(row.saturating_add(rows)) * u64::from(width)).saturating_mul(CELL_BYTES);
                copies =
                    copies.saturating_add((u64::from(rows) * u64::from(columns) - 1).saturating_mul(position - start));
                check_swelling(size, earlier_sheets.saturating_add(grid).saturating_add(copies))?;
            }
            _ => {}
        }
    }
}
