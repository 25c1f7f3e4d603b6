//! One text with Jinja in it: compiled once, and rendered into parts that tell the author's words from a record's.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value as Item, filters};
use percent_encoding::utf8_percent_encode;
use pipewright_engine::{Checker, Piece};
use pipewright_record::{Diagnostic, Fault, Record, Setting, Value, excerpt};

use super::items::{self, Spellings};
use crate::Secrets;
use crate::http::URL_COMPONENT;

const NAME: &str = "text";
/// The variable that holds the text's parameters and secrets, which are thus never read as Jinja.
const GIVEN: &str = "__given";
const SKIP: &str = "sesam:markskip";
const JSON: &str = "sesam:markjson";
/// Ends a loop that would run for minutes.
const FUEL: u64 = 10_000_000;

/// Sets parts off in the output. It is random, so that no record can hold it.
static MARK: LazyLock<String> = LazyLock::new(|| format!("\u{fdd0}{}", fastrand::u64(..)));

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default());
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_debug(false);
    environment.set_fuel(Some(FUEL));
    environment.set_formatter(|out, state, item| {
        let (mark, opening) = (&*MARK, if item.is_safe() { '[' } else { '(' });
        Ok(write!(out, "{mark}{opening}{}{mark})", items::plain(item, state)?)?)
    });
    environment.add_filter("tojson", |state: &State, item: &Item| items::json(item, state));
    environment
        .add_filter("string", |state: &State, item: &Item| items::defined(item).and_then(|it| items::plain(it, state)));
    environment.add_filter("urlencode", |state: &State, item: &Item| {
        let text = items::plain(items::defined(item)?, state)?;
        Ok::<_, Error>(Item::from_safe_string(utf8_percent_encode(&text, URL_COMPONENT).to_string()))
    });
    // With the author's own text for a pattern, the usual one would pass a record's values off as the author's too.
    environment.add_filter("format", |state: &mut State, pattern: &str, values: Rest<ValueOrKwargs>| {
        filters::format(state, &pattern.into(), values)
    });
    environment
});

/// What a text can name.
#[derive(Clone, Copy)]
pub struct Variables<'v> {
    pub entity: Record<'v>,
    pub properties: Record<'v>,
    /// False for properties that came with the record, which must stay text like the rest of it.
    pub are_properties_own: bool,
    /// The answer, once there is one.
    pub body: Option<Value<'v>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Written in the text.
    Literal,
    /// A property or parameter, or a value that the author has marked `safe`.
    Own,
    Data,
}

#[derive(Default)]
pub struct Rendered {
    pub parts: Vec<(Source, String)>,
    /// The entry that it belongs to is to be left out.
    pub is_skipped: bool,
    pub is_json: bool,
}

impl Rendered {
    pub fn joined(&self) -> String {
        self.parts.iter().map(|(_, text)| &**text).collect()
    }
}

pub struct Jinja {
    source: String,
    /// `None` for a text without tags.
    environment: Option<Environment<'static>>,
    given: Vec<Piece>,
    /// Each variable that it names, with the keys that it takes of it unless it takes the whole.
    needs: Vec<(String, Option<Vec<String>>)>,
}

impl Jinja {
    /// For a setting whose parameters and secrets the engine has left alone.
    pub fn check(text: &str, at: &Setting, checker: &mut Checker) -> Option<Jinja> {
        let (mut source, mut given) = (String::new(), Vec::new());
        for (range, piece) in checker.pieces(at, text) {
            match &piece {
                Piece::Text(text) => source.push_str(text),
                _ if ends_in_tag(&source) => match piece.text().filter(|name| is_plain_name(name)) {
                    Some(name) => source.push_str(&name),
                    None => {
                        let problem =
                            Diagnostic::error("bad-jinja", "inside a tag, only a plain name can be filled in");
                        checker.report(at, problem.help("Move it out of the braces.").range(range));
                        return None;
                    }
                },
                _ => {
                    // A brace just before it would become part of the tag.
                    let escape =
                        if source.ends_with('{') { source.pop().map_or("", |_| "{{ '{' | safe }}") } else { "" };
                    source.push_str(&format!("{escape}{{{{ {GIVEN}[{}] }}}}", given.len()));
                    given.push(piece);
                }
            }
        }
        let is_as_written = source == text && !text.contains("sesam:mark");
        let mut report = |mut problem: Diagnostic| {
            problem.range = problem.range.filter(|_| is_as_written);
            checker.report(at, problem);
        };
        Jinja::compile(&source).map(|jinja| Jinja { given, ..jinja }).map_err(|problem| report(*problem)).ok()
    }

