//! Appends to a buffer through a cursor that stays in registers, and looks at text on the way.
//!
//! Most values are a few bytes long. A call to `memcpy` and a search would each branch on that length, which changes
//! from record to record. Here all lengths from 4 to 16 take one way, as four words that overlap as needed. Through a
//! `Vec`, whose length is stored and loaded again for each part, a record took nearly twice the instructions.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use wide::{bytemuck::cast, u8x16};

const WORD: usize = 4;
const BLOCK: usize = 16;

/// The buffer is written up to `at`, and has room up to `end`. Its own length lags until the pen is lifted.
pub struct Pen<'o> {
    out: &'o mut Vec<u8>,
    at: *mut u8,
    end: *mut u8,
}

impl Pen<'_> {
    /// The pen stays in registers only if all that `write` does with it is inlined.
    #[inline(always)]
    pub fn on<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Pen) -> T) -> T {
        let free = out.spare_capacity_mut().as_mut_ptr_range();
        let mut pen = Pen { out, at: free.start.cast(), end: free.end.cast() };
        let result = write(&mut pen);
        pen.aside(|_| ());
        result
    }

    /// Lifts the pen, for work on the buffer itself.
    #[inline(always)]
    pub fn aside(&mut self, work: impl FnOnce(&mut Vec<u8>)) {
        if !self.at.is_null() {
            let length = self.at.addr() - self.out.as_ptr().addr();
            // SAFETY: `at` moves only over bytes that were written, and never past `end`.
            unsafe { self.out.set_len(length) };
        }
        // So that no stale cursor outlives a panic.
        (self.at, self.end) = (null_mut(), null_mut());
        work(self.out);
        let free = self.out.spare_capacity_mut().as_mut_ptr_range();
        (self.at, self.end) = (free.start.cast(), free.end.cast());
    }

    #[inline(always)]
    fn make_room(&mut self, bytes: usize) {
        if self.end.addr() - self.at.addr() < bytes {
            self.aside(|out| grow(out, bytes));
        }
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.start_of(&[byte], 1);
    }

    /// Appends the first bytes of a block, which is one store whatever their number.
    #[inline(always)]
    pub fn start_of<const SIZE: usize>(&mut self, block: &[u8; SIZE], length: usize) {
        assert!(length <= SIZE);
        self.make_room(SIZE);
        // SAFETY: there is room for the block, and the cursor stays within it.
        unsafe {
            self.at.cast::<[u8; SIZE]>().write(*block);
            self.at = self.at.add(length);
        }
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes_unless(|_| u8x16::splat(0), [], bytes);
    }

    /// Appends the bytes with `quote` before and after, and gives true, unless `marks` sets a lane for one of them.
    #[inline(always)]
    pub fn bytes_unless<const QUOTE: usize>(
        &mut self,
        marks: impl Fn(u8x16) -> u8x16,
        quote: [u8; QUOTE],
        bytes: &[u8],
    ) -> bool {
        let length = bytes.len();
        self.make_room(length + 2 * QUOTE);
        // SAFETY: each part lies within the first `length` bytes of `from`, and is copied to the same place in `to`,
        // which has room for them between the quotes. The parts cover all of those bytes.
        unsafe {
            let (from, to) = (bytes.as_ptr(), self.at.add(QUOTE));
            let found = if (WORD..=BLOCK).contains(&length) {
                let (last, step) = (length - WORD, length / 8 * WORD);
                let word = |place| copied::<u32>(from, to, place);
                marks(cast([word(0), word(step), word(last - step), word(last)])).to_bitmask()
            } else if length > BLOCK {
                let block = |place| marks(copied(from, to, place));
                let (mut found, mut place) = (block(0) | block(length - BLOCK), BLOCK);
                while place + BLOCK < length {
                    (found, place) = (found | block(place), place + BLOCK);
                }
                found.to_bitmask()
            } else if length > 0 {
                let byte = |place| copied::<u8>(from, to, place);
                let three = u32::from_le_bytes([byte(0), byte(length / 2), byte(length - 1), 0]);
                marks(cast([three, 0, 0, 0])).to_bitmask() & 0b111
            } else {
                0
            };
            if found != 0 {
                return false;
            }
            self.at.cast::<[u8; QUOTE]>().write(quote);
            to.add(length).cast::<[u8; QUOTE]>().write(quote);
            self.at = to.add(length + QUOTE);
        }
        true
    }
}

#[cold]
#[inline(never)]
fn grow(out: &mut Vec<u8>, bytes: usize) {
    out.reserve(bytes);
}

/// # Safety
/// Both pointers must be valid for a `T` at that place.
#[inline(always)]
unsafe fn copied<T: Copy>(from: *const u8, to: *mut u8, place: usize) -> T {
    // SAFETY: that is the caller's promise.
    unsafe {
        let part = from.add(place).cast::<T>().read_unaligned();
        to.add(place).cast::<T>().write_unaligned(part);
        part
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_is_copied_and_a_mark_is_found_at_every_place() {
        let marks = |block: u8x16| block.simd_eq(u8x16::splat(0));
        for length in 0..70 {
            let (bytes, mut out) = (Vec::from_iter(1..=length), vec![99]);
            let expected = [&[99, 200][..], &bytes, &[200]].concat();
            assert!(Pen::on(&mut out, |pen| pen.bytes_unless(marks, [200], &bytes)));
            assert_eq!(out, expected);
            for place in 0..bytes.len() {
                let mut marked = bytes.clone();
                marked[place] = 0;
                assert!(!Pen::on(&mut out, |pen| pen.bytes_unless(marks, [200], &marked)));
                assert_eq!(out, expected);
            }
        }
    }

    #[test]
    fn it_goes_on_where_other_work_left_the_buffer() {
        let mut out = Vec::new();
        Pen::on(&mut out, |pen| {
            pen.start_of(b"abcd", 2);
            pen.aside(|out| *out = [&out[..], b"-"].concat());
            pen.byte(b'z');
        });
        assert_eq!(out, b"ab-z");
    }
}
