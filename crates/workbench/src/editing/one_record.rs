//! One record through one HTTP writer, in a pipeline of its own that has no other step of the user's.

use parking_lot::Mutex;
use pipewright_engine::{
    About, Action, Cancel, Checker, Draft, Example, Family, Note, NoteAt, Operator, Outlet, Progress, Recovery,
    Request, RunOptions, RunReport, Status, Step, StepKind, Worker,
};
use pipewright_record::{Arena, Cell, Fault, Fields, Origin, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use ts_rs::TS;

use super::{find_step, pipeline_of};
use crate::{Listener, Workbench};

/// What a step that asks an API has in common with a writer's request.
const REQUEST_KEYS: [&str; 5] = ["url", "body", "content_type", "headers", "sql_dialect"];

/// A record as it arrives at a step.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct GivenRecord {
    #[ts(type = "number")]
    pub id: u64,
    #[ts(optional = nullable)]
    pub file: Option<String>,
    #[ts(optional = nullable)]
    pub sheet: Option<String>,
    pub fields: Vec<(String, Cell)>,
}

impl GivenRecord {
    pub(super) fn row<'a>(&'a self, source: &'a str, environment: &'a str, arena: &'a Arena) -> Row<'a> {
        let origin = Origin { source, environment, file: self.file.as_deref(), sheet: self.sheet.as_deref() };
        Row { record: Cell::record(&self.fields, arena), id: self.id, origin: arena.bump().alloc(origin) }
    }
}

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
        let recovery = Recovery { fresh: true, ..Recovery::default() };
        let workbench = self.with_given_records();
        let (report, notes) = workbench.run_noting(&draft, &RunOptions { recovery, ..RunOptions::default() }, cancel);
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

    /// It stands behind the same gate, so a connection that the user has not agreed to stays barred.
    fn with_given_records(&self) -> Workbench {
        let mut workbench = Workbench::new(self.secrets.clone());
        workbench.registry.gate = self.registry.gate.clone();
        workbench.registry.steps.push(StepKind::of::<Given>());
        workbench
    }

    fn run_noting(&self, draft: &Draft, options: &RunOptions, cancel: &Cancel) -> (RunReport, Vec<(String, Note)>) {
        let notes = Notes::default();
        (self.run_with(draft, options, cancel, &notes), notes.0.into_inner())
    }
}

fn failure_of(report: &RunReport) -> Option<String> {
    let problem = report.problems.iter().find(|problem| problem.severity == pipewright_record::Severity::Error);
    let cancelled = (report.status == Status::Cancelled).then(|| "It was stopped, and may have arrived.".into());
    problem.map(|it| it.message.clone()).or(report.failure.as_ref().map(|it| it.reason.clone())).or(cancelled)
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
    let mut own = json!({"version": 1, "steps": [
        {"id": "blank", "type": "inline", "records": [{}]},
        {"id": "given", "type": Given::ABOUT.type_name, "record": json!(record).to_string()},
        writer,
        {"id": "status", "type": "log", "message": "`${response.status}`"},
        {"id": "body", "type": "log", "message": "response.body ?? \"\""},
    ]});
    for key in ["params", "connections", "environments"] {
        pipeline.get(key).into_iter().for_each(|value| own[key] = value.clone());
    }
    // What is wrong with another connection is no reason to refuse.
    let keep_own = |holder: &mut Json| {
        let connections = holder.get_mut("connections").and_then(Json::as_object_mut);
        connections.into_iter().for_each(|all| all.retain(|key, _| Some(key) == name.as_ref()));
    };
    keep_own(&mut own);
    own.get_mut("environments")
        .and_then(Json::as_object_mut)
        .into_iter()
        .flat_map(|it| it.values_mut())
        .for_each(keep_own);

    // Another name keeps the state apart, and the same folder shares a refresh token that the server rotates.
    let name = Some(format!("a single record of {}", draft.name.as_deref().unwrap_or("the pipeline")));
    Ok((Draft { text: own.to_string(), name, ..draft.clone() }, method))
}

#[derive(Default)]
struct Notes(Mutex<Vec<(String, Note)>>);

impl Listener for Notes {
    fn on_progress(&self, _progress: &Progress) {}

    fn on_note(&self, step: &str, note: NoteAt) {
        self.0.lock().push((step.into(), note.note));
    }
}

/// Puts the given record in the place of each that comes in. Written as JSON, its dates and special keys would be lost.
#[derive(Deserialize, JsonSchema)]
struct Given {
    /// As a script, it is not searched for parameters.
    #[schemars(extend("x-editor" = "script"))]
    record: String,
}

impl Step for Given {
    const ABOUT: About = About {
        type_name: "given_record",
        title: "Given record",
        family: Family::Transform,
        icon: "",
        ports: &[],
        starter: "{}",
        example: Example { settings: "{}", input: "", output: "" },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.output(Fields::unknown());
        Action::operator(serde_json::from_str::<GivenRecord>(&self.record).ok()?)
    }
}

impl Operator for GivenRecord {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(self))
    }
}

impl Worker for &GivenRecord {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (given, arena): (&'a GivenRecord, _) = (*self, out.arena());
        out.each(rows, |row, out| out.pass(given.row(row.origin.source, row.origin.environment, arena)));
    }
}
