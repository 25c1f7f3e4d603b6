//! From text to a tree. Rhai parses; the tree is ours, since Rhai's has no ranges and nests chains back to front.

mod errors;
mod lower;
mod offsets;
mod spelling;
mod tokens;

use std::ops::Range;

use pipewright_record::{Diagnostic, Path};
use serde_json::Value as Json;

use crate::Operator;
pub use spelling::spell_field;
pub(crate) use spelling::{spell_param, spell_text};

/// The longest formula.
pub const MOST_BYTES: usize = 32_000;
/// The deepest formula. Each bracket, and each operator in a row, takes one or two levels.
const MOST_LEVELS: usize = 200;
/// What Rhai's parser may need for that depth when it is not optimised, which is more than most threads have.
const STACK_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(crate) struct Expr {
    pub form: Form,
    pub operands: Vec<Expr>,
    pub range: Range<usize>,
    /// The text of the range, cut to fit in a message.
    pub name: String,
}

#[derive(Debug)]
pub(crate) enum Form {
    /// Null, a boolean, a number or text.
    Literal(Json),
    Field(Path),
    /// `record` as a whole.
    Record,
    /// `params` as a whole.
    Params,
    Param(String),
    /// A holder, and a key or an index that is worked out.
    Member,
    List,
    Map(Vec<String>),
    Interpolation,
    Not,
    And,
    Or,
    Coalesce,
    /// A condition and two branches.
    If,
    Binary(Operator),
    Call {
        function: String,
        name_range: Range<usize>,
    },
}

pub(crate) fn parse(text: &str) -> Result<Expr, Diagnostic> {
    if text.trim().is_empty() {
        return Err(Diagnostic::error("empty-formula", "the formula is empty").help("Write one, such as `qty > 0`."));
    }
    if text.len() > MOST_BYTES {
        let message = format!("the formula is over the limit of {MOST_BYTES} bytes");
        return Err(Diagnostic::error("formula-limit", message).help("Put long lists in a parameter."));
    }
    stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || tree(text))
}

fn tree(text: &str) -> Result<Expr, Diagnostic> {
    let (parsed, tokens) = tokens::parse(text);
    if let Some(problem) = errors::misplaced_word(&tokens).or_else(|| errors::misread_number(&tokens)) {
        return Err(problem);
    }
    let ast = parsed.map_err(|error| errors::explain(&error, &tokens))?;
    lower::block(ast.statements(), &tokens)
}
