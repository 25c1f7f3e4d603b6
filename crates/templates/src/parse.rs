//! Reads a template: its markers, its batch operator, `singleline` and the time.

use std::ops::Range;

use pipewright_record::{Arena, Diagnostic, Fields, Lookup, Path, Setting, Value, json};

use crate::clock::Clock;
use crate::context::{Context, Syntax};
use crate::escape::{Spot, on_one_line};
use crate::sql::{Follower, SqlDialect, SqlPlace, State};
use crate::template::{Insert, Part, Template};

#[derive(Clone, Copy, PartialEq)]
enum Function {
    SingleLine,
    /// Each record goes between these, unless it starts with the first.
    Json([u8; 2]),
    Xml,
    Sql(&'static str),
}

const FUNCTIONS: [(&str, Function); 8] = [
    ("@singleline(", Function::SingleLine),
    ("#singleline(", Function::SingleLine),
    ("@concatjson(", Function::Json(*b"{}")),
    ("@concatjsonarr(", Function::Json(*b"[]")),
    ("@concatxml(", Function::Xml),
    ("@sql_concat(", Function::Sql(";")),
    ("@sql_union(", Function::Sql(" UNION ")),
    ("@sql_unionall(", Function::Sql(" UNION ALL ")),
];

/// A function whose `)` is still to come.
struct Open {
    function: Function,
    range: Range<usize>,
    first_part: usize,
    /// Brackets count only here, and so not inside the quotes of what it holds.
    place: (Context, State),
    brackets: usize,
}

/// Takes the text, parameters and secrets of one template, in order.
pub struct Parser<'p> {
    template: Template,
    syntax: Syntax,
    dialect: Option<SqlDialect>,
    context: Context,
    /// The fixed text since the last value.
    before: String,
    sql: Follower,
    open: Vec<Open>,
    input: &'p Fields,
    fields: &'p mut Vec<Path>,
    problems: Vec<Diagnostic>,
}

impl<'p> Parser<'p> {
    /// The fields that the template reads are looked for in `input`, and added to `fields`.
    pub fn new(
        syntax: Syntax,
        dialect: Option<SqlDialect>,
        setting: Setting,
        input: &'p Fields,
        fields: &'p mut Vec<Path>,
    ) -> Self {
        let template = Template { setting, parts: Vec::new(), repeated: None };
        let (before, sql, open, problems) = Default::default();
        Parser {
            template,
            syntax,
            dialect,
            context: Context::at_start(syntax),
            before,
            sql,
            open,
            input,
            fields,
            problems,
        }
    }

    /// `offset` is where this text starts in the setting.
    pub fn text(&mut self, text: &str, offset: usize) {
        let mut done = 0;
        while let Some(at) = text[done..].find(['{', '@', '#', '(', ')']).map(|found| done + found) {
            self.fixed(&text[done..at]);
            done = at + self.special(&text[at..], offset + at);
        }
        self.fixed(&text[done..]);
    }

    /// Reads what starts with a character that may mean something, and gives its length.
    fn special(&mut self, rest: &str, at: usize) -> usize {
        // In `{{{`, the first brace is text.
        if rest.starts_with("{{") && !rest.starts_with("{{{") {
            let Some(close) = rest.find("}}") else {
                self.report("bad-marker", "this `{{` is never closed", "Close it with `}}`.", at..at + 2);
                return rest.len();
            };
            self.field(&rest[2..close], at + 2);
            return close + 2;
        }
        if let Some((name, function)) = FUNCTIONS.iter().find(|(name, _)| rest.starts_with(name)) {
            self.begin(*function, at..at + name.len() - 1);
            return name.len();
        }
        for (name, is_utc) in [("#now(", false), ("#utcnow(", true)] {
            if let Some((format, _)) = rest.strip_prefix(name).and_then(|rest| rest.split_once(')')) {
                let range = at..at + name.len() + format.len() + 1;
                match Clock::new(is_utc, format) {
                    Some(clock) => self.marker(Insert::Time(clock), false, range.clone()),
                    None => self.report(
                        "bad-marker",
                        "this is no format for a time",
                        "Write `s`, `o`, `u` or one like `yyyy-MM-dd HH:mm`.",
                        range.clone(),
                    ),
                }
                return range.len();
            }
        }
        let place = self.place();
        match (self.open.last_mut().filter(|open| open.place == place), rest.as_bytes()[0]) {
            (Some(open), b')') if open.brackets == 0 => {
                self.open.pop().into_iter().for_each(|open| self.close(open));
                return 1;
            }
            (Some(open), b')') => open.brackets -= 1,
            (Some(open), b'(') => open.brackets += 1,
            _ => {}
        }
        self.fixed(&rest[..1]);
        1
    }

