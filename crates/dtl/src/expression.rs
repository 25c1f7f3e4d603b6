//! A compiled rule.

use pipewright_record::{Frozen, Setting};

use crate::hops::Hop;
use crate::library::Function;
use crate::path::Path;

pub(crate) enum Expression {
    /// An optional argument that was left out, or one that is never evaluated.
    Absent,
    Null,
    Boolean(bool),
    Number(Box<str>),
    Text(Box<str>),
    Constant(Frozen),
    Path(Path),
    Call {
        function: &'static Function,
        arguments: Vec<Expression>,
        setting: Setting,
    },
    Statements(Vec<Expression>),
    /// The position of a rule among the named ones.
    Rule(usize),
    Hop(Box<Hop>),
}
