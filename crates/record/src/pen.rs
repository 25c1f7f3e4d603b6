//! Appends text to a buffer, and looks at it on the way.
//!
//! Most values are a few bytes long. A call to `memcpy` and a search would each branch on that length, which changes
//! from record to record. Here all lengths from 4 to 16 take one way, as four words that overlap as needed.

use wide::{bytemuck::cast, u8x16};

const WORD: usize = 4;
const BLOCK: usize = 16;

#[inline(always)]
pub fn append(bytes: &[u8], out: &mut Vec<u8>) {
    append_unless(|_| u8x16::splat(0), [], bytes, out);
}

/// Appends the bytes with `quote` before and after, and gives true, unless `marks` sets a lane for one of them.
#[inline(always)]
#[allow(unsafe_code)]
pub fn append_unless<const QUOTE: usize>(
    marks: impl Fn(u8x16) -> u8x16,
    quote: [u8; QUOTE],
    bytes: &[u8],
    out: &mut Vec<u8>,
) -> bool {
    let (length, start) = (bytes.len(), out.len());
    out.reserve(length + 2 * QUOTE);
    // SAFETY: each part lies within the first `length` bytes of `from`, and is copied to the same place in `to`, which
    // has room for them between the quotes. The parts cover all of those bytes, so all are written before `set_len`.
    unsafe {
        let (from, to) = (bytes.as_ptr(), out.as_mut_ptr().add(start + QUOTE));
        let found = if (WORD..=BLOCK).contains(&length) {
            let (last, step) = (length - WORD, length / 8 * WORD);
            let word = |place| copied::<u32>(from, to, place);
            marks(cast([word(0), word(step), word(last - step), word(last)]))
        } else if length > BLOCK {
            let block = |place| marks(copied(from, to, place));
            let (mut found, mut place) = (block(0) | block(length - BLOCK), BLOCK);
            while place + BLOCK < length {
                (found, place) = (found | block(place), place + BLOCK);
            }
            found
        } else if length > 0 {
            let byte = |place| copied::<u8>(from, to, place);
            let first = byte(0);
            marks(cast([u32::from_le_bytes([first, first, byte(length / 2), byte(length - 1)]); 4]))
        } else {
            u8x16::splat(0)
        };
        if found.to_bitmask() != 0 {
            return false;
        }
        to.sub(QUOTE).cast::<[u8; QUOTE]>().write(quote);
        to.add(length).cast::<[u8; QUOTE]>().write(quote);
        out.set_len(start + length + 2 * QUOTE);
    }
    true
}

/// # Safety
/// Both pointers must be valid for a `T` at that place.
#[inline(always)]
#[allow(unsafe_code)]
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
            assert!(append_unless(marks, [200], &bytes, &mut out));
            assert_eq!(out, expected);
            for place in 0..bytes.len() {
                let mut marked = bytes.clone();
                marked[place] = 0;
                assert!(!append_unless(marks, [200], &marked, &mut out));
                assert_eq!(out, expected);
            }
        }
    }
}
