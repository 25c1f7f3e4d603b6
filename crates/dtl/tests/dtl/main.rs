//! The interpreter from outside: rules and a record go in, records or problems come out.

mod examples;
mod hops;
mod rules;

use pipewright_dtl::{Datasets, Host, Namespaces, NoDatasets, Rules};
use pipewright_record::{Arena, json};

#[derive(Default)]
struct Trial<'t> {
    source: &'t str,
    datasets: Option<&'t dyn Datasets>,
    namespaces: Option<Namespaces>,
}

impl Trial<'_> {
    /// The records as a JSON list, or else the first problem as `place: message help`.
    fn run(&self, rules: &str) -> String {
        let (rules, problems) = Rules::compile(&serde_json::from_str(rules).unwrap(), &"rules".into());
        if let Some((setting, problem)) = problems.first() {
            return format!("{setting}: {}. {}", problem.message, problem.help.as_deref().unwrap_or_default());
        }
        let (rules, arena) = (rules.with_namespaces(self.namespaces.clone()), Arena::default());
        let source = json::record_from_config(&serde_json::from_str(self.source).unwrap(), &arena);
        match rules.transform(source, &Host { datasets: self.datasets.unwrap_or(&NoDatasets), ..Host::new(&arena) }) {
            Ok(records) => format!("[{}]", records.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")),
            Err(fault) => format!("{}: {fault}", fault.setting),
        }
    }

    fn statements(&self, statements: &str) -> String {
        self.run(&format!(r#"{{"default": {statements}}}"#))
    }

    fn value(&self, expression: &str) -> String {
        let records = self.statements(&format!(r#"[["add", "::v", {expression}]]"#));
        records.strip_prefix(r#"[{"v":"#).and_then(|rest| rest.strip_suffix("}]")).unwrap_or(&records).into()
    }
}

fn on(source: &str) -> Trial<'_> {
    Trial { source, ..Trial::default() }
}
