//! Finds the result of each record inside an answer, so that a 200 cannot hide failures.

use pipewright_engine::Checker;
use pipewright_record::{Accessor, Arena, Fault, Fields, Origin, Path, Record, Row, Setting, Value, excerpt, json};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::{FormulaSetting, FormulaText};

#[derive(Deserialize, JsonSchema)]
pub struct ResultSettings {
    /// The path in the answer to the list of results, such as `items`. Left out, it is the answer itself.
    select: Option<String>,
    /// A formula over one result that is true if its record failed, such as `status >= 400`.
    failed: FormulaText,
    /// A formula that is true if a failed record is worth sending again, such as `status == 429`.
    retry: Option<FormulaText>,
    /// A formula for why it failed, such as `error.message`. Left out, the whole result is shown.
    reason: Option<FormulaText>,
    /// A formula for the place of the result's record in the request, from 0. Needed where results come in another
    /// order, or only for some records; a record without one then counts as delivered.
    index: Option<FormulaText>,
}

pub struct Results {
    select: Option<Path>,
    failed: FormulaSetting,
    retry: Option<FormulaSetting>,
    reason: Option<FormulaSetting>,
    index: Option<FormulaSetting>,
}

#[derive(Clone, Default)]
pub struct ItemResult {
    /// As JSON. Empty if the answer has none for the record.
    pub text: String,
    /// Why it failed, and whether to send it again.
    pub failure: Option<(String, bool)>,
}

impl ResultSettings {
    pub fn check(self, at: &Setting, checker: &mut Checker) -> Option<Results> {
        let any = Fields::unknown();
        let failed = self.failed.condition(at.join("failed"), &any, checker);
        let retry = self.retry.and_then(|retry| retry.condition(at.join("retry"), &any, checker));
        let reason = self.reason.and_then(|reason| reason.value(at.join("reason"), &any, checker));
        let index = self.index.and_then(|index| index.value(at.join("index"), &any, checker));
        let select = self.select.as_deref().filter(|path| !path.is_empty()).map(Path::parse);
        Some(Results { select, failed: failed?, retry, reason, index })
    }
}

pub fn selected_results<'a>(
    answer: &'a str,
    select: Option<&Path>,
    arena: &'a Arena,
) -> Result<Option<Value<'a>>, Fault> {
    Ok(match (json::parse(answer, arena)?, select) {
        (whole, None) => Some(whole),
        (Value::Record(whole), Some(path)) => Accessor::new(path.clone()).get(*whole),
        (_, Some(_)) => None,
    })
}

pub fn result_items<'v, 'a>(selected: &'v Value<'a>) -> &'v [Value<'a>] {
    if let Value::List(items) = selected { items } else { std::slice::from_ref(selected) }
}

/// What the formulas see of one result.
pub fn result_record<'a>(item: Value<'a>, arena: &'a Arena) -> Record<'a> {
    if let Value::Record(record) = item { *record } else { arena.record([("value", item)]) }
}

impl Results {
    /// One for each record of the request. A fault means that the answer does not tell.
    pub fn read(&self, answer: &str, records: usize) -> Result<Vec<ItemResult>, Fault> {
        let [retry, reason, index] =
            [&self.retry, &self.reason, &self.index].map(|it| it.as_ref().map(FormulaSetting::compile));
        let (failed, arena, origin) = (self.failed.compile(), Arena::default(), Origin::default());
        let selected = selected_results(answer, self.select.as_ref(), &arena)?;
        let items = match &selected {
            None | Some(Value::Null) if index.is_some() => &[],
            None => return Err(Fault::new("it has nothing at `select`")),
            Some(selected) => result_items(selected),
        };
        if index.is_none() && items.len() != records {
            return Err(Fault::new(format!("it has {} results for {records} records", items.len())));
        }

        let mut results = vec![ItemResult::default(); records];
        for (place, item) in items.iter().enumerate() {
            let row = Row { record: result_record(*item, &arena), id: place as u64 + 1, origin: &origin };
            let place = index.as_ref().map_or(Ok(Value::Int(place as i64)), |index| index.eval(&row, &arena))?;
            let result = place.to_plain(&arena).parse().ok().and_then(|place: usize| results.get_mut(place));
            let result =
                result.ok_or_else(|| Fault::new(format!("no record has the index {}", excerpt(&place.to_string()))))?;
            // Some APIs give several results for one record, and any failure among them counts.
            if result.failure.is_none() {
                result.text = item.to_string();
                if failed.holds(&row, &arena)? {
                    let why = reason.as_ref().map_or(Ok(*item), |reason| reason.eval(&row, &arena))?;
                    let again = retry.as_ref().map_or(Ok(false), |retry| retry.holds(&row, &arena))?;
                    result.failure = Some((excerpt(why.to_plain(&arena)), again));
                }
            }
        }
        Ok(results)
    }
}
