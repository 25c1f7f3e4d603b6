//! What can become of a record, and the notices for those kinds that the user must see to.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pipewright_engine::Outcome;
use pipewright_record::Fault;
use pipewright_state::Journal;

pub const INSERTED: Outcome = Outcome::Named("inserted");
pub const UPDATED: Outcome = Outcome::Named("updated");
pub const DELETED: Outcome = Outcome::Named("deleted");
pub const WOULD_INSERT: Outcome = Outcome::Named("would_insert");
pub const WOULD_UPDATE: Outcome = Outcome::Named("would_update");
pub const WOULD_DELETE: Outcome = Outcome::Named("would_delete");
pub const UNCHANGED: Outcome = Outcome::Named("unchanged");
pub const ALREADY_INSERTED: Outcome = Outcome::Named("already_inserted");
/// The API's record has changed to just what we wanted, as after a run that was cut short.
pub const ALREADY_THERE: Outcome = Outcome::Named("already_there");
pub const DISCARDED: Outcome = Outcome::Named("discarded");

pub const API_ERROR: Outcome = Outcome::Named("api_error");
pub const CONFLICT: Outcome = Outcome::Named("conflict");
pub const ALREADY_UPDATED: Outcome = Outcome::Named("already_updated");
pub const DELETE_HELD: Outcome = Outcome::Named("delete_held");
pub const KEY_MISSING: Outcome = Outcome::Named("key_missing");
pub const IN_DOUBT: Outcome = Outcome::Named("in_doubt");

/// Each with what one and several are called, and what to do.
const CONCERNS: [(Outcome, &str, &str, &str); 6] = [
    (
        API_ERROR,
        "record has an `$error`",
        "records have an `$error`",
        "Read the API's answer, correct the record or the operation, and run again.",
    ),
    (
        CONFLICT,
        "conflict was not written",
        "conflicts were not written",
        "Collect the record again, and repeat the edit on what the API has now.",
    ),
    (
        ALREADY_UPDATED,
        "record was not updated a second time",
        "records were not updated a second time",
        "An edit that builds on a value must be made once. To make another, run again once this run has succeeded.",
    ),
    (DELETE_HELD, "delete was held back", "deletes were held back", "To send deletes, set `enable_deletes`."),
    (
        KEY_MISSING,
        "record lacks a part of its key",
        "records lack a part of their key",
        "Fill in every field of `primary_key`.",
    ),
    (
        IN_DOUBT,
        "insert or update is in doubt",
        "inserts or updates are in doubt",
        "Look whether the API has it, then go on with `--resume` and `--in-doubt resend` or `--in-doubt skip`. With \
         `operation_lookup_insert`, the next run looks for an insert by itself.",
    ),
];

pub fn advice(outcome: Outcome) -> &'static str {
    CONCERNS.iter().find(|(own, ..)| *own == outcome).map_or("", |(.., advice)| advice)
}

/// Leaves its notices when it is dropped, so that a run that fails has them too.
pub struct Totals {
    journal: Arc<Journal>,
    step: String,
    counts: [AtomicU64; CONCERNS.len()],
}

impl Totals {
    pub fn new(journal: Arc<Journal>, step: &str) -> Self {
        Totals { journal, step: step.into(), counts: Default::default() }
    }

    fn of(&self, outcome: Outcome) -> Option<&AtomicU64> {
        CONCERNS.iter().position(|(own, ..)| *own == outcome).map(|place| &self.counts[place])
    }

    pub fn count(&self, outcome: Outcome) {
        self.of(outcome).map(|count| count.fetch_add(1, Ordering::Relaxed));
    }

    /// They fail the run only at its end, so that one doubt does not hold up everything else.
    pub fn refuse_doubts(&self) -> Result<(), Fault> {
        match self.of(IN_DOUBT).map_or(0, |count| count.load(Ordering::Relaxed)) {
            0 => Ok(()),
            doubts => Err(Fault::new(format!(
                "everything else was shared, but an earlier run left records in doubt: {doubts}"
            ))
            .error("Records in doubt")
            .resolution(advice(IN_DOUBT))),
        }
    }
}

impl Drop for Totals {
    fn drop(&mut self) {
        for ((_, one, several, advice), count) in CONCERNS.iter().zip(&mut self.counts) {
            match *count.get_mut() {
                0 => {}
                count => self.journal.notice(format!(
                    "In `{}`, {count} {}. {advice}",
                    self.step,
                    if count == 1 { one } else { several }
                )),
            }
        }
    }
}
