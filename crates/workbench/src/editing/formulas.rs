//! Formulas while they are typed.

use pipewright_engine::Draft;
use pipewright_formula::{Formula, spell_field};
use pipewright_record::{Accessor, Arena, Cell, Path};

use super::GivenRecord;

/// How a formula writes each of these paths.
pub fn spell_fields(paths: &[String]) -> Vec<String> {
    paths.iter().map(|path| spell_field(&Path::parse(path))).collect()
}

/// What a formula gives for a record, once each of the `earlier` fields has been given the value of its own formula.
pub fn try_formula(
    draft: &Draft,
    record: &GivenRecord,
    earlier: &[(String, String)],
    formula: &str,
) -> Result<Cell, String> {
    let params = pipewright_engine::params_of(draft);
    let compile = |text: &str| Formula::parse(text).map(|it| it.evaluator(params.values())).map_err(|it| it.message);
    let waiting = |field: &str| format!("`{field}` above has no value");
    let above = earlier.iter().map(|(field, text)| compile(text).map_err(|_| waiting(field)));
    let (above, own) = (above.collect::<Result<Vec<_>, _>>()?, compile(formula)?);
    let targets: Vec<Accessor> = earlier.iter().map(|(field, _)| Accessor::new(Path::parse(field))).collect();

    let arena = Arena::default();
    let mut row = record.row("", draft.environment.name(), &arena);
    for (target, evaluator) in targets.iter().zip(&above) {
        let set = evaluator.eval(&row, &arena).and_then(|value| target.set(row.record, value, &arena));
        row.record = set.map_err(|_| waiting(target.path().as_str()))?;
    }
    own.eval(&row, &arena).map(Cell::from).map_err(|fault| fault.reason.clone())
}
