//! Sends the requests of operations over a connection's one client, and reads the answers. Writes go in the ledger.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pipewright_connect::MASK;
use pipewright_connect::http::operations::Variables;
use pipewright_connect::http::{Delivery, HttpConnection, Method, Outgoing, Purpose, Session};
use pipewright_engine::{InDoubt, Note, Request, RunContext, WriteAccess};
use pipewright_record::{Arena, Fault, Value, excerpt, json};
use pipewright_state::{Entry, Fate, Journal, Ledger, Past, Writer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::call::Call;
use super::drive::Halt;
use super::values::{as_record, dotted};

const MOST_ANSWER_BYTES: u64 = 16 << 20;
const NOT_SENT: &str = "Not sent";

pub struct Line {
    pub connection: Arc<HttpConnection>,
    pub session: Arc<Session>,
    pub access: Option<WriteAccess>,
    /// How long a cancelled run still waits for the answers to requests in flight.
    pub grace: Duration,
    step: String,
    account: Option<Account>,
}

/// The ledger of a step's writes.
struct Account {
    ledger: Ledger,
    past: Mutex<Past>,
    job_key: String,
    next_ticket: AtomicU64,
    /// Whether nothing but the ledger keeps a POST from being repeated.
    guards_posts: bool,
    choice: Option<InDoubt>,
}

pub struct Reply<'a> {
    pub status: u16,
    /// Its JSON, or else its text. Of a success, only the operation's `payload_property`.
    pub body: Value<'a>,
    pub etag: Option<&'a str>,
    /// What followed the base URL in a request that only read.
    pub path: String,
    /// Whether a secret in it now reads as the mask.
    pub is_masked: bool,
    /// Whether the API may have applied the request, whatever the status.
    pub may_have_arrived: bool,
    /// For a status other than 2xx: what was sent and answered.
    pub refusal: Option<Fault>,
}

/// In a real run the reply, and otherwise the note. A pipeline test may give both.
pub struct Written<'a> {
    pub reply: Option<Reply<'a>>,
    pub note: Option<Note>,
}

