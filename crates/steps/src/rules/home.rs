//! Where a step's rules are written, so that a problem can name the place.

use std::ops::Range;

use pipewright_engine::{Checker, Outline};
use pipewright_record::{Diagnostic, Fault, Setting};
use serde_json::Value as Json;

pub enum Home {
    /// In the setting `rules`, where the engine places problems.
    Settings,
    /// In the setting `drl`, or in a file.
    Drl {
        file: Option<String>,
        text: String,
    },
    Json {
        file: String,
        text: String,
    },
}

impl Home {
    pub fn setting(&self) -> &'static str {
        match self {
            Home::Settings => "rules",
            Home::Drl { file: None, .. } => "drl",
            _ => "file",
        }
    }

    pub fn locator(&self) -> Locator<'_> {
        let outline = if let Home::Json { text, .. } = self { Outline::of(text) } else { None };
        Locator { home: self, outline }
    }
}

pub struct Locator<'h> {
    home: &'h Home,
    outline: Option<Outline<'h>>,
}

impl Locator<'_> {
    /// Reports a problem with a setting of a JSON file, or with a range of DRL.
    pub fn report(&self, setting: &Setting, in_key: bool, mut problem: Diagnostic, checker: &mut Checker) {
        self.prefix(setting, in_key, &mut problem.range, &mut problem.message);
        problem.suggestion = problem.suggestion.filter(|_| problem.range.is_some());
        checker.report(self.home.setting(), problem);
    }

    pub fn place(&self, mut fault: Fault) -> Fault {
        if let Home::Settings = self.home {
            return fault;
        }
        let details = &mut *fault;
        self.prefix(&details.setting, false, &mut details.range, &mut details.reason);
        fault.setting(self.home.setting())
    }

    /// Starts the message with the place. A range in a file means nothing to the pipeline, and is dropped.
    fn prefix(&self, setting: &Setting, in_key: bool, range: &mut Option<Range<usize>>, message: &mut String) {
        let (file, text) = match self.home {
            Home::Settings => return,
            Home::Drl { file, text } => (file.as_ref(), text),
            Home::Json { file, text } => (Some(file), text),
        };
        let start = match &self.outline {
            Some(outline) => Some(start_in_json(outline, text, setting, in_key, range.clone())),
            None => range.as_ref().map(|range| range.start),
        };
        let position = start.map(|start| {
            let line = text[..start].rsplit('\n').next().unwrap_or_default();
            format!("line {}, column {}", text[..start].matches('\n').count() + 1, line.chars().count() + 1)
        });
        let place: Vec<&str> = [file, position.as_ref()].into_iter().flatten().map(String::as_str).collect();
        if !place.is_empty() {
            *message = format!("{}: {message}", place.join(", "));
        }
        range.take_if(|_| file.is_some());
    }
}

fn start_in_json(outline: &Outline, text: &str, setting: &Setting, in_key: bool, bytes: Option<Range<usize>>) -> usize {
    // A file may be the bare list.
    let setting = Setting(setting.0.iter().skip(usize::from(is_bare_list(text))).cloned().collect());
    let whole = outline.find(None, &setting, in_key, None);
    let inside = bytes.filter(|_| !in_key).and_then(|bytes| {
        let value: Json = serde_json::from_str(&text[whole.clone()]).ok()?;
        Some(value.as_str()?.get(..bytes.start)?.chars().count())
    });
    inside.map_or(whole, |start| outline.find(None, &setting, false, Some((start, start)))).start
}

pub fn is_bare_list(text: &str) -> bool {
    text.trim_start().starts_with('[')
}
