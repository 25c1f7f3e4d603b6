//! `transform-collect-rest`: looks records up, and finds the `$origin` of those that share inserted.

use std::sync::{Arc, OnceLock};

use pipewright_connect::http::{HttpConnection, is_rehearsal};
use pipewright_engine::{Action, Checker, Operator, Outcome, Outlet, Reliance, RunContext, Schedule, Sharding, Worker};
use pipewright_record::{Arena, Certainty, DELETED, Diagnostic, Fault, Fields, Kind, Path, Record, Row, Value};
use pipewright_state::{Journal, ShareDataset};

use super::call::{self, Call};
use super::dataset::parsed;
use super::drive::{Done, Driver, Halt};
use super::identity::{Key, spelled};
use super::line::Line;
use super::properties::{Properties, at};
use super::values::*;

/// Set once a pipeline is found to have this template.
#[derive(Default)]
pub struct Collecting(pub OnceLock<()>);

struct Collect {
    key: Key,
    dataset_name: String,
    is_sandbox: bool,
    connection: Option<Arc<HttpConnection>>,
    lookup: Option<Call>,
    only_verifies_deletes: bool,
    original_property: String,
    attaches_based_on: bool,
    concurrency: usize,
    line: Option<Line>,
    dataset: Option<ShareDataset>,
}

pub fn check(properties: Properties, checker: &mut Checker) -> Option<Action> {
    let (key, dataset_name) = (properties.key(checker), properties.dataset(checker));
    let (name, setting, given) = match (&properties.operation_lookup_delete, &properties.operation_lookup) {
        (Some(name), other) => {
            if other.is_some() {
                let warning = Diagnostic::warning("ignored-property", "`operation_lookup` is ignored");
                checker.report_key(at("operation_lookup"), warning.help("`operation_lookup_delete` takes its place."));
            }
            (Some(name), "operation_lookup_delete", &properties.operation_lookup_delete_properties)
        }
        (None, name) => (name.as_ref(), "operation_lookup", &properties.operation_lookup_properties),
    };
    let only_verifies_deletes = properties.operation_lookup_delete.is_some();
    let replaces_fields = name.is_some() && !only_verifies_deletes;
    declare_fields(&properties, key.as_ref(), replaces_fields, checker);
    checker.sharding(Sharding::Anyhow);
    checker.shared::<Collecting>().0.get_or_init(|| ());

    let needs_connection = name.is_some() || !properties.rest_system.is_empty();
    let connection = if needs_connection { Some(call::connection(&properties.rest_system, checker)?) } else { None };
    let lookup =
        name.zip(connection.as_ref()).and_then(|(name, it)| Call::check(it, name, given, at(setting), checker));
    Action::operator(Collect {
        key: key?,
        dataset_name: dataset_name?,
        is_sandbox: connection.as_ref().map_or_else(|| is_rehearsal(checker), |connection| connection.is_sandbox()),
        connection,
        lookup: lookup.map(|call| call.reading(checker).allowing("200,404")),
        only_verifies_deletes,
        attaches_based_on: properties.attach_based_on,
        concurrency: properties.concurrency(),
        original_property: properties.original_property,
        line: None,
        dataset: None,
    })
}

fn declare_fields(properties: &Properties, key: Option<&Key>, replaces_fields: bool, checker: &mut Checker) {
    let mut output = if replaces_fields { Fields::unknown() } else { checker.input().clone() };
    if !replaces_fields {
        checker.keeps_other_fields();
        key.iter().flat_map(|key| key.paths()).for_each(|path| _ = checker.field(at("primary_key"), &path));
    }
    if !properties.original_property.is_empty() {
        if replaces_fields {
            output.set(&Path::key(&properties.original_property), checker.input().clone());
        } else {
            let warning = Diagnostic::warning("ignored-property", "`original_property` is ignored");
            checker.report_key(at("original_property"), warning.help("It needs `operation_lookup`."));
        }
    }
    if properties.attach_based_on {
        output.set(&Path::key(BASED_ON), Fields::new(Kind::Record, Certainty::Unknown));
        output.set(&Path::key(BASED_ON_PROPERTIES), Fields::of_kind(Kind::List));
    }
    output.set(&Path::key(ORIGIN), Fields::of_kind(Kind::Any));
    checker.output(output);
}

