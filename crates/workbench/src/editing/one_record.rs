//! Shows or sends the request that one step makes of one record.

use parking_lot::Mutex;
use pipewright_engine::{Cancel, Draft, Note, NoteAt, Progress, Request, RunOptions, RunReport, Status};
use serde::Serialize;
use serde_json::{Value as Json, json};
use ts_rs::TS;

use super::given::{GivenRecord, first_error, pipeline_around};
use super::{find_step, pipeline_of};
use crate::{Listener, Workbench};

/// What a step that asks an API has in common with a writer's request.
const REQUEST_KEYS: [&str; 5] = ["url", "body", "content_type", "headers", "sql_dialect"];

#[derive(Debug, Serialize, TS)]
pub struct SentOne {
    /// Why a run would count the record as failed, if it would.
    pub failure: Option<String>,
    /// Of an answer that the writer accepted.
    pub status: Option<String>,
    /// Without secrets.
    pub response: Option<String>,
}

impl Workbench {
    /// The request that a `write_http` or `http_request` step makes of this record alone. Nothing is sent.
    pub fn show_request(&self, draft: &Draft, step: &str, record: &GivenRecord) -> Result<Request, String> {
        let options = RunOptions { dry_run: true, ..RunOptions::default() };
        let (draft, method) = alone(draft, step, record)?;
        let (report, notes) = self.with_given_records().run_noting(&draft, &options, &Cancel::default());
        let request = notes.into_iter().find_map(|(_, note)| match note {
            Note::Request { request, .. } => Some(request),
            _ => None,
        });
        let request = request.ok_or_else(|| failure_of(&report).unwrap_or("This record gives no request.".into()))?;
        Ok(Request { method: method.unwrap_or(request.method), ..request })
    }

    /// Really sends the record. The pipeline's own ledger, history and known records are neither read nor changed.
    pub fn send_one(
        &self,
        draft: &Draft,
        step: &str,
        record: &GivenRecord,
        cancel: &Cancel,
    ) -> Result<SentOne, String> {
        let (draft, None) = alone(draft, step, record)? else { return Err("Only a writer sends records.".into()) };
        // The state is thrown away, but for a refresh token that the server rotates.
        let state = tempfile::tempdir().map_err(|error| format!("No temporary folder can be made: {error}."))?;
        let token_store = Some(self.store(&draft).map_err(|fault| fault.reason.clone())?);
        let workbench = Workbench { token_store, ..self.with_given_records() };
        let draft = Draft { state: Some(state.path().into()), ..draft };
        let (report, notes) = workbench.run_noting(&draft, &RunOptions::default(), cancel);
        let logged = |id: &str| {
            notes.iter().find_map(|(step, note)| match note {
                Note::Log { text } if step == id && !text.is_empty() => Some(text.clone()),
                _ => None,
            })
        };
        let refused = || workbench.troubles(&draft, report.run_id?, 0, 1).ok()?.pop()?.response;
        Ok(SentOne {
            failure: failure_of(&report),
            status: logged("status"),
            response: logged("body").or_else(refused),
        })
    }

    fn run_noting(&self, draft: &Draft, options: &RunOptions, cancel: &Cancel) -> (RunReport, Vec<(String, Note)>) {
        let notes = Notes::default();
        (self.run_with(draft, options, cancel, &notes), notes.0.into_inner())
    }
}

fn failure_of(report: &RunReport) -> Option<String> {
    let cancelled = (report.status == Status::Cancelled).then(|| "It was stopped, and may have arrived.".into());
    first_error(&report.problems).or(report.failure.as_ref().map(|it| it.reason.clone())).or(cancelled)
}

/// The pipeline of the record and the step. A step that only asks is shown as a writer, and comes with its own method.
fn alone(draft: &Draft, id: &str, record: &GivenRecord) -> Result<(Draft, Option<String>), String> {
    let pipeline = pipeline_of(&draft.text)?;
    let step = find_step(&pipeline, id).ok_or_else(|| format!("There is no step `{id}`."))?;
    let (mut writer, mut method) = (step.as_object().cloned().unwrap_or_default(), None);
    if step["type"] == "http_request" {
        let own = step["method"].as_str().unwrap_or("GET");
        writer.retain(|key, _| REQUEST_KEYS.contains(&key.as_str()));
        writer.insert("method".into(), if own == "HEAD" { "GET" } else { own }.into());
        writer =
            [("connection".into(), step["connection"].clone()), ("upsert".into(), writer.into())].into_iter().collect();
        method = Some(own.into());
    } else if step["type"] != "write_http" {
        return Err(format!("The step `{id}` makes no request of a record."));
    }
    // A finalizer writes to a database, which the user has not been asked about.
    writer.values_mut().filter_map(Json::as_object_mut).for_each(|request| _ = request.shift_remove("finalize"));
    writer.retain(|key, _| !["from", "on_error", "execution", "into"].contains(&key.as_str()));
    writer.extend([("id".into(), "send".into()), ("type".into(), "write_http".into())]);

    let name = step["connection"].as_str().map(|name| pipewright_engine::params_of(draft).fill(name));
    let steps = vec![
        writer.into(),
        json!({"id": "status", "type": "log", "message": "`${response.status}`"}),
        json!({"id": "body", "type": "log", "message": "response.body ?? \"\""}),
    ];
    let text = pipeline_around(&pipeline, record, steps, name.as_deref()).to_string();
    Ok((Draft { text, ..draft.clone() }, method))
}

#[derive(Default)]
struct Notes(Mutex<Vec<(String, Note)>>);

impl Listener for Notes {
    fn on_progress(&self, _progress: &Progress) {}

    fn on_note(&self, step: &str, note: NoteAt) {
        self.0.lock().push((step.into(), note.note));
    }
}