    /// Without a dialect, an apostrophe is only an apostrophe.
    fn place(&self) -> (Context, State) {
        let is_quoted = self.dialect.is_some() && matches!(self.sql.state, State::Literal | State::Quoted(_));
        (self.context, if is_quoted { self.sql.state } else { State::Bare })
    }

    fn is_in(&self, wanted: fn(Function) -> bool) -> bool {
        self.open.iter().any(|open| wanted(open.function))
    }

    fn fixed(&mut self, text: &str) {
        let text = if self.is_in(|it| it == Function::SingleLine) { on_one_line(text) } else { text.into() };
        if self.syntax == Syntax::Xml {
            self.context = self.context.after(&text);
        }
        for character in text.chars().filter(|_| self.syntax != Syntax::Xml) {
            let before = self.context;
            self.context = before.after(character.encode_utf8(&mut [0; 4]));
            match (before, self.context, character) {
                (Context::JsonEscape, _, 'u') => self.sql.state = State::Lost,
                (Context::JsonEscape, _, 'n') => self.sql.read('\n', self.dialect),
                (Context::JsonEscape, _, 'r' | 't' | 'b' | 'f') => self.sql.read(' ', self.dialect),
                (Context::JsonEscape | Context::JsonString, Context::JsonString, _) | (Context::Plain, ..) => {
                    self.sql.read(character, self.dialect);
                }
                (_, Context::JsonValue, _) => self.sql = Follower::default(),
                _ => {}
            }
        }
        self.before += &text;
        self.template.parts.extend((!text.is_empty()).then(|| Part::Fixed(text.into())));
    }

    fn begin(&mut self, function: Function, range: Range<usize>) {
        let is_second = self.template.repeated.is_some() || self.is_in(|it| it != Function::SingleLine);
        let problem = match (function, self.context) {
            (Function::SingleLine, _) => None,
            _ if matches!(self.syntax, Syntax::Url | Syntax::Header) => {
                Some(("a batch operator belongs in the body", "Move it there."))
            }
            _ if is_second => Some(("a body can have only one batch operator", "Keep one of them.")),
            (Function::Json(_), Context::JsonValue) | (Function::Xml, Context::XmlText) => None,
            (Function::Json(_), _) => Some(("this operator belongs in JSON, outside quotes", "Check `content_type`.")),
            (Function::Xml, _) => Some(("this operator belongs in XML, between tags", "Check `content_type`.")),
            (Function::Sql(_), _) if self.dialect.is_none() => Some(NEEDS_DIALECT),
            (Function::Sql(_), Context::JsonString | Context::Plain) => None,
            (Function::Sql(_), _) => Some(("SQL belongs in a JSON string or in plain text", "Check `content_type`.")),
        };
        problem.into_iter().for_each(|(cause, help)| self.report("bad-operator", cause, help, range.clone()));
        let (first_part, place) = (self.template.parts.len(), self.place());
        self.open.push(Open { function, range, first_part, place, brackets: 0 });
    }

    fn close(&mut self, Open { function, first_part, .. }: Open) {
        let is_on_one_line = self.is_in(|it| it == Function::SingleLine);
        let parts = &mut self.template.parts;
        let is_blank = |part: &&mut Part| matches!(part, Part::Fixed(bytes) if bytes.trim_ascii().is_empty());
        let mut held: Vec<&mut Part> = parts[first_part..].iter_mut().filter(|part| !is_blank(part)).collect();
        let between = match (function, &mut held[..]) {
            // Around one marker, its purpose is that value. Around more, a JSON string is on one line as it is.
            (Function::SingleLine, [Part::Marker(_, spot, _)]) => return spot.is_flattened = true,
            (Function::SingleLine, _) => return,
            (Function::Json([b'{', _]), [Part::Marker(..)]) => ",",
            (Function::Json([start, _]), [Part::Fixed(first), ..]) if first.trim_ascii().starts_with(&[start]) => ",",
            (Function::Json([start, end]), _) => {
                parts.insert(first_part, Part::Fixed(vec![start]));
                parts.push(Part::Fixed(vec![end]));
                ","
            }
            (Function::Xml, _) if is_on_one_line => " ",
            (Function::Xml, _) => "\n",
            (Function::Sql(between), _) => between,
        };
        self.template.repeated.get_or_insert((first_part..parts.len(), between));
    }

