//! What stands between `then` and `end`.

use std::mem;

use pipewright_formula::Operator;
use pipewright_record::{Segment, Value, excerpt};

use super::{Home, Parsed, Parser, syntax, unsupported};
use crate::methods::{GET, TO_TEXT, TRUNCATE};
use crate::program::{Change, Expr, Form, Statement};

const ONE_RECORD: &str = "The record is the only fact. To take it out, use `reject(\"reason\")`.";

impl Parser<'_> {
    pub(super) fn statement(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        let (written, word) = (self.here(), self.peek(0));
        let (quoted, is_called) = (format!("`{}`", excerpt(word)), self.peek(1) == "(");
        match word {
            ";" => return self.expect(";"),
            "{" => return self.block(out),
            "if" => return self.choice(out),
            "modify" if is_called => return self.modify(out),
            "update" if is_called => {
                self.fact()?;
                out.push(Statement::Update);
            }
            "tag" | "reject" if is_called => {
                self.take();
                let message = self.bracketed()?;
                let message = self.node(Form::Method(&TO_TEXT), vec![message], written.start)?;
                out.push(if word == "tag" { Statement::Tag(message) } else { Statement::Reject(message) });
            }
            "insert" | "insertLogical" | "delete" | "retract" | "drools" | "kcontext" => {
                return Err(unsupported(&quoted, written, ONE_RECORD));
            }
            "System" => return Err(unsupported(&quoted, written, "To leave a message, use `tag(\"message\")`.")),
            "for" | "foreach" | "while" | "do" | "switch" | "try" | "throw" | "return" | "break" | "continue" => {
                return Err(unsupported(&quoted, written, "Do this in a script step."));
            }
            _ => {
                self.eat("final");
                match self.type_ahead(0) {
                    Some((_, end)) if self.is_word(end) && matches!(self.peek(end + 1), "=" | ";") => {
                        self.declaration(out)?;
                    }
                    _ => self.action(out)?,
                }
            }
        }
        // MVEL lets a line break stand for the semicolon.
        if self.starts_line() || matches!(self.peek(0), "end" | "}") { Ok(()) } else { self.expect(";") }
    }

    /// Statements in braces, or one without. What they declare ends with them.
    fn block(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        let outside = self.rule.variables.len();
        self.nested(|parser| {
            if !parser.eat("{") {
                return parser.statement(out).map(|()| _ = parser.eat(";"));
            }
            while !matches!(parser.peek(0), "}" | "end" | "") {
                parser.statement(out)?;
            }
            parser.expect("}")
        })?;
        self.rule.variables.truncate(outside);
        Ok(())
    }

    fn choice(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        let start = self.here().start;
        self.take();
        let test = self.bracketed()?;
        let test = self.node(Form::And, vec![test], start)?;
        let (before, mut then, mut otherwise) = (self.rule.variables.clone(), Vec::new(), Vec::new());
        self.block(&mut then)?;
        let after = mem::replace(&mut self.rule.variables, before);
        if self.eat("else") {
            self.block(&mut otherwise)?;
        }
        self.merge(&after);
        out.push(Statement::If(test, then, otherwise));
        Ok(())
    }

    /// Takes `update($r)` or `modify($r)`.
    fn fact(&mut self) -> Parsed<Expr> {
        self.take();
        self.rule.updates = true;
        let fact = self.bracketed()?;
        if self.home(&fact) != Home::Field(Vec::new()) {
            return Err(syntax("this is not the record, which is bound as in `$r : Map(…)`".into(), fact.range));
        }
        self.leaf(Form::Record, fact.range.start)
    }

    fn modify(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        self.rule.this = Some(self.fact()?);
        self.expect("{")?;
        while !self.eat("}") {
            self.action(out)?;
            if self.peek(0) != "}" && !self.eat(";") {
                self.expect(",")?;
            }
        }
        self.rule.this = None;
        out.push(Statement::Update);
        Ok(())
    }

    fn declaration(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        let (start, kind, name) = (self.here().start, self.type_name()?, self.new_name()?);
        let value = if self.eat("=") {
            let value = self.expression()?;
            let value = self.stored(value, out)?;
            self.typed(kind, value)?
        } else {
            let is_whole = matches!(kind, "int" | "long" | "short" | "Integer" | "Long" | "Short");
            Expr { is_whole, ..self.leaf(Form::Constant(Value::Null), start)? }
        };
        let slot = self.declare(name, value.is_whole, Home::Unknown);
        self.assign(slot, value, out);
        Ok(())
    }

    /// An assignment, or a call that changes something.
    fn action(&mut self, out: &mut Vec<Statement>) -> Parsed<()> {
        let start = self.here().start;
        let target = self.chain()?;
        let mark = self.peek(0);
        if !matches!(mark, "=" | "+=" | "-=" | "*=" | "/=" | "++" | "--") {
            return match target.form {
                Form::Change(change) => self.change(change, &target, out),
                _ => Err(syntax("this works out a value and does nothing with it".into(), target.range)),
            };
        }
        self.take();
        let value = if matches!(mark, "++" | "--") { self.whole(1, start)? } else { self.expression()? };
        let mut value = self.stored(value, out)?;
        if let Some(operator) = Operator::spelt(&mark[..1]) {
            value = self.calculation(operator, target.clone(), value, start)?;
            if target.is_whole {
                value = self.node(Form::Method(&TRUNCATE), vec![value], start)?;
            }
        }
        let mut operands = match &target.form {
            Form::Local(slot) => {
                let value = if target.is_whole { self.typed("int", value)? } else { value };
                self.assign(*slot, value, out);
                return Ok(());
            }
            Form::Field(place) if let [above @ .., Segment::Key(key)] = &self.fields[*place].clone()[..] => {
                vec![self.field(above.to_vec(), start)?, self.leaf(Form::Text(key.as_str().into()), start)?]
            }
            Form::Method(method) if std::ptr::eq(*method, &GET) => target.operands.to_vec(),
            _ => return Err(syntax("this cannot be given a value".into(), target.range)),
        };
        operands.push(value);
        let call = self.node(Form::Change(Change::Put), operands, start)?;
        self.change(Change::Put, &call, out)
    }
}
