//! JSON Schemas from the types of settings, in the plain form that forms and `check` read.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value as Json, json};

/// A schema with nothing behind a `$ref`, closed objects, choices as `enum`, and optional settings that are not nullable.
pub fn schema_of<T: JsonSchema>() -> Json {
    let plainer = RecursiveTransform(|schema: &mut schemars::Schema| {
        if let Some(schema) = schema.as_object_mut() {
            make_plain(schema);
        }
    });
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(plainer).into_generator().into_root_schema_for::<T>().to_value()
}

fn make_plain(schema: &mut Map<String, Json>) {
    schema.shift_remove("format");
    if let Some(Json::String(description)) = schema.get_mut("description") {
        *description = description.split("\n\n").map(|part| part.replace('\n', " ")).collect::<Vec<_>>().join("\n\n");
    }
    if let Some(Json::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().filter_map(Json::as_object_mut).for_each(drop_null);
    }
    if schema.get("type").is_some_and(|kind| kind == "object") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
    list_choices(schema);
}

fn drop_null(schema: &mut Map<String, Json>) {
    if schema.get("default").is_some_and(Json::is_null) {
        schema.shift_remove("default");
    }
    for (keyword, null) in [("type", json!("null")), ("enum", Json::Null), ("anyOf", json!({"type": "null"}))] {
        if let Some(Json::Array(choices)) = schema.get_mut(keyword) {
            choices.retain(|choice| *choice != null);
        }
    }
    if let Some([only]) = schema.get("type").and_then(Json::as_array).map(Vec::as_slice) {
        schema["type"] = only.clone();
    }
    if let Some([Json::Object(only)]) = schema.get("anyOf").and_then(Json::as_array).map(Vec::as_slice) {
        let only = only.clone();
        schema.shift_remove("anyOf");
        only.into_iter().for_each(|(keyword, value)| _ = schema.entry(keyword).or_insert(value));
    }
}

/// An enum whose variants have doc comments comes as `oneOf`. Their comments move to `x-choices`.
fn list_choices(schema: &mut Map<String, Json>) {
    let Some(Json::Array(variants)) = schema.get("oneOf") else { return };
    let (mut names, mut help) = (Vec::new(), Map::new());
    for variant in variants {
        match (&variant["const"], &variant["enum"]) {
            (Json::String(name), _) => {
                names.push(Json::from(name.as_str()));
                help.extend(variant.get("description").map(|description| (name.clone(), description.clone())));
            }
            (_, Json::Array(undocumented)) => names.extend_from_slice(undocumented),
            _ => return,
        }
    }
    schema.shift_remove("oneOf");
    schema.extend([("type".into(), "string".into()), ("enum".into(), names.into()), ("x-choices".into(), help.into())]);
}

/// The schema for other tools to validate a file with, where `"${name}"` may stand for a number, a choice or a list.
pub(crate) fn accepting_params(mut schema: Json) -> Json {
    for keyword in ["properties", "oneOf", "anyOf"] {
        let inner: Vec<&mut Json> = match schema.get_mut(keyword) {
            Some(Json::Array(variants)) => variants.iter_mut().collect(),
            Some(Json::Object(properties)) => properties.values_mut().collect(),
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|inner| *inner = accepting_params(inner.take()));
    }
    for keyword in ["items", "additionalProperties"] {
        if let Some(inner) = schema.get_mut(keyword) {
            *inner = accepting_params(inner.take());
        }
    }
    let is_plain = matches!(schema["type"].as_str(), Some("integer" | "number" | "boolean" | "array"));
    if is_plain || schema.get("enum").is_some() {
        return json!({"anyOf": [schema, {"type": "string", "pattern": r"\$\{.+\}"}]});
    }
    schema
}
