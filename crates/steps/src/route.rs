//! The `route` step.

use indexmap::IndexMap;
use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outcome, Outlet, Port, Step, Worker};
use pipewright_record::{Diagnostic, Fault, Row, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::{CompiledFormula, FormulaSetting, FormulaText};

/// Sends each record down the first route whose condition it meets, or else to the port `otherwise`. The main port has
/// all records that took a route.
#[derive(Deserialize, JsonSchema)]
pub struct Route {
    /// Each port's name, and a formula that is true for its records. They are tried in order.
    #[schemars(extend("x-editor" = "routes"))]
    routes: IndexMap<String, FormulaText>,
}

impl Step for Route {
    const ABOUT: About = About {
        type_name: "route",
        title: "Route",
        family: Family::Logic,
        icon: "split",
        ports: &["otherwise"],
        starter: r#"{"routes": {}}"#,
        example: Example {
            settings: r#"{"routes": {"freight": "kg > 30", "parcel": "kg > 2"}}"#,
            input: "{\"kg\": 45}\n{\"kg\": 0.2}\n{\"kg\": 7}",
            output: "{\"kg\":45}\n{\"kg\":7}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let input = checker.input();
        if self.routes.is_empty() {
            let problem = Diagnostic::error("no-routes", "there is no route");
            checker.report("routes", problem.help("Name one, and give it a condition."));
        }
        let check = |(name, text): (&String, &FormulaText)| {
            let setting = Setting::from("routes").join(name);
            let condition = text.condition(setting.clone(), input, checker);
            if matches!(&**name, "" | "main" | "errors" | "otherwise") {
                let problem = Diagnostic::error("bad-port", format!("a route cannot be named `{name}`"));
                checker.report_key(setting, problem.help("Choose a name of your own."));
                return None;
            }
            let port = checker.port(name, input.clone());
            Some((condition?, port))
        };
        let routes: Vec<_> = self.routes.iter().map(check).collect();
        let otherwise = checker.port("otherwise", input.clone());
        Action::operator(Junction { routes: routes.into_iter().collect::<Option<_>>()?, otherwise })
    }
}

struct Junction<Condition> {
    routes: Vec<(Condition, Port)>,
    otherwise: Port,
}

impl Operator for Junction<FormulaSetting> {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let routes = self.routes.iter().map(|(condition, port)| (condition.compile(), *port)).collect();
        Ok(Box::new(Junction { routes, otherwise: self.otherwise }))
    }
}

impl Worker for Junction<CompiledFormula<'_>> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (routes, otherwise) = (&self.routes, self.otherwise);
        out.each(rows, |row, out| {
            for (condition, port) in routes {
                if condition.decides(&row, out)? {
                    out.send(*port, row);
                    return out.pass(row);
                }
            }
            out.send(otherwise, row);
            Ok(Outcome::Filtered)
        });
    }
}
