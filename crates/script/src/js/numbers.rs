//! Between exact numbers and JavaScript's.

use pipewright_record::{Arena, Value};
use rquickjs::{Ctx, Value as Js, qjs};

/// Up to here, a float holds every whole number.
pub(super) const MOST_SAFE: u64 = (1 << 53) - 1;

/// Whether the digits are those of a whole number that a float would round.
pub(super) fn needs_big_int(digits: &str) -> bool {
    let size = digits.trim_start_matches('-');
    size.len() > 15
        && size.bytes().all(|byte| byte.is_ascii_digit())
        && !size.parse().is_ok_and(|n: u64| n <= MOST_SAFE)
}

/// Whether the nearest float is sure to print as these very digits.
pub(super) fn survives_float(digits: &str) -> bool {
    digits.len() <= 15 && !digits.ends_with('0') && !digits.contains(['e', 'E'])
}

/// A float that stays one even when it is whole, so that a copy of `5.00` can be told from a script's own `5`.
#[allow(unsafe_code)]
pub(super) fn float<'js>(ctx: &Ctx<'js>, number: f64) -> Js<'js> {
    // SAFETY: a float is held inline, so it has no reference count and belongs to no runtime.
    unsafe { Js::from_raw(ctx.clone(), qjs::__JS_NewFloat64(number)) }
}

/// The shortest digits that stand for a finite float.
pub(super) fn from_float(number: f64, arena: &Arena) -> Value<'_> {
    if number.fract() == 0.0 && number.abs() <= MOST_SAFE as f64 {
        return Value::Int(number as i64);
    }
    let digits = match (1e-20..1e21).contains(&number.abs()) {
        true => bumpalo::format!(in arena.bump(), "{}", number),
        false => bumpalo::format!(in arena.bump(), "{:e}", number),
    };
    Value::Digits(digits.into_bump_str())
}
