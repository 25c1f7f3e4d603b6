//! Evaluation for one record: the variables, the work that is left, and the making of values within it.

use std::cell::{Cell, RefCell};

use indexmap::IndexMap;
use pipewright_formula::library::Patterns;
use pipewright_record::{Arena, Fault, MAX_DEPTH, Record, Value, number};

use crate::call::Call;
use crate::expression::Expression;
use crate::names::Names;
use crate::typed::{self, PLAIN_MARK};
use crate::{Datasets, MOST_LEVELS, MOST_WORK};

const BYTES_PER_WORK: usize = 32;
const STACK_MARGIN: usize = 256 << 10;
const STACK_GROWTH: usize = 2 << 20;

/// Why a rule ends before its last statement.
pub(crate) enum Stop {
    Fault(Fault),
    Filtered,
    Discarded,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Stop::Fault(fault)
    }
}

pub(crate) type Outcome<'a> = Result<Value<'a>, Stop>;

pub(crate) struct Machine<'a, 'h> {
    pub rules: &'a IndexMap<String, Expression>,
    pub names: Names<'a>,
    pub arena: &'a Arena,
    pub datasets: &'h dyn Datasets,
    pub patterns: Patterns,
    pub created: RefCell<Vec<Record<'a>>>,
    work: Cell<usize>,
    has_marked: Cell<bool>,
}

/// One application of a rule.
pub(crate) struct Frame<'a, 'f> {
    pub source: Value<'a>,
    pub target: RefCell<IndexMap<&'a str, Value<'a>>>,
    pub parent: Option<&'f Frame<'a, 'f>>,
    depth: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Scope<'a, 's> {
    pub machine: &'s Machine<'a, 's>,
    pub frame: &'s Frame<'a, 's>,
    pub item: Value<'a>,
    pub aliases: &'s [Value<'a>],
}

impl<'a, 'f> Frame<'a, 'f> {
    pub fn new(source: Value<'a>, parent: Option<&'f Frame<'a, 'f>>) -> Self {
        Frame { source, target: RefCell::default(), parent, depth: parent.map_or(0, |parent| parent.depth + 1) }
    }

    pub fn snapshot(&self, machine: &Machine<'a, '_>) -> Result<Record<'a>, Fault> {
        let (target, arena) = (self.target.borrow(), machine.arena);
        machine.spend(target.len())?;
        let values = arena.bump().alloc_slice_fill_iter(target.values().copied());
        Ok(Record { shape: arena.shape(target.keys().copied()), values })
    }
}

impl<'a, 'h> Machine<'a, 'h> {
    pub fn new(rules: &'a IndexMap<String, Expression>, names: Names<'a>, datasets: &'h dyn Datasets) -> Self {
        let (patterns, created, work, has_marked) = Default::default();
        Machine { rules, names, arena: names.arena, datasets, patterns, created, work, has_marked }
    }

