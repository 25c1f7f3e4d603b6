//! The rule engine: fires the first rule that holds, matches again those that it may have affected, and so on.

use std::cmp::Reverse;

use pipewright_engine::{Note, Operator, Outcome, Outlet, Port, Worker};
use pipewright_record::{Accessor, Arena, Fault, Kind, Path, Row, Value, excerpt};

use super::message::Message;
use super::rule::{Effect, Rule};
use crate::formula_setting::{CompiledAssignment, CompiledFormula};

/// The field that collects tags.
pub const ISSUES: &str = "issues";

pub fn issues_taken(kind: Kind) -> Fault {
    Fault::new(format!("tags go in the list `{ISSUES}`, but that field is {}", kind.described()))
        .resolution("Rename the field above this step.")
}

pub struct RuleSet {
    /// In the order written, which is that of their counts.
    rules: Vec<Rule>,
    /// The places of the rules, in the order in which they get to fire.
    order: Vec<usize>,
    rejected: Port,
}

impl RuleSet {
    pub fn new(rules: Vec<Rule>, rejected: Port) -> Self {
        let mut order: Vec<usize> = (0..rules.len()).collect();
        order.sort_by_key(|place| Reverse(rules[*place].salience));
        RuleSet { rules, order, rejected }
    }

    fn compile(&self, place: usize) -> Armed<'_> {
        let rule = &self.rules[place];
        let effects = rule.effects.iter().map(|effect| match effect {
            Effect::Set(assignment) => Act::Set(assignment.compile()),
            Effect::Remove(path) => Act::Remove(Accessor::new(path.clone())),
            Effect::Tag(message) => Act::Tag(message.compile()),
            Effect::Reject(message) => Act::Reject(message.compile()),
        });
        Armed {
            name: &rule.name,
            counter: place,
            when: rule.when.compile(),
            acts: effects.collect(),
            wakes: (0..self.order.len()).filter(|turn| rule.affects(&self.rules[self.order[*turn]])).collect(),
        }
    }
}

impl Operator for RuleSet {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Agenda {
            rules: self.order.iter().map(|place| self.compile(*place)).collect(),
            issues: self.rules.iter().any(Rule::can_tag).then(|| Accessor::new(Path::key(ISSUES))),
            rejected: self.rejected,
        }))
    }

    fn tallies(&self) -> Vec<String> {
        self.rules.iter().map(|rule| rule.name.clone()).collect()
    }
}

/// A rule on one worker.
struct Armed<'s> {
    name: &'s str,
    counter: usize,
    when: CompiledFormula<'s>,
    acts: Vec<Act<'s>>,
    /// The rules to match again after this one fires, by their place on the agenda.
    wakes: Vec<usize>,
}

enum Act<'s> {
    Set(CompiledAssignment<'s>),
    Remove(Accessor),
    Tag(Message<Accessor>),
    Reject(Message<Accessor>),
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    ToMatch,
    Unmet,
    Fired,
}

struct Agenda<'s> {
    rules: Vec<Armed<'s>>,
    issues: Option<Accessor>,
    rejected: Port,
}

/// One record before the rules. Its buffers serve the whole batch.
struct Hearing<'a> {
    standings: Vec<Standing>,
    tags: Vec<Value<'a>>,
}

impl Worker for Agenda<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let agenda: &'a Agenda = self;
        let mut hearing = Hearing { standings: vec![Standing::ToMatch; agenda.rules.len()], tags: Vec::new() };
        out.each(rows, |row, out| agenda.hear(row, &mut hearing, out));
    }
}

impl Agenda<'_> {
    fn hear<'a>(
        &'a self,
        original: Row<'a>,
        hearing: &mut Hearing<'a>,
        out: &mut Outlet<'a>,
    ) -> Result<Outcome, Fault> {
        let Hearing { standings, tags } = hearing;
        standings.fill(Standing::ToMatch);
        tags.clear();
        let (mut row, mut turn) = (original, 0);
        while let Some(rule) = self.rules.get(turn) {
            let standing = &mut standings[turn];
            turn += 1;
            if *standing != Standing::ToMatch {
                continue;
            }
            if !rule.when.holds(&row, out.arena()).map_err(|fault| rule.blame(fault))? {
                *standing = Standing::Unmet;
                continue;
            }
            *standing = Standing::Fired;
            if let Some(why) = rule.fire(&mut row, tags, out).map_err(|fault| rule.blame(fault))? {
                return out.reject(self.rejected, original, &why);
            }
            for &woken in &rule.wakes {
                if standings[woken] == Standing::Unmet {
                    standings[woken] = Standing::ToMatch;
                    turn = turn.min(woken);
                }
            }
        }
        if let Some(issues) = &self.issues {
            match issues.get(row.record).unwrap_or(Value::Null) {
                Value::Null => {}
                Value::List(earlier) => _ = tags.splice(..0, earlier.iter().copied()),
                other => return Err(issues_taken(other.kind())),
            }
            row.record = issues.set(row.record, Value::List(out.arena().values(tags)), out.arena())?;
        }
        out.pass(row)
    }
}

impl Armed<'_> {
    /// Gives the reason if the rule rejects the record.
    fn fire<'a>(
        &'a self,
        row: &mut Row<'a>,
        tags: &mut Vec<Value<'a>>,
        out: &mut Outlet<'a>,
    ) -> Result<Option<Fault>, Fault> {
        let (arena, mut changes, mut rejection) = (out.arena(), Vec::new(), None);
        out.tally(self.counter);
        for act in &self.acts {
            let before = *row;
            match act {
                Act::Set(assignment) => row.record = assignment.apply(row, arena)?,
                Act::Remove(field) => row.record = field.remove(row.record, arena),
                Act::Tag(message) => tags.push(Value::Text(message.fill(row, arena))),
                Act::Reject(message) => rejection = Some(message.fill(row, arena)),
            }
            if out.is_preview() {
                changes.extend(act.describe(&before, row, arena));
            }
            if rejection.is_some() {
                break;
            }
        }
        if out.is_preview() {
            out.note(row, Note::Rule { name: self.name.into(), changes });
        }
        Ok(rejection.map(|reason| {
            Fault::new(reason)
                .error(format!("Rejected by the rule `{}`", self.name))
                .resolution("Correct the record at its source, or change the rule.")
        }))
    }

    #[cold]
    fn blame(&self, mut fault: Fault) -> Fault {
        fault.reason = format!("in the rule `{}`, {}", self.name, fault.reason);
        fault
    }
}

impl Act<'_> {
    /// What the act did, as a preview tells it.
    fn describe<'a>(&'a self, before: &Row<'a>, after: &Row<'a>, arena: &'a Arena) -> Option<String> {
        let shown = |field: &Accessor, row: &Row| field.get(row.record).map(|value| excerpt(&value.to_string()));
        Some(match self {
            Act::Set(CompiledAssignment { target, .. }) => match (shown(target, before), shown(target, after)?) {
                (Some(old), new) => format!("{}: {old} → {new}", target.path()),
                (None, new) => format!("{} = {new}", target.path()),
            },
            Act::Remove(field) => shown(field, before).map(|_| format!("removed {}", field.path()))?,
            Act::Tag(message) => format!("tagged: {}", message.fill(after, arena)),
            Act::Reject(message) => format!("rejected: {}", message.fill(after, arena)),
        })
    }
}
