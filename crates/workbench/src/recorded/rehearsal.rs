//! A dry run over a recording, with a clock that stands still.

use std::sync::Arc;

use pipewright_connect::MASK;
use pipewright_engine::{
    Cancel, CheckReport, Draft, Environment, Note, NoteAt, Progress, Recovery, Request, RunOptions, RunReport,
    SecretStore, Status, Surroundings, Witness,
};
use pipewright_record::clock::{self, Timestamp};
use pipewright_record::{Arena, Cell, Fault, Severity, json};
use pipewright_state::Journal;
use secrecy::SecretString;

use super::{record, text};
use crate::Workbench;
use crate::runs::name_of;

/// Gets what reaches the ends of a pipeline.
pub trait Ends: Witness {
    fn request(&self, step: &str, source: &str, record_id: u64, request: &Request);

    fn progress(&self, _progress: &Progress) {}
}

pub struct Rehearsal<'r> {
    pub now: Timestamp,
    pub secrets: &'r dyn SecretStore,
    pub head: Option<u64>,
    /// Whether a failed record leaves the run going, whatever `on_error` says.
    pub goes_past_failures: bool,
    /// Whether it goes as a first run would, knowing nothing of earlier ones.
    pub is_first: bool,
    pub cancel: &'r Cancel,
}

pub struct Rehearsed {
    pub report: RunReport,
    pub ends: Vec<String>,
    /// The steps at which a failed record would have ended the run.
    pub stopping: Vec<String>,
}

/// Gives the mask for every secret.
pub struct NoSecrets;

impl SecretStore for NoSecrets {
    fn get(&self, _name: &str, _environment: Environment) -> Option<SecretString> {
        Some(MASK.into())
    }
}

pub fn this_second() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
}

impl Workbench {
    /// Every record counts as new, as an edit would otherwise show only in those that happen to have changed.
    pub(crate) fn rehearse(&self, draft: &Draft, how: &Rehearsal, ends: &impl Ends) -> Result<Rehearsed, Fault> {
        clock::at(Some(how.now), || {
            let draft = &Draft { cancel: how.cancel.clone(), may_read_stdin: false, shard: None, ..draft.clone() };
            let (check, plan) = pipewright_engine::check(&self.registry, draft).into_plan();
            let mut plan = plan.ok_or_else(|| refusal(&check))?;
            let stopping = if how.goes_past_failures { plan.go_past_failures() } else { Vec::new() };
            let recovery = Recovery { resync: true, allow_mass_delete: true, ..Recovery::default() };
            let empty = how.is_first.then(tempfile::tempdir).transpose();
            let empty = empty.map_err(|error| Fault::new(format!("no temporary folder can be made: {error}")))?;
            let state = empty.as_ref().map(|folder| folder.path().into()).or(draft.state.clone());
            let store = self.store(&Draft { state, ..draft.clone() })?;
            let journal = Journal::read_only(store, name_of(draft), recovery)?.with_tokens_in(self.store(draft)?);
            let on_note = |step: &str, NoteAt { id, source, note, .. }| {
                if let Note::Request { request, .. } = &note {
                    ends.request(step, &source, id, request);
                }
            };
            let around = Surroundings {
                secrets: how.secrets,
                cancel: how.cancel,
                service: &(Arc::new(journal) as _),
                on_start: &|| Ok(()),
                on_troubles: &|_| {},
                on_progress: &|progress| ends.progress(progress),
                on_note: &on_note,
            };
            let (names, options) = (plan.ends(), RunOptions { head: how.head, recovery, ..RunOptions::default() });
            let report = plan.rehearse(&options, around, ends);
            match report.status {
                Status::Cancelled => Err(Fault::new("it was cancelled")),
                _ => Ok(Rehearsed { report, ends: names, stopping }),
            }
        })
    }
}

/// The first error of a check.
pub fn refusal(check: &CheckReport) -> Fault {
    let errors = check.problems.iter().filter(|problem| problem.severity == Severity::Error);
    let said = errors.map(|problem| {
        let place = problem.step.as_ref().map(|step| format!("in `{step}`, ")).unwrap_or_default();
        let mut fault = Fault::new(format!("the pipeline does not pass its check: {place}{}", problem.message));
        fault.resolution = problem.help.clone();
        fault
    });
    said.into_iter().next().unwrap_or_else(|| Fault::new("the pipeline does not pass its check"))
}

/// A body of JSON is taken apart, so that it can be compared by field.
pub fn request_value(Request { method, url, headers, body }: &Request) -> Cell {
    let is_json = headers.iter().any(|(name, value)| name == "content-type" && value.contains("json"));
    let parsed = |body: &String| json::parse(body, &Arena::default()).ok().filter(|_| is_json).map(Cell::from);
    let body = body.as_ref().map(|body| parsed(body).map_or(("body", text(&**body)), |json| ("json", json)));
    let mut parts = vec![("method", text(&**method)), ("url", text(&**url))];
    parts.extend(
        (!headers.is_empty()).then(|| ("headers", record(headers.iter().map(|(name, it)| (name, text(&**it)))))),
    );
    Cell::Record { record: parts.into_iter().chain(body).map(|(key, cell)| (key.into(), cell)).collect() }
}
