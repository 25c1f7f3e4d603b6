//! Between a number's digits and its value.

use crate::{Decimal, Pen, Value, small};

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

#[inline(always)]
pub(crate) fn write_int(int: i64, pen: &mut Pen) {
    match u64::try_from(int) {
        Ok(size @ ..small::LIMIT) => {
            let (digits, length) = small::spell(size, 1);
            pen.start_of(&digits.to_le_bytes(), length as usize);
        }
        _ => pen.aside(|out| write_long_int(int, out)),
    }
}

#[inline(never)]
fn write_long_int(int: i64, out: &mut Vec<u8>) {
    Pen::on(out, |pen| pen.bytes(itoa::Buffer::new().format(int).as_bytes()));
}

/// Appends a decimal with all the places of its scale. Several times faster than its `Display`.
#[inline(never)]
pub fn write_decimal(decimal: Decimal, out: &mut Vec<u8>) {
    let (mantissa, scale) = (decimal.mantissa(), decimal.scale());
    Pen::on(out, |pen| {
        pen.start_of(b"-", usize::from(mantissa < 0));
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(mantissa.unsigned_abs()) {
            Ok(size @ ..small::LIMIT) if (1..8).contains(&scale) => {
                let (digits, length) = small::spell(size, scale + 1);
                pen.start_of(&digits.to_le_bytes(), (length - scale) as usize);
                let fraction = (digits >> ((length - scale) * 8)) << 8 | u64::from(b'.');
                return pen.start_of(&fraction.to_le_bytes(), scale as usize + 1);
            }
            Ok(size) => buffer.format(size),
            Err(_) => buffer.format(mantissa.unsigned_abs()),
        };
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale as usize));
        pen.bytes(if whole.is_empty() { b"0" } else { whole });
        if scale > 0 {
            pen.byte(b'.');
            (fraction.len()..scale as usize).for_each(|_| pen.byte(b'0'));
            pen.bytes(fraction);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_read_and_print_exactly() {
        for (digits, printed) in [
            ("1.10", Some("1.10")),
            ("-0.005", Some("-0.005")),
            ("0.0000001", Some("0.0000001")),
            ("0.00000001", Some("0.00000001")),
            ("9999999.9", Some("9999999.9")),
            ("10000000.0", Some("10000000.0")),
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
