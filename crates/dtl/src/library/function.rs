//! How a function is declared, and how a call's arguments meet its parameters.

use pipewright_record::Diagnostic;
use serde::Serialize;
use ts_rs::TS;

use crate::call::Call;
use crate::machine::Outcome;

type Run = for<'a, 's> fn(&Call<'a, 's>) -> Outcome<'a>;

pub(crate) struct Function {
    pub name: &'static str,
    /// Names with spaces between. `:each` and the like say what one takes, `?` that it is optional, `*` that it repeats.
    parameters: &'static str,
    pub run: Run,
    pub summary: &'static str,
    pub example: &'static str,
    pub result: &'static str,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct DtlParameter {
    pub name: &'static str,
    pub takes: DtlTakes,
    pub presence: DtlPresence,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DtlTakes {
    Value,
    /// A value that names a property, or is a pattern for names.
    Name,
    /// Evaluated for each item, which is `_`.
    Each,
    Statements,
    Rule,
    Dataset,
    Hop,
    /// Taken as it is written.
    Literal,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DtlPresence {
    Required,
    /// Spare arguments go to optional parameters from the left.
    Optional,
    /// Neighbours that repeat do so together.
    Repeated,
}

pub(super) const fn function(name: &'static str, parameters: &'static str, run: Run) -> Function {
    Function { name, parameters, run, summary: "", example: "", result: "" }
}

impl Function {
    pub(super) const fn help(self, summary: &'static str, example: &'static str, result: &'static str) -> Self {
        Function { summary, example, result, ..self }
    }

    pub fn parameters(&self) -> Vec<DtlParameter> {
        let parameter = |spelt: &'static str| {
            let bare = spelt.trim_end_matches(['?', '*']);
            let (name, takes) = bare.split_once(':').unwrap_or((bare, ""));
            let takes = match takes {
                "name" => DtlTakes::Name,
                "each" => DtlTakes::Each,
                "statements" => DtlTakes::Statements,
                "rule" => DtlTakes::Rule,
                "dataset" => DtlTakes::Dataset,
                "hop" => DtlTakes::Hop,
                "literal" => DtlTakes::Literal,
                _ => DtlTakes::Value,
            };
            let presence = match &spelt[bare.len()..] {
                "?" => DtlPresence::Optional,
                "*" => DtlPresence::Repeated,
                _ => DtlPresence::Required,
            };
            DtlParameter { name, takes, presence }
        };
        self.parameters.split_whitespace().map(parameter).collect()
    }

    pub fn signature(&self) -> String {
        let spelt = self.parameters().into_iter().map(|parameter| match parameter.presence {
            DtlPresence::Required => format!(", {}", parameter.name),
            DtlPresence::Optional => format!(", {}?", parameter.name),
            DtlPresence::Repeated => format!(", {}…", parameter.name),
        });
        format!("[\"{}\"{}]", self.name, spelt.collect::<String>())
    }

    /// What each of so many arguments is, with `None` in the place of an optional one that is left out.
    pub fn bind(&self, count: usize) -> Result<Vec<Option<DtlTakes>>, Box<Diagnostic>> {
        let parameters = self.parameters();
        let with = |presence| parameters.iter().filter(move |parameter| parameter.presence == presence);
        let (least, optional) = (with(DtlPresence::Required).count(), with(DtlPresence::Optional).count());
        let group: Vec<_> = with(DtlPresence::Repeated).map(|parameter| Some(parameter.takes)).collect();
        let mut rounds = count.saturating_sub(least).checked_div(group.len()).unwrap_or(0);
        let mut spare = count.saturating_sub(least + rounds * group.len());
        // `dict` takes one list of pairs or else keys and values, never both.
        let is_mixed = self.name == "dict" && rounds > 0 && spare > 0;
        if count < least || spare > optional || is_mixed {
            let wanted = match (least, least + optional) {
                _ if is_mixed => "a value for each key, so an even number of arguments".into(),
                _ if !group.is_empty() => format!("{least} or more arguments"),
                (1, 1) => "1 argument".into(),
                (least, most) if least == most => format!("{least} arguments"),
                (least, most) => format!("{least} to {most} arguments"),
            };
            let problem = Diagnostic::error("argument-count", format!("`{}` takes {wanted}, not {count}", self.name));
            return Err(problem.help(format!("Write `{}`, as in `{}`.", self.signature(), self.example)).into());
        }
        let mut slots = Vec::new();
        for parameter in &parameters {
            match parameter.presence {
                DtlPresence::Required => slots.push(Some(parameter.takes)),
                DtlPresence::Repeated => slots.extend(group.repeat(std::mem::take(&mut rounds))),
                DtlPresence::Optional if spare > 0 => {
                    spare -= 1;
                    slots.push(Some(parameter.takes));
                }
                DtlPresence::Optional => slots.push(None),
            }
        }
        Ok(slots)
    }
}
