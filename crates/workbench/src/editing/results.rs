//! The formulas of a writer's `results`, tried on a sample of the API's answer.

use pipewright_engine::{Draft, FieldInfo};
use pipewright_formula::Formula;
use pipewright_record::{Arena, Cell, Fields, Origin, Path, Row};
use pipewright_steps::{result_items, result_record, selected_results};
use serde::Serialize;
use ts_rs::TS;

const MOST_ANSWER_BYTES: usize = 1 << 20;
const MOST_TRIED: usize = 20;

#[derive(Debug, Serialize, TS)]
pub struct TriedResults {
    /// How many results the answer has.
    pub total: usize,
    /// What a formula can read of them.
    pub fields: Vec<FieldInfo>,
    /// What the formula gives for the first of them, up to one for which it fails.
    pub values: Vec<Cell>,
    /// Why it fails, or else a name in it that no result has.
    pub problem: Option<String>,
}

/// A formula that does not parse has no values and no problem here, as the check reports it.
pub fn try_results(draft: &Draft, answer: &str, select: &str, formula: &str) -> Result<TriedResults, String> {
    if answer.len() > MOST_ANSWER_BYTES {
        return Err("The sample is larger than 1 MB. Paste an answer with fewer results.".into());
    }
    let params = pipewright_engine::params_of(draft);
    let formula = Formula::parse(formula).ok();
    let evaluator = formula.as_ref().map(|formula| formula.evaluator(params.values()));
    let (arena, origin) = (Arena::default(), Origin::default());
    let select = (!select.is_empty()).then(|| Path::parse(&params.fill(select)));
    let selected =
        selected_results(answer, select.as_ref(), &arena).map_err(|it| format!("This is not JSON: {it}."))?;
    let selected = selected.ok_or("The sample has nothing at the path to the results.")?;
    let records: Vec<_> = result_items(&selected).iter().map(|item| result_record(*item, &arena)).collect();
    let fields = Fields::sampled(records.iter().copied());

    let (mut values, mut problem) = (Vec::new(), None);
    if let Some((formula, evaluator)) = formula.as_ref().zip(evaluator.as_ref()) {
        let unknown = formula.check(&fields, params.values()).diagnostics.into_iter();
        problem = unknown.filter(|it| it.code == "unknown-field").find_map(|it| {
            let message = it.message.replace("the first records have", "The results in the sample have");
            Some(format!("{message}. {}", it.help?))
        });
        for (record, id) in records.iter().take(MOST_TRIED).zip(1..) {
            match evaluator.eval(&Row { record: *record, id, origin: &origin }, &arena) {
                Ok(value) => values.push(Cell::from(value)),
                Err(fault) => {
                    problem.get_or_insert(format!("For result {id}, {}.", fault.reason));
                    break;
                }
            }
        }
    }
    Ok(TriedResults { total: records.len(), fields: FieldInfo::all(&fields), values, problem })
}