    pub fn run(&self, rule: usize, source: Value<'a>, parent: Option<&Frame<'a, '_>>) -> Result<Record<'a>, Stop> {
        let frame = Frame::new(source, parent);
        if frame.depth > MOST_LEVELS {
            let fault = Fault::new(format!("rules apply each other more than {MOST_LEVELS} levels deep"));
            return Err(fault.error("Too deep").resolution("Give a rule that applies itself a way to end.").into());
        }
        Scope { machine: self, frame: &frame, item: Value::Null, aliases: &[] }.evaluate(&self.rules[rule])?;
        Ok(frame.snapshot(self)?)
    }

    pub fn spend(&self, work: usize) -> Result<(), Fault> {
        self.work.set(self.work.get().saturating_add(work));
        if self.work.get() <= MOST_WORK {
            return Ok(());
        }
        Err(Fault::new(format!("the rules handle more than {} million values for one record", MOST_WORK / 1_000_000))
            .error("Too much work")
            .resolution("Look for a list that is multiplied, or split the record with an Explode list step first."))
    }

    pub fn spend_bytes(&self, bytes: usize) -> Result<(), Fault> {
        self.spend(bytes / BYTES_PER_WORK)
    }

    /// Pays for a walk through the whole value. Values share their parts, so a small one in memory can be vast.
    pub fn weigh(&self, value: Value<'a>) -> Result<Value<'a>, Fault> {
        self.weigh_within(value, MAX_DEPTH).map(|()| value)
    }

    fn weigh_within(&self, value: Value, levels: usize) -> Result<(), Fault> {
        let items = match value {
            Value::Text(text) | Value::Digits(text) => return self.spend_bytes(text.len()),
            Value::List(items) => items,
            Value::Record(record) => {
                self.spend_bytes(record.shape.keys().map(str::len).sum())?;
                record.values
            }
            _ => return Ok(()),
        };
        let too_deep = || Fault::new(format!("a value nests more than {MAX_DEPTH} levels deep")).error("Too deep");
        let levels = levels.checked_sub(1).ok_or_else(too_deep)?;
        self.spend(items.len())?;
        items.iter().try_for_each(|item| self.weigh_within(*item, levels))
    }

    /// A value as it may leave the rules.
    pub fn release(&self, value: Value<'a>) -> Result<Value<'a>, Fault> {
        self.weigh(value)?;
        let unmarked = |text| Value::Text(typed::unmarked(text));
        Ok(if self.has_marked.get() { typed::with_texts(value, self.arena, &unmarked) } else { value })
    }

    pub fn members(&self, value: Value<'a>) -> &'a [Value<'a>] {
        typed::members(value, self.arena)
    }

    pub fn list(&self, items: impl IntoIterator<Item = Value<'a>>) -> Result<Value<'a>, Fault> {
        let paid: Result<Vec<_>, _> = items.into_iter().map(|item| self.spend(1).map(|()| item)).collect();
        Ok(Value::List(self.arena.values(&paid?)))
    }

    pub fn dict<'k>(&self, entries: impl IntoIterator<Item = (&'k str, Value<'a>)>) -> Result<Value<'a>, Fault> {
        let record = self.arena.record(entries);
        self.spend(record.values.len())?;
        self.spend_bytes(record.shape.keys().map(str::len).sum())?;
        Ok(record.into_value(self.arena))
    }

    /// A string, whatever it starts with.
    pub fn string(&self, text: &'a str) -> Value<'a> {
        if typed::tagged(text).is_none() {
            return Value::Text(text);
        }
        self.has_marked.set(true);
        Value::Text(self.arena.text(&[PLAIN_MARK, text].concat()))
    }

    pub fn new_string(&self, text: &str) -> Result<Value<'a>, Fault> {
        self.spend_bytes(text.len())?;
        Ok(self.string(self.arena.text(text)))
    }

    pub fn new_tagged(&self, tag: char, text: &str) -> Result<Value<'a>, Fault> {
        self.spend_bytes(text.len())?;
        Ok(Value::Text(self.arena.text(&format!("~{tag}{text}"))))
    }
}

impl<'a> Scope<'a, '_> {
    pub fn evaluate(self, expression: &'a Expression) -> Outcome<'a> {
        self.machine.spend(1)?;
        Ok(match expression {
            Expression::Absent | Expression::Null | Expression::Rule(_) | Expression::Hop(_) => Value::Null,
            Expression::Boolean(truth) => Value::Bool(*truth),
            Expression::Number(digits) => number::from_digits(digits),
            Expression::Text(text) => Value::Text(text),
            Expression::Constant(constant) => constant.get(),
            Expression::Path(path) => path.read(self)?,
            Expression::Statements(statements) => {
                statements.iter().try_for_each(|statement| self.evaluate(statement).map(drop))?;
                Value::Null
            }
            Expression::Call { function, arguments, setting } => {
                let run = || (function.run)(&Call { scope: self, arguments });
                match stacker::maybe_grow(STACK_MARGIN, STACK_GROWTH, run) {
                    Err(Stop::Fault(fault)) if fault.setting.0.is_empty() => return Err(fault.setting(setting).into()),
                    outcome => outcome?,
                }
            }
        })
    }
}
