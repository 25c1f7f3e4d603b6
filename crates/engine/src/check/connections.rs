//! Checks each connection as the chosen environment has it.

use pipewright_record::{Diagnostic, Fields, Setting};
use serde_json::{Map, Value as Json};

use super::file::File;
use super::steps::check_settings;
use crate::document::{Finding, Written};
use crate::step::{Connections, Findings, Scope};
use crate::{Checker, ConnectionKind, Problem, Registry};

pub(super) fn check(registry: &Registry, file: &File, scope: &Scope, problems: &mut Vec<Problem>) -> Connections {
    let declared = &file.document.connections;
    for (environment, overrides) in &file.document.environments {
        for name in overrides.connections.keys().filter(|name| !declared.contains_key(*name)) {
            let problem =
                Diagnostic::unknown("unknown-connection", "connection", name, declared.keys().map(|key| &**key));
            let at = Setting::from("environments").join(environment).join("connections").join(name);
            problems.push(file.problem(Finding::of_key(at, problem)));
        }
    }

    let mut connections = Connections::new();
    for (name, usual) in declared {
        let overridden = file.overrides().and_then(|overrides| overrides.connections.get(name));
        let mut written = Written { raw: merged(usual, overridden).into(), filled: Json::Null };
        let input = Fields::unknown();
        let mut findings = Findings::new(&input, &[]);
        let mut checker = Checker { id: name, scope, input: &input, side_input: &input, findings: &mut findings };
        let checked = kind_of(registry, &written.raw, &mut checker)
            .and_then(|kind| check_settings(&mut written, &kind.schema, &["type"], kind.check, &mut checker));
        connections.insert(name.clone(), checked);

        for finding in findings.problems {
            let is_override = overridden.zip(finding.setting.0.first()).is_some_and(|(own, key)| own.contains_key(key));
            let top: &[&str] = if is_override { &["environments", file.environment.name()] } else { &[] };
            let mut problem = written.problem(None, finding);
            problem.setting.0.splice(..0, top.iter().chain(&["connections", name]).map(|part| part.to_string()));
            problems.push(problem);
        }
    }
    connections
}

pub(super) fn merged(usual: &Json, overridden: Option<&Map<String, Json>>) -> Map<String, Json> {
    let keeps_type = overridden.and_then(|own| own.get("type")).is_none_or(|own| *own == usual["type"]);
    let mut settings = usual.as_object().cloned().unwrap_or_default();
    // Steps call operations by name, so a sandbox that stands in for an API needs them too.
    settings.retain(|key, _| keeps_type || key == "operations");
    settings.extend(overridden.cloned().unwrap_or_default());
    settings
}

fn kind_of<'r>(registry: &'r Registry, settings: &Json, checker: &mut Checker) -> Option<&'r ConnectionKind> {
    let given = settings["type"].as_str();
    let kind = registry.connections.iter().find(|kind| Some(kind.type_name) == given);
    if kind.is_none() {
        let known = registry.connections.iter().map(|kind| kind.type_name);
        let mut problem = Diagnostic::unknown("unknown-type", "type of connection", given.unwrap_or_default(), known);
        if given.is_none() {
            problem.message = "the connection has no `type`".into();
        }
        checker.report("type", problem);
    }
    kind
}
