//! Where a worker puts the records of one batch, and says what became of each.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use pipewright_record::{Arena, Fault, Record, Row, Shape, Value};

use super::tally::add_at;
use super::{Mode, Note, Outcome, Reckoning, Tally};
use crate::OnError;

pub(crate) const ERROR_KEYS: [&str; 5] = ["error", "reason", "resolution", "step", "original"];

/// One of a step's outputs. Others come from [`crate::Checker::port`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port(pub(crate) usize);

impl Port {
    pub const MAIN: Port = Port(0);
    pub const ERRORS: Port = Port(1);
}

/// The run, as the worker of one chunk sees it. Steps are known by their place in the plan.
pub(crate) trait Host {
    fn mode(&self) -> Mode;
    fn step(&self, step: usize) -> (&str, OnError);
    fn sequence(&self) -> u64;
    fn is_cancelled(&self) -> bool;
    fn is_halted(&self) -> bool;
    fn end_turn(&self, step: usize);
    fn count(&self, step: usize, tally: &Tally);
    fn show_progress(&self);
    fn note(&self, step: usize, row: &Row, note: Note);
    /// A record goes no further, and what became of it is to be kept if there is a reason.
    fn lose(&self, step: usize, row: &Row, why: Option<(Outcome, &Fault)>);
    /// Whether more records with this outcome are wanted.
    fn sample(&self, step: usize, row: &Row, outcome: Outcome) -> bool;
    fn follows(&self, step: usize, row: &Row) -> bool;
    fn reckoning(&self, step: usize, reckoning: Reckoning);
    /// A record failed, and the run goes on.
    fn tolerate(&self, step: usize, row: &Row, fault: &Fault);
}

pub(crate) struct Stop {
    pub fault: Fault,
    pub record_id: Option<u64>,
}

pub struct Outlet<'a> {
    arena: &'a Arena,
    host: &'a dyn Host,
    step: usize,
    mode: Mode,
    ports: Vec<Vec<Row<'a>>>,
    tally: Tally,
    unsettled: u64,
    began: Instant,
    /// The outcomes of which the run still wants samples.
    sampled: Vec<Outcome>,
    stop: Option<Stop>,
}

impl<'a> Outlet<'a> {
    pub(crate) fn new(arena: &'a Arena, host: &'a dyn Host, step: usize, ports: usize, expected: usize) -> Self {
        let mut ports = vec![Vec::new(); ports];
        ports[Port::MAIN.0].reserve(expected);
        let (tally, sampled) = Default::default();
        Outlet {
            arena,
            host,
            step,
            mode: host.mode(),
            ports,
            tally,
            unsettled: 0,
            began: Instant::now(),
            sampled,
            stop: None,
        }
    }

