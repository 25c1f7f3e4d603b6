//! Walks over the places of a few chosen bytes.
//!
//! Delimiters, quotes and brackets stand about ten bytes apart, where starting a `memchr` for each costs more than the
//! search. This compares 64 bytes at once and keeps the answer.

use wide::u8x16;

const BLOCK: usize = 64;

pub(crate) struct Marks<'b, const N: usize> {
    bytes: &'b [u8],
    end: usize,
    wanted: [u8; N],
    base: usize,
    /// A bit for each mark from `base` on that has not been given yet.
    found: u64,
}

impl<'b, const N: usize> Marks<'b, N> {
    /// The marks in `bytes[start..end]`.
    #[inline]
    pub fn new(bytes: &'b [u8], start: usize, end: usize, wanted: [u8; N]) -> Self {
        let mut marks = Marks { bytes, end, wanted, base: start, found: 0 };
        marks.load();
        marks
    }

    /// Passes over the marks before a later place.
    #[inline]
    pub fn skip_to(&mut self, place: usize) {
        if place - self.base < BLOCK {
            self.found &= u64::MAX << (place - self.base);
        } else {
            self.base = place.min(self.end);
            self.load();
        }
    }

    #[inline(always)]
    fn load(&mut self) {
        let rest = &self.bytes[self.base..];
        self.found = match rest.first_chunk() {
            Some(block) => compare(self.wanted, block),
            None => compare_short(self.wanted, rest),
        };
        if self.end - self.base < BLOCK {
            self.found &= !(u64::MAX << (self.end - self.base));
        }
    }
}

#[inline(always)]
fn compare<const N: usize>(wanted: [u8; N], block: &[u8; BLOCK]) -> u64 {
    let mut found = 0;
    for (number, lane) in block.as_chunks().0.iter().enumerate() {
        let lane = u8x16::from_array(*lane);
        let hits = wanted.iter().fold(u8x16::splat(0), |hits, byte| hits | lane.simd_eq(u8x16::splat(*byte)));
        found |= u64::from(hits.to_bitmask()) << (number * 16);
    }
    found
}

#[cold]
fn compare_short<const N: usize>(wanted: [u8; N], rest: &[u8]) -> u64 {
    let mut block = [0; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    compare(wanted, &block)
}

impl<const N: usize> Iterator for Marks<'_, N> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            if self.base + BLOCK >= self.end {
                return None;
            }
            self.base += BLOCK;
            self.load();
        }
        let place = self.base + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(place)
    }
}
