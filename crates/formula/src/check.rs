//! Finds what is wrong with a formula without running it, and works out what it gives.

use std::ops::Range;

use pipewright_record::{Arena, Certainty, Date, DateTime, Diagnostic, Fault, Fields, Kind, Lookup, Path, Record};
use pipewright_record::{Value, json};
use serde_json::Value as Json;

use crate::library::{self, Function, Patterns};
use crate::syntax::{Expr, Form, spell_field, spell_param, spell_text};
use crate::trouble::Operand;
use crate::{Operator, Params, Trouble};

pub struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    pub result: Fields,
}

pub(crate) struct Checker<'c> {
    fields: &'c Fields,
    params: &'c Params,
    diagnostics: Vec<Diagnostic>,
}

impl<'c> Checker<'c> {
    pub fn new(fields: &'c Fields, params: &'c Params) -> Self {
        Checker { fields, params, diagnostics: Vec::new() }
    }

    pub fn value(mut self, root: &Expr) -> Checked {
        Checked { result: self.expr(root), diagnostics: self.diagnostics }
    }

    pub fn condition(mut self, root: &Expr) -> Checked {
        let result = self.expr(root);
        self.expect_boolean(root, &result);
        Checked { result, diagnostics: self.diagnostics }
    }

    fn expr(&mut self, expr: &Expr) -> Fields {
        let mut operands = Vec::new();
        for operand in &expr.operands {
            operands.push(self.expr(operand));
        }
        self.combine(expr, operands)
    }

    fn combine(&mut self, expr: &Expr, operands: Vec<Fields>) -> Fields {
        match &expr.form {
            Form::Literal(value) => of_config(value),
            Form::Field(path) => self.field(path, expr),
            Form::Record => self.fields.clone(),
            Form::Params => Fields::of_kind(Kind::Record),
            Form::Param(name) => match self.params.get(name) {
                Some(value) => of_config(value),
                None => self.report(unknown_param(name, self.params), &expr.range),
            },
            Form::Member => Fields::of_kind(Kind::Any),
            Form::List => Fields::of_kind(Kind::List),
            Form::Map(keys) => {
                Fields { members: keys.iter().cloned().zip(operands).collect(), ..Fields::table::<&str>([]) }
            }
            Form::Interpolation => Fields::of_kind(Kind::Text),
            Form::Not | Form::And | Form::Or => {
                expr.operands.iter().zip(&operands).for_each(|(operand, gives)| self.expect_boolean(operand, gives));
                Fields::of_kind(Kind::Boolean)
            }
            Form::Coalesce => any_of(&operands),
            Form::If => {
                self.expect_boolean(&expr.operands[0], &operands[0]);
                any_of(&operands[1..])
            }
            Form::Binary(operator) => self.binary(*operator, expr, &operands),
            Form::Call { function, name_range } => match library::resolve(function, operands.len()) {
                Ok(function) => self.call(function, expr, &operands),
                Err(problem) => self.report(problem, name_range),
            },
        }
    }

    /// Notes a problem. Of the value nothing is known, so that no second problem follows from it.
    fn report(&mut self, problem: Diagnostic, range: &Range<usize>) -> Fields {
        self.diagnostics.push(problem.range(range.clone()));
        Fields::of_kind(Kind::Any)
    }

    fn clash(&mut self, fault: Fault, expr: &Expr) -> Fields {
        self.report(fault.into_diagnostic("wrong-type"), &expr.range)
    }

    fn field(&mut self, path: &Path, expr: &Expr) -> Fields {
        match self.fields.lookup(path) {
            Lookup::Found(field) => field,
            Lookup::Unknown => Fields::of_kind(Kind::Any),
            Lookup::Missing(mut problem) => {
                if let Some(near) = problem.suggestion.take() {
                    problem = problem.suggest(spell_field(&Path::parse(&near)));
                }
                self.report(problem, &expr.range)
            }
        }
    }

    fn expect_boolean(&mut self, expr: &Expr, gives: &Fields) {
        if !matches!(gives.sure_kind(), Kind::Boolean | Kind::Null | Kind::Any) {
            self.clash(operand(expr, gives).not_a_condition(), expr);
        }
    }

