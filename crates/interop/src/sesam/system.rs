//! A `system:rest` as an `http` connection.

use pipewright_record::excerpt;
use serde_json::{Map, Value as Json, json};

use super::carrier::{Carrier, plain_name};
use super::config::{Config, take, take_object, take_text};

const OPERATION_SETTINGS: [&str; 11] = [
    "method",
    "url",
    "headers",
    "params",
    "payload",
    "payload-type",
    "properties",
    "payload_property",
    "allowed_status_codes",
    "ignored_status_codes",
    "error_expression",
];

/// The connection and its name.
pub(super) fn connection(mut system: Config, is_one_of_several: bool, carrier: &mut Carrier) -> Option<(String, Json)> {
    system.retain(|_, value| !value.is_null());
    let name = take_text(&mut system, "_id").map_or("api".into(), |id| plain_name(&id));
    let of = format!("the system `{}`", excerpt(&name));
    if let Some(kind) = take_text(&mut system, "type").filter(|kind| kind != "system:rest") {
        carrier.note(format!("Not carried over: {of}, which is a `{}`.", excerpt(&kind)));
        return None;
    }
    carrier.secret_prefix = if is_one_of_several { format!("{name}_") } else { String::new() };
    let pattern = take_text(&mut system, "url_pattern").or_else(|| take_text(&mut system, "base_url"));
    let pattern = without_user(pattern.unwrap_or_default(), &mut system);
    let (base, before, after) = split_pattern(&pattern);
    let mut connection = json!({"type": "http", "base_url": carrier.text(base)});
    if let Some(auth) = auth(&mut system, &of, carrier) {
        connection["auth"] = auth;
    }
    for (theirs, ours, range) in
        [("read_timeout", "timeout", 1..=86_400), ("rate_limiting_retries", "retries", 0..=100)]
    {
        if let Some(number) = take(&mut system, theirs, |value| value.as_u64().filter(|number| range.contains(number)))
        {
            connection[ours] = number.into();
        }
    }
    // Certificates are always verified.
    take(&mut system, "verify_ssl", |value| value.as_bool().filter(|verifies| *verifies));
    let (headers, mut operations) = (take_object(&mut system, "headers").unwrap_or_default(), Map::new());
    for (name, settings) in take_object(&mut system, "operations").unwrap_or_default() {
        let of = format!("the operation `{}` of {of}", excerpt(&name));
        let Json::Object(mut settings) = settings else {
            carrier.note(format!("Not carried over: {of}, which is no object."));
            continue;
        };
        let url = take_text(&mut settings, "url").unwrap_or_default();
        let after = if url.contains('?') { after.replacen('?', "&", 1) } else { after.into() };
        settings.insert("url".into(), format!("{before}{url}{after}").into());
        operations.insert(carrier.text(&name), operation(settings, &headers, &of, carrier));
    }
    if operations.is_empty() && !(headers.is_empty() && before.is_empty() && after.is_empty()) {
        carrier.note(format!(
            "Not carried over from {of}, as it has no operation: its headers, and any query of its URL."
        ));
    }
    connection["operations"] = operations.into();
    carrier.leave(&system, &of);
    carrier.secret_prefix.clear();
    Some((name, connection))
}

/// Moves a user and a password that stand in the URL to the settings for them.
fn without_user(url: String, system: &mut Config) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url };
    let authority = rest.split('/').next().unwrap_or_default();
    let is_no_placeholder = |at: &usize| !authority[..*at].ends_with("{{") && !authority[at + 1..].starts_with("}}");
    let Some(at) = authority.rmatch_indices('@').map(|found| found.0).find(is_no_placeholder) else { return url };
    let (user, password) = rest[..at].split_once(':').unwrap_or((&rest[..at], ""));
    system.entry("username").or_insert(user.into());
    system.entry("password").or_insert(password.into());
    format!("{scheme}://{}", &rest[at + 1..])
}

/// The base URL, and what goes before and after each operation's own. A base URL can hold no query and no secret.
fn split_pattern(pattern: &str) -> (&str, &str, &str) {
    let (start, after) = pattern.split_once("%s").unwrap_or((pattern, ""));
    let host = start.find("://").map_or(0, |at| at + 3);
    let limit = ["?", "$SECRET("].iter().filter_map(|mark| start[host..].find(mark)).min();
    let end = match start[host..limit.map_or(start.len(), |limit| host + limit)].rfind('/') {
        Some(slash) => host + slash + 1,
        None => start.find('?').unwrap_or(start.len()),
    };
    (&start[..end], &start[end..], after)
}

fn operation(mut settings: Config, common: &Config, of: &str, carrier: &mut Carrier) -> Json {
    let own = take_object(&mut settings, "headers").unwrap_or_default();
    let mut headers = common.clone();
    headers.retain(|name, _| !own.keys().any(|own| own.eq_ignore_ascii_case(name)));
    headers.extend(own);
    if !headers.is_empty() {
        settings.insert("headers".into(), headers.into());
    }
    let kept = OPERATION_SETTINGS.iter().filter_map(|key| settings.shift_remove_entry(*key)).collect();
    carrier.leave(&settings, of);
    carrier.value("", Json::Object(kept))
}

fn auth(system: &mut Config, of: &str, carrier: &mut Carrier) -> Option<Json> {
    if let Some(settings) = take_object(system, "oauth2") {
        return Some(oauth(settings, of, carrier));
    }
    if let Some(token) = take_text(system, "jwt_token") {
        return Some(json!({"type": "bearer", "token": carrier.credential("jwt_token", &token)}));
    }
    if system.get("authentication").is_some_and(|kind| kind != "basic") {
        return None;
    }
    system.shift_remove("authentication");
    let (user, password) = (take_text(system, "username")?, take_text(system, "password").unwrap_or_default());
    // Without a password, or with a stand-in such as `X`, the user name is the key.
    let user = if password.len() <= 1 { carrier.credential("username", &user) } else { carrier.text(&user) };
    Some(json!({"type": "basic", "username": user, "password": carrier.credential("password", &password)}))
}

fn oauth(mut settings: Config, of: &str, carrier: &mut Carrier) -> Json {
    let access_token = (!settings.contains_key("token_url")).then(|| take_text(&mut settings, "access_token"));
    let auth = match access_token.flatten() {
        Some(token) => json!({"type": "bearer", "token": carrier.credential("access_token", &token)}),
        None => {
            let mut auth = json!({"type": "oauth2"});
            let words = |scope: &Json| {
                scope.as_array()?.iter().map(Json::as_str).collect::<Option<Vec<_>>>().map(|it| it.join(" "))
            };
            if let Some(scope) = take(&mut settings, "scope", words) {
                settings.insert("scope".into(), scope.into());
            }
            for key in ["token_url", "client_id", "client_secret", "refresh_token", "scope"] {
                if let Some(text) = take_text(&mut settings, key) {
                    auth[key] = carrier.value(key, text.into());
                }
            }
            auth
        }
    };
    carrier.leave(&settings, &format!("`oauth2` of {of}"));
    auth
}