    pub fn compile(text: &str) -> Result<Jinja, Box<Diagnostic>> {
        let source = text.replace(SKIP, &format!("{}-", *MARK)).replace(JSON, &format!("{}=", *MARK));
        let mut jinja = Jinja { source, environment: None, given: Vec::new(), needs: Vec::new() };
        if !["{{", "{%", "{#"].iter().any(|opening| text.contains(opening)) {
            return Ok(jinja);
        }
        let mut environment = ENVIRONMENT.clone();
        let added = environment.add_template_owned(NAME, jinja.source.clone());
        let template = added.and_then(|()| environment.get_template(NAME)).map_err(|error| Diagnostic {
            range: error.range(),
            ..Diagnostic::error("bad-jinja", format!("this is not valid Jinja: {}", cause(&error)))
        })?;
        template.undeclared_variables(true).iter().for_each(|path| jinja.need(path));
        Ok(Jinja { environment: Some(environment), ..jinja })
    }

    fn need(&mut self, path: &str) {
        let mut names = path.split('.');
        let (variable, key) = (names.next().unwrap_or_default(), names.next());
        match self.needs.iter_mut().find(|(known, _)| known == variable) {
            None => self.needs.push((variable.into(), key.map(|key| vec![key.into()]))),
            Some((_, keys)) => *keys = keys.take().zip(key).map(|(keys, key)| [keys, vec![key.into()]].concat()),
        }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.given.iter().filter_map(|piece| if let Piece::Secret(name) = piece { Some(&**name) } else { None })
    }

    /// The fault's reason reads on from the name of the text: "the URL *needs `entity.id`*".
    pub fn render(&self, variables: &Variables, secrets: &Secrets) -> Result<Rendered, Fault> {
        let Some(environment) = &self.environment else { return Ok(split(&self.source)) };
        let mut spellings = Spellings::default();
        let item = |(name, keys): &(String, Option<Vec<String>>)| {
            let Variables { entity, properties, are_properties_own, body } = variables;
            let (value, is_own) = match &**name {
                GIVEN => return Some((name.clone(), self.given.iter().map(|piece| given(piece, secrets)).collect())),
                "entity" => (Value::Record(entity), false),
                "properties" => (Value::Record(properties), *are_properties_own),
                "body" if body.is_some() => ((*body)?, false),
                field => (entity.get(field)?, false),
            };
            Some((name.clone(), spellings.item(value, keys.as_deref(), is_own)))
        };
        let mut context: Vec<(String, Item)> = self.needs.iter().filter_map(item).collect();
        context.extend(spellings.into_variable());
        let output = environment.get_template(NAME).and_then(|template| template.render(Item::from_pairs(context)));
        output.map(|output| split(&output)).map_err(|error| self.fault(&error))
    }

    fn fault(&self, error: &Error) -> Fault {
        match error.range().and_then(|range| self.source.get(range)) {
            Some(place) if error.kind() == ErrorKind::UndefinedError => {
                Fault::new(format!("needs `{}`, which has no value", excerpt(place)))
            }
            _ => Fault::new(format!("cannot be filled in: {}", cause(error))),
        }
    }
}

fn given(piece: &Piece, secrets: &Secrets) -> Item {
    match piece {
        Piece::Secret(name) => secrets.expose(name, |secret| secret.into()),
        param => Item::from_safe_string(param.text().unwrap_or_default()),
    }
}

fn cause(error: &Error) -> String {
    error.detail().map_or_else(|| error.kind().to_string(), Into::into)
}

fn ends_in_tag(source: &str) -> bool {
    source.rfind("{{").max(source.rfind("{%")) > source.rfind("}}").max(source.rfind("%}"))
}

fn is_plain_name(text: &str) -> bool {
    text.chars().all(|letter| letter.is_alphanumeric() || "_.-$".contains(letter))
}

/// A value that was rendered inside another, as by a macro, counts as data along with the rest of that one.
fn split(output: &str) -> Rendered {
    let mut stretches = output.split(MARK.as_str());
    let mut rendered = Rendered::default();
    rendered.parts.push((Source::Literal, stretches.next().unwrap_or_default().into()));
    let mut depth = 0_usize;
    for stretch in stretches {
        let (sign, text) = stretch.split_at_checked(1).unwrap_or_default();
        let outer = depth;
        match sign {
            "-" => rendered.is_skipped = true,
            "=" => rendered.is_json = true,
            ")" => depth = depth.saturating_sub(1),
            _ => depth += 1,
        }
        match (outer, depth, rendered.parts.last_mut()) {
            (0, 1, _) => rendered.parts.push((if sign == "[" { Source::Own } else { Source::Data }, text.into())),
            (1, 0, _) | (_, _, None) => rendered.parts.push((Source::Literal, text.into())),
            (_, _, Some((_, last))) => last.push_str(text),
        }
    }
    rendered
}
