//! From what JavaScript threw to a fault with a line and a column.

use pipewright_record::Fault;
use rquickjs::{Coerced, Ctx, Error, Value as Js};

use super::FILE_NAME;
use crate::watch::Watch;
use crate::{Source, faults};

pub(super) fn explain(ctx: &Ctx, error: Error, source: &Source, watch: &Watch) -> Fault {
    let thrown = ctx.has_exception().then(|| ctx.catch());
    // Cycles that a stopped script left behind must not count against the next record.
    let fault = watch.interruption().inspect(|_| ctx.run_gc()).unwrap_or_else(|| match (&thrown, error) {
        (Some(thrown), Error::Exception) => of_thrown(thrown, source),
        (_, other) => faults::thrown(&other.to_string()),
    });
    let stack = thrown.and_then(|thrown| thrown.as_exception()?.stack());
    let Some((line, byte_column)) = stack.as_deref().and_then(place) else { return fault };
    let text = source.code.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let column = text[..text.floor_char_boundary(byte_column.saturating_sub(1))].chars().count() + 1;
    faults::at(fault, &source.code, line, column)
}

fn of_thrown(thrown: &Js, source: &Source) -> Fault {
    let as_json = || thrown.ctx().json_stringify(thrown.clone()).ok().flatten()?.to_string().ok();
    let as_text = || thrown.get::<Coerced<String>>().ok().map(|text| text.0);
    let message = if thrown.is_object() && !thrown.is_error() { as_json().or_else(as_text) } else { as_text() };
    let message = message.unwrap_or_else(|| "the script threw something that cannot be shown".into());
    let says = |parts: &[&str]| thrown.is_error() && parts.iter().any(|part| message.contains(part));
    if says(&["string too long", "invalid string length"]) {
        faults::memory(source.limits)
    } else if says(&["Maximum call stack size exceeded", "stack overflow"]) {
        faults::depth()
    } else if says(&["is read-only", "is not extensible"]) {
        faults::thrown(&message).resolution(
            "Constants, `params` and special keys cannot be changed. To keep something between records, declare it \
             with `let` at the top level.",
        )
    } else if says(&["bigint", "BigInt"]) {
        faults::thrown(&message)
            .resolution("A whole number beyond 2^53 is a BigInt. Calculate with it as in `id + 1n`.")
    } else if says(&["is not defined"]) {
        faults::thrown(&message).resolution("Check the spelling, or declare it with `let` or `const`.")
    } else if says(&["SyntaxError"]) {
        faults::thrown(&message).resolution("Correct the script at that place.")
    } else {
        faults::thrown(&message)
    }
}

/// The innermost place in the user's code, from frames such as `at xform (script:3:14)`.
fn place(stack: &str) -> Option<(usize, usize)> {
    stack.lines().find_map(|frame| {
        let mut parts = frame.trim_end_matches(')').rsplit([':', '(', ' ']);
        let (column, line, file) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?);
        (file == FILE_NAME).then_some((line, column))
    })
}
