//! What a run would write where, and what would fail, found by going through all of its input without writing.

use std::path::Path;

use indexmap::IndexMap;
use parking_lot::Mutex;
use pipewright_engine::{
    Cancel, Draft, Environment, Failure, Note, NoteAt, OutsideWrite, Plan, Progress, Request, RunOptions, RunReport,
    Status, Trouble, Troubles, WriteKind, secrets_of,
};
use serde::Serialize;
use ts_rs::TS;

use crate::files::is_outside;
use crate::runs::complete_call;
use crate::{Listener, Workbench};

/// For each method of each step.
const EXAMPLES: usize = 3;
/// For each outcome of each step.
const MOST_KEPT_TROUBLES: usize = 50;

#[derive(Clone, Debug, Serialize, TS)]
pub struct DryPass {
    /// It counts all of the input, also past a record that would end a run. The first such record is its failure.
    pub report: RunReport,
    /// False if something other than a record ended the pass, so that the counts are of a part.
    pub is_whole: bool,
    pub writes: Vec<PlannedWrite>,
    /// The first records behind each count.
    pub records: Vec<Trouble>,
    /// Those that the pipeline names, and that have no value in its environment.
    pub missing_secrets: Vec<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct PlannedWrite {
    pub step: String,
    #[serde(flatten)]
    pub write: OutsideWrite,
    #[ts(type = "number")]
    pub records: u64,
    /// How many of them delete a row of a table.
    #[ts(type = "number")]
    pub deletes: u64,
    pub requests: Vec<PlannedRequests>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct PlannedRequests {
    pub method: String,
    pub is_delete: bool,
    pub requests: usize,
    pub records: usize,
    /// The first ones, with bodies cut to what a run keeps of them.
    pub examples: Vec<Request>,
}

#[derive(Default)]
struct Findings {
    writes: Vec<(String, OutsideWrite)>,
    /// The steps at which a failed record ends a run.
    stopping: Vec<String>,
    stop: Option<Trouble>,
    /// By step and outcome.
    troubles: IndexMap<(String, String), Vec<Trouble>>,
    /// By step, method, and whether they delete.
    requests: IndexMap<(String, String, bool), PlannedRequests>,
}

struct Observer<'o> {
    findings: Mutex<Findings>,
    on_progress: &'o (dyn Fn(&Progress) + Sync),
}

impl Listener for Observer<'_> {
    fn on_plan(&self, plan: &mut Plan) {
        let mut findings = self.findings.lock();
        findings.writes = plan.writes().map(|(step, write)| (step.into(), write.clone())).collect();
        findings.stopping = plan.go_past_failures();
    }

    fn on_progress(&self, progress: &Progress) {
        (self.on_progress)(progress);
    }

    fn on_note(&self, step: &str, note: NoteAt) {
        let Note::Request { mut request, records, is_delete } = note.note else { return };
        let (mut findings, method) = (self.findings.lock(), request.method.clone());
        let is_delete = is_delete || method == "DELETE";
        let planned = findings.requests.entry((step.into(), method.clone(), is_delete));
        let planned = planned.or_insert(PlannedRequests { method, is_delete, ..PlannedRequests::default() });
        planned.requests += 1;
        planned.records += records;
        if planned.examples.len() < EXAMPLES {
            request.cut_body();
            planned.examples.push(request);
        }
    }

    fn on_troubles(&self, troubles: &Troubles) {
        let troubles = Troubles::read(&String::from_utf8_lossy(&troubles.lines)).unwrap_or_default();
        let findings = &mut *self.findings.lock();
        for trouble in troubles {
            if findings.stop.is_none() && trouble.outcome == "failed" && findings.stopping.contains(&trouble.step) {
                findings.stop = Some(trouble.clone());
            }
            let kept = findings.troubles.entry((trouble.step.clone(), trouble.outcome.clone())).or_default();
            if kept.len() < MOST_KEPT_TROUBLES {
                kept.push(Trouble { record: Request::abridge(&trouble.record), ..trouble });
            }
        }
    }
}

