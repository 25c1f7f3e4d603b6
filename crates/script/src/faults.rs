//! What goes wrong in a script, in the same words for both languages.

use pipewright_record::{Fault, nearest};

use crate::Limits;

/// The `error` of a record for which a script met one of its limits.
pub const OVER_LIMIT: &str = "Script limit reached";
pub(crate) const FAILED: &str = "Script failed";

const MOST_MESSAGE_BYTES: usize = 1000;

pub(crate) fn time(limits: Limits) -> Fault {
    Fault::new(format!("the script ran past its time limit of {:?}", limits.time))
        .error(OVER_LIMIT)
        .resolution("Look for a loop that never ends, or raise `time_limit`.")
}

pub(crate) fn memory(limits: Limits) -> Fault {
    Fault::new(format!("the script went over its memory limit of {} MB", limits.memory_bytes >> 20))
        .error(OVER_LIMIT)
        .resolution("Look for a list or a text that keeps growing, or raise `memory_limit`.")
}

pub(crate) fn depth() -> Fault {
    Fault::new("the script went over the limit on how deeply calls may nest")
        .error(OVER_LIMIT)
        .resolution("Look for a function that calls itself without end.")
}

pub(crate) fn thrown(message: &str) -> Fault {
    Fault::new(&message[..message.floor_char_boundary(MOST_MESSAGE_BYTES)])
        .error(FAILED)
        .resolution("Correct the script, or have it test for such a record.")
}

/// A fault of the library as one message, for the script to catch or to fail with.
pub(crate) fn to_throw(fault: Fault) -> String {
    let advice = fault.resolution.as_ref().map(|advice| format!(". {}", advice.trim_end_matches('.')));
    format!("{fault}{}", advice.unwrap_or_default())
}

/// `example` is a whole entry function.
pub(crate) fn no_entry(name: &str, defined: &[String], example: &str) -> Fault {
    let others = || defined.iter().map(String::as_str).filter(|other| *other != name);
    let advice = match nearest(name, others()).or(others().next().filter(|_| defined.len() == 1)) {
        Some(other) => format!("Set `function` to `{other}`, or add `{example}`."),
        None => format!("Add `{example}`."),
    };
    Fault::new(format!("the script has no function `{name}` that takes a record")).error(FAILED).resolution(advice)
}

/// Places a fault at a line and a column of the code, both from 1.
pub(crate) fn at(mut fault: Fault, code: &str, line: usize, column: usize) -> Fault {
    let line_start: usize = code.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let rest_of_line = code[line_start..].lines().next().unwrap_or_default();
    let skipped: usize = rest_of_line.chars().take(column.saturating_sub(1)).map(char::len_utf8).sum();
    let rest = &rest_of_line[skipped..];
    let word = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
    let length = word.max(rest.chars().next().map_or(0, char::len_utf8));
    fault.reason = format!("line {line}, column {column}: {}", fault.reason);
    fault.range(line_start + skipped..line_start + skipped + length)
}
