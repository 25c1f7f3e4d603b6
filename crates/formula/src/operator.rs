//! What each operator does with each kind of value.

use std::cmp::Ordering;

use jiff::Span;
use pipewright_record::{Arena, Date, Fault, Value};

use crate::limits::room;
use crate::trouble::Operand;
use crate::{Trouble, arithmetic, compare};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
}

impl Operator {
    pub fn spelt(symbol: &str) -> Option<Operator> {
        Some(match symbol {
            "+" => Operator::Add,
            "-" => Operator::Subtract,
            "*" => Operator::Multiply,
            "/" => Operator::Divide,
            "%" => Operator::Remainder,
            "**" => Operator::Power,
            "==" => Operator::Equal,
            "!=" => Operator::NotEqual,
            "<" => Operator::Less,
            "<=" => Operator::LessOrEqual,
            ">" => Operator::Greater,
            ">=" => Operator::GreaterOrEqual,
            "in" => Operator::In,
            _ => return None,
        })
    }

    /// Always inlined, so that a caller with a constant operator gets only that arm.
    #[inline(always)]
    pub fn apply<'a>(self, left: Value<'a>, right: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Trouble> {
        let ordered = |test: fn(Ordering) -> bool| Ok(Value::Bool(compare::order(left, right)?.is_some_and(test)));
        match self {
            Operator::Equal => compare::equal(left, right).map(Value::Bool),
            Operator::NotEqual => compare::equal(left, right).map(|equal| Value::Bool(!equal)),
            Operator::Less => ordered(Ordering::is_lt),
            Operator::LessOrEqual => ordered(Ordering::is_le),
            Operator::Greater => ordered(Ordering::is_gt),
            Operator::GreaterOrEqual => ordered(Ordering::is_ge),
            Operator::In => is_in(left, right).map(Value::Bool),
            _ if left.is_null() || right.is_null() => Ok(Value::Null),
            Operator::Add => add(left, right, arena),
            Operator::Subtract => subtract(left, right),
            Operator::Multiply => arithmetic::multiply(left, right),
            Operator::Divide => arithmetic::divide(left, right),
            Operator::Remainder => arithmetic::remainder(left, right),
            Operator::Power => arithmetic::power(left, right),
        }
    }

    /// As [`Operator::apply`], for callers that have no names for the operands.
    pub fn evaluate<'a>(self, left: Value<'a>, right: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Fault> {
        self.apply(left, right, arena)
            .map_err(|trouble| self.explain(trouble, Operand::of(None, left), Operand::of(None, right)))
    }

    pub(crate) fn explain(self, trouble: Trouble, left: Operand, right: Operand) -> Fault {
        let done = match self {
            Operator::Add => "added",
            Operator::Subtract => "subtracted",
            Operator::Multiply => "multiplied",
            Operator::Divide | Operator::Remainder => "divided",
            Operator::Power => "raised to a power",
            _ => "compared",
        };
        let right = match (self, right.value) {
            (Operator::In, Some(Value::List(items))) => {
                items.iter().find(|item| !item.is_null()).map_or(right, |member| Operand::of(None, *member))
            }
            _ => right,
        };
        trouble.explain(done, left, right)
    }

    pub(crate) fn gives_boolean(self) -> bool {
        use Operator::{Add, Divide, Multiply, Power, Remainder, Subtract};
        !matches!(self, Add | Subtract | Multiply | Divide | Remainder | Power)
    }
}

#[inline]
fn add<'a>(left: Value<'a>, right: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Trouble> {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => {
            room(left.len() + right.len(), arena)?;
            let mut joined = bumpalo::collections::String::with_capacity_in(left.len() + right.len(), arena.bump());
            joined.push_str(left);
            joined.push_str(right);
            Ok(Value::Text(joined.into_bump_str()))
        }
        (Value::List(left), Value::List(right)) => {
            room(size_of_val(left) + size_of_val(right), arena)?;
            let member = |index: usize| left.get(index).copied().unwrap_or_else(|| right[index - left.len()]);
            Ok(Value::List(arena.bump().alloc_slice_fill_with(left.len() + right.len(), member)))
        }
        (Value::Date(date), days) | (days, Value::Date(date)) => shift(date, days, 1),
        _ => arithmetic::add(left, right),
    }
}

#[inline]
fn subtract<'a>(left: Value<'a>, right: Value<'a>) -> Result<Value<'a>, Trouble> {
    match (left, right) {
        (Value::Date(to), Value::Date(from)) => Ok(Value::Int(to.duration_since(from).as_hours() / 24)),
        (Value::Date(date), days) => shift(date, days, -1),
        _ => arithmetic::subtract(left, right),
    }
}

fn shift(date: Date, days: Value, direction: i64) -> Result<Value<'static>, Trouble> {
    arithmetic::decimal(days)?;
    let days = arithmetic::whole(days).ok_or(Trouble::NotWholeDays)?.saturating_mul(direction);
    let shifted = Span::new().try_days(days).and_then(|span| date.checked_add(span));
    shifted.map(Value::Date).map_err(|_| Trouble::OutsideCalendar)
}

fn is_in(sought: Value, holder: Value) -> Result<bool, Trouble> {
    match (sought, holder) {
        (_, Value::List(items)) => Ok(compare::position(items, sought)?.is_some()),
        (Value::Null, _) | (_, Value::Null) => Ok(false),
        (Value::Text(part), Value::Text(text)) => Ok(text.contains(part)),
        (Value::Text(key), Value::Record(record)) => Ok(record.shape.slot(key).is_some()),
        _ => Err(Trouble::Clash),
    }
}
