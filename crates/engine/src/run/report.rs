//! What a run tells while it goes and when it ends.

use std::any::Any;

use indexmap::IndexMap;
use pipewright_record::{Fault, Setting};
use serde::Serialize;
use ts_rs::TS;

use crate::check::Node;
use crate::step::Tally;
use crate::{Environment, Note, Outcome, Problem, RunOptions};

#[derive(Clone, Debug, Serialize, TS)]
pub struct RunReport {
    pub status: Status,
    pub name: Option<String>,
    pub environment: Environment,
    pub dry_run: bool,
    /// What the check before the run found.
    pub problems: Vec<Problem>,
    pub failure: Option<Failure>,
    pub steps: IndexMap<String, StepCounts>,
    pub seconds: f64,
    /// The run's number in the history. A dry or refused run has none.
    #[ts(type = "number | null")]
    pub run_id: Option<i64>,
    /// What the user should know or do next.
    pub notices: Vec<String>,
    /// A few of the records behind each count, but for those that are kept whole as troubles.
    #[serde(skip)]
    pub samples: Vec<super::Trouble>,
}

impl RunReport {
    /// For a draft that did not pass its check.
    pub fn refused(problems: Vec<Problem>, environment: Environment, options: &RunOptions) -> Self {
        let (status, dry_run, steps) = (Status::Refused, options.dry_run, IndexMap::new());
        RunReport {
            status,
            name: None,
            environment,
            dry_run,
            problems,
            failure: None,
            steps,
            seconds: 0.0,
            run_id: None,
            notices: Vec::new(),
            samples: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Succeeded,
    Failed,
    Cancelled,
    /// No record moved.
    Refused,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Progress {
    pub steps: IndexMap<String, StepCounts>,
    #[ts(type = "number")]
    pub bytes_read: u64,
    #[ts(type = "number | null")]
    pub bytes_total: Option<u64>,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct StepCounts {
    #[ts(type = "number")]
    pub input: u64,
    /// What became of the input. Once the run has ended, these add up to it.
    #[ts(type = "Record<string, number>")]
    pub outcomes: IndexMap<&'static str, u64>,
    /// By port.
    #[ts(type = "Record<string, number>")]
    pub outputs: IndexMap<String, u64>,
    /// The step's own counters, such as the hits of each rule.
    #[ts(type = "Record<string, number>")]
    pub tallies: IndexMap<String, u64>,
    /// The time spent in the step, waiting included, added up over all threads.
    pub seconds: f64,
}

impl StepCounts {
    pub(super) fn of(tally: &Tally, ports: &[String], counters: &[String]) -> Self {
        let named = |names: &[String], counts: &[u64]| {
            let mut named = IndexMap::new();
            for (place, name) in names.iter().enumerate() {
                *named.entry(name.clone()).or_default() += counts.get(place).unwrap_or(&0);
            }
            named
        };
        let mut others: Vec<_> = tally.others.iter().map(|(outcome, count)| (outcome.name(), *count)).collect();
        others
            .iter_mut()
            .filter(|(name, _)| *name == Outcome::Held.name())
            .for_each(|(_, held)| *held -= tally.resolved);
        others.retain(|(_, count)| *count > 0);
        others.sort_unstable();
        let handled = (tally.handled > 0).then_some((Outcome::Handled.name(), tally.handled));
        StepCounts {
            input: tally.input,
            outcomes: handled.into_iter().chain(others).collect(),
            outputs: named(ports, &tally.outputs),
            tallies: named(counters, &tally.counters),
            seconds: tally.time.as_micros() as f64 / 1e6,
        }
    }
}

/// What ended a run, or would.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Failure {
    pub step: Option<String>,
    #[ts(type = "number | null")]
    pub record_id: Option<u64>,
    pub setting: Setting,
    /// In Unicode code points of the setting's text.
    pub range: Option<(usize, usize)>,
    pub error: String,
    pub reason: String,
    pub resolution: Option<String>,
}

impl Failure {
    pub(super) fn at(node: &Node, fault: &Fault, record_id: Option<u64>) -> Box<Self> {
        let usual_error = if record_id.is_some() { "Record failed" } else { "Step failed" };
        Box::new(Failure {
            step: Some(node.id.clone()),
            record_id,
            setting: fault.setting.clone(),
            range: node.written.characters(&fault.setting, fault.range.clone()),
            error: fault.error.as_deref().unwrap_or(usual_error).into(),
            reason: fault.reason.clone(),
            resolution: fault.resolution.clone(),
        })
    }

    /// For a fault that belongs to no step.
    pub fn of_fault(fault: &Fault) -> Box<Self> {
        let plain = *Failure::of_run(&fault.reason);
        let error = fault.error.clone().unwrap_or(plain.error);
        Box::new(Failure { error, resolution: fault.resolution.clone(), ..plain })
    }

    pub(super) fn of_run(reason: &str) -> Box<Self> {
        Box::new(Failure { error: "Run failed".into(), reason: reason.into(), ..Failure::default() })
    }

    pub(super) fn of_panic(panic: Box<dyn Any + Send>) -> Box<Self> {
        let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let mut failure = Failure::of_run(&format!("Pipewright has a bug: {}", said.unwrap_or("it panicked")));
        failure.resolution = Some("Please report it, with the pipeline.".into());
        failure
    }
}

/// A note with the record that it is about.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct NoteAt {
    #[ts(type = "number")]
    pub id: u64,
    /// The id of the record's source step.
    pub source: String,
    #[serde(flatten)]
    pub note: Note,
}

impl NoteAt {
    /// Logs what a script printed.
    pub fn log(&self, step: &str) {
        if let Note::Log { text } = &self.note {
            tracing::info!(step = %step, record = self.id, "{text}");
        }
    }
}
