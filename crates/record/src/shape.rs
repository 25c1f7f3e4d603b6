//! A shape is the ordered list of keys that many records share.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use crate::json::LeadIn;

/// Up to this many keys, a scan is faster than a hash.
const SCANNED_KEYS: usize = 16;

pub struct Shape {
    id: u64,
    /// The keys end to end, as a text for each is most of the cost of a shape that comes only once.
    text: String,
    /// Where each key starts, and last the end.
    bounds: Vec<usize>,
    this: Weak<Shape>,
    slots: OnceLock<(HashTable<usize>, DefaultHashBuilder)>,
    json_keys: OnceLock<Box<[LeadIn]>>,
}

impl Shape {
    /// A new shape of distinct keys. For keys that come from records, [`crate::Arena::shape`] reuses shapes.
    pub fn new<K: AsRef<str>>(keys: impl IntoIterator<Item = K>) -> Arc<Shape> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let keys = keys.into_iter();
        let expected = keys.size_hint().1.unwrap_or(0);
        let (mut text, mut bounds) = (String::with_capacity(12 * expected), Vec::with_capacity(expected + 1));
        bounds.push(0);
        bounds.extend(keys.map(|key| {
            text.push_str(key.as_ref());
            text.len()
        }));
        Arc::new_cyclic(|this| Shape {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            text,
            bounds,
            this: this.clone(),
            slots: OnceLock::new(),
            json_keys: OnceLock::new(),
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
        self.bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn key(&self, slot: usize) -> &str {
        &self.text[self.bounds[slot]..self.bounds[slot + 1]]
    }

    #[inline]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.bounds.windows(2).map(|pair| &self.text[pair[0]..pair[1]])
    }

    pub fn slot(&self, key: &str) -> Option<usize> {
        if self.len() <= SCANNED_KEYS {
            let is_key = |pair: &[usize]| pair[1] - pair[0] == key.len() && &self.text[pair[0]..pair[1]] == key;
            return self.bounds.windows(2).position(is_key);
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

    #[inline]
    pub(crate) fn json_keys(&self) -> &[LeadIn] {
        self.json_keys.get_or_init(|| LeadIn::all_of(self))
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        self.id == other.id || self.bounds == other.bounds && self.text == other.text
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.keys()).finish()
    }
}

/// What a worker has worked out for each shape. It starts afresh when full, since some JSON has ids for keys.
pub struct ShapeCache<T> {
    last: (u64, usize),
    places: HashMap<u64, usize>,
    entries: Vec<T>,
    keys: usize,
}

impl<T> ShapeCache<T> {
    /// Counted in keys, as an entry tends to be as large as its shape.
    const MOST_KEYS: usize = 16_384;

    #[inline]
    pub fn get(&mut self, shape: &Shape, work_out: impl FnOnce() -> T) -> &mut T {
        if self.last.0 != shape.id {
            self.last = (shape.id, self.place_of(shape, work_out));
        }
        &mut self.entries[self.last.1]
    }

    #[inline(never)]
    fn place_of(&mut self, shape: &Shape, work_out: impl FnOnce() -> T) -> usize {
        if let Some(&place) = self.places.get(&shape.id) {
            return place;
        }
        if self.keys > Self::MOST_KEYS {
            *self = Self::default();
        }
        self.keys += shape.len() + 1;
        self.places.insert(shape.id, self.entries.len());
        self.entries.push(work_out());
        self.entries.len() - 1
    }
}

impl<T> Default for ShapeCache<T> {
    fn default() -> Self {
        ShapeCache { last: (0, 0), places: HashMap::new(), entries: Vec::new(), keys: 0 }
    }
}
