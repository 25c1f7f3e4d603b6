//! A preview is a real run over a few records, without write access, in which a failed record stops nothing.

use std::any::Any;
use std::num::NonZero;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use pipewright_record::{Cell, Row};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Failure, Limits, NoteAt, RunOptions, StepCounts, Surroundings, Tap};
use crate::{Cancel, CheckReport, Checked, Mode, SecretStore};

#[derive(Clone, Copy, Debug, Deserialize, TS)]
pub struct PreviewOptions {
    /// How many records to take from each source, and to keep at each port.
    pub limit: usize,
    /// Follow only the record with this id.
    #[ts(type = "number | null")]
    pub record: Option<u64>,
}

impl PreviewOptions {
    pub const USUAL_LIMIT: usize = 50;
    pub const HIGHEST_LIMIT: usize = 2_000;
}

impl Default for PreviewOptions {
    fn default() -> Self {
        PreviewOptions { limit: Self::USUAL_LIMIT, record: None }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Preview {
    pub check: CheckReport,
    /// Without the steps that have errors or do not run in a preview, and those below them.
    pub steps: IndexMap<String, StepPreview>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct StepPreview {
    /// Failed records show at `errors`, whatever `on_error` is.
    pub ports: IndexMap<String, PortPreview>,
    pub notes: Vec<NoteAt>,
    pub counts: StepCounts,
    /// What would end a run at this step.
    pub failure: Option<Failure>,
    /// Whether a run would give other records here, as this step or one above needs more than the sample has.
    pub rests_on_sample: bool,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct PortPreview {
    /// How many records of the sample left here. After a merge or a script, that can be more than are kept.
    pub total: usize,
    pub rows: Vec<PreviewRow>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PreviewRow {
    #[ts(type = "number")]
    pub id: u64,
    /// The id of the record's source step.
    pub source: String,
    pub fields: Vec<(String, Cell)>,
}

struct Collector {
    limit: usize,
    steps: Mutex<IndexMap<String, StepPreview>>,
}

impl Tap for Collector {
    fn rows(&self, step: usize, port: usize, rows: &[Row]) {
        let port = &mut self.steps.lock()[step].ports[port];
        port.total += rows.len();
        let shown =
            |row: &Row| PreviewRow { id: row.id, source: row.origin.source.into(), fields: Cell::fields(row.record) };
        port.rows.extend(rows.iter().take(self.limit - port.rows.len()).map(shown));
    }

    fn rests_on_sample(&self, step: usize) {
        self.steps.lock()[step].rests_on_sample = true;
    }

    fn failure(&self, step: usize, failure: Failure) {
        self.steps.lock()[step].failure = Some(failure);
    }
}

impl Checked {
    /// Previews as much of the pipeline as is sound.
    pub fn preview(
        self,
        options: &PreviewOptions,
        secrets: &dyn SecretStore,
        service: &Arc<dyn Any + Send + Sync>,
        cancel: &Cancel,
    ) -> Preview {
        let plan = self.sound.for_preview();
        let empty = |ports: &[String]| StepPreview {
            ports: ports.iter().map(|port| (port.clone(), PortPreview::default())).collect(),
            ..StepPreview::default()
        };
        let steps = plan.nodes.iter().map(|node| (node.id.clone(), empty(&node.ports))).collect();
        let inputs: Vec<_> = plan.nodes.iter().map(|node| node.inputs.clone()).collect();
        let limit = options.limit.clamp(1, PreviewOptions::HIGHEST_LIMIT);
        let collector = Collector { limit, steps: Mutex::new(steps) };

        let run = RunOptions {
            dry_run: true,
            recovery: Default::default(),
            from_record_id: options.record,
            head: Some(if options.record.is_some() { 1 } else { limit as u64 }),
            // One thread keeps the rows at each port in order, and a sample is too small to gain from more.
            limits: Limits { threads: NonZero::<usize>::MIN, ..Limits::default() },
        };
        let on_note = |step: &str, note| collector.steps.lock()[step].notes.push(note);
        let around = Surroundings {
            secrets,
            cancel,
            service,
            on_start: &|| Ok(()),
            on_troubles: &|_| {},
            on_progress: &|_| {},
            on_note: &on_note,
        };
        let report = plan.execute(Mode::Preview, &run, around, Some(&collector));

        let mut steps = collector.steps.into_inner();
        steps.values_mut().zip(report.steps.into_values()).for_each(|(step, counts)| step.counts = counts);
        for (step, inputs) in inputs.iter().enumerate() {
            steps[step].rests_on_sample |= inputs.iter().any(|input| steps[input.node].rests_on_sample);
        }
        if let Some(failure) = report.failure {
            let place = failure.step.as_ref().and_then(|id| steps.get_index_of(id)).unwrap_or(0);
            steps.get_index_mut(place).into_iter().for_each(|(_, step)| step.failure = Some(failure.clone()));
        }
        Preview { check: self.report, steps }
    }
}
