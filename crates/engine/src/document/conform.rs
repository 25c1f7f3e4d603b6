//! Holds settings against their schema and fills in parameters. Serde alone would stop at the first problem.

use pipewright_record::{Diagnostic, Setting};
use serde_json::{Map, Value as Json};

use super::fit::{has_type, misfit};
use super::{Finding, Params, Piece, pieces};

pub(crate) struct Conformer<'c> {
    /// `None` where markers are not filled in.
    params: Option<&'c Params>,
    pub findings: Vec<Finding>,
    /// File settings that start with a parameter from the command line.
    pub typed_paths: Vec<Setting>,
}

impl<'c> Conformer<'c> {
    pub fn new(params: Option<&'c Params>) -> Self {
        Conformer { params, findings: Vec::new(), typed_paths: Vec::new() }
    }

    /// The value without the parts that do not fit, so that the rest can still be checked.
    pub fn conform(&mut self, value: &Json, schema: &Json, at: &Setting) -> Option<Json> {
        if let Some(variants) = schema.get("oneOf").or(schema.get("anyOf")).and_then(Json::as_array) {
            let mut variant = self.variant(value, variants, at)?.clone();
            if let (Some(editor), Some(variant)) = (schema.get("x-editor"), variant.as_object_mut()) {
                variant.entry("x-editor").or_insert(editor.clone());
            }
            return self.conform(value, &variant, at);
        }
        let filled;
        let value = match value {
            Json::String(text) => {
                filled = self.fill(text, schema, at)?;
                &filled
            }
            other => other,
        };
        if let Some(problem) = misfit(value, schema) {
            self.findings.push(Finding::of_value(at.clone(), problem));
            return None;
        }
        match value {
            // Jinja may stand at any depth of a request's payload.
            _ if schema["x-editor"] == "jinja" => Some(value.clone()),
            Json::Object(fields) => Some(self.object(fields, schema, &[], at).into()),
            Json::Array(items) => {
                let mut conform = |(index, item)| self.conform(item, &schema["items"], &at.join(index));
                let items: Vec<_> = items.iter().enumerate().map(&mut conform).collect();
                items.into_iter().collect::<Option<Vec<_>>>().map(Json::from)
            }
            plain => Some(plain.clone()),
        }
    }