    fn field(&mut self, inside: &str, at: usize) {
        let raw = inside.rsplit_once('|').filter(|(_, filter)| filter.trim() == "raw");
        let name = raw.map_or(inside, |(name, _)| name).trim();
        let (path, start) = (Path::parse(name), at + inside.len() - inside.trim_start().len());
        let range = start..start + name.len();
        if name.is_empty() || path.around_each().is_some() {
            self.report(
                "bad-marker",
                "a marker names one field",
                "Write it as in `{{order.id}}`.",
                at - 2..at + inside.len() + 2,
            );
        } else if let Lookup::Missing(problem) = self.input.lookup(&path) {
            self.problems.push(problem.range(range.clone()));
        }
        self.marker(Insert::Field(self.fields.len()), raw.is_some(), range);
        self.fields.push(path);
    }

    /// A parameter is a value like any other, but one in a path may hold several segments.
    pub fn param(&mut self, name: &str, value: &serde_json::Value, range: Range<usize>) {
        let (spot, arena, mut out) = (self.spot(false, &range), Arena::default(), Vec::new());
        let written = match json::from_config(value, &arena) {
            Value::Text(path) if self.context == Context::UrlPath && !path.is_empty() => {
                path.split('/').enumerate().try_for_each(|(place, segment)| {
                    out.extend((place > 0).then_some(b'/'));
                    Spot::plainly(Context::UrlQuery).write(Value::Text(segment), &arena, &mut out)
                })
            }
            value => spot.write(value, &arena, &mut out),
        };
        if let Err(why) = written {
            self.report("bad-param", &format!("the parameter `{name}` {why}"), "Give it another value.", range);
        }
        self.template.parts.push(Part::Fixed(out));
    }

    pub fn secret(&mut self, name: String, range: Range<usize>) {
        self.marker(Insert::Secret(name), false, range);
    }

    fn marker(&mut self, insert: Insert, is_raw: bool, range: Range<usize>) {
        let spot = self.spot(is_raw, &range);
        self.template.parts.push(Part::Marker(insert, spot, range));
    }

    /// Where a value at this point stands. A place where no escaping is safe is reported.
    fn spot(&mut self, is_raw: bool, range: &Range<usize>) -> Spot {
        let is_quoted = self.sql.state == State::Literal;
        let is_sql = self.context == Context::Plain
            || self.is_in(|it| matches!(it, Function::Sql(_)))
            || self.sql.starts_with_verb(true)
            || is_quoted;
        let sql = self.dialect.filter(|_| is_sql).map(|dialect| SqlPlace { dialect, is_quoted });
        let in_sql = sql.filter(|_| !is_quoted && self.sql.state != State::Bare);
        let unsafe_place = self
            .context
            .why_unsafe(&self.before)
            .or(in_sql.map(|_| "in a comment, a quoted name or a special string of SQL"));
        if let (false, Some(place)) = (is_raw, unsafe_place) {
            let help = "Move it, or write `{{field|raw}}` to insert a field that you trust as it is.";
            self.report("unsafe-marker", &format!("a value cannot safely stand {place}"), help, range.clone());
        } else if !is_raw
            && self.dialect.is_none()
            && is_quoted
            && self.sql.starts_with_verb(false)
            && !self.is_in(|it| matches!(it, Function::Sql(_)))
        {
            self.report("bad-operator", NEEDS_DIALECT.0, NEEDS_DIALECT.1, range.clone());
        }
        self.sql.pass_value();
        self.before.clear();
        let stays_on_one_line = matches!(self.context, Context::JsonString | Context::JsonValue) && !is_raw;
        let is_flattened = self.is_in(|it| it == Function::SingleLine) && !stays_on_one_line;
        Spot { context: self.context, sql, is_flattened, is_raw }
    }

    pub fn end(mut self) -> (Template, Vec<Diagnostic>) {
        for open in std::mem::take(&mut self.open) {
            self.report("bad-operator", "this is never closed", "Close it with `)`, outside any quotes.", open.range);
        }
        let each = self.template.repeated.as_ref().map_or(0..usize::MAX, |(each, _)| each.clone());
        let outside = self.template.parts.iter().enumerate().find_map(|(place, part)| match part {
            Part::Marker(Insert::Field(_), _, range) if !each.contains(&place) => Some(range.clone()),
            _ => None,
        });
        if let Some(range) = outside {
            let cause = "this field is outside the batch operator, where it is not clear whose record it is";
            self.report("bad-marker", cause, "Move it inside, or use a parameter.", range);
        }
        (self.template, self.problems)
    }

    fn report(&mut self, code: &'static str, cause: &str, help: &str, range: Range<usize>) {
        self.problems.push(Diagnostic::error(code, cause).help(help).range(range));
    }
}

const NEEDS_DIALECT: (&str, &str) = (
    "this is SQL, and databases escape text in different ways",
    "Set `sql_dialect` to `ansi`, `mysql` or `databricks`.",
);
