//! Other tools' pipelines, in and out. Everything here works on texts and JSON, and touches no file.

pub mod graphchain;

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
