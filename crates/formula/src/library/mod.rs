//! The function library. Each function is declared once, with an example that is both its help and its test.

mod call;
mod conversion;
mod dates;
mod function;
mod hashing;
mod lists;
mod numbers;
mod patterns;
mod text;

use pipewright_record::Diagnostic;
use serde::Serialize;
use ts_rs::TS;

pub use dates::time_zone;
pub use function::Function;
pub(crate) use lists::member_at;
pub use patterns::Patterns;
pub use text::joined;

static GROUPS: [(&str, &[Function]); 7] = [
    ("Text", text::FUNCTIONS),
    ("Numbers", numbers::FUNCTIONS),
    ("Dates", dates::FUNCTIONS),
    ("Lists", lists::FUNCTIONS),
    ("Regular expressions", patterns::FUNCTIONS),
    ("Conversion", conversion::FUNCTIONS),
    ("Hashing", hashing::FUNCTIONS),
];

/// What spreadsheets and SQL call some of the functions.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("avg", "average"),
    ("mean", "average"),
    ("ceil", "ceiling"),
    ("count", "len"),
    ("length", "len"),
    ("ifnull", "coalesce"),
    ("isblank", "is_empty"),
    ("lower", "to_lower"),
    ("upper", "to_upper"),
    ("mid", "sub_string"),
    ("proper", "to_title"),
    ("substitute", "replace"),
    ("to_string", "to_text"),
    ("value", "to_number"),
    ("to_int", "to_integer"),
    ("parse_int", "to_integer"),
    ("parse_float", "to_number"),
    ("parse_date", "to_date"),
];

/// A function as help shows it.
#[derive(Clone, Debug, Serialize, TS)]
pub struct FunctionInfo {
    pub name: &'static str,
    pub group: &'static str,
    /// Such as `round(number, places?)`.
    pub signature: String,
    pub summary: &'static str,
    /// A formula that reads no field.
    pub example: &'static str,
    /// What the example gives, as JSON.
    pub result: &'static str,
}

pub fn functions() -> Vec<FunctionInfo> {
    let describe = |group, function: &Function| FunctionInfo {
        name: function.name,
        group,
        signature: function.signature(),
        summary: function.summary,
        example: function.example,
        result: function.result,
    };
    GROUPS.iter().flat_map(|(group, functions)| functions.iter().map(|function| describe(*group, function))).collect()
}

pub fn all() -> impl Iterator<Item = &'static Function> {
    GROUPS.iter().flat_map(|(_, functions)| *functions)
}

pub fn find(name: &str) -> Option<&'static Function> {
    all().find(|function| function.name == name)
}

/// The function of this name, if it takes that many arguments.
pub(crate) fn resolve(name: &str, count: usize) -> Result<&'static Function, Diagnostic> {
    let Some(function) = find(name) else {
        let problem = Diagnostic::unknown("unknown-function", "function", name, all().map(|function| function.name));
        return Err(match OTHER_NAMES.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)) {
            Some((_, ours)) => problem.suggest(*ours),
            None => problem,
        });
    };
    function.expect_count(count).map_err(|fault| fault.into_diagnostic("argument-count"))?;
    Ok(function)
}
