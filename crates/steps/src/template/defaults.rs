//! `transform-defaults-rest`: lays a new record over the API's default values.

use std::sync::Arc;

use pipewright_connect::http::HttpConnection;
use pipewright_engine::{Action, Checker, Operator, Outcome, Outlet, Reliance, RunContext, Schedule, Sharding, Worker};
use pipewright_record::{Arena, Certainty, Fault, Record, Row};

use super::call::{self, Call};
use super::collect::no_record;
use super::drive::{Done, Driver, Halt};
use super::identity::Key;
use super::line::Line;
use super::properties::{Properties, at, report_missing};
use super::values::*;

const ORIGINAL_SOURCE: &str = "$original_source";

struct Defaults {
    key: Key,
    connection: Arc<HttpConnection>,
    call: Call,
    concurrency: usize,
    line: Option<Line>,
}

pub fn check(properties: Properties, checker: &mut Checker) -> Option<Action> {
    let mut output = checker.input().clone();
    output.certainty = Certainty::Unknown;
    checker.output(output);
    checker.sharding(Sharding::Anyhow);
    let (key, connection) = (properties.key(checker), call::connection(&properties.rest_system, checker));
    let Some(name) = &properties.operation else {
        report_missing("operation", "the operation that answers with the default values", checker);
        return None;
    };
    let connection = connection?;
    let call = Call::check(&connection, name, &properties.operation_properties, at("operation"), checker)?;
    let call = call.reading(checker).allowing("200");
    Action::operator(Defaults { key: key?, connection, call, concurrency: properties.concurrency(), line: None })
}

impl Operator for Defaults {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.line = Some(Line::open(&self.connection, [&self.call], [], run)?);
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::InTurn
    }

    fn reliance(&self) -> Reliance {
        Reliance::Nothing
    }

    fn asks_about_each(&self) -> bool {
        true
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(self))
    }
}

impl Worker for &Defaults {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (step, arena): (&'a Defaults, _) = (self, out.arena());
        let mut driver = Driver::new(rows, out, step.line.as_ref(), step.concurrency);
        driver.run(0..rows.len(), async |place, halt| step.fill(rows[place].record, halt, arena).await);
        driver.finish();
    }
}

impl Defaults {
    async fn fill<'a>(&'a self, input: Record<'a>, halt: Halt<'_>, arena: &'a Arena) -> Result<Done<'a>, Fault> {
        let is_new = !is_deleted(input) && input.get("$discard").is_none() && self.key.is_wholly_missing(input);
        let Some(line) = self.line.as_ref().filter(|_| is_new) else { return Ok(Done::new(Outcome::Handled, [input])) };
        let source = input.into_value(arena);
        let reply = line
            .read(&self.call, self.call.variables(with(input, [(SOURCE, source)], arena)), None, halt, arena)
            .await?;
        let defaults = as_record(first_item(reply.body)).ok_or_else(|| no_record(&self.call, reply.body))?;
        let filled = merge_records(self.key.removed_from(defaults, arena), input, arena);
        let original = input.get(ORIGINAL_SOURCE).filter(|earlier| as_record(*earlier).is_some()).unwrap_or(source);
        Ok(Done::new(Outcome::Named("filled"), [with(filled, [(ORIGINAL_SOURCE, original)], arena)]))
    }
}
