//! How a connection signs in.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pipewright_engine::{Checker, Piece, RunContext};
use pipewright_record::{Fault, Setting};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::Outgoing;
use super::oauth::{ClientFor, Grant, OAuth, Tokens};
use crate::{MASK, Secrets};

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Auth {
    /// A token, sent as `Authorization: Bearer`.
    #[schemars(title = "Bearer token")]
    Bearer {
        /// The token, as `${secret:NAME}`.
        #[schemars(extend("x-editor" = "secret"))]
        token: String,
    },
    /// A user name and a password.
    #[schemars(title = "User name and password")]
    Basic {
        /// The user name.
        #[schemars(extend("x-editor" = "template"))]
        username: String,
        /// The password, as `${secret:NAME}`.
        #[serde(default)]
        #[schemars(extend("x-editor" = "secret"))]
        password: String,
    },
    /// A key in a header of its own, or in the query.
    #[schemars(title = "API key")]
    ApiKey {
        /// The key, as `${secret:NAME}`.
        #[schemars(extend("x-editor" = "secret"))]
        key: String,
        /// The name of the header.
        #[serde(default = "usual_key_header")]
        header: String,
        /// The name of a query parameter to send it in instead.
        #[schemars(extend("x-advanced" = true))]
        query: Option<String>,
    },
    /// OAuth 2, with client credentials or a refresh token.
    #[serde(rename = "oauth2")]
    #[schemars(title = "OAuth 2")]
    OAuth2(OAuth),
}

fn usual_key_header() -> String {
    "X-API-Key".into()
}

/// Checked, with its secrets still to be fetched.
pub(super) enum Credentials {
    Bearer(Vec<Piece>),
    Basic(Vec<Piece>),
    Header(HeaderName, Vec<Piece>),
    Query(String, Vec<Piece>),
    OAuth(Box<Grant>),
}

/// Ready to put on a request.
pub(super) enum Signer {
    Header(HeaderName, HeaderValue),
    Query(String, SecretString),
    OAuth(Box<Tokens>),
}

impl Auth {
    pub fn check(self, checker: &mut Checker) -> Option<Credentials> {
        Some(match self {
            Auth::Bearer { token } => Credentials::Bearer(secret(checker, "token", &token)),
            Auth::Basic { username, password } => Credentials::Basic(
                [
                    pieces(checker, at("username"), &username),
                    vec![Piece::Text(":".into())],
                    secret(checker, "password", &password),
                ]
                .concat(),
            ),
            Auth::ApiKey { key, query: Some(name), .. } => Credentials::Query(name, secret(checker, "key", &key)),
            Auth::ApiKey { key, header, .. } => {
                let key = secret(checker, "key", &key);
                Credentials::Header(Outgoing::header_name(&header, at("header"), checker)?, key)
            }
            Auth::OAuth2(settings) => Credentials::OAuth(settings.check(checker)?.into()),
        })
    }
}

pub(super) fn at(name: &str) -> Setting {
    Setting::from("auth").join(name)
}

pub(super) fn pieces(checker: &mut Checker, setting: Setting, text: &str) -> Vec<Piece> {
    checker.pieces(setting, text).into_iter().map(|(_, piece)| piece).collect()
}

pub(super) fn secret(checker: &mut Checker, name: &str, text: &str) -> Vec<Piece> {
    pieces(checker, at(name), text)
}

impl Credentials {
    /// Adds the credentials to a request that is shown.
    pub fn mask_on(&self, request: &mut pipewright_engine::Request) {
        let (name, prefix) = match self {
            Credentials::Bearer(_) | Credentials::OAuth(_) => (&AUTHORIZATION, "Bearer "),
            Credentials::Basic(_) => (&AUTHORIZATION, "Basic "),
            Credentials::Header(name, _) => (name, ""),
            Credentials::Query(name, _) => {
                let mark = if request.url.contains('?') { '&' } else { '?' };
                return request.url += format!("{mark}{name}={MASK}").as_str();
            }
        };
        if request.headers.iter().all(|(own, _)| own != name.as_str()) {
            request.headers.push((name.to_string(), format!("{prefix}{MASK}")));
        }
    }

    pub fn signer(&self, secrets: &Secrets, client_for: ClientFor, run: &RunContext) -> Result<Signer, Fault> {
        let token = |pieces| token(pieces, secrets, run);
        Ok(match self {
            Credentials::Bearer(value) => {
                Signer::Header(AUTHORIZATION, header("Bearer ", token(value)?.expose_secret())?)
            }
            Credentials::Basic(pair) => {
                Signer::Header(AUTHORIZATION, basic(secrets.fill(pair, run)?.expose_secret(), secrets)?)
            }
            Credentials::Header(name, value) => {
                secrets.are_sent_as(name.as_str());
                Signer::Header(name.clone(), header("", token(value)?.expose_secret())?)
            }
            Credentials::Query(name, value) => {
                secrets.are_sent_as(name);
                Signer::Query(name.clone(), token(value)?)
            }
            Credentials::OAuth(grant) => Signer::OAuth(grant.tokens(secrets, client_for, run)?.into()),
        })
    }
}

/// Trimmed, since a token that is read from a file tends to end with a line break.
pub(super) fn token(pieces: &[Piece], secrets: &Secrets, run: &RunContext) -> Result<SecretString, Fault> {
    let filled = secrets.fill(pieces, run)?;
    secrets.hide(filled.expose_secret());
    Ok(filled.expose_secret().trim().into())
}

pub(super) fn basic(pair: &str, secrets: &Secrets) -> Result<HeaderValue, Fault> {
    let encoded = BASE64_STANDARD.encode(pair);
    secrets.hide(&encoded);
    header("Basic ", &encoded)
}

pub(super) fn header(prefix: &str, token: &str) -> Result<HeaderValue, Fault> {
    let mut value = HeaderValue::try_from([prefix, token].concat()).map_err(|_| {
        Fault::new("the connection's credential has a character that no header can hold")
            .resolution("Enter it again, on one line.")
    })?;
    value.set_sensitive(true);
    Ok(value)
}
