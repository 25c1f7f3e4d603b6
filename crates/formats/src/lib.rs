//! Bytes to records and back, a module for each format.
//!
//! A text format gives a cutter, which finds where records end, and a syntax, by which any worker parses them.
//! [`Reader`] does the rest for all of them.

mod csv;
mod json;
mod names;
mod options;
mod reader;
mod select;
mod staged;
mod text;
mod typed;
mod writer;
mod xml;

pub use options::{
    ColumnType, DateOrder, DecimalMark, Format, OutputFormat, ReadOptions, delimiter_named, encoding_named,
};
pub use reader::{Reader, Survey};
pub use staged::Target;
pub use writer::{Encoder, Writer};

/// The most that one record may take up in a file, so that an unclosed quote does not pull the rest into memory.
pub const MAX_RECORD_BYTES: usize = 32 << 20;
