//! Keeps the paths in a pipeline leading to the same files when the pipeline moves to another folder.

use std::collections::BTreeMap;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use pipewright_engine::literal;
use serde_json::Value as Json;

use super::settings::{Place, Spelling, certificate_options, file_settings, sqlite_parts};
use crate::Catalogue;

/// How a pipeline in `folder` best names a chosen file: from the folder if it is inside, else in full.
pub fn path_setting(file: &Path, folder: &Path) -> String {
    let inside = file.strip_prefix(folder).or_else(|_| file.strip_prefix(real(folder)));
    literal(&portable(inside.unwrap_or(file)))
}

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
