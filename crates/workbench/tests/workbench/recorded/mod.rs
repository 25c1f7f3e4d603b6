//! What rests on recordings: reuse in previews, pinned samples, pipeline tests and comparisons.

mod comparing;
mod masking;
mod reuse;
mod testing;

use pipewright_record::Arena;
use pipewright_workbench::*;

use crate::harness::Bench;

const FILE: &str = "p.pipeline.json";
const TEST: &str = "p.tests/case.test.json";

/// As the designer has it, with the pipeline saved.
pub fn reusing(mut bench: Bench) -> Bench {
    bench.write(FILE, &bench.draft.text);
    bench.draft.name = Some(FILE.into());
    Bench { workbench: bench.workbench.with_reuse(), ..bench }
}

/// On screen, and not in the file.
#[track_caller]
pub fn edit(bench: &mut Bench, old: &str, new: &str) {
    assert!(bench.draft.text.contains(old), "{}", bench.draft.text);
    bench.draft.text = bench.draft.text.replace(old, new);
}

/// The records that a preview shows at a step, or the first failure.
pub fn shown(bench: &Bench, step: &str) -> Result<Vec<String>, String> {
    let preview = bench.preview(PreviewOptions::default());
    assert!(!preview.check.has_errors(), "{:?}", preview.check.problems);
    preview.steps.values().find_map(|step| step.failure.clone()).map_or(Ok(()), |failure| Err(failure.reason))?;
    let line = |row: &PreviewRow| Cell::record(&row.fields, &Arena::default()).to_string();
    Ok(preview.steps[step].ports["main"].rows.iter().map(line).collect())
}

/// Gives the text of the file.
pub fn save_test(bench: &Bench, mask: &[&str]) -> Result<String, Fault> {
    let mask = mask.iter().map(|name| name.to_string()).collect();
    let test = NewTest { name: "case".into(), limit: 50, mask, may_replace: true };
    bench.workbench.save_test(&bench.draft, &test, &Cancel::default()).map(|_| bench.read(TEST).unwrap())
}

pub fn run_tests(bench: &Bench) -> Vec<TestResult> {
    bench.workbench.run_tests(&bench.draft, None, &Cancel::default()).unwrap()
}

/// A line for each field that differs.
fn listed(differences: &[Difference]) -> Vec<String> {
    let lines = |Difference { subject, fields, .. }: &Difference| {
        let side = |value: &Option<String>| value.clone().unwrap_or("none".into());
        Vec::from_iter(fields.iter().map(|it| format!("{subject} [{}] {} > {}", it.path, side(&it.old), side(&it.new))))
    };
    differences.iter().flat_map(lines).collect()
}