    /// As [`Conformer::conform`], for an object whose keys `beside` are another schema's concern.
    pub fn object(
        &mut self,
        fields: &Map<String, Json>,
        schema: &Json,
        beside: &[&str],
        at: &Setting,
    ) -> Map<String, Json> {
        let properties = schema["properties"].as_object();
        let (mut kept, mut meant) = (Map::new(), Vec::new());
        for (key, value) in fields.iter().filter(|(key, _)| !beside.contains(&key.as_str())) {
            let at = at.join(key);
            match (properties.and_then(|known| known.get(key)), &schema["additionalProperties"]) {
                (Some(_), _) if value.is_null() => {}
                (Some(own), _) => kept.extend(self.conform(value, own, &at).map(|value| (key.clone(), value))),
                (None, Json::Bool(false)) => {
                    let known = properties.into_iter().flatten().map(|(key, _)| &**key).chain(beside.iter().copied());
                    let problem = Diagnostic::unknown("unknown-setting", "setting", key, known);
                    meant.extend(problem.suggestion.clone());
                    self.findings.push(Finding::of_key(at, problem));
                }
                (None, any) => self.entry(key, value, any, at, &mut kept),
            }
        }
        for required in schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            if fields.get(required).is_none_or(Json::is_null) && !meant.iter().any(|name| name == required) {
                let mut problem = Diagnostic::error("missing-setting", format!("the setting `{required}` is missing"));
                problem.help = schema["properties"][required]["description"].as_str().map(Into::into);
                self.findings.push(Finding::of_value(at.join(required), problem));
            }
        }
        kept
    }

    /// An entry whose key is the user's own, and may hold a parameter too.
    fn entry(&mut self, key: &str, value: &Json, schema: &Json, at: Setting, kept: &mut Map<String, Json>) {
        let first_new = self.findings.len();
        let filled = self.fill(key, &serde_json::json!({"type": "string"}), &at);
        self.findings[first_new..].iter_mut().for_each(|finding| finding.in_key = true);
        let (Some(Json::String(key)), Some(value)) = (filled, self.conform(value, schema, &at)) else { return };
        if kept.insert(key.clone(), value).is_some() {
            let problem =
                Diagnostic::error("repeated-key", format!("`{key}` stands twice once parameters are filled in"));
            self.findings.push(Finding::of_key(at, problem));
        }
    }

    /// Picks among alternatives by JSON type, then by the key `type` or by an object's only key.
    fn variant<'s>(&mut self, value: &Json, variants: &'s [Json], at: &Setting) -> Option<&'s Json> {
        let fitting: Vec<&Json> = variants.iter().filter(|variant| has_type(value, variant)).collect();
        let (Some(fields), [_, _, ..]) = (value.as_object(), &fitting[..]) else {
            return fitting.first().copied().or(variants.first());
        };
        let tag = |variant: &'s Json| variant["properties"]["type"]["const"].as_str();
        let is_tagged = fitting.iter().all(|variant| tag(variant).is_some());
        let name = |variant: &'s Json| if is_tagged { tag(variant) } else { variant["required"][0].as_str() };
        let given = if is_tagged { value["type"].as_str() } else { fields.keys().next().map(|key| &**key) };
        let chosen = fitting.iter().copied().find(|variant| name(variant) == given);
        if chosen.is_none() {
            let names = fitting.iter().filter_map(|variant| name(variant));
            let mut problem = Diagnostic::unknown("unknown-choice", "choice", given.unwrap_or_default(), names);
            self.findings.push(match given {
                Some(_) if is_tagged => Finding::of_value(at.join("type"), problem),
                Some(key) => Finding::of_key(at.join(key), problem),
                None => {
                    problem.message = format!("{} is chosen here", if is_tagged { "no `type`" } else { "nothing" });
                    Finding::of_value(at.clone(), problem)
                }
            });
        }
        chosen
    }

    fn fill(&mut self, text: &str, schema: &Json, at: &Setting) -> Option<Json> {
        let editor = schema["x-editor"].as_str().unwrap_or_default();
        if matches!(editor, "input-file" | "output-file" | "sql-url")
            && let Some(problem) = self.params.and_then(|params| params.first_unset(text))
        {
            self.findings.push(Finding::of_value(at.clone(), problem));
            return None;
        }
        let is_left_alone =
            matches!(editor, "formula" | "script" | "template" | "secret" | "sql" | "sql-url" | "jinja")
                || !text.contains("${");
        let Some(params) = self.params.filter(|_| !is_left_alone) else { return Some(text.into()) };
        let mut problems = Vec::new();
        let pieces = pieces(text, params, &mut |problem| problems.push(problem));
        let mut filled = String::new();
        for (range, piece) in &pieces {
            match piece.text() {
                Some(text) => filled += &text,
                None => problems.push(
                    Diagnostic::error("misplaced-secret", "a secret cannot be used here, where it could leak")
                        .help("Use it in a connection's `auth`, or in a request's URL, headers or body.")
                        .range(range.clone()),
                ),
            }
        }
        if !problems.is_empty() {
            self.findings.extend(problems.into_iter().map(|problem| Finding::of_value(at.clone(), problem)));
            return None;
        }
        if let [(_, Piece::Param { name, .. }), ..] = &pieces[..]
            && params.typed.contains(name)
        {
            self.typed_paths.push(at.clone());
        }
        let wants_text = schema.get("type").is_some() && has_type(&Json::from(""), schema);
        Some(match &pieces[..] {
            [(_, Piece::Param { value, .. })] if !wants_text && has_type(value, schema) => value.clone(),
            _ if wants_text || schema.get("type").is_none() => filled.into(),
            _ => serde_json::from_str(&filled).unwrap_or(filled.into()),
        })
    }
}
