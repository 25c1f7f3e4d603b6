//! OAuth 2 access tokens (RFC 6749), by client credentials or a refresh token.

use std::time::Duration;

use percent_encoding::utf8_percent_encode;
use pipewright_engine::{Checker, Piece, RunContext};
use pipewright_record::{Fault, excerpt};
use pipewright_state::{Journal, RotatedToken};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value as Json;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use super::auth::{self, at};
use super::connection::parse_url;
use super::{SendError, URL_COMPONENT};
use crate::Secrets;

/// A token is renewed this long before it expires, or halfway if it is short-lived.
const RENEWAL_MARGIN: Duration = Duration::from_secs(60);
/// Requests that waited for a refresh share its failure for this long, rather than each trying again.
const FAILURE_LASTS: Duration = Duration::from_millis(100);
const MOST_TOKEN_ANSWER: usize = 1 << 20;

#[derive(Deserialize, JsonSchema)]
pub(super) struct OAuth {
    /// Where tokens are handed out.
    #[schemars(title = "Token URL")]
    token_url: String,
    /// The id that the API knows this client by.
    #[schemars(extend("x-editor" = "template"))]
    client_id: String,
    /// The client's secret, as `${secret:NAME}`.
    #[schemars(extend("x-editor" = "secret"))]
    client_secret: Option<String>,
    /// A refresh token, as `${secret:NAME}`. Without one, the client signs in as itself.
    #[schemars(extend("x-editor" = "secret"))]
    refresh_token: Option<String>,
    /// What access to ask for, with spaces between the parts.
    scope: Option<String>,
    /// The API that the token is for, where the server asks for that.
    #[schemars(extend("x-advanced" = true))]
    audience: Option<String>,
    /// Whether the client's id and secret go in the form, for a server that does not take them in a header.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    credentials_in_body: bool,
}

pub(super) struct Grant {
    settings: OAuth,
    url: Url,
    client_id: Vec<Piece>,
    client_secret: Option<Vec<Piece>>,
    refresh_token: Option<Vec<Piece>>,
}

impl OAuth {
    pub fn check(self, checker: &mut Checker) -> Option<Grant> {
        let client_id = auth::pieces(checker, at("client_id"), &self.client_id);
        let client_secret = self.client_secret.as_ref().map(|text| auth::secret(checker, "client_secret", text));
        let refresh_token = self.refresh_token.as_ref().map(|text| auth::secret(checker, "refresh_token", text));
        let url = parse_url(&self.token_url).map_err(|problem| checker.report(at("token_url"), *problem)).ok()?;
        Some(Grant { settings: self, url, client_id, client_secret, refresh_token })
    }
}

impl Grant {
    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn tokens(&self, secrets: &Secrets, run: &RunContext) -> Result<Tokens, Fault> {
        let fill = |pieces: &Option<Vec<Piece>>| pieces.as_ref().map(|it| auth::token(it, secrets, run)).transpose();
        let (id, secret) = (secrets.fill(&self.client_id, run)?, fill(&self.client_secret)?);
        let refresh = match fill(&self.refresh_token)? {
            Some(given) => Some((run.service::<Journal>()?.rotated_token(&given), given)),
            None => None,
        };
        let mut form = vec![("grant_type", if refresh.is_some() { "refresh_token" } else { "client_credentials" })];
        form.extend(self.settings.scope.as_deref().map(|scope| ("scope", scope)));
        form.extend(self.settings.audience.as_deref().map(|audience| ("audience", audience)));
        let mut authorization = None;
        match secret.as_ref().map(ExposeSecret::expose_secret) {
            Some(secret) if !self.settings.credentials_in_body => {
                let pair = format!("{}:{}", encoded(id.expose_secret()), encoded(secret));
                authorization = Some(auth::basic(&pair, secrets)?);
            }
            secret => form
                .extend([("client_id", id.expose_secret())].into_iter().chain(secret.map(|it| ("client_secret", it)))),
        }
        let form: Vec<String> = form.iter().map(|(name, value)| format!("{name}={}", encoded(value))).collect();
        let (url, secrets) = (self.url.clone(), secrets.clone());
        Ok(Tokens { url, authorization, form: form.join("&").into(), refresh, secrets, held: Mutex::default() })
    }
}

fn encoded(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, URL_COMPONENT)
}

pub(super) struct Tokens {
    url: Url,
    authorization: Option<HeaderValue>,
    form: SecretString,
    /// Where a rotated refresh token is kept, and the one that the user gave.
    refresh: Option<(RotatedToken, SecretString)>,
    secrets: Secrets,
    /// Locked during a refresh, so that all requests share one.
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    token: Option<Token>,
    failure: Option<(Instant, SendError)>,
}

