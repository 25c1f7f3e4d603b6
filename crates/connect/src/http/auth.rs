//! How a connection signs in.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pipewright_engine::{Checker, Piece, RunContext};
use pipewright_record::{Diagnostic, Fault, Setting};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::Deserialize;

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
    /// A key in a header of its own.
    #[schemars(title = "API key")]
    ApiKey {
        /// The name of the header.
        #[serde(default = "usual_key_header")]
        header: String,
        /// The key, as `${secret:NAME}`.
        #[schemars(extend("x-editor" = "secret"))]
        key: String,
    },
}

fn usual_key_header() -> String {
    "X-API-Key".into()
}

pub(super) struct Credentials {
    pub header: HeaderName,
    scheme: Scheme,
    value: Vec<Piece>,
}

enum Scheme {
    Bearer,
    Basic,
    Bare,
}

impl Auth {
    pub fn check(self, checker: &mut Checker) -> Option<Credentials> {
        let at = |name| Setting::from("auth").join(name);
        Some(match self {
            Auth::Bearer { token } => Credentials {
                header: AUTHORIZATION,
                scheme: Scheme::Bearer,
                value: secret(checker, at("token"), &token),
            },
            Auth::Basic { username, password } => {
                let mut value = pieces(checker, &at("username"), &username);
                value.push(Piece::Text(":".into()));
                value.extend(secret(checker, at("password"), &password));
                Credentials { header: AUTHORIZATION, scheme: Scheme::Basic, value }
            }
            Auth::ApiKey { header, key } => {
                let value = secret(checker, at("key"), &key);
                Credentials {
                    header: super::Outgoing::header_name(&header, at("header"), checker)?,
                    scheme: Scheme::Bare,
                    value,
                }
            }
        })
    }
}

fn pieces(checker: &mut Checker, setting: &Setting, text: &str) -> Vec<Piece> {
    checker.pieces(setting, text).into_iter().map(|(_, piece)| piece).collect()
}

fn secret(checker: &mut Checker, setting: Setting, text: &str) -> Vec<Piece> {
    if !text.is_empty() && !text.contains("${") {
        let warning = Diagnostic::warning("written-secret", "this credential is written in the pipeline file");
        checker.report(&setting, warning.help("Write `${secret:NAME}` here, so that the file can be shared."));
    }
    pieces(checker, &setting, text)
}

impl Credentials {
    /// The header's value as it is shown.
    pub fn masked(&self) -> String {
        format!("{}{MASK}", self.prefix())
    }

    pub fn value(&self, secrets: &Secrets, run: &RunContext) -> Result<HeaderValue, Fault> {
        let filled = secrets.fill(&self.value, run)?;
        let token = match self.scheme {
            Scheme::Basic => BASE64_STANDARD.encode(filled.expose_secret()),
            // A token that is read from a file tends to end with a line break.
            Scheme::Bearer | Scheme::Bare => filled.expose_secret().trim().into(),
        };
        secrets.hide(&token);
        let mut value = HeaderValue::try_from(format!("{}{token}", self.prefix())).map_err(|_| {
            Fault::new("the connection's credential has a character that no header can hold")
                .resolution("Enter it again, on one line.")
        })?;
        value.set_sensitive(true);
        Ok(value)
    }

    fn prefix(&self) -> &'static str {
        match self.scheme {
            Scheme::Bearer => "Bearer ",
            Scheme::Basic => "Basic ",
            Scheme::Bare => "",
        }
    }
}
