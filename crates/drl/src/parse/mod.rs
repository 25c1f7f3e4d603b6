//! A recursive-descent parser. Whatever it does not understand it refuses, at its place.

mod calls;
mod changes;
mod expressions;
mod file;
mod patterns;
mod statements;
mod tokens;

use std::collections::HashMap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use pipewright_formula::Params;
use pipewright_record::{Diagnostic, Segment, excerpt};

use crate::program::{Expr, Form, Program};
use tokens::Token;

/// The deepest expression or statement. Each bracket, and each operator in a row, takes one or two levels.
pub const MOST_LEVELS: usize = 200;
const MOST_PARTS: usize = 50_000;
/// Each `if` and each change goes through all the variables of its rule.
const MOST_VARIABLES: usize = 200;
const MOST_BYTES: usize = 4 << 20;
/// What the parser needs for [`MOST_LEVELS`] when it is not optimised.
const STACK_BYTES: usize = 16 << 20;

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// A `global` has the value of the parameter of its name. The first problem of each rule is reported.
pub fn parse(text: &str, params: &Params) -> Result<Program, Vec<Diagnostic>> {
    if text.len() > MOST_BYTES {
        return Err(vec![*over_limit(format!("the rules are over the limit of {} MB", MOST_BYTES >> 20), 0..0)]);
    }
    let tokens = tokens::cut(text).map_err(|problem| vec![*problem])?;
    let globals = HashMap::new();
    let parser = Parser { text, tokens, params, globals, at: 0, fields: IndexSet::new(), rule: Scope::default() };
    stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || parser.file())
}

struct Parser<'t> {
    text: &'t str,
    tokens: Vec<(Token, Range<usize>)>,
    at: usize,
    params: &'t Params,
    /// `None` for one without a parameter.
    globals: HashMap<&'t str, Option<Form>>,
    fields: IndexSet<Vec<Segment>>,
    rule: Scope<'t>,
}

/// What is known inside one rule.
#[derive(Default)]
struct Scope<'t> {
    variables: IndexMap<&'t str, Variable>,
    /// A name has the same slot on each side of an `or`.
    slots: IndexSet<&'t str>,
    levels: usize,
    is_in_then: bool,
    is_mvel: bool,
    updates: bool,
    fact_type: Option<&'t str>,
    /// What `this` and bare names refer to, inside a pattern or a `modify`.
    this: Option<Expr>,
    /// The left side of the last comparison, for `n > 1 && < 9`.
    subject: Option<Expr>,
    /// The bindings of the constraint being read.
    bindings: Vec<Expr>,
    /// Between `?` and `:`, a name before a colon is not a binding.
    awaits_colon: bool,
    /// The tests that `!.` adds to the comparison being read.
    guards: Vec<Expr>,
}

#[derive(Clone, PartialEq)]
enum Variable {
    Fact,
    Local { slot: usize, is_whole: bool, home: Home },
}

/// Where a change to a map or a list lands. Java has references, and a record has values.
#[derive(Clone, PartialEq)]
enum Home {
    /// In the variable, which was made with `new`.
    Own,
    Field(Vec<Segment>),
    Unknown,
}

fn syntax(message: String, range: Range<usize>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("syntax", message).range(range))
}

fn over_limit(message: String, range: Range<usize>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("drl-limit", message).range(range))
}

fn unsupported(what: &str, range: Range<usize>, help: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("unsupported-drl", format!("{what} is not supported")).range(range).help(help))
}

impl<'t> Parser<'t> {
    fn token(&self, ahead: usize) -> &(Token, Range<usize>) {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    /// A token as it is written, so a text has its quotes and is never taken for a keyword.
    fn peek(&self, ahead: usize) -> &'t str {
        &self.text[self.token(ahead).1.clone()]
    }

    fn is_word(&self, ahead: usize) -> bool {
        self.token(ahead).0 == Token::Word
    }

    fn here(&self) -> Range<usize> {
        self.token(0).1.clone()
    }

