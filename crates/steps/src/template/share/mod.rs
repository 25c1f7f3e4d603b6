//! `transform-share-rest`: its check, and the step for the length of a run.
//!
//! `errand` takes one record from its route to its row, with `insert` and `update` for the ways that must never be
//! taken twice.

mod compare;
mod edits;
mod errand;
mod hooks;
mod insert;
mod outcomes;
mod update;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_connect::http::{HttpConnection, Statuses};
use pipewright_engine::{Action, Checker, Ending, Operator, Outlet, RunContext, Schedule, Sharding, Worker};
use pipewright_record::{Certainty, Diagnostic, Fault, Fields, Kind, Lookup, Path, Row};
use pipewright_state::{Journal, ShareDataset, Writer};
use serde_json::{Map, Value as Json};

use self::edits::Edits;
use self::errand::Errand;
use self::hooks::Hooks;
use self::outcomes::Totals;
use super::call::{self, Call};
use super::collect::Collecting;
use super::drive::Driver;
use super::identity::{Identity, Key, rounds};
use super::line::Line;
use super::properties::{Properties, at};
use super::values::{GENERATED_ID, ID, LAST_OPERATION, ORIGIN, SOURCE, is_deleted};

const USUAL_PAYLOAD_PROPERTY: &str = "payload";

struct Share {
    connection: Arc<HttpConnection>,
    key: Key,
    key_of_insert: Option<Key>,
    is_natural_key: bool,
    id_field: String,
    dataset_name: String,
    payload_property: String,
    patches: bool,
    /// Whether its pipeline also collects, so that a run would read what an unfinished one has written.
    is_round_trip: bool,
    /// Each is `None` where the connection lacks the operation of the usual name. Without a `delete`, deletes are off.
    lookup: Option<Call>,
    insert: Option<Call>,
    update: Option<Call>,
    delete: Option<Call>,
    find_insert: Option<Call>,
    hooks: Hooks,
    concurrency: usize,
    running: Option<Running>,
}

struct Running {
    line: Line,
    dataset: ShareDataset,
    edits: Edits,
    journal: Arc<Journal>,
    totals: Totals,
    /// Hashes of the `_id`s that a run which stores nothing would have inserted by now.
    rehearsed: Mutex<HashSet<u128>>,
}

pub fn check(properties: Properties, checker: &mut Checker) -> Option<Action> {
    let (key, dataset_name) = (properties.key(checker), properties.dataset(checker));
    let hooks = Hooks::check(&properties, checker);
    declare_fields(key.as_ref(), &properties.id_field, checker);
    let connection = call::connection(&properties.rest_system, checker)?;

    let mut call = |usual: &str, name: &Option<String>, given: &Map<String, Json>, allowed: &Option<String>| {
        let setting = at(&format!("operation_{usual}"));
        let report = |problem: Box<Diagnostic>| checker.report(at(&format!("{usual}_allowed_status_codes")), *problem);
        let allowed = allowed.as_deref().map(Statuses::parse_any).transpose().map_err(report).ok()?;
        if name.is_none() && usual != "delete" && !connection.operations.contains_key(usual) {
            let warning =
                Diagnostic::warning("unknown-operation", format!("the connection has no operation `{usual}`"));
            checker
                .report(setting, warning.help("A record that needs it will fail. Add it there, or name another here."));
            return None;
        }
        Some(Call { allowed, ..Call::check(&connection, name.as_deref().unwrap_or(usual), given, setting, checker)? })
    };
    let it = &properties;
    let lookup = call("lookup", &it.operation_lookup, &it.operation_lookup_properties, &it.lookup_allowed_status_codes);
    let insert = call("insert", &it.operation_insert, &it.operation_insert_properties, &it.insert_allowed_status_codes);
    let update = call("update", &it.operation_update, &it.operation_update_properties, &it.update_allowed_status_codes);
    let delete = it.enable_deletes.then(|| {
        call("delete", &it.operation_delete, &it.operation_delete_properties, &it.delete_allowed_status_codes)
    });
    let find_insert = it
        .operation_lookup_insert
        .is_some()
        .then(|| call("lookup_insert", &it.operation_lookup_insert, &it.operation_lookup_insert_properties, &None));

    let share = Share {
        key: key?,
        key_of_insert: properties.primary_key_insert.clone().and_then(Key::new),
        is_natural_key: properties.is_natural_key,
        dataset_name: dataset_name?,
        patches: properties.client_side_patching,
        is_round_trip: checker.shared::<Collecting>().0.get().is_some(),
        lookup: lookup.map(|call| call.reading(checker)),
        insert,
        update,
        delete: delete.flatten(),
        find_insert: find_insert.flatten().map(|call| call.reading(checker)),
        hooks,
        concurrency: properties.concurrency(),
        payload_property: properties.payload_property.unwrap_or_else(|| USUAL_PAYLOAD_PROPERTY.into()),
        id_field: properties.id_field,
        connection,
        running: None,
    };
    share.declare_writes(checker);
    Action::operator(share)
}

