//! Asks for one OAuth 2 access token, and keeps the refresh token that comes with it.

use std::time::Duration;

use percent_encoding::utf8_percent_encode;
use pipewright_record::excerpt;
use pipewright_state::RotatedToken;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value as Json;
use tokio::time::Instant;
use url::Url;

use super::{SendError, URL_COMPONENT, auth};
use crate::Secrets;

/// A token is renewed this long before it expires, or halfway if it is short-lived.
const RENEWAL_MARGIN: Duration = Duration::from_secs(60);
const MOST_TOKEN_ANSWER: usize = 1 << 20;

pub(super) struct TokenServer {
    pub http: reqwest::Client,
    pub url: Url,
    pub authorization: Option<HeaderValue>,
    pub form: SecretString,
    /// Where a rotated refresh token is kept, and the one that the user gave.
    pub refresh: Option<(RotatedToken, SecretString)>,
    pub secrets: Secrets,
}

pub(super) struct Token {
    pub header: HeaderValue,
    /// When to renew it, and when it expires.
    pub life: Option<(Instant, Instant)>,
}

pub(super) fn encoded(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, URL_COMPONENT)
}

impl TokenServer {
    /// Waits while another process refreshes the same token.
    pub async fn ask(&self) -> Result<Token, SendError> {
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
        let mut request = self.http.post(self.url.clone()).body(form);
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
