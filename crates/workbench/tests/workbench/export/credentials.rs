use super::*;

fn reading(request: Json, top: Json) -> Bench {
    let mut step = json!({"id": "get", "type": "read_http", "connection": "api", "url": "/orders"});
    step.as_object_mut().unwrap().extend(request.as_object().unwrap().clone());
    let mut all = json!({"connections": {"api": {"type": "http", "base_url": "https://shop.example.com"}}});
    all.as_object_mut().unwrap().extend(top.as_object().unwrap().clone());
    Bench::new(json!([step]), all)
}

fn warned_at(bench: &Bench) -> Vec<String> {
    let problems = bench.workbench.check(&bench.draft).problems.into_iter();
    problems.filter(|problem| problem.code == WRITTEN_SECRET).map(|problem| problem.setting.0.join(".")).collect()
}

#[test]
fn a_written_credential_is_warned_of_and_blocks_the_export() {
    let none = || json!({});
    let api = |settings: Json| json!({"environments": {"Test": {"connections": {"api": settings}}}});
    for (request, top, place) in [
        (json!({"headers": {"Authorization": "Bearer canary"}}), none(), "headers.Authorization"),
        (json!({"headers": {"X-Api-Key": "canary"}}), none(), "headers.X-Api-Key"),
        (json!({"headers": {"X-Shop": "q8Zr2LmX0vT5nB7cK1wYcanary"}}), none(), "headers.X-Shop"),
        (json!({"url": "/orders?page={{page}}&access_token=canary"}), none(), "url"),
        (json!({"url": "/orders?key=canary1234"}), none(), "url"),
        (json!({"url": "/hooks/T0/q8Zr2LmX0vT5nB7cK1wYcanary"}), none(), "url"),
        (json!({"method": "POST", "body": r#"{"password": "canary"}"#}), none(), "body"),
        (json!({"headers": {"Authorization": "Bearer ${t}"}}), json!({"params": {"t": "canary"}}), "params.t"),
        (none(), json!({"params": {"api_token": "canary"}}), "params.api_token"),
        (none(), json!({"params": {"db": "mysql://ann:canary@db/crm"}}), "params.db"),
        (
            none(),
            api(json!({"base_url": "https://ann:canary@shop.example.com"})),
            "environments.Test.connections.api.base_url",
        ),
        (
            none(),
            api(json!({"auth": {"type": "api_key", "key": "canary"}})),
            "environments.Test.connections.api.auth.key",
        ),
        (
            none(),
            api(json!({"type": "sql", "url": "postgres://ann:canary@${host}/crm"})),
            "environments.Test.connections.api.url",
        ),
    ] {
        let bench = reading(request, top);
        assert_eq!(warned_at(&bench), [place]);
        let refusal = bundle(&bench).unwrap_err();
        assert!(refusal.contains("credential") && !refusal.contains("canary"), "{refusal}");
    }
}

#[test]
fn other_text_is_not_taken_for_one() {
    for request in [
        json!({"headers": {"Authorization": "Bearer ${secret:TOKEN}", "Accept": "application/vnd.shop.v2+json"}}),
        json!({"headers": {"X-Tenant": "3f2b8c1e-9d4a-4c6b-8e1f-7a5d2c9b0e43", "X-Partition-Key": "north"}}),
        json!({"url": "/API_SALES_ORDER_SRV/A_SalesOrderItemPartnerSet_V2?key=name&max_tokens=100"}),
        json!({"url": "/orders?token=${secret:q8Zr2LmX0vT5nB7cK1wYq8Zr2L}"}),
        json!({"url": "/orders?token=${given}"}),
    ] {
        let bench = reading(request, json!({"params": {"given": ""}}));
        assert_eq!(warned_at(&bench), [""; 0], "{}", bench.draft.text);
        bundle(&bench).unwrap();
    }
}

#[test]
fn a_credential_cannot_come_in_by_a_given_value_or_a_script() {
    let mut bench = reading(json!({"url": "/orders?token=${given}"}), json!({"params": {"given": ""}}));
    bench.draft.params.insert("given".into(), "canary".into());
    assert!(bundle(&bench).unwrap_err().contains("`given` is a credential"));

    let steps = json!([{"type": "inline", "records": [{}]}, {"type": "script", "language": "js", "file": "a.js"}]);
    let bench = Bench::new(steps, json!({}));
    bench.write("a.js", format!("function xform(r) {{ return r }} // ghp_{}", "a1".repeat(18)));
    assert!(bundle(&bench).unwrap_err().contains("`a.js` holds a token"));
}

#[test]
fn secrets_are_listed_by_name_alone() {
    let export = bundle(&reading(json!({"headers": {"X-Api-Key": "${secret:TOKEN}"}}), json!({}))).unwrap();
    assert_eq!(export.secrets, ["PIPEWRIGHT_SECRET_TOKEN"]);
    assert!(text(&export, "README.md").contains("PIPEWRIGHT_SECRET_TOKEN"));
    assert!(export.files.iter().all(|file| !text(&export, &file.path).contains(crate::harness::TOKEN)));
}
