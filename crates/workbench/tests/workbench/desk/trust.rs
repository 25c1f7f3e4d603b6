use super::*;
use crate::endpoint::{Endpoint, Reply};

#[test]
fn nothing_connects_until_the_user_agrees_and_the_rest_still_previews() {
    let (home, api) = (tempfile::tempdir().unwrap(), Endpoint::start(|_| Reply::status(200)));
    let (window, cancel) = (Window::new(home.path()), Cancel::default());
    let mut pipeline = reading(&api.url);
    fs::write(home.path().join("shop.db"), "").unwrap();
    pipeline["connections"]["shop"] = json!({"type": "sql", "url": "sqlite:shop.db"});
    let draft = window.receive(&pipeline);

    for draft in [draft.clone(), Draft { ticket: None, ..draft.clone() }] {
        let preview = window.workbench.preview(&draft, &PreviewOptions::default(), &cancel);
        assert_eq!(preview.steps.keys().collect::<Vec<_>>(), ["own"]);
        assert_eq!(window.workbench.run(&draft, &RunOptions::default(), &cancel, &|_| {}).status, Status::Refused);
        assert!(window.workbench.test_database(&draft, "shop").unwrap_err().message.contains("not allowed"));
        assert!(window.workbench.database_schemas(&draft, "shop").is_err());
        assert!(window.workbench.check_connected(&draft).has_errors());
    }
    assert!(api.received().is_empty());

    window.desk.agree(&draft).unwrap();
    window.workbench.preview(&draft, &PreviewOptions::default(), &cancel);
    assert_eq!(api.received()[0].header("authorization"), Some("Bearer canary-4417"));
    assert!(window.workbench.test_database(&draft, "shop").is_ok());
}

#[test]
fn every_host_is_shown_as_the_engine_reads_it() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    let oauth =
        json!({"type": "oauth2", "token_url": "https://id.test/t", "client_id": "c", "client_secret": "${secret:C}"});
    let draft = window.receive(&json!({
        "version": 1,
        "params": {"host": "dev.test", "auth": {"type": "bearer", "token": "${secret:D}"}, "user": "good.test/?"},
        "environments": {"Production": {"params": {"host": "prod.test"}}},
        "connections": {
            "api": {"type": "http", "base_url": "https://${host}/v1", "auth": oauth, "proxy": "ann:pw@via.test:81"},
            "db": {"type": "sql", "url": "postgres://${user}@shown.test/crm?host=real.test"},
            "slip": {"type": "http", "base_ulr": "https://slip.test"},
            "held": {"type": "http", "base_url": "https://good.test@real.test", "auth": "${auth}"},
            "sandbox": {"type": "sandbox"},
        },
        "steps": [{"id": "a", "type": "read_http", "connection": "api", "url": "/${secret:B}", "execution": "disabled"}],
    }));
    let line = |reach: &Reach| {
        let hosts: Vec<_> = reach.hosts.iter().map(|host| host.address.as_str()).collect();
        format!("{} x{}: {} {:?}", reach.connection, reach.environments.len(), hosts.join(" "), reach.secrets)
    };
    assert_eq!(
        window.desk.reaches(&draft).iter().map(line).collect::<Vec<_>>(),
        [
            r#"api x3: https://dev.test https://id.test http://via.test:81 ["B", "C"]"#,
            "db x4: real.test:5432/crm []",
            "slip x4: https://slip.test []",
            r#"held x4: https://real.test ["D"]"#,
            r#"api x1: https://prod.test https://id.test http://via.test:81 ["B", "C"]"#,
        ]
    );
}

