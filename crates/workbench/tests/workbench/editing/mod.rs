//! What the designer's editors ask for.

mod curl;
mod one_record;
mod renames;

use pipewright_workbench::editing::*;
use pipewright_workbench::{Cell, Draft};
use serde_json::{Value as Json, json};

fn sources(fields: &[(&str, &str)]) -> Vec<SourceField> {
    let source = |(path, sample): &(&str, &str)| SourceField {
        path: path.to_string(),
        sample: Some(Cell::Text(sample.to_string())),
    };
    fields.iter().map(source).collect()
}

fn record(id: u64, fields: Json) -> GivenRecord {
    serde_json::from_value(json!({"id": id, "file": "may.csv", "fields": fields})).unwrap()
}

#[test]
fn targets_are_matched_by_name_and_by_value() {
    let sample = r#"{"items": [{"customerId": 1, "quantity": 2, "address": {"city": "x", "line2": ""}, "ref": "K-77", "colour": ""}]}"#;
    let known =
        sources(&[("Cust no", "9"), ("QTY", "1"), ("Town", "Oslo"), ("line1", "a"), ("Part", "K-77"), ("id", "4")]);
    let matches = suggest_matches(sample, &known).unwrap();
    let pairs: Vec<_> = matches.iter().map(|it| (it.path.as_str(), it.source.as_deref())).collect();
    let wanted = [
        ("customerId", Some("Cust no")),
        ("quantity", Some("QTY")),
        ("address.city", Some("Town")),
        ("address.line2", None),
        ("ref", Some("Part")),
        ("colour", None),
    ];
    assert_eq!(pairs, wanted);
    assert!(suggest_matches("{\"a\": ", &known).unwrap_err().contains("line 1 column 6"));
    assert!(suggest_matches("[1]", &known).unwrap_err().contains("no fields"));
}

#[test]
fn a_formula_is_tried_after_those_above_it() {
    let draft =
        Draft { text: json!({"version": 1, "params": {"vat": 0.25}, "steps": []}).to_string(), ..Draft::default() };
    let record = record(7, json!([["price", {"number": "19.90"}], ["day", {"date": "2026-03-31"}]]));
    let earlier = [("price".to_string(), "price * 2".to_string())];
    let tried = |formula| try_formula(&draft, &record, &earlier, formula);
    assert_eq!(tried("price * params.vat"), Ok(Cell::Number { number: "9.9500".into() }));
    assert_eq!(tried("day + 1"), Ok(Cell::Date { date: "2026-04-01".into() }));
    assert_eq!(tried(r#"`${record["$fileName"]} ${record["$recordId"]}`"#), Ok(Cell::Text("may.csv 7".into())));
    assert!(tried("price / 0").unwrap_err().contains("zero"));
}

#[test]
fn a_format_is_known_from_a_path_with_a_parameter() {
    let draft =
        Draft { text: json!({"version": 1, "params": {"in": "a.XLSX"}, "steps": []}).to_string(), ..Draft::default() };
    assert_eq!(format_of_path(&draft, "data/${in}").as_deref(), Some("xlsx"));
    assert_eq!(format_of_path(&draft, "a.ndjson.gz").as_deref(), Some("jsonl"));
    assert_eq!(format_of_path(&draft, "a.dat"), None);
}

#[test]
fn the_formulas_of_results_are_tried_on_a_sample_answer() {
    let answer = r#"{"items": [{"status": 201}, {"status": 422, "error": {"message": "no"}}]}"#;
    let tried = |select, formula| try_results(&Draft::default(), answer, select, formula);
    let failed = tried("items", "status >= 400").unwrap();
    assert_eq!((json!(failed.values), failed.problem), (json!([false, true]), None));
    assert_eq!(Vec::from_iter(failed.fields.iter().map(|it| &*it.path)), ["status", "error", "error.message"]);
    assert_eq!(
        tried("items", "mesage").unwrap().problem.unwrap(),
        "The results in the sample have no field `mesage`. Did you mean `error.message`?"
    );
    assert!(tried("items", "1 / (status - 422)").unwrap().problem.unwrap().starts_with("For result 2"));
    assert!(tried("rows", "status").unwrap_err().contains("nothing at"));
}

#[test]
fn an_unknown_field_is_also_looked_for_inside_records() {
    let records = json!([{"id": 1, "customer": {"name": "Ann", "address": {"city": "Oslo"}}}]);
    let help = |formula: &str| {
        let steps = json!([{"type": "inline", "records": records}, {"type": "compute", "set": {"x": formula}}]);
        let bench = crate::harness::Bench::new(steps, json!({}));
        bench.workbench.check(&bench.draft).problems[0].help.clone().unwrap()
    };
    assert_eq!(help("city"), "Did you mean `customer.address.city`?");
    assert_eq!(help("customer.cty"), "Did you mean `customer.address.city`?");
    assert_eq!(help("customer_name"), "Did you mean `customer.name`?");
    assert_eq!(help("custmer.name"), "Did you mean `customer.name`?");
    assert!(help("zzz").starts_with("Choose from `id`, `customer`, `customer.name`"));
}
