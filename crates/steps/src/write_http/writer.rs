//! The writer in a run: hands batches over in input order, and gives each record the outcome of its own.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use pipewright_connect::http::{Courier, HttpConnection, Session};
use pipewright_engine::Reliance;
use pipewright_engine::{
    Ending, Holding, InDoubt, Note, Operator, Outcome, Outlet, Port, Release, Released, RunContext, Schedule, Worker,
};
use pipewright_record::{Accessor, Arena, Fault, Path, Record, Row, Shape, Value, codec, json};
use pipewright_state::{Journal, Ledger, Writer};

use super::batch::{Batch, IN_DOUBT, LEFT_OUT, TOLERATED, Verdict, WOULD_SEND};
use super::batcher::{Batcher, Slot};
use super::errand::{Errand, Means, Mission, Report};
use super::operation::Operations;
use super::verdicts::{Arrival, Verdicts};

pub struct HttpWriter {
    pub connection: Arc<HttpConnection>,
    /// Until the run starts.
    pub operations: Option<Operations>,
    pub destination: String,
    pub into: Path,
    pub concurrency: usize,
    pub running: Option<Arc<Running>>,
}

pub struct Running {
    mission: Arc<Mission>,
    into: Path,
    /// The batcher, and the encoded rows that wait with its open batch for the next chunk.
    line: Mutex<(Batcher, Vec<u8>)>,
    /// Only a real run has one.
    post: Option<Post>,
    doubts: AtomicU64,
}

struct Post {
    means: Arc<Means>,
    courier: Courier,
    _session: Arc<Session>,
}

/// What the errands of one chunk share.
struct Order {
    mission: Arc<Mission>,
    means: Arc<Means>,
    reports: mpsc::Sender<Arrival>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.post.iter().for_each(|post| post.courier.halt_from(0));
        for fault in self.mission.operations.finalizers().filter_map(|finalizer| finalizer.close().err()) {
            self.mission.journal.notice(format!("Not all requests could be logged: {fault}."));
        }
        // A run that got this far without closing it has already failed.
        self.post.iter().for_each(|post| _ = post.means.ledger.close());
    }
}

impl HttpWriter {
    fn running(&self) -> Result<&Arc<Running>, Fault> {
        self.running.as_ref().ok_or_else(|| Fault::new("the writer was not started"))
    }
}

impl Operator for HttpWriter {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let Some(operations) = self.operations.take() else { return Ok(()) };
        let (journal, place, connection) = (run.service::<Journal>()?, run.place(), self.connection.clone());
        let writer = Writer {
            step: place.step_id(),
            destination: &self.destination,
            input: operations.key.is_empty().then(|| place.files_above()),
            is_rehearsal: connection.is_sandbox(),
            always_resumes: false,
        };
        let job = journal.job(&writer, run.write_access().is_some())?;
        let mut post = None;
        if let Some(access) = run.write_access() {
            let mut secrets = operations.all().flat_map(|operation| operation.request.secrets());
            secrets.try_for_each(|name| connection.secrets.load(name, run))?;
            operations.finalizers().try_for_each(|finalizer| finalizer.start(run, access))?;
            let session = connection.session(run)?;
            let is_durable = !connection.is_sandbox() && operations.all().any(|operation| operation.is_post());
            let ledger = Ledger::open(&journal, &job, is_durable, access)?;
            let means = Arc::new(Means { client: session.client.clone(), ledger, access });
            post = Some(Post { means, courier: session.courier(self.concurrency), _session: session });
        }
        let keeps_responses = place.is_used(Port::MAIN) || post.is_none();
        let first_ticket = job.first_ticket();
        let (step, job_key, job_started) = (place.step_id().into(), job.key, job.started);
        let mission =
            Arc::new(Mission { step, connection, operations, journal, job_key, job_started, keeps_responses });
        let line = Mutex::new((Batcher::new(mission.clone(), job.past, first_ticket), Vec::new()));
        self.running =
            Some(Arc::new(Running { mission, into: self.into.clone(), line, post, doubts: AtomicU64::new(0) }));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::InTurn
    }

    fn reliance(&self) -> Reliance {
        let most = self.operations.iter().flat_map(Operations::all).map(|operation| operation.max_batch).max();
        most.filter(|most| *most > 1).map_or(Reliance::Nothing, |most| Reliance::Batch(most as u64))
    }

    fn holding(&self) -> Holding {
        Holding::Some
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Sender(self.running()?.clone())))
    }

    fn release(&self, _ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        let running = self.running()?;
        Ok((!running.line.lock().1.is_empty()).then(|| Box::new(LastBatch(Some(running.clone()))) as _))
    }

    fn finish(&mut self, _ending: &Ending) -> Result<(), Fault> {
        let running = self.running()?;
        running.post.iter().try_for_each(|post| post.means.ledger.close())?;
        match running.doubts.load(Ordering::Relaxed) {
            0 => Ok(()),
            doubts => Err(Fault::new(format!(
                "everything else was sent, but an earlier run left records in doubt: {doubts}"
            ))
            .error("Records in doubt")
            .resolution(
                "`pipewright runs show` lists them. Look whether the API has them, then go on with `--resume` and \
                     `--in-doubt resend` or `--in-doubt skip`.",
            )),
        }
    }
}

