//! Whether one value fits its schema, and if not, what to say.

use pipewright_record::{Diagnostic, excerpt};
use serde_json::{Value as Json, json};

fn types(schema: &Json) -> impl Iterator<Item = &str> {
    schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]).filter_map(Json::as_str)
}

pub fn has_type(value: &Json, schema: &Json) -> bool {
    let fits = |name: &str| match name {
        "string" => value.is_string(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => value.is_null(),
    };
    schema.get("type").is_none() || types(schema).any(fits)
}

pub fn misfit(value: &Json, schema: &Json) -> Option<Diagnostic> {
    if !has_type(value, schema) {
        return Some(wrong_type(value, schema));
    }
    if let (Some(choices), Some(given)) = (schema["enum"].as_array(), value.as_str())
        && !choices.contains(value)
    {
        return Some(unknown_choice(given, choices.iter().filter_map(Json::as_str).collect()));
    }
    if is_path(schema) && value.as_str().is_some_and(|path| path.starts_with("~/")) {
        let problem = Diagnostic::error("bad-path", "only a shell takes `~` for the home folder");
        return Some(problem.help("Write the folder out, or start from the pipeline's own."));
    }
    // Unlike `as_f64`, this has a value for a number of any size.
    let number: f64 = value.as_number()?.to_string().parse().ok()?;
    let least = schema["minimum"].as_f64().filter(|least| number < *least).map(|least| format!("at least {least}"));
    let most = schema["maximum"].as_f64().filter(|most| number > *most).map(|most| format!("at most {most}"));
    least.or(most).map(|bound| Diagnostic::error("out-of-range", format!("this must be {bound}, not {value}")))
}

fn wrong_type(value: &Json, schema: &Json) -> Diagnostic {
    let wanted = types(schema).map(described).collect::<Vec<_>>().join(" or ");
    let takes = |sample: Json| has_type(&sample, schema);
    // Misplaced settings often hold a credential, as when `auth` is just the token.
    let is_private = matches!(schema["x-editor"].as_str(), Some("secret" | "sql-url")) || takes(json!({}));
    let given = match value {
        Json::Array(items) if !items.is_empty() => "a list".into(),
        Json::Object(members) if !members.is_empty() => "an object".into(),
        Json::String(_) if is_private => "text".into(),
        Json::Number(_) if is_private => "a number".into(),
        _ => excerpt(&value.to_string()),
    };
    let required: Vec<&str> = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str).collect();
    let help = match value {
        _ if !required.is_empty() => Some(format!("It needs `{}`.", required.join("` and `"))),
        Json::String(_) if takes(json!([])) && has_type(value, &schema["items"]) => Some("Put it in brackets.".into()),
        Json::String(text) if serde_json::from_str(text).is_ok_and(takes) => Some("Leave out the quotes.".into()),
        Json::Number(_) | Json::Bool(_) if takes(json!("")) && schema.get("enum").is_none() => {
            Some("Put it in quotes.".into())
        }
        Json::Object(_) if schema["x-editor"] == "template" => {
            Some(r#"Put it in quotes, and write each quote inside as `\"`."#.into())
        }
        _ => None,
    };
    Diagnostic { help, ..Diagnostic::error("wrong-type", format!("this must be {wanted}, not {given}")) }
}

fn described(type_name: &str) -> &'static str {
    match type_name {
        "string" => "text",
        "integer" => "a whole number",
        "number" => "a number",
        "boolean" => "true or false",
        "array" => "a list",
        "object" => "an object",
        _ => "null",
    }
}

fn is_path(schema: &Json) -> bool {
    matches!(schema["x-editor"].as_str(), Some("file" | "input-file" | "output-file"))
}

/// The nearest choice may mean the opposite, as `stop` does for `skip`, so the others are named too.
fn unknown_choice(given: &str, mut choices: Vec<&str>) -> Diagnostic {
    let mut problem = Diagnostic::unknown("unknown-choice", "choice", given, choices.iter().copied());
    if let (Some(near), Some(help), [_, _, ..]) = (&problem.suggestion, &mut problem.help, &choices[..]) {
        choices.retain(|choice| *choice != near.as_str());
        help.push_str(&format!(" Or else `{}`.", choices.join("`, `")));
    }
    problem
}
