//! Values as bytes that compare as the values do, so that `1` and `1.0` are one key. No key is the start of another.

use pipewright_engine::Checker;
use pipewright_record::{
    Accessor, Date, DateTime, Diagnostic, Fields, Kind, Path, Pen, Row, Setting, Value, number, small,
};

// In the order in which values of different types sort.
const NEGATIVE: u8 = 0x10;
const ZERO: u8 = 0x11;
const POSITIVE: u8 = 0x12;
const MOMENT: u8 = 0x20;
const TEXT: u8 = 0x30;
const FALSE: u8 = 0x40;
const TRUE: u8 = 0x41;
const LIST: u8 = 0x50;
const RECORD: u8 = 0x60;
const NULL: u8 = 0xff;
const END: u8 = 0;

#[inline]
pub fn write(value: Value, out: &mut Vec<u8>) {
    let small = match value {
        Value::Int(int) => u32::try_from(int).ok().map(|size| (size, 0)),
        Value::Digits(digits) => small::read(digits.as_bytes()),
        _ => None,
    };
    match small.filter(|(mantissa, _)| (1..small::LIMIT).contains(&u64::from(*mantissa))) {
        Some((mantissa, scale)) => write_small_number(mantissa, scale, out),
        None => write_any(value, out),
    }
}

fn write_any(value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(NULL),
        Value::Text(text) => write_text(text, out),
        Value::Bool(truth) => out.push(if truth { TRUE } else { FALSE }),
        Value::Int(int) => write_number(itoa::Buffer::new().format(int).as_bytes(), out),
        Value::Digits(digits) => write_number(digits.as_bytes(), out),
        Value::Decimal(decimal) => {
            let start = out.len();
            number::write_decimal(decimal, out);
            let (mut digits, length) = ([0; 32], out.len() - start);
            digits[..length].copy_from_slice(&out[start..]);
            out.truncate(start);
            write_number(&digits[..length], out);
        }
        Value::Date(date) => write_moment(DateTime { local: date.into(), offset_minutes: None }, out),
        Value::DateTime(moment) => write_moment(moment, out),
        Value::List(items) => {
            out.push(LIST);
            items.iter().for_each(|item| write(*item, out));
            out.push(END);
        }
        Value::Record(record) => {
            let mut entries: Vec<_> = record.entries().collect();
            entries.sort_unstable_by_key(|(name, _)| *name);
            out.push(RECORD);
            for (name, value) in entries {
                write_text(name, out);
                write(value, out);
            }
            out.push(END);
        }
    }
}

