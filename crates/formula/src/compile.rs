//! From the tree to closures, with fields bound to accessors and functions looked up once.

use std::ops::Range;

use pipewright_record::{Accessor, Arena, Diagnostic, Fault, Record, Row, Shape, SpecialKey, Value, json, number};
use serde_json::Value as Json;

use crate::check::unknown_param;
use crate::library::{self, Patterns};
use crate::syntax::{Expr, Form};
use crate::trouble::{Operand, WRONG_TYPE};
use crate::{Operator, Params, arithmetic, bounded};

type Outcome<'a> = Result<Value<'a>, Fault>;

/// A closure is handed its operands rather than owning them, so that its result may borrow their text.
type Run = dyn for<'a> Fn(&'a [Node], &Row<'a>, &'a Arena) -> Outcome<'a> + Send;

/// Leaves are read in place; only operations cost a call.
// A tag of its own is read in one instruction, and one packed into a field in five.
#[repr(u8)]
pub(crate) enum Node {
    Field(Accessor),
    Constant(Value<'static>),
    Text(Box<str>),
    /// Any other constant, which is copied to the arena for each use.
    Config(Json),
    Operation(Box<Run>, Box<[Node]>),
}

impl Node {
    #[inline(always)]
    pub fn eval<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Outcome<'a> {
        match self {
            Node::Field(accessor) => Ok(accessor.read_or_null(row)),
            Node::Constant(value) => Ok(*value),
            Node::Text(text) => Ok(Value::Text(text)),
            Node::Config(value) => Ok(json::from_config(value, arena)),
            Node::Operation(run, operands) => run(operands, row, arena),
        }
    }
}

/// A part of the formula, as its faults refer to it.
struct Site {
    name: String,
    range: Range<usize>,
}

impl Site {
    fn of(expr: &Expr) -> Site {
        Site { name: expr.name.clone(), range: expr.range.clone() }
    }

    fn operand<'a>(&'a self, value: Value<'a>) -> Operand<'a> {
        Operand::of(Some(&self.name), value)
    }
}

/// A part whose value is taken as true or false.
pub(crate) struct Condition(Site);

impl Condition {
    pub fn of(expr: &Expr) -> Self {
        Condition(Site::of(expr))
    }

    #[inline]
    pub fn holds(&self, value: Value) -> Result<bool, Fault> {
        match value {
            Value::Bool(truth) => Ok(truth),
            Value::Null => Ok(false),
            other => Err(self.0.operand(other).not_a_condition().range(self.0.range.clone())),
        }
    }
}

pub(crate) fn node(expr: &Expr, params: &Params) -> Node {
    match &expr.form {
        Form::Literal(value) => constant(value),
        Form::Field(path) => Node::Field(Accessor::new(path.clone())),
        Form::Params => Node::Config(params.clone().into()),
        Form::Param(name) if params.contains_key(name) => constant(&params[name]),
        _ => Node::Operation(operation(expr, params), expr.operands.iter().map(|it| node(it, params)).collect()),
    }
}

fn constant(value: &Json) -> Node {
    match value {
        Json::Null => Node::Constant(Value::Null),
        Json::Bool(truth) => Node::Constant(Value::Bool(*truth)),
        Json::String(text) => Node::Text(text.as_str().into()),
        Json::Number(digits) => {
            let exact = arithmetic::settle(number::parse_decimal(digits.as_str())).ok();
            let exact = exact.filter(|number| number.to_string() == digits.as_str());
            exact.map_or_else(|| Node::Config(value.clone()), Node::Constant)
        }
        _ => Node::Config(value.clone()),
    }
}

/// Gives a closure the lifetimes of [`Run`].
fn run(closure: impl for<'a> Fn(&'a [Node], &Row<'a>, &'a Arena) -> Outcome<'a> + Send + 'static) -> Box<Run> {
    Box::new(closure)
}

fn operation(expr: &Expr, params: &Params) -> Box<Run> {
    match &expr.form {
        Form::Record => run(|_, row, arena| Ok(row.record.into_value(arena))),
        Form::Param(name) => failing(unknown_param(name, params), expr),
        Form::Member => member(expr),
        Form::List => run(|items, row, arena| bounded(Value::List(all(items, row, arena)?))),
        Form::Map(keys) => {
            let shape = Shape::new(keys.iter().map(String::as_str));
            run(move |values, row, arena| {
                bounded(Record { shape: arena.hold(&shape), values: all(values, row, arena)? }.into_value(arena))
            })
        }
        Form::Interpolation => {
            run(|parts, row, arena| library::joined(all(parts, row, arena)?, arena).map(Value::Text))
        }
        Form::Not => {
            let condition = Condition::of(&expr.operands[0]);
            run(move |operands, row, arena| Ok(Value::Bool(!condition.holds(operands[0].eval(row, arena)?)?)))
        }
        Form::And => short_circuit(expr, false),
        Form::Or => short_circuit(expr, true),
        Form::Coalesce => run(|choices, row, arena| {
            let mut outcomes = choices.iter().map(|choice| choice.eval(row, arena));
            outcomes.find(|outcome| !matches!(outcome, Ok(Value::Null))).unwrap_or(Ok(Value::Null))
        }),
        Form::If => {
            let condition = Condition::of(&expr.operands[0]);
            run(move |parts, row, arena| {
                parts[if condition.holds(parts[0].eval(row, arena)?)? { 1 } else { 2 }].eval(row, arena)
            })
        }
        Form::Binary(operator) => binary(*operator, expr),
        Form::Call { function, .. } => call(function, expr),
        Form::Literal(_) | Form::Field(_) | Form::Params => unreachable!("`node` compiles leaves"),
    }
}

