//! A problem as the canvas and the terminal both show it.

use std::ops::Range;

use pipewright_record::{Diagnostic, Setting, Severity};
use serde::Serialize;
use serde_json::Value as Json;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Problem {
    pub severity: Severity,
    /// A stable name for the kind of problem.
    pub code: &'static str,
    pub step: Option<String>,
    /// From the step, or from the top of the file where there is no step.
    pub setting: Setting,
    /// Whether the setting's key is meant rather than its value, as on the left of a mapping.
    pub in_key: bool,
    /// In Unicode code points of the setting's text, or of the file's if that is not JSON.
    pub range: Option<(usize, usize)>,
    pub message: String,
    pub help: Option<String>,
    /// What to put in place of the range, or of the whole text.
    pub suggestion: Option<String>,
}

/// A diagnostic at a setting, not yet tied to a step.
pub(crate) struct Finding {
    pub setting: Setting,
    pub in_key: bool,
    pub diagnostic: Diagnostic,
}

impl Finding {
    pub fn of_value(setting: Setting, diagnostic: Diagnostic) -> Self {
        Finding { setting, in_key: false, diagnostic }
    }

    pub fn of_key(setting: Setting, diagnostic: Diagnostic) -> Self {
        Finding { setting, in_key: true, diagnostic }
    }
}

/// Settings as the file has them, and with parameters filled in.
#[derive(Default)]
pub(crate) struct Written {
    pub raw: Json,
    pub filled: Json,
}

impl Written {
    /// A range of bytes in a setting as a range of characters, unless a parameter has moved the text.
    pub fn characters(&self, setting: &Setting, range: Option<Range<usize>>) -> Option<(usize, usize)> {
        let (text, range) = (text_at(&self.raw, setting)?, range?);
        if self.was_filled(setting) {
            return None;
        }
        Some((text.get(..range.start)?.chars().count(), text.get(..range.end)?.chars().count()))
    }

    pub fn problem(&self, step: Option<&str>, finding: Finding) -> Problem {
        let Finding { setting, in_key, diagnostic } = finding;
        let Diagnostic { severity, code, message, help, range: bytes, suggestion } = diagnostic;
        let range = self.characters(&setting, bytes.clone()).filter(|_| !in_key);
        let suggestion = suggestion.filter(|_| bytes.is_some() == range.is_some() && !self.was_filled(&setting));
        Problem { severity, code, step: step.map(Into::into), setting, in_key, range, message, help, suggestion }
    }

    fn was_filled(&self, setting: &Setting) -> bool {
        text_at(&self.filled, setting).is_some_and(|filled| Some(filled) != text_at(&self.raw, setting))
    }
}

pub(crate) fn text_at<'j>(settings: &'j Json, setting: &Setting) -> Option<&'j str> {
    let inside = |json: &'j Json, part: &String| json.get(part).or_else(|| json.get(part.parse::<usize>().ok()?));
    setting.0.iter().try_fold(settings, inside)?.as_str()
}