    /// Tries the operator on a specimen of each kind, so that check and run cannot disagree.
    fn binary(&mut self, operator: Operator, expr: &Expr, gives: &[Fields]) -> Fields {
        let arena = Arena::default();
        let (left, right) = (&expr.operands[0], &expr.operands[1]);
        if matches!(operator, Operator::Equal | Operator::NotEqual) && gives[0].kind == Kind::Text {
            self.offer_quotes(right);
        }
        let tried = specimen(left, gives[0].sure_kind(), &arena).zip(specimen(right, gives[1].sure_kind(), &arena));
        match tried.map(|(one, other)| (operator.apply(one, other, &arena), other)) {
            Some((Ok(value), _)) => Fields::of_kind(value.kind()),
            Some((Err(trouble @ (Trouble::Clash | Trouble::NotIsoDate)), other)) => {
                let members = matches!(right.form, Form::List).then_some(other);
                let right = Operand { value: members, ..operand(right, &gives[1]) };
                self.clash(operator.explain(trouble, operand(left, &gives[0]), right), expr)
            }
            _ if operator.gives_boolean() => Fields::of_kind(Kind::Boolean),
            _ if matches!(operator, Operator::Add | Operator::Subtract) => Fields::of_kind(Kind::Any),
            _ => Fields::of_kind(Kind::Number),
        }
    }

    /// A word that was just found to be no field may be meant as text, as in `status == paid`.
    fn offer_quotes(&mut self, word: &Expr) {
        let is_about_it = |problem: &&mut Diagnostic| problem.range.as_ref() == Some(&word.range);
        let is_bare = matches!(&word.form, Form::Field(path) if path.as_str() == word.name);
        if let Some(problem) = self.diagnostics.last_mut().filter(is_about_it).filter(|_| is_bare) {
            let quotes = format!("Text goes in double quotes: `{}`.", spell_text(&word.name));
            problem.help =
                Some([problem.help.take(), Some(quotes)].into_iter().flatten().collect::<Vec<_>>().join(" "));
        }
    }

    fn call(&mut self, function: &Function, expr: &Expr, gives: &[Fields]) -> Fields {
        for (index, (argument, gives)) in expr.operands.iter().zip(gives).enumerate() {
            let parameter = function.parameter(index);
            if !parameter.accepts(gives.sure_kind()) {
                self.clash(function.refusal(index, operand(argument, gives)), argument);
            } else if let Form::Literal(Json::String(pattern)) = &argument.form
                && parameter.is_pattern()
                && let Err(fault) = Patterns::default().get(pattern)
            {
                self.report(fault.into_diagnostic("bad-pattern"), &argument.range);
            }
        }
        Fields::of_kind(function.gives)
    }
}

pub(crate) fn unknown_param(name: &str, params: &Params) -> Diagnostic {
    let mut problem = Diagnostic::unknown("unknown-parameter", "parameter", name, params.keys().map(String::as_str));
    match problem.suggestion.take() {
        Some(near) => problem.suggest(spell_param(&near)),
        None => problem,
    }
}

fn operand<'e>(expr: &'e Expr, gives: &Fields) -> Operand<'e> {
    Operand { name: Some(&expr.name), kind: gives.kind, value: None }
}

fn of_config(value: &Json) -> Fields {
    Fields::of_kind(json::from_config(value, &Arena::default()).kind())
}

fn any_of(choices: &[Fields]) -> Fields {
    let mut merged = Fields::new(Kind::Null, Certainty::Fixed);
    choices.iter().for_each(|choice| merged.merge(choice));
    merged
}

/// The value of a literal, or else a value of the kind that gives no trouble of its own.
fn specimen<'a>(expr: &Expr, kind: Kind, arena: &'a Arena) -> Option<Value<'a>> {
    let literal = |expr: &Expr| match &expr.form {
        Form::Literal(value) => Some(json::from_config(value, arena)),
        _ => None,
    };
    let kind = if matches!(expr.form, Form::List) { Kind::List } else { kind };
    let day = Date::constant(2000, 1, 1);
    literal(expr).or_else(|| {
        Some(match kind {
            Kind::Any | Kind::Null => return None,
            Kind::Boolean => Value::Bool(true),
            Kind::Number => Value::Int(1),
            Kind::Text => Value::Text("2000-01-01"),
            Kind::Date => Value::Date(day),
            Kind::Datetime => Value::DateTime(DateTime { local: day.into(), offset_minutes: None }),
            Kind::List => Value::List(arena.values(&expr.operands.iter().map(literal).collect::<Option<Vec<_>>>()?)),
            Kind::Record => Record::empty().into_value(arena),
        })
    })
}
