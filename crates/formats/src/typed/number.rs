//! Numbers as people write them, turned into JSON digits without arithmetic, so that none is lost.

use bumpalo::collections::String as ArenaString;
use pipewright_record::{Arena, Value, number::from_digits, small};

use crate::DecimalMark;

const MINUS_SIGNS: [char; 2] = ['-', '−'];
const OTHER_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// An exponent beyond this is not spelt out as an integer.
const MOST_ZEROS: i64 = 400;

#[inline(always)]
pub(super) fn plain_integer(text: &str) -> Option<i64> {
    match small::read(text.as_bytes()) {
        Some((int, 0)) => Some(int.into()),
        _ => long_integer(text),
    }
}

#[inline(never)]
fn long_integer(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let append = |int: i64, digit: u8| digit.is_ascii_digit().then(|| int * 10 + i64::from(digit - b'0'));
    digits.bytes().try_fold(0, append).map(|int| sign * int)
}

/// Whether text is a JSON number with a fraction and no exponent.
#[inline(always)]
pub(super) fn is_plain_fraction(text: &str) -> bool {
    match small::read(text.as_bytes()) {
        Some((_, scale)) => scale > 0 && !matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]),
        None => is_long_fraction(text),
    }
}

#[inline(never)]
fn is_long_fraction(text: &str) -> bool {
    let bytes = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let (whole, rest) = bytes.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count());
    matches!(whole, [_] | [b'1'..=b'9', ..])
        && matches!(rest, [b'.', _, ..])
        && rest[1..].iter().all(u8::is_ascii_digit)
}

pub(super) fn read<'a>(text: &str, mark: DecimalMark, arena: &'a Arena) -> Option<Value<'a>> {
    if let Some(int) = plain_integer(text) {
        return Some(Value::Int(int));
    }
    let (mark, separator) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = bracketed.or(text.strip_prefix(MINUS_SIGNS)).or(text.strip_suffix(MINUS_SIGNS));
    let size = negated.or(text.strip_prefix('+')).unwrap_or(text);
    let (mantissa, exponent) = size.split_at(size.find(['e', 'E']).unwrap_or(size.len()));
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let power = exponent.get(1..).map(|power| power.strip_prefix(['+', '-']).unwrap_or(power));
    let is_valid = (are_digits(whole) || exponent.is_empty() && is_grouped(whole, separator))
        && are_digits(fraction)
        && whole.len() + fraction.len() > 0
        && power.is_none_or(|power| !power.is_empty() && are_digits(power));
    if !is_valid {
        return None;
    }
    let mut digits = ArenaString::with_capacity_in(text.len() + 2, arena.bump());
    digits.extend(negated.map(|_| '-'));
    let mut significant = whole.chars().filter(char::is_ascii_digit).skip_while(|digit| *digit == '0');
    digits.push(significant.next().unwrap_or('0'));
    digits.extend(significant);
    digits.extend([if fraction.is_empty() { "" } else { "." }, fraction, exponent]);
    Some(from_digits(digits.into_bump_str()))
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether digits are in thousands, or with commas in the lakhs and crores of India.
fn is_grouped(whole: &str, separator: char) -> bool {
    let Some(used) = whole.chars().find(|letter| *letter == separator || OTHER_SEPARATORS.contains(letter)) else {
        return false;
    };
    let mut groups = whole.split(used);
    groups.clone().all(are_digits)
        && groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.next_back().is_some_and(|last| last.len() == 3)
        && groups.all(|group| group.len() == 3 || group.len() == 2 && used == ',')
}

/// The integer that JSON digits such as `12.0` or `1.2e3` stand for, if they stand for one.
pub(super) fn whole<'a>(digits: &str, arena: &'a Arena) -> Option<Value<'a>> {
    let (sign, size) = digits.split_at(usize::from(digits.starts_with('-')));
    let (mantissa, exponent) = size.split_once(['e', 'E']).unwrap_or((size, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = bumpalo::format!(in arena.bump(), "{}{}", whole, fraction);
    let without_zeros = all.trim_end_matches('0');
    let significant = without_zeros.trim_start_matches('0');
    if significant.is_empty() {
        return Some(Value::Int(0));
    }
    let exponent = exponent.parse::<i64>().ok().filter(|exponent| (-MOST_ZEROS..=MOST_ZEROS).contains(exponent))?;
    let zeros = usize::try_from(exponent + whole.len() as i64 - without_zeros.len() as i64).ok()?;
    let mut spelt = bumpalo::format!(in arena.bump(), "{}{}", sign, significant);
    spelt.extend(std::iter::repeat_n('0', zeros));
    Some(from_digits(spelt.into_bump_str()))
}
