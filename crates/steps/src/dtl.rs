//! The `dtl` step.

use parking_lot::Mutex;
use pipewright_dtl::{DEFAULT_RULE, Datasets, Host, Namespaces, NoDatasets, Rules};
use pipewright_engine::{
    About, Action, Checker, Example, Family, Operator, Outcome, Outlet, Port, RunContext, Step, Worker,
};
use pipewright_record::{Diagnostic, Fault, Fields, Path, Row, Setting, Severity};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

/// Builds a new record from each one, with rules in Sesam's Data Transformation Language.
#[derive(Deserialize, JsonSchema)]
pub struct Dtl {
    /// Lists of statements, by name. The rule `default` is run on each record, and can `apply` the others.
    #[schemars(extend("x-editor" = "dtl", "x-rules" = [DEFAULT_RULE]))]
    rules: Map<String, Json>,
    /// Share datasets that `hops` may read, beside those of the steps before this one.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    datasets: Vec<String>,
    /// Makes the rules work as in a Sesam pipe with namespaced identifiers.
    #[schemars(extend("x-advanced" = true))]
    namespaces: Option<NamespaceSettings>,
}

#[derive(Deserialize, JsonSchema)]
struct NamespaceSettings {
    /// What is put before an `_id` that a rule adds.
    identity: String,
    /// What is put before the name of a property that a rule adds.
    property: String,
}

/// The share datasets that the steps checked so far have named.
#[derive(Default)]
pub struct KnownDatasets(Mutex<Vec<String>>);

impl KnownDatasets {
    pub fn add(&self, name: &str) {
        self.0.lock().push(name.into());
    }
}

impl Step for Dtl {
    const ABOUT: About = About {
        type_name: "dtl",
        title: "DTL rules",
        family: Family::Logic,
        icon: "brackets",
        ports: &[],
        starter: r#"{"rules": {"default": [["copy", "*"]]}}"#,
        example: Example {
            settings: r#"{"rules": {"default": [["copy", "sku"], ["add", "kg", ["sum", "_S.parts.kg"]]]}}"#,
            input: r#"{"sku": "K7", "parts": [{"kg": 1.5}, {"kg": 0.25}]}"#,
            output: "{\"sku\":\"K7\",\"kg\":1.75}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        self.datasets.iter().for_each(|name| checker.shared::<KnownDatasets>().add(name));
        let rules = check_rules(&self.rules, &"rules".into(), checker);
        if !rules.has(DEFAULT_RULE) {
            let problem = Diagnostic::error("missing-rule", "there is no rule `default`");
            checker.report("rules", problem.help("Give that name to the rule that is to run on each record."));
        }
        // A missing field is null in DTL, and Sesam's own fields come and go.
        let ordinary = rules.source_keys().iter().filter(|(_, key)| !key.starts_with(['_', '$', ':']));
        for (setting, key) in ordinary.filter(|_| self.namespaces.is_none()) {
            if let Err(problem) = checker.find(&Path::key(key)) {
                checker.report(
                    setting,
                    Diagnostic { severity: Severity::Warning, range: None, suggestion: None, ..*problem },
                );
            }
        }
        checker.output(Fields::unknown());
        let namespaces =
            self.namespaces.map(|NamespaceSettings { identity, property }| Namespaces { identity, property });
        let is_rehearsal = pipewright_connect::http::is_rehearsal(checker);
        Action::operator(Transform {
            rules: rules.with_namespaces(namespaces),
            datasets: Box::new(NoDatasets),
            is_rehearsal,
        })
    }
}

/// Compiles the rules at a setting, and reports their problems and the datasets that they lack.
pub fn check_rules(rules: &Map<String, Json>, at: &Setting, checker: &mut Checker) -> Rules {
    let (rules, problems) = Rules::compile(rules, at);
    problems.into_iter().for_each(|(setting, problem)| checker.report(setting, problem));
    let known = checker.shared::<KnownDatasets>().0.lock().clone();
    for (setting, problem) in rules.check_datasets(&known.iter().map(String::as_str).collect::<Vec<_>>()) {
        let nearest = problem.help.as_ref().map_or(String::new(), |help| format!("{help} "));
        let help = format!(
            "{nearest}A `dtl` step can list the share datasets of later steps and other pipelines under `datasets`."
        );
        checker.report(setting, problem.help(help));
    }
    rules
}

struct Transform {
    rules: Rules,
    datasets: Box<dyn Datasets + Send + Sync>,
    is_rehearsal: bool,
}

impl Operator for Transform {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        if !self.rules.datasets().is_empty() {
            self.datasets = crate::template::datasets(run, self.is_rehearsal)?;
        }
        Ok(())
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(self))
    }
}

impl Worker for &Transform {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let Transform { rules, datasets, .. } = *self;
        let host = Host { datasets: &**datasets, ..Host::new(out.arena()) };
        out.each(rows, |row, out| {
            let made = rules.transform(row.record, &host)?;
            made.iter().for_each(|record| out.send(Port::MAIN, row.with(*record)));
            Ok(if made.is_empty() { Outcome::Filtered } else { Outcome::Handled })
        });
    }
}
