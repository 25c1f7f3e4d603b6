//! Waits for the reports of some batches, and hands out their verdicts in input order.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use pipewright_connect::http::Courier;
use pipewright_engine::Outlet;
use pipewright_record::Fault;

use super::batch::{Batch, Verdict};
use super::errand::{Mission, Report};

const LOOK_UP_INTERVAL: Duration = Duration::from_millis(50);
/// With more batches than this under way, reports are fetched after a nap. Being woken for each took a fifth of a run.
const FEW_BATCHES: usize = 8;
const NAP: Duration = Duration::from_millis(3);

/// The place of a batch, what came of it, and the batch to drop.
pub type Arrival = (usize, Report, Batch);

pub struct Verdicts<'v> {
    mission: &'v Mission,
    courier: &'v Courier,
    /// The courier's number for the first batch.
    first: u64,
    reports: Receiver<Arrival>,
    /// For each batch, how many members it has and their verdicts once they are in.
    batches: Vec<(usize, Option<Vec<Verdict>>)>,
    next_batch: usize,
    current: std::vec::IntoIter<Verdict>,
    looked_up: Instant,
    is_halted: bool,
    /// Set once the run is cancelled.
    give_up_at: Option<Instant>,
}

impl<'v> Verdicts<'v> {
    pub fn new(
        mission: &'v Mission,
        courier: &'v Courier,
        first: u64,
        sizes: Vec<usize>,
        reports: Receiver<Arrival>,
    ) -> Self {
        let batches = sizes.into_iter().map(|size| (size, None)).collect();
        let (current, looked_up) = (Vec::new().into_iter(), Instant::now());
        Verdicts {
            mission,
            courier,
            first,
            reports,
            batches,
            next_batch: 0,
            current,
            looked_up,
            is_halted: false,
            give_up_at: None,
        }
    }

    pub fn next(&mut self, out: &mut Outlet) -> Verdict {
        loop {
            if let Some(verdict) = self.current.next() {
                return verdict;
            }
            self.wait(out);
            let (size, verdicts) = std::mem::take(&mut self.batches[self.next_batch]);
            let abandoned = || vec![Verdict::in_doubt(Fault::new("the run was stopped before the answer came")); size];
            self.current = verdicts.unwrap_or_else(abandoned).into_iter();
            self.next_batch += 1;
        }
    }

    fn wait(&mut self, out: &mut Outlet) {
        while self.batches[self.next_batch].1.is_none() {
            let now = Instant::now();
            if now - self.looked_up >= LOOK_UP_INTERVAL {
                self.looked_up = now;
                out.show_progress();
            }
            if !self.is_halted && out.is_halted() {
                self.is_halted = true;
                self.courier.halt_from(self.first);
            }
            // After a failure, giving up would only turn answers that are on their way into doubts.
            if self.is_halted && out.is_cancelled() {
                self.give_up_at.get_or_insert(now + self.mission.journal.grace);
            }
            let is_too_late = self.give_up_at.is_some_and(|deadline| now >= deadline);
            let is_busy = self.batches.len() - self.next_batch > FEW_BATCHES;
            match self.reports.recv_timeout(if is_too_late || is_busy { Duration::ZERO } else { LOOK_UP_INTERVAL }) {
                Ok(first) => {
                    for (place, report, _) in [first].into_iter().chain(self.reports.try_iter()) {
                        report.fault.into_iter().for_each(|fault| out.abort(fault));
                        self.batches[place].1 = Some(report.verdicts);
                    }
                }
                Err(RecvTimeoutError::Timeout) if !is_too_late => std::thread::sleep(NAP * u32::from(is_busy)),
                Err(_) => return,
            }
        }
    }
}
