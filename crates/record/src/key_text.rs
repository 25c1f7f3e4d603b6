//! Keys end to end, each with the marks that it has in a JSON object: `{"a":,"b":`.
//!
//! One text serves to look keys up, to tell shapes apart, and to read and write JSON. A text for each key, or one for
//! each of these uses, was most of the cost of a shape that comes only once.

use std::hash::{Hash, Hasher};

use wide::u8x16;

use crate::{Pen, json};

const BLOCK: usize = 16;
/// After the last key, so that a whole block can be loaded at each.
const PADDING: &str = "                ";
/// Before a key, and after it.
const MARKS: usize = 2;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct KeyText {
    text: String,
    /// The start and the length of each key with its marks.
    spans: Vec<(u32, u32)>,
}

impl KeyText {
    pub fn fill<K: AsRef<str>>(&mut self, keys: impl IntoIterator<Item = K>) {
        self.text.clear();
        self.spans.clear();
        for key in keys {
            let (start, key) = (self.text.len(), key.as_ref());
            self.text.push_str(if start == 0 { "{\"" } else { ",\"" });
            self.text.push_str(key);
            self.text.push_str("\":");
            self.spans.push((start as u32, (key.len() + 2 * MARKS) as u32));
        }
        self.text.push_str(PADDING);
        assert!(u32::try_from(self.text.len()).is_ok(), "a record's keys take more than 4 GB");
    }

    /// The same keys as JSON spells them, if that is another way.
    pub fn escaped(&self) -> Option<KeyText> {
        let blocks = self.text.as_bytes().as_chunks().0.iter();
        let specials = blocks.map(|block| json::specials(u8x16::from_array(*block)).to_bitmask().count_ones() as usize);
        if specials.sum::<usize>() == 2 * self.len() {
            return None;
        }
        let mut escaped = KeyText::default();
        escaped.fill(self.keys().map(|key| {
            let mut bytes = Vec::new();
            json::write_escaped(key, &mut bytes);
            crate::value::written(&bytes).to_owned()
        }));
        Some(escaped)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    #[inline]
    pub fn key(&self, slot: usize) -> &str {
        self.key_in(self.spans[slot])
    }

    #[inline]
    fn key_in(&self, (start, length): (u32, u32)) -> &str {
        &self.text[start as usize + MARKS..(start + length) as usize - MARKS]
    }

    #[inline]
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.spans.iter().map(|span| self.key_in(*span))
    }

    /// The slot of a key, by a look at each.
    #[inline]
    pub fn scan(&self, key: &str) -> Option<usize> {
        self.spans.iter().position(|span| span.1 as usize == key.len() + 2 * MARKS && self.key_in(*span) == key)
    }

    #[inline(always)]
    pub fn lead_ins(&self) -> impl ExactSizeIterator<Item = LeadIn<'_>> {
        let text = self.text.as_bytes();
        self.spans.iter().map(move |&(start, length)| LeadIn { text, start: start as usize, length: length as usize })
    }
}

impl Hash for KeyText {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.hash(hasher);
    }
}

/// What goes before a value in a JSON object: `{"a":`, then `,"b":`. A short one is copied and compared without a call.
#[derive(Clone, Copy)]
pub(crate) struct LeadIn<'k> {
    text: &'k [u8],
    start: usize,
    pub length: usize,
}

impl<'k> LeadIn<'k> {
    #[inline(always)]
    pub fn bytes(self) -> &'k [u8] {
        &self.text[self.start..self.start + self.length]
    }

    #[inline(always)]
    fn block(self) -> Option<&'k [u8; BLOCK]> {
        self.text.get(self.start..self.start + BLOCK)?.first_chunk().filter(|_| self.length <= BLOCK)
    }

    #[inline(always)]
    pub fn write(self, pen: &mut Pen) {
        match self.block() {
            Some(block) => pen.start_of(block, self.length),
            None => pen.bytes(self.bytes()),
        }
    }

    #[inline(always)]
    pub fn starts(self, text: &[u8]) -> bool {
        match (self.block(), text.first_chunk()) {
            (Some(own), Some(other)) => {
                let equal = u8x16::from_array(*own).simd_eq(u8x16::from_array(*other)).to_bitmask();
                equal.trailing_ones() as usize >= self.length
            }
            _ => text.starts_with(self.bytes()),
        }
    }
}
