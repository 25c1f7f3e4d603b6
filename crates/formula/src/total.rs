//! A sum that is rounded only when it is read, so that it does not depend on the order of adding.

use pipewright_record::codec::{read_count, write_count};
use pipewright_record::{Decimal, Value};

use crate::Trouble;
use crate::arithmetic::{self, Number};

const MOST_DIGITS: u32 = 28;

/// Stands for `whole + units / 10^scale`. Numbers of the usual kind only ever touch `units`.
#[derive(Clone, Copy, Default)]
// Groups are many, and the alignment of `i128` would add a third to each.
#[repr(Rust, packed(8))]
pub struct Total {
    whole: i128,
    units: i128,
    scale: u32,
}

impl Total {
    /// Takes what [`crate::Aggregate::admit`] gave for a sum or a mean.
    #[inline]
    pub fn add(&mut self, number: Value) {
        let (units, scale) = match number {
            Value::Int(int) => (int.into(), 0),
            Value::Decimal(decimal) => (decimal.mantissa(), decimal.scale()),
            _ => return,
        };
        if scale == self.scale && i64::try_from(units).is_ok() {
            self.units += units;
        } else {
            self.merge(Total { whole: 0, units, scale });
        }
    }

    pub fn merge(&mut self, other: Total) {
        // Dividing 128 bits is slow, and only needed to line up two scales or to keep `units` far from overflowing.
        let is_modest = |total: Total| i64::try_from(total.units).is_ok();
        let is_aligned = self.scale == other.scale || self.units == 0 && self.scale < other.scale;
        if is_aligned && is_modest(*self) && is_modest(other) {
            *self = Total { whole: self.whole.saturating_add(other.whole), units: self.units + other.units, ..other };
            return;
        }
        let scale = self.scale.max(other.scale);
        let ((whole, units), (more, more_units)) = (self.split(scale), other.split(scale));
        *self = Total { whole: whole.saturating_add(more), units: units + more_units, scale };
    }

    /// The whole part, and what is left in units of a scale that is no smaller than its own.
    fn split(self, scale: u32) -> (i128, i128) {
        let one = 10i128.pow(self.scale);
        (self.whole.saturating_add(self.units / one), self.units % one * 10i128.pow(scale - self.scale))
    }

    pub fn sum(self) -> Number {
        let (mut whole, mut units) = self.split(self.scale);
        if whole.signum() * units.signum() < 0 {
            units += whole.signum() * 10i128.pow(self.scale);
            whole -= whole.signum();
        }
        let digits = whole.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
        let places = MOST_DIGITS.checked_sub(digits).ok_or(Trouble::TooManyDigits)?.min(self.scale);
        let cut = 10i128.pow(self.scale - places);
        let mantissa = whole * 10i128.pow(places) + (units + units.signum() * (cut / 2)) / cut;
        arithmetic::settle(Decimal::try_from_i128_with_scale(mantissa, places).ok())
    }

    pub fn mean(self, count: u64) -> Number {
        if count == 0 { Ok(Value::Null) } else { arithmetic::divide(self.sum()?, Value::Int(count as i64)) }
    }

    pub fn write(self, out: &mut Vec<u8>) {
        for part in [self.whole, self.units] {
            write_count(part as u64, out);
            write_count((part >> 64) as u64, out);
        }
        out.push(self.scale as u8);
    }

    /// What [`Total::write`] put at the start of `bytes`, which it moves past.
    pub fn read(bytes: &mut &[u8]) -> Option<Total> {
        let mut wide = || Some(i128::from(read_count(bytes)?) | i128::from(read_count(bytes)?) << 64);
        Some(Total { whole: wide()?, units: wide()?, scale: (*bytes.split_off_first()?).into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum<'t>(numbers: impl Iterator<Item = &'t &'t str>) -> Option<String> {
        let mut total = Total::default();
        numbers.for_each(|number| total.add(Value::Decimal(number.parse().unwrap())));
        let mut bytes = Vec::new();
        total.write(&mut bytes);
        Total::read(&mut &bytes[..])?.sum().ok().map(|sum| sum.to_string())
    }

    #[test]
    fn a_sum_is_rounded_once_whatever_the_order() {
        let (third, huge) = ("0.3333333333333333333333333333", "9000000000000000000000000000");
        for (numbers, wanted) in [
            (&["0.10", "0.2", "-1"][..], Some("-0.70")),
            (&["5", "-0.25"], Some("4.75")),
            (&[huge, third, "-9000000000000000000000000000"], Some(third)),
            (&["-1000", "-0.6666666666666666666666666666"], Some("-1000.666666666666666666666667")),
            (&[huge, huge], None),
        ] {
            assert_eq!(sum(numbers.iter()).as_deref(), wanted);
            assert_eq!(sum(numbers.iter().rev()).as_deref(), wanted);
        }
    }
}