#[test]
fn a_yes_is_remembered_for_that_file_and_those_hosts_and_secrets() {
    let home = tempfile::tempdir().unwrap();
    let first = Window::new(home.path());
    let pipeline = reading("https://a.test");
    first.desk.agree(&first.receive(&pipeline)).unwrap();

    let later = Window::new(home.path());
    assert!(!later.is_barred(&later.open()));
    for (pointer, value) in [
        ("/connections/api/base_url", "https://b.test"),
        ("/connections/api/base_url", "http://a.test"),
        ("/connections/api/auth/token", "${secret:OTHER}"),
        ("/steps/0/url", "/parts?key=${secret:OTHER}"),
    ] {
        let mut changed = pipeline.clone();
        *changed.pointer_mut(pointer).unwrap() = value.into();
        assert!(later.is_barred(&later.receive(&changed)), "{value}");
    }
    let elsewhere = home.path().join("b.pipeline.json");
    fs::write(&elsewhere, pipeline.to_string()).unwrap();
    let ticket = Some(later.desk.open(&elsewhere).unwrap().ticket);
    assert!(later.is_barred(&Draft { text: pipeline.to_string(), ticket, ..Draft::default() }));
}

#[test]
fn what_the_user_types_is_theirs_but_saving_agrees_to_nothing() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    let typed = window.type_in(&reading("https://mine.test"));
    assert!(!window.is_barred(&typed));
    window.desk.save_as(&window.workbench, &typed, &window.path()).unwrap();
    let reopened = window.open();
    assert!(!window.is_barred(&reopened) && !window.is_barred(&edited(&reopened, &reading("https://next.test"))));

    let theirs = window.receive(&reading("https://theirs.test"));
    assert!(window.is_barred(&edited(&theirs, &reading("https://www.theirs.test"))));
    window.desk.save(&theirs, false).unwrap();
    assert!(window.is_barred(&window.open()));

    let mut practice = reading("");
    practice["connections"]["api"] = json!({"type": "sandbox"});
    assert!(!window.is_barred(&window.receive(&practice)));
}

#[test]
fn a_host_that_was_removed_before_the_yes_stays_barred_when_an_undo_brings_it_back() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    let theirs = window.receive(&reading("https://theirs.test"));
    let corrected = edited(&theirs, &reading("https://mine.test"));
    window.desk.agree(&corrected).unwrap();
    assert!(window.is_barred(&theirs) && !window.is_barred(&corrected));

    fs::write(window.path(), &corrected.text).unwrap();
    assert!(window.desk.require_unchanged(&corrected).is_err());
    let ticket = Some(window.desk.reload(theirs.ticket.as_deref().unwrap()).unwrap().ticket);
    assert!(window.is_barred(&Draft { ticket, ..theirs }));
}

#[test]
fn a_file_from_outside_the_folder_needs_a_yes_before_it_can_go_to_a_host() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    let reading_file = |path: &str| {
        let mut pipeline = reading("https://a.test");
        pipeline["steps"][1] = json!({"id": "own", "type": "read_file", "path": path});
        pipeline
    };
    window.desk.agree(&window.receive(&reading_file("may.csv"))).unwrap();
    assert!(!window.is_barred(&window.receive(&reading_file("months/*.csv"))));
    let prying = window.receive(&reading_file("months/../../payroll.csv"));
    assert!(window.is_barred(&prying));
    assert_eq!(window.desk.reaches(&prying)[0].files, ["months/../../payroll.csv"]);

    let own = window.type_in(&reading_file("may.csv"));
    let pasted = json!({"version": 1, "steps": [{"id": "pry", "type": "read_file", "path": "../payroll.csv"}]});
    window.desk.paste(&own, &pasted.to_string()).unwrap();
    assert!(!window.is_barred(&own) && window.is_barred(&edited(&own, &reading_file("../payroll.csv"))));
}

#[test]
fn a_pasted_sync_step_that_uses_a_connection_of_the_users_needs_a_yes() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    for step in [
        json!({"type": "template", "properties": {"rest_system": "api"}}),
        json!({"type": "template", "template": r#"[{"type": "rest", "system": "api"}]"#}),
    ] {
        let own = window.type_in(&reading("https://mine.test"));
        window.desk.paste(&own, &json!({"version": 1, "steps": [step]}).to_string()).unwrap();
        assert!(window.is_barred(&own), "{step}");
    }
}
