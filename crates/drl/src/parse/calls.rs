//! What follows a value: properties, indexes and method calls.

use std::ops::Range;

use pipewright_formula::Operator;
use pipewright_formula::library;
use pipewright_record::{Segment, Value, excerpt, nearest};

use super::{Parsed, Parser, syntax, unsupported};
use crate::methods::{self, GET, OF_LIBRARY, TO_NUMBER};
use crate::program::{Change, Expr, Form};
use crate::regex::{Pattern, Use};

/// The key or the index that an expression spells out.
pub(super) fn segment(key: &Expr) -> Option<Segment> {
    match &key.form {
        Form::Text(key) => Some(Segment::Key(key.to_string())),
        Form::Constant(Value::Int(index)) => usize::try_from(*index).ok().map(Segment::Index),
        _ => None,
    }
}

/// The property that `getFirstName` stands for. As in JavaBeans, that of `getURL` keeps its capitals.
fn bean_property(method: &str, prefix: &str) -> Option<String> {
    let name = method.strip_prefix(prefix)?;
    let mut letters = name.chars();
    let first = letters.next().filter(|first| !first.is_lowercase())?;
    let is_acronym = letters.as_str().starts_with(char::is_uppercase);
    Some(if is_acronym { name.into() } else { first.to_lowercase().chain(letters).collect() })
}

