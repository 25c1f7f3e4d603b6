//! A script as its user gives it.

use std::time::Duration;

use pipewright_formula::Params;
use pipewright_record::SpecialKey;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    /// JavaScript.
    Js,
    /// Rhai, whose arithmetic is exact, as in formulas.
    Rhai,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For one record, and for the top level.
    pub time: Duration,
    /// For one runner.
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { time: Duration::from_secs(5), memory_bytes: 256 << 20 }
    }
}

pub struct Source {
    pub language: Language,
    pub code: String,
    /// The function that is called with each record.
    pub function: String,
    /// For JavaScript: sloppy mode, no library, and nothing frozen.
    pub is_classic: bool,
    pub params: Params,
    pub limits: Limits,
}

impl Source {
    /// The special keys that the script may read. Handing over the others would slow every record for nothing.
    pub(crate) fn special_keys(&self) -> Vec<SpecialKey> {
        let params = serde_json::to_string(&self.params).unwrap_or_default();
        let is_named = |word: &str| self.code.contains(word) || params.contains(word);
        SpecialKey::ALL.into_iter().filter(|key| is_named(key.name().trim_start_matches('$'))).collect()
    }
}
