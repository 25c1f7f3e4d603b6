//! The schema that editors and other tools validate a pipeline file with.

use serde_json::{Value as Json, json};

use super::file::{COMMON, DOCUMENT, WIRING};
use crate::document::{VERSION, accepting_params};
use crate::{Environment, Registry};

/// The JSON Schema of a whole pipeline file.
pub fn file_schema(registry: &Registry) -> Json {
    let variant = |type_name: &str, title: &str, own: &Json, shared: &[&Json]| {
        let (mut properties, mut required) = (serde_json::Map::new(), vec![json!("type")]);
        for part in shared.iter().copied().chain([own]) {
            properties.extend(part["properties"].as_object().cloned().unwrap_or_default());
            required.extend(part["required"].as_array().into_iter().flatten().filter(|key| *key != "type").cloned());
        }
        properties.insert("type".into(), json!({"const": type_name}));
        accepting_params(json!({
            "title": title, "description": own["description"], "type": "object",
            "properties": properties, "required": required, "additionalProperties": false,
        }))
    };
    let steps = registry.steps.iter();
    let steps = steps.map(|kind| variant(kind.about.type_name, kind.about.title, &kind.schema, &[&WIRING, &COMMON]));
    let connections = registry.connections.iter().map(|kind| variant(kind.type_name, kind.title, &kind.schema, &[]));

    let mut schema = DOCUMENT.clone();
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    let properties = &mut schema["properties"];
    properties["version"]["const"] = VERSION.into();
    properties["environments"]["propertyNames"] = json!({"enum": Environment::ALL});
    properties["connections"]["additionalProperties"] = json!({"oneOf": connections.collect::<Vec<_>>()});
    properties["steps"]["items"] = json!({"oneOf": steps.collect::<Vec<_>>()});
    properties["steps"]["minItems"] = 1.into();
    schema
}
