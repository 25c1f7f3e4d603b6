//! Cuts the records out of a JSON document of any size.
//!
//! jiter needs a whole value in memory. So this walks the part around the records token by token, which lets it stop
//! anywhere, and finds the end of a record by its brackets alone. The worker that parses the record checks the rest.

use std::ops::Range;

use pipewright_record::json::Parser;
use pipewright_record::{Arena, Fault, MAX_DEPTH, Value};

use super::bad_json;
use crate::ancestors::{Ancestors, Heritage};
use crate::select::{Level, Selection};
use crate::text::{Cutter, Flaw, Marks};

pub(super) struct DocumentCutter {
    pub selection: Selection,
    ancestors: Ancestors,
    /// The arrays and objects around the place that has been reached.
    open: Vec<Container>,
    expected: Expected,
}

struct Container {
    level: Level,
    place: Place,
}

enum Place {
    Index(usize),
    Key(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Expected {
    /// Just after a bracket opens: a first member, or the end.
    First,
    Key,
    Colon,
    Value,
    CommaOrEnd,
}

/// What one call of the cutter works on.
struct Cut<'c> {
    bytes: &'c [u8],
    at_end: bool,
    records: &'c mut Vec<Range<usize>>,
    arena: Arena,
}

impl Cutter for DocumentCutter {
    fn cut(&mut self, bytes: &[u8], at_end: bool, records: &mut Vec<Range<usize>>) -> Result<usize, Flaw> {
        let (mut at, mut cut) = (0, Cut { bytes, at_end, records, arena: Arena::default() });
        loop {
            at = bytes.len() - bytes[at..].trim_ascii_start().len();
            if at == bytes.len() {
                break;
            }
            match self.token(at, &mut cut)? {
                Some(end) => at = end,
                None => break,
            }
        }
        if at_end && (at < bytes.len() || !self.open.is_empty()) {
            let cause = "the file is cut off before this is closed";
            return Err(bad_json(
                at,
                if at < bytes.len() { cause } else { "the file is cut off before its last bracket" },
            ));
        }
        match self.selection.unmatched() {
            Some(fault) if at_end => Err(Flaw::on_line(at, fault)),
            _ => Ok(at),
        }
    }

    fn advice_on_size(&self) -> &'static str {
        "Set `select` to the list that holds the records, so that they are read one by one."
    }

    fn heritages(&mut self) -> Vec<Heritage> {
        std::mem::take(&mut self.ancestors.given)
    }
}

impl DocumentCutter {
    pub fn new(selection: Selection, ancestors: Ancestors) -> Self {
        DocumentCutter { selection, ancestors, open: Vec::new(), expected: Expected::Value }
    }

    /// Passes one token or one whole record, and says where it ends. `None` if more bytes are needed.
    fn token(&mut self, at: usize, cut: &mut Cut) -> Result<Option<usize>, Flaw> {
        use Expected::{Colon, CommaOrEnd, First, Key};
        match (self.expected, cut.bytes[at], self.open.last_mut().map(|container| &mut container.place)) {
            (First | CommaOrEnd, b']', Some(Place::Index(_))) | (First | CommaOrEnd, b'}', Some(Place::Key(_))) => {
                self.open.pop();
                if cut.bytes[at] == b'}' {
                    self.ancestors.leave(trail(&self.open));
                }
                self.end_value();
            }
            (CommaOrEnd, b',', Some(Place::Index(index))) => {
                *index += 1;
                self.expected = Expected::Value;
            }
            (CommaOrEnd, b',', _) => self.expected = Key,
            (CommaOrEnd, _, Some(Place::Index(_))) => return Err(bad_json(at, "expected `,` or `]`")),
            (CommaOrEnd, ..) => return Err(bad_json(at, "expected `,` or `}`")),
            (Colon, b':', _) => self.expected = Expected::Value,
            (Colon, ..) => return Err(bad_json(at, "expected `:`")),
            (First | Key, b'"', Some(Place::Key(key))) => {
                let Some(end) = value_end(cut.bytes, at, cut.at_end) else { return Ok(None) };
                if let Value::Text(text) = scalar(cut.bytes, at..end, &mut cut.arena)? {
                    text.clone_into(key);
                }
                self.expected = Colon;
                return Ok(Some(end));
            }
            (First | Key, _, Some(Place::Key(_))) => return Err(bad_json(at, "expected a key in quotes")),
            (_, b',' | b':' | b']' | b'}', _) => return Err(bad_json(at, "expected a value")),
            _ => return self.value(at, cut),
        }
        Ok(Some(at + 1))
    }

