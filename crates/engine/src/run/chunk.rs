//! One chunk's way through every step of a pass, on one thread.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use pipewright_record::{Arena, Chunk, Fault, Origin, Parsed, Row, codec};

use super::divide::{self, Sieve};
use super::feed::Work;
use super::routes::{Route, Wire};
use super::shared::Shared;
use super::turns::Turns;
use super::{Failure, NoteAt, Troubles};
use crate::step::{Host, Stop, Tally, spill};
use crate::{Loss, Mode, Note, OnError, Operator, Outcome, Outlet, Reckoning, Released, Schedule, Spill, Worker};

/// The rows at each port of one step.
type Ports<'a> = Vec<Vec<Row<'a>>>;

pub(super) struct Pass<'r> {
    pub shared: &'r Shared<'r>,
    /// The source, or the step that spilled rows waited for.
    pub first: usize,
    /// How many chunks earlier passes had.
    pub chunks_before: u64,
    pub route: Route,
    pub batch: usize,
    pub spills: Mutex<HashMap<Wire, Spill>>,
    /// A gate for each step, and a last one for commits.
    pub turns: Turns,
}

/// What one thread keeps from chunk to chunk.
pub(super) struct Desk<'r> {
    arena: Arena,
    workers: Workers<'r>,
}

struct Workers<'r> {
    operators: &'r [Option<Box<dyn Operator>>],
    /// For each step, made when its first row comes.
    made: Vec<Option<Box<dyn Worker + 'r>>>,
}

impl<'r> Desk<'r> {
    pub fn new(operators: &'r [Option<Box<dyn Operator>>]) -> Self {
        Desk { arena: Arena::default(), workers: Workers { operators, made: operators.iter().map(|_| None).collect() } }
    }

    pub fn run(&mut self, pass: &Pass, number: u64, work: Work) {
        let journey = Journey {
            pass,
            number,
            tallies: RefCell::new(vec![Tally::default(); pass.shared.nodes.len()]),
            operators: self.workers.operators,
            notes: RefCell::default(),
            troubles: RefCell::default(),
            spilled: RefCell::new(vec![Vec::new(); pass.route.spilled.len()]),
            failed_record: Cell::new(None),
            is_shown: Cell::new(false),
        };
        let read = match work {
            Work::Records(chunk, first_id) => self.read_records(&journey, &*chunk, first_id),
            Work::Spilled(block) => self.read_spilled(&journey, &block),
            Work::Released(mut chunk) => self.read_released(&journey, &mut *chunk),
        };
        if let Err(fault) = read {
            journey.fail(pass.first, Stop { fault, record_id: None });
        }
        let commits = pass.shared.nodes.len();
        if pass.turns.wait(commits, number) {
            journey.commit(&mut self.workers);
            journey.show_progress();
            if let (None, Err(failure)) = (journey.failed_record.get(), pass.shared.judge_losses(false)) {
                pass.turns.fail(number, failure);
            }
            pass.turns.leave(commits, number);
        } else if journey.is_shown.get() {
            journey.show_progress();
        }
    }

    pub fn end_pass(&mut self, pass: &Pass) -> Result<(), Box<Failure>> {
        pass.route.stops.iter().try_for_each(|&(step, _)| {
            let ended = self.workers.made[step].as_mut().map_or(Ok(()), |it| pass.shared.timed(step, || it.end_pass()));
            ended.map_err(|fault| Failure::at(&pass.shared.nodes[step], &fault, None))
        })
    }

    fn read_released(&mut self, journey: &Journey, chunk: &mut dyn Released) -> Result<(), Fault> {
        let Pass { shared, first: step, batch, .. } = *journey.pass;
        loop {
            self.arena.reset();
            let mut out = Outlet::new(&self.arena, journey, step, shared.nodes[step].ports.len(), 0);
            let has_more = chunk.give(batch, &mut out)?;
            let ports = journey.close(step, out);
            journey.flow(&mut self.workers, &self.arena, ports);
            if !has_more || journey.is_over() {
                return Ok(());
            }
        }
    }

