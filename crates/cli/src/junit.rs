//! The results of pipeline tests as JUnit XML.

use std::io;

use pipewright_workbench::{TestResult, TestStatus};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::terminal::harmless;
use crate::test::{Ran, explained};

/// A suite for each pipeline.
pub fn report(all: &[Ran]) -> io::Result<String> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    element(&mut xml, "testsuites", &totals("pipewright", all)).write_inner_content(|xml| {
        all.chunk_by(|one, other| one.pipeline == other.pipeline).try_for_each(|suite| {
            let name = suite[0].pipeline.display().to_string();
            let cases = |xml: &mut Writer<_>| suite.iter().try_for_each(|ran| case(xml, &name, &ran.result));
            element(xml, "testsuite", &totals(&name, suite)).write_inner_content(cases).map(drop)
        })
    })?;
    Ok(String::from_utf8_lossy(&xml.into_inner()).into())
}

fn totals(name: &str, tests: &[Ran]) -> [(&'static str, String); 5] {
    let count = |status| tests.iter().filter(|ran| ran.result.status == status).count().to_string();
    let seconds: f64 = tests.iter().map(|ran| ran.result.seconds).sum();
    [
        ("name", name.into()),
        ("tests", tests.len().to_string()),
        ("failures", count(TestStatus::Failed)),
        ("errors", count(TestStatus::Refused)),
        ("time", format!("{:.3}", seconds.abs())),
    ]
}

fn case(xml: &mut Writer<Vec<u8>>, suite: &str, result: &TestResult) -> io::Result<()> {
    let attributes =
        [("classname", suite.into()), ("name", result.name.clone()), ("time", format!("{:.3}", result.seconds))];
    let case = element(xml, "testcase", &attributes);
    let tag = match result.status {
        TestStatus::Passed | TestStatus::Updated => return case.write_empty().map(drop),
        TestStatus::Failed => "failure",
        TestStatus::Refused => "error",
    };
    let message = result
        .trouble
        .clone()
        .unwrap_or_else(|| crate::terminal::counted(result.difference_count as u64, "difference"));
    let details = writable(&explained(result).join("\n"));
    let problem = |xml: &mut Writer<_>| {
        element(xml, tag, &[("message", message)]).write_text_content(BytesText::new(&details)).map(drop)
    };
    case.write_inner_content(problem).map(drop)
}

fn element<'x>(
    xml: &'x mut Writer<Vec<u8>>,
    tag: &'static str,
    attributes: &[(&str, String)],
) -> quick_xml::ElementWriter<'x, Vec<u8>> {
    let start = xml.create_element(tag);
    attributes.iter().fold(start, |element, (name, value)| element.with_attribute((*name, &*writable(value))))
}

/// XML has no way to spell most control characters, or the last two of the first plane.
fn writable(text: &str) -> String {
    harmless(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
