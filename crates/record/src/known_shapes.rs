//! Gives the same keys the same shape, so that caches keyed by shape keep working.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::key_text::KeyText;
use crate::{Quota, Shape};

/// Up to this many keys, a sieve finds that none is repeated faster than a table.
const SIEVED_KEYS: usize = 64;

#[derive(Default)]
pub(crate) struct KnownShapes {
    /// With their hashes, so that a shape is only looked at when it is the one.
    shapes: HashTable<(u64, Arc<Shape>)>,
    hasher: DefaultHashBuilder,
    quota: Quota<32_768>,
    /// The keys that were last sought, and their hash.
    sought: (KeyText, u64),
}

impl KnownShapes {
    pub fn find<'k>(&mut self, keys: impl Iterator<Item = &'k str>) -> Option<&Arc<Shape>> {
        let (text, hash) = &mut self.sought;
        text.fill(keys);
        *hash = self.hasher.hash_one(&*text);
        self.shapes.find(*hash, |(own, shape)| *own == *hash && shape.text == *text).map(|(_, shape)| shape)
    }

    /// False only if the keys that were last sought are distinct.
    pub fn may_repeat(&self) -> bool {
        let (text, mut seen) = (&self.sought.0, [0_u64; 8]);
        let is_repeat = |(slot, key)| {
            let hash = self.hasher.hash_one(key);
            let (word, bit) = (&mut seen[hash as usize % 8], 1_u64 << (hash >> 58));
            let was_seen = *word & bit != 0;
            *word |= bit;
            was_seen && text.scan(key) != Some(slot)
        };
        text.len() > SIEVED_KEYS || text.keys().enumerate().any(is_repeat)
    }

    /// The shape of the keys that were last sought, which are distinct and were not found.
    pub fn add(&mut self) -> Arc<Shape> {
        let (shape, hash) = (Shape::of(self.sought.0.clone()), self.sought.1);
        if self.quota.admits(shape.len(), || self.shapes.clear()) {
            self.shapes.insert_unique(hash, (hash, shape.clone()), |(hash, _)| *hash);
        }
        shape
    }
}
