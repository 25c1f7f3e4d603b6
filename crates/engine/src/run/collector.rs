//! Gathers what passes the ports in a preview, or in a search for records that reach some of them.

use std::any::Any;
use std::num::NonZero;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use pipewright_record::{Fault, Row, Setting};
use serde::Deserialize;
use ts_rs::TS;

use super::{
    Failure, KeptRows, Limits, NoteAt, PreviewOptions, Progress, RunOptions, Status, StepCounts, Surroundings, Tap,
};
use crate::{Cancel, CheckReport, Checked, Mode, Plan, SecretStore};

/// A preview with its rows still packed.
#[derive(Debug)]
pub struct Sample {
    pub check: CheckReport,
    /// Without the steps that have errors or do not run in a preview, and those below them.
    pub steps: IndexMap<String, StepSample>,
    /// Whether it was cancelled, or a search stopped because it had found some.
    pub was_stopped: bool,
}

#[derive(Debug, Default)]
pub struct StepSample {
    pub ports: IndexMap<String, PortSample>,
    pub notes: Vec<NoteAt>,
    pub counts: StepCounts,
    pub failure: Option<Failure>,
    pub rests_on_sample: bool,
    /// Whether the sources above have no more records than were read.
    pub is_whole: bool,
    /// The id of each of the first records that failed here, and the setting that it failed at.
    pub faults: Vec<(u64, Setting)>,
}

#[derive(Debug, Default)]
pub struct PortSample {
    pub total: usize,
    pub kept: KeptRows,
}

#[derive(Clone, Debug, PartialEq, Deserialize, TS)]
pub struct PortRef {
    pub step: String,
    pub port: String,
}

/// What a shell lends to a preview or a search.
#[derive(Clone, Copy)]
pub struct Sampling<'s> {
    pub secrets: &'s dyn SecretStore,
    /// What [`crate::RunContext::service`] gives.
    pub service: &'s Arc<dyn Any + Send + Sync>,
    pub cancel: &'s Cancel,
    /// The room for rows, which the steps share evenly. A port that has used its share keeps no more.
    pub most_bytes: usize,
}

struct Collector<'c> {
    limit: usize,
    port_bytes: usize,
    steps: Mutex<IndexMap<String, StepSample>>,
    search: Option<Search>,
    cancel: &'c Cancel,
}

struct Search {
    /// By the places of the step and the port.
    ports: Vec<(usize, usize)>,
    /// For each step, whether records can get from it to one of the ports.
    leads_there: Vec<bool>,
}

impl<'c> Collector<'c> {
    fn new(plan: &Plan, limit: usize, search: Option<Search>, lent: Sampling<'c>) -> Self {
        let empty = |ports: &[String]| StepSample {
            ports: ports.iter().map(|port| (port.clone(), PortSample::default())).collect(),
            ..StepSample::default()
        };
        let steps = Mutex::new(plan.nodes.iter().map(|node| (node.id.clone(), empty(&node.ports))).collect());
        Collector { limit, port_bytes: lent.most_bytes / plan.nodes.len().max(1), steps, search, cancel: lent.cancel }
    }

    fn stop_search_at(&self, enough: usize) {
        let Some(search) = &self.search else { return };
        let steps = self.steps.lock();
        if search.ports.iter().map(|&(step, port)| steps[step].ports[port].total).sum::<usize>() >= enough {
            self.cancel.cancel();
        }
    }
}

impl Tap for Collector<'_> {
    fn wants(&self, step: usize) -> bool {
        self.search.as_ref().is_none_or(|search| search.leads_there[step])
    }

    fn rows(&self, step: usize, port: usize, rows: &[Row]) {
        // What comes after a cancel may be the cancel's own doing.
        let is_passed_over = |search: &Search| !search.ports.contains(&(step, port)) || self.cancel.is_cancelled();
        if rows.is_empty() || self.search.as_ref().is_some_and(is_passed_over) {
            return;
        }
        {
            let port = &mut self.steps.lock()[step].ports[port];
            port.total += rows.len();
            port.kept.extend(rows, self.limit, self.port_bytes);
        }
        self.stop_search_at(self.limit);
    }

    fn tolerated(&self, step: usize, row: &Row, fault: &Fault) {
        let faults = &mut self.steps.lock()[step].faults;
        if faults.len() < self.limit {
            faults.push((row.id, fault.setting.clone()));
        }
    }

    fn rests_on_sample(&self, step: usize) {
        self.steps.lock()[step].rests_on_sample = true;
    }

    fn failure(&self, step: usize, failure: Failure) {
        // A search is after records, and goes on past those that fail.
        if self.search.is_none() {
            self.steps.lock()[step].failure = Some(failure);
        }
    }
}

