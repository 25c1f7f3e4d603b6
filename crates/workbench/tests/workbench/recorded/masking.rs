//! Personal fields in pipeline tests.

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use super::{reusing, run_tests, save_test};
use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

const PEOPLE: &str = "who,name,reach,born,note,qty
1,Åslaug Quill,A.Quill@Fjord.example,1980-03-24,Ring Åslaug before noon,1
2,Tobiah Wren,twren@heath.example,1975-12-31,Brother of åslaug quill,2
";

fn people(api: &Endpoint, url: &str) -> Bench {
    let steps = json!([
        {"id": "cards", "type": "read_file", "path": "cards.csv"},
        {"id": "read", "type": "read_file", "path": "in.csv", "columns": {"born": "date", "qty": "integer"}},
        {"type": "compute", "set": {"login": "to_lower(reach)", "mark": "sha256(reach)"}},
        {"type": "http_request", "connection": "api", "url": url},
        {"type": "join", "with": "cards", "on": {"who": "holder"}, "kind": "inner"},
    ]);
    let bench = reusing(Bench::new(steps, api.as_connection(json!({}))));
    bench.write("in.csv", PEOPLE);
    bench.write("cards.csv", "holder,level\n2,gold\n1,tin\n");
    bench
}

fn directory() -> Endpoint {
    Endpoint::start(|request| {
        let phone = if request.line.contains("quill") { "+47 55 01 92 83" } else { "+44 113 496 0721" };
        Reply::With(200, String::new(), json!({"self": request.line, "home": {"line": phone}}).to_string())
    })
}

#[test]
fn fields_are_suggested_by_name_and_by_look() {
    let bench = people(&directory(), "/people/{{who}}");
    let offer = bench.workbench.offer_test(&bench.draft, 50, &Cancel::default()).unwrap();
    let suspects: Vec<_> = offer.fields.iter().filter_map(|it| Some((&*it.name, it.suspicion.as_deref()?))).collect();
    let wanted = [
        ("name", "by its name"),
        ("reach", "has e-mail addresses"),
        ("born", "by its name"),
        ("line", "has phone numbers"),
    ];
    assert_eq!((suspects, offer.records, offer.answers), (wanted.into(), 4, 2));
}

#[test]
fn no_original_remains_and_lookups_and_joins_still_match() {
    let api = directory();
    let bench = people(&api, "/people/{{who}}?mail={{login}}&name={{name}}&page=1");
    // Pseudonyms are random, so one lucky choice must not pass.
    for _ in 0..5 {
        let text = save_test(&bench, &["who", "name", "reach", "born", "line"]).unwrap();
        for original in
            ["slaug", "quill", "fjord", "tobiah", "wren", "heath", "1980-03-24", "1975-12-31", "01 92 83", "496 0721"]
        {
            assert!(!text.to_lowercase().contains(original), "{original} in {text}");
        }
        let test: Json = serde_json::from_str(&text).unwrap();
        let (input, output) = (&test["input"]["read"]["records"][0], &test["expect"]["out"]["records"]);
        assert_eq!((&output[0]["level"], &output[1]["level"]), (&json!("tin"), &json!("gold")), "{text}");
        assert_eq!(output[0]["login"], input["reach"].as_str().unwrap().to_lowercase());
        assert!(input["who"] != "1" && input["born"]["$date"].is_string(), "{text}");
        assert!(input["note"].as_str().unwrap().ends_with("before noon"), "{text}");
        assert_eq!((test["answers"].as_array().unwrap().len(), run_tests(&bench)[0].status), (2, TestStatus::Passed));
    }
}

#[test]
fn a_test_that_masking_would_break_is_not_saved() {
    let bench = people(&directory(), "/avatars/{{mark}}");
    assert!(save_test(&bench, &["reach"]).unwrap_err().reason.contains("with these fields masked"));
    assert_eq!(save_test(&bench, &["nmae"]).unwrap_err().resolution.as_deref(), Some("Did you mean `name`?"));
    assert!(!bench.folder.path().join("p.tests").exists());
}

#[test]
fn a_record_that_could_not_be_read_is_masked_whole() {
    let steps = json!([
        {"type": "read_file", "path": "in.jsonl", "on_error": "route"},
        {"type": "select_fields", "from": "s1.errors", "fields": ["reason", "original"]},
    ]);
    let bench = reusing(Bench::new(steps, json!({})));
    bench.write("in.jsonl", "{\"name\": \"Wren\"}\n{\"name\": \"Quentin Thorn\"\n");
    let text = save_test(&bench, &["name"]).unwrap();
    assert!(text.contains("unreadable") && !text.contains("Quentin") && !text.contains("Thorn"), "{text}");
}

#[test]
fn the_parts_of_a_name_and_the_text_of_an_element_are_suggested() {
    let record = json!({"name": {"given": "Ada"}, "phone": {"@kind": "home", "$text": "5501"}, "size": {"$text": "L"}});
    let bench = reusing(Bench::new(json!([{"type": "inline", "records": [record]}]), json!({})));
    let fields = bench.workbench.offer_test(&bench.draft, 50, &Cancel::default()).unwrap().fields;
    let suspects: Vec<_> = fields.iter().filter(|it| it.suspicion.is_some()).map(|it| &*it.name).collect();
    assert_eq!(suspects, ["given", "phone"]);
}

#[test]
fn a_personal_field_is_suggested_however_many_others_come_before_it() {
    let mut record: Json = (0..2_001).map(|n| (format!("part_{n}"), json!(n))).collect();
    record["reach"] = "quill@fjord.example".into();
    let bench = reusing(Bench::new(json!([{"type": "inline", "records": [record]}]), json!({})));
    let fields = bench.workbench.offer_test(&bench.draft, 50, &Cancel::default()).unwrap().fields;
    assert_eq!((&*fields[0].name, fields[0].suspicion.is_some()), ("reach", true));
}
