//! A checked rule, apart from the form in which it was written.

use pipewright_drl::{Expr, Rematch};
use pipewright_engine::{Outlet, Reckoning};
use pipewright_record::{Path, Row, Segment};

use super::message::Message;
use crate::formula_setting::FormulaSetting;

pub struct Rule {
    /// Its place among the names, under which its hits are counted.
    pub counter: usize,
    pub salience: i64,
    pub when: Term,
    /// The fields that `when` reads, by their [`root`]. `None` if it may read any.
    pub reads: Option<Vec<String>>,
    pub effects: Vec<Effect>,
    /// `None` for a rule that fires at most once.
    pub rematch: Option<Rematch>,
    /// Whether its own updates leave it be.
    pub no_loop: bool,
    /// When one rule of a group fires, those that were waiting to do not.
    pub group: Option<String>,
}

impl Rule {
    /// Tells a user who follows the record what the condition read and, if it holds, what the fields are set from.
    #[cold]
    pub fn explain(&self, name: &str, holds: Option<bool>, row: &Row, out: &Outlet) {
        let Term::Formula(when) = &self.when else { return };
        out.explain(Reckoning { rule: Some(name.into()), holds, ..when.reckoning(row) });
        for effect in self.effects.iter().filter(|_| holds == Some(true)) {
            if let Effect::Set(target, Term::Formula(value)) = effect {
                // An earlier effect may change what this one reads, so the values at hand are not told.
                out.explain(Reckoning {
                    rule: Some(name.into()),
                    values: Vec::new(),
                    ..value.reckoning_of(target, row)
                });
            }
        }
    }
}

/// Something that gives a value.
pub enum Term {
    Formula(FormulaSetting),
    Message(Message),
    Drl(Expr),
}

pub enum Effect {
    Set(Path, Term),
    Remove(Path),
    Replace(Term),
    Let(usize, Term),
    If(Term, Vec<Effect>, Vec<Effect>),
    /// Has the rules matched against the changed record.
    Update,
    Tag(Term),
    Reject(Term),
}

/// Every effect that the rules may have, those inside an `if` included.
pub fn effects_of(rules: &[Rule]) -> Vec<&Effect> {
    fn collect<'r>(effects: &'r [Effect], all: &mut Vec<&'r Effect>) {
        for effect in effects {
            all.push(effect);
            if let Effect::If(_, then, otherwise) = effect {
                collect(then, all);
                collect(otherwise, all);
            }
        }
    }
    let mut all = Vec::new();
    rules.iter().for_each(|rule| collect(&rule.effects, &mut all));
    all
}

pub fn can_tag(rules: &[Rule]) -> bool {
    effects_of(rules).iter().any(|effect| matches!(effect, Effect::Tag(_)))
}

/// The start that `a.b`, `a[0]` and the literal key `a.b` have in common.
pub fn root(path: &Path) -> &str {
    match path.segments().first() {
        Some(Segment::Key(key)) => key.split(['.', '[']).next().unwrap_or_default(),
        _ => "",
    }
}
