//! The practice API: a real server on loopback, so that a rehearsal takes the same way as the real thing.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderValue, USER_AGENT};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use pipewright_engine::Request;
use serde::Serialize;
use tokio::net::TcpListener;
use ts_rs::TS;
use url::Url;

use super::message::shown;
use super::shelves::Shelves;
use crate::Secrets;

const MOST_KEPT_REQUESTS: usize = 2_000;
const MOST_KEPT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct SandboxLog {
    pub total: usize,
    /// The first ones, in the order in which they came.
    pub requests: Vec<Request>,
    #[serde(skip)]
    bytes: usize,
}

pub(super) struct Practice {
    pub log: SandboxLog,
    pub shelves: Shelves,
}

/// Serves until the current runtime ends.
pub(super) fn serve(practice: Arc<Mutex<Practice>>, secrets: Secrets) -> io::Result<Url> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let url = Url::parse(&format!("http://{}", listener.local_addr()?)).map_err(io::Error::other)?;
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (practice, secrets) = (practice.clone(), secrets.clone());
            let service = service_fn(move |request| accept(request, practice.clone(), secrets.clone()));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    });
    Ok(url)
}

async fn accept(
    request: hyper::Request<Incoming>,
    practice: Arc<Mutex<Practice>>,
    secrets: Secrets,
) -> hyper::Result<Response<Full<Bytes>>> {
    let (mut head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let Practice { log, shelves } = &mut *practice.lock();
    log.total += 1;
    if log.requests.len() < MOST_KEPT_REQUESTS && log.bytes < MOST_KEPT_BYTES {
        for plumbing in [HOST, ACCEPT, ACCEPT_ENCODING, USER_AGENT, CONTENT_LENGTH] {
            head.headers.remove(plumbing);
        }
        log.bytes += body.len();
        let body = Some(&body[..]).filter(|body| !body.is_empty());
        log.requests.push(shown(&head.method, &head.uri.to_string(), &head.headers, body, &secrets));
    }
    let accepted = || (StatusCode::OK, serde_json::json!({"id": log.total}));
    let (status, answer) = shelves.answer(&head.method, head.uri.path(), &body).unwrap_or_else(accepted);
    let mut response = Response::new(Full::from(answer.to_string()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}