struct Sender(Arc<Running>);

impl Worker for Sender {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        self.0.send(rows, out);
    }
}

struct LastBatch(Option<Arc<Running>>);

impl Release for LastBatch {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Released>>, Fault> {
        Ok(self.0.take().map(|running| Box::new(Sender(running)) as _))
    }
}

impl Released for Sender {
    fn give<'a>(&'a mut self, _most: usize, out: &mut Outlet<'a>) -> Result<bool, Fault> {
        self.0.line.lock().0.close();
        self.0.send(&[], out);
        Ok(false)
    }
}

impl Running {
    fn send<'a>(&self, mut rows: &[Row<'a>], out: &mut Outlet<'a>) {
        if out.is_halted() {
            return;
        }
        let (arena, stops_on_error) = (out.arena(), out.stops_on_error());
        let mut line = self.line.lock();
        let (batcher, waiting) = &mut *line;
        let ending =
            rows.iter().position(|row| batcher.add(row, arena).is_some_and(|fault| fault.fatal || stops_on_error));
        if let Some(last) = ending {
            rows = &rows[..=last];
            batcher.end_early();
        }
        let (batches, slots) = match batcher.take_due() {
            Ok(due) => due,
            Err(fault) => return out.abort(fault),
        };
        let earlier = if slots.is_empty() { Vec::new() } else { decode_all(&std::mem::take(waiting), arena) };
        let (due, held) = rows.split_at(slots.len() - earlier.len());
        if !held.is_empty() {
            codec::encode(held, waiting);
        }
        drop(line);

        let due = earlier.iter().map(|row| (*row, true)).chain(due.iter().map(|row| (*row, false)));
        match &self.post {
            Some(post) => {
                let mut verdicts = self.dispatch(post, batches, stops_on_error);
                if ending.is_none() {
                    out.end_turn();
                }
                self.settle(due.zip(slots), out, |_, out| verdicts.next(out));
            }
            None => {
                let mut requests = batches.into_iter().flat_map(|batch| self.rehearse(batch));
                self.settle(due.zip(slots), out, |row, out| {
                    let (request, verdict) = requests.next().unwrap_or((None, Verdict::of(Ok(Outcome::Stopped))));
                    request.into_iter().for_each(|note| out.note(row, note));
                    verdict
                });
            }
        }
        held.iter().for_each(|row| out.settle(*row, Ok(Outcome::Held)));
    }

    /// A verdict for each member, and with the first the request.
    fn rehearse(&self, batch: Batch) -> impl Iterator<Item = (Option<Note>, Verdict)> {
        let Mission { operations, connection, journal, job_key, .. } = &*self.mission;
        let is_sent =
            |operation: &_| !batch.is_in_doubt(operation) || journal.recovery.in_doubt == Some(InDoubt::Resend);
        let operation = operations.get(batch.is_delete).filter(|operation| is_sent(operation));
        let outcome = if operation.is_some() { WOULD_SEND } else { IN_DOUBT };
        let request = operation.map(|operation| batch.request(&batch.everyone(), operation, job_key));
        let (records, is_delete) = (batch.members.len(), batch.is_delete);
        let mut note = request.as_ref().map(|it| Note::Request { request: connection.show(it), records, is_delete });
        let errand = operation.map(|operation| Errand {
            mission: &self.mission,
            operation,
            batch: &batch,
            stops_on_error: false,
        });
        let verdicts = errand.zip(request).and_then(|(errand, request)| errand.replayed(&request));
        verdicts.unwrap_or_else(|| vec![Verdict::of(Ok(outcome)); records]).into_iter().map(move |it| (note.take(), it))
    }

    fn dispatch<'v>(&'v self, post: &'v Post, batches: Vec<Batch>, stops_on_error: bool) -> Verdicts<'v> {
        let (first, sizes) = (post.courier.next_number(), batches.iter().map(|batch| batch.members.len()).collect());
        let (reports, received) = mpsc::channel();
        let order = Arc::new(Order { mission: self.mission.clone(), means: post.means.clone(), reports });
        for (place, mut batch) in batches.into_iter().enumerate() {
            let (order, keys) = (order.clone(), std::mem::take(&mut batch.keys));
            let mut report = Report::on(&batch);
            post.courier.send(&keys, move |halt| async move {
                let Order { mission, means, reports } = &*order;
                let Some(operation) = mission.operations.get(batch.is_delete) else { return };
                Errand { mission, operation, batch: &batch, stops_on_error }.run(means, halt, &mut report).await;
                // Nobody listens once a cancelled run has stopped waiting.
                let _ = reports.send((place, report, batch));
            });
        }
        Verdicts::new(&self.mission, &post.courier, first, sizes, received)
    }

    /// Each row comes with whether it was held since an earlier chunk.
    fn settle<'a>(
        &self,
        rows: impl Iterator<Item = ((Row<'a>, bool), Slot)>,
        out: &mut Outlet<'a>,
        mut from_batch: impl FnMut(&Row, &mut Outlet) -> Verdict,
    ) {
        let mut answers = Answers::new(&self.into, out.arena());
        for ((row, was_held), slot) in rows {
            let verdict = slot.unwrap_or_else(|| from_batch(&row, out));
            if let Ok(outcome @ (IN_DOUBT | LEFT_OUT | TOLERATED)) = verdict.result {
                out.undelivered(&row, verdict.doubt.as_ref().map(|doubt| (outcome, doubt)));
                self.doubts.fetch_add(verdict.doubt.is_some().into(), Ordering::Relaxed);
            }
            match verdict.result {
                Ok(IN_DOUBT | LEFT_OUT | Outcome::Stopped) | Err(_) => {}
                Ok(_) if !self.mission.keeps_responses => out.send(Port::MAIN, row),
                // The record was delivered, so this is no failure of its own.
                Ok(_) => match answers.add_to(row.record, &verdict) {
                    Ok(record) => out.send(Port::MAIN, row.with(record)),
                    Err(fault) => out.abort(fault.setting("into")),
                },
            }
            if was_held { out.resolve(row, verdict.result) } else { out.settle(row, verdict.result) }
        }
    }
}

