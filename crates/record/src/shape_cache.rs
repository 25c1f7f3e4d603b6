//! What is kept for each shape, within bounds, since some JSON has ids for keys.

use hashbrown::HashMap;

use crate::Shape;

/// How many times its own size a full cache is offered before it starts afresh, in case the data has changed.
const PATIENCE: usize = 16;

/// Bounds a cache at so many keys. A full one keeps what it has and takes no more: where shapes do not come again, it is
/// several times cheaper to free an entry at once than after it has left the processor's cache.
#[derive(Default)]
pub struct Quota<const KEYS: usize> {
    offered: usize,
}

impl<const KEYS: usize> Quota<KEYS> {
    /// Whether the cache is to keep an entry of so many keys.
    #[inline]
    pub fn admits(&mut self, keys: usize, start_afresh: impl FnOnce()) -> bool {
        if self.offered > PATIENCE * KEYS {
            start_afresh();
            self.offered = 0;
        }
        let has_room = self.offered <= KEYS;
        self.offered += keys + 1;
        has_room
    }
}

/// What a worker has worked out for each shape.
pub struct ShapeCache<T> {
    last: (u64, usize),
    places: HashMap<u64, usize>,
    /// One for each place, and then at most one that is not kept.
    entries: Vec<T>,
    /// An entry tends to be as large as its shape.
    quota: Quota<16_384>,
}

impl<T> ShapeCache<T> {
    #[inline]
    pub fn get(&mut self, shape: &Shape, work_out: impl FnOnce() -> T) -> &mut T {
        if self.last.0 != shape.id() {
            self.last = (shape.id(), self.place_of(shape, work_out));
        }
        &mut self.entries[self.last.1]
    }

    #[inline(never)]
    fn place_of(&mut self, shape: &Shape, work_out: impl FnOnce() -> T) -> usize {
        if let Some(&place) = self.places.get(&shape.id()) {
            return place;
        }
        let entry = work_out();
        let is_kept = self.quota.admits(shape.len(), || self.places.clear());
        let place = self.places.len();
        self.entries.truncate(place);
        self.entries.push(entry);
        if is_kept {
            self.places.insert(shape.id(), place);
        }
        place
    }
}

impl<T> Default for ShapeCache<T> {
    fn default() -> Self {
        ShapeCache { last: (0, 0), places: HashMap::new(), entries: Vec::new(), quota: Quota::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_stays_bounded_and_right_and_comes_to_keep_shapes_that_start_late() {
        let mut cache = ShapeCache::default();
        let shape = |_| Shape::new((0..999).map(|key| key.to_string()));
        let (passing, steady) = (Vec::from_iter((0..40).map(shape)), [0, 1].map(shape));
        let mut misses = Vec::new();
        for (turn, shape) in passing.iter().chain(steady.iter().cycle().take(400)).enumerate() {
            let work_out = || {
                misses.push(turn);
                shape.id()
            };
            assert_eq!(*cache.get(shape, work_out), shape.id());
            assert!(cache.entries.len() < 20);
        }
        assert!(misses.last() < Some(&300));
    }
}