struct Token {
    header: HeaderValue,
    /// When to renew it, and when it expires.
    life: Option<(Instant, Instant)>,
}

impl Tokens {
    /// The value for `Authorization`. `refused` is one that the API has just answered with 401.
    pub async fn header(
        &self,
        http: &reqwest::Client,
        refused: Option<&HeaderValue>,
    ) -> Result<HeaderValue, SendError> {
        let mut held = self.held.lock().await;
        let now = Instant::now();
        held.token.take_if(|token| Some(&token.header) == refused || token.life.is_some_and(|(_, end)| end <= now));
        let is_due = held.token.as_ref().is_none_or(|token| token.life.is_some_and(|(renewal, _)| renewal <= now));
        let has_just_failed = held.failure.as_ref().is_some_and(|(when, _)| when.elapsed() < FAILURE_LASTS);
        if is_due && !has_just_failed {
            match self.fetch(http).await {
                Ok(token) => *held = Held { token: Some(token), failure: None },
                Err(error) => {
                    held.failure = Some((Instant::now(), error));
                    let life = held.token.iter_mut().flat_map(|token| &mut token.life);
                    life.for_each(|(renewal, end)| *renewal = now + (*end - now) / 2);
                }
            }
        }
        let failure =
            || held.failure.clone().map_or_else(|| SendError::lasting("there is no token"), |(_, error)| error);
        held.token.as_ref().map(|token| token.header.clone()).ok_or_else(failure)
    }

    async fn fetch(&self, http: &reqwest::Client) -> Result<Token, SendError> {
        let failed = |cause: &dyn std::fmt::Display, is_passing| SendError {
            is_passing,
            advice: Some("Check the connection's `auth`. A refresh token may have expired or been withdrawn."),
            ..SendError::lasting(format!("no token could be had from {}: {cause}", self.url))
        };
        let mut form = self.form.expose_secret().to_string();
        let mut kept = None;
        if let Some((stored, given)) = &self.refresh {
            let stored = stored.clone();
            let held = tokio::task::spawn_blocking(|| stored.hold()).await.map_err(|error| failed(&error, false))?;
            let rotated = held.and_then(|held| kept.insert(held).read()).map_err(|fault| failed(&fault, false))?;
            let token = rotated.as_ref().unwrap_or(given).expose_secret();
            self.secrets.hide(token);
            form = format!("{form}&refresh_token={}", encoded(token));
        }
        let mut request = http.post(self.url.clone()).body(form);
        request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").header(ACCEPT, "application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let asked = Instant::now();
        let lost = |error| {
            let error = SendError::of(error);
            failed(&error.cause, error.is_passing)
        };
        let mut response = request.send().await.map_err(lost)?;
        let mut body = Vec::new();
        while body.len() < MOST_TOKEN_ANSWER
            && let Some(part) = response.chunk().await.map_err(lost)?
        {
            body.extend_from_slice(&part);
        }
        let (status, answer) = (response.status(), serde_json::from_slice::<Json>(&body).unwrap_or_default());

        let Some(access) = answer["access_token"].as_str().filter(|_| status.is_success()) else {
            // Only the error's own fields are shown, as the rest may hold a token that is not yet known to be one.
            let said = [&answer["error"], &answer["error_description"]].into_iter().filter_map(Json::as_str);
            let said = excerpt(&self.secrets.redact(&said.collect::<Vec<_>>().join(": ")));
            let cause = format!("it answered {status} and no `access_token`. {said}");
            return Err(failed(&cause.trim_end_matches(['.', ' ']), status.is_server_error() || status == 429));
        };
        self.secrets.hide(access);
        if let (Some(kept), Some(rotated)) = (&mut kept, answer["refresh_token"].as_str().filter(|it| !it.is_empty())) {
            self.secrets.hide(rotated);
            kept.write(&rotated.into()).map_err(|fault| failed(&fault, false))?;
        }
        // Some servers give the number as text.
        let seconds = answer["expires_in"].to_string().trim_matches('"').parse().ok();
        let life = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|life| !life.is_zero());
        let life = life.and_then(|life| asked.checked_add(life).map(|end| (end - RENEWAL_MARGIN.min(life / 2), end)));
        Ok(Token { header: auth::header("Bearer ", access).map_err(|fault| failed(&fault, false))?, life })
    }
}
