//! Shares out the long last part of writing a file, which comes when the run's workers have ended.

use std::io;
use std::panic::resume_unwind;
use std::thread;

/// Each job holds megabytes, and memory must not grow with the machine.
const MOST_THREADS: usize = 4;

/// Works on a few jobs at once, and takes their results in order.
pub(crate) fn in_order<Job: Send, Done: Send>(
    mut jobs: impl Iterator<Item = Job>,
    work: impl Fn(Job) -> io::Result<Done> + Sync,
    mut take: impl FnMut(Done) -> io::Result<()>,
) -> io::Result<()> {
    let (threads, work) = (thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS), &work);
    while let Some(own) = jobs.next() {
        thread::scope(|scope| {
            // As large as a worker's stack need be for the deepest record.
            let start = |job| thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || work(job));
            let others = jobs.by_ref().take(threads - 1).map(start).collect::<io::Result<Vec<_>>>()?;
            take(work(own)?)?;
            others.into_iter().try_for_each(|other| take(other.join().unwrap_or_else(|panic| resume_unwind(panic))?))
        })?;
    }
    Ok(())
}
