//! The reference pages, written from the catalogue.

use pipewright_workbench::*;
use serde_json::Value as Json;

const GENERATED: &str = "<!-- Made from the source by `make generate`. -->";

pub fn steps(catalogue: &Catalogue) -> String {
    let mut page = format!("{GENERATED}\n\n# Steps and connections\n\nEvery example here is run as a test.\n\n");
    page += "Every step has these settings, beside `id`, `type` and `from` ([the pipeline file](pipeline.md)).\n";
    page += &settings(&catalogue.common);
    for step in &catalogue.steps {
        page += &format!("\n## `{}`: {}\n\n{}\n", step.type_name, step.title, step.summary);
        if !step.ports.is_empty() {
            page += &format!("\nPorts beyond the main one and `errors`: `{}`.\n", step.ports.join("`, `"));
        }
        page += &settings(&step.schema);
        let example: Json = serde_json::from_str(step.example.settings).unwrap();
        page += &format!("\n```json\n{example}\n```\n");
        for (label, text) in [("In", step.example.input), ("Out", step.example.output)] {
            if !text.is_empty() {
                page += &format!("\n{label}:\n\n```text\n{}\n```\n", text.trim_end());
            }
        }
    }
    for connection in &catalogue.connections {
        page += &format!("\n## Connection `{}`\n\n{}\n", connection.type_name, connection.summary);
        page += &settings(&connection.schema);
    }
    page
}

pub fn functions(catalogue: &Catalogue) -> String {
    let mut page = format!("{GENERATED}\n\n# Functions\n\n");
    page += "[Formulas](formulas.md), rules and [scripts](scripts.md) share these. Every example is run as a test.\n";
    for group in catalogue.functions.chunk_by(|one, other| one.group == other.group) {
        page +=
            &format!("\n## {}\n\n| Function | What it does | Example | Result |\n|---|---|---|---|\n", group[0].group);
        for function in group {
            let [signature, example, result] =
                [&*function.signature, function.example, function.result].map(|text| format!("`` {text} ``"));
            page += &row(&[signature, function.summary.to_string(), example, result]);
        }
    }
    page
}

pub fn dtl(catalogue: &Catalogue) -> String {
    let mut page = format!("{GENERATED}\n\n# DTL statements and functions\n\n");
    page += "For [DTL rules](dtl.md). `?` marks an optional argument and `…` one that repeats. Each example with a \
             result is run as a test, on the source `{\"id\": 7, \"name\": \"Ada\"}`; a statement's result is the list of \
             records that come out.\n";
    for group in catalogue.dtl.chunk_by(|one, other| one.group == other.group) {
        page += &format!("\n## {}\n\n| Call | What it does | Example | Result |\n|---|---|---|---|\n", group[0].group);
        for function in group {
            let code = |text: &str| if text.is_empty() { String::new() } else { format!("`` {text} ``") };
            let [signature, example, result] = [&*function.signature, function.example, function.result].map(code);
            page += &row(&[signature, function.summary.to_string(), example, result]);
        }
    }
    page
}

fn row(cells: &[String]) -> String {
    let cell = |text: &String| {
        let plain =
            text.strip_prefix("`` ").and_then(|code| code.strip_suffix(" ``")).filter(|code| !code.contains('`'));
        plain.map_or_else(|| text.clone(), |code| format!("`{code}`")).replace('|', "\\|").replace('\n', " ")
    };
    format!("| {} |\n", cells.iter().map(cell).collect::<Vec<_>>().join(" | "))
}

fn settings(schema: &Json) -> String {
    let mut rows = String::new();
    setting_rows(schema, "", &mut Vec::new(), &mut rows);
    if rows.is_empty() { rows } else { format!("\n| Setting | Default | Meaning |\n|---|---|---|\n{rows}") }
}

/// `described` holds the nested objects that have their rows already, and under which name.
fn setting_rows<'s>(schema: &'s Json, above: &str, described: &mut Vec<(&'s Json, String)>, rows: &mut String) {
    for (key, setting) in schema["properties"].as_object().into_iter().flatten() {
        let name = format!("{above}{key}");
        let is_required = schema["required"].as_array().is_some_and(|required| required.contains(&key.as_str().into()));
        let default = match setting.get("const").or(setting.get("default")) {
            Some(value) => format!("`{value}`"),
            None => (if is_required { "required" } else { "" }).into(),
        };
        let described_by = if setting.get("const").is_some() { schema } else { setting };
        let mut meaning = described_by["description"].as_str().unwrap_or_default().to_string();
        for choice in setting["enum"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            meaning += &match setting["x-choices"][choice].as_str() {
                Some(help) => format!(" `{choice}`: {help}"),
                None => format!(" `{choice}`."),
            };
        }
        let same = described.iter().find(|(other, _)| **other == setting["properties"]);
        meaning.extend(same.map(|(_, other)| format!(" Its settings are those of `{other}`.")));
        *rows += &row(&[format!("`{name}`"), default, meaning]);
        if same.is_none() {
            described.extend(setting.get("properties").map(|properties| (properties, name.clone())));
            nested_rows(setting, &name, described, rows);
        }
    }
}

fn nested_rows<'s>(setting: &'s Json, name: &str, described: &mut Vec<(&'s Json, String)>, rows: &mut String) {
    setting_rows(setting, &format!("{name}."), described, rows);
    for variant in setting["oneOf"].as_array().into_iter().flatten() {
        setting_rows(variant, &format!("{name}."), described, rows);
    }
    if let Some(items) = setting.get("items") {
        nested_rows(items, &format!("{name}[]"), described, rows);
    }
}
