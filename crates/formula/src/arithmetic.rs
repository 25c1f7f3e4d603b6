//! Exact decimal arithmetic on values that are numbers.

use pipewright_record::{Decimal, Value, number, small};
use rust_decimal::{MathematicalOps, RoundingStrategy};

use crate::Trouble;

pub(crate) type Number = Result<Value<'static>, Trouble>;

const MOST_PLACES: u32 = 28;
/// The least mantissa with more than 28 digits.
const TOO_LONG: u128 = 10u128.pow(28);

/// A number whose digits fit a machine word, as nearly all do. It needs no 96-bit arithmetic.
#[derive(Clone, Copy)]
pub(crate) struct Short {
    mantissa: i64,
    scale: u32,
}

impl Short {
    #[inline(always)]
    pub fn of(value: Value) -> Option<Short> {
        match value {
            Value::Int(mantissa) => Some(Short { mantissa, scale: 0 }),
            Value::Digits(digits) => match small::read(digits.as_bytes()) {
                Some((mantissa, scale)) => Some(Short { mantissa: mantissa.into(), scale }),
                None => Short::parse(digits.as_bytes()),
            },
            Value::Decimal(decimal) => {
                Some(Short { mantissa: decimal.mantissa().try_into().ok()?, scale: decimal.scale() })
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn parse(digits: &[u8]) -> Option<Short> {
        let unsigned = digits.strip_prefix(b"-").unwrap_or(digits);
        if unsigned.len() > 18 {
            return None;
        }
        let (mut size, mut scale) = (0, 0);
        for (at, &byte) in unsigned.iter().enumerate() {
            match byte {
                b'0'..=b'9' => size = size * 10 + i64::from(byte - b'0'),
                b'.' => scale = (unsigned.len() - at - 1) as u32,
                _ => return None,
            }
        }
        Some(Short { mantissa: if unsigned.len() < digits.len() { -size } else { size }, scale })
    }

    /// The mantissas of two numbers at the larger of their scales, and that scale.
    #[inline]
    pub fn aligned(left: Value, right: Value) -> Option<(i64, i64, u32)> {
        let (left, right) = (Short::of(left)?, Short::of(right)?);
        let scale = left.scale.max(right.scale);
        let widen = |short: Short| short.mantissa.checked_mul(10i64.checked_pow(scale - short.scale)?);
        Some((widen(left)?, widen(right)?, scale))
    }

    #[inline]
    pub fn settled(self) -> Option<Value<'static>> {
        Short::value(self.mantissa, self.scale)
    }

    #[inline]
    fn value(mantissa: i64, scale: u32) -> Option<Value<'static>> {
        match scale {
            0 => Some(Value::Int(mantissa)),
            1..=MOST_PLACES => {
                let size = mantissa.unsigned_abs();
                Some(Value::Decimal(Decimal::from_parts(size as u32, (size >> 32) as u32, 0, mantissa < 0, scale)))
            }
            _ => None,
        }
    }
}

pub fn decimal(value: Value) -> Result<Decimal, Trouble> {
    match value {
        Value::Int(int) => Ok(int.into()),
        Value::Decimal(decimal) => Ok(decimal),
        Value::Digits(digits) => number::parse_decimal(digits).ok_or(Trouble::TooManyDigits),
        _ => Err(Trouble::Clash),
    }
}

/// The value as an integer, if it is a number without a fraction.
#[inline]
pub fn whole(value: Value) -> Option<i64> {
    match value {
        Value::Int(int) => Some(int),
        _ => decimal(value).ok().filter(Decimal::is_integer)?.try_into().ok(),
    }
}

/// A result cut to 28 significant digits. `None` is an overflow.
pub(crate) fn settle(result: Option<Decimal>) -> Number {
    let mut result = result.ok_or(Trouble::TooManyDigits)?;
    while result.mantissa().unsigned_abs() >= TOO_LONG {
        let places = result.scale().checked_sub(1).ok_or(Trouble::TooManyDigits)?;
        result = result.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    }
    let short = i64::try_from(result.mantissa()).ok().and_then(|mantissa| Short::value(mantissa, result.scale()));
    Ok(short.unwrap_or(Value::Decimal(result)))
}

fn decimals(left: Value, right: Value) -> Result<(Decimal, Decimal), Trouble> {
    if left.kind() != right.kind() {
        return Err(Trouble::Clash);
    }
    Ok((decimal(left)?, decimal(right)?))
}

fn long(left: Value, right: Value, operation: fn(Decimal, Decimal) -> Option<Decimal>) -> Number {
    let (left, right) = decimals(left, right)?;
    settle(operation(left, right))
}

#[inline]
pub(crate) fn add(left: Value, right: Value) -> Number {
    let short =
        Short::aligned(left, right).and_then(|(one, other, scale)| Short::value(one.checked_add(other)?, scale));
    short.map_or_else(|| long(left, right, Decimal::checked_add), Ok)
}

#[inline]
pub(crate) fn subtract(left: Value, right: Value) -> Number {
    let short =
        Short::aligned(left, right).and_then(|(one, other, scale)| Short::value(one.checked_sub(other)?, scale));
    short.map_or_else(|| long(left, right, Decimal::checked_sub), Ok)
}

#[inline]
pub(crate) fn multiply(left: Value, right: Value) -> Number {
    let short = Short::of(left)
        .zip(Short::of(right))
        .and_then(|(one, other)| Short::value(one.mantissa.checked_mul(other.mantissa)?, one.scale + other.scale));
    short.map_or_else(|| long(left, right, Decimal::checked_mul), Ok)
}

pub(crate) fn divide(left: Value, right: Value) -> Number {
    match decimals(left, right)? {
        (_, divisor) if divisor.is_zero() => Err(Trouble::DivisionByZero),
        (dividend, divisor) => settle(dividend.checked_div(divisor).map(|quotient| quotient.normalize())),
    }
}

/// Has the sign of the dividend.
pub(crate) fn remainder(left: Value, right: Value) -> Number {
    match decimals(left, right)? {
        (_, divisor) if divisor.is_zero() => Err(Trouble::DivisionByZero),
        (dividend, divisor) => settle(dividend.checked_rem(divisor)),
    }
}

pub(crate) fn power(left: Value, right: Value) -> Number {
    let (base, exponent) = decimals(left, right)?;
    if base.is_zero() && exponent < Decimal::ZERO {
        return Err(Trouble::DivisionByZero);
    }
    let result = match whole(right) {
        // The power of a small base would lose its digits past the last place, before it is inverted.
        Some(..0) if base.abs() < Decimal::ONE && -exponent > highest_exact_power(base) => {
            Decimal::ONE.checked_div(base).and_then(|inverse| inverse.checked_powu((-exponent).try_into().ok()?))
        }
        Some(exponent) => base.checked_powi(exponent),
        None if base < Decimal::ZERO => return Err(Trouble::NoRealResult),
        None => base.checked_powd(exponent).and_then(approximate),
    };
    // A result too small to hold overflows on the way, as the reciprocal of one too large.
    let shrinks = (base.abs() > Decimal::ONE) == (exponent < Decimal::ZERO);
    settle(result.map(|result| result.normalize()).or(shrinks.then_some(Decimal::ZERO)))
}

fn highest_exact_power(fraction: Decimal) -> Decimal {
    (MOST_PLACES / fraction.normalize().scale()).into()
}

/// Drops the last digits of a result that a series gave, as they are noise.
pub(crate) fn approximate(result: Decimal) -> Option<Decimal> {
    result.round_sf(20).or(Some(result)).map(|rounded| rounded.normalize())
}

/// Rounds to `places` after the point, or before it when negative.
pub(crate) fn round(value: Value, places: i64, strategy: RoundingStrategy) -> Number {
    let number = decimal(value)?;
    let count = places.unsigned_abs().min(MOST_PLACES.into()) as u32;
    if places >= 0 {
        return settle(Some(number.round_dp_with_strategy(count, strategy)));
    }
    let unit = Decimal::from_i128_with_scale(10i128.pow(count), 0);
    settle(number.checked_div(unit).and_then(|units| units.round_dp_with_strategy(0, strategy).checked_mul(unit)))
}
