//! What pins, tests and comparisons share: exact values as JSON, dry runs over a recording, and differences.

mod differences;
mod input;
mod parts;
mod rehearsal;
pub mod values;

pub use differences::{Difference, DifferenceKind, FieldDifference};
pub(crate) use input::{input_of, input_value};
pub(crate) use parts::{Parts, list, number, record, text};
pub(crate) use rehearsal::{Ends, NoSecrets, Rehearsal, refusal, request_value, this_second};

/// The draft's file, if it has been saved.
pub(crate) fn file_of(draft: &pipewright_engine::Draft) -> Option<std::path::PathBuf> {
    Some(draft.folder.as_ref()?.join(draft.name.as_ref()?)).filter(|file| file.is_file())
}
