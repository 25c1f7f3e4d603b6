//! The `sort` step.

use std::sync::Arc;

use pipewright_engine::Reliance;
use pipewright_engine::{
    About, Action, Checker, Ending, Example, Family, Holding, Operator, Outcome, Outlet, Port, Sharding,
};
use pipewright_engine::{Release, RunContext, Step, Worker};
use pipewright_record::codec::{Dictionary, Packer};
use pipewright_record::{Diagnostic, Fault, Path, Row, Setting, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::holding::key::{self, KeyReader};
use crate::holding::{Finisher, Intake, Positions, Room, Sorter};

/// Puts records in order. Those that tie keep the order in which they came, and nulls go last.
#[derive(Deserialize, JsonSchema)]
pub struct Sort {
    /// The fields to sort by. Each one settles the ties that those above it leave.
    by: Vec<Criterion>,
}

#[derive(Deserialize, JsonSchema)]
struct Criterion {
    #[schemars(extend("x-editor" = "field"))]
    field: String,
    /// Greatest or latest first.
    #[serde(default)]
    descending: bool,
    /// Sort text as if it were all in lower case. Otherwise `Z` comes before `a`.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    ignore_case: bool,
}

impl Step for Sort {
    const ABOUT: About = About {
        type_name: "sort",
        title: "Sort",
        family: Family::Transform,
        icon: "arrow-down-wide-narrow",
        ports: &[],
        starter: r#"{"by": [{"field": ""}]}"#,
        example: Example {
            settings: r#"{"by": [{"field": "kg", "descending": true}]}"#,
            input: "{\"kg\": 9}\n{\"kg\": null}\n{\"kg\": 10.5}",
            output: "{\"kg\":10.5}\n{\"kg\":9}\n{\"kg\":null}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.sharding(Sharding::Never("each shard would sort only its own records".into()));
        if self.by.is_empty() {
            checker.report("by", Diagnostic::error("no-fields", "no field is chosen").help("Add one to sort by."));
        }
        let path = |(place, criterion): (usize, &Criterion)| {
            key::checked_field(&criterion.field, Setting::from("by").join(place).join("field"), checker).0
        };
        let paths = self.by.iter().enumerate().map(path).collect();
        Action::operator(Sorting { criteria: self.by, paths, sorter: Sorter::default(), dictionary: Arc::default() })
    }
}

struct Sorting {
    criteria: Vec<Criterion>,
    paths: Vec<Path>,
    sorter: Sorter,
    dictionary: Arc<Dictionary>,
}

impl Operator for Sorting {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.sorter = Sorter::new(&Room::of(run));
        Ok(())
    }

    fn reliance(&self) -> Reliance {
        Reliance::Order
    }

    fn holding(&self) -> Holding {
        Holding::All
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Collector {
            criteria: &self.criteria,
            fields: KeyReader::new(&self.paths),
            key: Vec::new(),
            positions: Positions::default(),
            packer: self.dictionary.packer(),
            intake: self.sorter.intake(),
        }))
    }

    fn release(&self, _ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        let dictionary = self.dictionary.clone();
        self.sorter.release(move || Unpacker(dictionary.clone()))
    }
}

struct Collector<'s> {
    criteria: &'s [Criterion],
    fields: KeyReader,
    key: Vec<u8>,
    positions: Positions,
    packer: Packer<'s>,
    intake: Intake<'s>,
}

impl Worker for Collector<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let mut position = self.positions.take(rows, out);
        out.each(rows, |row, out| {
            self.key.clear();
            for (criterion, value) in self.criteria.iter().zip(self.fields.values(&row)) {
                let value = match value {
                    Value::Text(text) if criterion.ignore_case => Value::Text(out.arena().text(&text.to_lowercase())),
                    other => other,
                };
                if criterion.descending {
                    key::write_descending(value, &mut self.key);
                } else {
                    key::write(value, &mut self.key);
                }
            }
            self.intake.push(&[&self.key, &position.to_be_bytes()], |bytes| self.packer.row(&row, bytes))?;
            position += 1;
            Ok(Outcome::Held)
        });
    }

    fn end_pass(&mut self) -> Result<(), Fault> {
        self.intake.flush()
    }
}

struct Unpacker(Arc<Dictionary>);

impl Finisher for Unpacker {
    fn give<'a>(&'a self, mut payload: &'a [u8], out: &mut Outlet<'a>) -> Option<()> {
        let row = self.0.row(&mut payload, out.arena())?;
        out.send(Port::MAIN, row);
        out.resolve(row, Ok(Outcome::Handled));
        Some(())
    }
}
