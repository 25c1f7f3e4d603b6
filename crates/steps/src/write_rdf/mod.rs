//! The `write_rdf` step.

mod iri;
mod statement;

use std::path::Path;

use indexmap::IndexMap;
use parking_lot::Mutex;
use pipewright_engine::{
    About, Action, Checker, Ending, Example, Family, Note, Operator, Outlet, RunContext, Sharding, Step, Worker,
};
use pipewright_formats::is_gzip_name;
use pipewright_formats::rdf::{NamedNode, RdfEncoder, RdfFormat, RdfWriter};
use pipewright_record::{Accessor, Diagnostic, Fault, Row, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::destination::Destination;
use iri::Prefixes;
use statement::{Subject, SubjectSettings};

/// Writes linked data as N-Triples or Turtle, to a file that is replaced only when the whole run succeeds.
#[derive(Deserialize, JsonSchema)]
pub struct WriteRdf {
    /// The file, such as `people.ttl` or `people-{{date}}.nt`, or `-` for standard output.
    #[schemars(extend("x-editor" = "output-file"))]
    path: String,
    /// Needed only where the file's extension does not say.
    format: Option<RdfFormat>,
    /// Short names for the starts of IRIs. `rdf`, `rdfs`, `xsd` and `owl` need not be given.
    #[serde(default)]
    prefixes: IndexMap<String, String>,
    /// The things that each record describes.
    subjects: Vec<SubjectSettings>,
    /// Whether a run whose sources gave no records may replace a file that has some.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    allow_empty: bool,
}

impl Step for WriteRdf {
    const ABOUT: About = About {
        type_name: "write_rdf",
        title: "Write linked data",
        family: Family::Writer,
        icon: "waypoints",
        ports: &[],
        starter: r#"{"path": "output.ttl", "prefixes": {"id": "https://example.com/id/"},
            "subjects": [{"iri": "id:{{$recordId}}", "pairs": [{"predicate": "rdfs:label"}]}]}"#,
        example: Example {
            settings: r#"{"path": "towns.nt", "prefixes": {"ex": "https://example.com/"}, "subjects": [{"iri": "ex:{{town}}", "pairs": [{"predicate": "ex:name", "field": "names", "language": "en"}]}]}"#,
            input: "{\"town\":\"Den Haag\",\"names\":[\"The Hague\",\"Hague\"]}\n",
            output: "<https://example.com/Den%20Haag> <https://example.com/name> \"The Hague\"@en .\n\
                     <https://example.com/Den%20Haag> <https://example.com/name> \"Hague\"@en .\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.sharding(Sharding::Anyhow);
        let prefixes = Prefixes::check(&self.prefixes, checker);
        if self.subjects.is_empty() {
            checker.report("subjects", Diagnostic::error("missing-setting", "there is no subject").help("Add one."));
        }
        let check = |(place, subject): (usize, SubjectSettings)| {
            subject.check(&Setting::from("subjects").join(place), &prefixes, checker)
        };
        let subjects: Vec<Option<Subject>> = self.subjects.into_iter().enumerate().map(check).collect();
        let destination = Destination::check(&self.path, checker)?;
        destination.claim(checker)?;
        let Some(format) = self.format.or_else(|| RdfFormat::of(Path::new(&destination.name))) else {
            let message = format!("the format for {} cannot be told from its name", destination.name);
            checker.report(
                "format",
                Diagnostic::error("unknown-format", message).help("Set `format` to `ntriples` or `turtle`."),
            );
            return None;
        };
        let (subjects, allow_empty) = (subjects.into_iter().collect::<Option<_>>()?, self.allow_empty);
        Action::operator(Output {
            destination,
            format,
            prefixes: prefixes.declared,
            subjects,
            allow_empty,
            writer: None,
        })
    }
}

struct Output {
    destination: Destination,
    format: RdfFormat,
    prefixes: IndexMap<String, NamedNode>,
    subjects: Vec<Subject>,
    allow_empty: bool,
    /// Only a real run has one.
    writer: Option<Mutex<RdfWriter>>,
}

impl Operator for Output {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let Destination { name, target } = &self.destination;
        let writer = run.write_access().map(|_| RdfWriter::create(name, target, is_gzip_name(name.as_ref())));
        self.writer = writer.transpose()?.map(Mutex::new);
        Ok(())
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let subjects = self.subjects.iter().map(Subject::compile).collect();
        Ok(Box::new(OutputWorker { output: self, subjects, encoder: RdfEncoder::new(self.format, &self.prefixes) }))
    }

    fn finish(&mut self, ending: &Ending) -> Result<(), Fault> {
        let Some(writer) = &self.writer else { return Ok(()) };
        self.destination
            .guard(ending, |path| !self.allow_empty && path.metadata().is_ok_and(|found| found.len() > 0))?;
        writer.lock().finish()
    }

    fn publish(&mut self) -> Result<(), Fault> {
        self.writer.take().map_or(Ok(()), |writer| writer.into_inner().publish())
    }
}

struct OutputWorker<'o> {
    output: &'o Output,
    subjects: Vec<Subject<Accessor>>,
    encoder: RdfEncoder<'o>,
}

impl Worker for OutputWorker<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        out.each(rows, |row, out| {
            let mut triples = Vec::new();
            self.subjects.iter().try_for_each(|subject| subject.describe(&row, out.arena(), &mut triples))?;
            triples.iter().for_each(|triple| self.encoder.push(triple));
            if out.is_preview() {
                let text = String::from_utf8_lossy(&self.encoder.take()).into_owned();
                out.note(&row, Note::Output { target: self.output.destination.name.clone(), text });
            }
            out.pass(row)
        });
    }

    fn commit(&mut self) -> Result<(), Fault> {
        let document = self.encoder.take();
        self.output.writer.as_ref().map_or(Ok(()), |writer| writer.lock().commit(&document))
    }
}
