//! Values as Jinja has them, and back to text with their digits intact.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, ValueKind};
use minijinja::{Error, ErrorKind, State, Value as Item};
use pipewright_record::{MAX_DEPTH, Value, json};

const SPELLINGS: &str = "__spellings";
/// A float tells apart all decimals of this many digits.
const SURE_DIGITS: usize = 15;

/// Jinja compares and calculates with floats. This is how each was written, for when it is printed unchanged.
#[derive(Debug, Default)]
pub struct Spellings(HashMap<u64, String>);

impl Object for Spellings {}

/// A number that no float stands for. It can be printed, and nothing more.
#[derive(Debug)]
struct LongNumber(String);

impl Object for LongNumber {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Spellings {
    /// Of a record, only `keys` are taken, if they are given.
    pub fn item(&mut self, value: Value, keys: Option<&[String]>, is_own: bool) -> Item {
        match value {
            Value::Null => Item::from(()),
            Value::Bool(truth) => truth.into(),
            Value::Int(int) => int.into(),
            Value::Decimal(_) | Value::Digits(_) => self.number(value.to_string()),
            Value::Text(text) if is_own => Item::from_safe_string(text.into()),
            Value::Text(text) => text.into(),
            Value::Date(date) => date.to_string().into(),
            Value::DateTime(moment) => moment.to_string().into(),
            Value::List(values) => values.iter().map(|value| self.item(*value, None, is_own)).collect(),
            Value::Record(record) => {
                let wanted =
                    record.entries().filter(|(key, _)| keys.is_none_or(|keys| keys.iter().any(|it| it == key)));
                Item::from_pairs(wanted.map(|(key, value)| (key, self.item(value, None, is_own))))
            }
        }
    }

    fn number(&mut self, digits: String) -> Item {
        if let Ok(whole) = digits.parse::<i128>() {
            return whole.into();
        }
        let mantissa = digits.split(['e', 'E']).next().unwrap_or_default().replace(['-', '.'], "");
        let significant = mantissa.trim_matches('0').len();
        let is_faithful = |float: &f64| {
            significant == 0 || float.is_normal() && (significant <= SURE_DIGITS || float.to_string() == digits)
        };
        match digits.parse::<f64>().ok().filter(is_faithful) {
            Some(float) => {
                self.0.entry(float.to_bits()).or_insert(digits);
                float.into()
            }
            None => Item::from_object(LongNumber(digits)),
        }
    }

    pub fn into_variable(self) -> Option<(String, Item)> {
        (!self.0.is_empty()).then(|| (SPELLINGS.into(), Item::from_object(self)))
    }
}

pub fn defined(item: &Item) -> Result<&Item, Error> {
    if item.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(item) }
}

/// Nothing for null, and JSON for all but text.
pub fn plain(item: &Item, state: &State) -> Result<String, Error> {
    match item.as_str() {
        Some(text) => Ok(text.into()),
        None if item.is_none() || item.is_undefined() => Ok(String::new()),
        None => json(item, state),
    }
}

pub fn json(item: &Item, state: &State) -> Result<String, Error> {
    let mut out = Vec::new();
    write_json(item, state, 0, &mut out)?;
    Ok(String::from_utf8_lossy(&out).into_owned())
}

fn write_json(item: &Item, state: &State, depth: usize, out: &mut Vec<u8>) -> Result<(), Error> {
    match defined(item)?.kind() {
        _ if depth > 2 * MAX_DEPTH => return Err(Error::new(ErrorKind::InvalidOperation, "a value nests too deeply")),
        ValueKind::None => out.extend_from_slice(b"null"),
        ValueKind::Bool => json::write(Value::Bool(item.is_true()), out),
        ValueKind::Number => out.extend_from_slice(spelled(item, state).as_bytes()),
        kind @ (ValueKind::Map | ValueKind::Seq | ValueKind::Iterable) => {
            let is_map = kind == ValueKind::Map;
            out.push(if is_map { b'{' } else { b'[' });
            for (place, mut member) in item.try_iter()?.enumerate() {
                out.extend((place > 0).then_some(b','));
                if is_map {
                    json::write_text(&plain(&member, state)?, out);
                    out.push(b':');
                    member = item.get_item(&member)?;
                }
                write_json(&member, state, depth + 1, out)?;
            }
            out.push(if is_map { b'}' } else { b']' });
        }
        _ => match item.downcast_object_ref::<LongNumber>() {
            Some(number) => out.extend_from_slice(number.0.as_bytes()),
            None => json::write_text(&item.to_string(), out),
        },
    }
    Ok(())
}

fn spelled(number: &Item, state: &State) -> String {
    let as_written = || {
        let float = f64::try_from(number.clone()).ok().filter(|_| !number.is_integer())?;
        state.lookup(SPELLINGS)?.downcast_object_ref::<Spellings>()?.0.get(&float.to_bits()).cloned()
    };
    as_written().unwrap_or_else(|| number.to_string())
}
