//! What all threads of a run share.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use pipewright_record::{Fault, Row};

use super::{Failure, Limits, Progress, RunOptions, StepCounts, Surroundings, Tap};
use crate::check::Node;
use crate::step::Tally;
use crate::{Environment, Mode, OnError, Operator, RunContext, Schedule};

/// For each step. The counts tell of the rest.
const MOST_LOGGED_FAILURES: u64 = 10;

pub(super) struct Shared<'r> {
    pub nodes: &'r [Node],
    pub schedules: Vec<Schedule>,
    pub mode: Mode,
    pub environment: Environment,
    pub limits: Limits,
    /// The record ids that each source gives.
    pub window: Range<u64>,
    pub around: Surroundings<'r>,
    pub tap: Option<&'r dyn Tap>,
    pub bytes_total: Option<u64>,
    pub bytes_read: AtomicU64,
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
        let first = options.from_record_id.unwrap_or(1).max(1);
        Shared {
            nodes,
            schedules: Vec::new(),
            mode: context.mode,
            environment: context.environment,
            limits: options.limits,
            window: first..first.saturating_add(options.head.unwrap_or(u64::MAX)),
            around,
            tap,
            bytes_total: None,
            bytes_read: AtomicU64::new(0),
            counters: vec![Vec::new(); nodes.len()],
            tallies: Mutex::new(vec![Tally::default(); nodes.len()]),
            tolerated: nodes.iter().map(|_| AtomicU64::new(0)).collect(),
            began: Instant::now(),
        }
    }

    /// Takes in what the steps know of themselves once they have started.
    pub fn meet(&mut self, operators: &[Option<Box<dyn Operator>>]) {
        let traits = |operator: &Option<Box<dyn Operator>>| match operator {
            Some(operator) => (operator.schedule(), operator.tallies()),
            None => (Schedule::Parallel, Vec::new()),
        };
        (self.schedules, self.counters) = operators.iter().map(traits).unzip();
    }

    /// Moves one thread's counts into the run's.
    pub fn add(&self, tallies: &mut [Tally]) {
        self.tallies.lock().iter_mut().zip(tallies).for_each(|(total, own)| total.add(&std::mem::take(own)));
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

    /// How many records the sources above a step have given.
    pub fn read_above(&self, step: usize) -> u64 {
        let tallies = self.tallies.lock();
        let mut is_above = vec![false; step + 1];
        is_above[step] = true;
        let mut records = 0;
        for (place, node) in self.nodes[..=step].iter().enumerate().rev() {
            if is_above[place] {
                node.inputs.iter().for_each(|input| is_above[input.node] = true);
                records += if node.inputs.is_empty() { tallies[place].outputs.iter().sum() } else { 0 };
            }
        }
        records
    }

    /// Tells of a failed record that does not end this run.
    pub fn tolerate(&self, step: usize, row: &Row, fault: &Fault) {
        let node = &self.nodes[step];
        let earlier = self.tolerated[step].fetch_add(1, Ordering::Relaxed);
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