    fn read_records(&mut self, journey: &Journey, chunk: &dyn Chunk, first_id: u64) -> Result<(), Fault> {
        let Pass { shared, first: source, batch, .. } = *journey.pass;
        let node = &shared.nodes[source];
        let environment = shared.environment.name();
        let origin = Origin { source: &node.id, environment, file: chunk.file(), sheet: chunk.sheet() };
        let miscounted = || Fault::new("Pipewright has a bug: a chunk of the input was counted wrongly");
        let mut records = chunk.records()?;
        let sieve = shared.splits[source].as_ref().and_then(|split| Sieve::of(split, shared.shard));
        let takes_all = sieve.is_none() && first_id >= shared.windows[source].start;
        let mut passed_over = 0;
        let after_chunk = first_id + chunk.count();
        let (mut next_id, end) = (first_id, after_chunk.min(shared.windows[source].end));
        loop {
            self.arena.reset();
            let ids = next_id..end.min(next_id.saturating_add(batch as u64));
            next_id = ids.end;
            let mut out = Outlet::new(&self.arena, journey, source, node.ports.len(), (ids.end - ids.start) as usize);
            for id in ids {
                let parsed = records.next(&self.arena).ok_or_else(miscounted)?;
                let (record, fault) = match parsed {
                    Parsed::Good(record) if takes_all && out.pass_quickly(Row { record, id, origin: &origin }) => {
                        continue;
                    }
                    Parsed::Good(record) => (record, None),
                    Parsed::Bad(fault, record) => (record, Some(fault)),
                };
                let is_fatal = fault.as_ref().is_some_and(|fault| fault.fatal);
                if id >= shared.windows[source].start || is_fatal {
                    let row = Row { record, id, origin: &origin };
                    if let Some(sieve) = sieve.as_ref().filter(|_| !is_fatal)
                        && !shared.is_own(journey, source, sieve, &row, fault.is_some(), &self.arena)
                    {
                        passed_over += 1;
                        continue;
                    }
                    out.expect(1);
                    let result = fault.map_or_else(|| out.pass(row), Err);
                    out.settle(row, result);
                    if out.has_stopped() {
                        break;
                    }
                }
            }
            let ports = journey.close(source, out);
            journey.flow(&mut self.workers, &self.arena, ports);
            if journey.is_over() {
                return Ok(());
            }
            if next_id == end {
                break;
            }
        }
        shared.passed_over[source].fetch_add(passed_over, Ordering::Relaxed);
        shared.bytes_read.fetch_add(chunk.input_bytes(), Ordering::Relaxed);
        if end == after_chunk && records.next(&self.arena).is_some() { Err(miscounted()) } else { Ok(()) }
    }

    fn read_spilled(&mut self, journey: &Journey, mut block: &[u8]) -> Result<(), Fault> {
        while !block.is_empty() && !journey.is_over() {
            self.arena.reset();
            let mut rows = Vec::new();
            while !block.is_empty() && rows.len() < journey.pass.batch {
                let decoded = codec::decode(&mut block, &self.arena);
                rows.extend(decoded.ok_or_else(|| spill::trouble(io::ErrorKind::InvalidData.into()))?);
            }
            journey.flow(&mut self.workers, &self.arena, vec![rows]);
        }
        Ok(())
    }
}

/// What one chunk gathers until its commit.
struct Journey<'p> {
    pass: &'p Pass<'p>,
    number: u64,
    tallies: RefCell<Vec<Tally>>,
    operators: &'p [Option<Box<dyn Operator>>],
    notes: RefCell<Vec<(usize, NoteAt)>>,
    troubles: RefCell<Troubles>,
    /// Encoded rows for each of the route's spilled wires.
    spilled: RefCell<Vec<Vec<u8>>>,
    /// The id of the record that ended the run. Records before it still go all the way, and later ones no further.
    failed_record: Cell<Option<u64>>,
    /// Whether some counts are out. Those of a chunk that a failure overtook before then are left out altogether.
    is_shown: Cell<bool>,
}

