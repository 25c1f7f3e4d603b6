//! Where recordings keep things. When it is full, what has gone longest without use is forgotten.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::shelf::Shelf;

/// Long enough that typing does not hammer a server that is down, and short enough to notice its return.
const FAILURE_LIFE: Duration = Duration::from_secs(10);

pub struct Stash {
    most_bytes: usize,
    /// Whether failures are forgotten after a while.
    forgives: bool,
    kept: Mutex<Kept>,
    pub(super) shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Kept {
    entries: HashMap<u128, Entry>,
    bytes: usize,
    uses: u64,
}

struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    came: SystemTime,
    expires: Option<Instant>,
    last_use: u64,
}

impl Stash {
    /// For previews.
    pub fn limited(most_bytes: usize) -> Arc<Self> {
        Arc::new(Stash { most_bytes, forgives: true, kept: Mutex::default(), shelf: Mutex::default() })
    }

    /// For the length of one test or comparison.
    pub fn unlimited() -> Arc<Self> {
        Arc::new(Stash { most_bytes: usize::MAX, forgives: false, kept: Mutex::default(), shelf: Mutex::default() })
    }

    /// One thing may take this much, so that it cannot push everything else out.
    pub(super) fn largest(&self) -> usize {
        self.most_bytes / 2
    }

    /// With when it came.
    pub(super) fn get<T: Send + Sync + 'static>(&self, key: u128) -> Option<(Arc<T>, SystemTime)> {
        let Kept { entries, uses, .. } = &mut *self.kept.lock();
        let entry = entries.get_mut(&key).filter(|entry| entry.expires.is_none_or(|end| Instant::now() < end))?;
        *uses += 1;
        entry.last_use = *uses;
        Some((entry.value.clone().downcast().ok()?, entry.came))
    }

    pub(super) fn put(&self, key: u128, value: Arc<dyn Any + Send + Sync>, bytes: usize, is_failure: bool) {
        let bytes = bytes + 2 * size_of::<(u128, Entry)>();
        if bytes > self.largest() {
            return;
        }
        let kept = &mut *self.kept.lock();
        kept.uses += 1;
        let expires = (is_failure && self.forgives).then(|| Instant::now() + FAILURE_LIFE);
        let entry = Entry { value, bytes, came: SystemTime::now(), expires, last_use: kept.uses };
        kept.bytes += bytes;
        kept.bytes -= kept.entries.insert(key, entry).map_or(0, |old| old.bytes);
        if kept.bytes > self.most_bytes {
            kept.shrink_to(self.most_bytes / 4 * 3);
        }
    }
}

impl Kept {
    fn shrink_to(&mut self, bytes: usize) {
        let mut by_use: Vec<_> = self.entries.iter().map(|(key, entry)| (entry.last_use, *key)).collect();
        by_use.sort_unstable();
        for (_, key) in by_use {
            if self.bytes <= bytes {
                break;
            }
            self.bytes -= self.entries.remove(&key).map_or(0, |entry| entry.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_stash_keeps_what_is_in_use_and_no_more_than_its_limit() {
        let stash = Stash::limited(100_000);
        stash.put(0, Arc::new("hot"), 1_000, false);
        for key in 1..1_000 {
            stash.put(key, Arc::new("cold"), 1_000, false);
            assert!(stash.get::<&str>(0).is_some() && stash.kept.lock().bytes <= 100_000);
        }
        assert!(stash.get::<&str>(1).is_none());
    }

    #[test]
    fn a_failure_is_forgotten_once_its_time_is_up() {
        let stash = Stash::limited(100_000);
        stash.put(1, Arc::new("down"), 0, true);
        assert!(stash.get::<&str>(1).is_some());
        stash.kept.lock().entries.values_mut().for_each(|entry| entry.expires = entry.expires.map(|_| Instant::now()));
        assert!(stash.get::<&str>(1).is_none());
    }
}
