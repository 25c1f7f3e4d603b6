//! Makes a template of a pasted body, with fields where they match its sample values.

use pipewright_engine::literal;
use pipewright_record::{Path, Segment};
use serde_json::Value as Json;

use super::credentials::{Place, Secrets, is_credential};
use crate::editing::matches::{SourceField, TargetField, first_of_list, match_fields};

pub struct JsonBody<'b, 's> {
    secrets: &'b mut Secrets<'s>,
    targets: Vec<TargetField>,
    /// The places that keep the sample's value.
    pub fixed: Vec<String>,
    pub is_list: bool,
}

impl<'b, 's> JsonBody<'b, 's> {
    /// With `may_batch`, a list of records becomes one with a member for each record of a batch.
    pub fn write(
        sample: &Json,
        fields: &[SourceField],
        may_batch: bool,
        secrets: &'b mut Secrets<'s>,
    ) -> (String, Self) {
        let listed = first_of_list(sample).filter(|_| may_batch);
        let record = listed.unwrap_or(sample);
        let targets = match_fields(record, fields).unwrap_or_default();
        let mut body = JsonBody { secrets, targets, fixed: Vec::new(), is_list: listed.is_some() };
        let text = body.value(record, "", &[], usize::from(body.is_list));
        let text = match (body.is_list, sample.as_object().and_then(|it| it.keys().next())) {
            (false, _) => text,
            (true, None) => format!("[\n  @concatjson({text})\n]"),
            (true, Some(key)) => format!("{{{}: [\n  @concatjson({text})\n]}}", quoted(key)),
        };
        (text, body)
    }

    /// `name` is the nearest key above the value.
    fn value(&mut self, value: &Json, name: &str, at: &[Segment], depth: usize) -> String {
        let path = Path::of(at.to_vec()).to_string();
        let text = value.as_str().map(Into::into).or(value.as_number().map(ToString::to_string)).unwrap_or_default();
        let target = self.targets.iter().find(|target| target.path == path);
        if let Some(field) = target.and_then(|it| it.source.as_ref()).filter(|field| !field.contains(['{', '}'])) {
            return format!("{{{{{field}}}}}");
        } else if is_credential(&path, &text, Place::Body) {
            return format!("\"{}\"", self.secrets.marker(name, &text));
        }
        self.fixed.extend(target.map(|_| path));
        let indent = "  ".repeat(depth);
        let mut inner = |name: &str, segment, it| self.value(it, name, &[at, &[segment]].concat(), depth + 1);
        let (open, members, close): (_, Vec<String>, _) = match value {
            Json::Object(members) if !members.is_empty() => {
                let member =
                    |(key, it): (&String, _)| format!("{}: {}", quoted(key), inner(key, Segment::Key(key.clone()), it));
                ('{', members.iter().map(member).collect(), '}')
            }
            Json::Array(items) if !items.is_empty() => {
                ('[', items.iter().enumerate().map(|(place, it)| inner(name, Segment::Index(place), it)).collect(), ']')
            }
            _ => return literal(&value.to_string()),
        };
        format!("{open}\n{indent}  {}\n{indent}{close}", members.join(&format!(",\n{indent}  ")))
    }
}

fn quoted(key: &str) -> String {
    literal(&Json::from(key).to_string())
}
