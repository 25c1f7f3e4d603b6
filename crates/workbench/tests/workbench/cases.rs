//! Runs the cases in `tests/cases`. Set `CASE` to run only those whose file or name holds that text.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use indexmap::IndexMap;
use pipewright_workbench::*;
use serde::Deserialize;

use crate::databases::in_sqlite;
use crate::harness::Bench;

#[derive(Deserialize)]
struct File {
    case: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    /// JSON, as [`Bench::new`] takes it.
    steps: String,
    /// JSON: more keys for the top of the file.
    top: Option<String>,
    files: IndexMap<String, String>,
    /// SQL that makes `db.sqlite`.
    sqlite: Option<String>,
    params: IndexMap<String, String>,
    environment: Environment,
    dry_run: bool,
    from_record_id: Option<u64>,
    head: Option<u64>,

    /// Part of each problem, in order, as in: error keep where «qyt»: there is no field `qyt` Did you mean `qty`?
    problems: Vec<String>,
    /// Part of the failure, as in: keep record 2 where «10 / n»: the reason The resolution.
    failure: Option<String>,
    /// The exact text of `out.jsonl`.
    records: Option<String>,
    /// The exact text of files afterwards.
    outputs: IndexMap<String, String>,
    /// SQL to run on `db.sqlite` afterwards, and its rows with `|` between their values.
    query: Option<String>,
    rows: Vec<String>,
    /// What the sandbox received, sorted.
    requests: Option<Vec<String>>,
    /// For some steps, some of: `input`, outcomes, ports and tallies.
    counts: IndexMap<String, IndexMap<String, u64>>,
    /// For some steps, part of the JSON of each note in a preview.
    notes: IndexMap<String, Vec<String>>,
    /// For some steps, part of the remark.
    remarks: IndexMap<String, String>,
}

#[test]
fn cases_hold() {
    let only = std::env::var("CASE").unwrap_or_default();
    let (mut ran, mut failed) = (0, Vec::new());
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let entry = entry.unwrap();
        let file: File = toml::from_str(&fs::read_to_string(entry.path()).unwrap())
            .unwrap_or_else(|error| panic!("{:?}: {error}", entry.file_name()));
        for case in file.case {
            let name = format!("{}: {}", entry.file_name().display(), case.name);
            if name.contains(&only) {
                ran += 1;
                if catch_unwind(AssertUnwindSafe(|| case.check())).is_err() {
                    eprintln!("in {name}\n");
                    failed.push(name);
                }
            }
        }
    }
    assert!(ran > 0 && failed.is_empty(), "of {ran} cases, these failed: {failed:#?}");
}

impl Case {
    fn check(&self) {
        let json = |text: &str| serde_json::from_str(text).unwrap();
        let mut bench = Bench::new(json(&self.steps), json(self.top.as_deref().unwrap_or("{}")));
        (bench.draft.params, bench.draft.environment) = (self.params.clone(), self.environment);
        self.files.iter().for_each(|(name, text)| bench.write(name, text));
        let database = bench.folder.path().join("db.sqlite");
        if let Some(sql) = &self.sqlite {
            in_sqlite(&database, sql);
        }
        self.check_preview(&bench);

        let Case { dry_run, from_record_id, head, .. } = *self;
        let report = bench.run(&RunOptions { dry_run, from_record_id, head, ..RunOptions::default() });
        let text = &bench.draft.text;
        let problems: Vec<String> = report.problems.iter().map(|problem| problem_line(problem, text)).collect();
        hold_parts("problems", &problems, &self.problems);
        let failure = report.failure.iter().map(|failure| failure_line(failure, text)).collect::<Vec<_>>();
        hold_parts("failure", &failure, self.failure.as_slice());

        let outputs = self.outputs.iter().map(|(name, text)| (&**name, text));
        for (name, wanted) in outputs.chain(self.records.iter().map(|records| ("out.jsonl", records))) {
            assert_eq!(bench.read(name).as_ref(), Some(wanted), "{name}");
        }
        if let Some(query) = &self.query {
            assert_eq!(in_sqlite(&database, query), self.rows);
        }
        if let Some(requests) = &self.requests {
            assert_eq!(&bench.requests(), requests);
        }
        for (step, wanted) in &self.counts {
            let counts = &report.steps[step];
            for (name, wanted) in wanted {
                let named = counts.outcomes.get(&**name).or(counts.outputs.get(name)).or(counts.tallies.get(name));
                let got = if name == "input" { counts.input } else { named.copied().unwrap_or(0) };
                assert_eq!(got, *wanted, "{name} of {step}: {counts:?}");
            }
        }
    }

    fn check_preview(&self, bench: &Bench) {
        let preview = bench.preview(PreviewOptions::default());
        assert_eq!(bench.read("out.jsonl").as_ref(), self.files.get("out.jsonl"), "a preview wrote");
        for (step, wanted) in &self.notes {
            let notes = preview.steps[step].notes.iter().map(|note| serde_json::to_string(note).unwrap());
            hold_parts("notes", &notes.collect::<Vec<_>>(), wanted);
        }
        for (step, wanted) in &self.remarks {
            hold_parts("remark", preview.check.steps[step].remark.as_slice(), std::slice::from_ref(wanted));
        }
    }
}

fn hold_parts(what: &str, got: &[String], parts: &[String]) {
    let holds = got.len() == parts.len() && got.iter().zip(parts).all(|(got, part)| got.contains(part));
    assert!(holds, "{what}: wanted {parts:#?}, got {got:#?}");
}

fn place(text: &str, step: Option<&str>, setting: &Setting, range: Option<(usize, usize)>) -> String {
    let marked = range.map(|_| format!(" «{}»", &text[Outline::of(text).unwrap().find(step, setting, false, range)]));
    format!("{setting}{}", marked.unwrap_or_default())
}

fn problem_line(problem: &Problem, text: &str) -> String {
    let Problem { severity, step, setting, range, message, help, .. } = problem;
    let place = place(text, step.as_deref(), setting, *range);
    let severity = format!("{severity:?}").to_lowercase();
    format!("{severity} {} {place}: {message} {}", step.as_deref().unwrap_or("file"), help.as_deref().unwrap_or(""))
}

fn failure_line(failure: &Failure, text: &str) -> String {
    let Failure { step, record_id, setting, range, reason, resolution, .. } = failure;
    let record = record_id.map(|id| format!(" record {id}")).unwrap_or_default();
    let place =
        format!("{}{record} {}", step.as_deref().unwrap_or("run"), place(text, step.as_deref(), setting, *range));
    format!("{}: {reason} {}", place.trim_end(), resolution.as_deref().unwrap_or(""))
}
