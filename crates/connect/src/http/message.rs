//! A request, what came of it, and how both are shown.

use std::error::Error;
use std::io::{self, Read, Seek};

use bytes::Bytes;
use pipewright_engine::{Checker, Request};
use pipewright_record::{Diagnostic, Fault, Setting};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, StatusCode};
use tempfile::SpooledTempFile;
use url::Url;
use xxhash_rust::xxh3::xxh3_128;

use crate::Secrets;

const MOST_SHOWN_IN_A_MESSAGE: usize = 400;
const TIMED_OUT: &str = "it timed out";

#[derive(Clone, Debug)]
pub struct Outgoing {
    pub method: Method,
    /// What follows the base URL, already escaped.
    pub path: String,
    /// A URL that the server gave, in place of base and path. At another origin it gets no headers or credentials.
    pub link: Option<Url>,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

impl Outgoing {
    /// As [`Outgoing::url_at`], for a base that is still text.
    pub fn url(&self, base: &str) -> Result<Url, url::ParseError> {
        Url::parse(base).map(|base| self.url_at(&base))
    }

    /// Put together from parts: resolving it as a reference would drop the end of the base, or let it name another host.
    pub(super) fn url_at(&self, base: &Url) -> Url {
        if let Some(link) = &self.link {
            return link.clone();
        }
        let without_fragment = self.path.trim_end().split('#').next().unwrap_or_default();
        let (path, query) = without_fragment.split_once('?').map_or((without_fragment, None), |(a, b)| (a, Some(b)));
        let mut url = base.clone();
        if !path.is_empty() {
            url.set_path(&[base.path().trim_end_matches('/'), "/", path.strip_prefix('/').unwrap_or(path)].concat());
        }
        url.set_query(query);
        url
    }

    /// A key for an `idempotency_header` that depends on nothing but `of`. Some APIs insist on a UUID.
    pub fn idempotency_key(of: &str) -> String {
        uuid::Builder::from_random_bytes(xxh3_128(of.as_bytes()).to_le_bytes()).into_uuid().to_string()
    }

    pub fn set_idempotency_key(&mut self, header: Option<&HeaderName>, key: &str) {
        self.headers.extend(header.cloned().zip(HeaderValue::try_from(key).ok()));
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
pub enum Delivery {
    Answered(Box<Answer>),
    Lost(SendError),
    /// The run was halted while the request waited.
    NotSent,
}

#[derive(Debug)]
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// After any redirects.
    pub url: Url,
    /// Decompressed, and on disk if it is large. Read it from the start with [`Answer::bytes`], or rewind it.
    pub body: SpooledTempFile,
    /// Whether the body broke off or passed the limit. Only the answer to a write or a glance can come back so.
    pub is_cut: bool,
    /// Whether an earlier try at the same request may have been applied.
    pub follows_doubt: bool,
}

impl Answer {
    /// The start of the body.
    pub fn bytes(&mut self, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.body.rewind()?;
        self.body.by_ref().take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Whether it is open what the server did. A 501 or 503 says that it did nothing. A 302 or 303 may lead to a page
    /// for signing in, or to the result of a POST that was applied.
    pub fn leaves_doubt(&self) -> bool {
        matches!(self.status.as_u16(), 302 | 303 | 500 | 502 | 504..600)
    }
}

#[derive(Clone, Debug)]
pub struct SendError {
    /// Whether the request may have reached the server all the same.
    pub in_doubt: bool,
    /// Whether trying again could help.
    pub is_passing: bool,
    pub cause: String,
    /// Set when the connection as a whole is of no use, as when signing in is refused.
    pub advice: Option<&'static str>,
}

impl SendError {
    pub(super) fn lasting(cause: impl ToString) -> Self {
        SendError { in_doubt: false, is_passing: false, cause: cause.to_string(), advice: None }
    }

    pub(super) fn timed_out() -> Self {
        SendError { in_doubt: true, is_passing: true, cause: TIMED_OUT.into(), advice: None }
    }

