//! Requests and answers as a recording holds them.

use std::io::Write;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pipewright_engine::{Outside, Policy};
use pipewright_record::{Arena, Cell, Fault};
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use tempfile::SpooledTempFile;
use url::Url;

use super::{Answer, Delivery, HttpConnection, Outgoing, SendError};
use crate::Secrets;

/// A larger answer is asked for each time.
const MOST_KEPT_BYTES: usize = 16 << 20;
const NOT_TEXT: &[u8] = &[0xff];
/// The headers of an answer that a test keeps. Others differ from call to call, or hold cookies.
const RECORDED_HEADERS: [&str; 4] = ["content-type", "etag", "link", "location"];

pub(super) struct Recorder {
    outside: Outside,
    secrets: Secrets,
}

impl HttpConnection {
    pub(super) fn recorder(&self) -> Option<Recorder> {
        Some(Recorder { outside: self.outside.clone()?, secrets: self.secrets.clone() })
    }

    /// Whether a test is being run, which reaches nothing.
    pub fn is_replayed(&self) -> bool {
        self.outside.as_ref().is_some_and(|outside| outside.policy() == Policy::Replay)
    }

    /// The answer that a test gives to a request which would write, if it gives one.
    pub fn replayed(&self, request: &Outgoing) -> Option<Delivery> {
        let (recorder, base) = (self.recorder().filter(|_| self.is_replayed())?, Url::parse(self.base()).ok()?);
        recorder.recall(&recorder.question(request, &base), request, &base)
    }
}

impl Recorder {
    /// `sending` is left undone where the recording has the answer, and always in a replay.
    pub async fn send(&self, request: &Outgoing, base: &Url, sending: impl Future<Output = Delivery>) -> Delivery {
        let question = self.question(request, base);
        if let Some(delivery) = self.recall(&question, request, base) {
            return delivery;
        }
        let question = Cell::Record { record: question };
        if self.outside.policy() == Policy::Replay {
            return Delivery::Lost(SendError::lasting(self.outside.miss(&question)));
        }
        if let Some(lost) = self.outside.failure(&question) {
            return Delivery::Lost(lost);
        }
        let mut delivery = sending.await;
        match &mut delivery {
            Delivery::Answered(answer) if answer.is_cut => {}
            Delivery::Answered(answer) => {
                let is_failure = matches!(answer.status.as_u16(), 401 | 403 | 408 | 429 | 500..);
                let kept = self
                    .kept(answer, request, base)
                    .map(|kept| self.outside.keep(&question, Arc::new(kept), is_failure));
                if let Some(Err(fault)) = kept {
                    return Delivery::Lost(SendError::lasting(fault));
                }
            }
            Delivery::Lost(lost) => self.outside.fail(&question, lost.clone(), &self.secrets.redact(&lost.cause)),
            Delivery::NotSent => {}
        }
        delivery
    }

    fn question(&self, request: &Outgoing, base: &Url) -> Vec<(String, Cell)> {
        let mut parts = vec![
            ("method".into(), Cell::Text(request.method.to_string())),
            ("url".into(), self.text(relative(&request.url_at(base), base).as_bytes())),
        ];
        parts.extend(request.body.as_ref().map(|body| ("body".into(), self.text(body))));
        parts.extend(self.headers(&request.headers, |name| name != CONTENT_TYPE || !self.is_for_test()));
        parts
    }

    /// A test may leave out the headers of a request, or those and its body.
    fn recall(&self, question: &[(String, Cell)], request: &Outgoing, base: &Url) -> Option<Delivery> {
        let fewest_parts = if self.outside.policy() == Policy::Replay { 2 } else { question.len() };
        let ask = |parts| self.outside.recall(&Cell::Record { record: question[..parts].to_vec() }).transpose();
        let answer = (fewest_parts..=question.len()).rev().find_map(ask)?;
        Some(match answer.and_then(|answer| restored(&answer, request, base)) {
            Ok(answer) => Delivery::Answered(Box::new(answer)),
            Err(fault) => Delivery::Lost(SendError::lasting(fault)),
        })
    }

