//! What stands between `when` and `then`. The one fact is the record, so every pattern is a test of it.

use std::mem;

use super::{Parsed, Parser, Variable, over_limit, syntax, unsupported};
use crate::program::{Expr, Form, Match, Rematch, Statement};

const MOST_BRANCHES: usize = 64;
const ONE_RECORD: &str = "Rules see one record at a time. Test its fields inside the pattern, or use a script.";

/// Tests that must all hold.
#[derive(Clone)]
struct Branch {
    tests: Vec<Expr>,
    rematch: Rematch,
}

impl Branch {
    fn without_fact(tests: Vec<Expr>) -> Vec<Branch> {
        vec![Branch { tests, rematch: Rematch::AfterUnmet }]
    }
}

impl Parser<'_> {
    pub(super) fn conditions(&mut self) -> Parsed<Vec<Match>> {
        let (start, mut branches) = (self.here().start, Branch::without_fact(Vec::new()));
        while !matches!(self.peek(0), "then" | "end" | "") {
            let next = self.either()?;
            branches = self.product(branches, &next)?;
            self.eat(";");
        }
        let finish = |Branch { tests, rematch }| {
            let binding = |test: &Expr| match test.form {
                Form::Bind(slot) => Some(Statement::Let(slot, test.operands[0].clone())),
                _ => None,
            };
            let bindings = tests.iter().filter_map(binding).collect();
            Ok(Match { test: self.node(Form::And, tests, start)?, bindings, rematch })
        };
        branches.into_iter().map(finish).collect()
    }

    fn product(&self, left: Vec<Branch>, right: &[Branch]) -> Parsed<Vec<Branch>> {
        self.count_branches(left.len() * right.len())?;
        let mut joined = Vec::new();
        for one in left {
            for (mut one, other) in std::iter::repeat_n(one, right.len()).zip(right) {
                one.tests.extend_from_slice(&other.tests);
                self.within_limits(0, one.tests.len())?;
                joined.push(Branch { rematch: one.rematch.max(other.rematch), ..one });
            }
        }
        Ok(joined)
    }

    fn count_branches(&self, count: usize) -> Parsed<()> {
        let message = || format!("with each `or` written out, this is over the limit of {MOST_BRANCHES} rules");
        if count > MOST_BRANCHES { Err(over_limit(message(), self.here())) } else { Ok(()) }
    }

    fn either(&mut self) -> Parsed<Vec<Branch>> {
        let before = self.rule.variables.clone();
        let mut branches = self.both()?;
        while self.eat("or") || self.eat("||") {
            let so_far = mem::replace(&mut self.rule.variables, before.clone());
            branches.extend(self.both()?);
            self.count_branches(branches.len())?;
            self.merge(&so_far);
        }
        Ok(branches)
    }

    fn both(&mut self) -> Parsed<Vec<Branch>> {
        let mut branches = self.nested(Self::element)?;
        while self.eat("and") || self.eat("&&") {
            let next = self.nested(Self::element)?;
            branches = self.product(branches, &next)?;
        }
        Ok(branches)
    }

    fn element(&mut self) -> Parsed<Vec<Branch>> {
        let start = self.here().start;
        match self.peek(0) {
            "(" => {
                self.take();
                let branches = self.either()?;
                self.expect(")").map(|()| branches)
            }
            "eval" => {
                self.take();
                Ok(Branch::without_fact(vec![self.bracketed()?]))
            }
            "not" | "exists" => {
                let (is_negated, outside) = (self.take() == "not", self.rule.variables.len());
                let branches = self.nested(Self::element)?;
                self.rule.variables.truncate(outside);
                let each = branches.into_iter().map(|branch| self.node(Form::And, branch.tests, start));
                let any = self.node(Form::Or, each.collect::<Parsed<_>>()?, start)?;
                Ok(Branch::without_fact(vec![if is_negated { self.node(Form::Not, vec![any], start)? } else { any }]))
            }
            word @ ("forall" | "accumulate" | "acc" | "collect" | "groupby" | "from" | "over" | "do" | "if") => {
                Err(unsupported(&format!("`{word}`"), self.here(), ONE_RECORD))
            }
            _ if self.peek(1) == ":" => {
                let name = if self.rule.variables.get(self.peek(0)) == Some(&Variable::Fact) {
                    self.take()
                } else {
                    self.new_name()?
                };
                self.take();
                self.rule.variables.insert(name, Variable::Fact);
                if self.peek(0) == "(" { self.nested(Self::element) } else { self.pattern() }
            }
            _ => self.pattern(),
        }
    }

    fn pattern(&mut self) -> Parsed<Vec<Branch>> {
        let start = self.here().start;
        let name = self.type_name().map_err(|_| self.expected("a pattern such as `$r : Map(…)`"))?;
        let written = self.since(start);
        self.expect("(")?;
        let this = self.leaf(Form::Record, start)?;
        let tests = self.constraints(this)?;
        if let word @ ("from" | "over") = self.peek(0) {
            return Err(unsupported(&format!("`{word}`"), self.here(), ONE_RECORD));
        }
        let is_map = matches!(name, "Map" | "HashMap" | "LinkedHashMap" | "Object");
        if !is_map && *self.rule.fact_type.get_or_insert(name) != name {
            return Err(unsupported("a rule over facts of two types", written, ONE_RECORD));
        }
        Ok(vec![Branch { tests, rematch: if is_map { Rematch::Always } else { Rematch::OwnFields } }])
    }

    /// The constraints on `this`, up to and with the closing bracket. Each comes after its bindings.
    pub(super) fn constraints(&mut self, this: Expr) -> Parsed<Vec<Expr>> {
        let outer = (self.rule.this.replace(this), self.rule.subject.take());
        let mut tests = Vec::new();
        while !self.eat(")") {
            self.rule.subject = None;
            let (start, bound) = (self.here().start, (self.peek(1) == ":").then(|| self.peek(0)));
            let test = self.expression()?;
            // In `a.(…)`, the bindings are left for the pattern around it.
            if outer.0.is_none() {
                tests.append(&mut self.rule.bindings);
            }
            match (&test.form, bound.and_then(|name| self.rule.slots.get_index_of(name))) {
                (Form::Local(_), Some(_)) => {}
                (Form::Arithmetic(_), Some(slot)) => tests.push(self.node(Form::Bind(slot), vec![test], start)?),
                (Form::Arithmetic(_) | Form::Text(_) | Form::Record, _) => {
                    return Err(syntax("this is not a test, as it is never true or false".into(), test.range));
                }
                _ => tests.push(test),
            }
            if self.peek(0) != ")" && !self.eat(",") {
                return Err(self.expected("an operator, `,` or `)`"));
            }
        }
        (self.rule.this, self.rule.subject) = outer;
        Ok(tests)
    }
}
