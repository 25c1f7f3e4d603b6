//! Turns a batch into requests, hands them over in input order, and gives each record the outcome of its own.

use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use pipewright_connect::http::{Courier, Delivery, HttpConnection, Outgoing, Parcel};
use pipewright_engine::{Note, Operator, Outcome, Outlet, Port, RunContext, Schedule, Worker};
use pipewright_record::{Accessor, Arena, Fault, Path, Row, Value, excerpt, json};

use super::request::RequestTemplate;
use super::template::Filling;

const SENT: Outcome = Outcome::Named("sent");
const WOULD_SEND: Outcome = Outcome::Named("would_send");
/// The run was stopped while the request was under way.
const IN_DOUBT: Outcome = Outcome::Named("in_doubt");

const LOOK_UP_INTERVAL: Duration = Duration::from_millis(50);
/// How long a halted run still waits for the answers to requests in flight.
const GRACE: Duration = Duration::from_secs(2);
const MOST_SHOWN_OF_RESPONSE: usize = 400;

pub struct HttpWriter {
    pub connection: Arc<HttpConnection>,
    pub upsert: Option<RequestTemplate>,
    pub delete: Option<RequestTemplate>,
    pub key: Vec<Path>,
    pub concurrency: usize,
    /// Only a real run has one.
    pub courier: Option<Courier>,
}

impl Operator for HttpWriter {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let mut secrets = self.upsert.iter().chain(&self.delete).flat_map(RequestTemplate::secrets);
        secrets.try_for_each(|name| self.connection.secrets.load(name, run))?;
        let start = |access| Courier::start(&self.connection, self.concurrency, run, access);
        self.courier = run.write_access().map(start).transpose().map_err(|fault| fault.setting("connection"))?;
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        if self.courier.is_some() { Schedule::InTurn } else { Schedule::Parallel }
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let accessors = |paths: &[Path]| paths.iter().cloned().map(Accessor::new).collect();
        let [upsert, delete] = [&self.upsert, &self.delete]
            .map(|request| request.as_ref().map(|request| (request, accessors(&request.fields))));
        let deleted = Accessor::new(Path::key("_deleted"));
        Ok(Box::new(Sender { writer: self, upsert, delete, deleted, key: accessors(&self.key) }))
    }
}

struct Sender<'w> {
    writer: &'w HttpWriter,
    upsert: Option<(&'w RequestTemplate, Vec<Accessor>)>,
    delete: Option<(&'w RequestTemplate, Vec<Accessor>)>,
    deleted: Accessor,
    key: Vec<Accessor>,
}

impl Worker for Sender<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        match &self.writer.courier {
            Some(courier) => self.send(courier, rows, out),
            None => out.each(rows, |row, out| {
                let request = self.writer.connection.show(&self.request(&row, out.arena())?);
                out.note(&row, Note::Request { request });
                out.send(Port::MAIN, row);
                Ok(WOULD_SEND)
            }),
        }
    }
}

