use pipewright_formula::Formula;
use pipewright_record::{Diagnostic, Fields, Kind};

use crate::params;

fn table() -> Fields {
    let kinds = [Kind::Text, Kind::Number, Kind::Text, Kind::Date, Kind::Text];
    Fields::table(["status", "qty", "First name", "ordered", "default"].into_iter().zip(kinds))
}

fn problems(text: &str) -> Vec<Diagnostic> {
    Formula::parse(text).map_or_else(|problem| vec![problem], |formula| formula.check(&table(), &params()).diagnostics)
}

#[test]
fn every_problem_is_reported_with_its_place_and_a_fix() {
    let text = "statsu + first_name + lower(status) + params.regoin + left(status) + (status > 5) + qty.trim()";
    let found = problems(text);
    let found: Vec<_> =
        found.iter().map(|it| (it.code, &text[it.range.clone().unwrap()], it.suggestion.as_deref())).collect();
    assert_eq!(
        found,
        [
            ("unknown-field", "statsu", Some("status")),
            ("unknown-field", "first_name", Some(r#"record["First name"]"#)),
            ("unknown-function", "lower", Some("to_lower")),
            ("unknown-parameter", "params.regoin", Some("params.region")),
            ("argument-count", "left", None),
            ("wrong-type", "status > 5", None),
            ("wrong-type", "qty", None),
        ]
    );
}

#[test]
fn slips_from_other_languages_are_explained() {
    let cases = [
        ("default == \"x\"", "default", r#"record["default"]"#),
        ("in > 3", "in", r#"record["in"]"#),
        ("qty = 1", "=", "`==`"),
        ("qty > 1 AND qty < 5", "AND", "`&&`"),
        ("qty <> 1", ">", "`!=`"),
        ("qty ^ 2", "^", "`**`"),
        ("status == 'paid'", "'paid'", "double quotes"),
        ("status == paid", "paid", "double quotes: `\"paid\"`"),
        ("{{qty}} > 1", "{{qty}}", "no braces"),
        ("First name", "name", r#"record["First name"]"#),
        ("$recordId", "$", r#"record["$recordId"]"#),
        ("status == \"paid", "\"paid", "closing quote"),
        ("matches(status, \"(\")", "\"(\"", "regular expression"),
        ("ordered > \"31/03/2026\"", "ordered > \"31/03/2026\"", "%d/%m/%Y"),
        ("status in [1, 2]", "status in [1, 2]", "to_number(status)"),
    ];
    let found = cases.iter().map(|(text, place, words)| (text, place, words, problems(text).pop().expect(text)));
    let wrong: Vec<_> = found
        .filter(|(text, place, words, problem)| {
            let said = format!("{} {}", problem.message, problem.help.as_deref().unwrap_or_default());
            &text[problem.range.clone().unwrap()] != **place || !said.contains(**words)
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_kind_of_the_result_is_worked_out() {
    for (text, kind) in [
        ("qty * 2.5", Kind::Number),
        ("status + \"!\"", Kind::Text),
        ("ordered + 30", Kind::Date),
        ("ordered - ordered", Kind::Number),
        ("ordered > status", Kind::Boolean),
        ("if qty > 1 { status }", Kind::Text),
        ("qty ?? status", Kind::Any),
        ("#{n: qty}", Kind::Record),
    ] {
        let checked = Formula::parse(text).unwrap().check(&table(), &params());
        assert_eq!((checked.result.sure_kind(), checked.diagnostics), (kind, vec![]), "{text}");
    }
}

#[test]
fn a_condition_must_be_true_or_false() {
    let checked = Formula::parse("qty").unwrap().check_condition(&table(), &params());
    assert_eq!(checked.diagnostics[0].message, "`qty` is a number, but a condition must be true or false");
}
