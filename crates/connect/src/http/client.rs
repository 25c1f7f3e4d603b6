//! Sends one request: signs it, follows the redirects that are safe, and tries again where that is safe.

use std::io::Write;
use std::time::Duration;

use bytes::Bytes;
use flate2::write::GzEncoder;
use pipewright_engine::WriteAccess;
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_LENGTH, HeaderValue, LOCATION};
use reqwest::{Method, Response, StatusCode};
use secrecy::ExposeSecret;
use tempfile::SpooledTempFile;
use tokio::runtime::{Handle, Id};
use tokio::sync::Semaphore;
use url::{Origin, Url};

use super::auth::Signer;
use super::connection::Manners;
use super::pace::{self, IsHalted, Pace};
use super::recorded::Recorder;
use super::{Answer, Delivery, Outgoing, SendError};

const MOST_REDIRECTS: usize = 10;
/// By signing, reqwest and hyper. A map that has to grow for them hashes every name again.
const ADDED_HEADERS: usize = 6;
const KEPT_IN_MEMORY: usize = 1 << 20;
/// Of the answer to a write, after decompression. The rest is not read.
const MOST_WRITE_ANSWER: u64 = 16 << 20;
/// What `Retry-After: 0` counts for against `max_wait`, so that it cannot go on for ever.
const LEAST_COUNTED_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Purpose {
    /// It changes something. It is repeated after it may have been applied only if `is_repeatable`.
    Write { access: WriteAccess, is_repeatable: bool },
    /// A GET or HEAD, or a request that the user has marked as changing nothing. An answer may take this many bytes.
    Read { most_bytes: u64 },
    /// A read that stops once it has more than this many bytes of the answer.
    Glance { bytes: u64 },
}

pub struct Client {
    /// One for each lane, with the id of its runtime.
    pools: Vec<(Id, reqwest::Client)>,
    base: Url,
    origin: Origin,
    signer: Option<Signer>,
    manners: Manners,
    pace: Pace,
    slots: Option<Semaphore>,
    /// A real run has none.
    recorder: Option<Recorder>,
}

impl Client {
    pub(super) fn new(pools: Vec<(Id, reqwest::Client)>, base: Url, signer: Option<Signer>, manners: Manners) -> Self {
        let slots = manners.max_in_flight.map(Semaphore::new);
        Client {
            pools,
            origin: base.origin(),
            base,
            signer,
            manners,
            pace: Pace::new(manners.spacing),
            slots,
            recorder: None,
        }
    }

    pub(super) fn through(self, recorder: Option<Recorder>) -> Self {
        Client { recorder, ..self }
    }

    /// That of the lane on which this runs.
    fn pool(&self) -> &reqwest::Client {
        let lane = Handle::current().id();
        &self.pools.iter().find(|(id, _)| *id == lane).unwrap_or(&self.pools[0]).1
    }

    pub fn base(&self) -> &str {
        self.base.as_str()
    }

    /// What came of the last attempt. A halt ends any waiting, but not a request that is under way.
    pub async fn send(&self, request: &Outgoing, purpose: Purpose, is_halted: IsHalted<'_>) -> Delivery {
        match &self.recorder {
            None => self.persist(request, purpose, is_halted).await,
            Some(recorder) => {
                Box::pin(recorder.send(request, &self.base, self.persist(request, purpose, is_halted))).await
            }
        }
    }

    async fn persist(&self, request: &Outgoing, purpose: Purpose, is_halted: IsHalted<'_>) -> Delivery {
        let is_repeatable = !matches!(purpose, Purpose::Write { is_repeatable: false, .. });
        let (mut retries, mut waited, mut has_doubt) = (0, Duration::ZERO, false);
        loop {
            let slot = if let Some(slots) = &self.slots { slots.acquire().await.ok() } else { None };
            if !self.pace.take_turn(is_halted).await {
                return Delivery::NotSent;
            }
            let attempt = self.attempt(request, purpose).await;
            let (may_retry, is_throttled, asked_wait) = match &attempt {
                Ok(answer) => match answer.status.as_u16() {
                    429 | 503 => (true, true, pace::retry_after(&answer.headers)),
                    408 => (true, false, None),
                    500 | 502 | 504 => (is_repeatable, false, None),
                    _ => (false, false, None),
                },
                Err(error) => (error.is_passing && (is_repeatable || !error.in_doubt), false, None),
            };
            let wait = asked_wait.unwrap_or_else(|| pace::backoff(retries));
            let has_patience = match asked_wait {
                Some(wait) => {
                    waited = waited.saturating_add(wait.max(LEAST_COUNTED_WAIT));
                    waited <= self.manners.max_wait
                }
                None => retries < self.manners.retries,
            };
            if !may_retry || !has_patience {
                return match attempt {
                    Ok(mut answer) => {
                        answer.follows_doubt = has_doubt;
                        Delivery::Answered(answer)
                    }
                    Err(error) => Delivery::Lost(SendError { in_doubt: error.in_doubt || has_doubt, ..error }),
                };
            }
            has_doubt |= attempt.map_or_else(|error| error.in_doubt, |answer| answer.leaves_doubt());
            retries += u32::from(asked_wait.is_none());
            if is_throttled {
                self.pace.pause(wait);
            }
            drop(slot);
            if wait >= Duration::from_secs(2) {
                tracing::info!("waiting {} s before a request to {} is tried again", wait.as_secs(), self.base);
            }
            pace::sleep(wait, is_halted).await;
        }
    }

