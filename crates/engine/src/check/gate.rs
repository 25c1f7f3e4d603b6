//! Lets a shell keep a draft from its connections. Every use of one starts with a check, so none gets past this.

use std::any::Any;
use std::sync::Arc;

use pipewright_record::{Diagnostic, Setting};
use serde_json::Value as Json;

use super::file::File;
use super::graph::shared_keys;
use super::{Draft, connections, file};
use crate::document::{Conformer, Finding};
use crate::step::Scope;
use crate::{Params, Problem, Registry};

pub trait Gate: Send + Sync {
    /// The names of the connections that the draft may not use.
    fn barred(&self, registry: &Registry, draft: &Draft) -> Vec<String>;
}

/// The settings of a draft in its environment. Those of steps that are disabled or faulty are there too.
#[derive(Default)]
pub struct Survey {
    pub params: Params,
    pub connections: Vec<SurveyedConnection>,
    pub steps: Vec<Settings>,
}

pub struct SurveyedConnection {
    pub name: String,
    pub settings: Settings,
    /// `None` if it has a problem.
    pub checked: Option<Arc<dyn Any + Send + Sync>>,
}

pub struct Settings {
    pub written: Json,
    /// With parameters filled in, and without the parts that do not fit.
    pub filled: Json,
}

/// Unlike a check, this reads no sample and passes no gate.
pub fn survey(registry: &Registry, draft: &Draft) -> Survey {
    let problems = &mut Vec::new();
    let Some(file) = file::read(draft, problems) else { return Survey::default() };
    let scope = super::scope_of(draft, file.params(draft, problems), None);
    let settings = |written: Json, schema: Option<&Json>, beside: &[&str]| {
        let fill = |(own, schema)| Conformer::new(Some(&scope.params)).object(own, schema, beside, &Setting::default());
        Settings { filled: written.as_object().zip(schema).map(fill).unwrap_or_default().into(), written }
    };

    let connections = connections::check(registry, &file, &scope, problems).into_iter().map(|(name, checked)| {
        let overridden = file.overrides().and_then(|overrides| overrides.connections.get(&name));
        let written = Json::from(connections::merged(&file.document.connections[&name], overridden));
        let kind = registry.connections.iter().find(|kind| written["type"] == kind.type_name);
        SurveyedConnection { name, settings: settings(written, kind.map(|kind| &*kind.schema), &["type"]), checked }
    });
    let shared_keys = shared_keys();
    let steps = file.document.steps.iter().map(|step| {
        let kind = registry.steps.iter().find(|kind| step["type"] == kind.about.type_name);
        settings(step.clone(), kind.map(|kind| &*kind.schema), &shared_keys)
    });
    Survey { connections: connections.collect(), steps: steps.collect(), params: scope.params }
}

pub(super) fn apply(registry: &Registry, draft: &Draft, file: &File, scope: &mut Scope, problems: &mut Vec<Problem>) {
    scope.barred = registry.gate.iter().flat_map(|gate| gate.barred(registry, draft)).collect();
    scope.barred.retain(|name| scope.connections.contains_key(name));
    for name in &scope.barred {
        scope.connections.insert(name.clone(), None);
        problems.push(file.problem(Finding::of_key(Setting::from("connections").join(name), not_allowed(name))));
    }
}

pub(crate) fn not_allowed(name: &str) -> Diagnostic {
    Diagnostic::error("not-allowed", format!("the connection `{name}` is not allowed yet"))
        .help("Choose Review hosts to see where it leads and which secrets it uses.")
}
