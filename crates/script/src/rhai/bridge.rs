//! Lends values to Rhai and takes results back, with the order of fields that Rhai's maps forget.

use std::fmt;

use pipewright_record::{Arena, Date, DateTime, Decimal, Record, Segment, Shape, Value};
use rhai::{Dynamic, Map};

use super::survey::Survey;
use crate::Limits;
use crate::output::{Allowance, Refusal, is_lent_key};

/// A moved record is looked for among this many of the shapes that were lent.
const MOST_SHAPES: usize = 256;

/// A value for which Rhai has no type. Operators and library functions see it for what it is.
#[derive(Clone)]
pub(super) enum Exact {
    Digits(String),
    Date(Date),
    DateTime(DateTime),
}

impl fmt::Display for Exact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exact::Digits(digits) => digits.fmt(formatter),
            Exact::Date(date) => date.fmt(formatter),
            Exact::DateTime(moment) => moment.fmt(formatter),
        }
    }
}

pub(super) fn lend(value: Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(truth) => truth.into(),
        Value::Int(int) => int.into(),
        Value::Decimal(decimal) => decimal.into(),
        Value::Digits(digits) => match Decimal::from_str_exact(digits) {
            Ok(decimal) if !(digits.contains(['e', 'E']) || (decimal.is_zero() && digits.starts_with('-'))) => {
                decimal.into()
            }
            _ => Dynamic::from(Exact::Digits(digits.into())),
        },
        Value::Text(text) => text.into(),
        Value::Date(date) => Dynamic::from(Exact::Date(date)),
        Value::DateTime(moment) => Dynamic::from(Exact::DateTime(moment)),
        Value::List(items) => Dynamic::from_array(items.iter().copied().map(lend).collect()),
        Value::Record(record) => lend_record(*record).into(),
    }
}

pub(super) fn lend_record(record: Record) -> Map {
    record.entries().map(|(key, value)| (key.into(), lend(value))).collect()
}

/// Takes back one result.
pub(super) struct Bridge<'a, 's> {
    arena: &'a Arena,
    /// What decides the order of fields: the script, and the record that it was lent.
    order: Option<(&'s Survey, Value<'a>)>,
    /// One lent record of each shape, gathered when first needed.
    lent: Vec<Record<'a>>,
    allowance: Allowance,
    depth: usize,
}

impl<'a, 's> Bridge<'a, 's> {
    pub fn new(arena: &'a Arena, order: Option<(&'s Survey, Value<'a>)>, limits: Limits) -> Self {
        Bridge { arena, order, lent: Vec::new(), allowance: Allowance::new(limits), depth: 0 }
    }

    /// `original` is what stood in the same place in the record that was lent.
    pub fn take_back(&mut self, dynamic: &Dynamic, original: Value<'a>) -> Result<Value<'a>, Refusal> {
        Ok(if let Ok(int) = dynamic.as_int() {
            Value::Int(int)
        } else if let Ok(text) = dynamic.as_immutable_string_ref() {
            self.allowance.spend(text.len())?;
            if original == Value::Text(&text) { original } else { Value::Text(self.arena.text(&text)) }
        } else if let Ok(decimal) = dynamic.as_decimal() {
            Value::Decimal(decimal)
        } else if dynamic.is_unit() {
            Value::Null
        } else if let Ok(truth) = dynamic.as_bool() {
            Value::Bool(truth)
        } else if let Ok(map) = dynamic.as_map_ref() {
            self.inside(map.len(), |bridge| bridge.take_back_record(&map, original))?
        } else if let Ok(items) = dynamic.as_array_ref() {
            self.inside(items.len(), |bridge| bridge.take_back_list(&items, original))?
        } else if let Ok(letter) = dynamic.as_char() {
            Value::Text(self.arena.text(letter.encode_utf8(&mut [0; 4])))
        } else {
            match dynamic.read_lock::<Exact>().as_deref() {
                Some(Exact::Digits(digits)) => Value::Digits(self.arena.text(digits)),
                Some(Exact::Date(date)) => Value::Date(*date),
                Some(Exact::DateTime(moment)) => Value::DateTime(*moment),
                None if dynamic.is_fnptr() => return Err(Refusal::new("is a function")),
                None => return Err(Refusal::new("is not data")),
            }
        })
    }

    fn inside(
        &mut self,
        members: usize,
        take_back: impl FnOnce(&mut Self) -> Result<Value<'a>, Refusal>,
    ) -> Result<Value<'a>, Refusal> {
        self.allowance.enter(members, self.depth)?;
        self.depth += 1;
        let value = take_back(self);
        self.depth -= 1;
        value
    }