fn decode_all<'a>(encoded: &[u8], arena: &'a Arena) -> Vec<Row<'a>> {
    let mut rest = &*arena.bump().alloc_slice_copy(encoded);
    std::iter::from_fn(|| codec::decode(&mut rest, arena)).flatten().collect()
}

/// Puts `{status, body}` on records. The records of a batch share one parsed body.
struct Answers<'a> {
    into: Accessor,
    shape: &'a Shape,
    arena: &'a Arena,
    last: Option<(Arc<str>, Value<'a>)>,
}

impl<'a> Answers<'a> {
    fn new(into: &Path, arena: &'a Arena) -> Self {
        Answers {
            into: Accessor::new(into.clone()),
            shape: arena.shape(["status", "body"].into_iter()),
            arena,
            last: None,
        }
    }

    fn add_to(&mut self, record: Record<'a>, verdict: &Verdict) -> Result<Record<'a>, Fault> {
        let arena = self.arena;
        let body = verdict.response.as_ref().filter(|text| !text.is_empty()).map_or(Value::Null, |text| {
            self.last.take_if(|(last, _)| last != text);
            let parse = || {
                let kept = arena.text(text);
                (text.clone(), json::parse(kept, arena).unwrap_or(Value::Text(kept)))
            };
            self.last.get_or_insert_with(parse).1
        });
        let status = if verdict.status == 0 { Value::Null } else { Value::Int(verdict.status.into()) };
        self.into.set(
            record,
            Record { shape: self.shape, values: arena.values(&[status, body]) }.into_value(arena),
            arena,
        )
    }
}
