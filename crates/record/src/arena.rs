//! The memory of one batch: everything that steps make, freed at once.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use crate::known_shapes::KnownShapes;
use crate::{Record, Shape, Value, small};

const RECENT_SHAPES: usize = 64;

/// Each worker has one, and resets it after each batch.
pub struct Arena {
    bump: Bump,
    held: RefCell<Vec<Arc<Shape>>>,
    /// Ids of shapes that are in `held`, so that holding one again costs one comparison.
    recently_held: [Cell<u64>; RECENT_SHAPES],
    known: RefCell<KnownShapes>,
}

impl Default for Arena {
    fn default() -> Self {
        Arena {
            bump: Bump::new(),
            held: RefCell::default(),
            recently_held: std::array::from_fn(|_| Cell::new(0)),
            known: RefCell::default(),
        }
    }
}

impl Arena {
    #[inline]
    pub fn bump(&self) -> &Bump {
        &self.bump
    }

    #[inline]
    pub fn text(&self, text: &str) -> &str {
        self.bump.alloc_str(text)
    }

    /// A copy in which the 26 letters from `first` on have the other case, if the text is ASCII.
    #[inline]
    #[allow(unsafe_code)]
    pub fn recased_ascii(&self, text: &str, first: u8) -> Option<&str> {
        let (bytes, copy) = (text.as_bytes(), self.bump.alloc_slice_copy(text.as_bytes()));
        let mut seen = 0;
        let mut recased = |word: u64| {
            seen |= word;
            let is_from = |least: u8| word.wrapping_add(small::each(0x80 - least));
            (word ^ (is_from(first) & !is_from(first + 26) & small::each(0x80)) >> 2).to_le_bytes()
        };
        // The last word overlaps the one before, which spares a loop over the odd bytes.
        if let (Some(last), Some(to)) = (bytes.last_chunk(), copy.last_chunk_mut()) {
            *to = recased(u64::from_le_bytes(*last));
            for (from, to) in bytes.as_chunks().0.iter().zip(copy.as_chunks_mut().0) {
                *to = recased(u64::from_le_bytes(*from));
            }
        } else {
            copy.copy_from_slice(&recased(small::word(bytes))[..bytes.len()]);
        }
        // SAFETY: no byte had its top bit set, and only another bit was changed, so the copy is ASCII.
        (seen & small::each(0x80) == 0).then(|| unsafe { str::from_utf8_unchecked(copy) })
    }

    #[inline]
    pub fn values<'a>(&'a self, values: &[Value<'a>]) -> &'a mut [Value<'a>] {
        self.bump.alloc_slice_copy(values)
    }

    /// Keeps a shape alive until the batch ends, whatever becomes of the cache that it came from.
    #[inline]
    #[allow(unsafe_code)]
    pub fn hold(&self, shape: &Arc<Shape>) -> &Shape {
        let recent = &self.recently_held[shape.id() as usize % RECENT_SHAPES];
        if recent.replace(shape.id()) != shape.id() {
            self.held.borrow_mut().push(shape.clone());
        }
        // SAFETY: ids are unique, so `held` has a clone of this Arc. Only `reset` and drop take it out, and both need
        // exclusive access, which ends the returned borrow.
        unsafe { &*Arc::as_ptr(shape) }
    }

    /// The shape with these distinct keys: as a rule the same one each time.
    pub fn shape<'k>(&self, keys: impl Iterator<Item = &'k str>) -> &Shape {
        let mut known = self.known.borrow_mut();
        known.find(keys).map(|shape| self.hold(shape)).unwrap_or_else(|| self.hold(&known.add()))
    }

    /// A record from keys and values. A repeated key keeps its first place and its last value.
    pub fn record<'a, 'k>(&'a self, entries: impl IntoIterator<Item = (&'k str, Value<'a>)>) -> Record<'a> {
        // Making the entries may need shapes too.
        self.record_of(&Vec::from_iter(entries))
    }

    /// As [`Arena::record`], of entries that are at hand.
    pub fn record_of<'a>(&'a self, entries: &[(&str, Value<'a>)]) -> Record<'a> {
        let mut known = self.known.borrow_mut();
        let found = known.find(entries.iter().map(|entry| entry.0)).map(|shape| self.hold(shape));
        if let Some(shape) = found.or_else(|| (!known.may_repeat()).then(|| self.hold(&known.add()))) {
            return Record { shape, values: self.bump.alloc_slice_fill_iter(entries.iter().map(|entry| entry.1)) };
        }
        drop(known);
        let entries: IndexMap<&str, Value, DefaultHashBuilder> = entries.iter().copied().collect();
        Record {
            shape: self.shape(entries.keys().copied()),
            values: self.bump.alloc_slice_fill_iter(entries.values().copied()),
        }
    }

    pub fn reset(&mut self) {
        self.bump.reset();
        self.held.get_mut().clear();
        self.recently_held.iter().for_each(|id| id.set(0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_keeps_its_first_place_and_its_last_value_among_any_number_of_keys() {
        let (arena, names) = (Arena::default(), Vec::from_iter((0..80).map(|key| format!("k{key}"))));
        for (length, repeated) in (1..80).flat_map(|length| [(length, 0), (length, length - 1)]) {
            let distinct = names[..length].iter().map(|name| (name.as_str(), Value::Null));
            let record = arena.record(distinct.clone().chain([(names[repeated].as_str(), Value::Int(1))]));
            assert_eq!(record.shape, arena.record(distinct).shape);
            assert_eq!((record.values.len(), record.values[repeated]), (length, Value::Int(1)));
        }
    }

    #[test]
    fn ascii_of_any_length_is_recased_and_other_text_is_left_to_the_caller() {
        let (arena, all) = (Arena::default(), String::from_iter((0..128).map(char::from)));
        for (start, length) in (0..108).flat_map(|start| (0..=20).map(move |length| (start, length))) {
            let text = &all[start..start + length];
            assert_eq!(arena.recased_ascii(text, b'A'), Some(&*text.to_lowercase()));
            assert_eq!(arena.recased_ascii(text, b'a'), Some(&*text.to_uppercase()));
            assert_eq!(arena.recased_ascii(&format!("{text}É{}", &text[length / 2..]), b'A'), None);
        }
    }
}
