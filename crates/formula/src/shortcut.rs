//! Most conditions hold a field against a constant. Those are tested here without calls, values or faults.

use pipewright_record::{Accessor, Row, Value};

use crate::compile::{self, Node};
use crate::syntax::{Expr, Form};
use crate::{Operator, Params, compare};

pub(crate) enum Shortcut {
    IsNull(Accessor),
    IsOneOf(Accessor, Vec<Box<str>>),
    IsNot(Accessor, Box<str>),
    StartsWith(Accessor, Box<str>),
    Contains(Accessor, Box<str>),
    /// Whether it holds when the field is less than the number, equal to it, and greater.
    Order(Accessor, Value<'static>, [bool; 3]),
    Not(Box<Shortcut>),
    /// The operands of `&&` or `||`, and the answer that settles it.
    Series(Vec<Shortcut>, bool),
}

impl Shortcut {
    pub fn of(expr: &Expr, params: &Params) -> Option<Shortcut> {
        let all = || expr.operands.iter().map(|operand| Shortcut::of(operand, params)).collect::<Option<Vec<_>>>();
        match (&expr.form, &expr.operands[..]) {
            (Form::Not, [operand]) => Some(Shortcut::Not(Box::new(Shortcut::of(operand, params)?))),
            (Form::And, _) => Some(Shortcut::Series(all()?, false)),
            (Form::Or, _) => Some(Shortcut::Series(all()?, true)),
            (form, [Expr { form: Form::Field(path), .. }, constant]) => {
                Shortcut::against(form, Accessor::new(path.clone()), constant, params)
            }
            _ => None,
        }
    }

    fn against(form: &Form, field: Accessor, constant: &Expr, params: &Params) -> Option<Shortcut> {
        use Operator::{Equal, Greater, GreaterOrEqual, In, Less, LessOrEqual, NotEqual};
        let text = |expr: &Expr| if let Node::Text(text) = compile::node(expr, params) { Some(text) } else { None };
        Some(match (form, compile::node(constant, params)) {
            (Form::Binary(NotEqual), Node::Text(text)) => Shortcut::IsNot(field, text),
            (Form::Binary(NotEqual), _) => {
                Shortcut::Not(Box::new(Shortcut::against(&Form::Binary(Equal), field, constant, params)?))
            }
            (Form::Binary(Equal), Node::Constant(Value::Null)) => Shortcut::IsNull(field),
            (Form::Binary(Equal), Node::Text(text)) => Shortcut::IsOneOf(field, vec![text]),
            (Form::Binary(In), _) if matches!(constant.form, Form::List) => {
                Shortcut::IsOneOf(field, constant.operands.iter().map(text).collect::<Option<_>>()?)
            }
            (Form::Binary(test @ (Equal | Less | LessOrEqual | Greater | GreaterOrEqual)), Node::Constant(number)) => {
                let ways = [
                    [Less, LessOrEqual, Less],
                    [Equal, LessOrEqual, GreaterOrEqual],
                    [Greater, GreaterOrEqual, Greater],
                ];
                Shortcut::Order(field, number, ways.map(|way| way.contains(test)))
            }
            (Form::Call { function, .. }, Node::Text(text)) if function == "starts_with" => {
                Shortcut::StartsWith(field, text)
            }
            (Form::Call { function, .. }, Node::Text(text)) if function == "contains" => {
                Shortcut::Contains(field, text)
            }
            _ => return None,
        })
    }

    /// `None` where the field is of another kind, which is for the whole formula to handle or explain.
    #[inline(always)]
    pub fn holds(&self, row: &Row) -> Option<bool> {
        match self {
            Shortcut::IsNull(field) => Some(field.read(row).is_none_or(|value| value.is_null())),
            Shortcut::IsOneOf(field, texts) => of_text(field, row, |own| texts.iter().any(|text| is_same(own, text))),
            Shortcut::StartsWith(field, start) => {
                of_text(field, row, |own| own.get(..start.len()).is_some_and(|own| is_same(own, start)))
            }
            Shortcut::Contains(field, part) => of_text(field, row, |own| match part.as_bytes() {
                [only] => own.as_bytes().contains(only),
                _ => own.contains(&**part),
            }),
            Shortcut::Order(field, number, answers) => {
                let order = compare::order(field.read_or_null(row), *number).ok()?;
                Some(order.is_some_and(|order| answers[(order as isize + 1) as usize]))
            }
            Shortcut::IsNot(field, text) => of_text(field, row, |own| is_same(own, text)).map(|is_equal| !is_equal),
            Shortcut::Not(_) | Shortcut::Series(..) => self.combined(row),
        }
    }

    fn combined(&self, row: &Row) -> Option<bool> {
        match self {
            Shortcut::Series(operands, decisive) => {
                for operand in operands {
                    if operand.holds(row)? == *decisive {
                        return Some(*decisive);
                    }
                }
                Some(!decisive)
            }
            Shortcut::Not(operand) => operand.holds(row).map(|truth| !truth),
            _ => None,
        }
    }
}

#[inline(always)]
fn of_text(field: &Accessor, row: &Row, test: impl FnOnce(&str) -> bool) -> Option<bool> {
    match field.read(row) {
        Some(Value::Text(text)) => Some(test(text)),
        None | Some(Value::Null) => Some(false),
        _ => None,
    }
}

/// For short texts, a loop is faster than a call to `memcmp`.
#[inline(always)]
fn is_same(one: &str, other: &str) -> bool {
    one.len() == other.len() && one.bytes().zip(other.bytes()).all(|(own, theirs)| own == theirs)
}
