//! One call, as the function sees it. The kinds of its arguments have been checked.

use std::fmt::Display;

use bumpalo::collections::CollectIn;
use pipewright_record::{Arena, Decimal, Fault, Value};

use super::Patterns;
use crate::compare::{self, Moment};
use crate::limits::{self, MOST_TEXT_BYTES, MOST_VALUES};
use crate::trouble::Operand;
use crate::{Trouble, arithmetic};

pub(super) type Outcome<'a> = Result<Value<'a>, Fault>;

pub(super) struct Call<'a, 'c> {
    pub function: &'static str,
    pub arguments: &'c [Value<'a>],
    pub names: &'c [String],
    pub arena: &'a Arena,
    pub patterns: &'c Patterns,
}

impl<'a> Call<'a, '_> {
    /// Null for an optional argument that was left out.
    #[inline]
    pub fn value(&self, index: usize) -> Value<'a> {
        self.arguments.get(index).copied().unwrap_or(Value::Null)
    }

    #[inline]
    pub fn text(&self, index: usize) -> &'a str {
        self.text_or(index, "")
    }

    #[inline]
    pub fn text_or(&self, index: usize, default: &'a str) -> &'a str {
        if let Value::Text(text) = self.value(index) { text } else { default }
    }

    pub fn list(&self, index: usize) -> &'a [Value<'a>] {
        if let Value::List(items) = self.value(index) { items } else { &[] }
    }

    pub fn decimal(&self, index: usize) -> Result<Decimal, Fault> {
        arithmetic::decimal(self.value(index)).map_err(|_| self.refuse(index, "it has more than 28 digits"))
    }

    pub fn whole(&self, index: usize) -> Result<i64, Fault> {
        arithmetic::whole(self.value(index)).ok_or_else(|| self.refuse(index, "it is not a whole number that fits"))
    }

    pub fn whole_or(&self, index: usize, default: i64) -> Result<i64, Fault> {
        if self.value(index).is_null() { Ok(default) } else { self.whole(index) }
    }

    /// A length or a number of times. One that is left out has no end.
    pub fn count(&self, index: usize) -> Result<usize, Fault> {
        self.whole_or(index, i64::MAX)?.try_into().map_err(|_| self.refuse(index, "it is negative"))
    }

    pub fn moment(&self, index: usize) -> Result<Moment, Fault> {
        compare::moment(self.value(index)).map_err(|_| {
            self.refuse(index, "it is not a date such as 2026-03-31")
                .resolution("Say how it is written, as in `to_date(…, \"%d/%m/%Y\")`.")
        })
    }

    /// The arguments with lists opened and nulls left out, as a spreadsheet takes a range.
    pub fn spread(&self) -> impl Iterator<Item = Value<'a>> {
        self.arguments.iter().flat_map(super::lists::members).copied().filter(|value| !value.is_null())
    }

    pub fn new_text(&self, text: impl Display) -> Outcome<'a> {
        let text = bumpalo::format!(in self.arena.bump(), "{}", text).into_bump_str();
        self.expect_size(text.len()).map(|()| Value::Text(text))
    }

    pub fn new_list(&self, items: impl Iterator<Item = Value<'a>>) -> Outcome<'a> {
        let items: bumpalo::collections::Vec<_> = items.take(MOST_VALUES + 1).collect_in(self.arena.bump());
        if items.len() > MOST_VALUES {
            return Err(limits::too_many());
        }
        limits::room_in_batch(size_of_val(&items[..]), self.arena).map_err(|_| limits::batch_full())?;
        Ok(Value::List(items.into_bump_slice()))
    }

    /// An empty text in the arena, to hold a result of about this size.
    pub fn builder(&self, bytes: usize) -> Result<bumpalo::collections::String<'a>, Fault> {
        self.expect_size(bytes)?;
        Ok(bumpalo::collections::String::with_capacity_in(bytes, self.arena.bump()))
    }

    pub fn expect_size(&self, bytes: usize) -> Result<(), Fault> {
        if bytes <= MOST_TEXT_BYTES {
            return limits::room_in_batch(bytes, self.arena).map_err(|_| limits::batch_full());
        }
        let reason = format!("the result of `{}` is over the limit of {} MB", self.function, MOST_TEXT_BYTES >> 20);
        Err(Fault::new(reason).error("Text too long").resolution("Check the lengths and counts that it is given."))
    }

    pub fn operand(&self, index: usize) -> Operand<'_> {
        Operand::of(self.names.get(index).map(String::as_str), self.value(index))
    }

    #[cold]
    pub fn refuse(&self, index: usize, why: impl Display) -> Fault {
        Fault::new(format!("{}, which `{}` cannot use: {why}", self.operand(index).described(), self.function))
            .error("Bad value")
            .resolution("Correct the value, or test for it first with `if`.")
    }

    /// Explains trouble between two values, naming those that are arguments.
    #[cold]
    pub fn trouble(&self, trouble: Trouble, done: &str, left: Value<'a>, right: Value<'a>) -> Fault {
        let operand = |value| match self.arguments.iter().position(|argument| *argument == value) {
            Some(index) => self.operand(index),
            None => Operand::of(None, value),
        };
        trouble.explain(done, operand(left), operand(right))
    }
}
