//! The `load_records` step.

use std::sync::OnceLock;

use pipewright_engine::{About, Action, Blocks, Checker, Claim, Example, Family, Operator, Outlet, RunContext};
use pipewright_engine::{Step, Worker};
use pipewright_record::{Accessor, Arena, Fault, Fields, Frozen, Kind, Path, Record, Row, SpecialKey, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::unchangeable;
use crate::holding::{Room, each_loaded};

/// Gives each record a list of all the records of another step. They are read once, and shared rather than copied.
#[derive(Deserialize, JsonSchema)]
pub struct LoadRecords {
    /// The step whose records are loaded. Each keeps its special keys, as fields.
    #[schemars(extend("x-editor" = "step"))]
    with: String,
    /// The field for the list.
    into: String,
}

impl Step for LoadRecords {
    const ABOUT: About = About {
        type_name: "load_records",
        title: "Load records",
        family: Family::Transform,
        icon: "list-plus",
        ports: &[],
        starter: r#"{"with": "", "into": "_table"}"#,
        example: Example {
            settings: r#"{"with": "input", "into": "all"}"#,
            input: r#"{"kg": 4}"#,
            output: "{\"kg\":4,\"all\":[{\"kg\":4,\"$recordId\":1,\"$environment\":\"Development\",\
                     \"$fileName\":\"input.jsonl\"}]}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.keeps_other_fields();
        let into = Path::parse(&self.into);
        unchangeable(&into).into_iter().for_each(|problem| checker.report("into", problem));
        let (mut output, mut list) =
            (checker.input().clone(), Fields { kind: Kind::List, ..checker.side_input().clone() });
        list.members.extend(SpecialKey::ALL.map(|key| (key.name().into(), Fields::of_kind(Kind::Any))));
        output.set(&into, list);
        checker.output(output);
        Action::operator(Loading { with: self.with, into, room: Room::default(), list: OnceLock::new() })
    }
}

struct Loading {
    with: String,
    into: Path,
    room: Room,
    list: OnceLock<(Frozen, Claim)>,
}

impl Operator for Loading {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.room = Room::of(run);
        Ok(())
    }

    fn load(&self, rows: Blocks) -> Result<(), Fault> {
        let mut bytes = 0;
        let list = Frozen::build(|home| {
            let mut records = Vec::new();
            each_loaded(rows, &self.room, |row, arena| {
                records.push(copied(Value::Record(&row.with_special_keys(arena)), home, &mut bytes));
                if bytes <= self.room.most_at_once() {
                    return Ok(());
                }
                let what = format!("the records of `{}` take", self.with);
                Err(self
                    .room
                    .refusal(&what, "Look them up with a `join` step, which has no such limit")
                    .setting("with"))
            })?;
            Ok::<_, Fault>(Value::List(home.values(&records)))
        })?;
        let mut claim = self.room.budget.claim();
        claim.resize(bytes);
        self.list.get_or_init(|| (list, claim));
        Ok(())
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let (list, _) = self.list.get().ok_or_else(|| Fault::new(format!("`{}` was not read", self.with)))?;
        Ok(Box::new(Lender { into: Accessor::new(self.into.clone()), list: list.get() }))
    }
}

/// The value in another arena. Adds the memory that it takes there to `bytes`.
fn copied<'h>(value: Value, home: &'h Arena, bytes: &mut usize) -> Value<'h> {
    *bytes += size_of::<Value>();
    let all = |values: &[Value], bytes: &mut usize| {
        &*home.bump().alloc_slice_fill_iter(values.iter().map(|value| copied(*value, home, bytes)))
    };
    match value {
        Value::Null => Value::Null,
        Value::Bool(truth) => Value::Bool(truth),
        Value::Int(int) => Value::Int(int),
        Value::Decimal(decimal) => Value::Decimal(decimal),
        Value::Date(date) => Value::Date(date),
        Value::DateTime(moment) => Value::DateTime(moment),
        Value::Digits(text) | Value::Text(text) => {
            *bytes += text.len();
            if value.kind() == Kind::Text { Value::Text(home.text(text)) } else { Value::Digits(home.text(text)) }
        }
        Value::List(items) => Value::List(all(items, bytes)),
        Value::Record(record) => {
            *bytes += size_of::<Record>();
            Record { shape: home.shape(record.shape.keys()), values: all(record.values, bytes) }.into_value(home)
        }
    }
}

struct Lender<'s> {
    into: Accessor,
    list: Value<'s>,
}

impl Worker for Lender<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        out.each(rows, |row, out| {
            let record = self.into.set(row.record, self.list, out.arena()).map_err(|fault| fault.setting("into"))?;
            out.pass(row.with(record))
        });
    }
}
