//! Finds GraphChain's objects in files, however they are packed, and reads their fields.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use indexmap::IndexMap;
use pipewright_record::excerpt;
use serde_json::{Map, Value as Json};

use super::{MAPPING, RULE_SET, TRANSFORM};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Pipeline,
    Mapping,
    Transform,
    RuleSet,
    Rule,
    /// One with an id that is none of these.
    Other,
}

/// The field by which each kind is known, and the names of its `type`.
const KINDS: [(Kind, &str, &[&str]); 6] = [
    (Kind::Pipeline, "stepIds", &[]),
    (Kind::Mapping, "map", &[MAPPING]),
    (Kind::Transform, "jsBase64", &[TRANSFORM]),
    (Kind::RuleSet, "ruleIds", &[RULE_SET, "RULESET", "RULES"]),
    (Kind::Rule, "whenBase64", &[]),
    (Kind::Rule, "thenBase64", &[]),
];

pub(super) struct Object<'f> {
    pub kind: Kind,
    pub fields: Map<String, Json>,
    file: &'f str,
}

#[derive(Default)]
pub(super) struct Objects<'f> {
    pub pipelines: Vec<Object<'f>>,
    pub by_id: IndexMap<String, Object<'f>>,
}

impl<'f> Objects<'f> {
    /// A file holds one object, one on each line, a list of them, or objects that hold such lists.
    pub fn read(values: Vec<(&'f str, Json)>) -> Result<Self, String> {
        let mut objects = Objects::default();
        values.into_iter().try_for_each(|(file, value)| objects.gather(value, file))?;
        Ok(objects)
    }

    fn gather(&mut self, value: Json, file: &'f str) -> Result<(), String> {
        let fields = match value {
            Json::Array(items) => return items.into_iter().try_for_each(|item| self.gather(item, file)),
            Json::Object(fields) => fields,
            _ => return Ok(()),
        };
        let written = |key: &str| fields.get(key).filter(|value| !value.is_null());
        let by_type =
            KINDS.iter().find(|(.., names)| written("type").is_some_and(|own| names.iter().any(|it| own == it)));
        let known = by_type.or_else(|| KINDS.iter().find(|(_, field, _)| written(field).is_some()));
        let object = Object { kind: known.map_or(Kind::Other, |(kind, ..)| *kind), file, fields };
        if matches!(object.kind, Kind::Other | Kind::Pipeline) {
            let holders = object.fields.values().filter(|inner| inner.is_array() || inner.is_object());
            holders.cloned().try_for_each(|inner| self.gather(inner, file))?;
        }
        match (object.kind, object.text("id").map(str::to_lowercase)) {
            (Kind::Pipeline, _) if self.pipelines.iter().any(|known| known.fields == object.fields) => {}
            (Kind::Pipeline, _) => self.pipelines.push(object),
            (Kind::Other, None) => {}
            (_, None) => return Err(format!("{} has no `id`, so no pipeline can name it", object.described())),
            (kind, Some(id)) => match self.by_id.get(&id).filter(|known| known.kind != Kind::Other) {
                None => _ = self.by_id.insert(id, object),
                Some(known) if kind == Kind::Other || known.fields == object.fields => {}
                Some(known) => {
                    return Err(format!("{} and {} differ, but have one id", known.described(), object.described()));
                }
            },
        }
        Ok(())
    }

    /// The objects whose ids a field lists. Those that are missing are added to the problems.
    pub fn listed(&self, holder: &Object, field: &str, problems: &mut Vec<String>) -> Vec<&Object<'f>> {
        let ids = holder.texts(field).and_then(|ids| match ids.is_empty() {
            true => Err(format!("{} has nothing in `{field}`", holder.described())),
            false => Ok(ids),
        });
        let ids = ids.map_err(|problem| problems.push(problem)).unwrap_or_default();
        let find = |id: &str| {
            let found = self.by_id.get(&id.to_lowercase());
            let missing =
                || format!("{} has `{}` in `{field}`, but no file has that id", holder.described(), excerpt(id));
            problems.extend(found.is_none().then(missing));
            found
        };
        ids.into_iter().filter_map(find).collect()
    }
}

impl Object<'_> {
    pub fn text(&self, field: &str) -> Option<&str> {
        self.fields.get(field)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn texts(&self, field: &str) -> Result<Vec<&str>, String> {
        let listed = match self.fields.get(field) {
            None | Some(Json::Null) => return Ok(Vec::new()),
            Some(value) => value.as_array().and_then(|items| items.iter().map(Json::as_str).collect()),
        };
        listed.ok_or_else(|| self.bad(field, "is not a list of texts"))
    }

    pub fn decoded(&self, field: &str) -> Result<String, String> {
        let written = self.fields.get(field).and_then(Json::as_str).ok_or_else(|| self.bad(field, "is missing"))?;
        let letters: String = written.split_whitespace().collect();
        let standard = letters.trim_end_matches('=').replace('-', "+").replace('_', "/");
        let bytes = STANDARD_NO_PAD.decode(standard).map_err(|_| self.bad(field, "is not Base64"))?;
        let text = String::from_utf8(bytes).map_err(|_| self.bad(field, "does not hold text in UTF-8"))?;
        Ok(text.trim_start_matches('\u{feff}').into())
    }

    pub fn bad(&self, field: &str, what: &str) -> String {
        format!("in {}, `{field}` {what}", self.described())
    }

    /// Such as "the step `Tidy` (steps.json)".
    pub fn described(&self) -> String {
        let noun = match self.kind {
            Kind::Pipeline => "pipeline",
            Kind::Rule => "rule",
            Kind::Other => "object",
            _ => "step",
        };
        match self.text("name").or(self.text("id")) {
            Some(name) => format!("the {noun} `{}` ({})", excerpt(name), self.file),
            None => format!("a {noun} in {}", self.file),
        }
    }
}
