//! Shares out work for which the run's workers can only wait: opening files, and the long last part of writing one.

use std::io;
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::thread;

use parking_lot::Mutex;

/// Each result may hold a megabyte, and memory must not grow with the machine.
const JOBS_AT_ONCE: usize = 4;
/// As large as a worker's stack need be for the deepest record.
const STACK_BYTES: usize = 8 << 20;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(2 * JOBS_AT_ONCE));

/// Works on the items side by side, starting them in their order.
fn each<Item: Send>(items: Vec<Item>, work: impl Fn(Item) -> io::Result<()> + Sync) -> io::Result<()> {
    let (threads, queue) = (items.len().min(*THREADS), Mutex::new(items.into_iter()));
    let drain = || std::iter::from_fn(|| queue.lock().next()).try_for_each(&work);
    thread::scope(|scope| {
        // With fewer threads than asked for, it is only slower.
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain).ok();
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        drain()?;
        others.into_iter().try_for_each(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// What each item gives, worked out side by side.
pub fn side_by_side<Item: Send, Done: Send>(items: Vec<Item>, work: impl Fn(Item) -> Done + Sync) -> Vec<Done> {
    let mut results: Vec<Option<Done>> = items.iter().map(|_| None).collect();
    let _cannot_fail = each(items.into_iter().zip(&mut results).collect(), |(item, result)| {
        *result = Some(work(item));
        Ok(())
    });
    results.into_iter().flatten().collect()
}

enum Task<'t, Job, Done, Taker> {
    Take(&'t mut Taker),
    Work(Job, &'t mut Option<Done>),
}

/// Works on a few jobs at once. Meanwhile each taker is given the results of the earlier ones, in their order.
pub(crate) fn in_order<Job: Send, Done: Send + Sync, Taker: Send>(
    mut jobs: impl Iterator<Item = Job>,
    work: impl Fn(Job) -> io::Result<Done> + Sync,
    takers: &mut [Taker],
    take: impl Fn(&mut Taker, &Done) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let mut earlier: Vec<Done> = Vec::new();
    loop {
        let mut results = [const { None }; JOBS_AT_ONCE];
        let taking = takers.iter_mut().filter(|_| !earlier.is_empty()).map(Task::Take);
        let working = results.iter_mut().zip(jobs.by_ref()).map(|(result, job)| Task::Work(job, result));
        each(taking.chain(working).collect(), |task| match task {
            Task::Take(taker) => earlier.iter().try_for_each(|done| take(taker, done)),
            Task::Work(job, result) => work(job).map(|done| *result = Some(done)),
        })?;
        earlier = results.into_iter().flatten().collect();
        if earlier.is_empty() {
            return Ok(());
        }
    }
}