fn declare_fields(key: Option<&Key>, id_field: &str, checker: &mut Checker) {
    let mut output = Fields::new(Kind::Record, Certainty::Unknown);
    let any = [ID, ORIGIN, LAST_OPERATION, "$error", GENERATED_ID, "$success"];
    any.into_iter().for_each(|name| output.set(&Path::key(name), Fields::of_kind(Kind::Any)));
    output.set(&Path::key(SOURCE), checker.input().clone());
    checker.output(output);

    let entity = match checker.input().lookup(&Path::key(ID)) {
        _ if !id_field.is_empty() => vec![Path::parse(id_field)],
        Lookup::Found(_) => vec![Path::key(ID)],
        _ => key.map(Key::paths).unwrap_or_default(),
    };
    if !id_field.is_empty() {
        checker.field(at("id_field"), &entity[0]);
    }
    checker.sharding(Sharding::ByKey(entity));
}

impl Share {
    fn reads(&self) -> impl Iterator<Item = &Call> {
        self.lookup.iter().chain(&self.find_insert)
    }

    fn writes(&self) -> impl Iterator<Item = &Call> {
        [&self.insert, &self.update, &self.delete].into_iter().flatten()
    }

    fn destination(&self) -> String {
        format!("share {} with {}", self.dataset_name, self.connection.base())
    }

    fn declare_writes(&self, checker: &mut Checker) {
        for read in
            self.reads().filter(|read| self.writes().any(|write| Arc::ptr_eq(&write.operation, &read.operation)))
        {
            let problem = Diagnostic::error("may-write", format!("`{}` is also used to write", read.operation.name));
            checker.report(&read.setting, problem.help("Previews send lookups. Choose an operation that only reads."));
        }
        let methods: indexmap::IndexSet<&str> = self.writes().map(|call| call.operation.method.as_str()).collect();
        checker.writes(self.connection.written_with(&Vec::from_iter(methods)));
        checker.identify(self.destination());
    }
}

impl Operator for Share {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let journal = run.service::<Journal>()?;
        let mut line = Line::open(&self.connection, self.reads(), self.writes(), run)?;
        // The dataset keeps inserts from being repeated, and `edits` updates.
        line.keep_account(&self.destination(), false, run)?;
        let (destination, is_rehearsal) = (format!("edits of {}", self.destination()), self.connection.is_sandbox());
        // A sandbox starts each run with its first values.
        let always_resumes = self.is_round_trip && !is_rehearsal;
        let writer = Writer {
            step: run.place().step_id(),
            destination: &destination,
            input: None,
            is_rehearsal,
            always_resumes,
        };
        let edits = Edits::open(&writer, run)?;
        let dataset =
            ShareDataset::open(&journal, &self.dataset_name, self.connection.is_sandbox(), run.write_access())?;
        self.hooks.start(run, self.connection.is_sandbox())?;
        let totals = Totals::new(journal.clone(), run.place().step_id());
        self.running = Some(Running { line, dataset, edits, journal, totals, rehearsed: Mutex::default() });
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::InTurn
    }

    fn asks_about_each(&self) -> bool {
        true
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Sharer(self, self.running.as_ref().ok_or_else(|| Fault::new("the step was not started"))?)))
    }

    fn finish(&mut self, _ending: &Ending) -> Result<(), Fault> {
        let Some(Running { line, edits, totals, .. }) = &self.running else { return Ok(()) };
        line.close()?;
        edits.close()?;
        if line.access.is_some() { totals.refuse_doubts() } else { Ok(()) }
    }
}

struct Sharer<'s>(&'s Share, &'s Running);

impl Worker for Sharer<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (&mut Sharer(share, running), arena) = (self, out.arena());
        let identity = |row: &Row<'a>| Identity::of(row.record, Some(&share.key), &share.id_field, arena);
        let identities: Vec<Identity> = rows.iter().map(identity).collect();
        let mut driver = Driver::new(rows, out, Some(&running.line), share.concurrency);
        driver.leave_out_unchosen(&running.journal);
        for round in rounds(&identities) {
            if driver.is_halted() {
                break;
            }
            let ids: Vec<&str> = round.iter().flat_map(|place| identities[*place].ids()).collect();
            let stored = running.dataset.standings(&ids).and_then(|known| {
                let for_update = |place: &usize| {
                    let record = rows[*place].record;
                    let is_live_there = !is_deleted(record) && share.key.of(record, arena).is_some();
                    identities[*place].id.filter(|_| is_live_there).zip(Some(record))
                };
                let edits = running.edits.enter(round.iter().map(for_update), arena)?;
                driver.run(round.iter().copied(), async |place, halt| {
                    let (input, identity) = (rows[place].record, &identities[place]);
                    let edit = round.binary_search(&place).ok().and_then(|at| edits[at].as_ref());
                    Errand { share, running, known: &known, input, identity, edit, halt, arena }.run().await
                });
                running.edits.withdraw(&edits)?;
                running.dataset.flush()
            });
            stored.unwrap_or_else(|fault| driver.abort(fault));
        }
        driver.finish();
    }
}
