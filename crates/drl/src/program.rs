//! A parsed rule file. Ranges are in bytes of its text.

use std::ops::Range;
use std::sync::Arc;

use pipewright_formula::Operator;
use pipewright_formula::library::Function;
use pipewright_record::{Path, Value};

use crate::methods::Method;
use crate::regex::Pattern;

#[derive(Default)]
pub struct Program {
    /// What follows each `import`.
    pub imports: Vec<String>,
    /// What follows each `global`.
    pub globals: Vec<String>,
    /// In the order written.
    pub rules: Vec<Rule>,
    pub symbols: Symbols,
}

/// What a program's expressions refer to by number.
#[derive(Default)]
pub struct Symbols {
    pub(crate) locals: usize,
    pub(crate) fields: Vec<Path>,
}

#[derive(Default)]
pub struct Rule {
    pub name: String,
    pub salience: i64,
    pub is_disabled: bool,
    pub no_loop: bool,
    pub activation_group: Option<String>,
    /// One for each side of an `or` between patterns. Each fires for itself.
    pub matches: Vec<Match>,
    pub then: Vec<Statement>,
    pub is_mvel: bool,
    /// Whether `then` has an `update` or a `modify`.
    pub updates: bool,
    pub when_text: Range<usize>,
    pub then_text: Range<usize>,
}

pub struct Match {
    pub test: Expr,
    /// Gives the bound variables their values. Drools reads them from the fact as it is when the rule fires.
    pub bindings: Vec<Statement>,
    pub rematch: Rematch,
}

/// Which update lets a rule that has fired fire again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rematch {
    /// One that makes it true after it was false, as for `exists`.
    AfterUnmet,
    /// One of a field that it tests or binds, as for a named type.
    OwnFields,
    /// Any, as for a `Map`.
    Always,
}

pub enum Statement {
    Set(Path, Expr),
    Remove(Path),
    /// Gives the whole record a new value, for a change whose key is worked out.
    Replace(Expr),
    Let(usize, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Update,
    Tag(Expr),
    Reject(Expr),
}

#[derive(Clone)]
pub struct Expr {
    pub(crate) form: Form,
    pub(crate) operands: Arc<[Expr]>,
    pub range: Range<usize>,
    /// Whether Java would take it for an `int` or a `long`, which decides what `/` does.
    pub(crate) is_whole: bool,
    /// In `when`, null spreads and so fails to match. In `then` it fails the record, as it would throw in Java.
    pub(crate) spreads_null: bool,
    pub(crate) depth: usize,
    pub(crate) size: usize,
}

#[derive(Clone)]
pub(crate) enum Form {
    Constant(Value<'static>),
    Text(Arc<str>),
    Global(Arc<serde_json::Value>),
    Record,
    /// A place in [`Symbols::fields`].
    Field(usize),
    Local(usize),
    /// Stores its operand in a variable, and is true.
    Bind(usize),
    List,
    Not,
    And,
    Or,
    Choice,
    Compare(Operator),
    /// Whether the first operand equals any of the others.
    In,
    Arithmetic(Operator),
    Method(&'static Method),
    /// A function of the library, and the Java name for it.
    Library(&'static Function, &'static str),
    /// A call with a regular expression, which is no operand, and the name of its method.
    Search(Arc<Pattern>, &'static str),
    /// A call such as `put`. The parser makes a statement of it, so it is never evaluated.
    Change(Change),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Put,
    Remove,
    Add,
}

impl Symbols {
    /// The fields that an expression names, each with its place, and whether it may also read others.
    pub fn reads(&self, expr: &Expr) -> (Vec<(&Path, Range<usize>)>, bool) {
        let (mut named, mut reads_others, mut waiting) = (Vec::new(), false, vec![expr]);
        while let Some(expr) = waiting.pop() {
            match expr.form {
                Form::Record => reads_others = true,
                Form::Field(place) => named.push((&self.fields[place], expr.range.clone())),
                _ => waiting.extend(expr.operands.iter().rev()),
            }
        }
        (named, reads_others)
    }
}