/// Greatest first. Null still comes last.
pub fn write_descending(value: Value, out: &mut Vec<u8>) {
    let start = out.len();
    write(value, out);
    if !value.is_null() {
        invert(&mut out[start..]);
    }
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

#[inline]
fn write_text(text: &str, out: &mut Vec<u8>) {
    out.push(TEXT);
    // UTF-8 has no byte 0xff, so this frees 0 to mark the end.
    out.extend(text.bytes().map(|byte| byte.wrapping_add(1)));
    out.push(END);
}

/// The sign, the power of ten, and then the significant digits, two to a byte.
fn write_number(spelt: &[u8], out: &mut Vec<u8>) {
    let unsigned = spelt.strip_prefix(b"-").unwrap_or(spelt);
    let (mantissa, exponent) = match unsigned.iter().position(|byte| byte | 0x20 == b'e') {
        Some(mark) => (&unsigned[..mark], exponent_of(&unsigned[mark + 1..])),
        None => (unsigned, 0),
    };
    let is_significant = |byte: &u8| *byte > b'0';
    let (Some(first), Some(last)) =
        (mantissa.iter().position(is_significant), mantissa.iter().rposition(is_significant))
    else {
        return out.push(ZERO);
    };
    let point = mantissa.iter().position(|byte| *byte == b'.').unwrap_or(mantissa.len());
    let power = exponent.saturating_add(point as i64 - first as i64 + i64::from(first > point));
    let is_negative = unsigned.len() < spelt.len();
    out.push(if is_negative { NEGATIVE } else { POSITIVE });
    let start = out.len();
    if (-100..100).contains(&power) {
        out.push((power + 128) as u8);
    } else {
        out.push(if power < 0 { 0 } else { u8::MAX });
        write_signed(power, out);
    }
    let mut high = 0;
    for digit in mantissa[first..=last].iter().filter(|byte| **byte != b'.').map(|byte| byte - b'0' + 1) {
        match std::mem::take(&mut high) {
            0 => high = digit << 4,
            high => out.push(high | digit),
        }
    }
    out.push(high);
    if is_negative {
        invert(&mut out[start..]);
    }
}

/// What [`write_number`] gives, without a loop.
#[inline]
fn write_small_number(mantissa: u32, scale: u32, out: &mut Vec<u8>) {
    let (characters, length) = small::spell(mantissa.into(), 1);
    let digits = characters & small::each(0x0f);
    let trailing_zeros = digits.leading_zeros() / 8;
    let halves = digits + (small::each(1) >> (trailing_zeros * 8));
    let pairs = (halves << 4 | halves >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs | pairs >> 8) & 0x0000_ffff_0000_ffff;
    let packed = (fours | fours >> 16) & 0xffff_ffff;
    let key = u64::from(POSITIVE) | u64::from(128 + length - scale) << 8 | packed << 16;
    Pen::on(out, |pen| pen.start_of(&key.to_le_bytes(), 3 + (8 - trailing_zeros as usize) / 2));
}

fn exponent_of(spelt: &[u8]) -> i64 {
    let farthest = if spelt.starts_with(b"-") { i64::MIN } else { i64::MAX };
    String::from_utf8_lossy(spelt).parse().unwrap_or(farthest)
}

fn write_signed(number: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(&(number ^ i64::MIN).to_be_bytes());
}

/// The same instant in two zones is one key. A time without a zone is placed as if in UTC, but equals none that has one.
fn write_moment(DateTime { local, offset_minutes }: DateTime, out: &mut Vec<u8>) {
    let elapsed = local.duration_since(Date::MIN.into());
    out.push(MOMENT);
    write_signed(elapsed.as_secs() - 60 * i64::from(offset_minutes.unwrap_or(0)), out);
    out.extend_from_slice(&elapsed.subsec_nanos().to_be_bytes());
    out.push(offset_minutes.is_some().into());
}

/// The types that some values have had, apart from null. Values of two of them are never equal.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Types(pub u8);

impl Types {
    const NAMES: [&str; 8] =
        ["a boolean", "a number", "text", "a date", "a datetime", "a datetime with a zone", "a list", "a record"];

    #[inline]
    pub fn of(value: Value) -> Types {
        Types(match value {
            Value::Null => 0,
            Value::Bool(_) => 1,
            Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => 1 << 1,
            Value::Text(_) => 1 << 2,
            Value::Date(_) => 1 << 3,
            Value::DateTime(moment) => 1 << (4 + u8::from(moment.offset_minutes.is_some())),
            Value::List(_) => 1 << 6,
            Value::Record(_) => 1 << 7,
        })
    }

    #[inline]
    pub fn and(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }

    #[inline]
    pub fn is_mixed(self) -> bool {
        self.0.count_ones() > 1
    }

    pub fn described(self) -> &'static str {
        Self::NAMES.get(self.0.trailing_zeros() as usize).unwrap_or(&"null")
    }
}

/// What is wrong with a path as the way to one value, if anything.
pub fn misnamed(path: &Path) -> Option<Diagnostic> {
    if path.as_str().is_empty() {
        return Some(Diagnostic::error("empty-field", "no field is chosen"));
    }
    path.around_each().map(|_| {
        Diagnostic::error("bad-path", "`[]` means each member of a list, and one value is needed here")
            .help("Name one member, as in `lines[0].sku`, or explode the list first.")
    })
}

