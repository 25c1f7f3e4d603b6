//! The time and the chance that a pipeline sees. Tests and comparisons fix both, for the thread that they run on.

use std::cell::Cell;

pub use jiff::Timestamp;

thread_local! {
    static FIXED: Cell<Option<Timestamp>> = const { Cell::new(None) };
    static DRAWS: Cell<u64> = const { Cell::new(0) };
}

/// To the microsecond, which is as much as a database's column holds.
pub fn now() -> Timestamp {
    let now = fixed().unwrap_or_else(Timestamp::now);
    Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
}

pub fn fixed() -> Option<Timestamp> {
    FIXED.get()
}

/// While the clock is fixed, the next of a series that stands in for random numbers and is the same each time.
pub fn draw() -> Option<u64> {
    fixed()?;
    DRAWS.set(DRAWS.get() + 1);
    // The SplitMix64 generator.
    let mut bits = DRAWS.get().wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    Some(bits ^ (bits >> 31))
}

/// Does the work with this thread's clock standing at a moment, or running if there is none.
pub fn at<T>(moment: Option<Timestamp>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Timestamp>, u64);
    impl Drop for Restore {
        fn drop(&mut self) {
            FIXED.set(self.0);
            DRAWS.set(self.1);
        }
    }
    let _restore = Restore(FIXED.replace(moment), DRAWS.replace(0));
    work()
}
