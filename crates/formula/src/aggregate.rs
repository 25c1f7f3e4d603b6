//! A formula over a group of records, such as `round(mean(price), 2)`.
//!
//! Each aggregate is cut out of the tree and leaves a field in its place. So what is inside it and what is around it
//! are both ordinary formulas.

use std::ops::Range;

use pipewright_record::{Diagnostic, Fault, Fields, Kind, Path, Value};

use crate::arithmetic::{self, Short};
use crate::syntax::{self, Expr, Form};
use crate::trouble::{Operand, WRONG_TYPE};
use crate::{Checked, Formula, Params, Trouble};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reducer {
    Count,
    CountIf,
    CountDistinct,
    Sum,
    Mean,
    Min,
    Max,
    First,
    Last,
    List,
}

const NAMES: [(&str, Reducer); 13] = [
    ("count", Reducer::Count),
    ("count_if", Reducer::CountIf),
    ("count_distinct", Reducer::CountDistinct),
    ("distinct_count", Reducer::CountDistinct),
    ("sum", Reducer::Sum),
    ("mean", Reducer::Mean),
    ("average", Reducer::Mean),
    ("avg", Reducer::Mean),
    ("min", Reducer::Min),
    ("max", Reducer::Max),
    ("first", Reducer::First),
    ("last", Reducer::Last),
    ("list", Reducer::List),
];

/// One call that makes a value of all the records in a group.
#[derive(Clone)]
pub struct Aggregate {
    pub reducer: Reducer,
    /// Worked out for each record.
    pub argument: Formula,
    pub range: Range<usize>,
    /// The argument as it was written.
    pub name: String,
}

impl Aggregate {
    /// The formula around the aggregates, and those. It reads each from [`Aggregate::field`], counting from `first`.
    pub fn parse_all(text: &str, first: usize) -> Result<(Formula, Vec<Aggregate>), Diagnostic> {
        let (mut root, mut found) = (syntax::parse(text)?, Vec::new());
        cut(&mut root, first, &mut found)?;
        Ok((Formula::of(root), found))
    }

    /// A name that no user would give to a field.
    pub fn field(number: usize) -> String {
        format!("\0{number}")
    }

    /// Every problem with the argument, and what the aggregate gives.
    pub fn check(&self, fields: &Fields, params: &Params) -> Checked {
        let Checked { mut diagnostics, result } = self.argument.check(fields, params);
        if let Err(fault) = self.expect(Operand { name: Some(&self.name), kind: result.sure_kind(), value: None }) {
            diagnostics.push(fault.into_diagnostic("wrong-type"));
        }
        let result = match self.reducer {
            Reducer::Min | Reducer::Max | Reducer::First | Reducer::Last => Fields { lineage: 0, ..result },
            Reducer::List => Fields { kind: Kind::List, lineage: 0, ..result },
            _ => Fields::of_kind(Kind::Number),
        };
        Checked { diagnostics, result }
    }

    /// One record's value as the reducer takes it: null where it counts for nothing, and digits read for a sum.
    #[inline]
    pub fn admit<'a>(&self, value: Value<'a>) -> Result<Value<'a>, Fault> {
        match (self.reducer, value) {
            (Reducer::Sum | Reducer::Mean, Value::Digits(_)) => match Short::of(value).and_then(Short::settled) {
                Some(short) => Ok(short),
                None => arithmetic::decimal(value).map(Value::Decimal).map_err(|_| self.too_long()),
            },
            (Reducer::CountIf, Value::Bool(false)) => Ok(Value::Null),
            _ => self.expect(Operand::of(Some(&self.name), value)).map(|()| value),
        }
    }

    #[inline]
    fn expect(&self, given: Operand) -> Result<(), Fault> {
        match (self.reducer, given.kind) {
            (_, Kind::Null | Kind::Any) | (Reducer::Sum | Reducer::Mean, Kind::Number) => Ok(()),
            (Reducer::CountIf, Kind::Boolean) => Ok(()),
            (Reducer::CountIf, _) => Err(given.not_a_condition().range(self.range.clone())),
            (Reducer::Sum | Reducer::Mean, _) => Err(self.refusal(given, "only numbers can be added up")),
            (Reducer::Min | Reducer::Max, Kind::List | Kind::Record) => {
                Err(self.refusal(given, "such values have no order"))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn refusal(&self, given: Operand, why: &str) -> Fault {
        let mut fault = Fault::new(format!("{}, and {why}", given.described())).error(WRONG_TYPE);
        fault.resolution = match given.kind {
            Kind::List => Some("Make one value of each list first, as in `sum(sum(amounts))`.".into()),
            _ => given.conversion(Kind::Number),
        };
        fault.range(self.range.clone())
    }

    /// The fault for a group whose values give no result.
    #[cold]
    pub fn explain(&self, trouble: Trouble) -> Fault {
        match trouble {
            Trouble::TooManyDigits => self.too_long(),
            _ => Fault::new(format!("`{}` has values of different types, so they cannot be compared", self.name))
                .error(WRONG_TYPE)
                .resolution("Convert them to one type with `to_number`, `to_text` or `to_date`.")
                .range(self.range.clone()),
        }
    }

    fn too_long(&self) -> Fault {
        Fault::new(format!("arithmetic is exact to 28 digits, and adding up `{}` needs more", self.name))
            .error("Number too long")
            .resolution("Keep long identifiers as text, or scale the numbers down.")
            .range(self.range.clone())
    }
}

fn cut(expr: &mut Expr, first: usize, found: &mut Vec<Aggregate>) -> Result<(), Diagnostic> {
    // With more arguments, or over `list(…)`, a name such as `max` is the library's function.
    let function = match &expr.form {
        Form::Call { function, .. } if expr.operands.len() < 2 && !expr.operands.iter().any(has_list) => function,
        _ => "",
    };
    let is_median = function == "median";
    let named = NAMES.iter().find(|(name, _)| *name == function).map(|(_, reducer)| *reducer);
    let Some(reducer) = named.or(is_median.then_some(Reducer::List)) else {
        return expr.operands.iter_mut().try_for_each(|operand| cut(operand, first, found));
    };
    let leaf = |form| Expr { form, operands: Vec::new(), range: expr.range.clone(), name: expr.name.clone() };
    let field = leaf(Form::Field(Path::key(&Aggregate::field(first + found.len()))));
    let argument = match expr.operands.pop() {
        Some(argument) => argument,
        None if reducer == Reducer::Count => leaf(Form::Literal(true.into())),
        None => {
            let problem = Diagnostic::error("argument-count", format!("`{function}` takes 1 argument, not 0"));
            return Err(problem.help(format!("Name a field, as in `{function}(qty)`.")).range(expr.range.clone()));
        }
    };
    let (name, range) = (argument.name.clone(), expr.range.clone());
    found.push(Aggregate { reducer, argument: Formula::of(argument), range, name });
    if is_median {
        expr.operands.push(field);
    } else {
        *expr = field;
    }
    Ok(())
}

fn has_list(expr: &Expr) -> bool {
    matches!(&expr.form, Form::Call { function, .. } if function == "list") || expr.operands.iter().any(has_list)
}
