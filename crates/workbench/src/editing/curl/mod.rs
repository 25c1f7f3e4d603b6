//! Turns a pasted cURL command into a connection and a request, and its credentials into secrets.

mod body;
mod command;
mod credentials;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pipewright_engine::{Environment, literal};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};
use ts_rs::TS;
use url::Url;

use self::body::JsonBody;
use self::command::Command;
use self::credentials::{Place, Secrets, decoded, is_credential};
use super::SourceField;
use crate::{SecretPlace, Vault};

const USUAL_BATCH: u32 = 100;
const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

/// The client writes these itself, or they would make each request the same one.
const LEFT_OUT: [&str; 6] = ["host", "content-length", "accept-encoding", "connection", "expect", "transfer-encoding"];

#[derive(Debug, Serialize, TS)]
pub struct PastedRequest {
    /// The connection's settings, as JSON.
    pub connection: String,
    /// The request's settings, as JSON.
    pub request: String,
    /// Each name, and where its value went. One that the command only had a stand-in for has no value yet.
    pub secrets: Vec<(String, Option<SecretPlace>)>,
    /// What the user should know, in sentences.
    pub notes: Vec<String>,
}

/// Stores the credentials in the vault, once the whole command is understood. `fields` are put where the body has their
/// like. The error is a sentence for the user.
pub fn import_curl(
    text: &str,
    fields: &[SourceField],
    is_writer: bool,
    vault: &Vault,
    environment: Environment,
) -> Result<PastedRequest, String> {
    let mut command = Command::read(text)?;
    let (url, path, mut query) = split_url(&command.url)?;
    let mut data = Some(command.data.join("&")).filter(|_| !command.data.is_empty());
    if command.is_data_in_query {
        query = query.into_iter().chain(data.take()).reduce(|one, other| format!("{one}&{other}"));
    }
    let method = command.method.take().unwrap_or(if data.is_some() { "POST" } else { "GET" }.into());
    let allowed: &[&str] =
        if is_writer { &["POST", "PUT", "PATCH", "DELETE", "GET"] } else { &["GET", "HEAD", "POST"] };
    if !allowed.contains(&method.as_str()) {
        return Err(format!("This step cannot use that method. It takes {}.", allowed.join(", ")));
    }

    let host = url.host_str().unwrap_or_default().into();
    let mut secrets = Secrets { store: vault, environment, host, found: Vec::new() };
    let in_url = format!("{}:{}", decoded(url.username()), decoded(url.password().unwrap_or_default()));
    let mut auth = command.user.take().or((in_url != ":").then_some(in_url)).map(|pair| basic(&pair, &mut secrets));
    let query = query.map(|query| format!("?{}", secrets.in_pairs(&query, Place::Head))).unwrap_or_default();
    let mut request = json!({"method": method, "url": format!("{}{query}", secrets.in_path(&path))});

    let (mut headers, mut content_type, mut notes) = (Map::new(), None, command.notes);
    for (name, value) in command.headers {
        match name.to_lowercase().as_str() {
            "content-type" => content_type = Some(value),
            "authorization" => auth = Some(authorization(&value, &mut secrets)),
            plain if LEFT_OUT.contains(&plain) => {}
            plain if plain.contains("idempotency") && is_writer => request["idempotency_header"] = name.into(),
            _ => {
                let value = secrets.guarded(&name, &value, Place::Head);
                let earlier = headers.get(&name).and_then(Json::as_str).map(|earlier| format!("{earlier}, {value}"));
                headers.insert(name, earlier.unwrap_or(value).into());
            }
        }
    }
    if let Some(data) = data {
        let sample = serde_json::from_str::<Json>(&data).ok().filter(|it| it.is_object() || it.is_array());
        if sample.is_some() && content_type.is_none() {
            notes.push("The command names no content type. Its body is sent as JSON.".into());
        }
        let content_type = content_type.get_or_insert(if sample.is_some() { JSON } else { FORM }.into()).to_lowercase();
        let fixed = "is the same for every record. Drag fields in where it should differ.";
        if let Some(sample) = sample.filter(|_| content_type.contains("json")) {
            let (text, body) = JsonBody::write(&sample, fields, is_writer, &mut secrets);
            request["body"] = text.into();
            if body.is_list {
                request["max_batch"] = USUAL_BATCH.into();
            }
            if !body.fixed.is_empty() && !fields.is_empty() {
                notes.push(format!("No field matches `{}`, so that part of the body {fixed}", body.fixed.join("`, `")));
            }
        } else {
            let is_form = content_type.starts_with(FORM) && !data.trim_start().starts_with(['{', '[', '<']);
            request["body"] =
                if is_form { secrets.in_pairs(&data, Place::Body) } else { secrets.in_text(&data) }.into();
            notes.extend((!fields.is_empty()).then(|| format!("The body {fixed}")));
        }
    }
    if let Some(content_type) = content_type.filter(|own| own != JSON) {
        request["content_type"] = literal(&content_type).into();
    }
    if !headers.is_empty() {
        request["headers"] = headers.into();
    }
    let mut connection = json!({"type": "http", "base_url": url.origin().ascii_serialization()});
    auth.into_iter().for_each(|auth| connection["auth"] = auth);

    let store = |(name, value): (String, Option<_>)| {
        let place = value.map(|value| vault.store(&name, environment, value));
        (name, place)
    };
    let secrets = secrets.found.into_iter().map(store).collect();
    Ok(PastedRequest { connection: connection.to_string(), request: request.to_string(), secrets, notes })
}

/// The path and the query are cut from the text, as a parser would encode the braces of a marker.
fn split_url(text: &str) -> Result<(Url, String, Option<String>), String> {
    let (scheme, rest) = text.split_once("://").filter(|(it, _)| !it.contains(['/', '?'])).unwrap_or(("https", text));
    let rest = rest.split('#').next().unwrap_or_default();
    let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let url =
        Url::parse(&format!("{scheme}://{authority}")).map_err(|error| format!("The URL is not one: {error}."))?;
    if !matches!(url.scheme(), "http" | "https")
        || authority.rsplit('@').next().is_some_and(|it| it.contains(['$', '{']))
    {
        return Err("The URL must start with `https://` or `http://`, and the name of a host.".into());
    }
    let (path, query) = rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query.into())));
    Ok((url, if path.is_empty() { "/" } else { path }.into(), query))
}

fn authorization(value: &str, secrets: &mut Secrets) -> Json {
    let (scheme, rest) = value.split_once(' ').unwrap_or_default();
    let pair = || String::from_utf8(BASE64_STANDARD.decode(rest.trim()).ok()?).ok().filter(|pair| pair.contains(':'));
    match (scheme.to_lowercase().as_str(), pair()) {
        ("bearer", _) => json!({"type": "bearer", "token": secrets.marker("token", rest.trim())}),
        ("basic", Some(pair)) => basic(&pair, secrets),
        _ => json!({"type": "api_key", "header": "Authorization", "key": secrets.marker("key", value)}),
    }
}

/// Some APIs take their key as the user name, with no password or a token one.
fn basic(pair: &str, secrets: &mut Secrets) -> Json {
    let (user, password) = pair.split_once(':').unwrap_or((pair, "$PASSWORD"));
    let is_key = password.len() < 2 || is_credential("", user, Place::Head) || user.len() >= 20 && !user.contains('@');
    let mut auth =
        json!({"type": "basic", "username": if is_key { secrets.marker("user", user) } else { literal(user) }});
    if !password.is_empty() {
        auth["password"] = secrets.marker("password", password).into();
    }
    auth
}
