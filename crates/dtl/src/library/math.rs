//! Arithmetic, which is that of formulas: decimal, and exact to 28 digits.

use pipewright_formula::Operator::{self, Add, Divide, Multiply, Power, Remainder, Subtract};
use pipewright_formula::Trouble;
use pipewright_formula::arithmetic::decimal;
use pipewright_record::{Decimal, Fault, Value, excerpt};
use rust_decimal::{MathematicalOps, RoundingStrategy};

use super::function::{Function, function};
use crate::call::Call;
use crate::machine::{Outcome, Stop};
use crate::order::order;
use crate::typed::number;

/// The places to which a series is trusted.
const SERIES_PLACES: u32 = 20;
/// What a power, a root or a series counts as, since it takes as long as many other calls.
const SLOW_WORK: usize = 100;

pub(super) const FUNCTIONS: &[Function] = &[
    function("+", "left right", |call| firsts(call, Add)).help(
        "The sum. Of a list, the first counts.",
        r#"["+", 0.1, 0.2]"#,
        "0.3",
    ),
    function("-", "left right", |call| firsts(call, Subtract)).help(
        "The left less the right.",
        r#"["-", "_S.id", 9]"#,
        "-2",
    ),
    function("*", "left right", |call| firsts(call, Multiply)).help("The product.", r#"["*", "~f19.90", 3]"#, "59.70"),
    function("/", "left right", |call| firsts(call, Divide)).help(
        "The left divided by the right; null for 0.",
        r#"["/", 7, 4]"#,
        "1.75",
    ),
    function("%", "left right", |call| firsts(call, Remainder)).help(
        "The remainder, with the sign of the right.",
        r#"["%", -7, 5]"#,
        "3",
    ),
    function("^", "base exponent", |call| firsts(call, Power)).help("The power.", r#"["^", 1.5, 2]"#, "2.25"),
    function("plus", "amount numbers", |call| each(call, Add)).help(
        "Each number plus an amount.",
        r#"["plus", 5, ["list", 1, "2"]]"#,
        "[6]",
    ),
    function("minus", "amount numbers", |call| each(call, Subtract)).help(
        "Each number less an amount.",
        r#"["minus", 5, 20]"#,
        "15",
    ),
    function("multiply", "factor numbers", |call| each(call, Multiply)).help(
        "Each number times a factor.",
        r#"["multiply", 100, 1.15]"#,
        "115.00",
    ),
    function("divide", "divisor numbers", |call| each(call, Divide)).help(
        "Each number divided by a divisor.",
        r#"["divide", 100, 250]"#,
        "2.5",
    ),
    function("mod", "divisor numbers", |call| each(call, Remainder)).help(
        "The remainder of each number.",
        r#"["mod", 4, ["list", 9, 8]]"#,
        "[1,0]",
    ),
    function("pow", "exponent numbers", |call| each(call, Power)).help(
        "Each number to a power.",
        r#"["pow", 3, 2]"#,
        "8",
    ),
    function("sum", "numbers", |call| {
        Ok(call
            .shared("sum", &[call.list(call.items(0)?.iter().copied().filter_map(number).chain([Value::Int(0)]))?])?)
    })
    .help("The total.", r#"["sum", ["list", 1.25, null, 2]]"#, "3.25"),
    function("abs", "numbers", |call| {
        call.each(0, |it| Ok(number(it).map(|it| call.shared("abs", &[it])).transpose()?))
    })
    .help("Without the sign.", r#"["abs", -1.50]"#, "1.50"),
    function("round", "places? numbers", round).help(
        "Rounds half to even.",
        r#"["round", 1, ["list", 0.25, 0.35]]"#,
        "[0.2,0.4]",
    ),
    function("floor", "places? numbers", |call| to_places(call, "floor")).help(
        "Rounds down.",
        r#"["floor", -0.5]"#,
        "-1",
    ),
    function("ceil", "places? numbers", |call| to_places(call, "ceiling")).help(
        "Rounds up.",
        r#"["ceil", 1, 7.01]"#,
        "7.1",
    ),
    function("sqrt", "numbers", square_root).help(
        "The square root, of what is not negative.",
        r#"["sqrt", ["list", 6.25, -1]]"#,
        "[2.5]",
    ),
    function("sin", "radians", |call| series(call, Decimal::checked_sin)).help(
        "The sine, to 20 places.",
        r#"["round", 4, ["sin", 1]]"#,
        "0.8415",
    ),
    function("cos", "radians", |call| series(call, Decimal::checked_cos)).help(
        "The cosine, to 20 places.",
        r#"["round", 4, ["cos", 1]]"#,
        "0.5403",
    ),
    function("tan", "radians", |call| series(call, Decimal::checked_tan)).help(
        "The tangent, to 20 places.",
        r#"["round", 4, ["tan", 1]]"#,
        "1.5574",
    ),
];

fn operate<'a>(
    call: &Call<'a, '_>,
    operator: Operator,
    left: Value<'a>,
    right: Value<'a>,
) -> Result<Option<Value<'a>>, Stop> {
    let (Some(left), Some(right)) = (number(left), number(right)) else { return Ok(None) };
    call.spend(if operator == Power { SLOW_WORK } else { 0 })?;
    let result = match operator.apply(left, right, call.arena) {
        Ok(result) => result,
        Err(Trouble::DivisionByZero | Trouble::NoRealResult) => return Ok(None),
        Err(_) => operator.evaluate(left, right, call.arena)?,
    };
    let sign = |number| order(number, Value::Int(0));
    let is_against_divisor = operator == Remainder && sign(result).is_ne() && sign(result) != sign(right);
    Ok(Some(if is_against_divisor { Add.evaluate(result, right, call.arena)? } else { result }))
}

fn firsts<'a>(call: &Call<'a, '_>, operator: Operator) -> Outcome<'a> {
    Ok(operate(call, operator, call.first(0)?, call.first(1)?)?.unwrap_or(Value::Null))
}

fn each<'a>(call: &Call<'a, '_>, operator: Operator) -> Outcome<'a> {
    let right = call.first(0)?;
    call.each(1, |left| operate(call, operator, left, right))
}

fn to_places<'a>(call: &Call<'a, '_>, rounding: &str) -> Outcome<'a> {
    let places = Value::Int(call.integer(0)?.unwrap_or(0));
    call.each(1, |value| Ok(number(value).map(|number| call.shared(rounding, &[number, places])).transpose()?))
}

fn round<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let places = call.integer(0)?.unwrap_or(0).clamp(-28, 28);
    let unit = Decimal::from_i128_with_scale(10i128.pow(places.min(0).unsigned_abs() as u32), 0);
    each_decimal(call, 1, 0, |number| {
        let units = if places < 0 { number.checked_div(unit)? } else { number };
        units.round_dp_with_strategy(places.max(0) as u32, RoundingStrategy::MidpointNearestEven).checked_mul(unit)
    })
}

fn square_root<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.each(0, |value| {
        call.spend(SLOW_WORK)?;
        let number = number(value).filter(|number| order(*number, Value::Int(0)).is_ge());
        Ok(number.map(|number| call.shared("sqrt", &[number])).transpose()?)
    })
}

fn series<'a>(call: &Call<'a, '_>, function: fn(&Decimal) -> Option<Decimal>) -> Outcome<'a> {
    each_decimal(call, 0, SLOW_WORK, |number| Some(function(&number)?.round_dp(SERIES_PLACES).normalize()))
}

fn each_decimal<'a>(
    call: &Call<'a, '_>,
    index: usize,
    work: usize,
    change: impl Fn(Decimal) -> Option<Decimal>,
) -> Outcome<'a> {
    call.each(index, |value| {
        let Some(number) = number(value) else { return Ok(None) };
        call.spend(work)?;
        let result = decimal(number).ok().and_then(&change).ok_or_else(|| {
            Fault::new(format!("the result for {} has more than 28 digits", excerpt(&number.to_string())))
                .error("Bad value")
        })?;
        let whole = i64::try_from(result).ok().filter(|_| result.scale() == 0);
        Ok(Some(whole.map_or(Value::Decimal(result), Value::Int)))
    })
}
