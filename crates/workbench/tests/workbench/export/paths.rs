use super::*;

const SCRIPT: &str = "function xform(record) { return record }";

fn pipeline(export: &Export) -> Json {
    serde_json::from_str(text(export, PIPELINE)).unwrap()
}

fn needed(export: &Export) -> Vec<&str> {
    export.params.iter().filter(|param| param.value.is_none()).map(|param| &*param.name).collect()
}

/// Without the files that every bundle has.
fn carried(export: &Export) -> Vec<&str> {
    let paths = export.files.iter().map(|file| &*file.path);
    paths.filter(|path| !["README.md", "run.sh", "export.json", PIPELINE].contains(path)).collect()
}

fn copying(from: &str, to: &str, top: Json) -> Bench {
    let steps =
        json!([{"id": "read", "type": "read_file", "path": from}, {"id": "write", "type": "write_file", "path": to}]);
    let bench = Bench::new(steps, top);
    bench.write("in/north.csv", "n\n1\n");
    bench
}

#[test]
fn paths_inside_stay_and_small_data_comes_along() {
    let mut bench = copying("./in/north.csv", "out/{{date}}.csv", json!({}));
    bench.write("in/other.csv", "n\n2\n");
    bench.write(".pipewright/pins/a", "pinned");
    let whole = bench.folder.path().join("in/north.csv");
    for text in [bench.draft.text.clone(), bench.draft.text.replace("\"./in/north.csv\"", &json!(whole).to_string())] {
        bench.draft.text = text;
        let export = bundle(&bench).unwrap();
        assert_eq!(pipeline(&export)["params"], json!({"read_path": "in/north.csv", "write_path": "out/{{date}}.csv"}));
        assert_eq!((carried(&export), needed(&export)), (vec!["in/north.csv"], vec![]));
        assert!(export.notes[0].contains("`in/north.csv`"));
    }
}

#[test]
fn other_data_must_be_given() {
    let bench = copying("in/north.csv", "o.csv", json!({}));
    let without = exported(&bench, ExportOptions { without_data: true, ..Default::default() }).unwrap();
    bench.write("in/north.csv", "n\n".repeat(600_000));
    let pattern = bundle(&copying("in/*.csv", "o.csv", json!({}))).unwrap();
    for export in [without, bundle(&bench).unwrap(), pattern] {
        assert_eq!((carried(&export), needed(&export)), (vec![], vec!["read_path"]));
    }
}

#[test]
fn nothing_outside_is_named_and_only_scripts_are_fetched_from_there() {
    let outside = tempfile::tempdir().unwrap();
    let at = |name: &str| outside.path().join(name).to_string_lossy().into_owned();
    for (name, content) in [("in.csv", "n\n1\n"), ("a.js", SCRIPT), ("b.js", SCRIPT)] {
        fs::write(at(name), content).unwrap();
    }
    let steps = json!([
        {"id": "read", "type": "read_file", "path": at("in.csv")},
        {"type": "script", "language": "js", "file": at("a.js")},
        {"type": "script", "language": "js", "file": "${script}"},
        {"id": "write", "type": "write_file", "path": at("${month}.csv")},
    ]);
    let server = format!("postgres://db/crm?sslkey={}", at("my.key"));
    let top = json!({
        "$schema": at("schema.json"),
        "params": {"script": "own.js", "month": "may"},
        "environments": {"Test": {"params": {"script": at("b.js")}, "connections": {"db": {"url": server}}}},
        "connections": {"db": {"type": "sql", "url": format!("sqlite:{}", at("shop.db"))}},
    });
    let bench = Bench::new(steps, top);
    bench.write("own.js", SCRIPT);
    let export = bundle(&bench).unwrap();
    let name = outside.path().file_name().unwrap().to_str().unwrap();
    assert!(export.files.iter().all(|file| !text(&export, &file.path).contains(name)));
    assert_eq!(carried(&export), ["own.js", "parts/1/a.js", "parts/2/b.js"]);
    assert_eq!(needed(&export), ["read_path", "write_folder", "db_database_path"]);
    let pipeline = pipeline(&export);
    assert_eq!(pipeline["steps"][3]["path"], "${write_folder}/${month}.csv");
    assert_eq!(pipeline["environments"]["Test"]["params"], json!({"script": "parts/2/b.js", "db_sslkey_path": null}));

    let bundled = Draft { text: pipeline.to_string(), ..Draft::default() };
    let problems = bench.workbench.check(&bundled).problems;
    assert_eq!(problems.iter().filter(|problem| problem.code == "missing-param").count(), 3);
}

#[test]
fn the_usual_input_stands_in_for_one_that_is_elsewhere() {
    let top = json!({"params": {"input": "in/north.csv"}, "environments": {"Production": {"params": {"input": "/srv/a.csv"}}}});
    let mut bench = copying("${input}", "o.csv", top);
    bench.draft.environment = Environment::Production;
    let export = bundle(&bench).unwrap();
    assert_eq!((carried(&export), needed(&export)), (vec![], vec!["input"]));

    bench.draft.params = [("input".into(), "/data/b.csv".into()), ("write_path".into(), "/data/o.csv".into())].into();
    let export = bundle(&bench).unwrap();
    assert!(needed(&export).is_empty() && text(&export, "run.sh").contains("--param=input=/data/b.csv"));
    bench.draft.params.insert("inptu".into(), "".into());
    assert!(bundle(&bench).unwrap_err().contains("no parameter `inptu`"));
}

#[test]
fn a_parameter_that_is_only_a_word_keeps_its_value() {
    let export = bundle(&copying("in/${depot}.csv", "${depot}.jsonl", json!({"params": {"depot": "north"}}))).unwrap();
    assert_eq!(pipeline(&export)["params"], json!({"depot": "north", "read_folder": "in", "write_folder": "."}));
    assert_eq!(carried(&export), ["in/north.csv"]);
}

#[test]
fn a_carried_file_keeps_its_name_in_the_records() {
    let naming = json!({"type": "compute", "set": {"file": "record[\"$fileName\"]"}});
    let bench = Bench::new(
        json!([{"type": "read_file", "path": "${depot}.csv"}, naming]),
        json!({"params": {"depot": "north"}}),
    );
    bench.write("north.csv", "n\n1\n");
    let (export, out) = (bundle(&bench).unwrap(), bench.folder.path().join("b"));
    export.save(&out, false).unwrap();
    let bundled = Draft { text: text(&export, PIPELINE).into(), folder: Some(out), ..Draft::default() };
    bench.workbench.run(&bundled, &RunOptions::default(), &Cancel::default(), &|_| {});
    assert_eq!(bench.read("b/out.jsonl").unwrap(), "{\"n\":\"1\",\"file\":\"north.csv\"}\n");
}

#[test]
fn a_path_of_this_machine_in_other_text_is_refused() {
    let mut bench = inline(json!({"description": "Reads HERE"}));
    let here = json!(bench.folder.path().canonicalize().unwrap()).to_string();
    bench.draft.text = bench.draft.text.replace("HERE", here.trim_matches('"'));
    assert!(bundle(&bench).unwrap_err().contains("`description` holds a path of this machine"));
}

#[test]
fn a_placeholder_must_be_given_too() {
    let export = bundle(&inline(json!({"params": {"tenant": "<tenant>", "least": 2}}))).unwrap();
    assert_eq!(needed(&export), ["tenant"]);
    assert!(text(&export, "README.md").contains("--param 'tenant=VALUE'"));
}
