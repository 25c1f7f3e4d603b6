//! A checked rule, apart from the form in which it was written.

use pipewright_record::{Path, Segment};

use super::message::Message;
use crate::formula_setting::{Assignment, FormulaSetting};

pub struct Rule {
    pub name: String,
    pub salience: i64,
    pub when: FormulaSetting,
    pub effects: Vec<Effect>,
}

pub enum Effect {
    Set(Assignment),
    Remove(Path),
    Tag(Message),
    Reject(Message),
}

impl Rule {
    pub fn can_tag(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Tag(_)))
    }

    /// Whether firing this rule may change whether the other's condition holds.
    pub fn affects(&self, other: &Rule) -> bool {
        let reads = other.when.formula.reads();
        self.effects.iter().any(|effect| match effect {
            Effect::Set(Assignment { target: changed, .. }) | Effect::Remove(changed) => {
                reads.as_ref().is_none_or(|reads| reads.iter().any(|read| root(read) == root(changed)))
            }
            Effect::Tag(_) | Effect::Reject(_) => false,
        })
    }
}

/// The start that `a.b`, `a[0]` and the literal key `a.b` have in common.
fn root(path: &Path) -> Option<&str> {
    match path.segments().first() {
        Some(Segment::Key(key)) => key.split(['.', '[']).next(),
        _ => None,
    }
}
