//! Finds the bytes that cannot stand as they are in a JSON string: quotes, backslashes and control characters.

use wide::u8x16;

#[inline]
fn is_special(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | 0..0x20)
}

/// A bit for each special byte of the block.
#[inline]
fn specials(block: [u8; 16]) -> u32 {
    let block = u8x16::from_array(block);
    let controls = block.min(u8x16::splat(0x1f)).simd_eq(block);
    (controls | block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

/// How many bytes come before the first special one.
#[inline]
pub(super) fn plain_length(bytes: &[u8]) -> usize {
    let (blocks, tail) = bytes.as_chunks();
    for (number, block) in blocks.iter().enumerate() {
        let found = specials(*block);
        if found != 0 {
            return number * 16 + found.trailing_zeros() as usize;
        }
    }
    blocks.len() * 16 + tail.iter().take_while(|byte| !is_special(**byte)).count()
}

/// Whether no byte is special. Most text is short, so its two ends are tested as one block, overlapping if need be.
#[inline]
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    if let Some(last) = bytes.last_chunk() {
        return bytes.as_chunks().0.iter().fold(specials(*last), |found, block| found | specials(*block)) == 0;
    }
    let ends = if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(*first)) << 64 | u128::from(u64::from_le_bytes(*last))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::MAX << 64 | u128::from(u32::from_le_bytes(*first)) << 32 | u128::from(u32::from_le_bytes(*last))
    } else {
        return !bytes.iter().any(|byte| is_special(*byte));
    };
    specials(ends.to_le_bytes()) == 0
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
                    assert_eq!(is_plain(&bytes), !is_special(byte));
                    assert_eq!(plain_length(&bytes), if is_special(byte) { place } else { length });
                }
            }
        }
    }
}
