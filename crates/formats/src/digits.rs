//! A number's decimal digits, for formats that hold only so many.

/// A number is `digits` with the point after `point` of them.
pub(crate) struct Digits {
    pub is_negative: bool,
    /// Without zeros in front, so empty for zero.
    pub digits: String,
    pub point: i64,
}

impl Digits {
    /// From a JSON number.
    pub fn of(text: &str) -> Digits {
        let size = text.trim_start_matches('-');
        let (mantissa, exponent) = size.split_once(['e', 'E']).unwrap_or((size, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits: String = whole.chars().chain(fraction.chars()).skip_while(|digit| *digit == '0').collect();
        let point = digits.len() as i64 - fraction.len() as i64 + i64::from(exponent.parse().unwrap_or(i32::MAX));
        Digits { is_negative: size.len() < text.len(), digits, point }
    }

    pub fn whole_digits(&self) -> i64 {
        if self.digits.is_empty() { 0 } else { self.point.max(0) }
    }

    /// How many digits are after the point, zeros at the end included.
    pub fn scale(&self) -> i64 {
        (self.digits.len() as i64 - self.point).max(0)
    }

    pub fn significant(&self) -> &str {
        self.digits.trim_end_matches('0')
    }

    /// The number times ten to the power of `scale`, if that is a whole number that fits.
    pub fn scaled(&self, scale: i64) -> Option<i128> {
        if self.digits.is_empty() {
            return Some(0);
        }
        let zeros = u32::try_from(scale + self.point - self.digits.len() as i64).ok()?;
        let size = self.digits.parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(zeros)?)?;
        Some(if self.is_negative { -size } else { size })
    }
}
