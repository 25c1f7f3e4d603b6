//! Between a number's digits and its value.

use crate::{Decimal, Value, short};

/// The value of JSON number text, if that is a whole number which prints back the same way.
#[inline]
pub fn from_digits(digits: &str) -> Value<'_> {
    match digits.parse::<i64>() {
        Ok(int) if digits != "-0" => Value::Int(int),
        _ => Value::Digits(digits),
    }
}

/// The decimal that JSON number text stands for. A fraction beyond 28 digits is rounded; a longer whole part is `None`.
#[inline]
pub fn parse_decimal(digits: &str) -> Option<Decimal> {
    let Some(mark) = digits.bytes().position(|byte| byte | 0x20 == b'e') else {
        return digits.parse().ok();
    };
    let (negative, mantissa) = digits[..mark].strip_prefix('-').map_or((false, &digits[..mark]), |rest| (true, rest));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let significant = all.trim_start_matches('0');
    if significant.is_empty() {
        return Some(Decimal::ZERO);
    }
    // An exponent too long to read is far outside what a decimal holds, one way or the other.
    let beyond = if digits[mark + 1..].starts_with('-') { i32::MIN } else { i32::MAX };
    let exponent = i64::from(digits[mark + 1..].parse::<i32>().unwrap_or(beyond));
    let point = whole.len() as i64 - (all.len() - significant.len()) as i64 + exponent;
    let plain = match point {
        30.. => return None,
        ..-29 => return Some(Decimal::ZERO),
        -29..=0 => format!("0.{}{significant}", "0".repeat(point.unsigned_abs() as usize)),
        _ => match significant.split_at_checked(point as usize) {
            Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
            _ => format!("{significant:0<width$}", width = point as usize),
        },
    };
    plain.parse::<Decimal>().ok().map(|size| if negative { -size } else { size })
}

#[inline]
pub fn write_int(int: i64, out: &mut Vec<u8>) {
    short::append(itoa::Buffer::new().format(int).as_bytes(), out);
}

/// Appends a decimal with all the places of its scale. Several times faster than its `Display`.
pub fn write_decimal(decimal: Decimal, out: &mut Vec<u8>) {
    let mantissa = decimal.mantissa();
    if mantissa < 0 {
        out.push(b'-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(mantissa.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(mantissa.unsigned_abs()),
    }
    .as_bytes();
    let scale = decimal.scale() as usize;
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    short::append(if whole.is_empty() { b"0" } else { whole }, out);
    if scale > 0 {
        out.push(b'.');
        (fraction.len()..scale).for_each(|_| out.push(b'0'));
        short::append(fraction, out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_read_and_print_exactly() {
        for (digits, printed) in [
            ("1.10", Some("1.10")),
            ("-0.005", Some("-0.005")),
            ("12345678901234567890123.5", Some("12345678901234567890123.5")),
            ("1.5e3", Some("1500")),
            ("-25E-4", Some("-0.0025")),
            ("12.345e+1", Some("123.45")),
            ("1e-400", Some("0")),
            ("0e99999999999", Some("0")),
            ("1e30", None),
            ("123456789012345678901234567890123", None),
        ] {
            let got = parse_decimal(digits).map(|decimal| Value::Decimal(decimal).to_string());
            assert_eq!(got.as_deref(), printed, "{digits}");
        }
    }
}
