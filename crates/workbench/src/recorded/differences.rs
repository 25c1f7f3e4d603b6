//! How two records or two requests differ, field by field.

use std::collections::HashMap;

use pipewright_record::{Cell, Path};
use serde::Serialize;
use ts_rs::TS;

use super::values;

const MOST_SHOWN_CHARACTERS: usize = 300;
/// Where a long value is cut, this much stays before the first difference.
const LEAD_CHARACTERS: usize = 40;
const ORDER: &str = "(order of fields)";

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Difference {
    /// Such as `record 12`.
    pub subject: String,
    pub kind: DifferenceKind,
    /// For something that only one side has, one entry without a path that shows it whole.
    pub fields: Vec<FieldDifference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    Changed,
    Added,
    Removed,
}

/// Values are JSON as a test file spells it, cut where long. One that is absent has none.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FieldDifference {
    pub path: String,
    /// The path without places in lists, by which differences are counted.
    #[serde(skip)]
    pub field: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Difference {
    pub(crate) fn of(subject: String, old: Option<&Cell>, new: Option<&Cell>) -> Self {
        let mut fields = Vec::new();
        compare("", "", old, new, &mut fields);
        Difference { subject, kind: DifferenceKind::of(old.is_some(), new.is_some()), fields }
    }
}

impl DifferenceKind {
    pub(crate) fn of(has_old: bool, has_new: bool) -> Self {
        match (has_old, has_new) {
            (false, _) => DifferenceKind::Added,
            (_, false) => DifferenceKind::Removed,
            _ => DifferenceKind::Changed,
        }
    }
}

fn compare(path: &str, field: &str, old: Option<&Cell>, new: Option<&Cell>, found: &mut Vec<FieldDifference>) {
    let known = found.len();
    match (old, new) {
        _ if old == new => {}
        (Some(Cell::Record { record: old }), Some(Cell::Record { record: new })) => {
            let [olds, news] =
                [old, new].map(|side| side.iter().map(|(key, cell)| (&**key, cell)).collect::<HashMap<_, _>>());
            let added = new.iter().filter(|(key, _)| !olds.contains_key(&**key));
            for (key, _) in old.iter().chain(added) {
                let (old, new) = (olds.get(&**key).copied(), news.get(&**key).copied());
                if old != new {
                    let key = Path::key(key).to_string();
                    compare(&joined(path, &key), &joined(field, &key), old, new, found);
                }
            }
            if found.len() == known {
                let [old, new] = [old, new].map(|side| super::list(side.iter().map(|(key, _)| super::text(&**key))));
                found.push(shown(&joined(path, ORDER), &joined(field, ORDER), Some(&old), Some(&new)));
            }
        }
        (Some(Cell::List { list: old }), Some(Cell::List { list: new })) => {
            for place in (0..old.len().max(new.len())).filter(|place| old.get(*place) != new.get(*place)) {
                compare(&format!("{path}[{place}]"), &format!("{field}[]"), old.get(place), new.get(place), found);
            }
        }
        _ => found.push(shown(path, field, old, new)),
    }
}

fn joined(above: &str, key: &str) -> String {
    if above.is_empty() || key.starts_with('[') { [above, key].concat() } else { format!("{above}.{key}") }
}

fn shown(path: &str, field: &str, old: Option<&Cell>, new: Option<&Cell>) -> FieldDifference {
    let (old, new) = (old.map(values::line), new.map(values::line));
    let shared = |(old, new): (&String, &String)| old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let shared = old.as_ref().zip(new.as_ref()).map_or(0, shared);
    let skipped = if shared + LEAD_CHARACTERS > MOST_SHOWN_CHARACTERS { shared - LEAD_CHARACTERS } else { 0 };
    let cut = |text: String| {
        let mut rest = text.chars().skip(skipped);
        let kept: String = rest.by_ref().take(MOST_SHOWN_CHARACTERS).collect();
        format!("{}{kept}{}", if skipped > 0 { "…" } else { "" }, rest.next().map_or("", |_| "…"))
    };
    FieldDifference { path: path.into(), field: field.into(), old: old.map(cut), new: new.map(cut) }
}
