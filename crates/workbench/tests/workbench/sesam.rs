//! Importing Sesam's systems, pipes and transforms.

use std::sync::Arc;

use pipewright_record::Severity;
use pipewright_workbench::{Draft, EnvironmentSecrets, NamedText, PreviewOptions, RunOptions, Workbench};
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

fn workbench() -> Workbench {
    Workbench::new(Arc::new(EnvironmentSecrets))
}

/// The pipeline, and its notes as one text.
fn imported(configs: &[Json]) -> (Json, String) {
    let named = |config: &Json| NamedText { name: "config.json".into(), text: config.to_string() };
    let translated = workbench().import(&configs.iter().map(named).collect::<Vec<_>>()).unwrap();
    (serde_json::from_str(&translated.text).unwrap(), translated.notes.join("\n"))
}

fn errors(pipeline: &Json) -> Vec<String> {
    let problems = workbench().check(&Draft { text: pipeline.to_string(), ..Draft::default() }).problems;
    problems.into_iter().filter(|problem| problem.severity == Severity::Error).map(|problem| problem.message).collect()
}

#[test]
fn a_system_becomes_a_connection_that_its_transform_uses() {
    let system = json!({"_id": "{{@ system @}}", "type": "system:rest", "url_pattern": "https://crm.example.com/v2/%s?lang=en",
        "verify_ssl": false, "read_timeout": 30, "jwt_token": "$SECRET(crm-token)",
        "headers": {"Accept": "text/plain", "X-Tenant": "$ENV(tenant)"},
        "operations": {"{{@ kind @}}-blank": {"method": "GET", "url": "{{@ kind @}}/new?a=1", "headers": {"accept": "*/*"}, "page_size": 5}}});
    let transform = json!({"type": "template", "template": "transform-defaults-rest", "trace": true,
        "properties": {"rest_system": "{{@ system @}}", "primary_key": "id", "operation": "{{@ kind @}}-blank"}});
    let (pipeline, notes) = imported(&[
        transform,
        json!({"type": "rest", "system": "{{@ system @}}", "operation": "{{@ kind @}}-blank"}),
        system,
    ]);
    let blank = json!({"method": "GET", "url": "${kind}/new?a=1&lang=en", "headers": {"X-Tenant": "${tenant}", "accept": "*/*"}});
    assert_eq!(
        pipeline["connections"]["system"],
        json!({"type": "http", "base_url": "https://crm.example.com/v2/", "timeout": 30,
            "auth": {"type": "bearer", "token": "${secret:CRM_TOKEN}"}, "operations": {"${kind}-blank": blank}})
    );
    for named in ["`verify_ssl`", "`page_size`", "`trace`", "`tenant`", "`kind`", "`CRM_TOKEN`"] {
        assert!(notes.contains(named), "{named} is not in: {notes}");
    }
    assert_eq!(errors(&pipeline), [""; 0]);
}

#[test]
fn nothing_is_sent_until_each_placeholder_has_a_value() {
    let endpoint = Endpoint::start(|_| Reply::With(200, String::new(), "{}".into()));
    let (pipeline, _) = imported(&[
        json!({"_id": "crm", "type": "system:rest", "url_pattern": format!("{}/%s", endpoint.url),
            "operations": {"ask": {"method": "GET", "url": "$ENV(tenant)/{{@ kind @}}"}}}),
        json!({"_id": "asking", "source": {"type": "embedded", "entities": [{"_id": "1"}]},
            "transform": {"type": "rest", "system": "crm", "operation": "ask"}}),
    ]);
    let mut bench = Bench::new(json!([]), pipeline);
    bench.draft.params.insert("output".into(), bench.folder.path().join("out.jsonl").display().to_string());
    let refusal = |bench: &Bench| bench.run(&RunOptions::default()).failure.map(|failure| failure.reason);
    assert_eq!(refusal(&bench).unwrap(), "the parameters `tenant`, `kind` have no value yet");
    bench.draft.params.insert("tenant".into(), "north".into());
    assert_eq!(refusal(&bench).unwrap(), "the parameter `kind` has no value yet");
    assert!(bench.preview(PreviewOptions::default()).steps[0].failure.is_some());
    bench.draft.params.insert("kind".into(), "deals".into());
    assert_eq!((refusal(&bench), endpoint.lines()), (None, vec!["GET /north/deals".to_string()]));
}

