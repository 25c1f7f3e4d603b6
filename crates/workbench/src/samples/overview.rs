//! What the window gets of each preview: problems and counts, but no rows.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::take;

use indexmap::IndexMap;
use pipewright_engine::{CheckReport, Failure, FieldInfo, Sample, StepCounts, StepSample};
use serde::Serialize;
use ts_rs::TS;

use super::Reply;
use super::notes::NoteKind;

#[derive(Debug, Serialize, TS)]
pub struct Overview {
    /// Its steps' lists of fields are empty: they seldom change, and on a wide file outweigh all the rest.
    pub check: CheckReport,
    /// For each checked step, the digests of the fields that come in and go out.
    pub fields: IndexMap<String, (String, String)>,
    /// By digest, the lists that the window did not have.
    pub new_fields: IndexMap<String, Vec<FieldInfo>>,
    /// Without the steps that have errors or do not run in a preview, and those below them.
    pub steps: IndexMap<String, StepOverview>,
    pub replies: Vec<Option<Reply>>,
}

#[derive(Debug, Serialize, TS)]
pub struct StepOverview {
    #[ts(type = "Record<string, { total: number }>")]
    pub ports: IndexMap<String, PortOverview>,
    #[ts(type = "Partial<Record<\"request\" | \"output\" | \"rule\" | \"log\", number>>")]
    pub note_counts: IndexMap<NoteKind, usize>,
    pub counts: StepCounts,
    /// What would end a run at this step.
    pub failure: Option<Failure>,
    /// Whether a run would give other records here, as this step or one above needs more than the sample has.
    pub rests_on_sample: bool,
    /// Whether the sources above have no more records than were read.
    pub is_whole: bool,
}

#[derive(Debug, Serialize)]
pub struct PortOverview {
    pub total: usize,
}

impl Overview {
    /// Leaves the sample without its check.
    pub(super) fn take(sample: &mut Sample, known: &[String], replies: Vec<Option<Reply>>) -> Self {
        let known: HashSet<&String> = known.iter().collect();
        let (mut check, mut new_fields) = (take(&mut sample.check), IndexMap::new());
        let mut set_aside = |list: Vec<FieldInfo>| {
            let digest = digest_of(&list);
            if !known.contains(&digest) {
                new_fields.insert(digest.clone(), list);
            }
            digest
        };
        let digests = check.steps.iter_mut().map(|(id, step)| {
            let lists = (set_aside(take(&mut step.input)), set_aside(take(&mut step.output)));
            (id.clone(), lists)
        });
        let fields = digests.collect();
        let steps = sample.steps.iter().map(|(id, step)| (id.clone(), StepOverview::of(step))).collect();
        Overview { check, fields, new_fields, steps, replies }
    }
}

impl StepOverview {
    fn of(step: &StepSample) -> Self {
        let mut note_counts = IndexMap::new();
        step.notes.iter().for_each(|note| *note_counts.entry(NoteKind::of(&note.note)).or_default() += 1);
        StepOverview {
            ports: step.ports.iter().map(|(name, port)| (name.clone(), PortOverview { total: port.total })).collect(),
            note_counts,
            counts: step.counts.clone(),
            failure: step.failure.clone(),
            rests_on_sample: step.rests_on_sample,
            is_whole: step.is_whole,
        }
    }
}

fn digest_of(fields: &[FieldInfo]) -> String {
    let mut hasher = DefaultHasher::new();
    fields.iter().for_each(|field| (&field.path, field.kind as u8).hash(&mut hasher));
    format!("{:x}", hasher.finish())
}