    pub(super) fn of(error: reqwest::Error) -> Self {
        let (in_doubt, is_malformed) = (!error.is_connect() && !error.is_builder(), error.is_builder());
        let cause = if error.is_timeout() { TIMED_OUT.into() } else { root_cause(&error.without_url()) };
        SendError { in_doubt, is_passing: !is_malformed && !cause.contains("certificate"), cause, advice: None }
    }
}

/// The innermost cause, which is the one that names what to fix.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

impl Delivery {
    /// Whether the API may have applied the request, at any try.
    pub fn may_have_arrived(&self) -> bool {
        match self {
            Delivery::Answered(answer) => answer.status.is_success() || answer.leaves_doubt() || answer.follows_doubt,
            Delivery::Lost(lost) => lost.in_doubt,
            Delivery::NotSent => false,
        }
    }

    /// Why a request that did not succeed failed, with the request and the response.
    pub fn fault(&mut self, request: &Request, secrets: &Secrets) -> Fault {
        let what = |happened: String| Fault::new(format!("{} {} {happened}", request.method, request.url));
        let mut fault = match self {
            Delivery::Answered(answer) => {
                let body = answer.text(Request::MOST_KEPT, secrets);
                let location = answer.headers.get(LOCATION).and_then(|location| location.to_str().ok());
                let said = location.map_or_else(|| body.clone(), |location| secrets.redact(location));
                let said: String = said.split_whitespace().flat_map(|word| [" ", word]).collect();
                let said = clipped(said.replace(char::is_control, ""), MOST_SHOWN_IN_A_MESSAGE);
                let colon = if said.is_empty() { "" } else { ":" };
                let mut fault = what(format!("was answered with {}{colon}{said}", answer.status));
                fault.response = Some(format!("{}\n\n{body}", answer.status));
                fault.error("Request refused").resolution(advice(answer.status.as_u16()))
            }
            Delivery::Lost(SendError { cause, advice: Some(advice), .. }) => Fault::new(secrets.redact(cause))
                .error("Sign-in failed")
                .resolution(*advice)
                .setting("connection")
                .fatal(),
            Delivery::Lost(lost) => {
                let happened = if lost.in_doubt { "got no answer" } else { "could not be sent" };
                what(format!("{happened}: {}", secrets.redact(&lost.cause)))
                    .error("Request failed")
                    .resolution("Check the connection's settings, and that the API is up.")
            }
            Delivery::NotSent => what("was not sent, as the run was stopped".into()).fatal(),
        };
        fault.request = Some(request.abridged());
        fault
    }
}

fn advice(status: u16) -> &'static str {
    match status {
        300..=399 => "This redirect cannot be followed safely. Put the new address in the connection's `base_url`.",
        401 | 403 => "Check the connection's `auth`, and what that account may do.",
        404 | 405 => "Check the request's `url` and `method`, and the connection's `base_url`.",
        429 => "The API wants fewer requests. Set the connection's `rate_limit`, and go on with `--resume`.",
        500.. => "The API had trouble of its own. Go on later with `--resume`.",
        _ => "Correct the record or the request. To go on past such records, set `on_error` to `route`.",
    }
}

fn clipped(mut text: String, most: usize) -> String {
    text.truncate(text.floor_char_boundary(most));
    text
}

pub(super) fn shown(
    method: &Method,
    url: &str,
    headers: &HeaderMap,
    body: Option<&[u8]>,
    secrets: &Secrets,
) -> Request {
    let mask = secrets.mask();
    let text = |bytes: &[u8]| mask.shown(&encoding_rs::UTF_8.decode_without_bom_handling(bytes).0);
    Request {
        method: method.to_string(),
        url: mask.shown(url),
        headers: headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect(),
        body: body.map(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_follows_the_whole_base_and_cannot_name_another_host() {
        for (base, path, url) in [
            ("http://a.test/v1", "", "http://a.test/v1"),
            ("http://a.test/v1", "?q=a b", "http://a.test/v1?q=a%20b"),
            ("http://a.test/v1/", "/items/a%2Fb?x=1?2#top", "http://a.test/v1/items/a%2Fb?x=1?2"),
            ("http://a.test", "items/", "http://a.test/items/"),
            ("http://a.test", "//b.test/x", "http://a.test//b.test/x"),
            ("http://a.test", "@b.test", "http://a.test/@b.test"),
        ] {
            let (method, headers) = Default::default();
            let request = Outgoing { method, path: path.into(), link: None, headers, body: None };
            assert_eq!(request.url(base).unwrap().as_str(), url);
        }
    }
}
