//! Takes one record of a preview through real steps, in a pipeline of its own that has no other step of the user's.

use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outlet, Problem, Step, StepKind, Worker};
use pipewright_record::{Arena, Cell, Fault, Fields, Origin, Row, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use ts_rs::TS;

use crate::Workbench;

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

impl Workbench {
    /// It stands behind the same gate, so a connection that the user has not agreed to stays barred.
    pub(super) fn with_given_records(&self) -> Workbench {
        let mut workbench = Workbench::new(self.secrets.clone());
        workbench.registry.gate = self.registry.gate.clone();
        workbench.registry.steps.push(StepKind::of::<Given>());
        workbench
    }
}

/// The record, then these steps. It has the parameters of `pipeline`, and of its connections only the named one, as
/// what is wrong with another is no reason to refuse.
pub(super) fn pipeline_around(
    pipeline: &Json,
    record: &GivenRecord,
    steps: Vec<Json>,
    connection: Option<&str>,
) -> Json {
    let start = [
        json!({"id": "blank", "type": "inline", "records": [{}]}),
        json!({"id": "given", "type": Given::ABOUT.type_name, "record": json!(record).to_string()}),
    ];
    let mut own = json!({"version": 1, "steps": Vec::from_iter(start.into_iter().chain(steps))});
    for key in ["params", "connections", "environments"] {
        pipeline.get(key).into_iter().for_each(|value| own[key] = value.clone());
    }
    let keep_named = |holder: &mut Json| {
        let connections = holder.get_mut("connections").and_then(Json::as_object_mut);
        connections.into_iter().for_each(|all| all.retain(|key, _| Some(key.as_str()) == connection));
    };
    keep_named(&mut own);
    let environments = own.get_mut("environments").and_then(Json::as_object_mut);
    environments.into_iter().flat_map(|all| all.values_mut()).for_each(keep_named);
    own
}

pub(super) fn first_error(problems: &[Problem]) -> Option<String> {
    problems.iter().find(|problem| problem.severity == Severity::Error).map(|problem| problem.message.clone())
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
