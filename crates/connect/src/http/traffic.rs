//! The first requests that a run sends over a connection, with their answers, for its history.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use pipewright_engine::{OutsideWrite, Request, WriteKind};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Delivery, HttpConnection, Outgoing};

const MOST_KEPT_EXCHANGES: usize = 1_000;
const MOST_KEPT_BYTES: usize = 4 << 20;
/// More than is kept, so that a secret that straddles the end is still found whole and masked.
const MOST_READ_OF_BODY: usize = Request::MOST_KEPT + (16 << 10);

/// Without secrets, and with bodies cut to [`Request::MOST_KEPT`].
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct KeptExchange {
    pub step: String,
    pub request: Request,
    pub is_cut: bool,
    pub records: usize,
    /// `None` if no answer came. `response` then says why.
    pub status: Option<u16>,
    pub response: String,
    #[ts(type = "number")]
    pub milliseconds: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Traffic {
    pub total: usize,
    /// In the order in which they ended.
    pub first: Vec<KeptExchange>,
}

#[derive(Default)]
pub(super) struct TrafficLog {
    /// Each has its own room, so that many lookups do not crowd out what was written.
    reads: Room,
    writes: Room,
    first: Mutex<Vec<KeptExchange>>,
}

#[derive(Default)]
struct Room {
    total: AtomicUsize,
    bytes: AtomicUsize,
}

impl HttpConnection {
    /// Once the log is full, this only counts.
    pub fn log(&self, step: &str, request: &Outgoing, delivery: &mut Delivery, records: usize, began: Instant) {
        let room = if request.method.is_safe() { &self.traffic.reads } else { &self.traffic.writes };
        if matches!(delivery, Delivery::NotSent)
            || room.total.fetch_add(1, Ordering::Relaxed) >= MOST_KEPT_EXCHANGES
            || room.bytes.load(Ordering::Relaxed) >= MOST_KEPT_BYTES
        {
            return;
        }
        let milliseconds = began.elapsed().as_millis() as u64;
        let (status, response) = match delivery {
            Delivery::Answered(answer) => {
                (Some(answer.status.as_u16()), answer.text(Request::MOST_KEPT, &self.secrets))
            }
            Delivery::Lost(lost) => (None, self.secrets.redact(&lost.cause)),
            Delivery::NotSent => return,
        };
        let body = request.body.as_ref().map(|body| body.slice(..body.len().min(MOST_READ_OF_BODY)));
        let mut request = self.show(&Outgoing { body, ..request.clone() });
        let is_cut = request.cut_body();
        let texts =
            request.headers.iter().map(|(_, value)| value).chain(&request.body).chain([&request.url, &response]);
        room.bytes.fetch_add(texts.map(String::len).sum(), Ordering::Relaxed);
        self.traffic.first.lock().push(KeptExchange {
            step: step.into(),
            request,
            is_cut,
            records,
            status,
            response,
            milliseconds,
        });
    }

    pub fn take_traffic(&self) -> Traffic {
        let first = std::mem::take(&mut *self.traffic.first.lock());
        let totals = [&self.traffic.reads, &self.traffic.writes].map(|room| room.total.swap(0, Ordering::Relaxed));
        Traffic { total: totals.iter().sum(), first }
    }

    /// What sending with these methods changes.
    pub fn written_with(&self, methods: &[&str]) -> OutsideWrite {
        let kind = if self.is_sandbox() { WriteKind::Sandbox } else { WriteKind::Api };
        let adds = methods.iter().any(|method| !method.parse().is_ok_and(|it: reqwest::Method| it.is_idempotent()));
        OutsideWrite { kind, place: self.base().into(), action: methods.join(", "), adds }
    }
}
