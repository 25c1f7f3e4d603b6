//! Paths such as `_S.order.'ship.to'`: reading one, and following it.

use pipewright_record::{Fault, Value};

use crate::machine::{Frame, Machine, Scope};
use crate::names::parts;

pub(crate) struct Path {
    pub start: Start,
    pub keys: Vec<String>,
}

pub(crate) enum Start {
    Item,
    /// A dataset of the enclosing `hops`.
    Alias(usize),
    /// `_S` or `_T`, after any `_P` and `_R`.
    Entity {
        climbs: Vec<Climb>,
        is_target: bool,
    },
}

pub(crate) enum Climb {
    Parent,
    Root,
}

impl Path {
    /// `None` for text that starts with no variable, and so is a string. The error is what is wrong with a path.
    pub fn parse(text: &str, aliases: &[String]) -> Option<Result<Path, &'static str>> {
        let (mut variable, mut rest) = text.split_once('.')?;
        let mut climbs = Vec::new();
        let start = loop {
            match variable {
                "_P" => climbs.push(Climb::Parent),
                "_R" => climbs.push(Climb::Root),
                "_S" | "_T" => break Start::Entity { climbs, is_target: variable == "_T" },
                _ if !climbs.is_empty() => return Some(Err("`_P` and `_R` must be followed by `_S` or `_T`")),
                "_" => break Start::Item,
                _ => break Start::Alias(aliases.iter().position(|alias| alias == variable)?),
            }
            (variable, rest) = rest.split_once('.').unwrap_or((rest, ""));
        };
        Some(keys(rest).map(|keys| Path { start, keys }))
    }

    pub fn read<'a>(&'a self, scope: Scope<'a, '_>) -> Result<Value<'a>, Fault> {
        let mut keys = self.keys.iter().map(String::as_str);
        let start = match &self.start {
            Start::Item => scope.item,
            Start::Alias(place) => scope.aliases[*place],
            Start::Entity { climbs, is_target } => match climbs.iter().try_fold(scope.frame, climb) {
                None => Value::Null,
                Some(frame) if !is_target => frame.source,
                Some(frame) => match self.keys.first() {
                    // One property is read without making a record of all the others.
                    Some(key) if !scope.machine.names.is_in_any_namespace(key) => {
                        keys.next();
                        frame.target.borrow().get(scope.machine.names.key(key)).copied().unwrap_or(Value::Null)
                    }
                    _ => frame.snapshot(scope.machine)?.into_value(scope.machine.arena),
                },
            },
        };
        keys.try_fold(start, |value, key| follow(value, key, scope.machine))
    }
}

fn climb<'a, 'f>(frame: &'f Frame<'a, 'f>, climb: &Climb) -> Option<&'f Frame<'a, 'f>> {
    match climb {
        Climb::Parent => frame.parent,
        Climb::Root => std::iter::successors(Some(frame), |frame| frame.parent).last(),
    }
}

fn keys(mut rest: &str) -> Result<Vec<String>, &'static str> {
    let mut keys = Vec::new();
    while !rest.is_empty() {
        let (key, after) = match rest.strip_prefix('\'') {
            Some(quoted) => {
                let closed = quoted.split_once("'.").or_else(|| Some((quoted.strip_suffix('\'')?, "")));
                closed.ok_or("a quote in this path is never closed")?
            }
            None => rest.split_once('.').unwrap_or((rest, "")),
        };
        keys.push(key.into());
        rest = after;
    }
    Ok(keys)
}

/// One step of a path. Lists fan out, and what they lead to is one flat list.
pub(crate) fn follow<'a>(value: Value<'a>, name: &'a str, machine: &Machine<'a, '_>) -> Result<Value<'a>, Fault> {
    let is_loose = machine.names.is_in_any_namespace(name);
    let key = if is_loose { name } else { machine.names.key(name) };
    match value {
        Value::Record(record) if !is_loose => return Ok(record.get(key).unwrap_or(Value::Null)),
        Value::Record(_) | Value::List(_) => {}
        _ => return Ok(Value::Null),
    }
    let (mut waiting, mut found) = (vec![value], Vec::new());
    while let Some(next) = waiting.pop() {
        match next {
            Value::List(items) => {
                machine.spend(items.len())?;
                waiting.extend(items.iter().rev());
            }
            Value::Record(record) if is_loose => {
                machine.spend(record.values.len())?;
                found.extend(record.entries().filter(|entry| parts(entry.0).1 == key).map(|entry| entry.1));
            }
            Value::Record(record) => found.extend(record.get(key)),
            _ => {}
        }
    }
    match (value, &found[..]) {
        (Value::Record(_), []) => Ok(Value::Null),
        (Value::Record(_), [only]) => Ok(*only),
        _ => machine.list(found.into_iter().flat_map(|value| machine.members(value)).copied()),
    }
}
