//! Other tools' pipelines, in and out. Everything here works on texts and JSON, and touches no file.

pub mod graphchain;
mod names;
mod sesam;

use serde::Deserialize;
use ts_rs::TS;

/// The content of a file, and what messages call it.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct NamedText {
    pub name: String,
    pub text: String,
}

/// A pipeline in the other form.
pub struct Translation {
    pub json: serde_json::Value,
    /// What the user should know of it, as sentences.
    pub notes: Vec<String>,
}

/// A pipeline from files of GraphChain or Sesam, whichever they hold. The error lists every reason why there is none.
pub fn import(files: &[NamedText]) -> Result<Translation, Vec<String>> {
    let mut values = Vec::new();
    for NamedText { name, text } in files {
        for value in serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter() {
            values.push((name.as_str(), value.map_err(|error| vec![format!("{name} is not JSON: {error}")])?));
        }
    }
    if values.iter().any(|(_, value)| sesam::is_config(value)) {
        sesam::import(values)
    } else {
        graphchain::import(values)
    }
}
