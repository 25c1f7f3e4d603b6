//! The rule engine: fires the first rule that holds, matches again those that it may have affected, and so on.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::mem;

use pipewright_drl::{Evaluator, Rematch};
use pipewright_engine::{Note, Operator, Outcome, Outlet, Port, Worker};
use pipewright_record::{Accessor, Fault, Kind, Path, Row, Value};

use super::Written;
use super::acts::{Act, Desk, Operand};
use super::home::{Home, Locator};
use super::rule::{Rule, can_tag, root};

/// The field that collects tags.
pub const ISSUES: &str = "issues";

/// How often one rule may fire for one record.
const MOST_FIRINGS: u16 = 1000;
/// Beyond this many, firings are left out of a preview, and their memory is watched.
const FEW_FIRINGS: u16 = 20;
const MOST_BATCH_BYTES: usize = 512 << 20;

pub fn issues_taken(kind: Kind) -> Fault {
    Fault::new(format!("tags go in the list `{ISSUES}`, but that field is {}", kind.described()))
        .resolution("Rename the field above this step.")
}

/// Rules are known by their turn: their place in the order in which they get to fire.
pub struct RuleSet {
    written: Written,
    home: Home,
    rejected: Port,
    /// The rules that read each field, by its root.
    readers: HashMap<String, Vec<usize>>,
    readers_of_all: Vec<usize>,
    groups: HashMap<String, Vec<usize>>,
    everyone: Vec<usize>,
}

impl RuleSet {
    pub fn new(mut written: Written, home: Home, rejected: Port) -> Self {
        written.rules.sort_by_key(|rule| Reverse(rule.salience));
        let (mut readers, mut groups) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (turn, rule) in written.rules.iter().enumerate() {
            rule.reads.iter().flatten().for_each(|root| readers.entry(root.clone()).or_default().push(turn));
            rule.group.iter().for_each(|group| groups.entry(group.clone()).or_default().push(turn));
        }
        readers.values_mut().for_each(Vec::dedup);
        let everyone: Vec<usize> = (0..written.rules.len()).collect();
        let readers_of_all = everyone.iter().copied().filter(|turn| written.rules[*turn].reads.is_none()).collect();
        RuleSet { written, home, rejected, readers, readers_of_all, groups, everyone }
    }

    fn arm<'s>(&'s self, rule: &'s Rule) -> Armed<'s> {
        let readers = |field: Option<&Path>| match field {
            Some(path) => self.readers.get(root(path)).map_or(&[][..], Vec::as_slice),
            None => &self.everyone,
        };
        let name = &self.written.names[rule.counter];
        let rejection = Fault::new("")
            .error(format!("Rejected by the rule `{name}`"))
            .resolution("Correct the record at its source, or change the rule.");
        Armed {
            rule,
            name,
            when: Operand::of(&rule.when),
            acts: Act::all(&rule.effects, &readers),
            rivals: rule.group.as_ref().map_or(&[], |group| &self.groups[group]),
            rejection: RefCell::new(rejection),
        }
    }
}

impl Operator for RuleSet {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(Agenda {
            set: self,
            rules: self.written.rules.iter().map(|rule| self.arm(rule)).collect(),
            drl: Evaluator::new(&self.written.symbols),
            issues: can_tag(&self.written.rules).then(|| Accessor::new(Path::key(ISSUES))),
            locator: self.home.locator(),
        }))
    }

    fn tallies(&self) -> Vec<String> {
        self.written.names.clone()
    }
}

/// A rule on one worker.
struct Armed<'s> {
    rule: &'s Rule,
    name: &'s str,
    when: Operand<'s>,
    acts: Vec<Act<'s>>,
    rivals: &'s [usize],
    /// Kept, so that rejecting a record allocates nothing.
    rejection: RefCell<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    ToMatch,
    Unmet,
    /// It has fired, or a rival has.
    Spent,
    /// Spent, unless it has stopped being true.
    ToConfirm,
}

struct Agenda<'s> {
    set: &'s RuleSet,
    rules: Vec<Armed<'s>>,
    drl: Evaluator,
    issues: Option<Accessor>,
    locator: Locator<'s>,
}

/// Where each rule stands with one record. Its buffers serve the whole batch.
struct Hearing {
    standings: Vec<Standing>,
    firings: Vec<u16>,
    /// The spent rules that any update brings back.
    restless: Vec<usize>,
    /// No rule before this one is waiting.
    next: usize,
}

impl Worker for Agenda<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (agenda, count): (&'a Agenda, _) = (self, self.rules.len());
        let standings = vec![Standing::ToMatch; count];
        let mut hearing = Hearing { standings, firings: vec![0; count], restless: Vec::new(), next: 0 };
        let mut desk = Desk::new(out.arena(), &agenda.drl, out.is_preview());
        out.each(rows, |row, out| {
            hearing.standings.fill(Standing::ToMatch);
            hearing.firings.fill(0);
            hearing.restless.clear();
            hearing.next = 0;
            desk.clear();
            agenda.hear(row, &mut hearing, &mut desk, out)
        });
    }
}

