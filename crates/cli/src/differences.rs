//! Differences between records, as lines of text.

use pipewright_workbench::{Difference, DifferenceKind, FieldDifference};

/// What the two sides are called.
pub struct Wording {
    pub added: &'static str,
    pub removed: &'static str,
    pub old: &'static str,
    pub between: &'static str,
}

pub fn lines(Difference { subject, kind, fields }: &Difference, wording: &Wording) -> Vec<String> {
    let whole = |how: &str| {
        let value = fields.first().and_then(|field| field.old.as_ref().or(field.new.as_ref()));
        vec![format!("{subject}, {how}: {}", value.map_or("", String::as_str))]
    };
    let field = |FieldDifference { path, old, new, .. }: &FieldDifference| {
        let [old, new] = [old, new].map(|side| side.as_deref().unwrap_or("no such field"));
        format!("  {path}: {}{old}{}{new}", wording.old, wording.between)
    };
    match kind {
        DifferenceKind::Added => whole(wording.added),
        DifferenceKind::Removed => whole(wording.removed),
        DifferenceKind::Changed => [format!("{subject}:")].into_iter().chain(fields.iter().map(field)).collect(),
    }
}
