//! The columns of a table, held against those that are declared.

use std::sync::Arc;

use pipewright_record::{Diagnostic, Fault, Fields, Kind, Setting, Shape};

use crate::ReadOptions;
use crate::names::are_alike;

pub(crate) struct Heading {
    pub shape: Arc<Shape>,
    pub fields: Fields,
    /// The place of each declared column.
    pub declared_slots: Vec<usize>,
}

impl Heading {
    /// `undeclared` is the kind of every other column.
    pub fn declare(
        mut names: Vec<String>,
        undeclared: Kind,
        place: &str,
        options: &ReadOptions,
    ) -> Result<Heading, Fault> {
        let declared_slots = respell(&mut names, options).map_err(|mut fault| {
            fault.reason = format!("{place}: {}", fault.reason);
            fault.error("Missing column").fatal()
        })?;
        let kind = |name: &String| options.columns.get(name).map_or(undeclared, |declared| declared.kind());
        let fields = Fields::table(names.iter().map(|name| (name, kind(name))));
        Ok(Heading { shape: Shape::new(names), fields, declared_slots })
    }
}

/// Gives the declared columns their declared spelling, and says where they are.
fn respell(names: &mut [String], options: &ReadOptions) -> Result<Vec<usize>, Fault> {
    let mut slots = Vec::new();
    for declared in options.columns.keys() {
        let is_free = |name: &String| !options.columns.contains_key(name);
        let mut alike = (0..names.len()).filter(|slot| is_free(&names[*slot]) && are_alike(&names[*slot], declared));
        let problem = match (names.iter().position(|name| name == declared), alike.next(), alike.next()) {
            (Some(slot), ..) | (None, Some(slot), None) => {
                names[slot] = declared.clone();
                slots.push(slot);
                continue;
            }
            (None, Some(one), Some(other)) => {
                Fault::new(format!("the column `{declared}` may be `{}` or `{}`", names[one], names[other]))
                    .resolution("Spell it exactly as the header does.")
            }
            (None, None, _) => {
                let unknown =
                    Diagnostic::unknown("unknown-column", "column", declared, names.iter().map(String::as_str));
                Fault::new(unknown.message).resolution(unknown.help.unwrap_or_default())
            }
        };
        return Err(problem.setting(Setting::from("columns").join(declared)));
    }
    Ok(slots)
}
