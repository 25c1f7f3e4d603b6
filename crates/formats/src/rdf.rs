//! Writes triples as N-Triples or Turtle.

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

enum Serializer {
    Ntriples(LowLevelNTriplesSerializer),
    Turtle(Box<LowLevelTurtleSerializer>),
}

impl Serializer {
    fn new(format: RdfFormat, prefixes: &IndexMap<String, NamedNode>) -> Serializer {
        if format == RdfFormat::Ntriples {
            return Serializer::Ntriples(NTriplesSerializer::new().low_level());
        }
        let declare = |turtle: TurtleSerializer, (name, iri): (&String, &NamedNode)| {
            turtle.with_prefix(name, iri.as_str()).expect("a named node holds a valid IRI")
        };
        Serializer::Turtle(Box::new(prefixes.iter().fold(TurtleSerializer::new(), declare).low_level()))
    }
}

/// Holds the text of triples until it is committed. Each commit's is a whole document.
pub struct RdfEncoder<'p> {
    format: RdfFormat,
    prefixes: &'p IndexMap<String, NamedNode>,
    serializer: Option<Serializer>,
    text: Vec<u8>,
}

const IN_MEMORY: &str = "writing to memory cannot fail";

impl<'p> RdfEncoder<'p> {
    pub fn new(format: RdfFormat, prefixes: &'p IndexMap<String, NamedNode>) -> Self {
        RdfEncoder { format, prefixes, serializer: None, text: Vec::new() }
    }

    pub fn push(&mut self, triple: &Triple) {
        match self.serializer.get_or_insert_with(|| Serializer::new(self.format, self.prefixes)) {
            Serializer::Ntriples(lines) => lines.serialize_triple(triple, &mut self.text),
            Serializer::Turtle(turtle) => turtle.serialize_triple(triple, &mut self.text),
        }
        .expect(IN_MEMORY);
    }

    /// The document of the triples since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        if let Some(Serializer::Turtle(mut turtle)) = self.serializer.take() {
            turtle.finish(&mut self.text).expect(IN_MEMORY);
        }
        std::mem::take(&mut self.text)
    }
}

/// As [`crate::Writer`], for triples.
pub struct RdfWriter {
    name: String,
    staged: Staged,
    is_packed: bool,
    has_prefixes: bool,
}

impl RdfWriter {
    pub fn create(name: &str, target: &Target, is_packed: bool) -> Result<RdfWriter, Fault> {
        let staged = Staged::open(target, is_packed).map_err(|error| unwritable(name, &error))?;
        Ok(RdfWriter { name: name.into(), staged, is_packed, has_prefixes: false })
    }

    /// Takes an encoder's document, whose prefixes only the first need declare.
    pub fn commit(&mut self, mut document: &[u8]) -> Result<(), Fault> {
        while self.has_prefixes && document.starts_with(b"@prefix") {
            document = &document[memchr::memchr(b'\n', document).map_or(document.len(), |end| end + 1)..];
        }
        self.has_prefixes |= !document.is_empty();
        self.staged.out().write_all(document).map_err(|error| unwritable(&self.name, &error))
    }

    pub fn finish(&mut self) -> Result<(), Fault> {
        self.staged.settle(self.is_packed).map_err(|error| unwritable(&self.name, &error))
    }

    pub fn publish(self) -> Result<(), Fault> {
        self.staged.publish().map_err(|error| unwritable(&self.name, &error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turtle_of_several_commits_declares_its_prefixes_once() {
        let node = |name: &str| NamedNode::new_unchecked(format!("urn:ex:{name}"));
        let (folder, prefixes) = (tempfile::tempdir().unwrap(), IndexMap::from([("ex".to_string(), node(""))]));
        let mut writer = RdfWriter::create("f", &Target::File(folder.path().join("f")), false).unwrap();
        let mut encoder = RdfEncoder::new(RdfFormat::Turtle, &prefixes);
        for subjects in [&[][..], &["a"], &["b"]] {
            subjects.iter().for_each(|subject| encoder.push(&Triple::new(node(subject), node("p"), node("o"))));
            writer.commit(&encoder.take()).unwrap();
        }
        writer.finish().and_then(|()| writer.publish()).unwrap();
        let expected = "@prefix ex: <urn:ex:> .\nex:a ex:p ex:o .\nex:b ex:p ex:o .\n";
        assert_eq!(std::fs::read_to_string(folder.path().join("f")).unwrap(), expected);
    }
}
