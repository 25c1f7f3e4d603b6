//! Reads JSON into values that borrow from the text.
//!
//! jiter decodes the rarer escapes and numbers, and says what is wrong with bad text. The walk between them is ours, since jiter
//! cannot step over a key that is known in advance, and most of a file of records is such keys.

use std::sync::Arc;

use bumpalo::collections::Vec as ArenaVec;
use jiter::{Jiter, JiterErrorType, JsonErrorType, LinePosition};

use super::plain::plain_length;
use crate::{Arena, Fault, MAX_DEPTH, Record, Shape, Value, number, small};

/// Beyond this many keys an object is taken for a dictionary, whose keys will not come again.
const MOST_PREDICTED_KEYS: usize = 1024;
/// Room for so many keys beyond those that were predicted spares most objects a move.
const SPARE_KEYS: usize = 8;

/// Reads one JSON value. A repeated key keeps its first place and its last value.
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<Value<'a>, Fault> {
    Parser::default().parse(text, arena).map_err(|error| {
        let LinePosition { line, column } = LinePosition::find(text.as_bytes(), error.offset);
        Fault::new(format!("the JSON is not valid at line {line}, column {column}: {}", error.cause)).error("Bad JSON")
    })
}

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    /// In bytes of the text.
    pub offset: usize,
    pub cause: String,
}

/// Reads one value after another, expecting each to have the keys of the last.
#[derive(Default)]
pub struct Parser {
    prediction: Prediction,
    unescaped: String,
}

impl Parser {
    #[inline]
    pub fn parse<'a>(&mut self, text: &'a str, arena: &'a Arena) -> Result<Value<'a>, SyntaxError> {
        let mut value = Value::Null;
        self.parse_into(&mut value, text, arena).map(|()| value)
    }

    /// For a loop over records, where a value that is returned would stall the processor.
    #[inline]
    pub fn parse_into<'a>(&mut self, slot: &mut Value<'a>, text: &'a str, arena: &'a Arena) -> Result<(), SyntaxError> {
        let mut walk = Walk { text, at: 0, arena, unescaped: &mut self.unescaped };
        match walk.value(slot, &mut self.prediction, 0) {
            Some(()) if walk.peek().is_none() => Ok(()),
            _ => Err(explain(text, walk.at)),
        }
    }
}

#[cold]
fn explain(text: &str, stopped_at: usize) -> SyntaxError {
    let mut jiter = Jiter::new(text.as_bytes());
    let too_deep = || SyntaxError {
        offset: stopped_at,
        cause: format!("it is nested more than {MAX_DEPTH} levels deep, which is the limit"),
    };
    let Err(error) = jiter.next_skip().and_then(|()| jiter.finish()) else { return too_deep() };
    let cause = match error.error_type {
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => return too_deep(),
        JiterErrorType::JsonError(
            JsonErrorType::EofWhileParsingList
            | JsonErrorType::EofWhileParsingObject
            | JsonErrorType::EofWhileParsingString
            | JsonErrorType::EofWhileParsingValue,
        ) => "it is cut off in the middle of a value".into(),
        JiterErrorType::JsonError(JsonErrorType::ExpectedSomeIdent) => "expected `true`, `false` or `null`".into(),
        other => other.to_string(),
    };
    SyntaxError { offset: error.index.min(text.len()), cause }
}

/// What was last found at one place in a record. The members of a list share the place of the list.
#[derive(Default)]
struct Prediction {
    shape: Option<Arc<Shape>>,
    members: Vec<Prediction>,
}

/// Each method gives `None` for text that is not JSON.
struct Walk<'a, 'p> {
    text: &'a str,
    at: usize,
    arena: &'a Arena,
    /// Only room to work in.
    unescaped: &'p mut String,
}

