//! The `aggregate` step.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexMap;
use pipewright_engine::{About, Action, Checker, Example, Family, Step};
use pipewright_formula::{Aggregate as Call, Evaluator, Formula};
use pipewright_record::{Accessor, Arena, Diagnostic, Fault, Fields, Lookup, Path, Record, Row, Setting, Shape};
use pipewright_record::{Kind, ShapeCache};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::unchangeable;
use crate::grouping::{Builder, By, Group, Grouping, Layout, Plan};

/// Makes one record of each group of records, with totals, counts and the like.
#[derive(Deserialize, JsonSchema)]
pub struct Aggregate {
    /// The fields that the records of a group have in common. With none, all records are one group.
    #[serde(default)]
    #[schemars(title = "Group by", extend("items" = {"type": "string", "x-editor": "field"}))]
    by: Vec<String>,
    /// Each field, and a formula such as `sum(price * qty)` or `round(mean(price), 2)`. The aggregates are `count`,
    /// `count_if`, `count_distinct`, `sum`, `mean`, `median`, `min`, `max`, `first`, `last` and `list`.
    #[serde(default)]
    #[schemars(extend("x-editor" = "assignments", "additionalProperties" = {"type": "string", "x-editor": "formula"}))]
    set: IndexMap<String, String>,
}

impl Step for Aggregate {
    const ABOUT: About = About {
        type_name: "aggregate",
        title: "Aggregate",
        family: Family::Transform,
        icon: "sigma",
        ports: &[],
        starter: r#"{"by": [], "set": {"records": "count()"}}"#,
        example: Example {
            settings: r#"{"by": ["depot"], "set": {"lines": "count()", "value": "sum(price * qty)"}}"#,
            input: "{\"depot\": \"Oslo\", \"price\": 0.10, \"qty\": 3}\n{\"depot\": \"Riga\", \"price\": 5, \"qty\": 1}\n\
                    {\"depot\": \"Oslo\", \"price\": 1.25, \"qty\": 2}",
            output: "{\"depot\":\"Oslo\",\"lines\":2,\"value\":2.80}\n{\"depot\":\"Riga\",\"lines\":1,\"value\":5}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        if self.by.is_empty() && self.set.is_empty() {
            let problem = Diagnostic::error("no-fields", "there is nothing to work out");
            checker.report("set", problem.help("Add a field with a formula such as `count()`."));
        }
        let mut output = Fields::table::<String>([]);
        let by = By::check(&self.by, &mut output, checker);
        let (mut aggregates, mut results) = (Vec::new(), Vec::new());
        for (name, text) in &self.set {
            let (target, setting) = (Path::parse(name), Setting::from("set").join(name));
            let repeats_by = self.by.contains(name).then(|| {
                Diagnostic::error("repeated-field", format!("`{name}` is in `by` too")).help("Choose another name.")
            });
            unchangeable(&target).or(repeats_by).into_iter().for_each(|problem| checker.report_key(&setting, problem));
            let mut gives = Fields::of_kind(Kind::Any);
            match Call::parse_all(text, aggregates.len()) {
                Ok((formula, calls)) => {
                    gives = check_formula(&formula, &calls, aggregates.len(), &output, &setting, checker);
                    aggregates.extend(calls.into_iter().map(|call| (call, setting.clone())));
                    results.push((target.clone(), formula, setting));
                }
                Err(problem) => checker.report(setting, problem),
            }
            output.set(&target, gives);
        }
        checker.output(output);
        let plan = Plan { by, aggregates, columns: None, params: checker.params().clone() };
        Action::operator(Grouping::new(plan, Results(results)))
    }
}

/// Inside its aggregates a formula reads the records. Around them, it reads the fields that the group has so far.
fn check_formula(
    formula: &Formula,
    calls: &[Call],
    first: usize,
    so_far: &Fields,
    setting: &Setting,
    checker: &mut Checker,
) -> Fields {
    let (input, params) = (checker.input(), checker.params());
    let mut around = so_far.clone();
    for (number, call) in (first..).zip(calls) {
        let checked = call.check(input, params);
        checked.diagnostics.into_iter().for_each(|problem| checker.report(setting, problem));
        around.members.insert(Call::field(number), checked.result);
    }
    let Some(paths) = formula.reads() else {
        let problem = Diagnostic::error("not-aggregated", "`record` is one record, and a group has many");
        checker.report(setting, problem.help("Use it inside an aggregate, as in `list(record)`."));
        return Fields::of_kind(Kind::Any);
    };
    let is_missing = |fields: &Fields, path| matches!(fields.lookup(path), Lookup::Missing(_));
    if let Some(path) = paths.into_iter().find(|path| is_missing(&around, path) && !is_missing(input, path)) {
        let spelt = pipewright_formula::spell_field(path);
        let problem = Diagnostic::error("not-aggregated", format!("a group has many values of `{path}`"));
        checker.report(setting, problem.help(format!("Write `sum({spelt})` or `first({spelt})`, or add it to `by`.")));
        return Fields::of_kind(Kind::Any);
    }
    for mut problem in formula.check(&around, params).diagnostics {
        // A list of the fields to choose from would show the aggregates' stand-ins.
        problem.help = problem.help.filter(|help| !help.contains('\0'));
        checker.report(setting, problem);
    }
    formula.check(&around, params).result
}

struct Results(Vec<(Path, Formula, Setting)>);

impl Layout for Results {
    type Builder = Calculator;

    fn builders(self: Arc<Self>, plan: &Arc<Plan>) -> impl Fn() -> Calculator + Send + 'static {
        let plan = plan.clone();
        move || {
            let compile = |(target, formula, setting): &(Path, Formula, Setting)| {
                (Accessor::new(target.clone()), formula.evaluator(&plan.params), setting.clone())
            };
            let (with_aggregates, without_aggregates) = Default::default();
            Calculator { results: self.0.iter().map(compile).collect(), with_aggregates, without_aggregates }
        }
    }
}

/// Works on a record that has the aggregates' values as its first fields, and takes those off at the end.
struct Calculator {
    results: Vec<(Accessor, Evaluator, Setting)>,
    with_aggregates: RefCell<ShapeCache<Arc<Shape>>>,
    without_aggregates: RefCell<ShapeCache<Arc<Shape>>>,
}

impl Builder for Calculator {
    fn build<'a>(&'a self, head: Row<'a>, group: &Group<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        let aggregates = group.cells.first().map_or(&[][..], |cell| cell.results);
        let (count, by) = (aggregates.len(), head.record);
        let widen = || Shape::new((0..count).map(Call::field).chain(by.shape.keys().map(String::from)));
        let shape = arena.hold(self.with_aggregates.borrow_mut().get(by.shape, widen));
        let value = |slot: usize| aggregates.get(slot).copied().unwrap_or_else(|| by.values[slot - count]);
        let mut record = Record { shape, values: arena.bump().alloc_slice_fill_with(shape.len(), value) };
        for (target, formula, setting) in &self.results {
            let set = formula.eval(&head.with(record), arena).and_then(|value| target.set(record, value, arena));
            record = set.map_err(|fault| fault.setting(setting))?;
        }
        let narrow = || arena.shape(record.shape.keys().skip(count)).to_shared();
        let shape = arena.hold(self.without_aggregates.borrow_mut().get(record.shape, narrow));
        Ok(Record { shape, values: &record.values[count..] })
    }
}
