//! What goes wrong: a diagnostic is found before a run, a fault during one.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};

use serde::Serialize;
use ts_rs::TS;

/// The way from a step to one of its settings, such as `rules`, `0`, `when`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, TS)]
pub struct Setting(pub Vec<String>);

impl Setting {
    pub fn join(&self, part: impl ToString) -> Setting {
        Setting(self.0.iter().cloned().chain([part.to_string()]).collect())
    }
}

impl From<&str> for Setting {
    fn from(name: &str) -> Self {
        Setting(vec![name.into()])
    }
}

impl From<&Setting> for Setting {
    fn from(setting: &Setting) -> Self {
        setting.clone()
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.join("."))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// Something wrong with the text of one setting.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name for the kind of problem, such as `unknown-field`.
    pub code: &'static str,
    pub message: String,
    pub help: Option<String>,
    /// In bytes of the text. Without one, the whole setting is meant.
    pub range: Option<Range<usize>>,
    /// What to put in place of the range.
    pub suggestion: Option<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Diagnostic { severity: Severity::Error, code, message, help: None, range: None, suggestion: None }
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// An error for a name that is none of `known`. It suggests the nearest, or else lists them.
    pub fn unknown<'k>(code: &'static str, what: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        const MOST_LISTED: usize = 20;
        let known: Vec<&str> = known.into_iter().collect();
        let error = Diagnostic::error(code, format!("there is no {what} `{}`", excerpt(name)));
        match nearest(name, known.iter().copied()) {
            Some(near) => error.suggest(near),
            None if known.is_empty() => error,
            None => {
                let listed = known[..known.len().min(MOST_LISTED)].join("`, `");
                let more = if known.len() > MOST_LISTED { " and more" } else { "" };
                error.help(format!("Choose from `{listed}`{more}."))
            }
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(help.into()), ..self }
    }

    pub fn range(self, range: Range<usize>) -> Self {
        Diagnostic { range: Some(range), ..self }
    }

    pub fn suggest(self, replacement: impl Into<String>) -> Self {
        let replacement = replacement.into();
        Diagnostic { help: Some(format!("Did you mean `{replacement}`?")), suggestion: Some(replacement), ..self }
    }
}

/// Why a record or a run cannot go on. Boxed, so that a `Result` stays small where every record passes.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault(Box<FaultDetails>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FaultDetails {
    /// A few words for the kind of fault, such as "Bad cell".
    pub error: Option<String>,
    /// The place and the cause, starting in lower case and without a full stop.
    pub reason: String,
    /// What to do about it, as a sentence.
    pub resolution: Option<String>,
    pub setting: Setting,
    /// In bytes of the setting's text.
    pub range: Option<Range<usize>>,
    /// What was sent and answered, where a request is the cause. Secrets are masked.
    pub request: Option<String>,
    pub response: Option<String>,
    /// Ends the run whatever `on_error` says, as it is not about one record.
    pub fatal: bool,
}

impl Fault {
    #[cold]
    pub fn new(reason: impl Into<String>) -> Self {
        Fault(Box::new(FaultDetails { reason: reason.into(), ..FaultDetails::default() }))
    }

    pub fn error(mut self, error: impl Into<String>) -> Self {
        self.0.error = Some(error.into());
        self
    }

    pub fn resolution(mut self, resolution: impl Into<String>) -> Self {
        self.0.resolution = Some(resolution.into());
        self
    }

    pub fn setting(mut self, setting: impl Into<Setting>) -> Self {
        self.0.setting = setting.into();
        self
    }

    pub fn range(mut self, range: Range<usize>) -> Self {
        self.0.range = Some(range);
        self
    }

    pub fn fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }

    /// The reason and what to do about it, as one text.
    pub fn with_advice(&self) -> String {
        format!("{self}. {}", self.resolution.as_deref().unwrap_or_default()).trim_end().into()
    }

    /// The same trouble, met by `check`.
    pub fn into_diagnostic(self, code: &'static str) -> Diagnostic {
        let FaultDetails { reason, resolution, range, .. } = *self.0;
        Diagnostic { help: resolution, range, ..Diagnostic::error(code, reason) }
    }
}

impl Deref for Fault {
    type Target = FaultDetails;

    fn deref(&self) -> &FaultDetails {
        &self.0
    }
}

impl DerefMut for Fault {
    fn deref_mut(&mut self) -> &mut FaultDetails {
        &mut self.0
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}

impl std::error::Error for Fault {}

/// The known name that `name` is most likely a slip for. Case, spaces and underscores count for nothing.
pub fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let fold = |text: &str| -> String {
        text.chars().take(100).filter(|letter| !" _-".contains(*letter)).flat_map(char::to_lowercase).collect()
    };
    let name = fold(name);
    let length = name.chars().count();
    let distance = |other: &str| {
        let other = fold(other);
        let edits = strsim::osa_distance(&name, &other);
        let allowed = length.div_ceil(3).min(length.saturating_sub(1));
        let is_part = length >= 3 && other.len() >= 3 && (other.contains(&name) || name.contains(&other));
        (edits <= allowed || is_part).then_some(edits)
    };
    known.into_iter().filter_map(|other| Some((distance(other)?, other))).min_by_key(|pair| pair.0).map(|pair| pair.1)
}

/// Users' text cut to a length that fits in a message, with control characters spelt out.
pub fn excerpt(text: &str) -> String {
    const MOST_CHARACTERS: usize = 80;
    let mut shown = String::new();
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == MOST_CHARACTERS => return shown + "…",
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}
