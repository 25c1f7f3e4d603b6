//! Makes later steps follow a field that a mapping or a formula has been given another name for.

mod names;
mod passage;
mod rewrite;

use std::cell::LazyCell;
use std::collections::HashMap;

use pipewright_engine::{Draft, Family};
use pipewright_record::Setting;
use serde::Serialize;
use serde_json::Value as Json;
use ts_rs::TS;

use self::names::{Renames, renames_between};
use self::passage::Passage;
use self::rewrite::Rewriter;
use super::{find_step, pipeline_of, steps_of};
use crate::Workbench;

#[derive(Debug, Default, Serialize, TS)]
pub struct Followed {
    /// The id and the new JSON of each step that was rewritten.
    pub steps: Vec<(String, String)>,
    pub unfollowed: Vec<Unfollowed>,
}

/// A setting that uses the old name, and that only the user can put right.
#[derive(Debug, PartialEq, Serialize, TS)]
pub struct Unfollowed {
    pub step: String,
    pub setting: Setting,
    pub message: String,
}

impl Workbench {
    /// `edited` is the draft's text with the step `id` changed or added. Its renames are found by comparing the two.
    pub fn follow_renames(&self, draft: &Draft, edited: &str, id: &str) -> Result<Followed, String> {
        let (before, after) = (pipeline_of(&draft.text)?, pipeline_of(edited)?);
        let (steps, mut followed) = (steps_of(&after), Followed::default());
        let old_fields = LazyCell::new(|| self.check(&self.reusing(draft)).steps);
        let mut leaving: HashMap<&str, Passage> = HashMap::new();
        let mut waiting: Vec<usize> = (0..steps.len()).collect();
        let id_at = |place: usize| steps[place]["id"].as_str().unwrap_or_default();
        let kinds: Vec<_> =
            steps.iter().map(|step| self.registry.steps.iter().find(|it| step["type"] == it.about.type_name)).collect();
        let inputs: Vec<Vec<(&str, &str)>> = (0..steps.len())
            .map(|place| match (&steps[place]["from"], kinds[place]) {
                (Json::Null, Some(kind)) if kind.about.family != Family::Source && place > 0 => vec![id_at(place - 1)],
                (Json::Array(names), _) => names.iter().filter_map(Json::as_str).collect(),
                (name, _) => name.as_str().into_iter().collect(),
            })
            .map(|names| names.into_iter().map(port_of).collect())
            .collect();
        let side_of = |place: usize| steps[place]["with"].as_str().map(port_of);

        // Steps in a cycle never get their turn.
        let is_due = |place: usize, leaving: &HashMap<&str, Passage>| {
            let mut above = inputs[place].iter().copied().chain(side_of(place));
            above.all(|(id, _)| leaving.contains_key(id) || find_step(&after, id).is_none())
        };
        while let Some(next) = waiting.iter().position(|place| is_due(*place, &leaving)) {
            let place = waiting.remove(next);
            let (own, mut step) = (id_at(place), steps[place].clone());
            let at = |(id, port): (&str, &str)| leaving.get(id).map(|it| it.at(port)).unwrap_or_default();
            let arriving = Renames::merged(inputs[place].iter().copied().map(at).collect());
            let side = side_of(place).map(at).unwrap_or_default();
            let mut rewriter = Rewriter { step: own, draft, unfollowed: &mut followed.unfollowed };
            let passage = match kinds[place] {
                _ if own == id => {
                    let renames = renames_between(find_step(&before, id).unwrap_or(&Json::Null), &step);
                    Passage::from_origin(&mut step, renames, &mut rewriter)
                }
                Some(kind) if !arriving.0.is_empty() || !side.0.is_empty() => {
                    let is_taken =
                        |name: &str| old_fields.get(own).is_some_and(|it| it.input.iter().any(|it| it.path == name));
                    Passage::through(&mut step, &kind.schema, arriving, side, &is_taken, &mut rewriter)
                }
                _ => Passage::default(),
            };
            if step != steps[place] {
                followed.steps.push((own.into(), step.to_string()));
            }
            leaving.insert(own, passage);
        }
        Ok(followed)
    }
}

fn port_of(reference: &str) -> (&str, &str) {
    reference.split_once('.').unwrap_or((reference, "main"))
}
