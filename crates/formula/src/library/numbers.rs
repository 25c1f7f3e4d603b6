//! Functions on numbers.

use std::cmp::Ordering;

use pipewright_record::{Decimal, Fault, Kind, Value};
use rust_decimal::MathematicalOps;
use rust_decimal::RoundingStrategy::{self, MidpointAwayFromZero, ToNegativeInfinity, ToPositiveInfinity, ToZero};

use super::call::{Call, Outcome};
use super::function::parameters::*;
use super::function::{Function, Parameter};
use crate::{arithmetic, compare};

const ROUNDED: &[Parameter] = &[NUMBER, optional(number("places"))];

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("round", ROUNDED, Kind::Number, |call| round(call, MidpointAwayFromZero)).help(
        "Rounds half away from zero. Negative places round to tens, hundreds and so on.",
        "round(2.345, 2)",
        "2.35",
    ),
    Function::new("floor", ROUNDED, Kind::Number, |call| round(call, ToNegativeInfinity)).help(
        "Rounds down.",
        "floor(-2.1)",
        "-3",
    ),
    Function::new("ceiling", ROUNDED, Kind::Number, |call| round(call, ToPositiveInfinity)).help(
        "Rounds up.",
        "ceiling(2.01, 1)",
        "2.1",
    ),
    Function::new("trunc", ROUNDED, Kind::Number, |call| round(call, ToZero)).help(
        "Cuts off the fraction.",
        "trunc(-2.9)",
        "-2",
    ),
    Function::new("abs", &[NUMBER], Kind::Number, |call| apply(call, |number| Some(number.abs()))).help(
        "The number without its sign.",
        "abs(-1.50)",
        "1.50",
    ),
    Function::new("sign", &[NUMBER], Kind::Number, |call| {
        Ok(Value::Int(order(call, call.value(0), Value::Int(0))?.map_or(0, |order| order as i64)))
    })
    .help("-1, 0 or 1.", "sign(-0.2)", "-1"),
    Function::new("power", &[NUMBER, number("exponent")], Kind::Number, |call| {
        let (base, exponent) = (call.value(0), call.value(1));
        arithmetic::power(base, exponent).map_err(|trouble| call.trouble(trouble, "raised", base, exponent))
    })
    .help("The number raised to a power, as `**` does.", "power(1.05, 2)", "1.1025"),
    Function::new("sqrt", &[NUMBER], Kind::Number, |call| apply(call, |it| arithmetic::approximate(it.sqrt()?))).help(
        "The square root, to 20 digits.",
        "sqrt(2)",
        "1.4142135623730950488",
    ),
    Function::new("exp", &[NUMBER], Kind::Number, |call| {
        apply(call, |it| {
            it.checked_exp().map_or((it < Decimal::ZERO).then_some(Decimal::ZERO), arithmetic::approximate)
        })
    })
    .help("e raised to the number, to 20 digits.", "exp(1)", "2.7182818284590452354"),
    Function::new("ln", &[NUMBER], Kind::Number, |call| apply(call, |it| arithmetic::approximate(it.checked_ln()?)))
        .help("The natural logarithm, to 20 digits.", "ln(10)", "2.302585092994045684"),
    Function::new("log10", &[NUMBER], Kind::Number, |call| {
        apply(call, |number| arithmetic::approximate(number.checked_log10()?))
    })
    .help("The logarithm to base 10, to 20 digits.", "log10(1000)", "3"),
    Function::new("sum", &[VALUES], Kind::Number, sum).help(
        "The total of numbers, or of a list, leaving out nulls.",
        "sum([0.1, 0.2, null])",
        "0.3",
    ),
    Function::new("average", &[VALUES], Kind::Number, |call| mean(call, sum(call)?, call.spread().count())).help(
        "The mean of numbers, or of a list, leaving out nulls.",
        "average(1, 2, null)",
        "1.5",
    ),
    Function::new("median", &[VALUES], Kind::Number, median).help(
        "The middle of numbers, or of a list, leaving out nulls.",
        "median([9, 1, 2, 5])",
        "3.5",
    ),
    Function::new("min", &[VALUES], Kind::Any, |call| extreme(call, call.spread(), Ordering::Less)).help(
        "The least of numbers, dates or texts, leaving out nulls.",
        "min(3, null, 1.5)",
        "1.5",
    ),
    Function::new("max", &[VALUES], Kind::Any, |call| extreme(call, call.spread(), Ordering::Greater)).help(
        "The greatest of numbers, dates or texts, leaving out nulls.",
        "max([3, 12, 7])",
        "12",
    ),
    Function::new("clamp", &[NUMBER, number("low"), number("high")], Kind::Number, |call| {
        let raised = extreme(call, call.arguments[..2].iter().copied(), Ordering::Greater)?;
        extreme(call, [raised, call.value(2)].into_iter(), Ordering::Less)
    })
    .help("The number, kept between two bounds.", "clamp(120, 0, 100)", "100"),
    Function::new("between", &[VALUE, any("low"), any("high")], Kind::Boolean, |call| {
        let holds = |low, high| Ok(order(call, call.value(low), call.value(high))?.is_some_and(Ordering::is_le));
        Ok(Value::Bool(holds(1, 0)? && holds(0, 2)?))
    })
    .help("Whether a number, date or text lies between two others, or equals one.", "between(10, 1, 10)", "true"),
];

fn round<'a>(call: &Call<'a, '_>, strategy: RoundingStrategy) -> Outcome<'a> {
    arithmetic::round(call.value(0), call.whole_or(1, 0)?, strategy)
        .map_err(|_| call.refuse(0, "it has more than 28 digits"))
}

fn apply<'a>(call: &Call<'a, '_>, function: fn(Decimal) -> Option<Decimal>) -> Outcome<'a> {
    arithmetic::settle(function(call.decimal(0)?)).map_err(|_| call.refuse(0, "there is no result within 28 digits"))
}

pub(super) fn order<'a>(call: &Call<'a, '_>, left: Value<'a>, right: Value<'a>) -> Result<Option<Ordering>, Fault> {
    compare::order(left, right).map_err(|trouble| call.trouble(trouble, "compared", left, right))
}

fn total<'a>(call: &Call<'a, '_>, mut numbers: impl Iterator<Item = Value<'a>>) -> Outcome<'a> {
    numbers.try_fold(Value::Int(0), |total, number| {
        arithmetic::add(total, number).map_err(|trouble| call.trouble(trouble, "added", number, total))
    })
}

fn sum<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    total(call, call.spread())
}

fn mean<'a>(call: &Call<'a, '_>, total: Value<'a>, count: usize) -> Outcome<'a> {
    if count == 0 {
        return Ok(Value::Null);
    }
    let count = Value::Int(count as i64);
    arithmetic::divide(total, count).map_err(|trouble| call.trouble(trouble, "divided", total, count))
}

fn median<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let sorted = super::lists::sorted(call, call.spread())?;
    let outer = sorted.len().saturating_sub(1) / 2;
    let middle = &sorted[outer..sorted.len() - outer];
    mean(call, total(call, middle.iter().copied())?, middle.len())
}

fn extreme<'a>(call: &Call<'a, '_>, mut values: impl Iterator<Item = Value<'a>>, wanted: Ordering) -> Outcome<'a> {
    let first = values.next().unwrap_or(Value::Null);
    values.try_fold(first, |best, value| Ok(if order(call, value, best)? == Some(wanted) { value } else { best }))
}
