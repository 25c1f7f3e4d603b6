//! A shape is the ordered list of keys that many records share.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::key_text::{KeyText, LeadIn};

/// Up to this many keys, a scan is faster than a hash.
const SCANNED_KEYS: usize = 16;
/// So many scans cost about as much as making the table of slots.
const SCANS_BEFORE_TABLE: u8 = 8;

pub struct Shape {
    id: u64,
    pub(crate) text: KeyText,
    escaped: Option<Box<KeyText>>,
    this: Weak<Shape>,
    scans: AtomicU8,
    slots: OnceLock<(HashTable<usize>, DefaultHashBuilder)>,
}

impl Shape {
    /// A new shape of distinct keys. For keys that come from records, [`crate::Arena::shape`] reuses shapes.
    pub fn new<K: AsRef<str>>(keys: impl IntoIterator<Item = K>) -> Arc<Shape> {
        let mut text = KeyText::default();
        text.fill(keys);
        Shape::of(text)
    }

    pub(crate) fn of(text: KeyText) -> Arc<Shape> {
        Arc::new_cyclic(|this| Shape {
            id: next_id(),
            escaped: text.escaped().map(Box::new),
            text,
            this: this.clone(),
            scans: AtomicU8::new(0),
            slots: OnceLock::new(),
        })
    }

    pub fn empty() -> &'static Shape {
        static EMPTY: LazyLock<Arc<Shape>> = LazyLock::new(|| Shape::new::<&str>([]));
        &EMPTY
    }

    /// Never 0 and never reused. Shapes with equal keys may have different ids.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn key(&self, slot: usize) -> &str {
        self.text.key(slot)
    }

    #[inline]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.text.keys()
    }

    pub fn slot(&self, key: &str) -> Option<usize> {
        let is_rarely_asked =
            || self.slots.get().is_none() && self.scans.fetch_add(1, Ordering::Relaxed) < SCANS_BEFORE_TABLE;
        if self.len() <= SCANNED_KEYS || is_rarely_asked() {
            return self.text.scan(key);
        }
        let (slots, hasher) = self.slots.get_or_init(|| {
            let (mut slots, hasher) = (HashTable::with_capacity(self.len()), DefaultHashBuilder::default());
            let hash = |slot: &usize| hasher.hash_one(self.key(*slot));
            (0..self.len()).for_each(|slot| _ = slots.insert_unique(hash(&slot), slot, hash));
            (slots, hasher)
        });
        slots.find(hasher.hash_one(key), |slot| self.key(*slot) == key).copied()
    }

    /// A handle that outlives the batch, for a cache to keep.
    pub fn to_shared(&self) -> Arc<Shape> {
        self.this.upgrade().expect("a shape exists only inside its Arc")
    }

    #[inline(always)]
    pub(crate) fn lead_ins(&self) -> impl ExactSizeIterator<Item = LeadIn<'_>> {
        self.escaped.as_deref().unwrap_or(&self.text).lead_ins()
    }
}

/// Each thread takes a range of ids at a time, so that threads do not wait for one counter.
fn next_id() -> u64 {
    const RANGE: u64 = 1 << 16;
    static NEXT_RANGE: AtomicU64 = AtomicU64::new(1);
    thread_local!(static LEFT: Cell<(u64, u64)> = const { Cell::new((0, 0)) });
    let (id, left) = Some(LEFT.get()).filter(|(_, left)| *left > 0).unwrap_or_else(|| {
        // An odd step, as caches that place a shape by the end of its id would have all threads' first shapes collide.
        (NEXT_RANGE.fetch_add(RANGE + 37, Ordering::Relaxed), RANGE)
    });
    LEFT.set((id + 1, left - 1));
    id
}

impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        self.id == other.id || self.text == other.text
    }
}

impl Eq for Shape {}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.hash(hasher);
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.keys()).finish()
    }
}

#[cfg(test)]
mod tests {
    use crate::{Arena, Value, json};

    #[test]
    fn keys_that_look_like_the_marks_between_keys_stay_apart() {
        let arena = Arena::default();
        let long = "k".repeat(40);
        let lists: [&[&str]; 6] =
            [&["a", "b"], &["a\":,\"b"], &["", " "], &["\\", "\n", "å"], &[&long, "twelve bytes", "\""], &[]];
        let mut parser = json::Parser::default();
        for keys in lists.into_iter().flat_map(|keys| [keys; 2]) {
            let record = arena.record(keys.iter().map(|key| (*key, Value::Int(1))));
            assert!(record.shape.keys().eq(keys.iter().copied()));
            assert!(keys.iter().enumerate().all(|(slot, key)| record.shape.slot(key) == Some(slot)));
            let expected: serde_json::Map<_, _> = keys.iter().map(|key| (key.to_string(), 1.into())).collect();
            let text = arena.text(&serde_json::Value::from(expected).to_string());
            assert_eq!(record.to_string(), text);
            assert_eq!(parser.parse(text, &arena), Ok(Value::Record(&record)));
        }
    }
}
