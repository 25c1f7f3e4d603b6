//! The statements and functions. Each is declared once, with an example that is both its help and its test.

mod casts;
mod dicts;
mod encodings;
mod function;
mod identifiers;
mod lists;
mod logic;
mod math;
mod sets;
mod statements;
mod strings;
mod times;

pub(crate) use function::Function;
pub use function::{DtlParameter, DtlPresence, DtlTakes};
use pipewright_record::Diagnostic;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Statement,
    Function,
}

static GROUPS: [(Role, &str, &[Function]); 11] = [
    (Role::Statement, "Statements", statements::FUNCTIONS),
    (Role::Function, "Conditions and nulls", logic::FUNCTIONS),
    (Role::Function, "Strings", strings::FUNCTIONS),
    (Role::Function, "Numbers", math::FUNCTIONS),
    (Role::Function, "Dates and times", times::FUNCTIONS),
    (Role::Function, "Lists", lists::FUNCTIONS),
    (Role::Function, "Sets and order", sets::FUNCTIONS),
    (Role::Function, "Dictionaries, rules and datasets", dicts::FUNCTIONS),
    (Role::Function, "Types", casts::FUNCTIONS),
    (Role::Function, "Identifiers", identifiers::FUNCTIONS),
    (Role::Function, "JSON and bytes", encodings::FUNCTIONS),
];

/// A statement or function, as help and the editor show it.
#[derive(Clone, Debug, Serialize, TS)]
pub struct DtlFunction {
    pub name: &'static str,
    pub group: &'static str,
    pub is_statement: bool,
    pub parameters: Vec<DtlParameter>,
    pub signature: String,
    pub summary: &'static str,
    /// As JSON. It reads the source `{"id": 7, "name": "Ada"}`, if any.
    pub example: &'static str,
    /// What the example gives, as JSON: for a statement, the records that come out. Empty if it cannot stand alone.
    pub result: &'static str,
}

pub fn functions() -> Vec<DtlFunction> {
    let describe = |role, group, function: &Function| DtlFunction {
        name: function.name,
        group,
        is_statement: role == Role::Statement,
        parameters: function.parameters(),
        signature: function.signature(),
        summary: function.summary,
        example: function.example,
        result: function.result,
    };
    GROUPS.iter().flat_map(|&(role, group, all)| all.iter().map(move |one| describe(role, group, one))).collect()
}

fn all(role: Role) -> impl Iterator<Item = &'static Function> {
    GROUPS.iter().filter(move |group| group.0 == role).flat_map(|group| group.2)
}

pub(crate) fn find(role: Role, name: &str) -> Result<&'static Function, Box<Diagnostic>> {
    let named = |role| all(role).find(|function| function.name == name);
    let misplaced = |message: String, help| Diagnostic::error("misplaced-function", message).help(help);
    let unknown = |what| Diagnostic::unknown("unknown-function", what, name, all(role).map(|function| function.name));
    named(role).ok_or_else(|| {
        Box::new(match role {
            Role::Statement if named(Role::Function).is_some() => misplaced(
                format!("`{name}` gives a value, and a statement is needed here"),
                "Put it inside a statement, such as `add`.",
            ),
            Role::Function if named(Role::Statement).is_some() => misplaced(
                format!("`{name}` is a statement, and a value is needed here"),
                "Put it in a rule of its own, and `apply` that.",
            ),
            Role::Statement => unknown("statement"),
            Role::Function => match unknown("function") {
                near if near.suggestion.is_some() => near,
                far => far.help(r#"A list is a call. Write a list of values as `["list", "a", "b"]`."#),
            },
        })
    })
}
