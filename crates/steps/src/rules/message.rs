//! The text of a tag or a rejection, with `{{field}}` markers.

use pipewright_engine::Checker;
use pipewright_formula::library;
use pipewright_record::{Accessor, Arena, Diagnostic, Fault, Fields, Lookup, Path, Row, Setting, Value};

/// `Field` is a path once checked, and an accessor in a worker.
pub struct Message<Field = Path> {
    /// Each marker, with the text before it.
    markers: Vec<(String, Field)>,
    end: String,
}

impl Message {
    pub fn check(text: &str, setting: &Setting, fields: &Fields, checker: &mut Checker) -> Self {
        if text.trim().is_empty() {
            checker
                .report(setting, Diagnostic::error("empty-message", "the message is empty").help("Say what is wrong."));
        }
        let split = crate::markers::split(text).map_err(|problem| checker.report(setting, *problem));
        let ((found, end), mut markers) = (split.unwrap_or_default(), Vec::new());
        for marker in found {
            let path = Path::parse(marker.name);
            if let Lookup::Missing(problem) = fields.lookup(&path) {
                checker.report(setting, problem.range(marker.range));
            }
            markers.push((marker.before.into(), path));
        }
        Message { markers, end: end.into() }
    }

    pub fn compile(&self) -> Message<Accessor> {
        let markers = self.markers.iter().map(|(before, path)| (before.clone(), Accessor::new(path.clone())));
        Message { markers: markers.collect(), end: self.end.clone() }
    }
}

impl Message<Accessor> {
    /// A field that is null or missing leaves a gap.
    pub fn fill<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Result<&'a str, Fault> {
        if self.markers.is_empty() {
            return Ok(&self.end);
        }
        let parts = arena.bump().alloc_slice_fill_copy(2 * self.markers.len() + 1, Value::Text(&self.end));
        for (pair, (before, field)) in parts.chunks_exact_mut(2).zip(&self.markers) {
            pair.copy_from_slice(&[Value::Text(before), field.read_or_null(row)]);
        }
        library::joined(parts, arena)
    }
}
