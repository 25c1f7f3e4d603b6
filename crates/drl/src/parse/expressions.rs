//! Expressions, from the loosest operator to a single name.

use std::mem;

use pipewright_formula::Operator;
use pipewright_record::{Diagnostic, Value, excerpt};

use super::tokens::Token;
use super::{Parsed, Parser, Variable, syntax, unsupported};
use crate::coercion::{drools_date, numeric};
use crate::methods::{CONTAINS, LENGTH, NEW_MAP, TO_NUMBER, TO_WHOLE, TRUNCATE};
use crate::program::{Expr, Form};

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const WORD_OPERATORS: [&str; 9] =
    ["matches", "contains", "excludes", "memberOf", "in", "notin", "str", "soundslike", "instanceof"];

impl<'t> Parser<'t> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.here().start;
            let test = parser.series("||", Form::Or, |parser| parser.series("&&", Form::And, Self::comparison))?;
            if !parser.eat("?") {
                return Ok(test);
            }
            let outer = mem::replace(&mut parser.rule.awaits_colon, true);
            let one = parser.expression()?;
            parser.rule.awaits_colon = outer;
            parser.expect(":")?;
            let other = parser.expression()?;
            parser.node(Form::Choice, vec![test, one, other], start)
        })
    }

    pub(super) fn bracketed(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let inner = self.expression()?;
        self.expect(")").map(|()| inner)
    }

    /// Expressions with commas between them, up to and with the closing mark.
    pub(super) fn list(&mut self, close: &str) -> Parsed<Vec<Expr>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }

    fn series(&mut self, mark: &str, form: Form, operand: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let (start, mut operands) = (self.here().start, vec![operand(self)?]);
        while self.eat(mark) {
            operands.push(operand(self)?);
        }
        if operands.len() == 1 { Ok(operands.remove(0)) } else { self.node(form, operands, start) }
    }

    /// Whether an operator stands so many tokens ahead, rather than a field that is named like one.
    fn is_operator(&self, ahead: usize) -> bool {
        let (word, next) = (self.peek(ahead), self.peek(ahead + 1));
        match word {
            "not" => WORD_OPERATORS.contains(&next),
            "str" => next == "[" && self.is_word(ahead + 2),
            _ if WORD_OPERATORS.contains(&word) => next == "(" || self.token(ahead + 1).0 != Token::Mark,
            _ => COMPARISONS.contains(&word),
        }
    }

    /// Whether tests without a left side follow in brackets, as in `n (> 1 && < 9)`.
    pub(super) fn opens_tests(&self) -> bool {
        let brackets = (0..super::MOST_LEVELS).take_while(|ahead| self.peek(*ahead) == "(").count();
        brackets > 0 && self.is_operator(brackets)
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        let (start, outer_guards) = (self.here().start, mem::take(&mut self.rule.guards));
        let mut left = match self.rule.subject.clone().filter(|_| self.is_operator(0)) {
            Some(subject) => subject,
            None => self.arithmetic(0)?,
        };
        if self.opens_tests() {
            self.rule.subject = Some(left);
            left = self.bracketed()?;
        }
        while self.is_operator(0) || WORD_OPERATORS.contains(&self.peek(0)) {
            let subject = left.clone();
            left = self.test(left, start)?;
            self.rule.subject = self.rule.this.is_some().then_some(subject);
        }
        let mut tests = mem::replace(&mut self.rule.guards, outer_guards);
        if tests.is_empty() || matches!(left.form, Form::Field(_) | Form::Arithmetic(_)) {
            self.rule.guards.append(&mut tests);
            return Ok(left);
        }
        // Of a bare binding through `!.`, only the guard is a test.
        tests.extend((!matches!(left.form, Form::Local(_))).then_some(left));
        self.node(Form::And, tests, start)
    }

    fn test(&mut self, left: Expr, start: usize) -> Parsed<Expr> {
        let is_negated = self.eat("not") != matches!(self.peek(0), "notin" | "excludes");
        let written = self.here();
        let test = match self.take() {
            "in" | "notin" => {
                self.expect("(")?;
                let operands = [left].into_iter().chain(self.list(")")?).collect();
                self.node(Form::In, operands, start)?
            }
            "str" => {
                self.expect("[")?;
                if !matches!(self.peek(0), "startsWith" | "endsWith" | "length") {
                    return Err(self.expected("`startsWith`, `endsWith` or `length`"));
                }
                let name = self.take();
                self.expect("]")?;
                let right = self.arithmetic(0)?;
                if name == "length" {
                    let length = self.node(Form::Method(&LENGTH), vec![left], start)?;
                    self.node(Form::Compare(Operator::Equal), vec![length, right], start)?
                } else {
                    self.call(name, written, vec![left, right], start)?
                }
            }
            word @ ("soundslike" | "instanceof") => {
                return Err(unsupported(&format!("`{word}`"), written, "Use `==`, `in` or `matches`."));
            }
            word => match (word, self.right_side(word)?, Operator::spelt(word)) {
                (_, right, Some(operator)) => {
                    self.node(Form::Compare(operator), vec![left, dated(right, operator)], start)?
                }
                ("matches", right, _) => self.call("matches", written, vec![left, right], start)?,
                ("memberOf", right, _) => self.node(Form::Method(&CONTAINS), vec![right, left], start)?,
                (_, right, _) => self.node(Form::Method(&CONTAINS), vec![left, right], start)?,
            },
        };
        if is_negated { self.node(Form::Not, vec![test], start) } else { Ok(test) }
    }

    /// An ordering binds more tightly than an equality, as in `a > 1 == b > 1`.
    fn right_side(&mut self, operator: &str) -> Parsed<Expr> {
        let (start, right) = (self.here().start, self.arithmetic(0)?);
        let goes_on = matches!(operator, "==" | "!=") && matches!(self.peek(0), "<" | "<=" | ">" | ">=");
        if goes_on { self.test(right, start) } else { Ok(right) }
    }

    fn arithmetic(&mut self, tightness: usize) -> Parsed<Expr> {
        const MARKS: [&[&str]; 2] = [&["+", "-"], &["*", "/", "%"]];
        let Some(marks) = MARKS.get(tightness) else { return self.unary() };
        let (start, mut left) = (self.here().start, self.arithmetic(tightness + 1)?);
        while let Some(operator) = Operator::spelt(self.peek(0)).filter(|_| marks.contains(&self.peek(0))) {
            self.take();
            let right = self.arithmetic(tightness + 1)?;
            left = self.calculation(operator, left, right, start)?;
        }
        Ok(left)
    }

    /// Java divides whole numbers without a fraction. MVEL, which is also the language of `when`, does not.
    pub(super) fn calculation(&self, operator: Operator, left: Expr, right: Expr, start: usize) -> Parsed<Expr> {
        let result = self.node(Form::Arithmetic(operator), vec![left, right], start)?;
        match operator {
            Operator::Divide if result.is_whole && self.rule.is_in_then && !self.rule.is_mvel => {
                self.node(Form::Method(&TRUNCATE), vec![result], start)
            }
            Operator::Divide => Ok(Expr { is_whole: false, ..result }),
            _ => Ok(result),
        }
    }

    pub(super) fn whole(&self, number: i64, start: usize) -> Parsed<Expr> {
        Ok(Expr { is_whole: true, ..self.leaf(Form::Constant(Value::Int(number)), start)? })
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let start = self.here().start;
        if let mark @ ("!" | "-" | "+") = self.peek(0) {
            self.take();
            let operand = self.nested(Self::unary)?;
            return match Operator::spelt(mark) {
                Some(operator) => self.calculation(operator, self.whole(0, start)?, operand, start),
                None => self.node(Form::Not, vec![operand], start),
            };
        }
        if let Some(kind) = self.cast() {
            let operand = self.nested(Self::unary)?;
            return match kind {
                "int" | "long" | "short" => self.node(Form::Method(&TRUNCATE), vec![operand], start),
                _ => self.typed(kind, operand),
            };
        }
        let may_bind = self.rule.this.is_some() && !self.rule.is_in_then && !self.rule.awaits_colon;
        if may_bind && self.is_word(0) && self.peek(1) == ":" {
            let name = self.new_name()?;
            self.take();
            let value = self.chain()?;
            let slot = self.declare(name, value.is_whole, self.home(&value));
            let binding = self.node(Form::Bind(slot), vec![value], start)?;
            self.rule.bindings.push(binding);
            return self.leaf(Form::Local(slot), start);
        }
        self.chain()
    }

    /// Takes a cast, if one is next, and gives its type.
    fn cast(&mut self) -> Option<&'t str> {
        let (kind, end) = (self.peek(0) == "(").then(|| self.type_ahead(1)).flatten()?;
        let is_primitive = matches!(kind, "int" | "long" | "short" | "double" | "float" | "boolean");
        let is_class = kind.starts_with(char::is_uppercase) && !self.is_operator(end + 1);
        let has_operand = self.peek(end + 1) == "(" || !matches!(self.token(end + 1).0, Token::Mark | Token::End);
        (self.peek(end) == ")" && (is_primitive || (is_class && has_operand))).then(|| {
            self.at += end + 1;
            kind
        })
    }

    /// A value as a variable or a cast of this type holds it.
    pub(super) fn typed(&self, kind: &str, value: Expr) -> Parsed<Expr> {
        let start = value.range.start;
        match kind {
            "int" | "long" | "short" | "Integer" | "Long" | "Short" if !value.is_whole => {
                self.node(Form::Method(&TO_WHOLE), vec![value], start)
            }
            "double" | "float" => self.node(Form::Method(&TO_NUMBER), vec![value], start),
            "Double" | "Float" | "Object" | "Number" => Ok(Expr { is_whole: false, ..value }),
            _ => Ok(value),
        }
    }

    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        let start = self.here().start;
        match self.token(0).0.clone() {
            Token::Text(_) => self.quoted().and_then(|text| self.leaf(Form::Text(text.into()), start)),
            Token::Number => self.number(),
            Token::Word => self.name(),
            _ if self.peek(0) == "(" => self.bracketed(),
            _ if self.eat("[") => self.list("]").and_then(|items| self.node(Form::List, items, start)),
            _ => Err(self.expected("a value")),
        }
    }

    fn number(&mut self) -> Parsed<Expr> {
        let (range, written) = (self.here(), self.take().replace('_', ""));
        let digits = written.strip_suffix(['l', 'L', 'd', 'D', 'f', 'F', 'B', 'I']).unwrap_or(&written);
        let is_octal = digits.len() > 1 && digits.starts_with('0') && !digits.contains('.');
        match numeric(Value::Text(digits)) {
            Value::Int(int) if !is_octal => {
                Ok(Expr { is_whole: !written.ends_with(['d', 'D', 'f', 'F', 'B']), ..self.whole(int, range.start)? })
            }
            Value::Decimal(decimal) if !is_octal => self.leaf(Form::Constant(Value::Decimal(decimal)), range.start),
            _ => Err(syntax(format!("`{}` is not a decimal number of at most 28 digits", excerpt(&written)), range)),
        }
    }

    fn name(&mut self) -> Parsed<Expr> {
        let (range, name) = (self.here(), self.peek(0));
        let start = range.start;
        let is_known = self.rule.variables.contains_key(name) || self.globals.contains_key(name);
        if !is_known && let Some(call) = self.static_call()? {
            return Ok(call);
        }
        self.take();
        let is_called = self.peek(0) == "(" && !self.opens_tests();
        match (name, self.rule.variables.get(name), self.rule.this.clone()) {
            ("null", ..) => self.leaf(Form::Constant(Value::Null), start),
            ("true" | "false", ..) => self.leaf(Form::Constant(Value::Bool(name == "true")), start),
            ("new", ..) => self.new_object(start),
            ("this", _, Some(this)) => Ok(Expr { range, ..this }),
            (_, Some(Variable::Fact), _) => self.leaf(Form::Record, start),
            (_, Some(&Variable::Local { slot, is_whole, .. }), _) => {
                Ok(Expr { is_whole, ..self.leaf(Form::Local(slot), start)? })
            }
            _ if is_known => match self.globals[name].clone() {
                Some(form) => self.leaf(form, start),
                None => {
                    let problem = Diagnostic::error("unknown-param", format!("the global `{name}` has no value"));
                    Err(problem.range(range).help("Give the pipeline a parameter of that name.").into())
                }
            },
            (_, _, Some(this)) if is_called => self.method(this, name, range, start),
            (_, _, Some(this)) if !name.starts_with('$') => self.property(this, name, start),
            _ if is_called => {
                let help = "A rule may call `update`, `modify`, `tag`, `reject`, and methods of its variables.";
                Err(unsupported(&format!("`{}`", excerpt(name)), range, help))
            }
            _ => {
                let known = self.rule.variables.keys().copied();
                Err(Diagnostic::unknown("unknown-variable", "variable", name, known).range(range).into())
            }
        }
    }

    fn new_object(&mut self, start: usize) -> Parsed<Expr> {
        let kind = self.type_name()?;
        self.expect("(")?;
        match (kind, self.list(")")?.len()) {
            ("HashMap" | "LinkedHashMap", 0) => self.leaf(Form::Method(&NEW_MAP), start),
            ("ArrayList" | "LinkedList", 0) => self.leaf(Form::List, start),
            _ => {
                let help = "A rule can make an empty `HashMap` or `ArrayList`.";
                Err(unsupported(&format!("`{}`", excerpt(&self.text[self.since(start)])), self.since(start), help))
            }
        }
    }
}

/// A bound such as `"1-Mar-2025"` is a date, even against a field that holds its date as text.
fn dated(bound: Expr, operator: Operator) -> Expr {
    let date = match (&bound.form, operator) {
        (_, Operator::Equal | Operator::NotEqual) => None,
        (Form::Text(text), _) => drools_date(text),
        _ => None,
    };
    date.map_or(bound.clone(), |date| Expr { form: Form::Constant(date), ..bound })
}
