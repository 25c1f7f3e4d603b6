//! Comparing as Drools does, which converts text to the kind of the other side.

use std::cmp::Ordering;

use pipewright_formula::{Operator, compare};
use pipewright_record::{Date, Fault, Kind, Value, excerpt, number};

pub(crate) const WRONG_TYPE: &str = "Wrong type";

/// The value as a number if it is text that spells one, and otherwise as it is.
#[inline]
pub(crate) fn numeric(value: Value) -> Value {
    let Value::Text(text) = value else { return value };
    let spells_number = text.contains(|letter: char| letter.is_ascii_digit())
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E'));
    let whole = || text.parse().ok().map(Value::Int);
    spells_number
        .then(|| whole().or_else(|| number::parse_decimal(text).map(Value::Decimal)))
        .flatten()
        .unwrap_or(value)
}

/// A date as Drools writes one: `1-Mar-2025`.
pub(crate) fn drools_date(text: &str) -> Option<Value<'static>> {
    let has_month_name = text.as_bytes().get(3).is_some_and(u8::is_ascii_alphabetic);
    has_month_name.then(|| Date::strptime("%d-%b-%Y", text).ok()).flatten().map(Value::Date)
}

fn converted<'a>(value: Value<'a>, other: Value) -> Value<'a> {
    match (value, other.kind()) {
        (_, Kind::Number) => numeric(value),
        (Value::Text(text), Kind::Boolean) if text.eq_ignore_ascii_case("true") => Value::Bool(true),
        (Value::Text(text), Kind::Boolean) if text.eq_ignore_ascii_case("false") => Value::Bool(false),
        (Value::Text(text), Kind::Date | Kind::Datetime) => drools_date(text).unwrap_or(value),
        _ => value,
    }
}

#[inline]
pub(crate) fn equal(left: Value, right: Value) -> bool {
    compare::equal(left, right).unwrap_or_else(|_| compare::same(converted(left, right), converted(right, left)))
}

#[inline]
pub(crate) fn holds(operator: Operator, left: Value, right: Value) -> Result<bool, Fault> {
    let wanted = match operator {
        Operator::Less => Ordering::is_lt,
        Operator::LessOrEqual => Ordering::is_le,
        Operator::Greater => Ordering::is_gt,
        Operator::GreaterOrEqual => Ordering::is_ge,
        _ => return Ok(equal(left, right) == (operator == Operator::Equal)),
    };
    let order = compare::order(left, right).or_else(|_| compare::order(converted(left, right), converted(right, left)));
    let unordered = |_| wrong_type(format!("{} and {} cannot be put in order", described(left), described(right)));
    Ok(order.map_err(unordered)?.is_some_and(wanted))
}

/// Such as `text ("ten")`.
pub(crate) fn described(value: Value) -> String {
    match value {
        Value::Null => "null".into(),
        _ => format!("{} ({})", value.kind().described(), excerpt(&value.to_string())),
    }
}

pub(crate) fn wrong_type(reason: String) -> Fault {
    Fault::new(reason).error(WRONG_TYPE).resolution("Correct the value, or test for it in `when`.")
}
