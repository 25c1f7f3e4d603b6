//! Rules in Drools DRL, and their translation to the rules that the engine fires.

use pipewright_drl::{Program, Statement};
use pipewright_engine::Checker;
use pipewright_record::{Diagnostic, Fields, Kind, Lookup, Severity};

use super::Written;
use super::rule::{Effect, Rule, Term, effects_of, root};

/// Problems are reported at `drl`, with a range of the text.
pub fn check(text: &str, checker: &mut Checker) -> Option<Written> {
    let Program { rules: parsed, symbols, .. } = pipewright_drl::parse(text, checker.params())
        .map_err(|problems| problems.into_iter().for_each(|problem| checker.report("drl", problem)))
        .ok()?;
    if parsed.is_empty() {
        checker.report("drl", Diagnostic::warning("no-rules", "there is no rule here"));
    }
    let (mut rules, mut tested) = (Vec::new(), Vec::new());
    for (counter, rule) in parsed.iter().enumerate().filter(|(_, rule)| !rule.is_disabled) {
        for one in &rule.matches {
            let (named, reads_others) = symbols.reads(&one.test);
            rules.push(Rule {
                counter,
                salience: rule.salience,
                when: Term::Drl(one.test.clone()),
                reads: (!reads_others).then(|| named.iter().map(|(path, _)| root(path).into()).collect()),
                effects: one.bindings.iter().chain(&rule.then).map(effect).collect(),
                rematch: Some(one.rematch),
                no_loop: rule.no_loop,
                group: rule.activation_group.clone(),
            });
            tested.extend(named);
        }
    }

    let mut visible = checker.input().clone();
    for effect in effects_of(&rules) {
        match effect {
            Effect::Set(path, Term::Drl(value)) => {
                visible.set(path, Fields::of_kind(Kind::Any));
                Checker::unwritable(path)
                    .into_iter()
                    .for_each(|it| checker.report("drl", it.range(value.range.clone())));
            }
            Effect::Replace(_) => visible = Fields::unknown(),
            _ => {}
        }
    }
    tested.sort_by_key(|(_, range)| range.start);
    tested.dedup();
    for (path, range) in tested {
        // Only a warning, since a missing key is null and one file may serve pipelines with different fields.
        if let Lookup::Missing(problem) = visible.lookup(path) {
            checker.report("drl", Diagnostic { severity: Severity::Warning, suggestion: None, ..problem.range(range) });
        }
    }
    Some(Written { names: parsed.into_iter().map(|rule| rule.name).collect(), rules, symbols })
}

fn effect(statement: &Statement) -> Effect {
    let all = |statements: &[Statement]| statements.iter().map(effect).collect();
    match statement {
        Statement::Set(path, value) => Effect::Set(path.clone(), Term::Drl(value.clone())),
        Statement::Remove(path) => Effect::Remove(path.clone()),
        Statement::Replace(record) => Effect::Replace(Term::Drl(record.clone())),
        Statement::Let(slot, value) => Effect::Let(*slot, Term::Drl(value.clone())),
        Statement::If(test, then, otherwise) => Effect::If(Term::Drl(test.clone()), all(then), all(otherwise)),
        Statement::Update => Effect::Update,
        Statement::Tag(message) => Effect::Tag(Term::Drl(message.clone())),
        Statement::Reject(reason) => Effect::Reject(Term::Drl(reason.clone())),
    }
}
