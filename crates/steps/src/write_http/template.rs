//! Text with `{{field}}` and `${…}` markers. What is inserted is never read as template again.

use std::ops::Range;

use pipewright_connect::Secrets;
use pipewright_engine::{Checker, Piece};
use pipewright_record::{Accessor, Arena, Diagnostic, Fault, Lookup, Path, Row, Setting, Value, json, nearest};

use super::context::{Context, Syntax};
use super::escape;

pub struct Template {
    setting: Setting,
    parts: Vec<Part>,
}

enum Part {
    Fixed(Vec<u8>),
    /// With the place of the field among all that the request reads.
    Field(usize, Context, Range<usize>),
    Secret(String, Context),
}

/// What a template is filled from.
pub struct Filling<'f, 'a> {
    pub row: &'f Row<'a>,
    pub fields: &'f [Accessor],
    pub secrets: &'f Secrets,
    pub arena: &'a Arena,
}

impl Template {
    /// Adds the fields that it reads to `fields`.
    pub fn check(text: &str, syntax: Syntax, setting: Setting, fields: &mut Vec<Path>, checker: &mut Checker) -> Self {
        let pieces = checker.pieces(&setting, text);
        let template = Template { setting, parts: Vec::new() };
        let mut parser = Parser { template, context: Context::at_start(syntax), fields, checker };
        for (range, piece) in pieces {
            match piece {
                Piece::Text(text) => parser.text(&text, range.start),
                Piece::Param { name, value } => parser.param(&name, &value, range),
                Piece::Secret(name) => parser.insert(Part::Secret(name, parser.context), range),
            }
        }
        parser.template
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Secret(name, _) = part { Some(&**name) } else { None })
    }

    /// The text with a harmless value at each marker, to test the fixed text by.
    pub fn specimen(&self) -> Vec<u8> {
        let filled = self.parts.iter().flat_map(|part| match part {
            Part::Fixed(bytes) => &bytes[..],
            Part::Field(_, Context::JsonValue, _) | Part::Secret(_, Context::JsonValue) => b"\"\"",
            Part::Field(..) | Part::Secret(..) => b"x",
        });
        filled.copied().collect()
    }

    pub fn fill(&self, from: &Filling) -> Result<Vec<u8>, Fault> {
        let mut out = Vec::with_capacity(128);
        for part in &self.parts {
            match part {
                Part::Fixed(bytes) => out.extend_from_slice(bytes),
                Part::Field(place, context, range) => {
                    let field = &from.fields[*place];
                    let value = field.read(from.row).ok_or_else(|| missing(field.path(), from.row));
                    let written = value.and_then(|value| {
                        escape::write(value, *context, from.arena, &mut out).map_err(|why| {
                            Fault::new(format!("`{}` {why}", field.path()))
                                .resolution("Correct the record, or filter it out above this step.")
                        })
                    });
                    written.map_err(|fault| self.fault(fault.range(range.clone())))?;
                }
                Part::Secret(name, context) => from
                    .secrets
                    .expose(name, |secret| escape::write(Value::Text(secret), *context, from.arena, &mut out))
                    .map_err(|why| self.fault(Fault::new(format!("the secret `{name}` {why}")).fatal()))?,
            }
        }
        Ok(out)
    }

    pub fn fault(&self, fault: Fault) -> Fault {
        fault.error("Request not sent").setting(&self.setting)
    }
}

fn missing(path: &Path, row: &Row) -> Fault {
    Fault::new(format!("the record has no field `{path}`")).resolution(
        match nearest(path.as_str(), row.record.shape.keys()).filter(|near| !path.as_str().starts_with(near)) {
            Some(near) => format!("Did you mean `{near}`?"),
            None => "Set it above this step, to null if it may be empty.".into(),
        },
    )
}

struct Parser<'p, 'c> {
    template: Template,
    context: Context,
    fields: &'p mut Vec<Path>,
    checker: &'p mut Checker<'c>,
}

impl Parser<'_, '_> {
    fn text(&mut self, text: &str, offset: usize) {
        let mut done = 0;
        while let Some(found) = text[done..].find("{{") {
            // In `{{{`, the first brace is text.
            let braces = text[done + found..].bytes().take_while(|byte| *byte == b'{').count();
            let inside = done + found + braces;
            let Some(close) = text[inside..].find("}}").map(|length| inside + length) else {
                let problem = Diagnostic::error("bad-marker", "this `{{` is never closed").help("Close it with `}}`.");
                return self.report(problem.range(offset + inside - 2..offset + inside));
            };
            self.fixed(&text[done..inside - 2]);
            let name = text[inside..close].trim();
            let start = offset + close - text[inside..close].trim_start().len();
            self.field(Path::parse(name), start..start + name.len());
            done = close + 2;
        }
        self.fixed(&text[done..]);
    }

    fn fixed(&mut self, text: &str) {
        self.context = self.context.after(text);
        self.template.parts.push(Part::Fixed(text.into()));
    }

    fn field(&mut self, path: Path, range: Range<usize>) {
        if path.as_str().is_empty() || path.around_each().is_some() {
            let problem = Diagnostic::error("bad-marker", "a marker names one field, as in `{{order.id}}`");
            self.report(problem.range(range.start - 2..range.end + 2));
        } else if let Lookup::Missing(problem) = self.checker.input().lookup(&path) {
            self.report(problem.range(range.clone()));
        }
        self.insert(Part::Field(self.fields.len(), self.context, range.clone()), range);
        self.fields.push(path);
    }

    /// A parameter is a value like any other, but one in a path may hold several segments.
    fn param(&mut self, name: &str, value: &serde_json::Value, range: Range<usize>) {
        let (arena, mut out) = (Arena::default(), Vec::new());
        let written = match json::from_config(value, &arena) {
            Value::Text(path) if self.context == Context::UrlPath && !path.is_empty() => {
                let mut segments = path.split('/').enumerate();
                segments.try_for_each(|(place, segment)| {
                    out.extend((place > 0).then_some(b'/'));
                    escape::write(Value::Text(segment), Context::UrlQuery, &arena, &mut out)
                })
            }
            value => escape::write(value, self.context, &arena, &mut out),
        };
        if let Err(why) = written {
            self.report(Diagnostic::error("bad-param", format!("the parameter `{name}` {why}")).range(range.clone()));
        }
        self.insert(Part::Fixed(out), range);
    }

    fn insert(&mut self, part: Part, range: Range<usize>) {
        if let Some(place) = self.context.why_unsafe() {
            let problem = Diagnostic::error("unsafe-marker", format!("a value cannot safely stand {place}"));
            self.report(problem.range(range));
        }
        self.template.parts.push(part);
    }

    fn report(&mut self, problem: Diagnostic) {
        self.checker.report(&self.template.setting, problem);
    }
}
