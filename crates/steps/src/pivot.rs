//! The `pivot` step.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexSet;
use pipewright_engine::{About, Action, Checker, Example, Family, Sharding, Step};
use pipewright_formula::{Aggregate, Formula, Reducer, spell_field};
use pipewright_record::{Arena, Certainty, Diagnostic, Fault, Fields, Record, Row, Setting, Shape, ShapeCache};
use pipewright_record::{Value, excerpt};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::grouping::{Builder, By, Columns, Group, Grouping, Layout, Plan};
use crate::holding::key;

/// Turns the values of one field into columns, with one record for each group.
#[derive(Deserialize, JsonSchema)]
pub struct Pivot {
    /// The fields that the records of a group have in common. With none, all records are one group.
    #[serde(default)]
    #[schemars(title = "Group by", extend("items" = {"type": "string", "x-editor": "field"}))]
    by: Vec<String>,
    /// The field whose values become the names of the columns.
    #[schemars(extend("x-editor" = "field"))]
    names_from: String,
    /// The field whose values fill the columns.
    #[schemars(extend("x-editor" = "field"))]
    values_from: String,
    /// What to make of several values for one cell. Without a choice, they are an error.
    combine: Option<Combine>,
    /// The columns to make, in order, whatever the data has. Any other name fails its record.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    columns: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Combine {
    Sum,
    Mean,
    Count,
    Min,
    Max,
    First,
    Last,
    List,
}

impl Step for Pivot {
    const ABOUT: About = About {
        type_name: "pivot",
        title: "Pivot",
        family: Family::Transform,
        icon: "table-columns-split",
        ports: &[],
        starter: r#"{"by": [], "names_from": "", "values_from": ""}"#,
        example: Example {
            settings: r#"{"by": ["depot"], "names_from": "month", "values_from": "kg"}"#,
            input: "{\"depot\": \"Oslo\", \"month\": \"Jan\", \"kg\": 4}\n{\"depot\": \"Oslo\", \"month\": \"Feb\", \"kg\": 6}\n\
                    {\"depot\": \"Riga\", \"month\": \"Feb\", \"kg\": 1}",
            output: "{\"depot\":\"Oslo\",\"Jan\":4,\"Feb\":6}\n{\"depot\":\"Riga\",\"Jan\":null,\"Feb\":1}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let mut output = Fields::table::<String>([]);
        let by = By::check(&self.by, &mut output, checker);
        let names = key::checked_field(&self.names_from, "names_from".into(), checker).0;
        let values = key::checked_field(&self.values_from, "values_from".into(), checker).0;
        let reducer = match self.combine {
            Some(Combine::Sum) => Reducer::Sum,
            Some(Combine::Mean) => Reducer::Mean,
            Some(Combine::Count) => Reducer::Count,
            Some(Combine::Min) => Reducer::Min,
            Some(Combine::Max) => Reducer::Max,
            Some(Combine::First) | None => Reducer::First,
            Some(Combine::Last) => Reducer::Last,
            Some(Combine::List) => Reducer::List,
        };
        let argument = Formula::parse(&spell_field(&values)).ok()?;
        let aggregate = Aggregate { reducer, argument, range: 0..self.values_from.len(), name: self.values_from };
        let cells = aggregate.check(checker.input(), checker.params());
        let wrong_types = cells.diagnostics.into_iter().filter(|problem| problem.code == "wrong-type");
        wrong_types.for_each(|problem| checker.report("values_from", problem));

        let taken = output.members.keys().cloned().collect();
        let columns = Columns::new(names, self.columns.iter().cloned().collect(), taken);
        for (place, name) in self.columns.iter().enumerate() {
            if let Some(why) = columns.objection(name) {
                let problem = Diagnostic::error("bad-column", format!("this cannot name a column: {why}"));
                checker.report(Setting::from("columns").join(place), problem);
            }
            output.members.insert(name.clone(), cells.result.clone());
        }
        if self.columns.is_empty() {
            output.certainty = Certainty::Unknown;
            checker.sharding(Sharding::Never("without `columns`, each shard would find other columns".into()));
        }
        checker.output(output);
        let aggregates = vec![(aggregate, "values_from".into())];
        let plan = Plan { by, aggregates, columns: Some(columns), params: checker.params().clone() };
        Action::operator(Grouping::new(plan, Spread { allows_several: self.combine.is_some() }))
    }
}

struct Spread {
    allows_several: bool,
}

impl Layout for Spread {
    type Builder = Spreader;

    fn builders(self: Arc<Self>, plan: &Arc<Plan>) -> impl Fn() -> Spreader + Send + 'static {
        let names: Arc<IndexSet<String>> = Arc::new(plan.columns.iter().flat_map(Columns::names).collect());
        move || Spreader { allows_several: self.allows_several, names: names.clone(), shapes: RefCell::default() }
    }
}

struct Spreader {
    allows_several: bool,
    names: Arc<IndexSet<String>>,
    shapes: RefCell<ShapeCache<Arc<Shape>>>,
}

impl Builder for Spreader {
    fn build<'a>(&'a self, head: Row<'a>, group: &Group<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        let by = head.record;
        let widen = || arena.shape(by.shape.keys().chain(self.names.iter().map(|name| &**name))).to_shared();
        let shape = arena.hold(self.shapes.borrow_mut().get(by.shape, widen));
        let values = arena.bump().alloc_slice_fill_copy(shape.len(), Value::Null);
        let (first, columns) = values.split_at_mut(by.values.len());
        first.copy_from_slice(by.values);
        for cell in &group.cells {
            if cell.records > 1 && !self.allows_several {
                let reason = format!("{} records have a value for the column `{}`", cell.records, excerpt(cell.column));
                return Err(Fault::new(reason)
                    .error("Several values")
                    .resolution("Say what to make of them with `combine`, or add a field to `by`."));
            }
            if let Some(place) = self.names.get_index_of(cell.column) {
                columns[place] = cell.results[0];
            }
        }
        Ok(Record { shape, values })
    }
}
