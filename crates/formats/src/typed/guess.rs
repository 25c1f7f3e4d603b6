//! The type that a column seems to have, by trying each as a run would.

use pipewright_record::{Arena, Value};

use super::{Column, Evidence, is_among, means_no_value};
use crate::{ColumnType, DecimalMark, ReadOptions};

/// Words in the name of a column whose digits are not an amount, even where none starts with 0.
const CODE_WORDS: [&str; 14] = [
    "zip",
    "zipcode",
    "postal",
    "postalcode",
    "postcode",
    "plz",
    "phone",
    "telephone",
    "tel",
    "mobile",
    "fax",
    "ssn",
    "ean",
    "isbn",
];
/// A spreadsheet or a script would round a longer whole number, so it is an id.
const MOST_DIGITS: usize = 15;

pub(crate) enum Guess {
    Sure(ColumnType),
    InDoubt { setting: &'static str, value: String },
}

pub(crate) fn guess<'a>(
    name: &str,
    values: &[Value<'a>],
    options: &ReadOptions,
    usual_mark: Option<DecimalMark>,
    arena: &'a Arena,
) -> Guess {
    let has_value =
        |value: &Value| !value.is_null() && !matches!(value, Value::Text(text) if means_no_value(text.trim()));
    let values: Vec<Value> = values.iter().copied().filter(has_value).collect();
    let texts = || values.iter().map(|value| value.to_plain(arena).trim());
    if values.is_empty() || name.split(|letter: char| !letter.is_alphabetic()).any(|word| is_among(word, &CODE_WORDS)) {
        return Guess::Sure(ColumnType::Text);
    }
    if texts().all(|text| is_among(text, &["true", "false", "yes", "no"])) {
        return Guess::Sure(ColumnType::Boolean);
    }
    // Bare digits such as 20260331 would pass for dates.
    let may_be_numbers = !texts().any(is_code);
    let may_be_dates = !texts().any(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
    let has_times = texts().any(|text| text.contains(':'));
    let dates = if has_times { ColumnType::Datetime } else { ColumnType::Date };
    for kind in [may_be_numbers.then_some(ColumnType::Decimal), may_be_dates.then_some(dates)].into_iter().flatten() {
        let (column, mut evidence) = (Column::new(name, kind, options, usual_mark), Evidence::default());
        values.iter().for_each(|value| column.weigh(*value, &mut evidence, arena));
        let (column, mut doubt, mut are_whole) = (column.decided(&evidence), None, true);
        let fits = values.iter().all(|value| match column.read(*value, arena) {
            Ok(read) => {
                are_whole &= matches!(read, Value::Int(_));
                true
            }
            Err(flaw)
                if flaw.fault.fatal
                    || !column.is_set && super::date::needs_century(value.to_plain(arena)) && kind == dates =>
            {
                doubt.get_or_insert(*value);
                true
            }
            Err(_) => false,
        });
        match doubt {
            _ if !fits => {}
            Some(value) => {
                return Guess::InDoubt { setting: column.spelling_setting(), value: value.to_plain(arena).into() };
            }
            None if are_whole => return Guess::Sure(ColumnType::Integer),
            None => return Guess::Sure(kind),
        }
    }
    Guess::Sure(ColumnType::Text)
}

/// Such as `007`, `+4712345678`, `12E4` or a card's number, each of which a number would change.
fn is_code(text: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
        || text.strip_prefix('+').is_some_and(|rest| rest.len() > 6 && is_digits(&rest.replace(' ', "")))
        || text.split_once(['e', 'E']).is_some_and(|(before, after)| is_digits(before) && is_digits(after))
        || text.len() > MOST_DIGITS && is_digits(text)
}