impl Parser<'_> {
    pub(super) fn chain(&mut self) -> Parsed<Expr> {
        let (start, mut holder) = (self.here().start, self.primary()?);
        loop {
            if self.eat("[") {
                let key = self.expression()?;
                self.expect("]")?;
                holder = self.member(holder, key, start)?;
                continue;
            }
            if !matches!(self.peek(0), "." | "!.") {
                return Ok(holder);
            }
            if self.take() == "!." && !self.rule.is_in_then {
                let operands = vec![holder.clone(), self.leaf(Form::Constant(Value::Null), start)?];
                let guard = self.node(Form::Compare(Operator::NotEqual), operands, start)?;
                self.rule.guards.push(guard);
            }
            if self.rule.this.is_some() && self.eat("(") {
                let tests = self.constraints(holder)?;
                return self.node(Form::And, tests, start);
            }
            let (written, name) = (self.here(), self.word("a field or a method")?);
            let is_called = self.peek(0) == "(" && !self.opens_tests();
            holder =
                if is_called { self.method(holder, name, written, start) } else { self.property(holder, name, start) }?;
        }
    }

    pub(super) fn property(&mut self, holder: Expr, name: &str, start: usize) -> Parsed<Expr> {
        let key = self.leaf(Form::Text(name.into()), start)?;
        // Only the run can tell a key of that name from the length of a text or a list.
        if matches!(name, "length" | "size" | "empty") && !matches!(holder.form, Form::Record) {
            return self.node(Form::Method(&GET), vec![holder, key], start);
        }
        self.member(holder, key, start)
    }

    pub(super) fn member(&mut self, holder: Expr, key: Expr, start: usize) -> Parsed<Expr> {
        match (&holder.form, segment(&key)) {
            (Form::Record, Some(key @ Segment::Key(_))) => self.field(vec![key], start),
            (Form::Field(place), Some(last)) => self.field([&self.fields[*place][..], &[last]].concat(), start),
            _ => self.node(Form::Method(&GET), vec![holder, key], start),
        }
    }

    /// A call whose name has been taken.
    pub(super) fn method(&mut self, holder: Expr, name: &str, written: Range<usize>, start: usize) -> Parsed<Expr> {
        self.expect("(")?;
        let mut operands: Vec<Expr> = [holder].into_iter().chain(self.list(")")?).collect();
        let getter = bean_property(name, "get").or_else(|| bean_property(name, "is"));
        let getter = getter.filter(|_| !matches!(name, "isEmpty" | "isBlank" | "getClass" | "getBytes"));
        match (name, operands.len(), getter, bean_property(name, "set")) {
            ("get", 2, ..) => self.member(operands.remove(0), operands.remove(0), start),
            ("put", 3, ..) => self.node(Form::Change(Change::Put), operands, start),
            ("remove", 2, ..) => self.node(Form::Change(Change::Remove), operands, start),
            ("add", 2, ..) => self.node(Form::Change(Change::Add), operands, start),
            (_, 1, Some(property), _) => self.property(operands.remove(0), &property, start),
            (_, 2, _, Some(property)) => {
                operands.insert(1, self.leaf(Form::Text(property.into()), start)?);
                self.node(Form::Change(Change::Put), operands, start)
            }
            _ => self.call(name, written, operands, start),
        }
    }

    /// Takes a call such as `Math.abs(n)`, if one is next. Other members of classes are refused.
    pub(super) fn static_call(&mut self) -> Parsed<Option<Expr>> {
        let start = self.here().start;
        let is_qualified = self.peek(0) == "java" && matches!(self.peek(2), "lang" | "util" | "math" | "time");
        let ahead = if is_qualified { 4 } else { 0 };
        let (class, member) = (self.peek(ahead), self.peek(ahead + 2));
        let is_constant = member.len() > 1 && !member.contains(char::is_lowercase);
        // In a pattern, `Name.length()` may be about a field that starts with a capital.
        let is_of_class = self.rule.this.is_none()
            || is_constant
            || ["Math", "String", "Integer", "Long", "Double", "Boolean", "Arrays", "List"].contains(&class);
        if !(class.starts_with(char::is_uppercase)
            && self.peek(ahead + 1) == "."
            && self.is_word(ahead + 2)
            && is_of_class)
        {
            return Ok(None);
        }
        self.at += ahead + 3;
        let (name, written) = (format!("{class}.{member}"), self.since(start));
        if !self.eat("(") {
            return Err(unsupported(&format!("`{}`", excerpt(&name)), written, "Write the value itself."));
        }
        let arguments = self.list(")")?;
        match name.as_str() {
            "Arrays.asList" | "List.of" => self.node(Form::List, arguments, start).map(Some),
            _ => self.call(&name, written, arguments, start).map(Some),
        }
    }

    pub(super) fn call(&mut self, name: &str, written: Range<usize>, mut of: Vec<Expr>, start: usize) -> Parsed<Expr> {
        if let Some(method) = methods::all().find(|method| method.name == name && method.counts.contains(&of.len())) {
            return self.node(Form::Method(method), of, start);
        }
        if let Some((name, _, used)) = Use::ALL.into_iter().find(|(java, count, _)| (*java, *count) == (name, of.len()))
        {
            let pattern = pattern(&of.remove(1), used)?;
            return self.node(Form::Search(pattern.into(), name), of, start);
        }
        let known = OF_LIBRARY.iter().find(|(java, _, count)| *java == name && *count == of.len());
        let Some((name, function)) = known.and_then(|(java, ours, _)| Some((*java, library::find(ours)?))) else {
            return Err(unknown_method(name, written));
        };
        for argument in of.iter_mut().filter(|argument| name.starts_with("Math.") && !argument.is_whole) {
            *argument = self.node(Form::Method(&TO_NUMBER), vec![argument.clone()], argument.range.start)?;
        }
        self.node(Form::Library(function, name), of, start)
    }
}

fn unknown_method(name: &str, written: Range<usize>) -> Box<pipewright_record::Diagnostic> {
    let known = methods::all().map(|method| method.name).chain(OF_LIBRARY.iter().map(|(java, ..)| *java));
    let known = known.chain(Use::ALL.map(|(name, ..)| name));
    let (what, help) = match nearest(name, known) {
        Some(near) if near == name => (format!("`{name}` with these arguments"), "Check their number.".into()),
        Some(near) => (format!("`{}`", excerpt(name)), format!("Did you mean `{near}`?")),
        None => (format!("`{}`", excerpt(name)), "Do this in a script step.".into()),
    };
    unsupported(&what, written, &help)
}

fn pattern(written: &Expr, used: Use) -> Parsed<Pattern> {
    let Form::Text(java) = &written.form else {
        let help = "Write it as one text in quotes, or make it a `global`.";
        return Err(unsupported("a regular expression that is worked out", written.range.clone(), help));
    };
    Pattern::new(java, used).map_err(|cause| syntax(cause, written.range.clone()))
}
