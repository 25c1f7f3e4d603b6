//! Puts new names into a step's settings, each in the way of its kind.

use std::ops::Range;

use pipewright_engine::Draft;
use pipewright_formula::{Aggregate, Formula, spell_field};
use pipewright_record::{Path, Segment, Setting};
use pipewright_steps::markers;
use serde_json::Value as Json;

use super::Unfollowed;
use super::names::{Rename, Renames, is_within};

const MOST_CODE_BYTES: u64 = 8 << 20;

pub struct Rewriter<'r> {
    pub step: &'r str,
    pub draft: &'r Draft,
    pub unfollowed: &'r mut Vec<Unfollowed>,
}

impl Rewriter<'_> {
    /// All settings that read the record as it arrives.
    pub fn settings(&mut self, value: &mut Json, schema: &Json, at: &Setting, renames: &Renames) {
        let key = at.0.last().map_or("", String::as_str);
        match (schema["x-editor"].as_str(), key) {
            // The former depend on their order, and the latter read the API's answer.
            (Some("assignments"), _) | (None, "results") => {}
            (Some("field"), _) => self.path(value, at, renames),
            (Some("formula"), _) => self.formula(value, at, renames, None),
            (Some("template" | "iri"), _) if value.is_string() => self.template(value, at, renames),
            (Some("mapping" | "field-pairs"), _) => self.keys(value, at, renames),
            (Some("rules"), _) => self.rules(value, at, renames),
            (Some("input-file"), _) => self.point_out(&self.code_in(value).unwrap_or_default(), at, renames),
            (Some("script" | "jinja"), _) if value.is_string() => {
                self.point_out(value.as_str().unwrap_or_default(), at, renames)
            }
            (Some(editor), _) if editor != "routes" && !value.is_string() => {
                self.point_out(&value.to_string(), at, renames)
            }
            _ => self.members(value, schema, at, renames),
        }
    }

    fn members(&mut self, value: &mut Json, schema: &Json, at: &Setting, renames: &Renames) {
        for (key, member) in value.as_object_mut().into_iter().flatten() {
            let own = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
            self.settings(member, own, &at.join(key), renames);
        }
        // The object in a short pair of linked data has the settings of a whole pair.
        let item = schema.get("items").unwrap_or(schema);
        for (place, member) in value.as_array_mut().into_iter().flatten().enumerate() {
            self.settings(member, item, &at.join(place), renames);
        }
    }

    /// Each formula sees what those above it have set. In an aggregate, `in_groups` is what its calls see.
    pub fn assignments(&mut self, set: Option<&mut Json>, renames: &mut Renames, in_groups: Option<&Renames>) {
        let (Some(set), at) = (set, Setting::from("set")) else { return };
        let mut inner = Renames::default();
        for (name, formula) in set.as_object_mut().into_iter().flatten() {
            self.formula(formula, &at.join(name), renames, in_groups);
            let target = Path::parse(name);
            // Setting a part of a renamed record does not redefine it.
            if let Some((rename, to)) = renames.of(&target).filter(|(it, _)| !is_within(&it.from, &target)) {
                inner.0.push(Rename { from: target.clone(), to, obstacle: rename.obstacle.clone() });
            }
            renames.redefine(&target, self.step);
        }
        self.keys(set, &at, &inner);
    }

    /// A rule may not fire, so what it sets is still the same field, and is renamed with it.
    fn rules(&mut self, rules: &mut Json, at: &Setting, renames: &Renames) {
        for (place, rule) in rules.as_array_mut().into_iter().flatten().enumerate() {
            let at = at.join(place);
            rule.get_mut("when").into_iter().for_each(|when| self.formula(when, &at.join("when"), renames, None));
            let actions = rule.get_mut("then").and_then(Json::as_array_mut).into_iter().flatten().enumerate();
            for (place, action) in actions {
                for (kind, value) in action.as_object_mut().into_iter().flatten() {
                    let at = at.join("then").join(place).join(kind);
                    match (kind.as_str(), value) {
                        ("set", set) => {
                            for (name, formula) in set.as_object_mut().into_iter().flatten() {
                                self.formula(formula, &at.join(name), renames, None);
                            }
                            self.keys(set, &at, renames);
                        }
                        ("remove", Json::Array(fields)) => fields.iter_mut().for_each(|it| self.path(it, &at, renames)),
                        ("remove", field) => self.path(field, &at, renames),
                        (_, message) => self.template(message, &at, renames),
                    }
                }
            }
        }
    }

    pub fn path(&mut self, value: &mut Json, at: &Setting, renames: &Renames) {
        if let Some(new) = value.as_str().and_then(|text| self.renamed(&Path::parse(text), at, renames)) {
            *value = new.as_str().into();
        }
    }

    fn keys(&mut self, value: &mut Json, at: &Setting, renames: &Renames) {
        let Some(object) = value.as_object() else { return };
        let mut rekey = |key: &String| self.renamed(&Path::parse(key), &at.join(key), renames).map(|it| it.to_string());
        let renamed: serde_json::Map<_, _> =
            object.iter().map(|(key, member)| (rekey(key).unwrap_or(key.clone()), member.clone())).collect();
        if renamed.len() < object.len() {
            return self.tell(at, "it lists both the old name and the new one".into());
        }
        *value = renamed.into();
    }

    pub fn formula(&mut self, value: &mut Json, at: &Setting, renames: &Renames, in_groups: Option<&Renames>) {
        let Some(text) = value.as_str() else { return };
        let parsed = match in_groups {
            Some(_) => Aggregate::parse_all(text, 0),
            None => Formula::parse(text).map(|whole| (whole, Vec::new())),
        };
        let Ok((whole, calls)) = parsed else { return self.point_out(text, at, renames) };
        let mut changes = Vec::new();
        let arguments = calls.iter().filter_map(|call| Some((&call.argument, in_groups?)));
        for (formula, renames) in arguments.chain([(&whole, renames)]) {
            for (path, range) in formula.mentions() {
                changes.extend(self.renamed(path, at, renames).map(|new| (range, spell_field(&new))));
            }
        }
        let rewritten = spliced(text, changes);
        if whole.reads().is_none() {
            // It reads `record` as a whole, perhaps by a name that is given as text.
            self.point_out(&rewritten, at, renames);
        }
        *value = rewritten.into();
    }

    fn template(&mut self, value: &mut Json, at: &Setting, renames: &Renames) {
        let Some(text) = value.as_str() else { return };
        let Ok((found, _)) = markers::split(text) else { return self.point_out(text, at, renames) };
        let mut changes = Vec::new();
        for marker in found {
            let name = marker.name.trim_start_matches('{');
            let name =
                name.rsplit_once('|').filter(|(_, filter)| filter.trim() == "raw").map_or(name, |it| it.0).trim();
            let start = marker.range.start + text[marker.range].find(name).unwrap_or_default();
            match self.renamed(&Path::parse(name), at, renames) {
                Some(new) if new.as_str().contains(['{', '}']) => {
                    self.tell(at, format!("a marker cannot name `{new}`"))
                }
                new => changes.extend(new.map(|new| (start..start + name.len(), new.to_string()))),
            }
        }
        *value = spliced(text, changes).into();
    }

    fn renamed(&mut self, path: &Path, at: &Setting, renames: &Renames) -> Option<Path> {
        let (rename, new) = renames.of(path)?;
        let Some(obstacle) = &rename.obstacle else { return Some(new) };
        self.tell(at, format!("it still uses `{path}`, as {obstacle}"));
        None
    }

    /// For code in which a name may mean anything.
    fn point_out(&mut self, code: &str, at: &Setting, renames: &Renames) {
        let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
        for Rename { from, to, .. } in &renames.0 {
            let Some(Segment::Key(name)) = from.segments().last() else { continue };
            let stands_alone = |(start, _): (usize, &str)| {
                !code[..start].ends_with(is_in_word) && !code[start + name.len()..].starts_with(is_in_word)
            };
            if code.match_indices(name.as_str()).any(stands_alone) {
                self.tell(at, format!("it mentions `{from}`, which is now `{to}`"));
            }
        }
    }

    fn code_in(&self, file: &Json) -> Option<String> {
        let file = pipewright_engine::params_of(self.draft).fill(file.as_str()?);
        let path = self.draft.folder.clone().unwrap_or_default().join(file);
        path.metadata().ok().filter(|it| it.is_file() && it.len() <= MOST_CODE_BYTES)?;
        std::fs::read_to_string(path).ok()
    }

    pub fn tell(&mut self, at: &Setting, message: String) {
        let told = Unfollowed { step: self.step.into(), setting: at.clone(), message };
        if !self.unfollowed.contains(&told) {
            self.unfollowed.push(told);
        }
    }
}

fn spliced(text: &str, mut changes: Vec<(Range<usize>, String)>) -> String {
    changes.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut text = text.to_string();
    changes.into_iter().for_each(|(range, new)| text.replace_range(range, &new));
    text
}
