//! A formula from its text to its value.

use std::ops::Range;
use std::sync::Arc;

use pipewright_record::{Arena, Diagnostic, Fault, Fields, Path, Row, Value};

use crate::Params;
use crate::check::{Checked, Checker};
use crate::compile::{self, Condition, Node};
use crate::shortcut::Shortcut;
use crate::syntax::{self, Expr, Form};

/// A parsed formula. It is cheap to clone, and workers share it.
#[derive(Clone, Debug)]
pub struct Formula {
    root: Arc<Expr>,
}

impl Formula {
    pub fn parse(text: &str) -> Result<Formula, Diagnostic> {
        syntax::parse(text).map(Formula::of)
    }

    pub(crate) fn of(root: Expr) -> Formula {
        Formula { root: Arc::new(root) }
    }

    /// Every problem that shows without a run, and what the formula gives.
    pub fn check(&self, fields: &Fields, params: &Params) -> Checked {
        Checker::new(fields, params).value(&self.root)
    }

    /// As [`Formula::check`], for a formula that must give true or false.
    pub fn check_condition(&self, fields: &Fields, params: &Params) -> Checked {
        Checker::new(fields, params).condition(&self.root)
    }

    /// The fields that the formula reads, or `None` if it may read any.
    pub fn reads(&self) -> Option<Vec<&Path>> {
        let (mut paths, mut waiting) = (Vec::new(), vec![&*self.root]);
        while let Some(expr) = waiting.pop() {
            match &expr.form {
                Form::Record => return None,
                Form::Field(path) => paths.push(path),
                _ => waiting.extend(&expr.operands),
            }
        }
        Some(paths)
    }

    /// Each place where the text names a field, in no particular order.
    pub fn mentions(&self) -> Vec<(&Path, Range<usize>)> {
        let (mut found, mut waiting) = (Vec::new(), vec![&*self.root]);
        while let Some(expr) = waiting.pop() {
            match &expr.form {
                Form::Field(path) => found.push((path, expr.range.clone())),
                _ => waiting.extend(&expr.operands),
            }
        }
        found
    }

    pub fn evaluator(&self, params: &Params) -> Evaluator {
        Evaluator {
            node: compile::node(&self.root, params),
            condition: Condition::of(&self.root),
            shortcut: Shortcut::of(&self.root, params),
        }
    }
}

/// Holds caches, so each worker makes its own.
pub struct Evaluator {
    node: Node,
    condition: Condition,
    shortcut: Option<Shortcut>,
}

impl Evaluator {
    #[inline]
    pub fn eval<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Result<Value<'a>, Fault> {
        self.node.eval(row, arena)
    }

    /// Whether the formula is true. Null is not; any other value than a boolean is a fault.
    #[inline(always)]
    pub fn holds<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Result<bool, Fault> {
        match self.shortcut.as_ref().and_then(|shortcut| shortcut.holds(row)) {
            Some(truth) => Ok(truth),
            None => self.holds_in_full(row, arena),
        }
    }

    fn holds_in_full<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Result<bool, Fault> {
        self.condition.holds(self.node.eval(row, arena)?)
    }
}
