//! What all threads of a run share.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use pipewright_record::{Fault, Row};

use super::relatives::Relatives;
use super::samples::Samples;
use super::{Allowance, Failure, Limits, Progress, RunOptions, StepCounts, Surroundings, Tap};
use crate::check::{Node, Split};
use crate::step::Tally;
use crate::{Ending, Environment, Holding, Mode, OnError, Operator, Outcome, RunContext, Schedule, Shard};

/// For each step. The counts tell of the rest.
const MOST_LOGGED_FAILURES: u64 = 10;
/// How much of a side input a preview reads.
pub(super) const PREVIEWED_SIDE_RECORDS: u64 = 100_000;
const PREVIEWED_SIDE_BYTES: u64 = 16 << 20;

pub(super) struct Shared<'r> {
    pub nodes: &'r [Node],
    pub schedules: Vec<Schedule>,
    pub holdings: Vec<Holding>,
    /// For each step, the steps that watch its losses, and whether ids below those still tell which record it was.
    pub watchers: Vec<Vec<(usize, bool)>>,
    pub mode: Mode,
    pub environment: Environment,
    pub limits: Limits,
    /// For each source, the record ids that it gives.
    pub windows: Vec<Range<u64>>,
    /// For each source, after how many bytes of its input it gives no more chunks.
    pub most_input: Vec<u64>,
    /// For each source, whether it has records outside its window.
    pub is_cut_short: Vec<AtomicBool>,
    pub shard: Shard,
    /// For each source that is divided as it is read, how.
    pub splits: Vec<Option<Split>>,
    /// For each source, how many of its records belong to other shards.
    pub passed_over: Vec<AtomicU64>,
    allowance: Option<Allowance>,
    pub around: Surroundings<'r>,
    pub tap: Option<&'r dyn Tap>,
    pub bytes_total: Option<u64>,
    pub bytes_read: AtomicU64,
    pub samples: Samples,
    counters: Vec<Vec<String>>,
    tallies: Mutex<Vec<Tally>>,
    tolerated: Vec<AtomicU64>,
    began: Instant,
}

impl<'r> Shared<'r> {
    pub fn new(
        nodes: &'r [Node],
        context: &RunContext,
        options: &RunOptions,
        around: Surroundings<'r>,
        tap: Option<&'r dyn Tap>,
    ) -> Self {
        let followed = tap.and_then(Tap::windows);
        let is_sample = context.mode == Mode::Preview && options.head.is_some() && followed.is_none();
        let most_input = |is_side| if is_side && is_sample { PREVIEWED_SIDE_BYTES } else { u64::MAX };
        Shared {
            nodes,
            schedules: Vec::new(),
            mode: context.mode,
            environment: context.environment,
            limits: options.limits,
            windows: followed.unwrap_or_else(|| windows(nodes, options, is_sample)),
            most_input: only_feeds_sides(nodes).into_iter().map(most_input).collect(),
            is_cut_short: nodes.iter().map(|_| AtomicBool::new(false)).collect(),
            shard: Shard::WHOLE,
            splits: vec![None; nodes.len()],
            passed_over: nodes.iter().map(|_| AtomicU64::new(0)).collect(),
            allowance: options.unattended.max_rejected,
            holdings: Vec::new(),
            watchers: vec![Vec::new(); nodes.len()],
            around,
            tap,
            bytes_total: None,
            bytes_read: AtomicU64::new(0),
            samples: Samples::new(nodes.len()),
            counters: vec![Vec::new(); nodes.len()],
            tallies: Mutex::new(vec![Tally::default(); nodes.len()]),
            tolerated: nodes.iter().map(|_| AtomicU64::new(0)).collect(),
            began: Instant::now(),
        }
    }

    /// Takes in what the steps know of themselves once they have started.
    pub fn meet(&mut self, operators: &[Option<Box<dyn Operator>>]) {
        let traits = |operator: &Option<Box<dyn Operator>>| match operator {
            Some(operator) => (operator.schedule(), operator.holding(), operator.tallies()),
            None => (Schedule::Parallel, Holding::Nothing, Vec::new()),
        };
        (self.schedules, self.holdings, self.counters) = operators.iter().map(traits).collect();
        for (step, operator) in operators.iter().enumerate() {
            if operator.as_ref().is_some_and(|operator| operator.watches_losses()) {
                let relatives = Relatives { nodes: self.nodes, step };
                let below = relatives.below();
                let combines = |other: &usize| {
                    let node = &self.nodes[*other];
                    let side = node.inputs.first().filter(|_| node.has_side_input);
                    side.is_some_and(|side| side.node == step || below.contains(&side.node))
                        || operators[*other].as_ref().is_some_and(|operator| operator.combines_records())
                };
                let is_traced = !below.iter().any(combines);
                for other in relatives.above().into_iter().chain(below) {
                    self.watchers[other].push((step, is_traced));
                }
            }
        }
    }

