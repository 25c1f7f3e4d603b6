//! Formulas as a step uses them: parsed, checked and evaluated.

mod checking;
mod comparisons;
mod evaluation;
mod library;
mod robustness;

use pipewright_formula::{Formula, Params};
use pipewright_record::{Arena, Fault, Origin, Row, Value, json};

const RECORD: &str = r#"{
    "qty": 11, "price": 249.77, "zero": 0, "none": null, "code": "10", "name": "Ada", "First name": "Bo", "größe": 2,
    "long": 123456789012345678901234567890123456789012, "small": 1e-3, "tags": ["a", "b"], "at": [1, 0],
    "home": {"city": "Oslo", "default": true}, "x": {"y": 1}, "x.y": 2, "grid": [[1, 2], [{"n": 3}]]
}"#;

fn params() -> Params {
    serde_json::from_str(r#"{"region": "north", "rate": 0.25, "zones": {"Oslo": 1}, "two words": [7]}"#).unwrap()
}

/// What the formula gives for [`RECORD`], as JSON.
fn evaluate(text: &str) -> Result<String, Fault> {
    let formula = Formula::parse(text).map_err(|problem| Fault::new(problem.message))?;
    let (arena, evaluator) = (Arena::default(), formula.evaluator(&params()));
    let Ok(Value::Record(record)) = json::parse(RECORD, &arena) else { panic!("the record is not one") };
    let origin = Origin { environment: "Test", ..Origin::default() };
    evaluator.eval(&Row { record: *record, id: 7, origin: &origin }, &arena).map(|value| value.to_string())
}

#[track_caller]
fn gives(cases: &[(&str, &str)]) {
    let wrong = cases.iter().map(|(text, wanted)| (text, wanted, evaluate(text)));
    let wrong: Vec<_> = wrong.filter(|(_, wanted, got)| got.as_deref() != Ok(**wanted)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn fails(cases: &[(&str, &str)]) {
    let said = |fault: Fault| format!("{fault} {}", fault.resolution.as_deref().unwrap_or_default());
    let wrong = cases.iter().map(|(text, words)| (text, words, evaluate(text).map_err(said)));
    let wrong: Vec<_> =
        wrong.filter(|(_, words, got)| !got.as_ref().is_err_and(|said| said.contains(**words))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
