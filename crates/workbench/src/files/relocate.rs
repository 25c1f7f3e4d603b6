//! Keeps the paths in a pipeline leading to the same files when the pipeline moves to another folder.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value as Json;

use crate::Catalogue;

/// How a pipeline in `folder` best names a chosen file: from the folder if it is inside, else in full.
pub fn path_setting(file: &Path, folder: &Path) -> String {
    let inside = file.strip_prefix(folder).or_else(|_| file.strip_prefix(real(folder)));
    portable(inside.unwrap_or(file)).replace("${", "$${")
}

/// How a setting names a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Spelling {
    Path,
    /// A SQLite file, or a server with certificates among its options.
    DatabaseUrl,
}

/// A JSON pointer to a setting that names a file.
type Place = (String, Spelling);

const CERTIFICATE_OPTIONS: [&str; 4] = ["sslrootcert", "sslca", "sslcert", "sslkey"];

pub(crate) fn relocate(pipeline: &mut Json, catalogue: &Catalogue, from: &Path, to: &Path) {
    let journey = Move { from: real(from), to: real(to) };
    let whole_text = pipeline.to_string();
    let mut led_by_param: BTreeMap<(String, Spelling), Vec<Place>> = BTreeMap::new();
    for (pointer, spelling) in file_settings(pipeline, catalogue) {
        let text = pipeline.pointer(&pointer).and_then(Json::as_str).unwrap_or_default();
        let (start, spelling_there) = match sqlite_parts(text).filter(|_| spelling == Spelling::DatabaseUrl) {
            Some((_, path)) => (path, Spelling::Path),
            None => (text, spelling),
        };
        match start.strip_prefix("${").and_then(|rest| rest.split_once('}')) {
            Some((name, _)) => led_by_param.entry((name.into(), spelling_there)).or_default().push((pointer, spelling)),
            None => journey.rewrite(pipeline.pointer_mut(&pointer), spelling),
        }
    }

    // A parameter that only ever starts a path is a path. One with other uses must keep its value.
    for ((name, spelling), places) in led_by_param {
        let uses = [format!("${{{name}}}"), format!("params.{name}")].map(|it| whole_text.matches(&it).count());
        let usual = pipeline["params"][&name].as_str().unwrap_or_default();
        if uses == [places.len(), 0] && !usual.is_empty() {
            journey.rewrite(pipeline["params"].get_mut(&name), spelling);
            let environments = pipeline.get_mut("environments").and_then(Json::as_object_mut);
            for overrides in environments.into_iter().flat_map(|all| all.values_mut()) {
                journey.rewrite(overrides.get_mut("params").and_then(|params| params.get_mut(&name)), spelling);
            }
        } else if Path::new(usual).is_relative() {
            places.iter().for_each(|(pointer, spelling)| journey.rewrite(pipeline.pointer_mut(pointer), *spelling));
        }
    }
}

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

struct Move {
    from: PathBuf,
    to: PathBuf,
}

impl Move {
    fn rewrite(&self, setting: Option<&mut Json>, spelling: Spelling) {
        let Some(Json::String(text)) = setting else { return };
        *text = match spelling {
            Spelling::Path => self.path(text),
            Spelling::DatabaseUrl => Move { from: escaped(&self.from), to: escaped(&self.to) }.url(text),
        };
    }

    fn path(&self, text: &str) -> String {
        let path = Path::new(text);
        let rewritten = if path.is_absolute() {
            path.strip_prefix(&self.to).ok().map(portable)
        } else {
            (!matches!(text, "" | "-") && self.from != self.to).then(|| portable(&self.way_to(path)))
        };
        let Some(rewritten) = rewritten else { return text.into() };
        format!("{}{}", if rewritten.is_empty() { "." } else { &rewritten }, if text.ends_with('/') { "/" } else { "" })
    }

    fn url(&self, url: &str) -> String {
        if let Some((scheme, path)) = sqlite_parts(url) {
            return format!("{scheme}{}", self.path(path));
        }
        let mut moved = url.to_string();
        for (_, range) in certificate_options(url).into_iter().rev().filter(|it| !url[it.1.clone()].starts_with("${")) {
            moved.replace_range(range.clone(), &self.path(&url[range]));
        }
        moved
    }

    /// The path from the new folder to what `relative` names from the old.
    fn way_to(&self, relative: &Path) -> PathBuf {
        let (mut file, mut parts) = (self.from.clone(), relative.components().peekable());
        while let Some(dots) = parts.next_if(|part| matches!(part, Component::ParentDir | Component::CurDir)) {
            if dots == Component::ParentDir {
                file.pop();
            }
        }
        file.extend(parts);
        let shared = self.to.ancestors().enumerate().find(|(_, ancestor)| file.starts_with(ancestor));
        match shared.and_then(|(climbs, ancestor)| Some((climbs, file.strip_prefix(ancestor).ok()?))) {
            Some((climbs, rest)) => {
                std::iter::repeat_n(Component::ParentDir, climbs).chain(rest.components()).collect()
            }
            None => file,
        }
    }
}

/// `..` climbs out of where a folder really is, not out of the link that led to it.
fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}

fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A folder as a URL spells it.
fn escaped(folder: &Path) -> PathBuf {
    let escape = |text: String, mark: char| text.replace(mark, &format!("%{:02X}", mark as u32));
    "%?&+#".chars().fold(folder.to_string_lossy().into_owned(), escape).into()
}