/// Stands for a part that a check would have refused.
fn failing(problem: Diagnostic, expr: &Expr) -> Box<Run> {
    let fault = Fault::new(problem.message).range(expr.range.clone());
    run(move |_, _, _| Err(fault.clone()))
}

#[inline]
fn all<'a>(nodes: &'a [Node], row: &Row<'a>, arena: &'a Arena) -> Result<&'a [Value<'a>], Fault> {
    let values = arena.bump().alloc_slice_fill_copy(nodes.len(), Value::Null);
    for (value, node) in values.iter_mut().zip(nodes) {
        *value = node.eval(row, arena)?;
    }
    Ok(values)
}

/// `&&` stops at the first false operand, `||` at the first true one.
fn short_circuit(expr: &Expr, decisive: bool) -> Box<Run> {
    let conditions: Vec<Condition> = expr.operands.iter().map(Condition::of).collect();
    run(move |operands, row, arena| {
        for (operand, condition) in operands.iter().zip(&conditions) {
            if condition.holds(operand.eval(row, arena)?)? == decisive {
                return Ok(Value::Bool(decisive));
            }
        }
        Ok(Value::Bool(!decisive))
    })
}

fn binary(operator: Operator, expr: &Expr) -> Box<Run> {
    let (sites, range) = ([Site::of(&expr.operands[0]), Site::of(&expr.operands[1])], expr.range.clone());
    // A closure for each operator, so that none has to ask at run time which it is.
    macro_rules! specialised {
        ($($name:ident)*) => {
            match operator {
                $(Operator::$name => run(move |operands, row, arena| {
                    let (left, right) = (operands[0].eval(row, arena)?, operands[1].eval(row, arena)?);
                    Operator::$name.apply(left, right, arena).map_err(|trouble| {
                        operator.explain(trouble, sites[0].operand(left), sites[1].operand(right)).range(range.clone())
                    })
                }),)*
            }
        };
    }
    specialised!(Add Subtract Multiply Divide Remainder Power Equal NotEqual Less LessOrEqual Greater GreaterOrEqual In)
}

fn call(name: &str, expr: &Expr) -> Box<Run> {
    let function = match library::resolve(name, expr.operands.len()) {
        Ok(function) => function,
        Err(problem) => return failing(problem, expr),
    };
    let names: Vec<String> = expr.operands.iter().map(|operand| operand.name.clone()).collect();
    let (patterns, range) = (Patterns::default(), expr.range.clone());
    run(move |arguments, row, arena| {
        let call = |values: &[_]| function.call_named(values, &names, arena, &patterns);
        let outcome = match arguments {
            [only] => call(&[only.eval(row, arena)?]),
            _ => call(all(arguments, row, arena)?),
        };
        outcome.map_err(|fault| fault.range(range.clone()))
    })
}

fn member(expr: &Expr) -> Box<Run> {
    let is_of_record = matches!(expr.operands[0].form, Form::Record);
    let (holder_site, key_site) = (Site::of(&expr.operands[0]), Site::of(&expr.operands[1]));
    run(move |operands, row, arena| {
        let key = operands[1].eval(row, arena)?;
        let found = match (&operands[0], key) {
            // A lookup table in a parameter may be large, so only the member is copied.
            (Node::Config(Json::Object(table)), Value::Text(key)) => {
                table.get(key).map(|value| json::from_config(value, arena))
            }
            (_, Value::Text(key)) if is_of_record && let Some(special) = SpecialKey::named(key) => row.special(special),
            (holder, _) => match (holder.eval(row, arena)?, key, arithmetic::whole(key)) {
                (Value::Record(record), Value::Text(key), _) => record.get(key),
                (Value::List(items), _, Some(index)) => library::member_at(items, index),
                (holder @ (Value::Record(_) | Value::List(_) | Value::Text(_)), key, _) if !key.is_null() => {
                    return Err(no_such_member(holder_site.operand(holder), key_site.operand(key))
                        .range(key_site.range.clone()));
                }
                _ => None,
            },
        };
        Ok(found.unwrap_or(Value::Null))
    })
}

#[cold]
fn no_such_member(holder: Operand, key: Operand) -> Fault {
    Fault::new(format!("{} and {}, which names no part of it", holder.described(), key.described()))
        .error(WRONG_TYPE)
        .resolution("Index a list with a whole number and a record with text. For part of a text, use `sub_string`.")
}
