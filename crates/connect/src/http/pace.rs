//! When the next request of a connection may leave.

use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use reqwest::header::{DATE, HeaderMap, RETRY_AFTER};
use tokio::time::Instant;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
pub(super) const HALT_INTERVAL: Duration = Duration::from_millis(50);
/// Timers wake a millisecond late or more, which must not slow a high rate.
const CATCHING_UP: Duration = Duration::from_millis(5);

pub(super) type IsHalted<'h> = &'h (dyn Fn() -> bool + Sync);

pub(super) struct Pace {
    /// Between two requests. They are spread evenly, as a burst is what most limits punish.
    spacing: Duration,
    not_before: Mutex<Instant>,
}

impl Pace {
    pub fn new(spacing: Duration) -> Self {
        Pace { spacing, not_before: Mutex::new(Instant::now()) }
    }

    /// False if the run was halted first.
    pub async fn take_turn(&self, is_halted: IsHalted<'_>) -> bool {
        loop {
            let (now, due) = {
                let (now, mut not_before) = (Instant::now(), self.not_before.lock());
                let due = *not_before;
                if due <= now {
                    *not_before = due.max(now - CATCHING_UP.min(now - due)) + self.spacing;
                }
                (now, due)
            };
            if due <= now || !sleep(due - now, is_halted).await {
                return !is_halted();
            }
        }
    }

    /// Holds back every request of the connection.
    pub fn pause(&self, length: Duration) {
        let mut not_before = self.not_before.lock();
        *not_before = (*not_before).max(Instant::now() + length);
    }
}

/// False if the run was halted first.
pub(super) async fn sleep(length: Duration, is_halted: IsHalted<'_>) -> bool {
    let end = Instant::now() + length;
    while !is_halted() && Instant::now() < end {
        tokio::time::sleep_until(end.min(Instant::now() + HALT_INTERVAL)).await;
    }
    !is_halted()
}

/// Doubles with each retry. The random part keeps requests that failed together from coming back together.
pub(super) fn backoff(retries_so_far: u32) -> Duration {
    let longest = FIRST_BACKOFF.saturating_mul(1 << retries_so_far.min(16)).min(LONGEST_BACKOFF);
    longest.mul_f64(0.5 + fastrand::f64() / 2.0)
}

/// In seconds or as a date, which is held against the server's own clock where it gives that.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let wait = text(RETRY_AFTER)?;
    if let Ok(seconds) = wait.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let now = text(DATE).and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
    Some(httpdate::parse_http_date(wait).ok()?.duration_since(now).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_both_forms() {
        let read = |value: &'static str| {
            let date = (DATE, "Sun, 06 Nov 1994 08:49:37 GMT".try_into().unwrap());
            retry_after(&HeaderMap::from_iter([date, (RETRY_AFTER, value.try_into().unwrap())]))
                .map(|wait| wait.as_secs())
        };
        assert_eq!(read("120"), Some(120));
        assert_eq!(read("Sun, 06 Nov 1994 08:50:07 GMT"), Some(30));
        assert_eq!(read("Sun, 06 Nov 1994 08:00:00 GMT"), Some(0));
        assert_eq!((read("-1"), read("soon"), read("inf")), (None, None, None));
    }
}
