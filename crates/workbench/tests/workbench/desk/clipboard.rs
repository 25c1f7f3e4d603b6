use super::*;

fn parsed(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_copy_has_what_its_steps_need_and_no_credential() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    let pipeline = json!({
        "version": 1,
        "params": {"host": "a.test", "t": "canary-1", "least": 2, "least_of_all": 1, "api_token": "canary-2"},
        "environments": {
            "Test": {"params": {"least_of_all": 3}},
            "Production": {"connections": {"api": {"auth": {"type": "basic", "username": "u", "password": "canary-3"}}}},
        },
        "connections": {
            "api": {"type": "http", "base_url": "https://${host}", "auth": {"type": "bearer", "token": "${t}"}},
            "unused": {"type": "sandbox"},
        },
        "steps": [
            {"id": "get", "type": "read_http", "connection": "api", "url": "/?key=canary-4", "headers": {"X-Api-Key": "canary-5"}},
            {"id": "sum", "type": "compute", "set": {"token": "params.least + len(params.api_token)"}},
        ],
    });
    let Copied { text, left_out } = window.desk.copy(&window.type_in(&pipeline)).unwrap();
    assert!(!text.contains("canary"), "{text}");
    assert_eq!(left_out, ["API_PASSWORD", "API_TOKEN", "GET_KEY", "GET_X_API_KEY", "api_token"]);
    let copied = parsed(&text);
    assert_eq!(copied["params"], json!({"host": "a.test", "least": 2, "api_token": ""}));
    assert_eq!(copied["steps"][1], pipeline["steps"][1]);
    assert!(copied["connections"].get("unused").is_none() && copied["environments"].get("Test").is_none());
    assert!(parsed(&window.desk.paste(&window.type_in(&pipeline), &text).unwrap()).get("connections").is_none());
}

#[test]
fn only_what_this_user_copied_from_an_allowed_pipeline_is_allowed_where_it_lands() {
    let home = tempfile::tempdir().unwrap();
    let (from, to) = (Window::new(home.path()), Window::new(home.path()));
    let lands_barred = |text: &str| {
        let target = to.type_in(&json!({"version": 1, "steps": []}));
        to.is_barred(&Draft { text: to.desk.paste(&target, text).unwrap(), ..target })
    };
    let pipeline = reading("https://a.test");
    let own = from.desk.copy(&from.type_in(&pipeline)).unwrap().text;
    assert!(!lands_barred(&own));
    assert!(lands_barred(&own.replace("a.test", "b.test")));
    assert!(lands_barred(&from.desk.copy(&from.receive(&pipeline)).unwrap().text));

    let mine = to.type_in(&pipeline);
    to.desk.paste(&mine, r#"{"steps": [{"id": "a", "type": "filter", "where": "true"}]}"#).unwrap();
    assert!(!to.is_barred(&mine));
    to.desk.paste(&mine, r#"{"steps": [{"id": "a", "type": "read_http", "connection": "api"}]}"#).unwrap();
    assert!(to.is_barred(&mine));
    assert!(to.desk.paste(&mine, "hello").is_err());
}

#[test]
fn pasted_paths_lead_to_the_same_files() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(&home.path().canonicalize().unwrap());
    let source = window.type_in(&json!({"steps": [{"id": "a", "type": "read_file", "path": "in.csv"}]}));
    let target = Draft { folder: Some(window.home.join("jobs")), ..source.clone() };
    let pasted = window.desk.paste(&target, &window.desk.copy(&source).unwrap().text).unwrap();
    assert_eq!(parsed(&pasted)["steps"][0]["path"], "../in.csv");
}

#[test]
fn written_credentials_give_way_to_names_and_nothing_else_changes() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    for (key, written, wanted) in [
        ("url", "postgres://ann:p@ss@db/crm", "postgres://ann:${secret:A_PASSWORD}@db/crm"),
        ("url", "mysql://db/crm?user=ann&password=x1", "mysql://db/crm?user=ann&password=${secret:A_PASSWORD}"),
        ("url", "/p?api_key=x1&page_token={{next}}", "/p?api_key=${secret:A_API_KEY}&page_token={{next}}"),
        ("proxy", "ann:x1@proxy:3128", "ann:${secret:A_PASSWORD}@proxy:3128"),
        ("proxy", "http://${secret:WHO}@proxy", "http://${secret:WHO}@proxy"),
        ("url", "https://ann@host:8443/a", "https://ann@host:8443/a"),
        ("body", r#"{"token": "x\"1", "n": "1"}"#, r#"{"token": "${secret:A_TOKEN}", "n": "1"}"#),
        ("body", "<Password>x1</Password>", "<Password>${secret:A_PASSWORD}</Password>"),
        ("Authorization", "Bearer x1", "Bearer ${secret:A_AUTHORIZATION}"),
        ("token", "${from_param}", "${secret:A_TOKEN}"),
        ("token_url", "https://id.example.com/token", "https://id.example.com/token"),
        ("primary_key", "id", "id"),
        ("Idempotency-Key", "{{id}}", "{{id}}"),
    ] {
        let pipeline = json!({"connections": {"a": {key: written}}, "steps": [{"connection": "a"}]});
        let copied = window.desk.copy(&window.type_in(&pipeline)).unwrap();
        assert_eq!(parsed(&copied.text)["connections"]["a"][key], wanted);
    }
}
