//! GraphChain pipelines in and out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::harness::Bench;

const INPUT: &str = r#"{"Name":"ada","Home":{"Zip":"0150"},"pin":1,"kg":40,"ref":9007199254740993}
{"Name":"bo","kg":0}
{"Name":"cy","kg":1.50}
"#;
const OUTPUT: &str = r#"{"name":"ADA","post":{"${zip}":"0150"},"kg":40,"ref":9007199254740993,"place":1,"freight":"pallet","fee":80,"issues":["heavy"]}
{"name":"CY","kg":1.50,"place":3,"issues":[]}
"#;

fn objects() -> Vec<Json> {
    let script = "var count = 0;\nfunction shout(t) { return `${t}`.toUpperCase() }\n\
                  function convert(d) { loud = shout(d.name); d.name = loud; d.place = ++count; delete d.Home; return d }";
    let rule = |id: &str, when: &str, then: &str| {
        let (when, then) = (STANDARD.encode(when), STANDARD.encode(then));
        json!({"id": id, "name": "vet", "importSet": ["java.util.Map"], "whenBase64": when, "thenBase64": then})
    };
    vec![
        json!({"id": "p", "name": "Parcels", "stepIds": ["m", "J", "r"]}),
        json!({"id": "m", "type": "FIELD_MAPPING", "map": {"Name": "name", "Home.Zip": "post.${zip}", "pin": null}}),
        json!({"id": "j", "name": "Number them", "jsBase64": STANDARD.encode(script), "funcName": "convert"}),
        json!({"id": "r", "name": "Write", "type": "RULES", "ruleIds": ["fee", "heavy", "none"]}),
        rule("fee", r#"$r : Map(this["freight"] == "pallet")"#, r#"$r.put("fee", $r.get("kg") * 2); // per kilo"#),
        rule(
            "heavy",
            r#"when $r : Map(this["kg"] > 30, this["freight"] == null)"#,
            r#"$r.put("freight", "pallet"); tag("heavy"); update($r);"#,
        ),
        rule("none", r#"Map(this["kg"] <= 0)"#, r#"reject("no weight");"#),
    ]
}

fn import(texts: impl IntoIterator<Item = String>) -> Result<Translated, Untranslatable> {
    let files: Vec<_> = texts.into_iter().map(|text| NamedText { name: "chain.json".into(), text }).collect();
    Bench::new(json!([]), json!({})).workbench.import(&files)
}

/// Runs an imported pipeline, and gives its output and its export.
fn run_and_export(imported: Translated) -> (String, Translated) {
    let mut bench = Bench::new(json!([]), json!({}));
    bench.draft.text = imported.text;
    let exported = bench.workbench.export_to(&bench.draft, ExportTarget::Graphchain).unwrap();
    bench.write("in", INPUT);
    for (param, file) in [("input", "in"), ("output", "out")] {
        bench.draft.params.insert(param.into(), bench.folder.path().join(file).display().to_string());
    }
    let report = bench.run(&RunOptions::default());
    (bench.read("out").unwrap_or_else(|| panic!("{report:?}")), exported)
}

#[test]
fn all_three_kinds_of_step_survive_the_round_trip() {
    let (first, exported) = run_and_export(import(objects().iter().rev().map(Json::to_string)).unwrap());
    let (second, again) = run_and_export(import([exported.text.clone()]).unwrap());
    assert_eq!((first.as_str(), second.as_str()), (OUTPUT, OUTPUT));
    assert_eq!(exported.text, again.text);
}

#[test]
fn an_import_names_everything_that_is_missing_or_broken() {
    let mut objects = objects();
    objects[1]["map"] = json!({"a": 1});
    objects[2]["jsBase64"] = "not base 64!".into();
    objects.pop();
    let reasons = import([json!({"content": objects}).to_string()]).unwrap_err().reasons;
    let expected = [
        "in the step `m` (chain.json), `map` must lead from paths to paths or null",
        "in the step `Number them` (chain.json), `jsBase64` is not Base64",
        "the step `Write` (chain.json) has `none` in `ruleIds`, but no file has that id",
    ];
    assert_eq!(reasons, expected);
    assert!(import(["{".into()]).unwrap_err().reasons[0].starts_with("chain.json is not JSON"));
    assert!(import(["[]".into()]).unwrap_err().reasons[0].contains("`stepIds`"));
}

#[test]
fn an_export_names_every_step_that_cannot_be_expressed() {
    let own =
        "// round(1)\nconst trim = (t) => t; function xform(r, len) { return {a: Math.round(1), b: trim(len())} }";
    let steps = json!([
        {"id": "in", "type": "read_file", "path": "absent.jsonl"},
        {"id": "own", "type": "script", "code": own},
        {"id": "keep", "type": "filter", "where": "true"},
        {"id": "rhai", "type": "script", "language": "rhai", "code": "fn xform(r) { r }"},
        {"id": "library", "type": "script", "code": "const xform = (r) => ({n: round(r.n, 2)})"},
        {"id": "params", "type": "script", "code": "const xform = (r) => ({n: params.n})"},
        {"id": "lists", "type": "map_fields", "map": {"a[].b": "a[].c"}},
        {"id": "formulas", "type": "rules", "rules": []},
        {"id": "looping", "type": "rules", "drl": "rule a no-loop when $r : Map() then update($r); end"},
        {"id": "branch", "type": "map_fields", "from": "own", "map": {"a": "b"}},
    ]);
    let bench = Bench::new(steps, json!({"params": {"n": 1}}));
    let reasons = bench.workbench.export_to(&bench.draft, ExportTarget::Graphchain).unwrap_err().reasons;
    let named: Vec<&str> = reasons.iter().filter_map(|reason| reason.split('`').nth(1)).collect();
    assert_eq!(named, ["keep", "rhai", "library", "params", "lists", "formulas", "looping", "branch"], "{reasons:#?}");
}

#[test]
fn salience_becomes_the_order_of_the_exported_rules() {
    let steps = json!([{"type": "inline", "records": [{}]}, {"type": "rules", "file": "${set}.drl"}]);
    let bench = Bench::new(steps, json!({"params": {"set": "vet"}}));
    bench.write("vet.drl", "rule b when then end rule c enabled false when then end rule a salience 1 when then end");
    let exported = bench.workbench.export_to(&bench.draft, ExportTarget::Graphchain).unwrap();
    let json: Json = serde_json::from_str(&exported.text).unwrap();
    let rules = json["rules"].as_array().unwrap();
    assert_eq!(rules.iter().map(|rule| &rule["name"]).collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(json["steps"][0]["ruleIds"], json!([rules[0]["id"], rules[1]["id"]]));
}