impl Journey<'_> {
    /// Takes one batch through the route. `entering` is the source's ports, or the spilled rows as one port.
    fn flow<'a>(&'a self, workers: &'a mut Workers, arena: &'a Arena, entering: Ports<'a>) {
        let Pass { shared, first, route, turns, .. } = self.pass;
        let mut slots: Vec<_> = workers.made.iter_mut().map(Some).collect();
        let mut outputs: Vec<Ports> = vec![Vec::new(); slots.len()];
        let is_reordered = entering.first().is_some_and(|rows| !rows.is_sorted_by_key(|row| row.id));
        let order = is_reordered.then(|| entering[0].iter().map(|row| row.id).collect::<Vec<_>>());
        outputs[*first] = entering;
        for &(step, input) in &route.stops {
            let takes_turns = shared.schedules[step] == Schedule::InTurn;
            if takes_turns && !turns.wait(step, self.number) {
                return;
            }
            let (above, port) = input.map_or((*first, 0), |input| (input.node, input.port));
            let mut rows = outputs[above].get(port).map_or(&[][..], Vec::as_slice);
            if let Some(failed) = self.failed_record.get() {
                rows = before(failed, rows, order.as_deref());
            }
            let own = input.map_or(Cow::Borrowed(rows), |input| shared.own_rows(self, step, input, rows, arena));
            let mut rows = &*own;
            if let Some((id, fault)) = divide::stray(&shared.nodes[step], rows, shared.shard, arena) {
                self.fail(step, Stop { fault, record_id: Some(id) });
                rows = before(id, rows, order.as_deref());
            }
            let worker = slots[step].take().zip(workers.operators[step].as_ref()).filter(|_| !rows.is_empty());
            let ports = worker.map_or_else(Vec::new, |(slot, operator)| {
                let mut out = Outlet::new(arena, self, step, shared.nodes[step].ports.len(), rows.len());
                out.expect(rows.len());
                match slot.take().map_or_else(|| operator.worker(), Ok) {
                    Ok(worker) => slot.insert(worker).process(rows, &mut out),
                    Err(fault) => self.fail(step, Stop { fault, record_id: None }),
                }
                self.close(step, out)
            });
            outputs[step] = ports;
            if takes_turns {
                turns.leave(step, self.number);
            }
        }
        for (((step, place), input), block) in route.spilled.iter().zip(self.spilled.borrow_mut().iter_mut()) {
            if let Some(rows) = outputs[input.node].get(input.port).filter(|rows| !rows.is_empty()) {
                let is_side = *place == 0 && shared.nodes[*step].has_side_input;
                let rows = if is_side { Cow::from(rows) } else { shared.own_rows(self, *step, *input, rows, arena) };
                if !rows.is_empty() {
                    codec::encode(&rows, block);
                }
            }
        }
    }

    fn close<'a>(&self, step: usize, out: Outlet<'a>) -> Ports<'a> {
        let (ports, stop) = out.close();
        if let Some(stop) = stop {
            self.fail(step, stop);
        }
        if let Some(tap) = self.pass.shared.tap {
            ports.iter().enumerate().for_each(|(port, rows)| tap.rows(step, port, rows));
        }
        ports
    }

    /// A later call is about an earlier record, as no other gets further.
    fn fail(&self, step: usize, stop: Stop) {
        let earlier = self.failed_record.get();
        let id = stop.record_id.unwrap_or(0);
        self.failed_record.set(Some(if earlier == Some(0) { 0 } else { id }));
        if earlier.is_none() || stop.record_id.is_some() {
            let failure = Failure::at(&self.pass.shared.nodes[step], &stop.fault, stop.record_id);
            self.pass.turns.fail(self.number, failure);
        }
    }

    fn is_over(&self) -> bool {
        if self.pass.shared.around.cancel.is_cancelled() {
            self.fail(self.pass.first, Stop { fault: Fault::new("the run was cancelled"), record_id: None });
        }
        self.failed_record.get().is_some() || self.pass.turns.failed_before(self.number)
    }

    fn commit(&self, workers: &mut Workers) {
        let Pass { shared, route, spills, .. } = self.pass;
        for (step, note) in self.notes.take() {
            (shared.around.on_note)(&shared.nodes[step].id, note);
        }
        for &(step, _) in &route.stops {
            if let Some(Err(fault)) = workers.made[step].as_mut().map(|it| shared.timed(step, || it.commit())) {
                self.fail(step, Stop { fault, record_id: None });
            }
        }
        for ((wire, _), block) in route.spilled.iter().zip(self.spilled.take()).filter(|(_, block)| !block.is_empty()) {
            if let Err(fault) = spills.lock().entry(*wire).or_default().push(&block) {
                self.fail(wire.0, Stop { fault, record_id: None });
            }
        }
    }
}