impl Operator for Collect {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.dataset =
            Some(ShareDataset::open(&*run.service::<Journal>()?, &self.dataset_name, self.is_sandbox, None)?);
        if let Some((connection, lookup)) = self.connection.as_ref().zip(self.lookup.as_ref()) {
            self.line = Some(Line::open(connection, [lookup], [], run)?);
        }
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        if self.lookup.is_some() { Schedule::InTurn } else { Schedule::Parallel }
    }

    fn reliance(&self) -> Reliance {
        Reliance::Nothing
    }

    fn asks_about_each(&self) -> bool {
        self.lookup.is_some()
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(self))
    }
}

impl Worker for &Collect {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (step, arena): (&'a Collect, _) = (self, out.arena());
        let mut driver = Driver::new(rows, out, step.line.as_ref(), step.concurrency);
        let key_of = |record| step.key.of(record, arena).map(|key| spelled(key, arena));
        let carried_by =
            |keys: &[String]| step.dataset.as_ref().map_or_else(|| Ok(Default::default()), |it| it.carried_by(keys));
        match carried_by(&rows.iter().filter_map(|row| key_of(row.record)).collect::<Vec<_>>()) {
            Ok(known) => driver.run(0..rows.len(), async |place, halt| {
                let input = rows[place].record;
                let Some(record) = step.look_up(input, halt, arena).await? else {
                    return Ok(Done::new(Outcome::Named("gone"), None));
                };
                let carried = match key_of(record) {
                    // The lookup has given the key, or another than the record came with.
                    Some(key) if step.lookup.is_some() && Some(&key) != key_of(input).as_ref() => {
                        carried_by(&[key])?.into_values().next()
                    }
                    key => key.and_then(|key| known.get(&key).cloned()),
                };
                let origin =
                    carried.map(|carried| parsed(&carried, arena)).transpose()?.and_then(|it| given(it, ORIGIN));
                Ok(Done::new(Outcome::Handled, [step.completed(record, origin, arena)]))
            }),
            Err(fault) => driver.abort(fault),
        }
        driver.finish();
    }
}

impl Collect {
    /// `None` for a live record that the API no longer has.
    async fn look_up<'a>(
        &'a self,
        input: Record<'a>,
        halt: Halt<'_>,
        arena: &'a Arena,
    ) -> Result<Option<Record<'a>>, Fault> {
        let is_asked_about = is_deleted(input) || !self.only_verifies_deletes;
        let Some((line, call)) = self.line.as_ref().zip(self.lookup.as_ref()).filter(|_| is_asked_about) else {
            return Ok(Some(input));
        };
        let reply = line.read(call, call.variables(input), None, halt, arena).await?;
        if reply.status == 404 || matches!(reply.body, Value::List([])) {
            return Ok(is_deleted(input).then_some(input));
        }
        let alive = input.get(DELETED).map(|_| (DELETED, Value::Bool(false)));
        if self.only_verifies_deletes {
            return Ok(Some(with(input, alive, arena)));
        }
        let found = as_record(first_item(reply.body)).ok_or_else(|| no_record(call, reply.body))?;
        let id = input.get(ID).map(|id| (ID, id));
        let original =
            Some(&*self.original_property).filter(|name| !name.is_empty()).zip(Some(input.into_value(arena)));
        Ok(Some(with(found, [id, alive, original].into_iter().flatten(), arena)))
    }

    fn completed<'a>(&self, record: Record<'a>, origin: Option<Value<'a>>, arena: &'a Arena) -> Record<'a> {
        let mut more = Vec::new();
        if self.attaches_based_on {
            let read = only(record, |key| is_data(key) && key != self.original_property, arena);
            more.extend([
                (BASED_ON, read.into_value(arena)),
                (BASED_ON_PROPERTIES, Value::List(&[Value::Text(EVERYTHING)])),
            ]);
        }
        more.extend(origin.map(|origin| (ORIGIN, origin)));
        if more.is_empty() { record } else { with(record, more, arena) }
    }
}

pub fn no_record(call: &Call, body: Value) -> Fault {
    Fault::new(format!(
        "the answer to `{}` is {}, and no record",
        call.operation.name,
        first_item(body).kind().described()
    ))
    .error("Bad answer")
    .resolution("Check that operation's `url` and `payload_property`.")
    .setting(&call.setting)
}
