//! A few records for each count of a run, so that the count can be opened afterwards.

use parking_lot::Mutex;
use pipewright_record::Row;

use super::Trouble;
use crate::{Outcome, Request};

/// For each outcome of each step.
const MOST_RECORDS: usize = 50;
/// For each step. Storing more would be most of the time that a short run of large records takes.
const MOST_BYTES: usize = 64 << 10;

#[derive(Default)]
struct OfStep {
    outcomes: Vec<(Outcome, Vec<Trouble>)>,
    bytes: usize,
}

pub(super) struct Samples(Vec<Mutex<OfStep>>);

impl Samples {
    pub fn new(steps: usize) -> Self {
        Samples((0..steps).map(|_| Mutex::default()).collect())
    }

    /// Whether more records with this outcome are wanted.
    pub fn offer(&self, step: usize, step_id: &str, row: &Row, outcome: Outcome) -> bool {
        // The first three are kept whole, with their reasons, and a held record gets its outcome later.
        if matches!(outcome, Outcome::Failed | Outcome::Rejected | Outcome::Named("in_doubt") | Outcome::Held) {
            return false;
        }
        let OfStep { outcomes, bytes } = &mut *self.0[step].lock();
        let place = outcomes.iter().position(|(own, _)| *own == outcome).unwrap_or_else(|| {
            outcomes.push((outcome, Vec::new()));
            outcomes.len() - 1
        });
        let kept = &mut outcomes[place].1;
        if kept.len() == MOST_RECORDS || (*bytes >= MOST_BYTES && !kept.is_empty()) {
            return false;
        }
        let record = Request::abridge(&row.record.to_string());
        *bytes += record.len();
        let (step, source, outcome) = (step_id.into(), row.origin.source.into(), outcome.name().into());
        kept.push(Trouble { step, source, record_id: row.id, outcome, record, ..Trouble::default() });
        true
    }

    pub fn take(&self) -> Vec<Trouble> {
        let of_step = |step: &Mutex<OfStep>| {
            let mut kept: Vec<_> = step.lock().outcomes.drain(..).flat_map(|(_, kept)| kept).collect();
            kept.sort_by_key(|it| it.record_id);
            kept
        };
        self.0.iter().flat_map(of_step).collect()
    }
}
