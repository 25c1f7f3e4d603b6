//! The `log` step.

use pipewright_engine::{About, Action, Checker, Example, Family, Note, Operator, Outlet, Step, Worker};
use pipewright_record::{Fault, Row};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::{CompiledFormula, FormulaSetting, FormulaText};

/// Prints records to the log with their special keys, and passes all records on unchanged.
#[derive(Deserialize, JsonSchema)]
pub struct Log {
    /// A formula that is true for the records to print, such as `record["$recordId"] == 908`. Without one, all are.
    when: Option<FormulaText>,
    /// A formula whose value is printed instead of the whole record.
    message: Option<FormulaText>,
}

impl Step for Log {
    const ABOUT: About = About {
        type_name: "log",
        title: "Log",
        family: Family::Logic,
        icon: "scroll-text",
        ports: &[],
        starter: "{}",
        example: Example {
            settings: r#"{"when": "qty < 0"}"#,
            input: "{\"qty\": 3}\n{\"qty\": -1}",
            output: "{\"qty\":3}\n{\"qty\":-1}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let when = self.when.and_then(|text| text.condition("when".into(), checker.input(), checker));
        let message = self.message.and_then(|text| text.value("message".into(), checker.input(), checker));
        Action::operator(Logger { when, message })
    }
}

struct Logger<Formula> {
    when: Option<Formula>,
    message: Option<Formula>,
}

impl Operator for Logger<FormulaSetting> {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let [when, message] = [&self.when, &self.message].map(|formula| formula.as_ref().map(FormulaSetting::compile));
        Ok(Box::new(Logger { when, message }))
    }
}

impl Worker for Logger<CompiledFormula<'_>> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (Logger { when, message }, arena) = (&*self, out.arena());
        out.each(rows, |row, out| {
            if when.as_ref().map_or(Ok(true), |when| when.holds(&row, arena))? {
                let text = match message {
                    Some(message) => message.eval(&row, arena)?.to_plain(arena).into(),
                    None => row.with_special_keys(arena).to_string(),
                };
                out.note(&row, Note::Log { text });
            }
            out.pass(row)
        });
    }
}
