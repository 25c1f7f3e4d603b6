//! A rule's condition and effects on one worker, and the record that they work on.

use pipewright_drl::{Evaluator, Expr};
use pipewright_record::{Accessor, Arena, Fault, Path, Row, Value, excerpt};

use super::message::Message;
use super::rule::{Effect, Term};
use crate::formula_setting::CompiledFormula;

/// A [`Term`], compiled.
pub enum Operand<'s> {
    Formula(Box<CompiledFormula<'s>>),
    Message(Message<Accessor>),
    Drl(&'s Expr),
}

impl<'s> Operand<'s> {
    pub fn of(term: &'s Term) -> Self {
        match term {
            Term::Formula(formula) => Operand::Formula(Box::new(formula.compile())),
            Term::Message(message) => Operand::Message(message.compile()),
            Term::Drl(expr) => Operand::Drl(expr),
        }
    }

    /// Places a fault here.
    #[cold]
    pub fn own(&self, fault: Fault) -> Fault {
        match self {
            Operand::Formula(formula) => fault.setting(formula.setting),
            Operand::Message(_) => fault,
            Operand::Drl(expr) => fault.range(expr.range.clone()),
        }
    }
}

/// An [`Effect`], compiled. A change comes with the rules that read what it changes.
pub enum Act<'s> {
    Set(Accessor, Operand<'s>, &'s [usize]),
    Remove(Accessor, &'s [usize]),
    Replace(Operand<'s>, &'s [usize]),
    Let(usize, Operand<'s>),
    If(Operand<'s>, Vec<Act<'s>>, Vec<Act<'s>>),
    Update,
    Tag(Operand<'s>),
    Reject(Operand<'s>),
}

impl<'s> Act<'s> {
    /// `readers` gives the rules that read a field or, without one, any field.
    pub fn all(effects: &'s [Effect], readers: &impl Fn(Option<&Path>) -> &'s [usize]) -> Vec<Self> {
        let compile = |effect: &'s Effect| match effect {
            Effect::Set(path, term) => Act::Set(Accessor::new(path.clone()), Operand::of(term), readers(Some(path))),
            Effect::Remove(path) => Act::Remove(Accessor::new(path.clone()), readers(Some(path))),
            Effect::Replace(term) => Act::Replace(Operand::of(term), readers(None)),
            Effect::Let(slot, term) => Act::Let(*slot, Operand::of(term)),
            Effect::If(test, then, otherwise) => {
                Act::If(Operand::of(test), Act::all(then, readers), Act::all(otherwise, readers))
            }
            Effect::Update => Act::Update,
            Effect::Tag(term) => Act::Tag(Operand::of(term)),
            Effect::Reject(term) => Act::Reject(Operand::of(term)),
        };
        effects.iter().map(compile).collect()
    }
}

/// What firing has done to one record so far. Its buffers serve the whole batch.
pub struct Desk<'a> {
    arena: &'a Arena,
    drl: &'a Evaluator,
    locals: Vec<Value<'a>>,
    pub tags: Vec<Value<'a>>,
    /// The readers of what has changed since the last update.
    pub stale: Vec<&'a [usize]>,
    pub is_updated: bool,
    /// What the firing rule has done, in a preview.
    pub changes: Option<Vec<String>>,
}

impl<'a> Desk<'a> {
    pub fn new(arena: &'a Arena, drl: &'a Evaluator, is_preview: bool) -> Self {
        let (locals, changes) = (drl.locals(), is_preview.then(Vec::new));
        Desk { arena, drl, locals, tags: Vec::new(), stale: Vec::new(), is_updated: false, changes }
    }

    /// Forgets the record before.
    #[inline]
    pub fn clear(&mut self) {
        self.tags.clear();
        self.stale.clear();
        self.is_updated = false;
    }

    #[inline(always)]
    pub fn holds(&mut self, test: &'a Operand, row: &Row<'a>) -> Result<bool, Fault> {
        match test {
            Operand::Formula(formula) => formula.holds(row, self.arena),
            Operand::Drl(expr) => self.drl.holds(expr, row, &mut self.locals, self.arena),
            Operand::Message(_) => unreachable!("a message is never a condition"),
        }
    }

    #[inline]
    fn value(&mut self, operand: &'a Operand, row: &Row<'a>) -> Result<Value<'a>, Fault> {
        match operand {
            Operand::Formula(formula) => formula.eval(row, self.arena),
            Operand::Message(message) => message.fill(row, self.arena).map(Value::Text),
            Operand::Drl(expr) => self.drl.eval(expr, row, &mut self.locals, self.arena),
        }
    }

    #[inline]
    fn tell(&mut self, told: impl FnOnce() -> Vec<String>) {
        if let Some(changes) = &mut self.changes {
            changes.extend(told());
        }
    }

    /// Gives the reason if an act rejects the record.
    pub fn perform(&mut self, acts: &'a [Act], row: &mut Row<'a>) -> Result<Option<&'a str>, Fault> {
        let arena = self.arena;
        for act in acts {
            let before = row.record;
            match act {
                Act::Set(field, operand, readers) => {
                    let value = self.value(operand, row)?;
                    row.record = field.set(before, value, arena).map_err(|fault| operand.own(fault))?;
                    self.stale.push(readers);
                    self.tell(|| change(field.path().as_str(), field.get(before), Some(value)));
                }
                Act::Remove(field, readers) => {
                    row.record = field.remove(before, arena);
                    self.stale.push(readers);
                    self.tell(|| change(field.path().as_str(), field.get(before), None));
                }
                Act::Replace(operand, readers) => {
                    let Value::Record(after) = self.value(operand, row)? else { unreachable!("`put` gives a record") };
                    row.record = *after;
                    self.stale.push(readers);
                    let keys = before.shape.keys().chain(after.shape.keys().filter(|key| before.get(key).is_none()));
                    let changed = keys.filter(|key| before.get(key) != after.get(key));
                    self.tell(|| changed.flat_map(|key| change(key, before.get(key), after.get(key))).collect());
                }
                Act::Let(slot, operand) => self.locals[*slot] = self.value(operand, row)?,
                Act::If(test, then, otherwise) => {
                    let chosen = if self.holds(test, row)? { then } else { otherwise };
                    if let Some(reason) = self.perform(chosen, row)? {
                        return Ok(Some(reason));
                    }
                }
                Act::Update => self.is_updated = true,
                Act::Tag(operand) => {
                    let tag = self.value(operand, row)?;
                    self.tags.push(tag);
                    self.tell(|| vec![format!("tagged: {}", tag.to_plain(arena))]);
                }
                Act::Reject(operand) => {
                    let reason = self.value(operand, row)?.to_plain(arena);
                    self.tell(|| vec![format!("rejected: {reason}")]);
                    return Ok(Some(reason));
                }
            }
        }
        Ok(None)
    }
}

/// A change to a field as a preview tells it, if there was one.
fn change(field: &str, old: Option<Value>, new: Option<Value>) -> Vec<String> {
    let shown = |value: Value| excerpt(&value.to_string());
    vec![match (old.map(shown), new.map(shown)) {
        (Some(old), Some(new)) => format!("{field}: {old} → {new}"),
        (None, Some(new)) => format!("{field} = {new}"),
        (Some(_), None) => format!("removed {field}"),
        (None, None) => return Vec::new(),
    }]
}