/// An input field that a setting names, and what is known of it.
pub fn checked_field(name: &str, setting: Setting, checker: &mut Checker) -> (Path, Fields) {
    let path = Path::parse(name);
    let Some(problem) = misnamed(&path) else { return (path.clone(), checker.field(setting, &path)) };
    checker.report(setting, problem);
    (path, Fields::of_kind(Kind::Any))
}

pub fn checked_paths(names: &[String], setting: &str, checker: &mut Checker) -> Vec<Path> {
    let check = |(place, name): (usize, &String)| checked_field(name, Setting::from(setting).join(place), checker).0;
    names.iter().enumerate().map(check).collect()
}

/// Reads the fields of a key. One that a record lacks is null.
pub struct KeyReader(Vec<Accessor>);

impl KeyReader {
    pub fn new(paths: &[Path]) -> Self {
        KeyReader(paths.iter().cloned().map(Accessor::new).collect())
    }

    #[inline]
    pub fn values<'a>(&self, row: &Row<'a>) -> impl ExactSizeIterator<Item = Value<'a>> {
        self.0.iter().map(|field| field.read_or_null(row))
    }

    #[inline]
    pub fn write(&self, row: &Row, key: &mut Vec<u8>) {
        self.values(row).for_each(|value| write(value, key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_number_has_the_key_that_it_would_have_had() {
        let sizes = (0..1_100).chain((0..110_000_000).step_by(99_700)).chain((0..9).map(|zeros| 10_i64.pow(zeros)));
        for (size, scale) in sizes.flat_map(|size| (0..7).map(move |scale| (size, scale))) {
            let digits = pipewright_record::Decimal::new(size, scale).to_string();
            for value in [Value::Int(size), Value::Digits(&digits)] {
                let (mut quick, mut usual) = (Vec::new(), Vec::new());
                write(value, &mut quick);
                write_any(value, &mut usual);
                assert_eq!(quick, usual, "{value}");
            }
        }
    }

    #[test]
    fn keys_are_in_the_order_of_their_values() {
        let moment = |text| Value::DateTime(DateTime::parse_iso(text).unwrap());
        let (digits, text) = (Value::Digits, Value::Text);
        let rising: &[&[Value]] = &[
            &[digits("-1e400")],
            &[Value::Int(-101)],
            &[Value::Int(-100), digits("-1.00E+2")],
            &[digits("-0.051")],
            &[digits("-0.05"), Value::Decimal("-0.050".parse().unwrap())],
            &[Value::Int(0), digits("-0"), digits("0.00e9")],
            &[digits("1e-400")],
            &[digits("0.5"), digits("5e-1")],
            &[Value::Int(1), digits("1.0")],
            &[digits("1.000000000000000000000000000000000001")],
            &[digits("10.5")],
            &[Value::Int(i64::MAX)],
            &[moment("1969-12-31T23:59:59.5")],
            &[moment("2026-03-31T01:00:00+02:00"), moment("2026-03-30T23:00:00Z")],
            &[Value::Date("2026-03-31".parse().unwrap()), moment("2026-03-31T00:00:00")],
            &[text("")],
            &[text("a")],
            &[text("a\0")],
            &[text("å")],
            &[Value::List(&[])],
            &[Value::List(&[Value::Int(1)]), Value::List(&[Value::Digits("1.0")])],
            &[Value::List(&[Value::Int(1), Value::Null])],
        ];
        let ranked = || rising.iter().enumerate().flat_map(|(rank, equal)| equal.iter().map(move |it| (rank, *it)));
        let key = |write: fn(Value, &mut Vec<u8>), value| {
            let mut bytes = Vec::new();
            write(value, &mut bytes);
            bytes
        };
        for ((rank, one), (other_rank, other)) in ranked().flat_map(|one| ranked().map(move |other| (one, other))) {
            assert_eq!(key(write, one).cmp(&key(write, other)), rank.cmp(&other_rank), "{one} and {other}");
            assert_eq!(key(write_descending, other).cmp(&key(write_descending, one)), rank.cmp(&other_rank));
            assert!(key(write_descending, one) < key(write_descending, Value::Null));
        }
    }
}
