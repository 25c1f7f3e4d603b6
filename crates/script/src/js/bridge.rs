//! Lends values to JavaScript and takes results back. What comes back untouched is the value that was lent.

use std::mem;
use std::rc::Rc;

use hashbrown::HashMap;
use pipewright_formula::compare;
use pipewright_record::{Arena, Record, Segment, Shape, ShapeCache, Value, number};
use rquickjs::atom::PredefinedAtom;
use rquickjs::{Array, Coerced, Ctx, Function, Object, String as JsString, Type, Value as Js};

use super::keys::{Key, Keys};
use super::numbers;
use crate::Limits;
use crate::output::{Allowance, Refusal, is_lent_key};

pub(super) enum Stop {
    Thrown(rquickjs::Error),
    Refused(Refusal),
}

impl From<rquickjs::Error> for Stop {
    fn from(error: rquickjs::Error) -> Self {
        Stop::Thrown(error)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Stop::Refused(refusal)
    }
}

impl Stop {
    fn within(self, segment: Segment) -> Self {
        match self {
            Stop::Refused(refusal) => refusal.within(segment).into(),
            thrown => thrown,
        }
    }
}

/// A value, and what the script was given for it.
pub(super) struct Loan<'js, 'a> {
    pub js: Js<'js>,
    value: Value<'a>,
    members: Vec<Loan<'js, 'a>>,
    /// A record's keys, unless JavaScript reorders them.
    keys: Option<Rc<Keys<'js>>>,
}

/// How to read an object with certain keys, given the shape of the record that stood in its place.
struct Layout<'js, 'a> {
    original: u64,
    shape: &'a Shape,
    keys: Keys<'js>,
    /// For each field, its place among the keys and its slot in the original.
    fields: Vec<(usize, Option<usize>)>,
}

/// How to make an object for a record of a certain shape.
#[derive(Default)]
struct Mould<'js> {
    keys: Option<Rc<Keys<'js>>>,
    /// Whether JavaScript would reorder the keys.
    is_reordered: bool,
    uses: usize,
    /// An object for each start of the keys. While these live, QuickJS reuses their shapes instead of building more.
    starts: Vec<Js<'js>>,
}

impl Mould<'_> {
    /// Starts are worth their making only for a narrow shape that keeps coming.
    const USES_FOR_STARTS: usize = 8;
    const MOST_STARTS: usize = 32;
}

/// Lasts for one batch.
pub(super) struct Bridge<'js, 'a> {
    ctx: Ctx<'js>,
    arena: &'a Arena,
    limits: Limits,
    allowance: Allowance,
    /// Turns dates, sets, maps and instances of classes into plain values. Without it, they go by `toJSON`.
    plain: Option<Function<'js>>,
    plain_prototype: Option<Object<'js>>,
    moulds: ShapeCache<Mould<'js>>,
    layouts: HashMap<Vec<Key>, Rc<Layout<'js, 'a>>>,
    /// Lent values that JavaScript cannot hold as they are, by identity, so that a copy comes back whole. `None`
    /// where two different numbers became the same float.
    inexact: HashMap<Js<'js>, Option<Value<'a>>>,
    ancestors: Vec<Js<'js>>,
    keys: Keys<'js>,
}

impl<'js, 'a> Bridge<'js, 'a> {
    pub fn new(ctx: &Ctx<'js>, arena: &'a Arena, plain: Option<Function<'js>>, limits: Limits) -> Self {
        Bridge {
            ctx: ctx.clone(),
            arena,
            limits,
            allowance: Allowance::new(limits),
            plain,
            plain_prototype: Object::new(ctx.clone()).ok().and_then(|object| object.get_prototype()),
            moulds: ShapeCache::default(),
            layouts: HashMap::new(),
            inexact: HashMap::new(),
            ancestors: Vec::new(),
            keys: Keys::new(ctx),
        }
    }

    /// Forgets the record before.
    pub fn begin(&mut self) {
        self.allowance = Allowance::new(self.limits);
        self.inexact.clear();
        self.ancestors.clear();
    }

    pub fn lend(&mut self, value: Value<'a>) -> rquickjs::Result<Loan<'js, 'a>> {
        let ctx = self.ctx.clone();
        let js = match value {
            Value::Null => Js::new_null(ctx),
            Value::Bool(truth) => Js::new_bool(ctx, truth),
            Value::Text(text) => JsString::from_str(ctx, text)?.into_value(),
            Value::Int(int) if int.unsigned_abs() <= numbers::MOST_SAFE => Js::new_number(ctx, int as f64),
            Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => self.lend_digits(value)?,
            Value::Date(_) | Value::DateTime(_) => {
                self.noted(JsString::from_str(ctx, value.to_plain(self.arena))?.into_value(), value)
            }
            Value::Record(record) => return self.lend_record(*record),
            Value::List(items) => {
                let members = items.iter().map(|item| self.lend(*item)).collect::<rquickjs::Result<Vec<_>>>()?;
                let array = Array::new(ctx)?;
                members.iter().enumerate().try_for_each(|(index, member)| array.set(index, member.js.clone()))?;
                return Ok(Loan { js: array.into_value(), value, members, keys: None });
            }
        };
        Ok(Loan { js, value, members: Vec::new(), keys: None })
    }

