//! A checked template. What is inserted into it is never read as template again.

use std::ops::Range;

use jiff::Timestamp;
use pipewright_record::{Accessor, Arena, Fault, Row, Setting, Value, nearest};

use crate::clock::Clock;
use crate::context::Context;
use crate::escape::Spot;

pub struct Template {
    pub(crate) setting: Setting,
    pub(crate) parts: Vec<Part>,
    /// The parts that a batch operator repeats for each record, and what goes between them.
    pub(crate) repeated: Option<(Range<usize>, &'static str)>,
}

pub(crate) enum Part {
    Fixed(Vec<u8>),
    Marker(Insert, Spot, Range<usize>),
}

pub(crate) enum Insert {
    /// The place of the field among all that the request reads.
    Field(usize),
    Secret(String),
    Time(Clock),
}

pub trait SecretValues {
    /// Lends the value of a secret, or the mask where it is not to be shown.
    fn lend(&self, name: &str, use_it: &mut dyn FnMut(&str) -> Result<(), &'static str>) -> Result<(), &'static str>;
}

/// What a template is filled from.
pub struct Filling<'f, 'a> {
    pub row: &'f Row<'a>,
    /// One for each of the request's `fields`.
    pub fields: &'f [Accessor],
    pub secrets: &'f dyn SecretValues,
    pub now: Timestamp,
    pub arena: &'a Arena,
}

/// What stands around and between the records of a body.
#[derive(Default)]
pub struct Frame {
    pub before: Vec<u8>,
    pub between: &'static str,
    pub after: Vec<u8>,
}

impl Frame {
    pub fn around<'i>(&self, items: impl IntoIterator<Item = &'i [u8], IntoIter: Clone>) -> Vec<u8> {
        let items = items.into_iter();
        let inside = items.clone().map(|item| self.between.len() + item.len()).sum::<usize>();
        let mut body =
            Vec::with_capacity(self.before.len() + inside.saturating_sub(self.between.len()) + self.after.len());
        body.extend_from_slice(&self.before);
        for (place, item) in items.enumerate() {
            body.extend_from_slice(if place > 0 { self.between.as_bytes() } else { b"" });
            body.extend_from_slice(item);
        }
        body.extend_from_slice(&self.after);
        body
    }
}

impl Template {
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Marker(Insert::Secret(name), ..) => Some(&**name),
            _ => None,
        })
    }

    /// The text for two records with a harmless value at each marker, to test the fixed text by. `None` if it has a raw
    /// marker, which may supply anything.
    pub fn specimen(&self) -> Option<Vec<u8>> {
        let spelt = |parts: &[Part]| {
            let parts = parts.iter().map(|part| match part {
                Part::Fixed(bytes) => Some(&bytes[..]),
                Part::Marker(_, Spot { is_raw: true, context: Context::JsonValue | Context::JsonString, .. }, _) => {
                    None
                }
                Part::Marker(_, Spot { context: Context::JsonValue, .. }, _) => Some(&b"\"\""[..]),
                Part::Marker(..) => Some(&b"x"[..]),
            });
            parts.collect::<Option<Vec<_>>>().map(|parts| parts.concat())
        };
        let Some((each, between)) = self.repeated.clone() else { return spelt(&self.parts) };
        let frame =
            Frame { before: spelt(&self.parts[..each.start])?, between, after: spelt(&self.parts[each.end..])? };
        Some(frame.around([&spelt(&self.parts[each])?[..]; 2]))
    }

    /// What one record adds: the whole text, or what the batch operator repeats.
    pub fn item(&self, from: &Filling) -> Result<Vec<u8>, Fault> {
        self.fill(self.repeated.as_ref().map_or(0..self.parts.len(), |(each, _)| each.clone()), from)
    }

    pub fn frame(&self, from: &Filling) -> Result<Frame, Fault> {
        let Some((each, between)) = self.repeated.clone() else {
            return Ok(Frame { between: "\n", ..Frame::default() });
        };
        Ok(Frame {
            before: self.fill(0..each.start, from)?,
            between,
            after: self.fill(each.end..self.parts.len(), from)?,
        })
    }

    fn fill(&self, parts: Range<usize>, from: &Filling) -> Result<Vec<u8>, Fault> {
        let mut out = Vec::with_capacity(if parts.is_empty() { 0 } else { 128 });
        for part in &self.parts[parts] {
            match part {
                Part::Fixed(bytes) => out.extend_from_slice(bytes),
                Part::Marker(insert, spot, range) => {
                    insert.write(*spot, from, &mut out).map_err(|fault| self.fault(fault.range(range.clone())))?;
                }
            }
        }
        Ok(out)
    }

    pub fn fault(&self, fault: Fault) -> Fault {
        fault.error("Request not sent").setting(&self.setting)
    }
}

impl Insert {
    fn write(&self, spot: Spot, from: &Filling, out: &mut Vec<u8>) -> Result<(), Fault> {
        match self {
            Insert::Field(place) => {
                let field = &from.fields[*place];
                spot.write(required(field, from.row)?, from.arena, out).map_err(|why| {
                    Fault::new(format!("`{}` {why}", field.path()))
                        .resolution("Correct the record, or filter it out above this step.")
                })
            }
            Insert::Secret(name) => from
                .secrets
                .lend(name, &mut |secret| spot.write(Value::Text(secret), from.arena, out))
                .map_err(|why| Fault::new(format!("the secret `{name}` {why}")).fatal()),
            Insert::Time(clock) => spot
                .write(Value::Text(&clock.show(from.now)), from.arena, out)
                .map_err(|why| Fault::new(format!("the time {why}")).fatal()),
        }
    }
}

/// The value of a field that may be null, but must be there.
pub fn required<'a>(field: &Accessor, row: &Row<'a>) -> Result<Value<'a>, Fault> {
    field.read(row).ok_or_else(|| {
        let path = field.path();
        Fault::new(format!("the record has no field `{path}`")).resolution(
            match nearest(path.as_str(), row.record.shape.keys()).filter(|near| !path.as_str().starts_with(near)) {
                Some(near) => format!("Did you mean `{near}`?"),
                None => "Set it above this step, to null if it may be empty.".into(),
            },
        )
    })
}