impl Checked {
    /// Previews as much of the pipeline as is sound.
    pub fn sample(self, options: &PreviewOptions, lent: Sampling) -> Sample {
        let plan = self.sound.for_preview();
        let limit = options.limit.clamp(1, PreviewOptions::HIGHEST_LIMIT);
        let head = Some(if options.record.is_some() { 1 } else { limit as u64 });
        let run = RunOptions { from_record_id: options.record, head, ..RunOptions::default() };
        Collector::new(&plan, limit, None, lent).collect(plan, self.report, run, lent, &|_| {})
    }

    /// Reads on until some records have left by these ports, and keeps only those. Steps that do not lead there get
    /// no records. It stops by way of the cancel that it was lent.
    pub fn find(self, sought: &[PortRef], lent: Sampling, on_progress: &(dyn Fn(&Progress) + Sync)) -> Sample {
        let plan = self.sound.for_preview();
        let place = |PortRef { step, port }: &PortRef| {
            let step = plan.nodes.iter().position(|node| node.id == *step)?;
            Some((step, plan.nodes[step].ports.iter().position(|own| own == port)?))
        };
        let ports: Vec<_> = sought.iter().filter_map(place).collect();
        let mut leads_there = vec![false; plan.nodes.len()];
        ports.iter().for_each(|&(step, _)| leads_there[step] = true);
        for (step, node) in plan.nodes.iter().enumerate().rev() {
            let leads = leads_there[step];
            node.inputs.iter().for_each(|input| leads_there[input.node] |= leads);
        }
        let collector = Collector::new(&plan, PreviewOptions::USUAL_LIMIT, Some(Search { ports, leads_there }), lent);
        collector.collect(plan, self.report, RunOptions::default(), lent, on_progress)
    }
}

impl Collector<'_> {
    fn collect(
        self,
        plan: Plan,
        check: CheckReport,
        run: RunOptions,
        lent: Sampling,
        on_progress: &(dyn Fn(&Progress) + Sync),
    ) -> Sample {
        let (inputs, has_side): (Vec<_>, Vec<_>) =
            plan.nodes.iter().map(|node| (node.inputs.clone(), node.has_side_input)).unzip();
        let is_pinned = |node: &crate::check::Node| plan.recording.as_ref().is_some_and(|it| it.is_pinned(&node.id));
        let pinned: Vec<bool> = plan.nodes.iter().map(is_pinned).collect();
        // One thread keeps the rows at each port in order.
        let limits = Limits { threads: NonZero::<usize>::MIN, ..Limits::default() };
        let on_note = |step: &str, note| {
            if self.search.is_none() {
                self.steps.lock()[step].notes.push(note);
            }
        };
        let around = Surroundings {
            secrets: lent.secrets,
            cancel: lent.cancel,
            service: lent.service,
            on_start: &|| Ok(()),
            on_troubles: &|_| {},
            on_progress: &|progress| {
                self.stop_search_at(1);
                on_progress(progress);
            },
            on_note: &on_note,
        };
        let report = plan.execute(Mode::Preview, &RunOptions { dry_run: true, limits, ..run }, around, Some(&self));

        let mut steps = self.steps.into_inner();
        steps.values_mut().zip(report.steps.into_values()).for_each(|(step, counts)| step.counts = counts);
        for (step, inputs) in inputs.iter().enumerate() {
            steps[step].rests_on_sample |= inputs.iter().any(|input| steps[input.node].rests_on_sample);
            let is_whole = match &inputs[usize::from(has_side[step])..] {
                [] => steps[step].counts.input < self.limit as u64 && run.from_record_id.is_none() && !pinned[step],
                main => main.iter().all(|input| steps[input.node].is_whole),
            };
            steps[step].is_whole = is_whole && !steps[step].rests_on_sample && report.status == Status::Succeeded;
        }
        if let Some(failure) = report.failure {
            let place = failure.step.as_ref().and_then(|id| steps.get_index_of(id)).unwrap_or(0);
            steps.get_index_mut(place).into_iter().for_each(|(_, step)| step.failure = Some(failure.clone()));
        }
        Sample { check, steps, was_stopped: report.status == Status::Cancelled }
    }
}
