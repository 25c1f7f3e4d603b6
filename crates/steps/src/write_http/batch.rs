//! The records of one request, and what can become of each.

use std::sync::Arc;

use pipewright_connect::http::Outgoing;
use pipewright_engine::Outcome;
use pipewright_record::Fault;
use pipewright_state::Entry;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::operation::Operation;
use crate::request::Frame;

pub const SENT: Outcome = Outcome::Named("sent");
pub const WOULD_SEND: Outcome = Outcome::Named("would_send");
pub const ALREADY_SENT: Outcome = Outcome::Named("already_sent");
pub const ALREADY_GONE: Outcome = Outcome::Named("already_gone");
pub const TOLERATED: Outcome = Outcome::Named("tolerated");
/// It may have been applied, and the user has yet to say what to do.
pub const IN_DOUBT: Outcome = Outcome::Named("in_doubt");
/// It was in doubt, and the user has said that it arrived.
pub const SKIPPED: Outcome = Outcome::Named("skipped");
/// It is not among the records of a resend.
pub const LEFT_OUT: Outcome = Outcome::Named("left_out");

#[derive(Clone)]
pub struct Verdict {
    pub result: Result<Outcome, Fault>,
    /// 0 without an answer.
    pub status: u16,
    /// Without secrets, and only if a later step takes it.
    pub response: Option<Arc<str>>,
    /// For a record in doubt that does not fail for it.
    pub doubt: Option<Fault>,
}

impl Verdict {
    pub fn of(result: Result<Outcome, Fault>) -> Self {
        Verdict { result, status: 0, response: None, doubt: None }
    }

    pub fn in_doubt(fault: Fault) -> Self {
        Verdict { doubt: Some(doubtful(fault)), ..Verdict::of(Ok(IN_DOUBT)) }
    }
}

pub fn doubtful(fault: Fault) -> Fault {
    fault.error("Request in doubt").resolution(
        "The API may have applied it. Look there, then go on with `--resume` and `--in-doubt resend` or `--in-doubt skip`.",
    )
}

pub struct Member {
    pub entry: Entry,
    /// What it adds to the body.
    pub item: Vec<u8>,
}

/// How an earlier run sent these records, where they must go together again.
#[derive(Clone, Copy, PartialEq)]
pub struct Precedent {
    pub group: u64,
    pub is_doubtful: bool,
}

pub struct Batch {
    pub is_delete: bool,
    pub head: Outgoing,
    pub frame: Option<Frame>,
    pub members: Vec<Member>,
    /// Batches that share one are sent in order.
    pub keys: Vec<u64>,
    pub precedent: Option<Precedent>,
}

impl Batch {
    pub fn everyone(&self) -> Vec<usize> {
        (0..self.members.len()).collect()
    }

    pub fn group(&self, members: &[usize]) -> u64 {
        members.iter().fold(0, |hash, place| xxh3_64_with_seed(&self.members[*place].entry.ticket.to_le_bytes(), hash))
    }

    /// Whether an earlier run may have applied it, in a way that the API would not recognise now.
    pub fn is_in_doubt(&self, operation: &Operation) -> bool {
        let is_recognised = |group| operation.idempotency_header.is_some() && group == self.group(&self.everyone());
        self.precedent.is_some_and(|last| last.is_doubtful && operation.is_post() && !is_recognised(last.group))
    }

    /// The request for some of the members. Its idempotency key depends on nothing but them and the job.
    pub fn request(&self, members: &[usize], operation: &Operation, job_key: &str) -> Outgoing {
        let mut request = self.head.clone();
        let items = members.iter().map(|place| &self.members[*place].item[..]);
        request.body = self.frame.as_ref().map(|frame| frame.around(items).into());
        if let Some(name) = &operation.idempotency_header {
            request.set_idempotency_key(
                Some(name),
                &Outgoing::idempotency_key(&format!("{job_key} {}", self.group(members))),
            );
        }
        request
    }
}