    fn value(&mut self, at: usize, cut: &mut Cut) -> Result<Option<usize>, Flaw> {
        let (level, is_member) = match self.open.last() {
            None => (Some(0), false),
            Some(Container { level, place: Place::Key(key) }) => (self.selection.under_key(*level, key), false),
            Some(Container { level, place: Place::Index(index) }) => {
                (self.selection.under_index(*level, *index), self.selection.is_complete(*level))
            }
        };
        let is_selected = self.selection.is_complete(level);
        // Where a selected list would be, null is a list with nothing in it.
        let is_absent = cut.bytes[at] == b'n' && !self.open.is_empty();
        let is_record = is_member || is_selected && cut.bytes[at] != b'[' && !is_absent;
        self.selection.has_matched |= is_selected;
        let is_keyed = matches!(self.open.last(), Some(Container { place: Place::Key(_), .. }));
        if is_keyed && self.ancestors.wants(trail(&self.open)) {
            let Some(end) = value_end(cut.bytes, at, cut.at_end) else { return Ok(None) };
            let text = Flaw::utf8(cut.bytes, at..end)?;
            self.ancestors.found(trail(&self.open), &format!(r#"{{"value":{text}}}"#), at)?;
        }
        if !is_record && matches!(cut.bytes[at], b'[' | b'{') {
            self.enter(cut.bytes, at, level)?;
            return Ok(Some(at + 1));
        }
        let Some(end) = value_end(cut.bytes, at, cut.at_end) else { return Ok(None) };
        if is_record {
            cut.records.push(at..end);
            self.ancestors.note_record();
        } else {
            scalar(cut.bytes, at..end, &mut cut.arena)?;
        }
        self.end_value();
        Ok(Some(end))
    }

    fn enter(&mut self, bytes: &[u8], at: usize, level: Level) -> Result<(), Flaw> {
        if self.open.len() == MAX_DEPTH {
            let fault = Fault::new(format!("the JSON is nested more than {MAX_DEPTH} levels deep, which is the limit"));
            return Err(Flaw::at(at, fault.error("Bad JSON")));
        }
        if bytes[at] == b'[' || matches!(self.open.last(), Some(Container { place: Place::Index(_), .. })) {
            self.selection.note_alternative(trail(&self.open), usize::from(bytes[at] == b'{'));
        }
        let place = if bytes[at] == b'[' { Place::Index(0) } else { Place::Key(String::new()) };
        self.open.push(Container { level, place });
        self.expected = Expected::First;
        Ok(())
    }

    fn end_value(&mut self) {
        self.expected = if self.open.is_empty() { Expected::Value } else { Expected::CommaOrEnd };
    }
}

/// The keys that lead to the place that has been reached.
fn trail(open: &[Container]) -> impl Iterator<Item = &str> + Clone {
    open.iter().filter_map(|container| if let Place::Key(key) = &container.place { Some(key.as_str()) } else { None })
}

/// A key, or a value that no record holds. Bytes that are not in the encoding do no harm there.
fn scalar<'a>(bytes: &[u8], span: Range<usize>, arena: &'a mut Arena) -> Result<Value<'a>, Flaw> {
    arena.reset();
    let text = arena.text(&String::from_utf8_lossy(&bytes[span.clone()]));
    Parser::default().parse(text, arena).map_err(|error| bad_json(span.start, &error.cause))
}

/// Where the value that starts at `start` ends, if it is valid and all there.
fn value_end(bytes: &[u8], start: usize, at_end: bool) -> Option<usize> {
    if !matches!(bytes[start], b'"' | b'[' | b'{') {
        let length = bytes[start + 1..].iter().position(|byte| byte.is_ascii_whitespace() || b",]}[{\"".contains(byte));
        return length.map(|length| start + 1 + length).or(at_end.then_some(bytes.len()));
    }
    let mut marks = Marks::new(bytes, start, bytes.len(), *b"\"\\[]{}");
    let mut depth = 0_usize;
    loop {
        let mut at = marks.next()?;
        match bytes[at] {
            b'"' => loop {
                at = marks.next()?;
                match bytes[at] {
                    b'"' => break,
                    b'\\' => marks.skip_to(at + 2),
                    _ => {}
                }
            },
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        // A record that is too deep is cut short, and its parser says why.
        if depth == 0 || depth > 2 * MAX_DEPTH {
            return Some(at + 1);
        }
    }
}
