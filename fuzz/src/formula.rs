//! What holds for any text that is given as a formula.

use pipewright_formula::{Comparisons, Formula, Params};
use pipewright_record::{Arena, Fields, Kind, Value, clock};

use crate::{SAMPLE, assert_within, assert_writable, sample};

pub fn try_formula(text: &str) {
    let Some(outcome) = outcome(text) else { return };
    if let Some(form) = Comparisons::read(text).filter(|form| !form.parts.is_empty()) {
        let printed = form.formula();
        if Formula::parse(&printed).is_err_and(|problem| problem.code == "formula-limit") {
            return;
        }
        assert_eq!(Comparisons::read(&printed), Some(form), "{text} was printed as {printed}");
        if outcome.is_ok() {
            assert_eq!(self::outcome(&printed), Some(outcome), "{text} was printed as {printed}");
        }
    }
}

/// Whether the formula holds for the sample, or `None` if it is no formula.
fn outcome(text: &str) -> Option<Result<bool, ()>> {
    let formula = Formula::parse(text).inspect_err(|problem| assert_within(text, &problem.range)).ok()?;
    let (arena, params): (_, &Params) = (Arena::default(), &SAMPLE);
    let (row, evaluator) = (sample(&arena), formula.evaluator(params));
    let checked = formula.check(&Fields::sampled([row.record]), params);
    checked.diagnostics.iter().for_each(|problem| assert_within(text, &problem.range));
    let moment = Some(clock::Timestamp::UNIX_EPOCH);
    let value = clock::at(moment, || evaluator.eval(&row, &arena));
    let holds = clock::at(moment, || evaluator.holds(&row, &arena));
    match value {
        Ok(value) => {
            assert_writable(value);
            let foretold = checked.result.sure_kind();
            assert!(value.is_null() || [Kind::Any, value.kind()].contains(&foretold), "{text} is not {foretold:?}");
            // A condition may take a shortcut, which must not change it.
            if let Value::Bool(truth) = value {
                assert_eq!(holds.as_ref().ok(), Some(&truth), "{text}");
            }
        }
        Err(fault) => assert_within(text, &fault.range),
    }
    Some(holds.map_err(drop))
}
