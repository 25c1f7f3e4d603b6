//! Pasted cURL commands.

use pipewright_workbench::editing::*;
use pipewright_workbench::{Environment, SecretStore, Vault};
use secrecy::ExposeSecret;
use serde_json::{Value as Json, json};

use super::sources;

const HERE: Environment = Environment::Test;

fn paste(command: &str, vault: &Vault) -> Result<PastedRequest, String> {
    import_curl(command, &sources(&[("sku", "K7"), ("Qty", "2")]), true, vault, HERE)
}

fn parsed(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_command_becomes_a_connection_and_a_request() {
    let command = "curl -sSX PUT 'https://shop.example.com:8443/v1/parts?dry=0' \\\r\n  -H 'Authorization: Bearer abc' \\\n  \
        -H 'Content-Type: application/json' -H'X-Shop: ${north}' -H 'Idempotency-Key: 1' --compressed \\\n  \
        --data-raw $'[{\"sku\": \"A\", \"quantity\": 1, \"note\": \"it\\'s\", \"n\": 12345678901234567890}]'";
    let pasted = paste(command, &Vault::new(None)).unwrap();
    let auth = json!({"type": "bearer", "token": "${secret:SHOP_EXAMPLE_COM_TOKEN}"});
    assert_eq!(
        parsed(&pasted.connection),
        json!({"type": "http", "base_url": "https://shop.example.com:8443", "auth": auth})
    );
    let body = "[\n  @concatjson({\n    \"sku\": {{sku}},\n    \"quantity\": {{Qty}},\n    \"note\": \"it's\",\n    \"n\": 12345678901234567890\n  })\n]";
    let request = json!({"method": "PUT", "url": "/v1/parts?dry=0", "idempotency_header": "Idempotency-Key", "body": body,
        "max_batch": 100, "headers": {"X-Shop": "$${north}"}});
    assert_eq!(parsed(&pasted.request), request);
    assert!(pasted.notes[0].contains("`note`, `n`"), "{:?}", pasted.notes);
}

#[test]
fn no_credential_reaches_the_file() {
    const RANDOM: &str = "canaryX7Kq93LmZp0aB5cD8eF1gH";
    for (options, secret) in [
        ("https://a.test -u ada:canary", "canary"),
        ("https://a.test -u canary:", "canary"),
        ("https://ada:can%40ary@a.test/x", "can@ary"),
        ("https://a.test -H 'authorization: Basic YWRhOmNhbmFyeQ=='", "canary"),
        ("https://a.test -H 'Authorization: Token canary'", "Token canary"),
        ("https://a.test --oauth2-bearer canary", "canary"),
        ("https://a.test -H 'X-Api-Key: canary'", "canary"),
        ("https://a.test -H 'Ocp-Apim-Subscription-Key: canary'", "canary"),
        ("https://a.test -b 'sid=canary; a=b'", "sid=canary; a=b"),
        ("'https://a.test/x?page=1&access_token=canary%2F1'", "canary/1"),
        ("-G https://a.test -d key=canary", "canary"),
        ("https://a.test -d user=ada --data-urlencode 'password=canary 1'", "canary 1"),
        (r#"https://a.test --json '{"login": [{"clientSecret": "canary"}], "a": 1}'"#, "canary"),
        (
            r#"https://a.test -H 'Content-Type: text/xml' -d '<a><w:Password Type="t">canary</w:Password></a>'"#,
            "canary",
        ),
        (r#"https://a.test -H 'Content-Type: text/xml' -d '<a token="canary">b</a>'"#, "canary"),
        (r#"https://a.test -d '{"password": "canary", broken'"#, "canary"),
        (r#"https://a.test --json '{"credentials": {"key": "canary"}}'"#, "canary"),
        (&format!("https://a.test/hooks/{RANDOM}"), RANDOM),
        (&format!("https://a.test -H 'X-Shop: {RANDOM}'"), RANDOM),
    ] {
        let vault = Vault::new(None);
        let pasted = paste(&format!("curl {options}"), &vault).unwrap();
        let (shown, name) = (format!("{pasted:?}"), &pasted.secrets.first().expect(options).0);
        assert!(!shown.contains("canary") && !shown.contains("YWRh") && !shown.contains("can%40"), "{shown}");
        assert!(shown.contains(&format!("${{secret:{name}}}")), "{shown}");
        assert_eq!(vault.get(name, HERE).unwrap().expose_secret(), secret);
    }
}

#[test]
fn a_secret_with_another_value_is_kept_and_a_stand_in_is_not_stored() {
    let vault = Vault::new(None);
    let name = |token: &str| {
        paste(&format!("curl a.test -H \"Authorization: Bearer {token}\""), &vault).unwrap().secrets.remove(0)
    };
    assert_eq!([name("one").0, name("one").0, name("two").0], ["A_TEST_TOKEN", "A_TEST_TOKEN", "A_TEST_TOKEN_2"]);
    assert_eq!(vault.get("A_TEST_TOKEN", HERE).unwrap().expose_secret(), "one");
    assert_eq!(name("$TOKEN"), ("A_TEST_TOKEN_3".into(), None));
}

#[test]
fn a_command_that_is_not_understood_stores_nothing() {
    for (command, words) in [
        ("wget a.test", "starts with `curl`"),
        ("curl -u a:canary 'a.test", "never closed"),
        ("curl -u a:canary a.test -d $'x", "never closed"),
        ("curl -u a:canary", "no URL"),
        ("curl -u a:canary a.test -H", "`-H` has no value"),
        ("curl a.test -H Authorization: Bearer canary", "more than one URL"),
        ("curl -u a:canary a.test -F f=@x", "uploads files"),
        ("curl a.test --proxy-user=a:canary", "`--proxy-user`"),
        ("curl -u a:canary ftp://a.test", "must start with"),
        ("curl -u a:canary a.test -X TRACE", "cannot use that method"),
        ("curl ^\"https://a.test^\" ^\n -H canary", "cURL (bash)"),
    ] {
        let vault = Vault::new(None);
        let error = paste(command, &vault).unwrap_err();
        assert!(error.contains(words) && !error.contains("canary"), "{command}: {error}");
        assert!(vault.get("A_TEST_PASSWORD", HERE).is_none());
    }
}

#[test]
fn a_command_that_is_cut_anywhere_is_read_or_refused_without_its_token() {
    let command = "curl -sXPOST 'https://é.test/ü?a=%ff&token=canary' -H 'Authorization: Bearer canary' -é \\\n \
        -d $'<ä x=\"\\u00e9\"><password>canary</password></ä>'";
    let mut read = 0;
    for whole in [command.to_string(), command.replace("-é", "")] {
        for (end, _) in whole.char_indices().chain([(whole.len(), ' ')]) {
            let outcome = paste(&whole[..end], &Vault::new(None));
            assert!(!format!("{outcome:?}").contains("canary"), "{outcome:?}");
            read += usize::from(outcome.is_ok());
        }
    }
    assert!(read > 4);
}
