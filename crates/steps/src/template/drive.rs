//! Keeps the work on several records under way on this thread, and gives them their outcomes in input order.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use parking_lot::{Condvar, Mutex};
use pipewright_engine::{Note, Outcome, Outlet, Port};
use pipewright_record::{Fault, Record, Row};
use pipewright_state::Journal;

use super::line::{Line, is_not_sent};

const LOOK_UP_INTERVAL: Duration = Duration::from_millis(50);
/// It is not among the records of a resend.
const LEFT_OUT: Outcome = Outcome::Named("left_out");

/// What became of one record.
pub struct Done<'a> {
    pub records: Vec<Record<'a>>,
    pub outcome: Outcome,
    /// The requests that a real run would have sent.
    pub notes: Vec<Note>,
    /// Why it did not reach the API, where that does not fail it.
    pub concern: Option<Fault>,
}

impl<'a> Done<'a> {
    pub fn new(outcome: Outcome, records: impl IntoIterator<Item = Record<'a>>) -> Self {
        Done { records: records.into_iter().collect(), outcome, notes: Vec::new(), concern: None }
    }
}

/// One record's view of the run. Once it is halted, no more is to be sent for it.
#[derive(Clone, Copy)]
pub struct Halt<'h> {
    from: &'h AtomicUsize,
    place: usize,
}

impl Halt<'_> {
    pub fn is_halted(self) -> bool {
        self.from.load(Ordering::Relaxed) <= self.place
    }
}

pub struct Driver<'d, 'a> {
    rows: &'d [Row<'a>],
    out: &'d mut Outlet<'a>,
    line: Option<&'d Line>,
    concurrency: usize,
    /// Of the rows from `settled` on.
    results: Vec<Option<Result<Done<'a>, Fault>>>,
    settled: usize,
    halted_from: Arc<AtomicUsize>,
    looked_up: Instant,
    /// Set once the run is cancelled.
    give_up_at: Option<Instant>,
}

impl<'d, 'a> Driver<'d, 'a> {
    pub fn new(rows: &'d [Row<'a>], out: &'d mut Outlet<'a>, line: Option<&'d Line>, concurrency: usize) -> Self {
        let halted_from = Arc::new(AtomicUsize::new(if out.is_halted() { 0 } else { usize::MAX }));
        let (results, looked_up) = (rows.iter().map(|_| None).collect(), Instant::now());
        Driver { rows, out, line, concurrency, results, settled: 0, halted_from, looked_up, give_up_at: None }
    }

    /// For a step that writes: in a resend, only the chosen records go.
    pub fn leave_out_unchosen(&mut self, journal: &Journal) {
        for (row, result) in self.rows.iter().zip(&mut self.results) {
            if journal.is_resent(row.origin.source, row.id) == Some(false) {
                *result = Some(Ok(Done::new(LEFT_OUT, None)));
            }
        }
    }

    /// Ends when the work on these rows has.
    pub fn run(
        &mut self,
        places: impl IntoIterator<Item = usize>,
        work: impl AsyncFn(usize, Halt<'_>) -> Result<Done<'a>, Fault>,
    ) {
        let is_open = |place: &usize| *place >= self.settled && self.results[*place].is_none();
        let places: Vec<usize> = places.into_iter().filter(is_open).collect();
        let (from, work) = (&*self.halted_from.clone(), &work);
        let started = stream::iter(places.into_iter().take_while(|&place| !Halt { from, place }.is_halted()));
        let _runtime = self.line.map(|line| line.session.handle.enter());
        let working = started.map(|place| async move { (place, work(place, Halt { from, place }).await) });
        let mut working = working.buffer_unordered(self.concurrency);
        let alarm = Arc::new(Alarm::default());
        let waker = Waker::from(alarm.clone());
        while self.look_up() {
            match working.poll_next_unpin(&mut Context::from_waker(&waker)) {
                Poll::Ready(Some((place, result))) => self.take(place, result),
                Poll::Ready(None) => return,
                Poll::Pending => alarm.wait(),
            }
        }
    }

    /// Ends the run for a cause that is no record's own.
    pub fn abort(&mut self, fault: Fault) {
        self.halted_from.store(0, Ordering::Relaxed);
        self.out.abort(fault);
    }

    pub fn is_halted(&self) -> bool {
        self.halted_from.load(Ordering::Relaxed) <= self.settled
    }

    /// False once it is too late to wait any longer.
    fn look_up(&mut self) -> bool {
        let now = Instant::now();
        if now - self.looked_up >= LOOK_UP_INTERVAL {
            self.looked_up = now;
            self.out.show_progress();
            if self.out.is_halted() {
                self.halted_from.store(0, Ordering::Relaxed);
            }
            // After a failure, giving up would only turn answers that are on their way into doubts.
            if self.out.is_cancelled() {
                self.give_up_at.get_or_insert(now + self.line.map_or(Duration::ZERO, |line| line.grace));
            }
        }
        self.give_up_at.is_none_or(|deadline| now < deadline)
    }

    fn take(&mut self, place: usize, result: Result<Done<'a>, Fault>) {
        if result.as_ref().is_err_and(|fault| fault.fatal || self.out.stops_on_error()) {
            self.halted_from.fetch_min(place + 1, Ordering::Relaxed);
        }
        self.results[place] = Some(result);
        while self.results.get(self.settled).is_some_and(Option::is_some) {
            self.settle_next();
        }
    }

    fn settle_next(&mut self) {
        let (row, out) = (self.rows[self.settled], &mut *self.out);
        let result = match self.results[self.settled].take() {
            None => Ok(Outcome::Stopped),
            Some(Err(fault)) if is_not_sent(&fault) => Ok(Outcome::Stopped),
            Some(Err(fault)) => Err(fault),
            Some(Ok(Done { records, outcome, notes, concern })) => {
                notes.into_iter().for_each(|note| out.note(&row, note));
                if concern.is_some() || outcome == LEFT_OUT {
                    let shown = row.with(records.first().copied().unwrap_or(row.record));
                    out.undelivered(&shown, concern.as_ref().map(|concern| (outcome, concern)));
                }
                records.into_iter().for_each(|record| out.send(Port::MAIN, row.with(record)));
                Ok(outcome)
            }
        };
        out.settle(row, result);
        self.settled += 1;
    }

    pub fn finish(mut self) {
        while self.settled < self.rows.len() {
            self.settle_next();
        }
    }
}

/// Parking the thread would not do: the work may itself block on the database, and so use up the wake.
#[derive(Default)]
struct Alarm {
    has_rung: Mutex<bool>,
    rings: Condvar,
}

impl Alarm {
    fn wait(&self) {
        let mut has_rung = self.has_rung.lock();
        self.rings.wait_while_for(&mut has_rung, |has_rung| !*has_rung, LOOK_UP_INTERVAL);
        *has_rung = false;
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        *self.has_rung.lock() = true;
        self.rings.notify_one();
    }
}
