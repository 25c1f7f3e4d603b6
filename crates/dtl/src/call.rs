//! One call as a function sees it. Arguments are evaluated when they are asked for.

use std::ops::Deref;

use pipewright_formula::{arithmetic, library};
use pipewright_record::{Fault, Value};

use crate::expression::Expression;
use crate::machine::{Machine, Outcome, Scope, Stop};
use crate::typed::{self, first};

pub(crate) struct Call<'a, 's> {
    pub scope: Scope<'a, 's>,
    /// One for each parameter, unless a parameter repeats.
    pub arguments: &'a [Expression],
}

impl<'a, 's> Deref for Call<'a, 's> {
    type Target = Machine<'a, 's>;

    fn deref(&self) -> &Machine<'a, 's> {
        self.scope.machine
    }
}

impl<'a> Call<'a, '_> {
    pub fn has(&self, index: usize) -> bool {
        !matches!(self.arguments.get(index), None | Some(Expression::Absent))
    }

    pub fn value(&self, index: usize) -> Outcome<'a> {
        self.arguments.get(index).map_or(Ok(Value::Null), |argument| self.scope.evaluate(argument))
    }

    /// For a function that looks all the way into its argument.
    pub fn weighed(&self, index: usize) -> Outcome<'a> {
        Ok(self.weigh(self.value(index)?)?)
    }

    pub fn all(&self) -> Result<Vec<Value<'a>>, Stop> {
        (0..self.arguments.len()).map(|index| self.value(index)).collect()
    }

    /// For a function that goes through its argument.
    pub fn items(&self, index: usize) -> Result<&'a [Value<'a>], Stop> {
        let items = self.members(self.value(index)?);
        self.spend(items.len())?;
        Ok(items)
    }

    pub fn first(&self, index: usize) -> Outcome<'a> {
        self.value(index).map(first)
    }

    pub fn holds(&self, index: usize) -> Result<bool, Stop> {
        self.value(index).map(typed::is_true)
    }

    pub fn text(&self, index: usize) -> Result<Option<&'a str>, Stop> {
        let text = typed::string(self.first(index)?);
        self.spend_bytes(text.map_or(0, str::len))?;
        Ok(text)
    }

    /// The strings among the argument's values.
    pub fn texts(&self, index: usize) -> Result<Vec<&'a str>, Stop> {
        let texts: Vec<&str> = self.items(index)?.iter().copied().filter_map(typed::string).collect();
        self.spend_bytes(texts.iter().map(|text| text.len()).sum())?;
        Ok(texts)
    }

    pub fn integer(&self, index: usize) -> Result<Option<i64>, Stop> {
        Ok(typed::number(self.first(index)?).and_then(arithmetic::whole))
    }

    /// The argument with `_` standing for an item; the item itself if the argument was left out.
    pub fn with(&self, index: usize, item: Value<'a>) -> Outcome<'a> {
        if self.has(index) { Scope { item, ..self.scope }.evaluate(&self.arguments[index]) } else { Ok(item) }
    }

    /// Changes a single value, or each of a list. Where `change` gives nothing, the value is null or leaves the list.
    pub fn each(&self, index: usize, change: impl FnMut(Value<'a>) -> Result<Option<Value<'a>>, Stop>) -> Outcome<'a> {
        self.each_of(self.value(index)?, change)
    }

    pub fn each_of(
        &self,
        values: Value<'a>,
        mut change: impl FnMut(Value<'a>) -> Result<Option<Value<'a>>, Stop>,
    ) -> Outcome<'a> {
        let mut change = |item: Value<'a>| {
            self.spend(1)?;
            self.spend_bytes(if let Value::Text(text) | Value::Digits(text) = item { text.len() } else { 0 })?;
            if item.is_null() { Ok(None) } else { change(item) }
        };
        let Value::List(items) = values else { return Ok(change(values)?.unwrap_or(Value::Null)) };
        let changed: Vec<_> = items.iter().filter_map(|item| change(*item).transpose()).collect::<Result<_, _>>()?;
        Ok(Value::List(self.arena.values(&changed)))
    }

    pub fn each_string(&self, index: usize, mut change: impl FnMut(&'a str) -> Outcome<'a>) -> Outcome<'a> {
        self.each(index, |value| typed::string(value).map(&mut change).transpose())
    }

    /// A function of the library that formulas use.
    pub fn shared(&self, name: &str, arguments: &[Value<'a>]) -> Result<Value<'a>, Fault> {
        let function = library::find(name).ok_or_else(|| Fault::new(format!("there is no function `{name}`")))?;
        match function.call(arguments, self.arena, &self.patterns)? {
            Value::Text(text) => self.spend_bytes(text.len()).map(|()| self.string(text)),
            other => Ok(other),
        }
    }
}
