//! Runs a pipeline on what a test holds, and on nothing else.

use indexmap::IndexMap;
use parking_lot::Mutex;
use pipewright_engine::{Cancel, Draft, Excerpt, Exchange, Failure, Recording, Request, StepCounts, Witness};
use pipewright_record::{Cell, Fault, Row};

use super::case::{Case, Output, Outputs};
use crate::Workbench;
use crate::recorded::{Ends, NoSecrets, Rehearsal, number, record, request_value, text};

/// The outcomes that the records and requests already tell of.
const PLAIN_OUTCOMES: [&str; 5] = ["handled", "sent", "would_send", "held", "stopped"];

pub struct Replayed {
    pub outputs: Outputs,
    pub counts: IndexMap<String, StepCounts>,
    /// The answers that were asked for.
    pub used: Vec<Exchange>,
    /// What the test should have held, and does not.
    pub gaps: Vec<String>,
}

#[derive(Default)]
pub struct Gathered(Mutex<IndexMap<String, Output>>);

impl Witness for Gathered {
    fn rows(&self, end: &str, rows: &[Row]) {
        let records = rows.iter().map(|row| Cell::Record { record: Cell::fields(row.record) });
        self.0.lock().entry(end.into()).or_default().records.extend(records);
    }
}

impl Ends for Gathered {
    fn request(&self, step: &str, _source: &str, _record_id: u64, request: &Request) {
        self.0.lock().entry(step.into()).or_default().requests.push(request_value(request));
    }
}

impl Workbench {
    /// The test decides the environment and the parameters.
    pub(super) fn replay(&self, draft: &Draft, case: &Case, cancel: &Cancel) -> Result<Replayed, Fault> {
        let stand_in = |(step, parts): (&String, &Vec<_>)| Ok((step.clone(), Excerpt::of(parts)?));
        let recording =
            Recording::replaying(case.input.iter().map(stand_in).collect::<Result<_, Fault>>()?, &case.answers);
        let draft = Draft {
            environment: case.environment,
            params: case.params.clone(),
            recording: Some(recording.clone()),
            ..draft.clone()
        };
        let how = Rehearsal {
            now: case.now,
            secrets: &NoSecrets,
            head: None,
            goes_past_failures: false,
            is_first: true,
            cancel,
        };
        let gathered = Gathered::default();
        let rehearsed = self.rehearse(&draft, &how, &gathered)?;
        let (mut gathered, report) = (gathered.0.into_inner(), rehearsed.report);

        let mut steps: IndexMap<_, _> = rehearsed.ends.into_iter().map(|end| (end, Output::default())).collect();
        steps.append(&mut gathered);
        for (step, output) in &mut steps {
            // The requests are what leaves, and a field that none of them has may change freely.
            if !output.requests.is_empty() {
                output.records.clear();
            }
            let outcomes = report.steps.get(step).into_iter().flat_map(|counts| &counts.outcomes);
            let unusual = outcomes.filter(|(name, _)| !PLAIN_OUTCOMES.contains(name));
            output.outcomes = unusual.map(|(name, count)| (name.to_string(), number(*count))).collect();
        }
        let failure = report.failure.map(|Failure { step, record_id, reason, .. }| {
            record([("step", text(step.as_deref())), ("record", number(record_id)), ("reason", text(&*reason))])
        });
        let usage = recording.take_usage();
        let strays = case.input.keys().filter(|step| !usage.sources.contains_key(*step));
        let strays = strays.map(|step| format!("the test has input for `{step}`, which is no source of the pipeline"));
        let gaps = usage.gaps.iter().cloned().chain(strays).collect();
        let used = usage.exchanges.into_values().collect();
        Ok(Replayed { outputs: Outputs { steps, failure }, counts: report.steps, used, gaps })
    }
}