    #[inline]
    pub fn arena(&self) -> &'a Arena {
        self.arena
    }

    /// Works on each row until one ends the run. A row whose work fails follows `on_error`.
    #[inline]
    pub fn each(&mut self, rows: &[Row<'a>], mut work: impl FnMut(Row<'a>, &mut Self) -> Result<Outcome, Fault>) {
        for row in rows {
            let result = work(*row, self);
            self.settle(*row, result);
            if self.stop.is_some() {
                break;
            }
        }
    }

    /// Gives a row its one outcome, for a worker that does not use [`Outlet::each`].
    #[inline(always)]
    pub fn settle(&mut self, row: Row<'a>, result: Result<Outcome, Fault>) {
        self.unsettled -= 1;
        match result {
            Ok(Outcome::Handled) if self.only_counts() => self.tally.handled += 1,
            _ => self.settle_otherwise(row, result),
        }
    }

    /// Whether one more handled record is of no interest as a sample.
    #[inline(always)]
    fn only_counts(&self) -> bool {
        self.tally.handled > 0 && self.sampled.is_empty()
    }

    /// Takes in, passes and settles a source's row in one go, unless it may be wanted as a sample.
    #[inline(always)]
    pub(crate) fn pass_quickly(&mut self, row: Row<'a>) -> bool {
        let is_usual = self.only_counts();
        if is_usual {
            self.tally.input += 1;
            self.tally.handled += 1;
            self.send(Port::MAIN, row);
        }
        is_usual
    }

    #[inline(never)]
    fn settle_otherwise(&mut self, row: Row<'a>, result: Result<Outcome, Fault>) {
        match result {
            Ok(outcome) => {
                let is_first = self.tally.count(outcome, 1);
                if is_first || !self.sampled.is_empty() {
                    self.sample(row, outcome, is_first);
                }
            }
            Err(fault) => self.fail(row, fault),
        }
    }

    /// Gives a row that was [`Outcome::Held`] its real outcome.
    pub fn resolve(&mut self, row: Row<'a>, result: Result<Outcome, Fault>) {
        self.tally.resolved += 1;
        self.unsettled += 1;
        self.settle(row, result);
    }

    /// As [`Outlet::resolve`], for a row that was made of several held records. They all share its outcome.
    pub fn resolve_group(&mut self, row: Row<'a>, records: u64, result: Result<Outcome, Fault>) {
        let Some(others) = records.checked_sub(1) else {
            // With no record to count as failed, only the end of the run can tell of a fault.
            self.stop = self.stop.take().or(result.err().map(|fault| Stop { fault, record_id: None }));
            return;
        };
        self.tally.resolved += others;
        let outcome = *result.as_ref().unwrap_or(&Outcome::Failed);
        self.resolve(row, result);
        self.tally.count(outcome, others);
    }

    /// The place of the batch's chunk in the run. It rises with input order, over all of a step's inputs.
    pub fn sequence(&self) -> u64 {
        self.host.sequence()
    }

    /// Sends a row out of the main port: the whole of most steps' success.
    #[inline(always)]
    pub fn pass(&mut self, row: Row<'a>) -> Result<Outcome, Fault> {
        self.send(Port::MAIN, row);
        Ok(Outcome::Handled)
    }

    #[inline(always)]
    pub fn send(&mut self, port: Port, row: Row<'a>) {
        self.ports[port.0].push(row);
    }

    /// Sends `{error, reason, resolution, step, original}` out of a port.
    pub fn reject(&mut self, port: Port, original: Row<'a>, why: &Fault) -> Result<Outcome, Fault> {
        self.host.lose(self.step, &original, Some((Outcome::Rejected, why)));
        self.send_error(port, original, why, "Record rejected");
        Ok(Outcome::Rejected)
    }

    /// Tells steps that remember deliveries that this record is none, though it did not fail. With a reason, the record
    /// is kept for the user under this outcome.
    pub fn undelivered(&self, row: &Row, why: Option<(Outcome, &Fault)>) {
        self.host.lose(self.step, row, why);
    }

    /// Adds one to a counter of [`crate::Operator::tallies`].
    #[inline]
    pub fn tally(&mut self, counter: usize) {
        add_at(&mut self.tally.counters, counter, 1);
    }

    pub fn tally_many(&mut self, counter: usize, amount: u64) {
        add_at(&mut self.tally.counters, counter, amount);
    }

    /// Whether notes on rules and outputs are worth making.
    #[inline]
    pub fn is_preview(&self) -> bool {
        self.mode == Mode::Preview
    }

    /// Whether the user is following this record, and wants to hear of each formula with [`Outlet::explain`].
    #[inline]
    pub fn follows(&self, row: &Row) -> bool {
        self.is_preview() && self.host.follows(self.step, row)
    }

    pub fn explain(&self, reckoning: Reckoning) {
        self.host.reckoning(self.step, reckoning);
    }

    /// A preview keeps notes with their record. A run hands them to its shell, in input order.
    pub fn note(&mut self, row: &Row, note: Note) {
        self.host.note(self.step, row, note);
    }

    /// Whether a failed record ends the run, for a worker that has later records under way.
    pub fn stops_on_error(&self) -> bool {
        self.host.step(self.step).1 == OnError::Stop && !self.is_preview()
    }

    /// Whether the run was cancelled or an earlier record ended it. A slow worker asks, and leaves its other rows.
    pub fn is_halted(&self) -> bool {
        self.stop.is_some() || self.host.is_halted()
    }

    pub fn is_cancelled(&self) -> bool {
        self.host.is_cancelled()
    }

    /// Ends the run for a cause that is no record's own.
    pub fn abort(&mut self, fault: Fault) {
        self.stop.get_or_insert(Stop { fault, record_id: None });
    }

    /// Lets the next batch into an [`crate::Schedule::InTurn`] step while this one waits for its answers.
    pub fn end_turn(&self) {
        self.host.end_turn(self.step);
    }

    /// Shows the counts so far, for a worker that takes long over a batch.
    pub fn show_progress(&mut self) {
        self.host.count(self.step, &std::mem::take(&mut self.tally));
        self.host.show_progress();
    }

    #[inline]
    pub(crate) fn expect(&mut self, records: usize) {
        self.tally.input += records as u64;
        self.unsettled += records as u64;
    }

    /// Whether a record of this batch has ended the run.
    #[inline]
    pub fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    /// Counts the batch, and gives the rows of each port and what ended the run, if anything did.
    pub(crate) fn close(mut self) -> (Vec<Vec<Row<'a>>>, Option<Stop>) {
        if self.unsettled > 0 && self.stop.is_none() {
            let fault = Fault::new(format!("the step left {} records without an outcome", self.unsettled));
            self.stop = Some(Stop { fault: fault.fatal(), record_id: None });
        }
        self.tally.count(Outcome::Stopped, self.unsettled);
        self.tally.time = self.began.elapsed();
        self.tally.outputs = self.ports.iter().map(|rows| rows.len() as u64).collect();
        self.host.count(self.step, &self.tally);
        (self.ports, self.stop)
    }

    #[cold]
    fn sample(&mut self, row: Row<'a>, outcome: Outcome, is_first: bool) {
        let was_wanted = self.sampled.contains(&outcome);
        match (is_first || was_wanted) && self.host.sample(self.step, &row, outcome) {
            true if !was_wanted => self.sampled.push(outcome),
            true => {}
            false => self.sampled.retain(|other| *other != outcome),
        }
    }

    #[cold]
    fn fail(&mut self, row: Row<'a>, fault: Fault) {
        let interrupted = fault.fatal && self.host.is_halted();
        self.tally.count(if interrupted { Outcome::Stopped } else { Outcome::Failed }, 1);
        if !interrupted {
            self.host.lose(self.step, &row, Some((Outcome::Failed, &fault)));
        }
        if fault.fatal || self.stops_on_error() {
            self.stop.get_or_insert(Stop { fault, record_id: Some(row.id) });
            return;
        }
        self.host.tolerate(self.step, &row, &fault);
        if self.is_preview() || self.host.step(self.step).1 == OnError::Route {
            self.send_error(Port::ERRORS, row, &fault, "Record failed");
        }
    }

    fn send_error(&mut self, port: Port, original: Row<'a>, fault: &Fault, usual_error: &str) {
        static SHAPE: LazyLock<Arc<Shape>> = LazyLock::new(|| Shape::new(ERROR_KEYS));
        let text = |text: &str| Value::Text(self.arena.text(text));
        let values = self.arena.values(&[
            text(fault.error.as_deref().unwrap_or(usual_error)),
            text(&fault.reason),
            fault.resolution.as_deref().map_or(Value::Null, text),
            Value::Text(self.host.step(self.step).0),
            original.record.into_value(self.arena),
        ]);
        self.send(port, original.with(Record { shape: &SHAPE, values }));
    }
}
