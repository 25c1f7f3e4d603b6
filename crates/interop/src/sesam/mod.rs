//! From Sesam's systems, pipes and transforms to one pipeline.

mod carrier;
mod config;
mod pipes;
mod system;

use serde_json::{Map, Value as Json, json};

use self::carrier::Carrier;
use self::config::listed;
use crate::Translation;

const TRANSFORMS: [&str; 9] =
    ["dtl", "template", "chained", "rest", "http", "conditional", "emit_children", "xml", "json_schema_validation"];

#[derive(PartialEq)]
enum Kind {
    System,
    Pipe,
    Transform,
}

fn kind_of(config: &Json) -> Option<Kind> {
    match config["type"].as_str() {
        Some(kind) if kind.starts_with("system:") => Some(Kind::System),
        Some("pipe") => Some(Kind::Pipe),
        Some(kind) if TRANSFORMS.contains(&kind) => Some(Kind::Transform),
        None if config["_id"].is_string() && config["source"].is_object() => Some(Kind::Pipe),
        _ => None,
    }
}

pub(crate) fn is_config(value: &Json) -> bool {
    value.as_array().map_or_else(|| kind_of(value).is_some(), |items| items.iter().any(is_config))
}

/// Each value comes with the name of its file. Transforms that stand alone make one pipe, in their order.
pub(crate) fn import(values: Vec<(&str, Json)>) -> Result<Translation, Vec<String>> {
    let (mut systems, mut pipes, mut transforms, mut others) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (file, value) in values {
        for config in listed(value) {
            match (kind_of(&config), config) {
                (Some(Kind::System), Json::Object(system)) => systems.push(system),
                (Some(Kind::Pipe), Json::Object(pipe)) => pipes.push(pipe),
                (Some(Kind::Transform), transform) => transforms.push(transform),
                _ => others.push(file),
            }
        }
    }
    let mut carrier = Carrier::default();
    others.dedup();
    for file in others {
        carrier.note(format!("Not carried over: what in {file} is no Sesam system, pipe or transform."));
    }
    let mut connections = Map::new();
    let are_several = systems.len() > 1;
    for (name, connection) in systems.into_iter().filter_map(|it| system::connection(it, are_several, &mut carrier)) {
        if connections.insert(name.clone(), connection).is_some() {
            return Err(vec![format!("two systems are both called `{name}`; import one of them")]);
        }
    }
    if !transforms.is_empty() || pipes.is_empty() {
        pipes.push(Map::from_iter([("transform".into(), transforms.into())]));
    }
    let name = pipes[0].get("_id").and_then(Json::as_str).map_or("From Sesam".into(), carrier::plain_name);
    let steps = pipes::steps(pipes, &connections, &mut carrier);
    let (params, notes) = carrier.finish();
    let mut json = json!({"version": 1, "name": name, "params": params});
    if !connections.is_empty() {
        json["connections"] = connections.into();
    }
    json["steps"] = steps.into();
    Ok(Translation { json, notes })
}
