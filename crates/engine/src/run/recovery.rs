//! How a run relates to earlier ones. The engine only carries this to the steps that keep state.

use serde::Deserialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct Recovery {
    /// Go on with the last run, and send nothing that it delivered.
    pub resume: bool,
    /// Send only the records that failed or were rejected in the run with this number.
    #[ts(type = "number | null")]
    pub resend: Option<i64>,
    /// Start again from nothing, although the last run is unfinished.
    pub fresh: bool,
    /// What to do with records whose request may have been applied. Without a choice they are listed again.
    pub in_doubt: Option<InDoubt>,
    /// Count every record as changed.
    pub resync: bool,
    /// Go on although more than half of the known records would be deleted.
    pub allow_mass_delete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum InDoubt {
    Resend,
    Skip,
}
