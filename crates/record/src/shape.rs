//! A shape is the ordered list of keys that many records share.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use hashbrown::HashMap;

use crate::json::LeadIn;

/// Up to this many keys, a scan is faster than a hash.
const SCANNED_KEYS: usize = 16;

pub struct Shape {
    id: u64,
    keys: Box<[Box<str>]>,
    this: Weak<Shape>,
    slots: OnceLock<HashMap<Box<str>, usize>>,
    json_keys: OnceLock<Box<[LeadIn]>>,
}

impl Shape {
    /// A new shape of distinct keys. For keys that come from records, [`crate::Arena::shape`] reuses shapes.
    pub fn new<K: Into<Box<str>>>(keys: impl IntoIterator<Item = K>) -> Arc<Shape> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Arc::new_cyclic(|this| Shape {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            keys: keys.into_iter().map(Into::into).collect(),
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
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    #[inline]
    pub fn key(&self, slot: usize) -> &str {
        &self.keys[slot]
    }

    #[inline]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.keys.iter().map(|key| &**key)
    }

    pub fn slot(&self, key: &str) -> Option<usize> {
        if self.len() <= SCANNED_KEYS {
            return self.keys().position(|own| own == key);
        }
        self.slots.get_or_init(|| self.keys.iter().cloned().zip(0..).collect()).get(key).copied()
    }

    /// A handle that outlives the batch, for a cache to keep.
    pub fn to_shared(&self) -> Arc<Shape> {
        self.this.upgrade().expect("a shape exists only inside its Arc")
    }

    #[inline]
    pub(crate) fn json_keys(&self) -> &[LeadIn] {
        self.json_keys.get_or_init(|| self.keys().enumerate().map(|(slot, key)| LeadIn::new(slot, key)).collect())
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        self.id == other.id || self.keys == other.keys
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.keys.fmt(formatter)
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
