//! Writes triples as N-Triples or Turtle.

use std::io;
use std::path::Path;

use indexmap::IndexMap;
pub use oxrdf::{Literal, NamedNode, Term, Triple, vocab};
use oxttl::ntriples::LowLevelNTriplesSerializer;
use oxttl::turtle::LowLevelTurtleSerializer;
use oxttl::{NTriplesSerializer, TurtleSerializer};
use pipewright_record::Fault;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Target;
use crate::options::extension_of;
use crate::staged::{Staged, unwritable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RdfFormat {
    Ntriples,
    Turtle,
}

impl RdfFormat {
    pub fn of(path: &Path) -> Option<RdfFormat> {
        match extension_of(path)?.as_str() {
            "nt" => Some(RdfFormat::Ntriples),
            "ttl" => Some(RdfFormat::Turtle),
            _ => None,
        }
    }
}

pub enum Serializer {
    Ntriples(LowLevelNTriplesSerializer),
    Turtle(Box<LowLevelTurtleSerializer>),
}

impl Serializer {
    pub fn new(format: RdfFormat, prefixes: &IndexMap<String, NamedNode>) -> Serializer {
        if format == RdfFormat::Ntriples {
            return Serializer::Ntriples(NTriplesSerializer::new().low_level());
        }
        let declare = |turtle: TurtleSerializer, (name, iri): (&String, &NamedNode)| {
            turtle.with_prefix(name, iri.as_str()).expect("a named node holds a valid IRI")
        };
        Serializer::Turtle(Box::new(prefixes.iter().fold(TurtleSerializer::new(), declare).low_level()))
    }

    fn write(&mut self, triples: &[Triple], is_last: bool) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        match self {
            Serializer::Ntriples(lines) => triples.iter().try_for_each(|it| lines.serialize_triple(it, &mut out))?,
            Serializer::Turtle(turtle) => {
                triples.iter().try_for_each(|triple| turtle.serialize_triple(triple, &mut out))?;
                if is_last {
                    turtle.finish(&mut out)?;
                }
            }
        }
        Ok(out)
    }

    /// A whole document of these triples.
    pub fn show(mut self, triples: &[Triple]) -> String {
        String::from_utf8_lossy(&self.write(triples, true).unwrap_or_default()).into_owned()
    }
}

/// As [`crate::Writer`], for triples.
pub struct RdfWriter {
    name: String,
    staged: Staged,
    serializer: Serializer,
    is_packed: bool,
}

impl RdfWriter {
    pub fn create(name: &str, target: &Target, serializer: Serializer, is_packed: bool) -> Result<RdfWriter, Fault> {
        let staged = Staged::open(target, is_packed).map_err(|error| unwritable(name, &error))?;
        Ok(RdfWriter { name: name.into(), staged, serializer, is_packed })
    }

    pub fn commit(&mut self, triples: &[Triple]) -> Result<(), Fault> {
        let written = self.serializer.write(triples, false).and_then(|text| self.staged.out().write_all(&text));
        written.map_err(|error| unwritable(&self.name, &error))
    }

    pub fn finish(&mut self) -> Result<(), Fault> {
        let written = self.serializer.write(&[], true).and_then(|text| self.staged.out().write_all(&text));
        written.and_then(|()| self.staged.settle(self.is_packed)).map_err(|error| unwritable(&self.name, &error))
    }

    pub fn publish(self) -> Result<(), Fault> {
        self.staged.publish().map_err(|error| unwritable(&self.name, &error))
    }
}
