//! Numbers of up to eight characters, read and spelt in one machine word with a digit in each byte.
//!
//! A loop over the digits ends at another place for each number, which the processor cannot foresee.

/// The least number with nine digits.
pub const LIMIT: u64 = 100_000_000;

/// That byte in all eight places.
#[inline(always)]
pub const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Up to eight bytes, from the lowest up and padded with zeros.
#[inline(always)]
pub fn word(bytes: &[u8]) -> u64 {
    let length = bytes.len();
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(first), Some(last)) => {
            u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << ((length - 4) * 8)
        }
        _ if length == 0 => 0,
        _ => [0, length / 2, length - 1].into_iter().fold(0, |word, at| word | u64::from(bytes[at]) << (at * 8)),
    }
}

/// The mantissa and scale of unsigned digits that have at most one point, which is between two of them.
#[inline(always)]
pub fn read(text: &[u8]) -> Option<(u32, u32)> {
    if !(1..=8).contains(&text.len()) {
        return None;
    }
    let padding = (8 - text.len() as u32) * 8;
    let digits = (word(text) ^ each(b'0')) << padding;
    let others = others(digits);
    if others == 0 {
        return Some((value(digits), 0));
    }
    let point = others.trailing_zeros() - 7;
    if !others.is_power_of_two() || (digits >> point) as u8 != b'.' ^ b'0' || point == padding || point == 56 {
        return None;
    }
    let before = (1 << point) - 1;
    Some((value((digits & before) << 8 | digits & !before << 8), 7 - point / 8))
}

/// The digits that the bytes start with, and how many they are, if there is one and there are fewer than eight.
#[inline(always)]
pub fn read_leading(bytes: [u8; 8]) -> Option<(u32, usize)> {
    let digits = u64::from_le_bytes(bytes) ^ each(b'0');
    let length = others(digits).trailing_zeros() / 8;
    (1..8).contains(&length).then(|| (value(digits << ((8 - length) * 8)), length as usize))
}

/// The top bit of each byte that is above 9. Those after the first such byte may be set wrongly.
#[inline(always)]
fn others(digits: u64) -> u64 {
    (digits.wrapping_add(each(0x7f - 9)) | digits) & each(0x80)
}

/// Joins neighbours three times over: digits, then pairs, then fours.
#[inline(always)]
fn value(digits: u64) -> u32 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

/// The characters of a number below [`LIMIT`], from the lowest byte up, and their count, which is 1 to 8 and at least
/// `least`.
#[inline(always)]
pub fn spell(number: u64, least: u32) -> (u64, u32) {
    let number = number as u32;
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    // These products and shifts divide each part by 100, and then by 10.
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - tens * 10) << 8;
    let zeros = (digits | 1 << ((8 - least) * 8)).trailing_zeros() / 8;
    ((digits | each(b'0')) >> (zeros * 8), 8 - zeros)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelt_and_read_back() {
        for number in (0..20_000).chain((0..LIMIT).step_by(9_973)).chain([LIMIT - 1]) {
            let (word, length) = spell(number, 1);
            let text = number.to_string();
            assert_eq!(&word.to_le_bytes()[..length as usize], text.as_bytes());
            assert_eq!(read(text.as_bytes()), Some((number as u32, 0)));
            let followed = *format!("{text},1234567").as_bytes().first_chunk().unwrap();
            assert_eq!(read_leading(followed), (length < 8).then_some((number as u32, length as usize)));
        }
        assert_eq!(spell(7, 3), (u64::from_le_bytes(*b"007\0\0\0\0\0"), 3));
    }

    #[test]
    fn any_byte_at_any_place_is_judged() {
        for length in 1..=9 {
            for (place, byte) in (0..length).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
                let mut text = b"912345678"[..length].to_vec();
                text[place] = byte;
                let is_point = byte == b'.' && place > 0 && place + 1 < length;
                let mantissa = || String::from_utf8_lossy(&text).replace('.', "").parse().unwrap();
                let scale = if is_point { length - place - 1 } else { 0 };
                let expected = (length <= 8 && (is_point || byte.is_ascii_digit())).then(|| (mantissa(), scale as u32));
                assert_eq!(read(&text), expected, "{text:?}");
            }
        }
        assert_eq!((read(b""), read(b"1.2.3")), (None, None));
    }
}
