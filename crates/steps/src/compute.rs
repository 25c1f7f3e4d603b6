//! The `compute` step.

use indexmap::IndexMap;
use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outlet, Step, Worker};
use pipewright_record::{Fault, Row};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::{Assignment, CompiledAssignment, FormulaText};

/// Adds or changes fields with formulas.
#[derive(Deserialize, JsonSchema)]
pub struct Compute {
    /// Each field, and the formula that gives its value. They are worked out in order, so a formula can use the fields
    /// above it.
    #[schemars(extend("x-editor" = "assignments"))]
    set: IndexMap<String, FormulaText>,
}

impl Step for Compute {
    const ABOUT: About = About {
        type_name: "compute",
        title: "Compute",
        family: Family::Transform,
        icon: "calculator",
        ports: &[],
        starter: r#"{"set": {}}"#,
        example: Example {
            settings: r#"{"set": {"net": "price * qty", "vat": "round(net * 0.25, 2)"}}"#,
            input: r#"{"price": 19.90, "qty": 3}"#,
            output: "{\"price\":19.90,\"qty\":3,\"net\":59.70,\"vat\":14.93}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.keeps_other_fields();
        let mut fields = checker.input().clone();
        let assignments = Assignment::check_all(&self.set, &"set".into(), &mut fields, checker);
        checker.output(fields);
        Action::operator(Computation(assignments?))
    }
}

struct Computation(Vec<Assignment>);

impl Operator for Computation {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Computer(self.0.iter().map(Assignment::compile).collect())))
    }
}

struct Computer<'s>(Vec<CompiledAssignment<'s>>);

impl Worker for Computer<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (assignments, arena) = (&self.0, out.arena());
        out.each(rows, |row, out| {
            let mut record = row.record;
            for assignment in assignments {
                let so_far = row.with(record);
                assignment.explain(&so_far, out);
                record = assignment.apply(&so_far, arena)?;
            }
            out.pass(row.with(record))
        });
    }
}
