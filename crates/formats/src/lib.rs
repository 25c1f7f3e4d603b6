//! Bytes to records and back, a module for each format.
//!
//! A format opens a file as sections, each a run of pieces that any worker can parse. [`Reader`] does the rest for all
//! of them. For a text format it is enough to give a cutter, which finds where records end, and a syntax.

mod ancestors;
mod crew;
mod csv;
mod digits;
mod json;
mod names;
mod options;
mod packed;
mod parquet;
mod piece;
pub mod rdf;
mod reader;
mod section;
mod select;
mod sheet;
mod spool;
mod staged;
mod stock;
pub mod suggest;
mod table;
mod text;
mod typed;
mod writer;
mod xml;

pub use crew::side_by_side;
pub use options::{
    ColumnType, DateOrder, DecimalMark, Format, OutputFormat, ReadOptions, delimiter_named, encoding_named,
    is_gzip_name,
};
pub use reader::Reader;
pub use section::Survey;
pub use sheet::Area;
pub use sheet::write::{Workbook, check_sheet_name};
pub use staged::Target;
pub use writer::{Encoder, WriteOptions, Writer};
pub use xml::write::{element_name, write_xml_text};

/// The most that one record may take up in a file, so that an unclosed quote does not pull the rest into memory.
pub const MAX_RECORD_BYTES: usize = 32 << 20;

/// As many as a spreadsheet has. More means that the keys are data, and a table would be nearly all empty cells.
const MOST_COLUMNS: usize = 16_384;

fn too_many_columns() -> pipewright_record::Fault {
    let reason = format!("the records have over {MOST_COLUMNS} different fields, which is the limit for a table");
    let fault = pipewright_record::Fault::new(reason).error("Too many columns");
    fault.resolution("Choose the fields with `select_fields`, or write JSON Lines.").fatal()
}
