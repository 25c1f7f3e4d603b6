//! Shares out work for which the run's workers can only wait: opening files, and the long last part of writing one.

use std::io;
use std::sync::LazyLock;
use std::thread;

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// Each result may hold a megabyte, and memory must not grow with the machine.
const JOBS_AT_ONCE: usize = 4;
/// As large as a worker's stack need be for the deepest record.
const STACK_BYTES: usize = 8 << 20;

/// Those that help the caller. They are kept, since each new thread starts with fresh memory. Without them it is only slower.
static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let helpers = thread::available_parallelism().map_or(1, usize::from).min(2 * JOBS_AT_ONCE) - 1;
    (helpers > 0).then(|| ThreadPoolBuilder::new().num_threads(helpers).stack_size(STACK_BYTES).build().ok())?
});

/// Works on the items side by side, starting them in their order.
fn each<Item: Send>(items: Vec<Item>, work: impl Fn(Item) -> io::Result<()> + Sync) -> io::Result<()> {
    let (others, queue, ending) = (items.len().saturating_sub(1), Mutex::new(items.into_iter()), Mutex::new(Ok(())));
    let drain = || {
        if let Err(error) = std::iter::from_fn(|| queue.lock().next()).try_for_each(&work) {
            *ending.lock() = Err(error);
        }
    };
    match (others > 0).then(|| HELPERS.as_ref()).flatten() {
        Some(helpers) => helpers.in_place_scope(|scope| {
            for _ in 0..others.min(helpers.current_num_threads()) {
                scope.spawn(|_| drain());
            }
            drain();
        }),
        None => drain(),
    }
    ending.into_inner()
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
