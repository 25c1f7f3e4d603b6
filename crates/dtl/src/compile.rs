//! From a rule's JSON to expressions, with every problem and its place.

use std::convert::Infallible;

use pipewright_record::{Diagnostic, Frozen, Setting, excerpt, json};
use serde_json::{Map, Value as Json};

use crate::expression::Expression;
use crate::library::{self, DtlTakes, Role};
use crate::path::{Path, Start};
use crate::{Dataset, MOST_LEVELS};

pub(crate) struct Compiler<'j> {
    pub rules: &'j Map<String, Json>,
    pub problems: Vec<(Setting, Diagnostic)>,
    pub datasets: Vec<Dataset>,
    /// The first key of each path into `_S`.
    pub source_keys: Vec<(Setting, String)>,
    /// Those of the enclosing `hops`, and a bit for each that has been named.
    pub aliases: Vec<String>,
    pub named_aliases: u32,
    depth: usize,
}

impl<'j> Compiler<'j> {
    pub fn new(rules: &'j Map<String, Json>) -> Self {
        let (problems, datasets, source_keys, aliases) = Default::default();
        Compiler { rules, problems, datasets, source_keys, aliases, named_aliases: 0, depth: 0 }
    }

    pub fn refuse(&mut self, at: &Setting, problem: Diagnostic) -> Expression {
        self.problems.push((at.clone(), problem));
        Expression::Absent
    }

    /// One statement, or a list of them.
    pub fn statements(&mut self, json: &Json, at: &Setting) -> Expression {
        self.nested(at, |compiler| match json.as_array().map(Vec::as_slice) {
            Some([Json::String(name), arguments @ ..]) => compiler.call(Role::Statement, name, arguments, at),
            Some(all) => Expression::Statements(
                all.iter().enumerate().map(|(place, one)| compiler.statements(one, &at.join(place))).collect(),
            ),
            None => {
                let message = format!("{} is not a statement", excerpt(&json.to_string()));
                let help = r#"A statement is a list that starts with its name, such as `["copy", "*"]`."#;
                compiler.refuse(at, Diagnostic::error("bad-statement", message).help(help))
            }
        })
    }

    pub fn expression(&mut self, json: &Json, at: &Setting) -> Expression {
        match json {
            Json::Array(items) => match &items[..] {
                [Json::String(name), arguments @ ..] => {
                    self.nested(at, |compiler| compiler.call(Role::Function, name, arguments, at))
                }
                [] => constant(json),
                _ => {
                    let problem = Diagnostic::error("bad-call", "this list does not start with a function's name");
                    self.refuse(at, problem.help(r#"Write a list of values as `["list", 1, 2]`."#))
                }
            },
            Json::String(text) => match Path::parse(text, &self.aliases) {
                Some(Ok(path)) => self.path(path, at),
                Some(Err(why)) => self.refuse(at, Diagnostic::error("bad-path", why)),
                None => constant(json),
            },
            _ => constant(json),
        }
    }

    fn path(&mut self, path: Path, at: &Setting) -> Expression {
        match &path.start {
            Start::Alias(place) => self.named_aliases |= 1 << place,
            Start::Entity { climbs, is_target: false } if climbs.is_empty() && self.aliases.is_empty() => {
                self.source_keys.extend(path.keys.first().map(|key| (at.clone(), key.clone())));
            }
            _ => {}
        }
        Expression::Path(path)
    }

    fn nested(&mut self, at: &Setting, compile: impl FnOnce(&mut Self) -> Expression) -> Expression {
        if self.depth == MOST_LEVELS {
            let problem = Diagnostic::error("too-deep", format!("this nests more than {MOST_LEVELS} levels deep"));
            return self.refuse(at, problem.help("Move a part into a rule of its own, and `apply` that."));
        }
        self.depth += 1;
        let compiled = compile(self);
        self.depth -= 1;
        compiled
    }

    fn call(&mut self, role: Role, name: &str, given: &[Json], at: &Setting) -> Expression {
        let function = match library::find(role, name) {
            Ok(function) => function,
            Err(problem) => return self.refuse(&at.join(0), *problem),
        };
        let slots = match function.bind(given.len()) {
            Ok(slots) => slots,
            Err(problem) => return self.refuse(at, *problem),
        };
        let mut given = given.iter().zip(1..);
        let arguments = slots.into_iter().map(|takes| match takes.and_then(|takes| Some((takes, given.next()?))) {
            Some((takes, (json, place))) => self.argument(takes, json, &at.join(place)),
            None => Expression::Absent,
        });
        Expression::Call { function, arguments: arguments.collect(), setting: at.clone() }
    }

    fn argument(&mut self, takes: DtlTakes, json: &Json, at: &Setting) -> Expression {
        match takes {
            DtlTakes::Value | DtlTakes::Name | DtlTakes::Each => self.expression(json, at),
            DtlTakes::Statements => self.statements(json, at),
            DtlTakes::Literal => constant(json),
            DtlTakes::Hop => self.hop(json, at),
            DtlTakes::Dataset => match json.as_str() {
                Some(name) => {
                    self.datasets.push(Dataset { name: name.into(), setting: at.clone() });
                    constant(json)
                }
                None => self.refuse(at, Diagnostic::error("wrong-type", "this must be the name of a dataset")),
            },
            DtlTakes::Rule => {
                let (names, name) = (self.rules.keys().map(String::as_str), json.as_str());
                match (names.clone().position(|own| Some(own) == name), name) {
                    (Some(place), _) => Expression::Rule(place),
                    (None, Some(name)) => self.refuse(at, Diagnostic::unknown("unknown-rule", "rule", name, names)),
                    (None, None) => self.refuse(at, Diagnostic::error("wrong-type", "this must be the name of a rule")),
                }
            }
        }
    }
}

fn constant(json: &Json) -> Expression {
    match json {
        Json::Null => Expression::Null,
        Json::Bool(truth) => Expression::Boolean(*truth),
        Json::Number(number) => Expression::Number(number.as_str().into()),
        Json::String(text) => Expression::Text(text.as_str().into()),
        Json::Array(_) | Json::Object(_) => {
            let Ok(frozen) = Frozen::build::<Infallible>(|arena| Ok(json::from_config(json, arena)));
            Expression::Constant(frozen)
        }
    }
}
