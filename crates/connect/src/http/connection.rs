//! The settings of the `http` and `sandbox` connections, and what both become once checked.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pipewright_engine::{Checker, Connection, Request};
use pipewright_record::Diagnostic;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::auth::{Auth, Credentials};
use super::{Outgoing, SandboxLog};
use crate::Secrets;

const USUAL_TIMEOUT: u32 = 60;
/// The sandbox has no port until a run starts it.
const SANDBOX_AS_SHOWN: &str = "http://sandbox";

/// An API that is reached over HTTP or HTTPS.
#[derive(Deserialize, JsonSchema)]
pub struct Http {
    /// What every request's URL starts with, such as `https://shop.example.com/api`.
    base_url: String,
    /// How to sign in.
    auth: Option<Auth>,
    /// How many seconds one request may take.
    #[serde(default = "usual_timeout")]
    #[schemars(range(min = 1, max = 86_400), extend("x-advanced" = true))]
    timeout: u32,
}

fn usual_timeout() -> u32 {
    USUAL_TIMEOUT
}

/// A practice API on this computer. It accepts every request and shows what it got.
#[derive(Deserialize, JsonSchema)]
pub struct Sandbox {}

pub struct HttpConnection {
    pub(super) target: Target,
    pub(super) credentials: Option<Credentials>,
    pub(super) timeout: Duration,
    pub secrets: Secrets,
}

pub(super) enum Target {
    Url(Url),
    Sandbox(Arc<Mutex<SandboxLog>>),
}

impl Connection for Http {
    const TYPE: &'static str = "http";
    const TITLE: &'static str = "HTTP API";
    type Checked = HttpConnection;

    fn check(self, checker: &mut Checker) -> Option<HttpConnection> {
        let credentials = self.auth.and_then(|auth| auth.check(checker));
        let url = base_url(&self.base_url).map_err(|problem| checker.report("base_url", *problem)).ok()?;
        let timeout = Duration::from_secs(self.timeout.into());
        Some(HttpConnection { target: Target::Url(url), credentials, timeout, secrets: Secrets::default() })
    }
}

fn base_url(text: &str) -> Result<Url, Box<Diagnostic>> {
    let refused = |cause: &str, help: &str| Box::new(Diagnostic::error("bad-url", cause).help(help));
    let example = "Write it as in `https://shop.example.com/api`.";
    let url = Url::parse(text).map_err(|error| refused(&format!("this is not a URL: {error}"), example))?;
    if !matches!(url.scheme(), "http" | "https") {
        Err(refused("the URL must start with `https://` or `http://`", example))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(refused("the URL holds a user name or password", "Move them to `auth`."))
    } else if url.query().is_some() || url.fragment().is_some() {
        Err(refused("a base URL ends before any `?` or `#`", "Move the query to the `url` of the request."))
    } else {
        Ok(url)
    }
}

impl Connection for Sandbox {
    const TYPE: &'static str = "sandbox";
    const TITLE: &'static str = "Sandbox";
    type Checked = HttpConnection;

    fn check(self, _checker: &mut Checker) -> Option<HttpConnection> {
        let timeout = Duration::from_secs(USUAL_TIMEOUT.into());
        let target = Target::Sandbox(Arc::default());
        Some(HttpConnection { target, credentials: None, timeout, secrets: Secrets::default() })
    }
}

impl HttpConnection {
    /// What the sandbox has received, if this is one.
    pub fn sandbox_log(&self) -> Option<SandboxLog> {
        let Target::Sandbox(log) = &self.target else { return None };
        Some(log.lock().clone())
    }

    /// A request as it is or would be sent, without its secrets.
    pub fn show(&self, request: &Outgoing) -> Request {
        let base = match &self.target {
            Target::Url(url) => url.as_str(),
            Target::Sandbox(_) => SANDBOX_AS_SHOWN,
        };
        let url = request.url(base).map_or_else(|_| request.path.clone(), String::from);
        let mut shown = super::client::shown(&request.method, &url, &request.headers, &request.body, &self.secrets);
        let credentials = self.credentials.iter().filter(|own| !request.headers.contains_key(&own.header));
        shown.headers.extend(credentials.map(|own| (own.header.to_string(), own.masked())));
        shown
    }
}
