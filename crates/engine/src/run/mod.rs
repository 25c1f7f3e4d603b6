//! Runs a plan: in passes, each of which spreads the chunks of one feed over all cores.

mod allowance;
mod chunk;
mod collector;
mod divide;
mod feed;
mod follow;
mod gather;
mod kept;
mod pass;
mod preview;
mod recovery;
mod rehearsal;
mod relatives;
mod report;
mod routes;
mod samples;
mod shared;
mod troubles;
mod turns;

use std::any::Any;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pipewright_record::{Fault, Row, clock};
use serde::Deserialize;
use ts_rs::TS;

pub use allowance::Allowance;
pub use collector::{PortRef, PortSample, Sample, Sampling, StepSample};
pub use divide::Division;
pub use follow::{Arrival, Change, Departure, Dependence, FieldChange, FollowOptions, Refusal, Trail, Visit};
pub use kept::KeptRows;
pub use preview::{PortPreview, Preview, PreviewOptions, PreviewRow, StepPreview};
pub use recovery::{InDoubt, Recovery};
pub use rehearsal::Witness;
pub use report::{Failure, NoteAt, Progress, RunReport, Status, StepCounts};
pub use troubles::{Trouble, Troubles};

use self::relatives::Relatives;
use self::shared::Shared;
use crate::recording::{Recording, open_source};
use crate::{Action, Cancel, Mode, Operator, Plan, Reading, RunContext, SecretStore};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct RunOptions {
    /// Do everything but write and send.
    pub dry_run: bool,
    /// Start each source at this record.
    #[ts(type = "number | null")]
    pub from_record_id: Option<u64>,
    /// Take at most this many records from each source.
    #[ts(type = "number | null")]
    pub head: Option<u64>,
    #[serde(default)]
    #[ts(as = "Option<Recovery>", optional)]
    pub recovery: Recovery,
    #[serde(skip)]
    pub limits: Limits,
    #[serde(skip)]
    pub unattended: Unattended,
}

/// For a run that nobody watches.
#[derive(Clone, Debug, Default)]
pub struct Unattended {
    /// A scheduler's name for a run and its retries.
    pub job: Option<String>,
    pub timeout: Option<Duration>,
    /// How long a run that is stopped waits for the answers to requests in flight, if not as long as a user would.
    pub grace: Option<Duration>,
    pub max_rejected: Option<Allowance>,
}

/// How the work is divided. Results never depend on it.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub threads: NonZero<usize>,
    /// How many records go through the steps together: few enough to stay in the processor's cache.
    pub batch: NonZero<usize>,
    /// How many bytes steps may hold between them before they use temporary files.
    pub memory: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Limits { threads, batch: const { NonZero::new(256).unwrap() }, memory: 256 << 20 }
    }
}

/// What a shell lends to a run.
#[derive(Clone, Copy)]
pub struct Surroundings<'s> {
    pub secrets: &'s dyn SecretStore,
    pub cancel: &'s Cancel,
    /// What [`RunContext::service`] gives.
    pub service: &'s Arc<dyn Any + Send + Sync>,
    /// Every step has started, and records are about to move.
    pub on_start: &'s (dyn Fn() -> Result<(), Fault> + Sync),
    /// Gets the records to keep for the user, in a real or dry run.
    pub on_troubles: &'s (dyn Fn(Troubles) + Sync),
    pub on_progress: &'s (dyn Fn(&Progress) + Sync),
    /// Gets each note with its step's id, in input order.
    pub on_note: &'s (dyn Fn(&str, NoteAt) + Sync),
}

/// Sees what a preview shows.
trait Tap: Sync {
    fn rows(&self, step: usize, port: usize, rows: &[Row]);
    fn failure(&self, step: usize, failure: Failure);
    /// The step worked on all of an input of which only a part was read.
    fn rests_on_sample(&self, step: usize);

    /// A record failed, and the run goes on.
    fn tolerated(&self, _step: usize, _row: &Row, _fault: &Fault) {}

    /// Whether the step is to get records, or to read them.
    fn wants(&self, _step: usize) -> bool {
        true
    }

    /// For each source, the ids to read, if not those of the run's options.
    fn windows(&self) -> Option<Vec<std::ops::Range<u64>>> {
        None
    }

    fn follows(&self, _step: usize, _row: &Row) -> bool {
        false
    }

    fn reckoning(&self, _step: usize, _reckoning: crate::Reckoning) {}
}

impl Plan {
    pub fn run(self, options: &RunOptions, around: Surroundings) -> RunReport {
        // What is recorded may be stale or made up, so nothing that comes of it may be written.
        let options = &RunOptions { dry_run: options.dry_run || self.recording.is_some(), ..options.clone() };
        self.execute(if options.dry_run { Mode::DryRun } else { Mode::Real }, options, around, None)
    }

