//! What a format gives the reader: sections, each a run of pieces that any worker can parse.

use std::ops::Range;
use std::sync::Arc;

use pipewright_record::{Diagnostic, Fault, Fields, Records};

use crate::DecimalMark;
use crate::typed::Column;

/// Each with the setting that it is about.
pub type Warnings = Vec<(&'static str, Diagnostic)>;

/// Whole records that are not parsed yet, or none at all while something long is passed over.
pub(crate) trait Piece: Send + Sync {
    fn count(&self) -> usize;

    /// About how large a record is, wherever its piece starts and ends.
    fn bytes_of(&self, record: usize) -> usize;

    fn input_bytes(&self) -> u64;

    /// Some of the records, with these columns given their types.
    fn records<'c>(&'c self, which: Range<usize>, columns: &'c [Column]) -> Box<dyn Records<'c> + 'c>;
}

pub(crate) trait Pieces: Send {
    /// The records before a fault are handed on first.
    fn next(&mut self) -> Result<Option<Arc<dyn Piece>>, Fault>;
}

/// Records that share a header and a spelling: a file, or one sheet of it.
pub(crate) struct Section {
    pub pieces: Box<dyn Pieces>,
    pub sheet: Option<Arc<str>>,
    /// The fields, where a table's header gives them.
    pub header: Option<Fields>,
    /// The decimal mark that files of this kind have as a rule, if any.
    pub usual_mark: Option<DecimalMark>,
    pub warnings: Warnings,
    /// The last rows of a table, where they can be had without reading all the others.
    pub foot: Option<Arc<dyn Piece>>,
    /// How many rows a sheet says that it has, which need not be true. Otherwise 0.
    pub claimed_records: usize,
}

/// How messages name a section.
pub(crate) fn place_of(file: &str, sheet: Option<&str>) -> String {
    sheet.map_or_else(|| file.into(), |sheet| format!("{file}, sheet `{sheet}`"))
}

pub(crate) fn unreadable(file: &str, cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!("{file} cannot be read: {cause}")).error("Unreadable file").setting("path").fatal()
}

/// Runs a library over a file that may be damaged in ways that the library does not expect.
pub(crate) fn guarded<T>(file: &str, read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(unreadable(file, "it is damaged")))
}
