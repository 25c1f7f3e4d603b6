//! The `unpivot` step.

use std::sync::Arc;

use indexmap::IndexSet;
use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outcome, Outlet, Port, Step, Worker};
use pipewright_record::{Arena, Certainty, DELETED, Diagnostic, Fault, Fields, Kind, Path, Record, Row, Setting};
use pipewright_record::{Shape, ShapeCache, Value};
use schemars::JsonSchema;
use serde::Deserialize;

/// Turns columns into records, each with the name of one column and its value.
#[derive(Deserialize, JsonSchema)]
pub struct Unpivot {
    /// The fields to repeat in each record. All others become records, so a new column is taken in by itself.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    keep: Vec<String>,
    /// Instead of `keep`: the fields that become records. All others are repeated.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    fields: Vec<String>,
    /// The new field for the column's name.
    #[serde(default = "name")]
    names_into: String,
    /// The new field for the column's value.
    #[serde(default = "value")]
    values_into: String,
    /// Make no record of a null.
    #[serde(default)]
    drop_nulls: bool,
}

fn name() -> String {
    "name".into()
}

fn value() -> String {
    "value".into()
}

impl Step for Unpivot {
    const ABOUT: About = About {
        type_name: "unpivot",
        title: "Unpivot",
        family: Family::Transform,
        icon: "table-rows-split",
        ports: &[],
        starter: r#"{"keep": []}"#,
        example: Example {
            settings: r#"{"keep": ["depot"], "names_into": "month", "values_into": "kg"}"#,
            input: r#"{"depot": "Oslo", "Jan": 4, "Feb": 6}"#,
            output: "{\"depot\":\"Oslo\",\"month\":\"Jan\",\"kg\":4}\n{\"depot\":\"Oslo\",\"month\":\"Feb\",\"kg\":6}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let Unpivot { keep, fields, names_into, values_into, drop_nulls } = self;
        if !keep.is_empty() && !fields.is_empty() {
            let problem = Diagnostic::error("conflicting-settings", "`keep` and `fields` cannot both be given");
            checker.report("fields", problem.help("List either the fields that stay, or those that become records."));
        }
        let (keep, fields) = (columns(&keep, "keep", checker), columns(&fields, "fields", checker));
        let melting = Melting { keep, fields, new_keys: [names_into, values_into], drop_nulls };

        let (mut output, mut values) = (checker.input().clone(), Fields::new(Kind::Null, checker.input().certainty));
        output.members.iter().filter(|(name, _)| !melting.keeps(name)).for_each(|(_, field)| values.merge(field));
        output.members.retain(|name, _| melting.keeps(name));
        output.lineage = 0;
        if values.certainty == Certainty::Unknown {
            values.kind = Kind::Any;
        }
        let added = [("names_into", Fields::of_kind(Kind::Text)), ("values_into", values)];
        for (key, (setting, field)) in melting.new_keys.iter().zip(added) {
            let is_taken = output.members.insert(key.clone(), field).is_some();
            let problem = if key.is_empty() {
                Some(Diagnostic::error("empty-field", "the field has no name"))
            } else {
                Checker::unwritable(&Path::key(key)).or(is_taken.then(|| taken(key).into_diagnostic("repeated-field")))
            };
            problem.into_iter().for_each(|problem| checker.report(setting, problem));
        }
        checker.output(output);
        Action::operator(melting)
    }
}

/// A column is a field at the top of the record, named as it is or as a path.
fn columns(names: &[String], setting: &str, checker: &mut Checker) -> IndexSet<String> {
    let column = |(place, name): (usize, &String)| {
        let key = match Path::parse(name).segments() {
            [pipewright_record::Segment::Key(key)] => key.clone(),
            _ => name.clone(),
        };
        checker.field(Setting::from(setting).join(place), &Path::key(&key));
        key
    };
    names.iter().enumerate().map(column).collect()
}

fn taken(key: &str) -> Fault {
    Fault::new(format!("a field that is kept is already named `{key}`"))
        .resolution("Choose another name with `names_into` or `values_into`.")
}

struct Melting {
    keep: IndexSet<String>,
    fields: IndexSet<String>,
    new_keys: [String; 2],
    drop_nulls: bool,
}

/// What becomes of the records of one shape.
struct Layout {
    shape: Arc<Shape>,
    kept: Vec<usize>,
    /// Each column's slot, if the record has it.
    columns: Vec<(String, Option<usize>)>,
}

impl Melting {
    fn keeps(&self, key: &str) -> bool {
        key == DELETED || if self.fields.is_empty() { self.keep.contains(key) } else { !self.fields.contains(key) }
    }

    fn layout(&self, shape: &Shape, arena: &Arena) -> Result<Layout, Fault> {
        let kept: Vec<usize> = (0..shape.len()).filter(|slot| self.keeps(shape.key(*slot))).collect();
        let kept_keys = kept.iter().map(|slot| shape.key(*slot));
        if let Some(key) = kept_keys.clone().find(|key| self.new_keys.iter().any(|new| new == key)) {
            return Err(taken(key));
        }
        let names = self.fields.iter().map(|name| &**name).chain(shape.keys().filter(|_| self.fields.is_empty()));
        let columns = names.filter(|name| !self.keeps(name)).map(|name| (name.into(), shape.slot(name))).collect();
        let shape = arena.shape(kept_keys.chain(self.new_keys.iter().map(|key| &**key))).to_shared();
        Ok(Layout { shape, kept, columns })
    }
}

impl Operator for Melting {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Melter(self, ShapeCache::default())))
    }
}

struct Melter<'s>(&'s Melting, ShapeCache<Result<Layout, Fault>>);

impl Worker for Melter<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (Melter(step, layouts), arena) = (self, out.arena());
        out.each(rows, |row, out| {
            let Record { shape, values } = row.record;
            let layout = layouts.get(shape, || step.layout(shape, arena)).as_ref().map_err(Fault::clone)?;
            let (shape, mut outcome) = (arena.hold(&layout.shape), Outcome::Filtered);
            for (name, slot) in &layout.columns {
                let value = slot.map_or(Value::Null, |slot| values[slot]);
                if !(step.drop_nulls && value.is_null()) {
                    let new = [Value::Text(arena.text(name)), value];
                    let mut all = layout.kept.iter().map(|slot| values[*slot]).chain(new);
                    let values = arena.bump().alloc_slice_fill_with(shape.len(), |_| all.next().unwrap_or(Value::Null));
                    out.send(Port::MAIN, row.with(Record { shape, values }));
                    outcome = Outcome::Handled;
                }
            }
            Ok(outcome)
        });
    }
}
