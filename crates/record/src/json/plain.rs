//! Finds the bytes that cannot stand as they are in a JSON string: quotes, backslashes and control characters.

use wide::u8x16;

#[inline]
fn is_special(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | 0..0x20)
}

/// A set lane for each special byte of the block.
#[inline(always)]
pub(crate) fn specials(block: u8x16) -> u8x16 {
    let controls = block.min(u8x16::splat(0x1f)).simd_eq(block);
    controls | block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))
}

/// How many bytes come before the first special one.
#[inline(always)]
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    while let Some((block, after)) = rest.split_first_chunk() {
        let found = specials(u8x16::from_array(*block)).to_bitmask();
        if found != 0 {
            return bytes.len() - rest.len() + found.trailing_zeros() as usize;
        }
        rest = after;
    }
    bytes.len() - rest.len() + plain_tail(rest)
}

#[inline(never)]
fn plain_tail(tail: &[u8]) -> usize {
    tail.iter().take_while(|byte| !is_special(**byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_at_every_place() {
        for length in 1..40 {
            for place in 0..length {
                for byte in 0..=255 {
                    let mut bytes = vec![b'a'; length];
                    bytes[place] = byte;
                    assert_eq!(plain_length(&bytes), if is_special(byte) { place } else { length });
                }
            }
        }
    }
}
