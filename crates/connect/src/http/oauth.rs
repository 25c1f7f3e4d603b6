//! OAuth 2 access tokens (RFC 6749), by client credentials or a refresh token.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use pipewright_engine::{Checker, Piece, RunContext};
use pipewright_record::Fault;
use pipewright_state::Journal;
use reqwest::header::HeaderValue;
use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::Deserialize;
use tokio::runtime::Builder;
use tokio::sync::{Mutex, oneshot};
use tokio::time::Instant;
use url::Url;

use super::SendError;
use super::auth::{self, at};
use super::connection::parse_url;
use super::token_server::{Token, TokenServer, encoded};
use crate::Secrets;

/// Requests that waited for a refresh share its failure for this long, rather than each trying again.
const FAILURE_LASTS: Duration = Duration::from_millis(100);

/// Makes a client with the connection's settings. Whether it takes the system's proxy depends on the URL.
pub(super) type ClientFor<'c> = &'c dyn Fn(&Url) -> Result<reqwest::Client, Fault>;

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
    pub fn tokens(&self, secrets: &Secrets, client_for: ClientFor, run: &RunContext) -> Result<Tokens, Fault> {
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
        let (http, url, secrets) = (client_for(&self.url)?, self.url.clone(), secrets.clone());
        let server = TokenServer { http, url, authorization, form: form.join("&").into(), refresh, secrets }.into();
        Ok(Tokens { server, held: Mutex::default(), asking: Default::default() })
    }
}

pub(super) struct Tokens {
    server: Arc<TokenServer>,
    /// Locked during a refresh, so that all requests share one.
    held: Mutex<Held>,
    asking: parking_lot::Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Held {
    token: Option<Token>,
    failure: Option<(Instant, SendError)>,
}

impl Tokens {
    /// The value for `Authorization`. `refused` is one that the API has just answered with 401.
    pub async fn header(&self, refused: Option<&HeaderValue>) -> Result<HeaderValue, SendError> {
        let mut held = self.held.lock().await;
        let now = Instant::now();
        held.token.take_if(|token| Some(&token.header) == refused || token.life.is_some_and(|(_, end)| end <= now));
        let is_due = held.token.as_ref().is_none_or(|token| token.life.is_some_and(|(renewal, _)| renewal <= now));
        let has_just_failed = held.failure.as_ref().is_some_and(|(when, _)| when.elapsed() < FAILURE_LASTS);
        if is_due && !has_just_failed {
            match self.fetch().await {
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

    /// On a thread of its own, since the server may spend the refresh token even if nobody waits for the answer.
    async fn fetch(&self) -> Result<Token, SendError> {
        let (server, (tell, told)) = (self.server.clone(), oneshot::channel());
        let runtime = Builder::new_current_thread().enable_all().build().map_err(SendError::lasting)?;
        let ask = move || {
            let _ = tell.send(runtime.block_on(server.ask()));
            runtime.shutdown_background();
        };
        let thread = std::thread::Builder::new().name("pipewright-token".into()).spawn(ask);
        *self.asking.lock() = Some(thread.map_err(SendError::lasting)?);
        told.await.map_err(SendError::lasting)?
    }
}

impl Drop for Tokens {
    /// The process must not end before a rotated token is stored.
    fn drop(&mut self) {
        if let Some(thread) = self.asking.get_mut().take().filter(|_| self.server.refresh.is_some()) {
            let _ = thread.join();
        }
    }
}