impl<'a> Walk<'a, '_> {
    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        let next = *self.text.as_bytes().get(self.at)?;
        if next > b' ' { Some(next) } else { self.skip_space() }
    }

    #[inline(never)]
    fn skip_space(&mut self) -> Option<u8> {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t')).count();
        self.rest().first().copied()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn eat_exactly(&mut self, bytes: &[u8]) -> bool {
        let found = self.rest().starts_with(bytes);
        self.at += if found { bytes.len() } else { 0 };
        found
    }

    /// It works in place, as a value that is returned stalls the processor on its way to its slot.
    #[inline(always)]
    fn value(&mut self, slot: &mut Value<'a>, prediction: &mut Prediction, depth: usize) -> Option<()> {
        match self.peek()? {
            b'"' => *slot = Value::Text(self.string()?),
            b'0'..=b'9' if let Some(int) = self.plain_integer() => *slot = Value::Int(int),
            b'{' | b'[' if depth == MAX_DEPTH => return None,
            b'{' => *slot = Value::Record(self.object(prediction, depth + 1)?),
            b'[' => *slot = Value::List(self.list(prediction, depth + 1)?),
            first => self.other_value(first, slot)?,
        }
        Some(())
    }

    #[inline(never)]
    fn other_value(&mut self, first: u8, slot: &mut Value<'a>) -> Option<()> {
        match first {
            b't' if self.eat_exactly(b"true") => *slot = Value::Bool(true),
            b'f' if self.eat_exactly(b"false") => *slot = Value::Bool(false),
            b'n' if self.eat_exactly(b"null") => *slot = Value::Null,
            _ => {
                let start = self.at;
                self.at += Jiter::new(self.rest()).next_number_bytes().ok()?.len();
                *slot = number::from_digits(self.text.get(start..self.at)?);
            }
        }
        Some(())
    }

    #[inline(always)]
    fn string(&mut self) -> Option<&'a str> {
        let start = self.at + 1;
        let end = start + plain_length(&self.text.as_bytes()[start..]);
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return self.escaped_string();
        }
        self.at = end + 1;
        self.text.get(start..end)
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> Option<&'a str> {
        self.simply_escaped_string().or_else(|| {
            let mut jiter = Jiter::new(self.rest());
            let text = self.arena.text(jiter.known_str().ok()?);
            self.at += jiter.current_index();
            Some(text)
        })
    }

    /// Prose has line ends and quotes. jiter is slow over it, as it checks the UTF-8 again.
    fn simply_escaped_string(&mut self) -> Option<&'a str> {
        let mut rest = &self.text[self.at + 1..];
        self.unescaped.clear();
        loop {
            let (plain, after) = rest.split_at(plain_length(rest.as_bytes()));
            self.unescaped.push_str(plain);
            self.unescaped.push(match after.as_bytes() {
                [b'"', ..] => {
                    self.at = self.text.len() - after.len() + 1;
                    return Some(self.arena.text(self.unescaped));
                }
                [b'\\', b'n', ..] => '\n',
                [b'\\', b'r', ..] => '\r',
                [b'\\', b't', ..] => '\t',
                [b'\\', mark @ (b'"' | b'\\' | b'/'), ..] => char::from(*mark),
                _ => return None,
            });
            rest = &after[2..];
        }
    }

    #[inline(always)]
    fn plain_integer(&mut self) -> Option<i64> {
        let rest = self.rest();
        let start = rest.first_chunk().and_then(|word| small::read_leading(*word));
        let (mut int, mut length) = start.map_or((0, 0), |(int, length)| (i64::from(int), length));
        while let Some(digit @ b'0'..=b'9') = rest.get(length) {
            int = int.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            length += 1;
        }
        let is_whole = !matches!(rest.get(length), Some(b'.' | b'e' | b'E'));
        if is_whole && (length == 1 || (2..=18).contains(&length) && rest[0] != b'0') {
            self.at += length;
            return Some(int);
        }
        None
    }

    fn list(&mut self, prediction: &mut Prediction, depth: usize) -> Option<&'a [Value<'a>]> {
        self.at += 1;
        if self.eat(b']') {
            return Some(&[]);
        }
        let mut items = ArenaVec::with_capacity_in(4, self.arena.bump());
        loop {
            items.push(Value::Null);
            self.value(items.last_mut()?, prediction, depth)?;
            if !self.eat(b',') {
                return self.eat(b']').then(|| items.into_bump_slice());
            }
        }
    }

    fn object(&mut self, prediction: &mut Prediction, depth: usize) -> Option<&'a Record<'a>> {
        let shape = prediction.shape.as_ref().map_or_else(|| Shape::empty(), |shape| self.arena.hold(shape));
        let values = self.arena.bump().alloc_slice_fill_copy(shape.len(), Value::Null);
        let mut matched = 0;
        for ((lead_in, member), value) in shape.lead_ins().zip(&mut prediction.members).zip(&mut *values) {
            if lead_in.starts(self.rest()) {
                self.at += lead_in.length;
            } else if !self.eat_spaced(lead_in.bytes()) {
                break;
            }
            self.value(value, member, depth)?;
            matched += 1;
        }
        if matched > 0 && matched == shape.len() && self.eat(b'}') {
            return Some(self.arena.bump().alloc(Record { shape, values }));
        }
        let record = self.rest_of_object(Record { shape, values: &values[..matched] }, prediction, depth)?;
        Some(self.arena.bump().alloc(record))
    }

    /// Steps over a lead-in such as `,"b":` that has white space around its marks.
    #[inline(never)]
    fn eat_spaced(&mut self, lead_in: &[u8]) -> bool {
        let start = self.at;
        let found = matches!(lead_in, [mark, key @ .., b':']
            if self.eat(*mark) && self.peek().is_some() && self.eat_exactly(key) && self.eat(b':'));
        if !found {
            self.at = start;
        }
        found
    }

    /// Goes on from the first key that was not predicted.
    #[inline(never)]
    fn rest_of_object(&mut self, begun: Record<'a>, prediction: &mut Prediction, depth: usize) -> Option<Record<'a>> {
        let mut entries = ArenaVec::with_capacity_in(begun.values.len() + SPARE_KEYS, self.arena.bump());
        entries.extend(begun.entries());
        let mut more = self.eat(if entries.is_empty() { b'{' } else { b',' });
        more &= !(entries.is_empty() && self.peek()? == b'}');
        while more {
            let key = (self.peek()? == b'"').then(|| self.string())??;
            self.eat(b':').then_some(())?;
            let slot = entries.len().min(MOST_PREDICTED_KEYS);
            if slot == prediction.members.len() {
                prediction.members.push(Prediction::default());
            }
            entries.push((key, Value::Null));
            self.value(&mut entries.last_mut()?.1, &mut prediction.members[slot], depth)?;
            more = self.eat(b',');
        }
        self.eat(b'}').then_some(())?;
        let record = self.arena.record_of(&entries);
        prediction.shape = (record.values.len() <= MOST_PREDICTED_KEYS).then(|| record.shape.to_shared());
        Some(record)
    }
}
