//! A preview is a real run over a few records, without write access, in which a failed record stops nothing.

use indexmap::IndexMap;
use pipewright_record::{Arena, Cell, Row};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Failure, NoteAt, PortSample, Sample, StepCounts, StepSample};
use crate::CheckReport;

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

impl From<Sample> for Preview {
    fn from(sample: Sample) -> Self {
        let unpacked = |StepSample { ports, notes, counts, failure, rests_on_sample, .. }| {
            let ports = ports.into_iter().map(|(name, port)| (name, port.into())).collect();
            StepPreview { ports, notes, counts, failure, rests_on_sample }
        };
        Preview {
            check: sample.check,
            steps: sample.steps.into_iter().map(|(id, step)| (id, unpacked(step))).collect(),
        }
    }
}

impl From<PortSample> for PortPreview {
    fn from(PortSample { total, kept }: PortSample) -> Self {
        let shown =
            |row: Row| PreviewRow { id: row.id, source: row.origin.source.into(), fields: Cell::fields(row.record) };
        PortPreview { total, rows: kept.rows(&Arena::default()).map(shown).collect() }
    }
}