/// The rows that come before a failed record. `order` has the batch's ids if they do not rise, as after a sort.
fn before<'r, 'a>(failed: u64, rows: &'r [Row<'a>], order: Option<&[u64]>) -> &'r [Row<'a>] {
    let earlier: Option<HashSet<&u64>> =
        order.filter(|_| failed > 0).map(|ids| ids.iter().take_while(|id| **id != failed).collect());
    let is_earlier = |row: &&Row| earlier.as_ref().map_or(row.id < failed, |earlier| earlier.contains(&row.id));
    &rows[..rows.iter().take_while(is_earlier).count()]
}

impl Host for Journey<'_> {
    fn mode(&self) -> Mode {
        self.pass.shared.mode
    }

    fn step(&self, step: usize) -> (&str, OnError) {
        let node = &self.pass.shared.nodes[step];
        (&node.id, node.on_error)
    }

    fn sequence(&self) -> u64 {
        self.pass.chunks_before + self.number
    }

    fn is_cancelled(&self) -> bool {
        self.pass.shared.around.cancel.is_cancelled()
    }

    fn is_halted(&self) -> bool {
        self.is_cancelled() || self.pass.turns.failed_before(self.number)
    }

    fn end_turn(&self, step: usize) {
        self.pass.turns.leave(step, self.number);
    }

    fn count(&self, step: usize, tally: &Tally) {
        self.tallies.borrow_mut()[step].add(tally);
    }

    fn show_progress(&self) {
        self.is_shown.set(true);
        if self.troubles.borrow().count > 0 {
            (self.pass.shared.around.on_troubles)(self.troubles.take());
        }
        self.pass.shared.add(&mut self.tallies.borrow_mut());
    }

    fn note(&self, step: usize, row: &Row, note: Note) {
        self.notes.borrow_mut().push((step, NoteAt { id: row.id, source: row.origin.source.into(), note }));
    }

    fn lose(&self, step: usize, row: &Row, why: Option<(Outcome, &Fault)>) {
        let (shared, node) = (self.pass.shared, &self.pass.shared.nodes[step]);
        for &(watcher, is_traced) in &shared.watchers[step] {
            let below = if is_traced { Loss::Below } else { Loss::Untraced };
            let loss = if step < watcher { Loss::Above(&node.fields) } else { below };
            self.operators[watcher].iter().for_each(|operator| operator.lost(row, loss));
        }
        if let (Mode::Real | Mode::DryRun, Some((outcome, fault))) = (shared.mode, why) {
            self.troubles.borrow_mut().push(&node.id, row, outcome, fault);
        }
    }

    fn sample(&self, step: usize, row: &Row, outcome: Outcome) -> bool {
        let shared = self.pass.shared;
        shared.mode != Mode::Preview && shared.samples.offer(step, &shared.nodes[step].id, row, outcome)
    }

    fn follows(&self, step: usize, row: &Row) -> bool {
        self.pass.shared.tap.is_some_and(|tap| tap.follows(step, row))
    }

    fn reckoning(&self, step: usize, reckoning: Reckoning) {
        if let Some(tap) = self.pass.shared.tap {
            tap.reckoning(step, reckoning);
        }
    }

    fn tolerate(&self, step: usize, row: &Row, fault: &Fault) {
        self.pass.shared.tolerate(step, row, fault);
    }
}
