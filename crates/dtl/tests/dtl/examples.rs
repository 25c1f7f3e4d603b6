//! Each function's own example, and those that Sesam publishes.

use pipewright_record::{Arena, json};
use serde_json::Value as Json;

use crate::on;

#[test]
fn each_example_gives_its_result() {
    let (ada, mut wrong) = (on(r#"{"id": 7, "name": "Ada"}"#), Vec::new());
    for function in pipewright_dtl::functions().iter().filter(|function| !function.result.is_empty()) {
        let got = if function.is_statement { ada.statements(function.example) } else { ada.value(function.example) };
        if got != function.result {
            wrong.push(format!("{} gives {got}, not {}", function.example, function.result));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_function_panics_on_values_of_any_type() {
    const ODD: [&str; 8] = [
        "null",
        "-9223372036854775808",
        "1e400",
        r#""é""#,
        r#""""#,
        r#"["list", [], 0]"#,
        r#"{"": 1}"#,
        r#""~t9999-12-30""#,
    ];
    for function in pipewright_dtl::functions().iter().filter(|function| !function.is_statement) {
        for count in 0..=function.parameters.len() {
            for (one, other) in ODD.iter().flat_map(|one| ODD.map(|other| (*one, other))) {
                let arguments: String =
                    (0..count).map(|place| format!(", {}", [one, other][usize::from(place + 1 == count)])).collect();
                let got = on("{}").value(&format!(r#"["{}"{arguments}]"#, function.name));
                assert!(
                    got.starts_with("rules.") || serde_json::from_str::<Json>(&got).is_ok(),
                    "{}: {got}",
                    function.name
                );
            }
        }
    }
}

#[test]
fn the_published_examples_give_their_results() {
    let Ok(folder) = std::env::var("PIPEWRIGHT_PUBLIC_DATA") else { return };
    let (lines, arena) =
        (std::fs::read_to_string(format!("{folder}/sesam/dtl-examples.jsonl")).unwrap(), Arena::default());
    let mut wrong = Vec::new();
    for example in lines.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()) {
        let got = arena.text(&on("{}").value(&example["expr"].to_string()));
        let expected = json::from_config(&example["expected"], &arena);
        if !json::parse(got, &arena).is_ok_and(|got| pipewright_formula::compare::same(got, expected)) {
            wrong.push(format!("{example} gives {got}"));
        }
    }
    assert!(lines.lines().count() > 100 && wrong.is_empty(), "{}", wrong.join("\n"));
}