impl Line {
    pub fn open<'c>(
        connection: &Arc<HttpConnection>,
        reads: impl IntoIterator<Item = &'c Call>,
        writes: impl IntoIterator<Item = &'c Call>,
        run: &RunContext,
    ) -> Result<Line, Fault> {
        let access = run.write_access();
        let sent = reads.into_iter().chain(writes.into_iter().filter(|_| access.is_some()));
        sent.flat_map(|call| call.operation.secrets()).try_for_each(|name| connection.secrets.load(name, run))?;
        let (session, step) = (connection.session(run)?, run.place().step_id().into());
        let grace = run.service::<Journal>()?.grace;
        Ok(Line { connection: connection.clone(), session, access, grace, step, account: None })
    }

    /// From now on, a resumed run knows what [`Line::write`] has delivered.
    pub fn keep_account(&mut self, destination: &str, guards_posts: bool, run: &RunContext) -> Result<(), Fault> {
        let Some(access) = self.access else { return Ok(()) };
        let (journal, is_rehearsal) = (run.service::<Journal>()?, self.connection.is_sandbox());
        let job = journal
            .job(&Writer { step: &self.step, destination, input: None, is_rehearsal, always_resumes: false }, true)?;
        self.account = Some(Account {
            ledger: Ledger::open(&journal, &job, guards_posts && !is_rehearsal, access)?,
            next_ticket: job.first_ticket().into(),
            past: job.past.into(),
            job_key: job.key,
            guards_posts,
            choice: journal.recovery.in_doubt,
        });
        Ok(())
    }

    pub fn close(&self) -> Result<(), Fault> {
        self.account.iter().try_for_each(|account| account.ledger.close())
    }

    pub fn request<'a>(
        &self,
        call: &'a Call,
        variables: &Variables,
        payload: Option<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<Outgoing, Fault> {
        let request = call.operation.request(variables, payload, &self.connection.secrets, arena);
        request.map_err(|fault| fault.setting(&call.setting))
    }

    pub async fn read<'a>(
        &self,
        call: &'a Call,
        variables: Variables<'a>,
        payload: Option<Value<'a>>,
        halt: Halt<'_>,
        arena: &'a Arena,
    ) -> Result<Reply<'a>, Fault> {
        let request = self.request(call, &variables, payload, arena)?;
        let delivery = self.send(&request, Purpose::Read { most_bytes: MOST_ANSWER_BYTES }, halt).await;
        let has_more = matches!(&delivery, Delivery::Answered(answer) if answer.next_link().is_some());
        let reply = self.reply(call, variables, &request, delivery, arena)?;
        if has_more && matches!(reply.body, Value::List(_)) {
            let fault = Fault::new(format!("the answer to `{}` is only the first page of a list", call.operation.name));
            return Err(fault.resolution("Ask for a larger page, or list with `read_http`.").setting(&call.setting));
        }
        Ok(Reply { path: request.path, ..reply })
    }

    /// `whose` names the record in the ledger.
    pub async fn write<'a>(
        &self,
        call: &Call,
        variables: Variables<'a>,
        mut request: Outgoing,
        whose: &str,
        halt: Halt<'_>,
        arena: &'a Arena,
    ) -> Result<Written<'a>, Fault> {
        let Some((access, account)) = self.access.zip(self.account.as_ref()) else {
            return self.rehearse(call, variables, &request, arena);
        };
        let answered = |reply| Written { reply: Some(reply), note: None };
        let is_repeatable = request.method.is_idempotent() || call.operation.idempotency_header.is_some();
        let (entry, earlier) = account.entry_for(whose, &request)?;
        let is_doubtful = entry.is_post
            && (entry.fate == Fate::InDoubt && !is_repeatable
                || entry.fate == Fate::Failed && account.has_other_doubt(whose));
        match (entry.fate, account.choice) {
            (Fate::Delivered | Fate::Skipped, _) => {
                return self.understood(call, variables, entry.status.max(200), &earlier, arena).map(answered);
            }
            (_, None) if is_doubtful => {
                let shown = self.connection.show(&request);
                let reason = format!("an earlier run sent {} {} and got no clear answer", shown.method, shown.url);
                return Err(crate::write_http::doubtful(Fault::new(reason)));
            }
            (_, Some(InDoubt::Skip)) if is_doubtful => {
                account.ledger.note(&Entry { fate: Fate::Skipped, ..entry }.stored(""))?;
                return self.understood(call, variables, 200, "", arena).map(answered);
            }
            _ => {}
        }
        if let Some(header) = &call.operation.idempotency_header {
            let key = Outgoing::idempotency_key(&format!("{} {} {}", account.job_key, entry.ticket, entry.content));
            request.set_idempotency_key(Some(header), &key);
        }
        if entry.is_post {
            account.ledger.confirm(&Entry { fate: Fate::InDoubt, ..entry }.stored("")).await?;
        }
        let mut delivery = self.send(&request, Purpose::Write { access, is_repeatable }, halt).await;
        let (fate, status, text) = match &mut delivery {
            Delivery::Answered(answer) if answer.status.is_success() => {
                let text = answer.whole_text(&self.connection.secrets).unwrap_or_default();
                (Fate::Delivered, answer.status.as_u16(), text)
            }
            other if other.may_have_arrived() => (Fate::InDoubt, 0, String::new()),
            _ => (Fate::Failed, 0, String::new()),
        };
        let reply = self.reply(call, variables, &request, delivery, arena);
        let fate = if fate == Fate::Delivered && reply.is_err() { Fate::InDoubt } else { fate };
        account.ledger.note(&Entry { fate, status, ..entry }.stored(&text))?;
        reply.map(answered)
    }

    /// Shows a write in place of sending it.
    pub fn rehearse<'a>(
        &self,
        call: &Call,
        variables: Variables<'a>,
        request: &Outgoing,
        arena: &'a Arena,
    ) -> Result<Written<'a>, Fault> {
        let is_delete =
            request.method == Method::DELETE || call.setting.0.last().is_some_and(|it| it == "operation_delete");
        let note = Note::Request { request: self.connection.show(request), records: 1, is_delete };
        let reply = self.connection.replayed(request).map(|it| self.reply(call, variables, request, it, arena));
        Ok(Written { reply: reply.transpose()?, note: Some(note) })
    }

    pub async fn send(&self, request: &Outgoing, purpose: Purpose, halt: Halt<'_>) -> Delivery {
        let began = Instant::now();
        let mut delivery = self.session.client.send(request, purpose, &|| halt.is_halted()).await;
        if self.access.is_some() {
            self.connection.log(&self.step, request, &mut delivery, 1, began);
        }
        delivery
    }

    /// No answer, a status that is not allowed, and an `error_expression` that speaks are all faults.
    pub fn reply<'a>(
        &self,
        call: &Call,
        variables: Variables<'a>,
        request: &Outgoing,
        mut delivery: Delivery,
        arena: &'a Arena,
    ) -> Result<Reply<'a>, Fault> {
        let secrets = &self.connection.secrets;
        let fault = |delivery: &mut Delivery| {
            let fault = delivery.fault(&self.connection.show(request), secrets);
            let setting = if fault.fatal { super::properties::at("rest_system") } else { call.setting.clone() };
            fault.setting(setting)
        };
        let answer = match &mut delivery {
            Delivery::Answered(answer) if call.allows(answer.status.as_u16()) => answer,
            Delivery::NotSent => return Err(fault(&mut delivery).error(NOT_SENT)),
            _ => return Err(fault(&mut delivery)),
        };
        let is_success = answer.status.is_success();
        let text = match answer.whole_text(secrets) {
            Err(_) if !is_success => answer.text(Request::MOST_KEPT, secrets),
            text => text?,
        };
        let is_masked = text.contains(MASK) && answer.bytes(usize::MAX).is_ok_and(|bytes| bytes != text.as_bytes());
        let etag = answer.headers.get("etag").and_then(|etag| etag.to_str().ok()).map(|etag| arena.text(etag));
        let reply = self.understood(call, variables, answer.status.as_u16(), &text, arena)?;
        let may_have_arrived = delivery.may_have_arrived();
        Ok(Reply { etag, is_masked, may_have_arrived, refusal: (!is_success).then(|| fault(&mut delivery)), ..reply })
    }

    fn understood<'a>(
        &self,
        call: &Call,
        variables: Variables<'a>,
        status: u16,
        text: &str,
        arena: &'a Arena,
    ) -> Result<Reply<'a>, Fault> {
        let (operation, text) = (&call.operation, arena.text(text));
        let mut body =
            if text.is_empty() { Value::Null } else { json::parse(text, arena).unwrap_or(Value::Text(text)) };
        if let Some(error) =
            operation.error_in(&Variables { body: Some(body), ..variables }, &self.connection.secrets)?
        {
            let mut fault =
                Fault::new(format!("the answer to `{}` holds an error: {}", operation.name, excerpt(&error)));
            fault.response = Some(Request::abridge(text));
            return Err(fault.error("Request refused").setting(&call.setting));
        }
        if let Some(path) = call.payload_property.as_ref().filter(|_| (200..300).contains(&status)) {
            body = as_record(body).and_then(|whole| dotted(whole, path)).unwrap_or(Value::Null);
        }
        Ok(Reply {
            status,
            body,
            etag: None,
            path: String::new(),
            is_masked: false,
            may_have_arrived: true,
            refusal: None,
        })
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        // A run that got this far without closing it has already failed.
        let _ = self.close();
    }
}

impl Account {
    /// What an earlier run of the job noted of this very request, with its answer, or else a new entry.
    fn entry_for(&self, whose: &str, request: &Outgoing) -> Result<(Entry, String), Fault> {
        let identity = xxh3_64(whose.as_bytes());
        let content = xxh3_64_with_seed(request.body.as_deref().unwrap_or_default(), xxh3_64(request.path.as_bytes()));
        let mut past = self.past.lock();
        let earlier = past.take(identity, content)?;
        Ok(earlier.unwrap_or_else(|| {
            let ticket = self.next_ticket.fetch_add(1, Ordering::Relaxed);
            let is_post = self.guards_posts && !request.method.is_idempotent();
            (Entry { ticket, identity, content, group: ticket, fate: Fate::Failed, is_post, status: 0 }, String::new())
        }))
    }

    /// Whether a post for this record is in doubt under another content, as when its payload holds the time.
    fn has_other_doubt(&self, whose: &str) -> bool {
        !whose.is_empty() && self.past.lock().has(xxh3_64(whose.as_bytes()), &[Fate::InDoubt])
    }
}

pub fn is_not_sent(fault: &Fault) -> bool {
    fault.error.as_deref() == Some(NOT_SENT)
}
