//! Tells a server that is gone from one that is busy.
//!
//! The drivers set no TCP keepalive, so a connection whose network is cut would be waited for without end.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

/// An overloaded server may miss one.
const UNANSWERED_CALLS: u32 = 2;

/// Each time that the work has not stirred for `silence`, the server is called on another connection. `None` if it
/// leaves too many calls in a row unanswered.
pub async fn unless_gone<T>(
    work: impl Future<Output = T>,
    silence: Duration,
    answers: impl AsyncFn() -> bool,
) -> Option<T> {
    let (mut work, has_stirred) = (pin!(work), AtomicBool::new(false));
    // In this set, the work is polled only when its own socket wakes it.
    let mut watched = FuturesUnordered::from_iter([poll_fn(|context| {
        has_stirred.store(true, Ordering::Relaxed);
        work.as_mut().poll(context)
    })]);
    let keep_watch = async {
        let mut unanswered = 0;
        while unanswered < UNANSWERED_CALLS {
            has_stirred.store(false, Ordering::Relaxed);
            tokio::time::sleep(silence).await;
            let is_there = has_stirred.load(Ordering::Relaxed) || answers().await;
            unanswered = if is_there || has_stirred.load(Ordering::Relaxed) { 0 } else { unanswered + 1 };
        }
    };
    tokio::select! {
        biased;
        result = watched.next() => result,
        () = keep_watch => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn silence_ends_the_wait_only_if_the_server_does_not_answer_either() {
        let moment = Duration::from_millis(1);
        assert_eq!(unless_gone(std::future::pending::<()>(), moment, async || false).await, None);
        assert_eq!(unless_gone(tokio::time::sleep(moment * 30), moment, async || true).await, Some(()));
        let flowing = async {
            let began = std::time::Instant::now();
            while began.elapsed() < moment * 30 {
                tokio::task::yield_now().await;
            }
        };
        assert_eq!(unless_gone(flowing, moment, async || false).await, Some(()));
    }
}
