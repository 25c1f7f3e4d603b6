//! The `dedupe` step.

use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_engine::{
    About, Action, Checker, Claim, Ending, Example, Family, Holding, Operator, Outcome, Outlet, Sharding,
};
use pipewright_engine::{Port, Release, RunContext, Schedule, Step, Worker};
use pipewright_record::codec::{Dictionary, Packer};
use pipewright_record::{Fault, Path, Row, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::deletion::DeletionMark;
use crate::holding::key::{self, KeyReader};
use crate::holding::{Finisher, Grouper, GrouperIntake, KeyTable, Positions, Room};

/// Keeps one record for each key. The others leave by the port `duplicates`.
#[derive(Deserialize, JsonSchema)]
pub struct Dedupe {
    /// The fields that make two records the same. With none, all fields must be equal.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    key: Vec<String>,
    /// Which of the records with one key to keep.
    #[serde(default)]
    #[schemars(extend("default" = "first"))]
    keep: Keep,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Keep {
    #[default]
    First,
    Last,
}

impl Step for Dedupe {
    const ABOUT: About = About {
        type_name: "dedupe",
        title: "Remove duplicates",
        family: Family::Logic,
        icon: "copy-minus",
        ports: &["duplicates"],
        starter: r#"{"key": []}"#,
        example: Example {
            settings: r#"{"key": ["sku"]}"#,
            input: "{\"sku\": \"K7\", \"bin\": 1}\n{\"sku\": \"M2\", \"bin\": 2}\n{\"sku\": \"K7\", \"bin\": 3}",
            output: "{\"sku\":\"K7\",\"bin\":1}\n{\"sku\":\"M2\",\"bin\":2}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let paths = key::checked_paths(&self.key, "key", checker);
        let all_fields = checker.input().members.keys().map(|name| Path::key(name));
        checker.sharding(Sharding::ByKey(if paths.is_empty() { all_fields.collect() } else { paths.clone() }));
        Action::operator(Deduplication {
            paths,
            keep: self.keep,
            duplicates: checker.port("duplicates", checker.input().clone()),
            seen: Mutex::default(),
            grouper: Grouper::default(),
            dictionary: Arc::default(),
        })
    }
}

struct Deduplication {
    paths: Vec<Path>,
    keep: Keep,
    duplicates: Port,
    /// Records stream through while their keys fit here. After that, the keys and all later records go to the grouper.
    seen: Mutex<Option<(KeyTable, Claim)>>,
    grouper: Grouper,
    dictionary: Arc<Dictionary>,
}

impl Operator for Deduplication {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.grouper = Grouper::new(&Room::of(run));
        self.seen = Mutex::new((self.keep == Keep::First).then(|| (KeyTable::default(), run.budget().claim())));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        if self.keep == Keep::First { Schedule::InTurn } else { Schedule::Parallel }
    }

    fn holding(&self) -> Holding {
        if self.keep == Keep::First { Holding::Some } else { Holding::All }
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Deduplicator {
            step: self,
            fields: KeyReader::new(&self.paths),
            deletion: DeletionMark::default(),
            key: Vec::new(),
            positions: Positions::default(),
            packer: self.dictionary.packer(),
            intake: self.grouper.intake(),
        }))
    }

    fn release(&self, _ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        if self.seen.lock().take().is_some() {
            return Ok(None);
        }
        let in_order = self.grouper.scan(|members, intake| {
            members.each(|member| match member.payload.split_at_checked(size_of::<u64>()) {
                Some((position, row)) => intake.push(&[position], |bytes| {
                    bytes.push(member.starts_group.into());
                    bytes.extend_from_slice(row);
                }),
                // Only the key of a record that has left already.
                None => Ok(()),
            })
        })?;
        let (dictionary, duplicates) = (self.dictionary.clone(), self.duplicates);
        in_order.release(move || Verdicts { dictionary: dictionary.clone(), duplicates })
    }
}

fn send<'a>(row: Row<'a>, is_kept: bool, duplicates: Port, out: &mut Outlet<'a>) -> Result<Outcome, Fault> {
    if is_kept {
        return out.pass(row);
    }
    out.send(duplicates, row);
    Ok(Outcome::Named("duplicate"))
}

struct Deduplicator<'s> {
    step: &'s Deduplication,
    fields: KeyReader,
    deletion: DeletionMark,
    key: Vec<u8>,
    positions: Positions,
    packer: Packer<'s>,
    intake: GrouperIntake<'s>,
}

impl Deduplicator<'_> {
    fn read_key(&mut self, row: &Row) {
        self.key.clear();
        self.fields.write(row, &mut self.key);
        if self.step.paths.is_empty() {
            key::write(Value::Record(&row.record), &mut self.key);
        }
        // A deletion is no duplicate of the record that it deletes.
        self.key.push(self.deletion.is_on(row.record).into());
    }

    fn hold<'a>(&mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let mut position = self.positions.take(rows, out);
        out.each(rows, |row, _| {
            // From 1, which leaves 0 to the keys that were seen before.
            position += 1;
            self.read_key(&row);
            let order = if self.step.keep == Keep::First { position } else { !position };
            self.intake.push(&self.key, &order.to_be_bytes(), |bytes| {
                bytes.extend_from_slice(&position.to_be_bytes());
                self.packer.row(&row, bytes);
            })?;
            Ok(Outcome::Held)
        });
    }
}

impl Worker for Deduplicator<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let mut seen = self.step.seen.lock();
        let Some((keys, claim)) = &mut *seen else {
            drop(seen);
            out.end_turn();
            return self.hold(rows, out);
        };
        let (mut left, mut is_full) = (rows.len(), false);
        out.each(rows, |row, out| {
            self.read_key(&row);
            let is_new = keys.insert(&self.key).1;
            left -= 1;
            if left == 0 && !claim.try_resize(keys.weight()) {
                is_full = true;
                keys.keys().into_iter().try_for_each(|key| self.intake.push(key, &0u64.to_be_bytes(), |_| {}))?;
            }
            send(row, is_new, self.step.duplicates, out)
        });
        if is_full {
            *seen = None;
        }
    }

    fn end_pass(&mut self) -> Result<(), Fault> {
        self.intake.flush()
    }
}

struct Verdicts {
    dictionary: Arc<Dictionary>,
    duplicates: Port,
}

impl Finisher for Verdicts {
    fn give<'a>(&'a self, mut payload: &'a [u8], out: &mut Outlet<'a>) -> Option<()> {
        let is_kept = *payload.split_off_first()? == 1;
        let row = self.dictionary.row(&mut payload, out.arena())?;
        let outcome = send(row, is_kept, self.duplicates, out);
        out.resolve(row, outcome);
        Some(())
    }
}
