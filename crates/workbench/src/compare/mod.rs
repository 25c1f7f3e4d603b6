//! What an edit does to the data: both versions run dry over the same input, with the same answers and clock.

mod ledger;
mod pile;
mod tally;
mod writers;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use pipewright_engine::{Cancel, Draft, Failure, Family, Policy, Progress, Recording, SourceMarks, Stash, literal};
use pipewright_record::Fault;
use serde::Serialize;
use serde_json::Value as Json;
use ts_rs::TS;

pub use tally::{Changes, FieldCount};

use self::ledger::{Clerk, Ledger};
use crate::recorded::{Rehearsal, file_of, refusal, this_second};
use crate::{PipelineFile, Workbench};

#[derive(Debug, Serialize, TS)]
pub struct Impact {
    /// Whether both versions ran to the end and gave the same.
    pub is_same: bool,
    /// For each writer, and each other step at which the graph ends.
    pub ends: Vec<EndChanges>,
    pub old: VersionRun,
    pub new: VersionRun,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct EndChanges {
    pub step: String,
    /// Those that go into a writer, or come out of another step.
    pub records: Changes,
    pub requests: Changes,
}

#[derive(Debug, Serialize, TS)]
pub struct VersionRun {
    #[ts(type = "number")]
    pub records_read: u64,
    /// The comparison goes on past failed records.
    pub failing: Vec<Failing>,
    /// What ended it before all the input was read.
    pub failure: Option<Failure>,
}

/// The records that fail at one step, and the first of them.
#[derive(Debug, PartialEq, Serialize, TS)]
pub struct Failing {
    pub step: String,
    #[ts(type = "number")]
    pub count: u64,
    #[ts(type = "number")]
    pub record: u64,
    pub reason: String,
    /// Whether a run would end at the first.
    pub stops_run: bool,
}

/// Hears whether it is the new version that runs, and how far it is.
type OnProgress<'p> = &'p (dyn Fn(bool, &Progress) + Sync);

impl Workbench {
    /// Compares a draft with its file as that was saved.
    pub fn compare_with_saved(&self, draft: &Draft, cancel: &Cancel, on_progress: OnProgress) -> Result<Impact, Fault> {
        let file = file_of(draft).ok_or_else(|| Fault::new("this pipeline has never been saved"))?;
        let saved = PipelineFile::open(&file)?;
        self.compare(&Draft { text: saved.text, ..draft.clone() }, draft, cancel, on_progress)
    }

    /// Both read the input that lies beside `new`. Nothing is written or sent.
    pub fn compare(&self, old: &Draft, new: &Draft, cancel: &Cancel, on_progress: OnProgress) -> Result<Impact, Fault> {
        let (stash, now, ledger, mut notes) =
            (Stash::unlimited(), this_second(), Mutex::new(Ledger::new()), Vec::new());
        let old = &in_place_of(new, old, &mut notes);
        let of_version = |version| {
            move |mut fault: Fault| {
                fault.reason = fault.reason.replacen("the pipeline", version, 1);
                fault
            }
        };
        let old_sources = self.sources_of(old).map_err(of_version("the old version"))?;
        let new_sources = self.sources_of(new).map_err(of_version("the new version"))?;
        let how =
            Rehearsal { now, secrets: &*self.secrets, head: None, goes_past_failures: true, is_first: false, cancel };
        let run = |draft: &Draft, is_new, sources: &IndexMap<String, SourceMarks>| {
            let clerk = Clerk { ledger: &ledger, is_new, failing: Mutex::default(), on_progress };
            let rehearsed = self.rehearse(&sharing(draft, &stash), &how, &clerk)?;
            rehearsed.ends.iter().for_each(|end| _ = ledger.lock().open_end(end));
            let mut failing: Vec<_> = clerk.failing.into_inner().into_values().collect();
            failing.iter_mut().for_each(|own| own.stops_run = rehearsed.stopping.contains(&own.step));
            let records_read =
                sources.keys().filter_map(|step| rehearsed.report.steps.get(step)).map(|it| it.input).sum();
            Ok::<_, Fault>(VersionRun { records_read, failing, failure: rehearsed.report.failure })
        };
        let (old_run, new_run) = (run(old, false, &old_sources)?, run(new, true, &new_sources)?);
        if self.sources_of(new).is_ok_and(|sources| sources != new_sources) {
            notes.push("The input changed during the comparison, so not every difference is the edit's.".into());
        }
        let ends = ledger.into_inner().settle(old_sources != new_sources, cancel)?;
        let types = self.registry.steps.iter().map(|kind| &kind.about);
        let is_writer = |name: &str| types.clone().any(|it| it.type_name == name && it.family == Family::Writer);
        let edited = writers::edited(old, new, &ends, is_writer);
        let fates =
            |run: &VersionRun| Vec::from_iter(run.failing.iter().map(|it| (it.step.clone(), it.count, it.stops_run)));
        let is_same = ends.iter().all(|end| end.records.is_same() && end.requests.is_same())
            && fates(&old_run) == fates(&new_run)
            && edited.is_empty()
            && old_run.failure.is_none()
            && new_run.failure.is_none();
        notes.extend(edited);
        Ok(Impact { is_same, ends, old: old_run, new: new_run, notes })
    }

    fn sources_of(&self, draft: &Draft) -> Result<IndexMap<String, SourceMarks>, Fault> {
        let draft = sharing(draft, &Stash::unlimited());
        let check = self.check(&draft);
        if check.has_errors() {
            return Err(refusal(&check));
        }
        Ok(draft.recording.map(|recording| recording.take_usage().sources).unwrap_or_default())
    }
}

fn sharing(draft: &Draft, stash: &Arc<Stash>) -> Draft {
    Draft { recording: Some(Recording::new(Policy::Share, stash.clone(), IndexMap::new())), ..draft.clone() }
}

/// The old version as if it lay where the new one does, but with the scripts and rules that lie beside it.
fn in_place_of(new: &Draft, old: &Draft, notes: &mut Vec<String>) -> Draft {
    let mut moved = Draft { text: old.text.clone(), ..new.clone() };
    let Ok(mut pipeline) = serde_json::from_str::<Json>(&old.text) else { return moved };
    // The edit may be what added a parameter.
    moved.params.retain(|name, _| pipeline["params"].get(name).is_some());
    let real =
        |draft: &Draft, file: &str| draft.folder.as_deref().unwrap_or(Path::new("")).join(file).canonicalize().ok();
    for step in pipeline.get_mut("steps").and_then(Json::as_array_mut).into_iter().flatten() {
        let Some(file) = step["file"].as_str().map(String::from) else { continue };
        match real(old, &file).filter(|own| Some(own) != real(new, &file).as_ref()) {
            Some(own) => step["file"] = literal(&own.to_string_lossy()).into(),
            None if new.text.contains(&Json::from(&*file).to_string()) => {
                notes.push(format!("Both versions use `{file}` as it is now, so edits of that file do not show."));
            }
            None => {}
        }
    }
    moved.text = pipeline.to_string();
    moved
}
