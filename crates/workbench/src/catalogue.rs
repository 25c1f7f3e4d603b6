//! Everything that can be put in a pipeline, for the palette, the forms and the reference.

use pipewright_dtl::DtlFunction;
use pipewright_engine::{Common, Example, Family, Registry, schema_of};
use pipewright_formula::FunctionInfo;
use serde::Serialize;
use serde_json::Value as Json;
use ts_rs::TS;

#[derive(Serialize, TS)]
pub struct Catalogue {
    pub steps: Vec<StepInfo>,
    pub connections: Vec<ConnectionInfo>,
    pub functions: Vec<FunctionInfo>,
    pub dtl: Vec<DtlFunction>,
    /// The JSON Schema of the settings that every step has.
    #[ts(type = "unknown")]
    pub common: Json,
}

#[derive(Serialize, TS)]
pub struct StepInfo {
    #[serde(rename = "type")]
    pub type_name: &'static str,
    pub title: &'static str,
    pub summary: String,
    pub family: Family,
    pub icon: &'static str,
    /// Beyond `main` and `errors`.
    pub ports: Vec<&'static str>,
    /// The JSON Schema of its own settings.
    #[ts(type = "unknown")]
    pub schema: Json,
    /// The settings of a step that was just added, as JSON.
    pub starter: &'static str,
    pub example: Example,
}

#[derive(Serialize, TS)]
pub struct ConnectionInfo {
    #[serde(rename = "type")]
    pub type_name: &'static str,
    pub title: &'static str,
    pub summary: String,
    #[ts(type = "unknown")]
    pub schema: Json,
}

impl Catalogue {
    pub(crate) fn of(registry: &Registry) -> Self {
        let summary = |schema: &Json| schema["description"].as_str().unwrap_or_default().to_string();
        let steps = registry.steps.iter().map(|kind| StepInfo {
            type_name: kind.about.type_name,
            title: kind.about.title,
            summary: summary(&kind.schema),
            family: kind.about.family,
            icon: kind.about.icon,
            ports: kind.about.ports.to_vec(),
            schema: kind.schema.clone(),
            starter: kind.about.starter,
            example: kind.about.example,
        });
        let connections = registry.connections.iter().map(|kind| ConnectionInfo {
            type_name: kind.type_name,
            title: kind.title,
            summary: summary(&kind.schema),
            schema: kind.schema.clone(),
        });
        let mut steps: Vec<StepInfo> = steps.collect();
        steps.sort_by_key(|step| step.family);
        let (functions, dtl) = (pipewright_formula::functions(), pipewright_dtl::functions());
        Catalogue { steps, connections: connections.collect(), functions, dtl, common: schema_of::<Common>() }
    }
}
