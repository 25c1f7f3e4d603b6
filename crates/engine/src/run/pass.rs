//! One pass: workers take chunks from a feed until it ends or a chunk fails.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::Builder;

use parking_lot::Mutex;
use pipewright_record::Fault;

use super::Failure;
use super::chunk::{Desk, Pass};
use super::divide::Dealer;
use super::feed::{Feed, Supply};
use super::gather::Gathering;
use super::routes::{Entry, Routes};
use super::shared::Shared;
use super::turns::Turns;
use crate::{Ending, Holding, Operator, Reading, Schedule};

/// Script engines recurse, and measure their own limits against this.
const STACK_BYTES: usize = 32 << 20;

pub(super) fn worker_thread() -> Builder {
    Builder::new().name("pipewright-worker".into()).stack_size(STACK_BYTES)
}

pub(super) fn run_all(
    shared: &Shared,
    readings: &mut [Option<Reading>],
    operators: &[Option<Box<dyn Operator>>],
) -> Result<(), Box<Failure>> {
    let mut routes = Routes::new(shared);
    // This thread's workers last for the whole run, which is what a step with one worker counts on.
    let mut own_desk = Desk::new(operators);
    let mut chunks_before = 0;
    while let Some((entry, route)) = routes.next() {
        let (Entry::Source(first) | Entry::Spilled(first, _) | Entry::Side(first, _) | Entry::Held(first)) = entry;
        let steps = route.stops.iter().filter_map(|(step, _)| operators[*step].as_ref());
        let wanted = steps.map(|step| step.wanted_batch()).max().unwrap_or(0).min(shared.windows[first].end - 1);
        let gathered = |reading: Reading| Reading { chunks: Gathering::over(reading.chunks, wanted), ..reading };
        let reading = readings[first].take().map(gathered);
        let supply = shared.timed(first, || supply(entry, shared, reading, operators[first].as_deref()));
        let Some(supply) = supply.map_err(|fault| Failure::at(&shared.nodes[first], &fault, None))? else { continue };
        let has = |schedule| route.stops.iter().any(|(step, _)| shared.schedules[*step] == schedule);
        let threads = if has(Schedule::OneWorker) { 1 } else { shared.limits.threads.get() };
        // A chunk has one turn at a step, so it must come there whole.
        let usual = shared.limits.batch.get().max(2 * wanted as usize);
        let batch = if has(Schedule::InTurn) { usize::MAX } else { usual };
        let spills: Mutex<HashMap<_, _>> = Mutex::new(std::mem::take(&mut routes.spills));
        let pass =
            Pass { shared, first, chunks_before, route, batch, spills, turns: Turns::new(shared.nodes.len() + 1) };
        let feed = Mutex::new(Feed { supply, next_number: 0 });

        std::thread::scope(|scope| {
            for _ in 1..threads {
                // With fewer threads than asked for, the pass is only slower.
                let _ = worker_thread().spawn_scoped(scope, || work(&pass, &feed, &mut Desk::new(operators)));
            }
            work(&pass, &feed, &mut own_desk);
        });
        chunks_before += feed.into_inner().next_number;
        routes.spills = pass.spills.into_inner();
        pass.turns.into_result()?;
    }
    Ok(())
}

/// What a pass reads, if the entry needs one.
fn supply(
    entry: Entry,
    shared: &Shared,
    reading: Option<Reading>,
    operator: Option<&dyn Operator>,
) -> Result<Option<Supply>, Fault> {
    let flag_sample =
        |step, ending: &Ending| shared.tap.filter(|_| ending.is_partial).map(|tap| tap.rests_on_sample(step));
    Ok(match (entry, operator) {
        (Entry::Source(step), _) => reading.map(|reading| Supply::Source {
            step,
            chunks: reading.chunks,
            next_id: 1,
            input: 0,
            dealer: Dealer::default(),
        }),
        (Entry::Spilled(_, spill), _) => Some(Supply::Spill(spill.into_blocks()?)),
        (Entry::Side(step, spill), Some(operator)) => {
            flag_sample(step, &shared.ending(shared.nodes[step].inputs[0].node));
            operator.load(spill.into_blocks()?)?;
            None
        }
        (Entry::Held(step), Some(operator)) => {
            let ending = shared.ending(step);
            if shared.holdings[step] == Holding::All {
                flag_sample(step, &ending);
            }
            operator.release(&ending)?.map(Supply::Release)
        }
        (_, None) => None,
    })
}

fn work(pass: &Pass, feed: &Mutex<Feed>, desk: &mut Desk) {
    loop {
        let mut feed = feed.lock();
        let number = feed.next_number;
        if pass.turns.failed_before(number) {
            return;
        }
        // A panic must fail its chunk, or later chunks would wait for its turn for ever.
        let ended = catch_unwind(AssertUnwindSafe(|| {
            let taken = pass.shared.timed(pass.first, || feed.take(pass.shared));
            drop(feed);
            let work = taken.map_err(|fault| Failure::at(&pass.shared.nodes[pass.first], &fault, None))?;
            let Some(work) = work else { return desk.end_pass(pass).map(|()| true) };
            desk.run(pass, number, work);
            Ok(false)
        }));
        match ended.unwrap_or_else(|panic| Err(Failure::of_panic(panic))) {
            Ok(false) => {}
            Ok(true) => return,
            Err(failure) => return pass.turns.fail(number, failure),
        }
    }
}