    fn take_back_list(&mut self, items: &[Dynamic], original: Value<'a>) -> Result<Value<'a>, Refusal> {
        let values = self.arena.bump().alloc_slice_fill_copy(items.len(), Value::Null);
        for (index, item) in items.iter().enumerate() {
            let original = match original {
                Value::List(members) => members.get(index).or(members.first()).copied().unwrap_or(Value::Null),
                one => one,
            };
            values[index] = self.take_back(item, original).map_err(|refusal| refusal.within(Segment::Index(index)))?;
        }
        Ok(Value::List(values))
    }

    fn take_back_record(&mut self, map: &Map, original: Value<'a>) -> Result<Value<'a>, Refusal> {
        let in_place = if let Value::Record(record) = original { *record } else { Record::empty() };
        let mut entries: Vec<Entry> = (map.iter().filter(|(key, _)| !is_lent_key(key, in_place.shape)))
            .map(|(key, value)| Entry { key, value, slot: in_place.shape.slot(key) })
            .collect();
        let original = self.put_in_order(&mut entries, in_place);
        let values = self.arena.bump().alloc_slice_fill_copy(entries.len(), Value::Null);
        for (value, entry) in values.iter_mut().zip(&entries) {
            *value = (self.take_back(entry.value, entry.slot.map_or(Value::Null, |slot| original.values[slot])))
                .map_err(|refusal| refusal.within(Segment::Key(entry.key.into())))?;
        }
        Ok(Record { shape: self.arena.shape(entries.iter().map(|entry| entry.key)), values }.into_value(self.arena))
    }

    /// Gives the lent record that the entries come from, to which their slots then refer.
    fn put_in_order(&mut self, entries: &mut [Entry], in_place: Record<'a>) -> Record<'a> {
        let Some((survey, root)) = self.order else { return in_place };
        let kept = entries.iter().filter(|entry| entry.slot.is_some()).count();
        let is_whole = kept > 0 && kept == in_place.values.len();
        let moved = if is_whole { None } else { self.moved(entries, root) };
        if let Some(moved) = moved {
            entries.iter_mut().for_each(|entry| entry.slot = moved.shape.slot(entry.key));
        }
        let is_literal = |entry: &Entry| survey.written(entry.key).is_some_and(|key| key.is_in_literal);
        let is_new = !is_whole && moved.is_none() && entries.iter().all(is_literal);
        entries.sort_by_cached_key(|entry| match entry.slot {
            Some(slot) if !is_new => (0, slot),
            _ => (1, survey.written(entry.key).map_or(usize::MAX, |key| key.place)),
        });
        moved.unwrap_or(in_place)
    }

    /// A lent record with just these keys.
    fn moved(&mut self, entries: &[Entry], root: Value<'a>) -> Option<Record<'a>> {
        if self.lent.is_empty() {
            gather(root, &mut self.lent);
        }
        let has_keys = |shape: &Shape| entries.iter().all(|entry| shape.slot(entry.key).is_some());
        self.lent.iter().copied().find(|record| record.shape.len() == entries.len() && has_keys(record.shape))
    }
}

struct Entry<'m> {
    key: &'m str,
    value: &'m Dynamic,
    slot: Option<usize>,
}

fn gather<'a>(value: Value<'a>, records: &mut Vec<Record<'a>>) {
    let members = match value {
        Value::List(items) => items,
        Value::Record(record) => {
            if records.len() < MOST_SHAPES && !records.iter().any(|known| known.shape.id() == record.shape.id()) {
                records.push(*record);
            }
            record.values
        }
        _ => &[],
    };
    members.iter().for_each(|member| gather(*member, records));
}
