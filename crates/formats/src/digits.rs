//! A number's decimal digits, for formats that hold only so many.

/// A number is its digits with the point after `point` of them.
pub(crate) struct Digits<'t> {
    is_negative: bool,
    /// From the first digit that is not 0, so empty for zero. The point may stand in it.
    spelt: &'t str,
    count: i64,
    pub point: i64,
}

impl<'t> Digits<'t> {
    /// From a JSON number.
    pub fn of(text: &'t str) -> Self {
        let size = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = match size.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(mark) => (&size[..mark], size[mark + 1..].parse().unwrap_or(i32::MAX)),
            None => (size, 0),
        };
        let fraction = mantissa.bytes().rev().position(|byte| byte == b'.').unwrap_or(0);
        let spelt = &mantissa[mantissa.bytes().take_while(|byte| *byte <= b'0').count()..];
        let count = (spelt.len() - usize::from((1..spelt.len()).contains(&fraction))) as i64;
        let point = count - fraction as i64 + i64::from(exponent);
        Digits { is_negative: size.len() < text.len(), spelt, count, point }
    }

    pub fn is_zero(&self) -> bool {
        self.count == 0
    }

    pub fn whole_digits(&self) -> i64 {
        if self.is_zero() { 0 } else { self.point.max(0) }
    }

    /// How many digits are after the point, zeros at the end included.
    pub fn scale(&self) -> i64 {
        (self.count - self.point).max(0)
    }

    /// Without the zeros at the end, and last first.
    pub fn significant(&self) -> impl Iterator<Item = u8> {
        self.each().rev().skip_while(|digit| *digit == 0)
    }

    fn each(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.spelt.bytes().filter_map(|byte| byte.checked_sub(b'0'))
    }

    /// The number times ten to the power of `scale`, if that is a whole number that fits.
    pub fn scaled(&self, scale: i64) -> Option<i128> {
        if self.is_zero() {
            return Some(0);
        }
        let zeros = u32::try_from(scale + self.point - self.count).ok()?;
        let digits = self.each().try_fold(0_u128, |size, digit| size.checked_mul(10)?.checked_add(digit.into()))?;
        let size = i128::try_from(digits.checked_mul(10_u128.checked_pow(zeros)?)?).ok()?;
        Some(if self.is_negative { -size } else { size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_point_and_the_exponent_place_the_digits() {
        for (text, whole, scale, in_millionths) in [
            ("120", 3, 0, Some(120_000_000)),
            ("-10.50", 2, 2, Some(-10_500_000)),
            ("0.5", 0, 1, Some(500_000)),
            ("0.005", 0, 3, Some(5_000)),
            ("-0.00", 0, 2, Some(0)),
            ("1.25E+3", 4, 0, Some(1_250_000_000)),
            ("25e-8", 0, 8, None),
        ] {
            let digits = Digits::of(text);
            assert_eq!(
                (digits.whole_digits(), digits.scale(), digits.scaled(6)),
                (whole, scale, in_millionths),
                "{text}"
            );
        }
    }
}