impl Sender<'_> {
    fn request<'a>(&self, row: &Row<'a>, arena: &'a Arena) -> Result<Outgoing, Fault> {
        let refused =
            |reason: &str, resolution: &str| Fault::new(reason).error("Request not sent").resolution(resolution);
        let (template, fields) = match self.deleted.get(row.record) {
            None | Some(Value::Null | Value::Bool(false)) => self.upsert.as_ref().ok_or_else(|| {
                refused(
                    "the record is not `_deleted`, and there is no `upsert` request",
                    "Add one, or filter the record out.",
                )
            }),
            Some(Value::Bool(true)) => self.delete.as_ref().ok_or_else(|| {
                refused(
                    "the record is `_deleted`, and there is no `delete` request",
                    "Add one, or filter the record out.",
                )
            }),
            Some(other) => Err(refused(
                &format!(
                    "`_deleted` is {}, {}, and not true or false",
                    other.kind().described(),
                    excerpt(&other.to_string())
                ),
                "Declare the column as `boolean`.",
            )),
        }?;
        template.fill(&Filling { row, fields, secrets: &self.writer.connection.secrets, arena })
    }

    fn key(&self, row: &Row, request: &Outgoing) -> Vec<u8> {
        let mut key = if self.key.is_empty() { request.path.clone().into_bytes() } else { Vec::new() };
        for field in &self.key {
            json::write(field.read(row).unwrap_or(Value::Null), &mut key);
            key.push(b',');
        }
        key
    }

    fn send<'a>(&self, courier: &Courier, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let halts_on_failure = out.stops_on_error();
        let (mut parcels, mut unsendable) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        let mut ends_run = false;
        for row in rows {
            let built = self.request(row, out.arena());
            let parcel = |request| Parcel { key: self.key(row, &request), request, halts_on_failure };
            let fault = built.map(|request| parcels.push(parcel(request))).err();
            ends_run = fault.as_ref().is_some_and(|fault| fault.fatal || halts_on_failure);
            unsendable.push(fault);
            if ends_run {
                break;
            }
        }
        if out.is_halted() {
            return;
        }
        let mut deliveries = Deliveries::of(courier, parcels);
        if !ends_run {
            out.end_turn();
        }
        for (row, fault) in rows.iter().zip(unsendable) {
            let result = fault.map_or_else(|| self.judge(row, deliveries.next(out), out.arena()), Err);
            if result == Ok(SENT) {
                out.send(Port::MAIN, *row);
            }
            out.settle(*row, result);
        }
    }

    fn judge<'a>(&self, row: &Row<'a>, delivery: Option<Delivery>, arena: &'a Arena) -> Result<Outcome, Fault> {
        let secrets = &self.writer.connection.secrets;
        let (error, happened, resolution) = match delivery {
            None => return Ok(IN_DOUBT),
            Some(Delivery::NotSent) => return Ok(Outcome::Stopped),
            Some(Delivery::Answered(answer)) if answer.status.is_success() => return Ok(SENT),
            Some(Delivery::Answered(answer)) => {
                let said = answer.location.unwrap_or_else(|| String::from_utf8_lossy(&answer.body).into());
                let said: String = secrets.redact(&said).split_whitespace().flat_map(|word| [" ", word]).collect();
                let said = said.replace(char::is_control, "");
                let said = &said[..said.floor_char_boundary(MOST_SHOWN_OF_RESPONSE)];
                let colon = if said.is_empty() { "" } else { ":" };
                (
                    "Request refused",
                    format!("was answered with {}{colon}{said}", answer.status),
                    advice(answer.status.as_u16()),
                )
            }
            Some(Delivery::Lost(lost)) if lost.in_doubt => (
                "Request in doubt",
                format!("got no answer: {}", secrets.redact(&lost.cause)),
                "The API may have applied it. Look there before you send it again.",
            ),
            Some(Delivery::Lost(lost)) => (
                "Request not sent",
                format!("could not be sent: {}", secrets.redact(&lost.cause)),
                "Check the connection's `base_url`, and that the API is up.",
            ),
        };
        let request = self.writer.connection.show(&self.request(row, arena)?);
        Err(Fault::new(format!("{} {} {happened}", request.method, request.url)).error(error).resolution(resolution))
    }
}

fn advice(status: u16) -> &'static str {
    match status {
        300..=399 => "A write is never redirected. Put the new address in the connection's `base_url`.",
        401 | 403 => "Check the connection's `auth`, and what that account may do.",
        404 | 405 => "Check the request's `url` and `method`, and the connection's `base_url`.",
        429 => "The API wants fewer requests. Lower `concurrency`.",
        500.. => "The API had trouble of its own. Try again later.",
        _ => "Correct the record or the request. To go on past such records, set `on_error` to `route`.",
    }
}

/// The deliveries of one batch, put back in order.
struct Deliveries<'c> {
    courier: &'c Courier,
    first: u64,
    receiver: std::sync::mpsc::Receiver<(u64, Delivery)>,
    arrived: Vec<Option<Delivery>>,
    next: usize,
    looked_up: Instant,
    /// Set once the run is halted.
    give_up_at: Option<Instant>,
}

impl<'c> Deliveries<'c> {
    fn of(courier: &'c Courier, parcels: Vec<Parcel>) -> Self {
        let arrived = parcels.iter().map(|_| None).collect();
        let (first, receiver) = courier.send(parcels);
        Deliveries { courier, first, receiver, arrived, next: 0, looked_up: Instant::now(), give_up_at: None }
    }

    /// `None` for a request that was still in flight when the run stopped waiting.
    fn next(&mut self, out: &mut Outlet) -> Option<Delivery> {
        let place = self.next;
        self.next += 1;
        while self.arrived[place].is_none() {
            let now = Instant::now();
            if now - self.looked_up >= LOOK_UP_INTERVAL {
                self.looked_up = now;
                out.show_progress();
            }
            if self.give_up_at.is_none() && out.is_halted() {
                self.courier.halt_from(self.first);
                self.give_up_at = Some(now + GRACE);
            }
            let is_too_late = self.give_up_at.is_some_and(|deadline| now >= deadline);
            match self.receiver.recv_timeout(if is_too_late { Duration::ZERO } else { LOOK_UP_INTERVAL }) {
                Ok((number, delivery)) => self.arrived[(number - self.first) as usize] = Some(delivery),
                Err(RecvTimeoutError::Timeout) if !is_too_late => {}
                Err(_) => break,
            }
        }
        self.arrived[place].take()
    }
}
