//! Finds the settings of a pipeline that name files.

use std::ops::Range;

use serde_json::Value as Json;

use crate::Catalogue;

/// How a setting names a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spelling {
    Path,
    /// A SQLite file, or a server with certificates among its options.
    DatabaseUrl,
}

/// A JSON pointer to a setting that names a file.
pub(crate) type Place = (String, Spelling);

const CERTIFICATE_OPTIONS: [&str; 4] = ["sslrootcert", "sslca", "sslcert", "sslkey"];

/// The settings of steps and connections that their schemas mark as files.
pub(crate) fn file_settings(pipeline: &Json, catalogue: &Catalogue) -> Vec<Place> {
    let mut places = Vec::new();
    for (place, step) in pipeline["steps"].as_array().into_iter().flatten().enumerate() {
        if let Some(info) = catalogue.steps.iter().find(|info| step["type"] == info.type_name) {
            collect(step, &info.schema, format!("/steps/{place}"), &mut places);
        }
    }
    let environments = pipeline["environments"].as_object().into_iter().flatten();
    let overrides = environments.map(|(name, holder)| (inside("/environments", name), holder));
    for (pointer, holder) in overrides.chain([(String::new(), pipeline)]) {
        for (name, connection) in holder["connections"].as_object().into_iter().flatten() {
            let kind = connection.get("type").unwrap_or(&pipeline["connections"][name]["type"]);
            if let Some(info) = catalogue.connections.iter().find(|info| *kind == info.type_name) {
                collect(connection, &info.schema, inside(&inside(&pointer, "connections"), name), &mut places);
            }
        }
    }
    places
}

pub(crate) fn inside(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn collect(value: &Json, schema: &Json, pointer: String, places: &mut Vec<Place>) {
    match (value, schema["x-editor"].as_str()) {
        (Json::String(_), Some("file" | "input-file" | "output-file")) => places.push((pointer, Spelling::Path)),
        (Json::String(_), Some("sql-url")) => places.push((pointer, Spelling::DatabaseUrl)),
        (Json::Array(items), _) => {
            for (place, item) in items.iter().enumerate() {
                collect(item, &schema["items"], format!("{pointer}/{place}"), places);
            }
        }
        (Json::Object(settings), _) => {
            for (key, setting) in settings {
                if let Some(own) = schema["properties"].get(key) {
                    collect(setting, own, inside(&pointer, key), places);
                }
            }
        }
        _ => {}
    }
}

/// The scheme and the path.
pub(crate) fn sqlite_parts(url: &str) -> Option<(&'static str, &str)> {
    ["sqlite://", "sqlite:"].into_iter().find_map(|scheme| Some((scheme, url.strip_prefix(scheme)?)))
}

/// The options of a server's URL that name files, each with the place of its path.
pub(crate) fn certificate_options(url: &str) -> Vec<(String, Range<usize>)> {
    let Some(mut start) = url.find('?') else { return Vec::new() };
    let located = |option: &str| {
        let end = start + 1 + option.len();
        start = end;
        let (key, path) = option.split_once('=')?;
        let key = key.replace(['-', '_'], "");
        CERTIFICATE_OPTIONS.contains(&key.as_str()).then(|| (key, end - path.len()..end))
    };
    url.split_once('?').unwrap_or_default().1.split('&').filter_map(located).collect()
}