impl Workbench {
    /// In Production, and where no run in the history has done the same to the same API or database, has written a file
    /// that is now to be replaced, or has written to a folder outside the pipeline's own.
    pub fn needs_dry_pass(&self, draft: &Draft, options: &RunOptions) -> bool {
        let mut draft = draft.clone();
        // Whatever is wrong here refuses the run itself, which then says what.
        complete_call(self.continued(&draft, options).unwrap_or_default(), &mut draft, &mut options.clone());
        let Some(plan) = pipewright_engine::check(&self.registry, &draft).into_plan().1 else { return false };
        let runs = self.history(&draft).and_then(|mut history| history.runs()).unwrap_or_default();
        let earlier = || runs.iter().flat_map(|run| &run.call.writes);
        let is_new = |write: &OutsideWrite| match Path::new(&write.place) {
            _ if write.is_live() => earlier().all(|known| known != write),
            file if file.exists() => earlier().all(|known| known.place != write.place),
            file => {
                draft.folder.as_deref().is_some_and(|folder| is_outside(file, folder))
                    && earlier().all(|known| Path::new(&known.place).parent() != file.parent())
            }
        };
        draft.environment == Environment::Production || real_writes(&plan).iter().any(is_new)
    }

    pub fn dry_pass(
        &self,
        draft: &Draft,
        options: &RunOptions,
        cancel: &Cancel,
        on_progress: &(dyn Fn(&Progress) + Sync),
    ) -> DryPass {
        let observer = Observer { findings: Mutex::default(), on_progress };
        let mut report = self.run_with(draft, &RunOptions { dry_run: true, ..options.clone() }, cancel, &observer);
        let Findings { writes, stop, troubles, requests, .. } = observer.findings.into_inner();
        let is_whole = report.status == Status::Succeeded;
        if let Some(stop) = stop.filter(|_| is_whole) {
            (report.status, report.failure) = (Status::Failed, Some(failure_of(stop)));
        }
        let planned = |(step, write): (String, OutsideWrite)| {
            let counts = report.steps.get(&step).cloned().unwrap_or_default();
            let count = |named: Option<&u64>| named.copied().unwrap_or_default();
            if matches!(write.kind, WriteKind::File | WriteKind::Database) {
                let records = count(counts.outcomes.get("handled").or(counts.outcomes.get("would_send")));
                let deletes = count(counts.tallies.get("deletes"));
                return PlannedWrite { step, write, records, deletes, requests: Vec::new() };
            }
            let own = requests.iter().filter(|((own, ..), _)| *own == step).map(|(_, planned)| planned.clone());
            let requests: Vec<_> = own.collect();
            // One record may take several requests.
            let records = counts.input.min(requests.iter().map(|planned| planned.records as u64).sum());
            PlannedWrite { step, write, records, deletes: 0, requests }
        };
        let writes = writes.into_iter().map(planned).collect();
        let records = troubles.into_values().flatten().chain(std::mem::take(&mut report.samples)).collect();
        let is_missing = |name: &String| self.secrets.get(name, draft.environment).is_none();
        let missing_secrets = secrets_of(draft).into_keys().filter(is_missing).collect();
        DryPass { report, is_whole, writes, records, missing_secrets }
    }
}

/// All but those to the sandbox.
pub(crate) fn real_writes(plan: &Plan) -> Vec<OutsideWrite> {
    plan.writes().map(|(_, write)| write).filter(|write| write.kind != WriteKind::Sandbox).cloned().collect()
}

fn failure_of(Trouble { step, record_id, error, reason, resolution, .. }: Trouble) -> Failure {
    let error = error.unwrap_or_else(|| "Record failed".into());
    Failure { step: Some(step), record_id: Some(record_id), error, reason, resolution, ..Failure::default() }
}