    /// From a place to the end of the last token that was taken.
    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.at.saturating_sub(1)].1.end.max(start)
    }

    fn starts_line(&self) -> bool {
        self.text[self.since(0).end..self.here().start].contains('\n')
    }

    fn take(&mut self) -> &'t str {
        let written = self.peek(0);
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        written
    }

    fn eat(&mut self, written: &str) -> bool {
        let is_next = self.peek(0) == written;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, written: &str) -> Parsed<()> {
        if self.eat(written) { Ok(()) } else { Err(self.expected(&format!("`{written}`"))) }
    }

    fn expected(&self, wanted: &str) -> Box<Diagnostic> {
        let message = match self.peek(0) {
            "" => format!("the text ends where {wanted} should be"),
            found => format!("`{}` stands where {wanted} should be", excerpt(found)),
        };
        syntax(message, self.here())
    }

    fn word(&mut self, wanted: &str) -> Parsed<&'t str> {
        if self.is_word(0) { Ok(self.take()) } else { Err(self.expected(wanted)) }
    }

    fn quoted(&mut self) -> Parsed<String> {
        let Token::Text(text) = self.token(0).0.clone() else { return Err(self.expected("text in quotes")) };
        self.take();
        Ok(text)
    }

    /// The type that starts so many tokens ahead, as in `java.util.List<String>`: its last name, and where it ends.
    fn type_ahead(&self, mut ahead: usize) -> Option<(&'t str, usize)> {
        while self.is_word(ahead) && self.peek(ahead + 1) == "." {
            ahead += 2;
        }
        let (mut name, mut open) = (self.is_word(ahead).then(|| self.peek(ahead))?, 0);
        loop {
            ahead += 1;
            match self.peek(ahead) {
                "<" if name.starts_with(char::is_uppercase) => open += 1,
                ">" if open > 0 => open -= 1,
                "[" if self.peek(ahead + 1) == "]" => (name, ahead) = ("List", ahead + 1),
                _ if open == 0 => return Some((name, ahead)),
                "," | "." | "?" => {}
                _ if self.is_word(ahead) && ahead < MOST_LEVELS => {}
                _ => return None,
            }
        }
    }

    fn type_name(&mut self) -> Parsed<&'t str> {
        let (name, length) = self.type_ahead(0).ok_or_else(|| self.expected("a type"))?;
        self.at += length;
        Ok(name)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.within_limits(self.rule.levels, 0)?;
        self.rule.levels += 1;
        let read = read(self);
        self.rule.levels -= 1;
        read
    }

    fn within_limits(&self, depth: usize, size: usize) -> Parsed<()> {
        let limit = match (depth, size) {
            (MOST_LEVELS.., _) => format!("{MOST_LEVELS} levels of nesting"),
            (_, MOST_PARTS..) => format!("{MOST_PARTS} parts"),
            _ => return Ok(()),
        };
        Err(over_limit(format!("the rule is over the limit of {limit}"), self.here()))
    }

    /// An expression that is written from `start` up to here.
    fn node(&self, form: Form, operands: Vec<Expr>, start: usize) -> Parsed<Expr> {
        let is_change = |form: &Form| matches!(form, Form::Change(_));
        let may_change = usize::from(is_change(&form) && operands.len() > 2);
        if let Some(inner) = operands[..operands.len() - may_change].iter().find(|inner| is_change(&inner.form)) {
            let help = "Make it a statement of its own, in `then`.";
            return Err(unsupported("a change inside an expression", inner.range.clone(), help));
        }
        let depth = operands.iter().map(|inner| inner.depth + 1).max().unwrap_or(0);
        let size = 1 + operands.iter().map(|inner| inner.size).sum::<usize>();
        self.within_limits(depth, size)?;
        let are_whole = |from: usize| operands[from..].iter().all(|inner| inner.is_whole);
        let is_whole = match &form {
            Form::Method(method) => method.gives_whole,
            Form::Arithmetic(_) | Form::Library(_, "Math.abs" | "Math.min" | "Math.max") => are_whole(0),
            Form::Choice => are_whole(1),
            other => matches!(other, Form::Library(_, "indexOf")),
        };
        let (range, spreads_null) = (self.since(start), !self.rule.is_in_then);
        Ok(Expr { form, operands: operands.into(), range, is_whole, spreads_null, depth, size })
    }

    fn leaf(&self, form: Form, start: usize) -> Parsed<Expr> {
        self.node(form, Vec::new(), start)
    }

    fn field(&mut self, segments: Vec<Segment>, start: usize) -> Parsed<Expr> {
        self.within_limits(segments.len(), 0)?;
        let form = if segments.is_empty() { Form::Record } else { Form::Field(self.fields.insert_full(segments).0) };
        self.leaf(form, start)
    }

    fn declare(&mut self, name: &'t str, is_whole: bool, home: Home) -> usize {
        let slot = self.rule.slots.insert_full(name).0;
        self.rule.variables.insert(name, Variable::Local { slot, is_whole, home });
        slot
    }

    /// The name of a variable that is being declared.
    fn new_name(&mut self) -> Parsed<&'t str> {
        if self.rule.variables.contains_key(self.peek(0)) {
            return Err(syntax(format!("`{}` is declared twice", self.peek(0)), self.here()));
        }
        if self.rule.variables.len() >= MOST_VARIABLES {
            return Err(over_limit(format!("the rule is over the limit of {MOST_VARIABLES} variables"), self.here()));
        }
        self.word("a name")
    }

    /// Leaves the variables that another way through the rule has too, with what is known of them on both ways.
    fn merge(&mut self, other: &IndexMap<&'t str, Variable>) {
        self.rule.variables.retain(|name, own| match (own, other.get(name)) {
            (Variable::Local { home, .. }, Some(Variable::Local { home: theirs, .. })) => {
                if home != theirs {
                    *home = Home::Unknown;
                }
                true
            }
            (own, theirs) => Some(&*own) == theirs,
        });
    }
}
