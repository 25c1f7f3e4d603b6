//! The designer's previews. Their rows stay here, and the window asks for the few that it shows.

mod clip;
mod column_step;
mod notes;
mod overview;
mod profile;
mod question;
mod selection;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use pipewright_engine::{Cancel, Draft, Failure, PortRef, PreviewOptions, Progress, Sample, Sampling};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use overview::Overview;
pub use question::{Question, Reply};

use self::question::replies;
use crate::Workbench;

/// The room for the rows of one preview.
const MOST_BYTES: usize = 256 << 20;

/// The samples that the window shows or is about to, by their serial numbers.
#[derive(Default)]
pub(crate) struct Shelf {
    previews: BTreeMap<u64, Arc<Sample>>,
    found: Option<(u64, Arc<Sample>)>,
}

impl Shelf {
    /// A preview that a later one has overtaken is not kept.
    fn put(&mut self, serial: u64, shown: Option<u64>, sample: Arc<Sample>) {
        if self.previews.last_key_value().is_none_or(|(newest, _)| *newest < serial) {
            self.previews.retain(|own, _| Some(*own) == shown);
            self.previews.insert(serial, sample);
        }
    }

    fn get(&self, serial: u64) -> Option<Arc<Sample>> {
        let found = self.found.as_ref().filter(|(own, _)| *own == serial).map(|(_, sample)| sample);
        found.or(self.previews.get(&serial)).cloned()
    }
}

#[derive(Debug, Default, Deserialize, TS)]
pub struct Refresh {
    /// Higher for each later preview or search.
    #[ts(type = "number")]
    pub serial: u64,
    /// The preview on screen, which may be asked about until this one replaces it.
    #[ts(type = "number | null")]
    pub shown: Option<u64>,
    /// How many records to take from each source.
    pub limit: usize,
    /// The digests of the lists of fields that the window has, and need not be sent.
    pub known_fields: Vec<String>,
    /// What is on screen, so that it can be repainted without asking again.
    pub questions: Vec<Question>,
}

/// How a search for records ended.
#[derive(Debug, Serialize, TS)]
pub struct Found {
    /// How many it has to show.
    pub count: usize,
    pub has_read_all: bool,
    /// What ended it early, as it would a run.
    pub failure: Option<Failure>,
}

impl Workbench {
    /// Previews a draft and keeps its rows. There is a reply for each question, or `None` where it has no answer.
    pub fn refresh(&self, draft: &Draft, refresh: &Refresh, cancel: &Cancel) -> Overview {
        let options = PreviewOptions { limit: refresh.limit, record: None };
        let draft = &self.reusing(draft);
        let mut sample = self.sample(draft, &options, MOST_BYTES, cancel);
        // A pin that is short says nothing of its source.
        if self.pinned(draft).keys().any(|step| sample.steps.contains_key(step)) {
            sample.steps.values_mut().for_each(|step| step.is_whole = false);
        }
        let replies = replies(&sample, refresh.questions.iter().take_while(|_| !cancel.is_cancelled()));
        let overview = Overview::take(&mut sample, &refresh.known_fields, replies);
        if !cancel.is_cancelled() {
            self.note_shown(draft);
            self.shelf.lock().put(refresh.serial, refresh.shown, Arc::new(sample));
        }
        overview
    }

    /// A reply for each question, or `None` if the sample has been replaced, or has no such column or row.
    pub fn ask_sample(&self, serial: u64, questions: &[Question]) -> Vec<Option<Reply>> {
        let sample = self.shelf.lock().get(serial);
        match sample {
            Some(sample) => replies(&sample, questions.iter()),
            None => questions.iter().map(|_| None).collect(),
        }
    }

    /// Reads on through the sources until some records leave by these ports, and keeps them under `serial`.
    pub fn find_records(
        &self,
        draft: &Draft,
        serial: u64,
        ports: &[PortRef],
        cancel: &Cancel,
        on_progress: &(dyn Fn(&Progress) + Sync),
    ) -> Found {
        let service = &self.read_only_state(draft);
        let lent = Sampling { secrets: &*self.secrets, service, cancel, most_bytes: MOST_BYTES };
        let sample = pipewright_engine::check(&self.registry, draft).find(ports, lent, on_progress);
        let failure = sample.steps.values().find_map(|step| step.failure.clone());
        let count = selection::ports_of(&sample, ports).map(|port| port.kept.count()).sum();
        let has_read_all = !sample.was_stopped && failure.is_none();
        let found = &mut self.shelf.lock().found;
        if found.as_ref().is_none_or(|(other, _)| *other < serial) {
            *found = Some((serial, Arc::new(sample)));
        }
        Found { count, has_read_all, failure }
    }
}