    fn lend_digits(&mut self, value: Value<'a>) -> rquickjs::Result<Js<'js>> {
        let digits = value.to_plain(self.arena);
        if numbers::needs_big_int(digits) {
            return self.ctx.globals().get::<_, Function>("BigInt")?.call((digits,));
        }
        let js = numbers::float(&self.ctx, digits.parse().unwrap_or(f64::NAN));
        Ok(if numbers::survives_float(digits) { js } else { self.noted(js, value) })
    }

    fn noted(&mut self, js: Js<'js>, value: Value<'a>) -> Js<'js> {
        let known = self.inexact.entry(js.clone());
        known.and_modify(|known| *known = known.filter(|other| compare::same(*other, value))).or_insert(Some(value));
        js
    }

    pub fn lend_record(&mut self, record: Record<'a>) -> rquickjs::Result<Loan<'js, 'a>> {
        let (ctx, shape) = (&self.ctx, record.shape);
        let mould = self.moulds.get(shape, || Mould { is_reordered: shape.keys().any(is_index), ..Mould::default() });
        let keys = match &mould.keys {
            Some(keys) => keys.clone(),
            None => mould.keys.insert(Rc::new(Keys::named(ctx, shape.keys())?)).clone(),
        };
        mould.uses += 1;
        if mould.uses == Mould::USES_FOR_STARTS && shape.len() <= Mould::MOST_STARTS {
            let null = Js::new_null(ctx.clone());
            let starts = (1..=shape.len()).map(|count| keys.object(std::iter::repeat_n(&null, count)));
            mould.starts = starts.collect::<rquickjs::Result<_>>()?;
        }
        let (is_reordered, mut members) = (mould.is_reordered, Vec::with_capacity(shape.len()));
        for value in record.values {
            members.push(self.lend(*value)?);
        }
        let (object, value) = (keys.object(members.iter().map(|member| &member.js))?, record.into_value(self.arena));
        let js = if is_reordered { self.noted(object, value) } else { object };
        Ok(Loan { js, value, members, keys: (!is_reordered).then_some(keys) })
    }

