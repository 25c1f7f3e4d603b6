//! The value of an expression for one record.

use pipewright_formula::library::Patterns;
use pipewright_formula::{Operator, bounded};
use pipewright_record::{Accessor, Arena, Fault, Row, Value, json};

use crate::coercion::{self, WRONG_TYPE, described, numeric, wrong_type};
use crate::methods;
use crate::program::{Expr, Form, Symbols};

type Outcome<'a> = Result<Value<'a>, Fault>;

/// Evaluates the expressions of one program. It holds caches, so each worker makes its own.
pub struct Evaluator {
    fields: Vec<Accessor>,
    locals: usize,
}

impl Evaluator {
    pub fn new(symbols: &Symbols) -> Self {
        Evaluator { fields: symbols.fields.iter().cloned().map(Accessor::new).collect(), locals: symbols.locals }
    }

    /// Room for the variables of any rule.
    pub fn locals<'a>(&self) -> Vec<Value<'a>> {
        vec![Value::Null; self.locals]
    }

    /// A fault has the range of the part that failed.
    #[inline]
    pub fn eval<'a>(
        &'a self,
        expr: &'a Expr,
        row: &Row<'a>,
        locals: &mut [Value<'a>],
        arena: &'a Arena,
    ) -> Outcome<'a> {
        Frame { evaluator: self, row, locals, arena }
            .value(expr)
            .and_then(|value| bounded(value).map_err(|fault| placed(fault, expr)))
    }

    #[inline]
    pub fn holds<'a>(
        &'a self,
        expr: &'a Expr,
        row: &Row<'a>,
        locals: &mut [Value<'a>],
        arena: &'a Arena,
    ) -> Result<bool, Fault> {
        Frame { evaluator: self, row, locals, arena }.truth(expr)
    }
}

struct Frame<'a, 'f> {
    evaluator: &'a Evaluator,
    row: &'f Row<'a>,
    locals: &'f mut [Value<'a>],
    arena: &'a Arena,
}

impl<'a> Frame<'a, '_> {
    /// Leaves are read in place; only operations cost a call.
    #[inline(always)]
    fn value(&mut self, expr: &'a Expr) -> Outcome<'a> {
        match &expr.form {
            Form::Constant(value) => Ok(*value),
            Form::Text(text) => Ok(Value::Text(text)),
            Form::Field(place) => Ok(self.evaluator.fields[*place].read(self.row).unwrap_or(Value::Null)),
            Form::Local(slot) => Ok(self.locals[*slot]),
            _ => self.operation(expr).map_err(|fault| placed(fault, expr)),
        }
    }

    fn truth(&mut self, expr: &'a Expr) -> Result<bool, Fault> {
        let operands = &*expr.operands;
        match expr.form {
            Form::Not => Ok(!self.truth(&operands[0])?),
            Form::And | Form::Or => {
                let decisive = matches!(expr.form, Form::Or);
                for operand in operands {
                    if self.truth(operand)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
            Form::Compare(operator) => coercion::holds(operator, self.value(&operands[0])?, self.value(&operands[1])?)
                .map_err(|fault| placed(fault, expr)),
            Form::In => {
                let sought = self.value(&operands[0])?;
                for choice in &operands[1..] {
                    if coercion::equal(sought, self.value(choice)?) {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Form::Bind(slot) => {
                self.locals[slot] = self.value(&operands[0])?;
                Ok(true)
            }
            _ => match self.value(expr)? {
                Value::Bool(truth) => Ok(truth),
                Value::Null => Ok(false),
                other => Err(wrong_type(format!("a condition is true or false, but this is {}", described(other)))
                    .range(expr.range.clone())),
            },
        }
    }

    fn all(&mut self, exprs: &'a [Expr]) -> Result<&'a [Value<'a>], Fault> {
        let values = self.arena.bump().alloc_slice_fill_copy(exprs.len(), Value::Null);
        for (value, expr) in values.iter_mut().zip(exprs) {
            *value = self.value(expr)?;
        }
        Ok(values)
    }

    fn operation(&mut self, expr: &'a Expr) -> Outcome<'a> {
        let (operands, arena) = (&*expr.operands, self.arena);
        match &expr.form {
            Form::Global(value) => Ok(json::from_config(value, arena)),
            Form::Record => Ok(self.row.record.into_value(arena)),
            Form::List => bounded(Value::List(self.all(operands)?)),
            Form::Choice => {
                let chosen = if self.truth(&operands[0])? { 1 } else { 2 };
                self.value(&operands[chosen])
            }
            Form::Arithmetic(operator) => match (self.value(&operands[0])?, self.value(&operands[1])?) {
                (left @ Value::Text(_), right) | (left, right @ Value::Text(_)) if *operator == Operator::Add => {
                    methods::join(&[left, right], arena)
                }
                (Value::Null, _) | (_, Value::Null) => met_null("arithmetic", expr),
                (left, right) => {
                    operator.evaluate(numeric(left), numeric(right), arena).map_err(in_java_terms).and_then(bounded)
                }
            },
            Form::Method(method) => match self.all(operands)? {
                of if of.iter().take(method.needs).any(Value::is_null) => {
                    met_null(&format_args!("`{}`", method.name), expr)
                }
                of => (method.run)(of, arena),
            },
            Form::Search(pattern, name) => match self.all(operands)? {
                of if of.iter().any(Value::is_null) => met_null(&format_args!("`{name}`"), expr),
                of => pattern.run(of, arena),
            },
            Form::Library(function, name) => match self.all(operands)? {
                of if of.iter().any(Value::is_null) => met_null(&format_args!("`{name}`"), expr),
                of => function.call(of, arena, &Patterns::default()).map_err(|mut fault| {
                    fault.reason = fault.reason.replace(&format!("`{}`", function.name), &format!("`{name}`"));
                    in_java_terms(fault)
                }),
            },
            Form::Not | Form::And | Form::Or | Form::Compare(_) | Form::In | Form::Bind(_) => {
                self.truth(expr).map(Value::Bool)
            }
            Form::Constant(_) | Form::Text(_) | Form::Field(_) | Form::Local(_) | Form::Change(_) => {
                unreachable!("`value` reads leaves, and the parser makes statements of changes")
            }
        }
    }
}

#[cold]
fn placed(mut fault: Fault, expr: &Expr) -> Fault {
    fault.range.get_or_insert_with(|| expr.range.clone());
    fault
}

fn met_null<'a>(what: &(impl std::fmt::Display + ?Sized), expr: &Expr) -> Outcome<'a> {
    if expr.spreads_null {
        return Ok(Value::Null);
    }
    Err(Fault::new(format!("{what} cannot work on a value that is null or missing"))
        .error(WRONG_TYPE)
        .resolution("Test for it first with `!= null`."))
}

/// The library's advice is to write a formula, which a DRL rule cannot hold.
fn in_java_terms(fault: Fault) -> Fault {
    fault.resolution("Correct the value, or test for it in `when`.")
}
