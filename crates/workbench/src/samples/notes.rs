//! What steps told about the records of a sample: requests, output, rules and logs.

use pipewright_engine::{Note, NoteAt, StepSample};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::clip;
use super::selection::RecordRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Request,
    Output,
    Rule,
    Log,
}

impl NoteKind {
    pub(super) fn of(note: &Note) -> Self {
        match note {
            Note::Request { .. } => NoteKind::Request,
            Note::Output { .. } => NoteKind::Output,
            Note::Rule { .. } => NoteKind::Rule,
            Note::Log { .. } => NoteKind::Log,
        }
    }
}

pub(super) fn matching<'s>(step: &'s StepSample, kind: NoteKind, record: Option<&RecordRef>) -> Vec<&'s NoteAt> {
    let is_about = |note: &NoteAt| record.is_none_or(|record| record.is(&note.source, note.id));
    step.notes.iter().filter(|note| NoteKind::of(&note.note) == kind && is_about(note)).collect()
}

pub(super) fn clipped(whole: &NoteAt, longest: usize) -> NoteAt {
    let mut clipped = whole.clone();
    let texts: Vec<&mut String> = match &mut clipped.note {
        Note::Log { text } | Note::Output { text, .. } => vec![text],
        Note::Rule { changes, .. } => changes.iter_mut().collect(),
        Note::Request { request, .. } => {
            let headers = request.headers.iter_mut().map(|(_, value)| value);
            headers.chain([&mut request.url]).chain(&mut request.body).collect()
        }
    };
    texts.into_iter().for_each(|text| *text = clip::text(text, longest));
    clipped
}
