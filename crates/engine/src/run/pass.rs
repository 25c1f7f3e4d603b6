//! One pass: workers take chunks from a feed until it ends or a chunk fails.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::Builder;

use parking_lot::Mutex;

use super::Failure;
use super::chunk::{Desk, Pass};
use super::feed::{Feed, Supply};
use super::routes::{Entry, Routes};
use super::shared::Shared;
use super::turns::Turns;
use crate::{Operator, Reading, Schedule};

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
    let mut routes = Routes::new(shared.nodes, &shared.schedules);
    // This thread's workers last for the whole run, which is what a step with one worker counts on.
    let mut own_desk = Desk::new(operators);
    while let Some((entry, route)) = routes.next() {
        let (first, supply) = match entry {
            Entry::Source(step) => {
                let chunks = readings[step].take().map(|reading| reading.chunks);
                (step, chunks.map_or(Supply::Ended, |chunks| Supply::Source { chunks, next_id: 1 }))
            }
            Entry::Spilled(step, spill) => {
                let blocks = spill.into_blocks().map_err(|fault| Failure::at(&shared.nodes[step], &fault, None))?;
                (step, Supply::Spill(blocks))
            }
        };
        let has = |schedule| route.stops.iter().any(|(step, _)| shared.schedules[*step] == schedule);
        let threads = if has(Schedule::OneWorker) { 1 } else { shared.limits.threads.get() };
        // A chunk has one turn at a step, so it must come there whole.
        let batch = if has(Schedule::InTurn) { usize::MAX } else { shared.limits.batch.get() };
        let spills: Mutex<HashMap<_, _>> = Mutex::new(std::mem::take(&mut routes.spills));
        let pass = Pass { shared, first, route, batch, spills, turns: Turns::new(shared.nodes.len() + 1) };
        let feed = Mutex::new(Feed { supply, next_number: 0 });

        std::thread::scope(|scope| {
            for _ in 1..threads {
                // With fewer threads than asked for, the pass is only slower.
                let _ = worker_thread().spawn_scoped(scope, || work(&pass, &feed, &mut Desk::new(operators)));
            }
            work(&pass, &feed, &mut own_desk);
        });
        routes.spills = pass.spills.into_inner();
        pass.turns.into_result()?;
    }
    Ok(())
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
            let taken = feed.take(pass.shared);
            drop(feed);
            let work = taken.map_err(|fault| Failure::at(&pass.shared.nodes[pass.first], &fault, None))?;
            Ok(work.map(|work| desk.run(pass, number, &work)).is_none())
        }));
        match ended.unwrap_or_else(|panic| Err(Failure::of_panic(panic))) {
            Ok(false) => {}
            Ok(true) => return,
            Err(failure) => return pass.turns.fail(number, failure),
        }
    }
}