    fn execute(self, mode: Mode, options: &RunOptions, around: Surroundings, tap: Option<&dyn Tap>) -> RunReport {
        let Plan { name, environment, shard, placeholders, nodes, actions, recording, .. } = self;
        let place = &Relatives { nodes: &nodes, step: 0 };
        let context = RunContext {
            place,
            service: around.service,
            mode,
            environment,
            budget: &crate::Budget::new(options.limits.memory),
            threads: options.limits.threads.get(),
            last_record: None,
            most_input: u64::MAX,
            cancel: around.cancel,
            secrets: around.secrets,
        };
        let mut shared = Shared::new(&nodes, &context, options, around, tap);
        for (node, is_cut_short) in nodes.iter().zip(&mut shared.is_cut_short) {
            *is_cut_short.get_mut() |= recording.as_ref().is_some_and(|recording| recording.is_pinned(&node.id));
        }
        let started = refuse_placeholders(&placeholders)
            .and_then(|()| start(actions, &shared, recording.as_deref(), &context, around));
        let ending = match started {
            Err(failure) => Err((Status::Refused, failure)),
            Ok(mut started) => {
                shared.meet(&started.operators);
                (shared.shard, shared.splits) = (shard, divide::source_splits(&nodes, &started.readings, shard));
                shared.bytes_total = started.readings.iter().flatten().map(|reading| reading.total_bytes).sum();
                while_reporting(&shared, || started.complete(&shared)).map_err(|failure| (Status::Failed, failure))
            }
        };
        let (status, failure) = match ending {
            Ok(()) => (Status::Succeeded, None),
            Err(_) if around.cancel.is_cancelled() => (Status::Cancelled, None),
            Err((status, failure)) => (status, Some(*failure)),
        };
        let Progress { steps, seconds, .. } = shared.progress();
        RunReport {
            status,
            name,
            environment,
            dry_run: options.dry_run,
            problems: Vec::new(),
            failure,
            steps,
            seconds,
            run_id: None,
            notices: Vec::new(),
            samples: shared.samples.take(),
        }
    }
}

/// Even a preview would send its requests, and the credentials with them, to an address that nobody chose.
fn refuse_placeholders(names: &[String]) -> Result<(), Box<Failure>> {
    let Some(first) = names.first() else { return Ok(()) };
    let (noun, verb) = if names.len() == 1 { ("parameter", "has") } else { ("parameters", "have") };
    let fault = Fault::new(format!("the {noun} `{}` {verb} no value yet", names.join("`, `")))
        .error("Parameter not set")
        .resolution(format!("Put the real value in place of `<{first}>` among the pipeline's parameters."));
    Err(Failure::of_fault(&fault))
}

/// For each step, one of the two.
#[derive(Default)]
struct Started {
    readings: Vec<Option<Reading>>,
    operators: Vec<Option<Box<dyn Operator>>>,
}

fn start(
    actions: Vec<Action>,
    &Shared { nodes, ref windows, ref most_input, .. }: &Shared,
    recording: Option<&Recording>,
    context: &RunContext,
    around: Surroundings,
) -> Result<Started, Box<Failure>> {
    let mut started = Started::default();
    for (step, (action, node)) in actions.into_iter().zip(nodes).enumerate() {
        let last_record = Some(windows[step].end).filter(|end| *end < u64::MAX).map(|end| end - 1);
        let (place, most_input) = (&Relatives { nodes, step }, most_input[step]);
        let context = &RunContext { place, last_record, most_input, ..*context };
        let (reading, operator) = match action {
            Action::Source(source) => {
                open_source(recording, source, node, &windows[step], context).map(|reading| (Some(reading), None))
            }
            Action::Operator(mut operator) => operator.start(context).map(|()| (None, Some(operator))),
        }
        .map_err(|fault| Failure::at(node, &fault, None))?;
        started.readings.push(reading);
        started.operators.push(operator);
    }
    (around.on_start)().map_err(|fault| Failure::of_fault(&fault))?;
    Ok(started)
}

impl Started {
    fn complete(&mut self, shared: &Shared) -> Result<(), Box<Failure>> {
        pass::run_all(shared, &mut self.readings, &self.operators)?;
        shared.judge_losses(true)?;
        self.on_each(shared, |step, operator| operator.finish(&shared.ending(step)))?;
        if shared.around.cancel.is_cancelled() {
            return Err(Failure::of_run("the run was cancelled"));
        }
        self.on_each(shared, |_, operator| operator.publish())
    }

    fn on_each(
        &mut self,
        shared: &Shared,
        act: impl Fn(usize, &mut dyn Operator) -> Result<(), Fault>,
    ) -> Result<(), Box<Failure>> {
        for (step, operator) in self.operators.iter_mut().enumerate() {
            if let Some(operator) = operator {
                let acted = shared.timed(step, || act(step, &mut **operator));
                acted.map_err(|fault| Failure::at(&shared.nodes[step], &fault, None))?;
            }
        }
        Ok(())
    }
}

/// Does the work on a worker thread, and reports progress from this one.
fn while_reporting(
    shared: &Shared,
    work: impl FnOnce() -> Result<(), Box<Failure>> + Send,
) -> Result<(), Box<Failure>> {
    std::thread::scope(|scope| {
        let ((done, finished), moment) = (mpsc::channel(), clock::fixed());
        let worker = pass::worker_thread()
            .spawn_scoped(scope, move || done.send(clock::at(moment, work)))
            .map_err(|error| Failure::of_run(&format!("no thread could be started: {error}")))?;
        loop {
            match finished.recv_timeout(PROGRESS_INTERVAL) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => (shared.around.on_progress)(&shared.progress()),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(worker
                        .join()
                        .err()
                        .map_or_else(|| Failure::of_run("the run was lost"), Failure::of_panic));
                }
            }
        }
    })
}
