//! IRIs from prefixes and templates.

use indexmap::IndexMap;
use percent_encoding::utf8_percent_encode;
use pipewright_connect::http::URL_COMPONENT;
use pipewright_engine::Checker;
use pipewright_formats::rdf::NamedNode;
use pipewright_record::{Accessor, Arena, Diagnostic, Fault, Path, Row, Setting, Value, excerpt};

use crate::markers;

const WELL_KNOWN: [(&str, &str); 4] = [
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
];
/// Those without `//`. Anything else before a colon is more likely a prefix that has not been declared.
const SCHEMES: [&str; 8] = ["urn", "mailto", "tel", "tag", "did", "geo", "doi", "info"];

pub(super) struct Prefixes {
    pub declared: IndexMap<String, NamedNode>,
}

impl Prefixes {
    pub fn check(given: &IndexMap<String, String>, checker: &mut Checker) -> Prefixes {
        let mut declared = IndexMap::new();
        for (name, iri) in given {
            let setting = Setting::from("prefixes").join(name);
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            if !is_plain || name.starts_with(|first: char| !first.is_ascii_alphabetic()) {
                let problem = Diagnostic::error("bad-prefix", format!("`{}` cannot be a prefix", excerpt(name)));
                checker.report_key(
                    &setting,
                    problem.help("Start with a letter, and go on with letters, digits, `-` and `_`."),
                );
            }
            declared.extend(checked(iri, &setting, checker).map(|iri| (name.clone(), iri)));
        }
        Prefixes { declared }
    }

    /// The start of an IRI with its prefix spelt out.
    fn expand(&self, start: &str, setting: &Setting, checker: &mut Checker) -> Option<String> {
        let Some((prefix, rest)) = start.split_once(':') else { return Some(start.into()) };
        let known = || self.declared.iter().map(|(name, iri)| (name.as_str(), iri.as_str())).chain(WELL_KNOWN);
        match known().find(|(name, _)| *name == prefix) {
            _ if rest.starts_with("//") => Some(start.into()),
            Some((_, iri)) => Some(format!("{iri}{rest}")),
            None if SCHEMES.contains(&prefix) => Some(start.into()),
            None => {
                let problem = Diagnostic::unknown("unknown-prefix", "prefix", prefix, known().map(|(name, _)| name));
                checker.report(setting, problem.range(0..prefix.len()));
                None
            }
        }
    }

    pub fn constant(&self, text: &str, setting: &Setting, checker: &mut Checker) -> Option<NamedNode> {
        checked(&self.expand(text, setting, checker)?, setting, checker)
    }
}

fn checked(iri: &str, setting: &Setting, checker: &mut Checker) -> Option<NamedNode> {
    let help = "Start it with a prefix, as in `id:`, or write it in full, as in `https://example.com/id/`.";
    let report = |cause: String| checker.report(setting, Diagnostic::error("bad-iri", cause).help(help));
    named(iri).map_err(report).ok()
}

fn named(iri: &str) -> Result<NamedNode, String> {
    NamedNode::new(iri).map_err(|cause| format!("`{}` is not an IRI ({cause})", excerpt(iri)))
}

/// `Field` is a path once checked, and an accessor in a worker.
pub(super) struct IriTemplate<Field = Path> {
    setting: Setting,
    /// Each marker, with the text before it.
    markers: Vec<(String, Field)>,
    end: String,
}

impl IriTemplate {
    pub fn check(text: &str, setting: Setting, prefixes: &Prefixes, checker: &mut Checker) -> Option<Self> {
        let (found, end) = markers::split(text).map_err(|problem| checker.report(&setting, *problem)).ok()?;
        let mut markers = Vec::new();
        for marker in found {
            let path = Path::parse(marker.name);
            if let Err(problem) = checker.find(&path) {
                checker.report(&setting, problem.range(marker.range));
            }
            markers.push((marker.before.to_string(), path));
        }
        let mut end = end.to_string();
        let start = markers.first_mut().map_or(&mut end, |(before, _)| before);
        *start = prefixes.expand(start, &setting, checker)?;
        if markers.first().is_none_or(|(before, _)| !before.is_empty()) {
            let sample: String = markers.iter().flat_map(|(before, _)| [before, "0"]).chain([end.as_str()]).collect();
            checked(&sample, &setting, checker)?;
        }
        Some(IriTemplate { setting, markers, end })
    }

    pub fn compile(&self) -> IriTemplate<Accessor> {
        let markers = self.markers.iter().map(|(before, path)| (before.clone(), Accessor::new(path.clone()))).collect();
        IriTemplate { setting: self.setting.clone(), markers, end: self.end.clone() }
    }
}

impl IriTemplate<Accessor> {
    /// One for each member if a field is a list, and none if a field has no value.
    pub fn fill<'a>(&self, row: &Row<'a>, arena: &'a Arena) -> Result<Vec<NamedNode>, Fault> {
        let mut iris = vec![String::new()];
        for (place, (before, field)) in self.markers.iter().enumerate() {
            let mut values = super::statement::members(field, row).map_err(|fault| fault.setting(&self.setting))?;
            values.retain(|value| *value != Value::Text(""));
            if values.len() > 1 && iris.len() > 1 {
                return Err(self.fault(
                    format!("`{}` is a second list in one IRI", field.path()),
                    "Use `explode` on one of them.",
                ));
            }
            // A field at the very start holds an IRI. Any other is a part of one, and cannot change its structure.
            let spelt = |value: &Value<'a>| match value.to_plain(arena) {
                whole if place == 0 && before.is_empty() => whole.replace(' ', "%20"),
                part => utf8_percent_encode(part, URL_COMPONENT).to_string(),
            };
            iris = iris
                .iter()
                .flat_map(|iri| values.iter().map(move |value| format!("{iri}{before}{}", spelt(value))))
                .collect();
        }
        let whole = |iri: String| {
            named(&format!("{iri}{}", self.end))
                .map_err(|cause| self.fault(cause, "Correct the value, or put a prefix before it."))
        };
        iris.into_iter().map(whole).collect()
    }

    /// As [`IriTemplate::fill`], where there must be an IRI.
    pub fn fill_some<'a>(&self, row: &Row<'a>, arena: &'a Arena) -> Result<Vec<NamedNode>, Fault> {
        let iris = self.fill(row, arena)?;
        if !iris.is_empty() {
            return Ok(iris);
        }
        let fields: Vec<&str> = self.markers.iter().map(|(_, field)| field.path().as_str()).collect();
        let reason = format!("the subject has no IRI, as `{}` has no value", fields.join("` or `"));
        Err(self.fault(reason, "Fill the field, or leave such records out with `filter`."))
    }

    fn fault(&self, reason: String, resolution: &str) -> Fault {
        Fault::new(reason).error("Bad IRI").resolution(resolution).setting(&self.setting)
    }
}
