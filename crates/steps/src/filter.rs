//! The `filter` step.

use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outcome, Outlet, Port, Step, Worker};
use pipewright_record::{Fault, Row};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::{CompiledFormula, FormulaSetting, FormulaText};

/// Keeps the records that meet a condition. The others leave by the port `dropped`.
#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    /// A formula that is true for the records to keep, such as `qty > 0 && status != "cancelled"`.
    #[serde(rename = "where")]
    condition: FormulaText,
}

impl Step for Filter {
    const ABOUT: About = About {
        type_name: "filter",
        title: "Filter",
        family: Family::Logic,
        icon: "funnel",
        ports: &["dropped"],
        starter: r#"{"where": "true"}"#,
        example: Example {
            settings: r#"{"where": "qty > 0"}"#,
            input: "{\"qty\": 3}\n{\"qty\": 0}\n{\"qty\": 1.5}",
            output: "{\"qty\":3}\n{\"qty\":1.5}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let dropped = checker.port("dropped", checker.input().clone());
        let condition = self.condition.condition("where".into(), checker.input(), checker)?;
        Action::operator(Sieve { condition, dropped })
    }
}

struct Sieve<Condition> {
    condition: Condition,
    dropped: Port,
}

impl Operator for Sieve<FormulaSetting> {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Sieve { condition: self.condition.compile(), dropped: self.dropped }))
    }
}

impl Worker for Sieve<CompiledFormula<'_>> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (condition, dropped) = (&self.condition, self.dropped);
        out.each(rows, |row, out| {
            if condition.decides(&row, out)? {
                return out.pass(row);
            }
            out.send(dropped, row);
            Ok(Outcome::Filtered)
        });
    }
}
