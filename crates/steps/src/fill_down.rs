//! The `fill_down` step.

use parking_lot::Mutex;
use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outlet, Schedule, Sharding, Step, Worker};
use pipewright_record::codec::{Dictionary, Packer};
use pipewright_record::{Accessor, DELETED, Diagnostic, Fault, Path, Row, Setting, SpecialKey, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::deletion::DeletionMark;
use crate::formula_setting::unchangeable;
use crate::holding::damaged;
use crate::holding::key::{self, KeyReader};

/// Fills each gap with the last value above it, as in a report that names a group only on its first line.
#[derive(Deserialize, JsonSchema)]
pub struct FillDown {
    /// The fields to fill where they are null, missing or empty text.
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    fields: Vec<String>,
    /// Start afresh whenever one of these fields changes, such as `$fileName`. They are filled first, if they are listed above.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    within: Vec<String>,
}

impl Step for FillDown {
    const ABOUT: About = About {
        type_name: "fill_down",
        title: "Fill down",
        family: Family::Transform,
        icon: "arrow-down-to-line",
        ports: &[],
        starter: r#"{"fields": []}"#,
        example: Example {
            settings: r#"{"fields": ["depot"]}"#,
            input: "{\"depot\": \"Oslo\", \"kg\": 4}\n{\"depot\": null, \"kg\": 6}",
            output: "{\"depot\":\"Oslo\",\"kg\":4}\n{\"depot\":\"Oslo\",\"kg\":6}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.keeps_other_fields();
        let is_by_file = self.within.iter().any(|field| SpecialKey::named(field) == Some(SpecialKey::FileName));
        let why = "it fills from the record above, which only `within: [\"$fileName\"]` keeps in the same shard";
        checker.sharding(if is_by_file { Sharding::ByFile } else { Sharding::Never(why.into()) });
        if self.fields.is_empty() {
            checker.report("fields", Diagnostic::error("no-fields", "no field is chosen").help("List those to fill."));
        }
        let within = key::checked_paths(&self.within, "within", checker);
        let (mut output, mut fields) = (checker.input().clone(), Vec::new());
        for (place, name) in self.fields.iter().enumerate() {
            let (path, setting) = (Path::parse(name), Setting::from("fields").join(place));
            let is_mark = (name == DELETED)
                .then(|| Diagnostic::error("deletion-mark", "filling `_deleted` would delete the records below"));
            match unchangeable(&path).or(is_mark) {
                Some(problem) => checker.report(setting, problem),
                None => output.set(&path, pipewright_record::Fields { lineage: 0, ..checker.field(setting, &path) }),
            }
            fields.push(path);
        }
        checker.output(output);
        fields.sort_by_key(|path| !within.contains(path));
        let leading = fields.iter().filter(|path| within.contains(path)).count();
        let (inner, outer) = within.into_iter().partition(|path| fields.contains(path));
        Action::operator(Filling {
            fields,
            leading,
            within: [outer, inner],
            carried: Mutex::default(),
            dictionary: Dictionary::default(),
        })
    }
}

struct Filling {
    fields: Vec<Path>,
    /// How many of the fields, at the start, are also in `within`.
    leading: usize,
    /// Those that are not filled, and those that are.
    within: [Vec<Path>; 2],
    carried: Mutex<Carried>,
    dictionary: Dictionary,
}

/// What one batch leaves for the next.
#[derive(Default)]
struct Carried {
    keys: [Vec<u8>; 2],
    /// A packed list with the last value of each field, or nothing.
    values: Vec<u8>,
}

impl Operator for Filling {
    fn schedule(&self) -> Schedule {
        Schedule::InTurn
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Filler {
            step: self,
            fields: self.fields.iter().cloned().map(Accessor::new).collect(),
            within: self.within.each_ref().map(|paths| KeyReader::new(paths)),
            deletion: DeletionMark::default(),
            packer: self.dictionary.packer(),
        }))
    }
}

struct Filler<'s> {
    step: &'s Filling,
    fields: Vec<Accessor>,
    within: [KeyReader; 2],
    deletion: DeletionMark,
    packer: Packer<'s>,
}

impl Worker for Filler<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (step, arena) = (self.step, out.arena());
        let mut carried = step.carried.lock();
        let mut last = match step.dictionary.value(&mut &*arena.bump().alloc_slice_copy(&carried.values), arena) {
            Some(Value::List(values)) => values.to_vec(),
            _ if carried.values.is_empty() => vec![Value::Null; self.fields.len()],
            _ => return out.each(rows, |_, _| Err(damaged())),
        };
        let fill = |row: Row<'a>, fields: &[Accessor], last: &mut [Value<'a>]| {
            fields.iter().zip(last).try_fold(row, |row, (field, last)| match field.get(row.record) {
                None | Some(Value::Null | Value::Text("")) if last.is_null() => Ok(row),
                None | Some(Value::Null | Value::Text("")) => {
                    field.set(row.record, *last, arena).map(|it| row.with(it))
                }
                Some(value) => {
                    *last = value;
                    Ok(row)
                }
            })
        };
        let ((leading, others), mut key) = (self.fields.split_at(step.leading), Vec::new());
        let mut has_changed = |part: usize, row: &Row| {
            key.clear();
            self.within[part].write(row, &mut key);
            std::mem::swap(&mut key, &mut carried.keys[part]);
            key != carried.keys[part]
        };
        out.each(rows, |row, out| {
            // A deletion is not in its old place among the records, so it neither gives nor takes.
            if self.deletion.is_on(row.record) {
                return out.pass(row);
            }
            if has_changed(0, &row) {
                last.fill(Value::Null);
            }
            let (last_leading, last_others) = last.split_at_mut(step.leading);
            let row = fill(row, leading, last_leading)?;
            if has_changed(1, &row) {
                last_others.fill(Value::Null);
            }
            out.pass(fill(row, others, last_others)?)
        });
        carried.values.clear();
        self.packer.value(Value::List(&last), &mut carried.values);
    }
}
