//! Namespaced identifiers, URIs and UUIDs.

use pipewright_record::Value;
use uuid::Uuid;

use super::function::{Function, function};
use crate::call::Call;
use crate::machine::Outcome;
use crate::typed::{self, Typed, typed};

pub(super) const FUNCTIONS: &[Function] = &[
    function("ni", "namespace? strings", |call| in_namespace(call, call.text(0)?.unwrap_or_default(), call.value(1)?))
        .help("A namespaced identifier.", r#"["ni", "crm", "_S.name"]"#, r#""~:crm:Ada""#),
    function("ni-ns", "identifiers", |call| part(call, |parts| parts.0)).help(
        "The namespace.",
        r#"["ni-ns", "~:crm:deal:7"]"#,
        r#""crm""#,
    ),
    function("ni-id", "identifiers", |call| part(call, |parts| parts.1)).help(
        "What follows the namespace.",
        r#"["ni-id", "~:crm:deal:7"]"#,
        r#""deal:7""#,
    ),
    function("uri", "strings", uri).help(
        "A URI, of a string that has a scheme.",
        r#"["uri", "urn:isbn:1"]"#,
        r#""~rurn:isbn:1""#,
    ),
    function("url-quote", "strings", |call| {
        call.each_string(0, |text| Ok(call.shared("url_encode", &[Value::Text(text)])?))
    })
    .help("Escaped for a URL.", r#"["url-quote", "R&D 1"]"#, r#""R%26D%201""#),
    function("uuid", "strings?", uuid).help(
        "The UUID that a string spells, or else a new one.",
        r#"["length", ["string", ["uuid"]]]"#,
        "36",
    ),
];

pub(super) fn in_namespace<'a>(call: &Call<'a, '_>, namespace: &str, values: Value<'a>) -> Outcome<'a> {
    call.each_of(values, |value| match typed(value) {
        Typed::String(id) => Ok(Some(call.new_tagged(':', call.names.qualified(namespace, id))?)),
        Typed::Ni(_) if namespace.is_empty() => Ok(Some(value)),
        _ => Ok(None),
    })
}

fn part<'a>(call: &Call<'a, '_>, pick: fn((&'a str, &'a str)) -> &'a str) -> Outcome<'a> {
    call.each(0, |value| match typed(value) {
        Typed::Ni(text) | Typed::String(text) => {
            Ok(Some(call.string(pick(text.split_once(':').unwrap_or(("", text))))))
        }
        _ => Ok(None),
    })
}

fn uri<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.each(0, |value| match typed(value) {
        Typed::String(text) | Typed::Uri(text) if typed::has_scheme(text) => Ok(Some(call.new_tagged('r', text)?)),
        _ => Ok(None),
    })
}

fn uuid<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    if !call.has(0) {
        return Ok(call.new_tagged('u', call.shared("uuid", &[])?.to_plain(call.arena))?);
    }
    let tagged = |uuid: Uuid| call.new_tagged('u', &uuid.to_string());
    call.each(0, |value| match typed(value) {
        Typed::Uuid(_) => Ok(Some(value)),
        _ => Ok(typed::string(value).and_then(|text| Uuid::try_parse(text).ok()).map(tagged).transpose()?),
    })
}