impl Agenda<'_> {
    fn hear<'a>(
        &'a self,
        original: Row<'a>,
        hearing: &mut Hearing,
        desk: &mut Desk<'a>,
        out: &mut Outlet<'a>,
    ) -> Result<Outcome, Fault> {
        // Conditions see the record as it was at the last update.
        let (mut row, mut matched) = (original, original);
        while let Some(armed) = self.rules.get(hearing.next) {
            let (turn, standing) = (hearing.next, hearing.standings[hearing.next]);
            hearing.next += 1;
            if matches!(standing, Standing::Unmet | Standing::Spent) {
                continue;
            }
            let holds = desk.holds(&armed.when, &matched);
            if out.follows(&row) {
                armed.rule.explain(armed.name, holds.as_ref().ok().copied(), &matched, out);
            }
            if !holds.map_err(|fault| self.blame(armed, fault))? {
                hearing.standings[turn] = Standing::Unmet;
                continue;
            }
            hearing.spend(turn, armed.rule);
            if standing == Standing::ToConfirm {
                continue;
            }
            for &rival in armed.rivals {
                if hearing.standings[rival] == Standing::ToMatch {
                    hearing.spend(rival, self.rules[rival].rule);
                }
            }
            hearing.firings[turn] += 1;
            let fired = armed.fire(hearing.firings[turn], &mut row, desk, out);
            if let Some(reason) = fired.map_err(|fault| self.blame(armed, fault))? {
                let mut rejection = armed.rejection.borrow_mut();
                reason.clone_into(&mut rejection.reason);
                return out.reject(self.set.rejected, original, &rejection);
            }
            if mem::take(&mut desk.is_updated) {
                matched = row;
                self.update(turn, hearing, desk);
            }
        }
        if let Some(issues) = &self.issues {
            match issues.get(row.record).unwrap_or(Value::Null) {
                Value::Null => {}
                Value::List(earlier) => _ = desk.tags.splice(..0, earlier.iter().copied()),
                other => return Err(issues_taken(other.kind())),
            }
            row.record = issues.set(row.record, Value::List(out.arena().values(&desk.tags)), out.arena())?;
        }
        out.pass(row)
    }

    /// Puts back on the agenda the rules that the changes so far concern. `cause` is the rule that fired.
    #[inline]
    fn update<'a>(&'a self, cause: usize, hearing: &mut Hearing, desk: &mut Desk<'a>) {
        let Hearing { standings, restless, next, .. } = hearing;
        let mut wake = |turn: usize| {
            let rule = self.rules[turn].rule;
            standings[turn] = match (standings[turn], rule.rematch) {
                (Standing::Unmet, _) => Standing::ToMatch,
                (Standing::Spent, Some(Rematch::AfterUnmet)) => Standing::ToConfirm,
                (Standing::Spent, Some(_)) if !(rule.no_loop && turn == cause) => Standing::ToMatch,
                (standing, _) => return standing != Standing::Spent,
            };
            *next = turn.min(*next);
            true
        };
        if !desk.stale.is_empty() {
            desk.stale.push(&self.set.readers_of_all);
            for readers in desk.stale.drain(..) {
                readers.iter().for_each(|turn| _ = wake(*turn));
            }
        }
        restless.retain(|turn| !wake(*turn));
    }

    #[cold]
    fn blame(&self, armed: &Armed, mut fault: Fault) -> Fault {
        fault.reason = format!("in the rule `{}`, {}", armed.name, fault.reason);
        self.locator.place(fault)
    }
}

impl Hearing {
    #[inline]
    fn spend(&mut self, turn: usize, rule: &Rule) {
        self.standings[turn] = Standing::Spent;
        if rule.rematch == Some(Rematch::Always) {
            self.restless.push(turn);
        }
    }
}

impl Armed<'_> {
    /// Gives the reason if the rule rejects the record.
    #[inline]
    fn fire<'a>(
        &'a self,
        firing: u16,
        row: &mut Row<'a>,
        desk: &mut Desk<'a>,
        out: &mut Outlet<'a>,
    ) -> Result<Option<&'a str>, Fault> {
        if firing > FEW_FIRINGS && (firing > MOST_FIRINGS || out.arena().bump().allocated_bytes() > MOST_BATCH_BYTES) {
            return Err(self.endless(firing - 1));
        }
        out.tally(self.rule.counter);
        let rejection = desk.perform(&self.acts, row);
        if let Some(changes) = desk.changes.as_mut().map(mem::take).filter(|_| firing <= FEW_FIRINGS) {
            out.note(row, Note::Rule { name: self.name.into(), changes });
        }
        rejection
    }

    #[cold]
    fn endless(&self, firings: u16) -> Fault {
        self.when.own(
            Fault::new(format!("the condition is still true after {firings} firings, so it would fire without end"))
                .error("Endless rule")
                .resolution("Have the rule make its own condition false, or give it `no-loop`."),
        )
    }
}
