//! What a function declares, and the checks that its arguments pass before it runs.

use std::ops::RangeInclusive;

use pipewright_record::{Arena, Fault, Kind, Value};

use super::Patterns;
use super::call::{Call, Outcome};
use crate::trouble::{Operand, WRONG_TYPE};

type Run = for<'a, 'c> fn(&Call<'a, 'c>) -> Outcome<'a>;

pub struct Function {
    pub name: &'static str,
    pub(crate) gives: Kind,
    pub(super) summary: &'static str,
    pub(super) example: &'static str,
    pub(super) result: &'static str,
    parameters: &'static [Parameter],
    run: Run,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    name: &'static str,
    takes: Takes,
    presence: Presence,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// Even null. For any other parameter, null makes the result null.
    Anything,
    Only(Kind),
    /// A date, a datetime or ISO 8601 text.
    Moment,
    Pattern,
    TextOrList,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Required,
    Optional,
    Repeated,
}

/// The ways to declare a parameter.
pub(super) mod parameters {
    use super::{Kind, Parameter, Presence, Takes};

    const fn required(name: &'static str, takes: Takes) -> Parameter {
        Parameter { name, takes, presence: Presence::Required }
    }

    pub const TEXT: Parameter = text("text");
    pub const NUMBER: Parameter = number("number");
    pub const DATE: Parameter = moment("date");
    pub const VALUE: Parameter = any("value");
    pub const LIST: Parameter = required("list", Takes::Only(Kind::List));
    pub const RECORD: Parameter = required("record", Takes::Only(Kind::Record));
    pub const PATTERN: Parameter = required("pattern", Takes::Pattern);
    pub const TEXT_OR_LIST: Parameter = required("text_or_list", Takes::TextOrList);
    pub const VALUES: Parameter = Parameter { presence: Presence::Repeated, ..any("values") };

    pub const fn any(name: &'static str) -> Parameter {
        required(name, Takes::Anything)
    }

    pub const fn text(name: &'static str) -> Parameter {
        required(name, Takes::Only(Kind::Text))
    }

    pub const fn number(name: &'static str) -> Parameter {
        required(name, Takes::Only(Kind::Number))
    }

    pub const fn moment(name: &'static str) -> Parameter {
        required(name, Takes::Moment)
    }

    pub const fn optional(parameter: Parameter) -> Parameter {
        Parameter { presence: Presence::Optional, ..parameter }
    }
}

impl Parameter {
    #[inline]
    pub fn accepts(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Any | Kind::Null)
            || match self.takes {
                Takes::Anything => true,
                Takes::Only(only) => kind == only,
                Takes::Moment => matches!(kind, Kind::Date | Kind::Datetime | Kind::Text),
                Takes::Pattern => kind == Kind::Text,
                Takes::TextOrList => matches!(kind, Kind::Text | Kind::List),
            }
    }

    pub fn is_pattern(&self) -> bool {
        self.takes == Takes::Pattern
    }
}

impl Function {
    pub(super) const fn new(name: &'static str, parameters: &'static [Parameter], gives: Kind, run: Run) -> Self {
        Function { name, parameters, gives, run, summary: "", example: "", result: "" }
    }

    pub(super) const fn help(self, summary: &'static str, example: &'static str, result: &'static str) -> Self {
        Function { summary, example, result, ..self }
    }

    /// How many arguments it takes.
    pub fn counts(&self) -> RangeInclusive<usize> {
        let least = self.parameters.iter().filter(|parameter| parameter.presence != Presence::Optional).count();
        let repeats = self.parameters.iter().any(|parameter| parameter.presence == Presence::Repeated);
        least..=if repeats { usize::MAX } else { self.parameters.len() }
    }

    /// Whether two calls may differ though their arguments do not. Only the clock and chance take none.
    pub fn varies(&self) -> bool {
        self.parameters.is_empty()
    }

    pub fn call<'a>(&self, arguments: &[Value<'a>], arena: &'a Arena, patterns: &Patterns) -> Outcome<'a> {
        self.expect_count(arguments.len())?;
        self.call_named(arguments, &[], arena, patterns)
    }

    /// For a call whose count of arguments has been checked. Faults name the arguments by `names`.
    #[inline(always)]
    pub(crate) fn call_named<'a>(
        &self,
        arguments: &[Value<'a>],
        names: &[String],
        arena: &'a Arena,
        patterns: &Patterns,
    ) -> Outcome<'a> {
        let call = Call { function: self.name, arguments, names, arena, patterns };
        for (index, (argument, parameter)) in arguments.iter().zip(self.parameters).enumerate() {
            if argument.is_null() && parameter.takes != Takes::Anything {
                return Ok(Value::Null);
            }
            if !parameter.accepts(argument.kind()) {
                return Err(self.refusal(index, call.operand(index)));
            }
        }
        (self.run)(&call)
    }

    pub(crate) fn parameter(&self, index: usize) -> &Parameter {
        &self.parameters[index.min(self.parameters.len() - 1)]
    }

    #[cold]
    pub(crate) fn refusal(&self, index: usize, given: Operand) -> Fault {
        let (wanted, described) = match self.parameter(index).takes {
            Takes::Only(kind) => (kind, kind.described()),
            Takes::Moment => (Kind::Date, "a date"),
            Takes::TextOrList => (Kind::Text, "text or a list"),
            Takes::Pattern | Takes::Anything => (Kind::Text, "text"),
        };
        Fault::new(format!("{}, but `{}` needs {described} there", given.described(), self.name))
            .error(WRONG_TYPE)
            .resolution(given.conversion(wanted).unwrap_or_else(|| self.usage()))
    }

    pub(super) fn expect_count(&self, count: usize) -> Result<(), Fault> {
        let counts = self.counts();
        let wanted = match (*counts.start(), *counts.end()) {
            _ if counts.contains(&count) => return Ok(()),
            (1, 1) => "1 argument".into(),
            (least, usize::MAX) => format!("{least} or more arguments"),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(Fault::new(format!("`{}` takes {wanted}, not {count}", self.name)).resolution(self.usage()))
    }

    fn usage(&self) -> String {
        format!("Write `{}`, as in `{}`.", self.signature(), self.example)
    }

    pub(super) fn signature(&self) -> String {
        let spelt = self.parameters.iter().map(|parameter| match parameter.presence {
            Presence::Required => parameter.name.into(),
            Presence::Optional => format!("{}?", parameter.name),
            Presence::Repeated => format!("{}…", parameter.name),
        });
        format!("{}({})", self.name, spelt.collect::<Vec<String>>().join(", "))
    }
}