    /// `loan` is what stood in the same place in the record that was lent.
    pub fn take_back(&mut self, js: &Js<'js>, loan: Option<&Loan<'js, 'a>>) -> Result<Value<'a>, Stop> {
        let kind = js.type_of();
        if matches!(kind, Type::String | Type::Float) {
            if let Some(loan) = loan.filter(|loan| loan.js == *js) {
                return Ok(loan.value);
            }
            if let Some(original) = self.inexact.get(js) {
                let unsure = || Refusal::new("is a copy of one of two numbers that JavaScript cannot tell apart");
                return Ok(original.ok_or_else(unsure)?);
            }
        }
        Ok(match kind {
            Type::Null | Type::Undefined | Type::Uninitialized => Value::Null,
            Type::Bool => Value::Bool(js.as_bool() == Some(true)),
            Type::Int | Type::Float => match js.as_number().unwrap_or(f64::NAN) {
                number if number.is_nan() => Err(Refusal::new("is NaN, which is not a number"))?,
                number if number.is_infinite() => Err(Refusal::new("is Infinity, as after a division by zero"))?,
                number => numbers::from_float(number, self.arena),
            },
            Type::BigInt => number::from_digits(self.arena.text(&js.get::<Coerced<String>>()?.0)),
            Type::String => {
                let text = js.get::<JsString>()?.to_cstring()?.validate();
                let text = text.map_err(|_| Refusal::new("is text with half of a character in it"))?;
                self.allowance.spend(text.len())?;
                Value::Text(self.arena.text(text.as_str()))
            }
            Type::Array | Type::Object if !js.is_proxy() => self.take_back_holder(js, loan)?,
            Type::Promise => Err(Refusal::new("is a promise, and a script cannot be `async`"))?,
            Type::Constructor | Type::Function => Err(Refusal::new("is a function"))?,
            other => Err(Refusal::new(format!("is not data ({})", other.as_str())))?,
        })
    }

    fn take_back_holder(&mut self, js: &Js<'js>, loan: Option<&Loan<'js, 'a>>) -> Result<Value<'a>, Stop> {
        // Every cycle has a part that is not where it was lent.
        if loan.is_none_or(|loan| loan.js != *js) && self.ancestors.contains(js) {
            Err(Refusal::new("holds what it is part of, which makes a cycle"))?;
        }
        self.allowance.enter(1, self.ancestors.len())?;
        self.ancestors.push(js.clone());
        let object: Object = js.get()?;
        let value = if js.is_array() {
            self.take_back_list(&object, loan)
        } else if object.get_prototype().is_none_or(|prototype| Some(prototype) == self.plain_prototype) {
            self.take_back_record(&object, loan)
        } else {
            let plain = match &self.plain {
                Some(plain) => plain.call((js.clone(),))?,
                None => self
                    .ctx
                    .json_stringify(js.clone())?
                    .map_or(Ok(js.clone()), |json| self.ctx.json_parse(json.to_string()?))?,
            };
            if plain.is_undefined() {
                Err(Refusal::new("is an object that is not data"))?;
            }
            self.take_back(&plain, loan)
        };
        self.ancestors.pop();
        value
    }

    fn take_back_list(&mut self, array: &Object<'js>, loan: Option<&Loan<'js, 'a>>) -> Result<Value<'a>, Stop> {
        let length = array.get::<_, f64>(PredefinedAtom::Length)? as usize;
        self.allowance.enter(length, 0)?;
        let items = self.arena.bump().alloc_slice_fill_copy(length, Value::Null);
        for (index, item) in items.iter_mut().enumerate() {
            // Each of several records that one record became is held against that record.
            let loan = loan.and_then(|loan| match loan.value {
                Value::List(_) => loan.members.get(index),
                _ => Some(loan),
            });
            *item =
                self.take_back(&array.get(index as u32)?, loan).map_err(|stop| stop.within(Segment::Index(index)))?;
        }
        Ok(Value::List(items))
    }

    fn take_back_record(&mut self, object: &Object<'js>, loan: Option<&Loan<'js, 'a>>) -> Result<Value<'a>, Stop> {
        self.keys.read(object)?;
        if let Some(loan @ Loan { value: Value::Record(record), keys: Some(keys), .. }) = loan
            && keys.as_slice() == self.keys.as_slice()
        {
            return self.take_back_fields(
                object,
                record.shape,
                keys,
                (0..record.values.len()).map(|slot| (slot, Some(slot))),
                Some(loan),
            );
        }
        let moved = self.inexact.get(object.as_value()).copied().flatten();
        let loan = loan.filter(|loan| moved.is_none() || loan.js == *object.as_value());
        let original = match moved.or(loan.map(|loan| loan.value)) {
            Some(Value::Record(record)) => record.shape,
            _ => Shape::empty(),
        };
        let layout = self.layout(original)?;
        self.take_back_fields(object, layout.shape, &layout.keys, layout.fields.iter().copied(), loan)
    }

    /// `fields` is as in a [`Layout`].
    fn take_back_fields(
        &mut self,
        object: &Object<'js>,
        shape: &'a Shape,
        keys: &Keys<'js>,
        fields: impl Iterator<Item = (usize, Option<usize>)>,
        loan: Option<&Loan<'js, 'a>>,
    ) -> Result<Value<'a>, Stop> {
        self.allowance.enter(shape.len(), 0)?;
        let values = self.arena.bump().alloc_slice_fill_copy(shape.len(), Value::Null);
        for (index, (place, slot)) in fields.enumerate() {
            let loan = loan.zip(slot).and_then(|(loan, slot)| loan.members.get(slot));
            values[index] = match keys.get(object, place, loan.map(|loan| &loan.js))? {
                None => loan.map_or(Value::Null, |loan| loan.value),
                Some(js) => {
                    (self.take_back(&js, loan)).map_err(|stop| stop.within(Segment::Key(shape.key(index).into())))?
                }
            };
        }
        Ok(Record { shape, values }.into_value(self.arena))
    }

    /// For the keys that were read last.
    fn layout(&mut self, original: &Shape) -> rquickjs::Result<Rc<Layout<'js, 'a>>> {
        if let Some(layout) = self.layouts.get(self.keys.as_slice()).filter(|layout| layout.original == original.id()) {
            return Ok(layout.clone());
        }
        let keys = mem::replace(&mut self.keys, Keys::new(&self.ctx));
        let named = (0..keys.as_slice().len()).map(|place| Ok((keys.name(place)?, place)));
        let mut named = named.collect::<rquickjs::Result<Vec<_>>>()?;
        named.retain(|(key, _)| !is_lent_key(key, original));
        // JavaScript moves keys such as "2026" to the front. They go back to their places, and new ones go last.
        if named.first().is_some_and(|(key, _)| is_index(key)) {
            named.sort_by_key(|(key, _)| original.slot(key).unwrap_or(original.len() + usize::from(is_index(key))));
        }
        let layout = Rc::new(Layout {
            original: original.id(),
            shape: self.arena.shape(named.iter().map(|(key, _)| key.as_str())),
            fields: named.into_iter().map(|(key, place)| (place, original.slot(&key))).collect(),
            keys,
        });
        self.layouts.insert(layout.keys.as_slice().into(), layout.clone());
        Ok(layout)
    }
}

fn is_index(key: &str) -> bool {
    key.parse::<u32>().is_ok_and(|index| index.to_string() == key)
}
