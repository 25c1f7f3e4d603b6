//! Keeps the paths in a pipeline leading to the same files when the pipeline moves to another folder.

use std::collections::BTreeMap;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value as Json;

use crate::Catalogue;

/// How a pipeline in `folder` best names a chosen file: from the folder if it is inside, else in full.
pub fn path_setting(file: &Path, folder: &Path) -> String {
    let inside = file.strip_prefix(folder).or_else(|_| file.strip_prefix(real(folder)));
    portable(inside.unwrap_or(file)).replace("${", "$${")
}

pub(super) fn relocate(pipeline: &mut Json, catalogue: &Catalogue, from: &Path, to: &Path) {
    let journey = Move { from: real(from), to: real(to) };
    let whole_text = pipeline.to_string();
    let mut led_by_param: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for pointer in path_settings(pipeline, catalogue) {
        let text = pipeline.pointer(&pointer).and_then(Json::as_str).unwrap_or_default();
        match text.strip_prefix("${").and_then(|rest| rest.split_once('}')) {
            Some((name, _)) => led_by_param.entry(name.into()).or_default().push(pointer),
            None => journey.rewrite(pipeline.pointer_mut(&pointer)),
        }
    }

    // A parameter that only ever starts a path is a path. One with other uses must keep its value.
    for (name, pointers) in led_by_param {
        let uses = [format!("${{{name}}}"), format!("params.{name}")].map(|it| whole_text.matches(&it).count());
        let usual = pipeline["params"][&name].as_str().unwrap_or_default();
        if uses == [pointers.len(), 0] && !usual.is_empty() {
            journey.rewrite(pipeline["params"].get_mut(&name));
            let environments = pipeline.get_mut("environments").and_then(Json::as_object_mut);
            for overrides in environments.into_iter().flat_map(|all| all.values_mut()) {
                journey.rewrite(overrides.get_mut("params").and_then(|params| params.get_mut(&name)));
            }
        } else if Path::new(usual).is_relative() {
            pointers.iter().for_each(|pointer| journey.rewrite(pipeline.pointer_mut(pointer)));
        }
    }
}

/// JSON pointers to the settings that their step's schema marks as files.
fn path_settings(pipeline: &Json, catalogue: &Catalogue) -> Vec<String> {
    let mut pointers = Vec::new();
    for (place, step) in pipeline["steps"].as_array().into_iter().flatten().enumerate() {
        if let Some(info) = catalogue.steps.iter().find(|info| step["type"] == info.type_name) {
            collect(step, &info.schema, format!("/steps/{place}"), &mut pointers);
        }
    }
    pointers
}

fn collect(value: &Json, schema: &Json, pointer: String, pointers: &mut Vec<String>) {
    match value {
        Json::String(_) if matches!(schema["x-editor"].as_str(), Some("input-file" | "output-file")) => {
            pointers.push(pointer);
        }
        Json::Array(items) => {
            for (place, item) in items.iter().enumerate() {
                collect(item, &schema["items"], format!("{pointer}/{place}"), pointers);
            }
        }
        Json::Object(settings) => {
            for (key, setting) in settings {
                if let Some(own) = schema["properties"].get(key) {
                    collect(setting, own, format!("{pointer}/{key}"), pointers);
                }
            }
        }
        _ => {}
    }
}

struct Move {
    from: PathBuf,
    to: PathBuf,
}

impl Move {
    fn rewrite(&self, setting: Option<&mut Json>) {
        let Some(Json::String(text)) = setting else { return };
        let path = Path::new(text.as_str());
        let rewritten = if path.is_absolute() {
            path.strip_prefix(&self.to).ok().map(portable)
        } else {
            (!matches!(text.as_str(), "" | "-") && self.from != self.to).then(|| portable(&self.way_to(path)))
        };
        if let Some(rewritten) = rewritten {
            let is_folder = text.ends_with('/');
            *text = if rewritten.is_empty() { ".".into() } else { rewritten } + if is_folder { "/" } else { "" };
        }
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
