//! What the designer's editors ask for while a step is being set up.

mod curl;
mod formulas;
mod given;
mod iris;
mod matches;
mod one_record;
mod rename;
mod results;

use std::path::Path;

use pipewright_engine::Draft;
use pipewright_formats::Format;
use serde_json::Value as Json;

pub use curl::{PastedRequest, import_curl};
pub use formulas::{spell_fields, try_formula};
pub use given::GivenRecord;
pub use matches::{SourceField, TargetField, suggest_matches};
pub use one_record::SentOne;
pub use pipewright_formula::Comparisons;
pub use rename::{Followed, Unfollowed};
pub use results::{TriedResults, try_results};

/// The format that a file's name stands for once its parameters are filled in, as the setting `format` spells it.
pub fn format_of_path(draft: &Draft, path: &str) -> Option<String> {
    let format = Format::of(Path::new(&pipewright_engine::params_of(draft).fill(path)))?;
    Some(format!("{format:?}").to_lowercase())
}

fn pipeline_of(text: &str) -> Result<Json, String> {
    serde_json::from_str(text).map_err(|error| format!("The pipeline is not JSON: {error}."))
}

fn steps_of(pipeline: &Json) -> &[Json] {
    pipeline["steps"].as_array().map_or(&[], Vec::as_slice)
}

fn find_step<'p>(pipeline: &'p Json, id: &str) -> Option<&'p Json> {
    steps_of(pipeline).iter().find(|step| step["id"] == id)
}