    /// Waits before a further try at part of a request. False if there are no tries left.
    pub async fn back_off(&self, retries_so_far: u32, is_halted: IsHalted<'_>) -> bool {
        retries_so_far < self.manners.retries && pace::sleep(pace::backoff(retries_so_far), is_halted).await
    }

    async fn attempt(&self, request: &Outgoing, purpose: Purpose) -> Result<Box<Answer>, SendError> {
        let mut url = request.url_at(&self.base);
        let mut is_at_home = request.link.is_none() || url.origin() == self.origin;
        let (mut method, mut body) = (request.method.clone(), request.body.clone());
        let mut refused_token = None;
        for _ in 0..=MOST_REDIRECTS {
            let mut built = reqwest::Request::new(method.clone(), url.clone());
            let mut token = None;
            // Any header may hold a secret, so none goes to another origin.
            if is_at_home {
                built.headers_mut().reserve(request.headers.len() + ADDED_HEADERS);
                request.headers.iter().for_each(|(name, value)| _ = built.headers_mut().append(name, value.clone()));
                token = self.sign(&mut built, refused_token.as_ref()).await?;
                self.attach(body.clone(), &mut built)?;
            } else if body.is_some() {
                return Err(SendError::lasting("its body may hold secrets, and it leads to another origin"));
            }
            let response = within(self.manners.timeout, self.pool().execute(built)).await?;
            if response.status() == StatusCode::UNAUTHORIZED && token.is_some() && refused_token.is_none() {
                refused_token = token;
                continue;
            }
            let location = response
                .headers()
                .get(LOCATION)
                .and_then(|value| url.join(str::from_utf8(value.as_bytes()).ok()?).ok());
            let is_read = !matches!(purpose, Purpose::Write { .. });
            let may_leave = is_read && body.is_none();
            url = match (response.status().as_u16(), location) {
                (307 | 308, Some(next)) if may_leave || next.origin() == self.origin => next,
                // These turn a request into a GET, whose success would say nothing of a write.
                (status @ 301..=303, Some(next)) if may_leave || (is_read && status == 303) => {
                    (method, body) = (if method == Method::HEAD { method } else { Method::GET }, None);
                    next
                }
                _ => return read(response, url, purpose, self.manners.timeout).await,
            };
            is_at_home = url.origin() == self.origin;
        }
        Err(SendError::lasting(format!("it was redirected more than {MOST_REDIRECTS} times")))
    }

    /// Gives the OAuth token that it used, if any.
    async fn sign(
        &self,
        request: &mut reqwest::Request,
        refused: Option<&HeaderValue>,
    ) -> Result<Option<HeaderValue>, SendError> {
        match &self.signer {
            None => {}
            Some(Signer::Header(name, value)) => _ = request.headers_mut().entry(name).or_insert_with(|| value.clone()),
            Some(Signer::Query(name, key)) if request.url().query_pairs().all(|(own, _)| own != *name) => {
                request.url_mut().query_pairs_mut().append_pair(name, key.expose_secret());
            }
            Some(Signer::Query(..)) => {}
            Some(Signer::OAuth(tokens)) => {
                // Boxed, or its large future would be part of every request's.
                let token = Box::pin(tokens.header(refused)).await?;
                request.headers_mut().insert(AUTHORIZATION, token.clone());
                return Ok(Some(token));
            }
        }
        Ok(None)
    }

    fn attach(&self, body: Option<Bytes>, request: &mut reqwest::Request) -> Result<(), SendError> {
        let Some(mut body) = body.filter(|body| !body.is_empty()) else {
            // hyper would leave it out, which many servers answer with 411.
            if matches!(*request.method(), Method::POST | Method::PUT | Method::PATCH) {
                request.headers_mut().insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
            }
            return Ok(());
        };
        if self.manners.compress {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            body = encoder.write_all(&body).and_then(|()| encoder.finish()).map_err(SendError::lasting)?.into();
            request.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        *request.body_mut() = Some(body.into());
        Ok(())
    }
}

/// reqwest's own `read_timeout` sets a timer even for a part that is there already.
async fn within<T>(limit: Duration, part: impl Future<Output = reqwest::Result<T>>) -> Result<T, SendError> {
    tokio::time::timeout(limit, part).await.map_err(|_| SendError::timed_out())?.map_err(SendError::of)
}

async fn read(mut response: Response, url: Url, purpose: Purpose, limit: Duration) -> Result<Box<Answer>, SendError> {
    let most = match purpose {
        Purpose::Write { .. } => MOST_WRITE_ANSWER,
        Purpose::Read { most_bytes } | Purpose::Glance { bytes: most_bytes } => most_bytes,
    };
    let (mut body, mut length) = (SpooledTempFile::new(KEPT_IN_MEMORY), 0);
    let ending = async {
        while let Some(part) = within(limit, response.chunk()).await? {
            length += part.len() as u64;
            if length > most && !matches!(purpose, Purpose::Glance { .. }) {
                return Err(SendError::lasting(format!("its answer is larger than the limit of {} MiB", most >> 20)));
            }
            body.write_all(&part).map_err(|error| SendError::lasting(format!("its answer cannot be kept: {error}")))?;
            if length > most {
                return Ok(false);
            }
        }
        Ok(true)
    };
    // For a write the status has told what happened, so a body that breaks off changes nothing.
    let is_cut = match (ending.await, purpose) {
        (Ok(is_whole), _) => !is_whole,
        (Err(_), Purpose::Write { .. }) => true,
        (Err(error), _) => return Err(error),
    };
    let headers = std::mem::take(response.headers_mut());
    Ok(Box::new(Answer { status: response.status(), headers, url, body, is_cut, follows_doubt: false }))
}