    /// Moves one thread's counts into the run's.
    pub fn add(&self, tallies: &mut [Tally]) {
        self.tallies.lock().iter_mut().zip(tallies).for_each(|(total, own)| total.add(&std::mem::take(own)));
    }

    /// Counts work for a step that is done outside its batches.
    pub fn timed<T>(&self, step: usize, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.tallies.lock()[step].time += began.elapsed();
        result
    }

    /// Fails a run in which more records have failed or been rejected than it allows.
    pub fn judge_losses(&self, has_read_all: bool) -> Result<(), Box<Failure>> {
        let Some(allowance) = self.allowance else { return Ok(()) };
        let tallies = self.tallies.lock();
        let outcomes = tallies.iter().flat_map(|tally| &tally.others);
        let lost = outcomes.filter(|(outcome, _)| matches!(outcome, Outcome::Failed | Outcome::Rejected));
        let sources = only_feeds_sides(self.nodes).into_iter().zip(self.nodes).zip(tallies.iter());
        let read = sources.filter(|((is_side, node), _)| !is_side && node.inputs.is_empty()).map(|(_, it)| it.input);
        allowance.judge(lost.map(|(_, records)| records).sum(), has_read_all.then(|| read.sum()))
    }

    pub fn progress(&self) -> Progress {
        let tallies = self.tallies.lock().clone();
        let counts = self.nodes.iter().zip(&tallies).zip(&self.counters);
        Progress {
            steps: counts
                .map(|((node, tally), own)| (node.id.clone(), StepCounts::of(tally, &node.ports, own)))
                .collect(),
            bytes_read: self.bytes_read.load(Ordering::Relaxed),
            bytes_total: self.bytes_total,
            seconds: self.began.elapsed().as_secs_f64(),
        }
    }

    /// How the sources above a step, or the step itself, were read.
    pub fn ending(&self, step: usize) -> Ending {
        let tallies = self.tallies.lock();
        let mut is_above = vec![false; step + 1];
        is_above[step] = true;
        let mut ending = Ending { is_partial: false, source_records: 0 };
        for (place, node) in self.nodes[..=step].iter().enumerate().rev() {
            if is_above[place] {
                node.main_inputs().iter().for_each(|input| is_above[input.node] = true);
                ending.is_partial |= self.is_cut_short[place].load(Ordering::Relaxed);
                ending.source_records += if node.inputs.is_empty() { tallies[place].outputs.iter().sum() } else { 0 };
                ending.source_records += self.passed_over[place].load(Ordering::Relaxed);
            }
        }
        ending
    }

    /// Tells of a failed record that does not end this run.
    pub fn tolerate(&self, step: usize, row: &Row, fault: &Fault) {
        let node = &self.nodes[step];
        let earlier = self.tolerated[step].fetch_add(1, Ordering::Relaxed);
        self.tap.inspect(|tap| tap.tolerated(step, row, fault));
        match self.tap {
            Some(tap) if earlier == 0 && node.on_error == OnError::Stop => {
                tap.failure(step, *Failure::at(node, fault, Some(row.id)));
            }
            None if earlier < MOST_LOGGED_FAILURES => {
                tracing::warn!(step = %node.id, record = row.id, "{}", fault.reason);
            }
            None if earlier == MOST_LOGGED_FAILURES => {
                tracing::warn!(step = %node.id, "more records failed; they are counted, but not logged");
            }
            _ => {}
        }
    }
}

/// A source that only feeds side inputs is read whole, or the chosen records would find nothing to join with.
fn windows(nodes: &[Node], options: &RunOptions, is_sample: bool) -> Vec<Range<u64>> {
    let first = options.from_record_id.unwrap_or(1).max(1);
    let chosen = first..first.saturating_add(options.head.unwrap_or(u64::MAX));
    let whole = 1..if is_sample { PREVIEWED_SIDE_RECORDS + 1 } else { u64::MAX };
    only_feeds_sides(nodes).into_iter().map(|only| if only { whole.clone() } else { chosen.clone() }).collect()
}

fn only_feeds_sides(nodes: &[Node]) -> Vec<bool> {
    // `None` until a step below is seen to take its records.
    let mut only_feeds_sides: Vec<Option<bool>> = vec![None; nodes.len()];
    for (step, node) in nodes.iter().enumerate().rev() {
        for (place, input) in node.inputs.iter().enumerate() {
            let to_side = (place == 0 && node.has_side_input) || only_feeds_sides[step] == Some(true);
            *only_feeds_sides[input.node].get_or_insert(true) &= to_side;
        }
    }
    only_feeds_sides.into_iter().map(|only| only == Some(true)).collect()
}