    fn kept(&self, answer: &mut Answer, request: &Outgoing, base: &Url) -> Option<Cell> {
        let body = answer.bytes(MOST_KEPT_BYTES + 1).ok().filter(|body| body.len() <= MOST_KEPT_BYTES)?;
        let mut parts = vec![("status".into(), Cell::Number { number: answer.status.as_str().into() })];
        if answer.url != request.url_at(base) {
            parts.push(("url".into(), self.text(relative(&answer.url, base).as_bytes())));
        }
        parts.extend(
            self.headers(&answer.headers, |name| !self.is_for_test() || RECORDED_HEADERS.contains(&name.as_str())),
        );
        let encoded = |bytes: &[u8]| ("base64".into(), Cell::Text(BASE64_STANDARD.encode(bytes)));
        parts.push(match self.is_for_test().then(|| answer.whole_text(&self.secrets)) {
            Some(Ok(text)) => ("body".into(), Cell::Text(text)),
            // These bytes cannot be searched, and a step can only find that they are not text.
            Some(Err(_)) if !self.secrets.mask().is_empty() => encoded(NOT_TEXT),
            _ => String::from_utf8(body).map_or_else(|it| encoded(it.as_bytes()), |it| ("body".into(), Cell::Text(it))),
        });
        Some(Cell::Record { record: parts })
    }

    fn headers(&self, headers: &HeaderMap, is_kept: impl Fn(&HeaderName) -> bool) -> Option<(String, Cell)> {
        let joined = |name: &HeaderName| {
            let values: Vec<&[u8]> = headers.get_all(name).iter().map(HeaderValue::as_bytes).collect();
            (name.to_string(), self.text(&values.join(&b", "[..])))
        };
        let record: Vec<_> = headers.keys().filter(|name| is_kept(name)).map(joined).collect();
        (!record.is_empty()).then(|| ("headers".into(), Cell::Record { record }))
    }

    fn text(&self, bytes: &[u8]) -> Cell {
        let text = String::from_utf8_lossy(bytes);
        Cell::Text(if self.is_for_test() { self.secrets.redact(&text) } else { text.into() })
    }

    /// What goes into a file holds no secret. What stays in this process is exact.
    fn is_for_test(&self) -> bool {
        matches!(self.outside.policy(), Policy::Record | Policy::Replay)
    }
}

/// Without the base, which differs between environments and, for the sandbox, between runs.
fn relative(url: &Url, base: &Url) -> String {
    let rest = url.as_str().strip_prefix(base.as_str().trim_end_matches('/'));
    rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?'])).unwrap_or(url.as_str()).into()
}

fn restored(answer: &Cell, request: &Outgoing, base: &Url) -> Result<Answer, Fault> {
    let bad = |part: &str| Fault::new(format!("the `{part}` of its recorded answer is of no use"));
    let (mut status, mut headers, mut url) = (StatusCode::OK, HeaderMap::new(), request.url_at(base));
    let mut bytes = Vec::new();
    let Cell::Record { record: parts } = answer else { return Err(Fault::new("its recorded answer is no object")) };
    for (part, value) in parts {
        match (part.as_str(), value) {
            ("status", Cell::Number { number }) => status = number.parse().map_err(|_| bad(part))?,
            ("url", Cell::Text(path)) => {
                url = Outgoing { path: path.clone(), link: Url::parse(path).ok(), ..request.clone() }.url_at(base);
            }
            ("headers", Cell::Record { record }) => {
                for (name, value) in record {
                    let value =
                        if let Cell::Text(text) = value { HeaderValue::from_bytes(text.as_bytes()).ok() } else { None };
                    headers.insert(HeaderName::try_from(name).map_err(|_| bad(part))?, value.ok_or_else(|| bad(part))?);
                }
            }
            ("body", Cell::Text(text)) => bytes = text.clone().into(),
            ("base64", Cell::Text(text)) => bytes = BASE64_STANDARD.decode(text).map_err(|_| bad(part))?,
            ("json", value) => bytes = value.value(&Arena::default()).to_string().into(),
            _ => return Err(bad(part)),
        }
    }
    let mut body = SpooledTempFile::new(usize::MAX);
    body.write_all(&bytes).map_err(|_| bad("body"))?;
    Ok(Answer { status, headers, url, body, is_cut: false, follows_doubt: false })
}
