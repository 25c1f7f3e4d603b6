//! Scripts as a step uses them: checked, then run over records.

mod both;
mod javascript;
mod rhai;

use std::sync::Arc;

use pipewright_record::{Arena, Date, Fault, Origin, Record, Row, Value, json};
use pipewright_script::{Language, Limits, STACK_BYTES, Script, Source};

fn check_with(language: Language, code: &str, limits: Limits) -> Result<Script, Fault> {
    let params = serde_json::from_str(r#"{"rate": 0.25, "zones": {"Oslo": 1}}"#).unwrap();
    Script::check(Source { language, code: code.into(), function: "xform".into(), is_classic: false, params, limits })
}

fn check(language: Language, code: &str) -> Result<Script, Fault> {
    check_with(language, code, Limits::default())
}

/// For each line of input: what was printed, then the records or the fault. A field named `day` is a date, and a date
/// that comes out is shown as `date:…`.
fn run_with(script: &Script, input: &str, cancelled: bool) -> Vec<String> {
    stacker::grow(STACK_BYTES, || {
        let (arena, origin) = (Arena::default(), Origin { environment: "Test", ..Origin::default() });
        let rows = input.lines().zip(1..).map(|(line, id)| Row { record: typed(line, &arena), id, origin: &origin });
        let (cancel, mut lines) = (Arc::default(), Vec::new());
        let mut runner = script.runner(Arc::clone(&cancel)).unwrap();
        cancel.store(cancelled, std::sync::atomic::Ordering::Relaxed);
        runner.run(&rows.collect::<Vec<_>>(), &arena, &mut |outcome| {
            let result = match outcome.records {
                Ok(records) => records.iter().map(|record| shown(*record, &arena)).collect(),
                Err(fault) => vec![format!("{fault} {}", fault.resolution.as_deref().unwrap_or_default())],
            };
            lines.push([outcome.logs, result].concat().join(" | "));
            true
        });
        lines
    })
}

fn typed<'a>(line: &'a str, arena: &'a Arena) -> Record<'a> {
    let Ok(Value::Record(record)) = json::parse(line, arena) else { panic!("{line} is not a record") };
    arena.record(record.entries().map(|entry| match entry {
        ("day", Value::Text(text)) => ("day", Value::Date(text.parse::<Date>().unwrap())),
        other => other,
    }))
}

fn shown<'a>(record: Record<'a>, arena: &'a Arena) -> String {
    let marked = record.entries().map(|(key, value)| match value {
        Value::Date(date) => (key, Value::Text(arena.text(&format!("date:{date}")))),
        other => (key, other),
    });
    arena.record(marked).to_string()
}

#[track_caller]
fn run(language: Language, code: &str, input: &str) -> Vec<String> {
    run_with(&check(language, code).unwrap(), input, false)
}

/// An entry function with this body, whose record is `r`.
fn entry(language: Language, body: &str) -> String {
    format!("{} xform(r) {{ {body} }}", if language == Language::Js { "function" } else { "fn" })
}

/// Each body gives, for the input, a line that holds the part.
#[track_caller]
fn bodies_give(language: Language, input: &str, cases: &[(&str, &str)]) {
    let got = cases.iter().map(|(body, part)| (body, part, run(language, &entry(language, body), input).remove(0)));
    let wrong: Vec<_> = got.filter(|(_, part, got)| !got.contains(**part)).collect();
    assert!(wrong.is_empty(), "{language:?}: {wrong:#?}");
}

/// Each top level keeps the named state, or none.
#[track_caller]
fn states_are(language: Language, cases: &[(&str, Option<&str>)]) {
    let state = |top: &str| {
        let script = check(language, &format!("{top}\n{}", entry(language, "return r"))).expect(top);
        script.state().map(String::from)
    };
    let got = cases.iter().map(|(top, wanted)| (top, wanted, state(top)));
    let fits = |wanted: &Option<&str>, got: &Option<String>| match (wanted, got) {
        (Some(wanted), Some(got)) => got.contains(wanted),
        _ => wanted.is_none() && got.is_none(),
    };
    let wrong: Vec<_> = got.filter(|(_, wanted, got)| !fits(wanted, got)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