#[test]
fn no_written_credential_reaches_the_file_or_the_notes() {
    let get = |more: Json| json!({"method": "POST", "url": "a?page=2&access_token=hush1", "payload": more});
    let (pipeline, notes) = imported(&[
        json!({"_id": "one", "type": "system:rest", "url_pattern": "https://ada:hush2@one.example.com/%s?api_key=hush3",
            "headers": {"Authorization": "Bearer hush4", "X-Client": "hush5aaaaaaaaaaaaaaaaaaaa1"}, "proxies": {"https": "hush6"},
            "operations": {"a": get(json!({"login": {"password": "hush7"}})), "b": get(json!("{\"clientSecret\": \"hush8\"}"))}}),
        json!({"_id": "two", "type": "system:rest", "url_pattern": "https://two.example.com/%s", "oauth2": {"client_id": "app",
            "client_secret": "hush9", "refresh_token": "$SECRET(again)", "access_token": "hush10", "token_url": "https://two.example.com/t"}}),
        json!({"_id": "three", "type": "system:rest", "url_pattern": "https://three.example.com/%s", "username": "hush11", "password": "X"}),
        json!({"type": "dtl", "rules": {"default": [["add", "password", "hush12"], ["add", "token", "_S.token"], ["add", "price", "${x}"]]}}),
    ]);
    assert!(!format!("{pipeline}{notes}").contains("hush"), "{pipeline:#}\n{notes}");
    let one = &pipeline["connections"]["one"];
    assert_eq!(one["auth"], json!({"type": "basic", "username": "ada", "password": "${secret:ONE_PASSWORD}"}));
    assert_eq!(one["operations"]["a"]["headers"]["Authorization"], "Bearer ${secret:ONE_AUTHORIZATION}");
    assert_eq!(
        one["operations"]["b"]["url"],
        "a?page=2&access_token=${secret:ONE_ACCESS_TOKEN}&api_key=${secret:ONE_API_KEY}"
    );
    assert_eq!(pipeline["connections"]["two"]["auth"]["refresh_token"], "${secret:TWO_AGAIN}");
    let rule = &pipeline["steps"][1]["rules"]["default"];
    assert_eq!([&rule[1][2], &rule[2][2]], ["_S.token", "$${x}"]);
}

#[test]
fn pipes_are_wired_by_their_datasets_and_what_is_lost_is_named() {
    let copy = json!({"type": "dtl", "rules": {"default": [["copy", "*"]]}});
    let (pipeline, notes) = imported(&[json!([
        {"_id": "late", "type": "pipe", "source": {"type": "dataset", "dataset": "early", "subset": ["eq", "_S.a", 1]}, "sink": {"type": "sql"}, "pump": {},
         "transform": {"type": "chained", "transforms": [copy, {"type": "xml"}]}},
        {"_id": "early", "source": {"type": "embedded", "entities": [{"_id": "1"}]}, "transform": copy, "namespaced_identifiers": true},
        {"_id": "db", "type": "system:mssql"}, {"what": "else"}
    ])]);
    let wired = |step: &Json| format!("{}<{}", step["id"].as_str().unwrap(), step["from"].as_str().unwrap_or_default());
    let steps = pipeline["steps"].as_array().unwrap();
    assert_eq!(
        steps.iter().map(wired).collect::<Vec<_>>(),
        ["read<", "dtl<read", "dtl_2<dtl", "dtl_3<dtl_2", "xml<dtl_3", "write<xml"]
    );
    assert_eq!(steps[1]["namespaces"], json!({"identity": "early", "property": "early"}));
    assert_eq!(steps[2]["rules"]["default"][0], json!(["filter", ["eq", "_S.a", 1]]));
    assert_eq!(steps[4]["rules"]["default"][0][0], "fail!");
    for named in ["`sql` sink", "`pump`", "`xml` transform", "`system:mssql`", "what in config.json"] {
        assert!(notes.contains(named), "{named} is not in: {notes}");
    }
    assert_eq!(errors(&pipeline), [""; 0]);
}

#[test]
fn each_published_config_passes_the_check_once_it_has_a_connection() {
    let Ok(folder) = std::env::var("PIPEWRIGHT_PUBLIC_DATA") else { return };
    let paths: Vec<_> =
        std::fs::read_dir(format!("{folder}/sesam")).unwrap().map(|entry| entry.unwrap().path()).collect();
    let configs: Vec<_> = paths.iter().filter(|path| path.extension().is_some_and(|it| it == "json")).collect();
    assert!(configs.len() > 20);
    for path in configs {
        let config: Json = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let properties = config["properties"].as_object().unwrap().iter();
        let named = properties.filter(|(key, _)| key.starts_with("operation")).filter_map(|(_, name)| name.as_str());
        let operations: serde_json::Map<_, _> =
            named.map(|name| (name.into(), json!({"method": "GET", "url": "a"}))).collect();
        let system = json!({"_id": "{{@ system @}}", "type": "system:rest", "url_pattern": "https://api.example.com/%s", "operations": operations});
        assert_eq!(errors(&imported(&[config, system]).0), [""; 0], "{}", path.display());
    }
}
