//! What it takes to hold some numbers without loss.

use pipewright_record::Decimal;

use super::layout::Storage;
use crate::digits::Digits;

/// As many as other programs read.
const MOST_DIGITS: i64 = 38;
const DIGITS_OF_64_BITS: i64 = 18;
/// Every number with no more digits comes back from a double as it was.
const DIGITS_OF_A_DOUBLE: usize = 15;

#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    whole: i64,
    scale: i64,
    are_ints: bool,
    fit_doubles: bool,
}

impl Numbers {
    #[inline]
    pub(super) fn of_int(int: i64) -> Numbers {
        let whole = int.unsigned_abs().checked_ilog10().map_or(0, |power| i64::from(power) + 1);
        Numbers { whole, scale: 0, are_ints: true, fit_doubles: whole <= DIGITS_OF_A_DOUBLE as i64 }
    }

    pub(super) fn of_decimal(number: Decimal) -> Numbers {
        let scale = i64::from(number.scale());
        match i64::try_from(number.mantissa()).map(Numbers::of_int) {
            Ok(digits) if digits.fit_doubles => {
                Numbers { whole: (digits.whole - scale).max(0), scale, are_ints: scale == 0, ..digits }
            }
            _ => Numbers::of_digits(&number.to_string()),
        }
    }

    pub(super) fn of_digits(text: &str) -> Numbers {
        let digits = Digits::of(text);
        let is_short = text.len() <= DIGITS_OF_A_DOUBLE || digits.significant().count() <= DIGITS_OF_A_DOUBLE;
        let comes_back = |double: f64| Digits::of(&format!("{double:e}")).significant().eq(digits.significant());
        let fit_doubles = is_short && digits.point.abs() < 300 || text.parse().is_ok_and(comes_back);
        let are_ints = digits.scale() == 0 && text.parse::<i64>().is_ok();
        Numbers { whole: digits.whole_digits(), scale: digits.scale(), are_ints, fit_doubles }
    }

    #[inline]
    pub(super) fn join(&mut self, other: Numbers) {
        (self.whole, self.scale) = (self.whole.max(other.whole), self.scale.max(other.scale));
        self.are_ints &= other.are_ints;
        self.fit_doubles &= other.fit_doubles;
    }

    pub(super) fn storage(self) -> Storage {
        let scale = self.scale;
        match self.whole + scale {
            _ if self.are_ints => Storage::Int,
            ..=DIGITS_OF_64_BITS => Storage::Decimal { precision: DIGITS_OF_64_BITS, scale },
            digits if digits <= MOST_DIGITS => Storage::WideDecimal { precision: MOST_DIGITS, scale },
            _ if self.fit_doubles => Storage::Double,
            _ => Storage::Text,
        }
    }
}
