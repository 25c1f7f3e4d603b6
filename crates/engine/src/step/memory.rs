//! The memory that the steps of one run may hold between them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Clones share one account.
#[derive(Clone, Default)]
pub struct Budget {
    bytes: usize,
    claimed: Arc<AtomicUsize>,
}

impl Budget {
    pub(crate) fn new(bytes: usize) -> Self {
        Budget { bytes, claimed: Arc::default() }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// A claim on nothing yet.
    pub fn claim(&self) -> Claim {
        Claim { budget: self.clone(), bytes: 0 }
    }
}

/// A part of the budget, given back when it is dropped.
pub struct Claim {
    budget: Budget,
    bytes: usize,
}

impl Claim {
    /// False if there is no room. Claims get half of the budget, and buffers that come and go the rest.
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        let before = self.bytes;
        let fits = self.resize(bytes) <= self.budget.bytes / 2 || bytes <= before;
        if !fits {
            self.resize(before);
        }
        fits
    }

    /// For what cannot go to disk. Gives the size of all claims together.
    pub fn resize(&mut self, bytes: usize) -> usize {
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        self.budget.claimed.fetch_add(change, Ordering::Relaxed).wrapping_add(change)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.resize(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_share_the_budget_until_they_are_dropped() {
        let budget = Budget::new(400);
        let (mut one, mut other) = (budget.claim(), budget.claim());
        assert!(one.try_resize(150) && !other.try_resize(51) && other.try_resize(50));
        drop(one);
        assert!(other.try_resize(200));
    }
}
