//! Holds what a run gave against what a test expects.

use pipewright_record::Cell;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::case::{Output, Outputs};
use crate::recorded::{Difference, values};

/// The old side of each is what was expected.
pub fn differences(expected: &Outputs, got: &Outputs) -> Vec<Difference> {
    let (mut found, nothing) = (Vec::new(), Output::default());
    if expected.failure != got.failure {
        found.push(Difference::of("the failure of the run".into(), expected.failure.as_ref(), got.failure.as_ref()));
    }
    let unexpected = got.steps.keys().filter(|step| !expected.steps.contains_key(*step));
    for step in expected.steps.keys().chain(unexpected) {
        let [old, new] = [expected, got].map(|side| side.steps.get(step).unwrap_or(&nothing));
        aligned(&format!("`{step}`, record"), &old.records, &new.records, &mut found);
        aligned(&format!("`{step}`, request"), &old.requests, &new.requests, &mut found);
        if old.outcomes != new.outcomes {
            let [old, new] = [old, new].map(|side| Cell::Record { record: side.outcomes.clone() });
            found.push(Difference::of(format!("`{step}`, outcomes"), Some(&old), Some(&new)));
        }
    }
    found
}

/// One missing record is one difference, and does not shift all that follow.
fn aligned(what: &str, old: &[Cell], new: &[Cell], found: &mut Vec<Difference>) {
    let [old_lines, new_lines] = [old, new].map(|side| side.iter().map(values::line).collect::<Vec<_>>());
    for operation in capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines) {
        let (tag, mut olds, mut news) = operation.as_tag_tuple();
        while tag != DiffTag::Equal
            && let (old_place, new_place) = (olds.next(), news.next())
            && let Some(place) = old_place.or(new_place)
        {
            let (old, new) = (old_place.map(|at| &old[at]), new_place.map(|at| &new[at]));
            found.push(Difference::of(format!("{what} {}", place + 1), old, new));
        }
    }
}
