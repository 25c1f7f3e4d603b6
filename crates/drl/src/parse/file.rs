//! The top of a file, and each rule's name and attributes.

use std::collections::HashSet;
use std::sync::Arc;

use pipewright_record::{Diagnostic, Path, excerpt};
use serde_json::Value as Json;

use super::{Parsed, Parser, Scope, syntax, unsupported};
use crate::program::{Form, Program, Rule};

const MOST_PROBLEMS: usize = 50;

impl Parser<'_> {
    pub(super) fn file(mut self) -> Result<Program, Vec<Diagnostic>> {
        let mut program = Program::default();
        let (mut problems, mut names, mut is_mvel) = (Vec::new(), HashSet::new(), false);
        while !self.peek(0).is_empty() && problems.len() < MOST_PROBLEMS {
            let start = self.at;
            if let Err(problem) = self.item(&mut program, &mut names, &mut is_mvel) {
                problems.push(*problem);
                self.at = self.at.max(start + 1);
                self.skip_rule();
            }
        }
        program.symbols.fields = self.fields.into_iter().map(Path::of).collect();
        if problems.is_empty() { Ok(program) } else { Err(problems) }
    }

    /// Goes on to where the next problem can be told apart from the last.
    fn skip_rule(&mut self) {
        while !self.peek(0).is_empty() && !self.starts_rule() {
            if self.take() == "end" && self.starts_line() && self.is_word(0) {
                break;
            }
        }
    }

    fn starts_rule(&self) -> bool {
        self.peek(0) == "rule" && (self.is_word(1) || self.peek(1).starts_with(['"', '\'']))
    }

    fn item(&mut self, program: &mut Program, names: &mut HashSet<String>, is_mvel: &mut bool) -> Parsed<()> {
        let (keyword, start) = (self.here(), self.token(1).1.start);
        match self.take() {
            ";" => {}
            "package" => _ = self.type_name()?,
            "import" => {
                _ = self.eat("static") || self.eat("function");
                self.word("a name")?;
                while self.eat(".") && !self.eat("*") {
                    self.word("a name")?;
                }
                program.imports.push(self.text[self.since(start)].into());
            }
            "global" => {
                self.type_name()?;
                let name = self.word("the name of the global")?;
                let form = self.params.get(name).map(|value| match value {
                    Json::String(text) => Form::Text(text.as_str().into()),
                    other => Form::Global(Arc::new(other.clone())),
                });
                self.globals.insert(name, form);
                program.globals.push(self.text[self.since(start)].into());
            }
            "dialect" => *is_mvel = self.quoted()? == "mvel",
            "rule" => {
                self.rule = Scope { is_mvel: *is_mvel, ..Scope::default() };
                let name = if self.is_word(0) { self.take().into() } else { self.quoted()? };
                if !names.insert(name.clone()) {
                    return Err(syntax(format!("two rules are named `{}`", excerpt(&name)), self.since(start)));
                }
                program.rules.push(self.rule(name)?);
                program.symbols.locals = program.symbols.locals.max(self.rule.slots.len());
            }
            other => {
                let help = "A file holds `package`, `import`, `global`, `dialect` and `rule`.";
                return Err(unsupported(&format!("`{}` outside a rule", excerpt(other)), keyword, help));
            }
        }
        Ok(())
    }

    fn rule(&mut self, name: String) -> Parsed<Rule> {
        let mut rule = Rule { name, ..Rule::default() };
        while !matches!(self.peek(0), "when" | "then" | "") {
            self.attribute(&mut rule)?;
        }
        rule.is_mvel = self.rule.is_mvel;
        self.eat("when");
        let start = self.since(0).end;
        rule.matches = self.conditions()?;
        rule.when_text = start..self.here().start;
        self.expect("then")?;

        let start = self.since(0).end;
        self.rule.is_in_then = true;
        while !matches!(self.peek(0), "end" | "") && !self.starts_rule() {
            self.statement(&mut rule.then)?;
        }
        (rule.then_text, rule.updates) = (start..self.here().start, self.rule.updates);
        self.expect("end")?;
        Ok(rule)
    }

    fn attribute(&mut self, rule: &mut Rule) -> Parsed<()> {
        let start = self.here().start;
        self.take();
        while self.peek(0) == "-" && self.is_word(1) {
            self.at += 2;
        }
        match &self.text[self.since(start)] {
            "," | ";" => {}
            "salience" => rule.salience = self.salience()?,
            "enabled" => rule.is_disabled = !self.switch()?,
            "no-loop" => rule.no_loop = self.switch()?,
            "activation-group" => rule.activation_group = Some(self.quoted()?),
            "dialect" => self.rule.is_mvel = self.quoted()? == "mvel",
            other => {
                let help = "Before `when`, a rule may have `salience`, `enabled`, `no-loop` and `activation-group`.";
                return Err(unsupported(&format!("`{}`", excerpt(other)), self.since(start), help));
            }
        }
        Ok(())
    }

    fn salience(&mut self) -> Parsed<i64> {
        let is_bracketed = self.eat("(");
        let sign = if self.eat("-") { -1 } else { 1 };
        let size: i64 = self.peek(0).parse().map_err(|_| self.expected("a whole number"))?;
        self.take();
        if is_bracketed {
            self.expect(")")?;
        }
        Ok(sign * size)
    }

    /// Left out, it is true.
    fn switch(&mut self) -> Parsed<bool> {
        if self.eat("(") {
            let is_on = self.peek(0).parse().map_err(|_| self.expected("`true` or `false`"))?;
            self.take();
            return self.expect(")").map(|()| is_on);
        }
        Ok(self.eat("true") || !self.eat("false"))
    }
}
