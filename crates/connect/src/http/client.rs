//! Sends one request, and tells what came of it.

use std::error::Error;

use bytes::Bytes;
use pipewright_engine::{Checker, Request, RunContext, WriteAccess};
use pipewright_record::{Diagnostic, Fault, Setting};
use reqwest::header::{HeaderMap, HeaderName, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{Method, StatusCode};
use url::{Host, Url};

use super::connection::Target;
use super::{HttpConnection, sandbox};
use crate::Secrets;

/// The rest of a longer response is not read.
const MOST_RESPONSE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Outgoing {
    pub method: Method,
    /// What follows the base URL, already escaped.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

impl Outgoing {
    /// Joined as text: resolving it as a reference would drop the end of the base, or let it name another host.
    pub(super) fn url(&self, base: &str) -> Result<Url, url::ParseError> {
        Url::parse(&match self.path.as_bytes().first() {
            None | Some(b'?') => format!("{base}{}", self.path),
            Some(_) => format!("{}/{}", base.trim_end_matches('/'), self.path.strip_prefix('/').unwrap_or(&self.path)),
        })
    }

    /// A header's name from a setting. One that cannot be a name, or is the client's own to set, is reported.
    pub fn header_name(name: &str, setting: Setting, checker: &mut Checker) -> Option<HeaderName> {
        let problem = match HeaderName::try_from(name) {
            Ok(name) if !matches!(name.as_str(), "content-length" | "transfer-encoding") => return Some(name),
            Ok(_) => format!("the header `{name}` is worked out for each request, and cannot be set"),
            Err(_) => format!("`{name}` cannot be the name of a header"),
        };
        checker.report(setting, Diagnostic::error("bad-header", problem));
        None
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: StatusCode,
    pub location: Option<String>,
    pub body: Vec<u8>,
}

#[derive(Debug)]
pub struct SendError {
    /// Whether the request may have reached the server all the same.
    pub in_doubt: bool,
    pub cause: String,
}

pub struct Client {
    inner: reqwest::Client,
    base: String,
}

impl Client {
    /// Needs a runtime to be current, on which a sandbox then serves.
    pub(super) fn open(connection: &HttpConnection, run: &RunContext, _access: WriteAccess) -> Result<Client, Fault> {
        let base = match &connection.target {
            Target::Url(url) => url.clone(),
            Target::Sandbox(log) => sandbox::serve(log.clone(), connection.secrets.clone())
                .map_err(|error| Fault::new(format!("the sandbox could not start: {error}")))?,
        };
        let mut headers = HeaderMap::new();
        if let Some(credentials) = &connection.credentials {
            headers.insert(&credentials.header, credentials.value(&connection.secrets, run)?);
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("Pipewright/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .timeout(connection.timeout)
            // Following a 301, 302 or 303 turns a write into a GET that reports success.
            .redirect(Policy::none());
        if is_loopback(&base) {
            // Nor are the system's certificates loaded for plain HTTP here, which takes longer than a small run.
            builder = builder.no_proxy();
            builder = if base.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
        }
        let inner =
            builder.build().map_err(|error| Fault::new(format!("HTTP cannot be set up: {}", causes(&error))))?;
        Ok(Client { inner, base: base.into() })
    }

    pub(super) async fn send(&self, request: Outgoing) -> Result<Answer, SendError> {
        let url = request.url(&self.base).map_err(|error| SendError { in_doubt: false, cause: error.to_string() })?;
        let mut built = reqwest::Request::new(request.method, url);
        *built.headers_mut() = request.headers;
        *built.body_mut() = request.body.map(Into::into);
        let mut response = self.inner.execute(built).await.map_err(|error| SendError {
            in_doubt: !error.is_connect() && !error.is_builder(),
            cause: if error.is_timeout() { "it timed out".into() } else { causes(&error.without_url()) },
        })?;
        let location = response.headers().get(LOCATION).map(|value| String::from_utf8_lossy(value.as_bytes()).into());
        let mut answer = Answer { status: response.status(), location, body: Vec::new() };
        // The status has told what happened, so a body that breaks off changes nothing.
        while answer.body.len() < MOST_RESPONSE_BYTES
            && let Ok(Some(part)) = response.chunk().await
        {
            answer.body.extend_from_slice(&part);
        }
        Ok(answer)
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// The innermost cause, which is the one that names what to fix.
fn causes(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

pub(super) fn shown(
    method: &Method,
    url: &str,
    headers: &HeaderMap,
    body: &Option<Bytes>,
    secrets: &Secrets,
) -> Request {
    let text = |bytes: &[u8]| secrets.redact(&String::from_utf8_lossy(bytes));
    Request {
        method: method.to_string(),
        url: secrets.redact(url),
        headers: headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect(),
        body: body.as_deref().map(text),
    }
}
