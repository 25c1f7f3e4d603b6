//! The steps that a column's menu adds.

use pipewright_formula::spell_field;
use pipewright_record::{Kind, Path, Segment, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use ts_rs::TS;

use super::selection::Selected;
use super::table::Column;

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ColumnAction {
    /// The name is one key, whatever it has in it.
    Rename {
        name: String,
    },
    Remove,
    Convert {
        to: Conversion,
    },
    /// Keeps the records that have the same value as this row, or else all the others.
    Filter {
        row: usize,
        keep: bool,
    },
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Conversion {
    Text,
    Number,
    Integer,
    Boolean,
    Date,
    Datetime,
}

impl Conversion {
    fn function(self) -> &'static str {
        match self {
            Conversion::Text => "to_text",
            Conversion::Number => "to_number",
            Conversion::Integer => "to_integer",
            Conversion::Boolean => "to_boolean",
            Conversion::Date => "to_date",
            Conversion::Datetime => "to_datetime",
        }
    }
}

pub(super) fn step_for(column: &Column, action: &ColumnAction, selected: &[Selected]) -> Option<Json> {
    let (path, field) = (setting_for(column.segments()), spell_field(&Path::of(column.segments())));
    Some(match action {
        ColumnAction::Rename { name } => {
            let mut segments = column.segments();
            *segments.last_mut()? = Segment::Key(name.clone());
            json!({"type": "map_fields", "map": {path: setting_for(segments)}})
        }
        ColumnAction::Remove => json!({"type": "map_fields", "map": {path: null}}),
        ColumnAction::Convert { to } => {
            json!({"type": "compute", "set": {path: format!("{}({field})", to.function())}})
        }
        ColumnAction::Filter { row, keep } => {
            let value = column.value(selected.get(*row)?.row.record).unwrap_or(Value::Null);
            json!({"type": "filter", "where": comparison(&field, column.kind, value, *keep)})
        }
    })
}

/// In a setting that is no formula, `${` would start a parameter.
fn setting_for(path: Vec<Segment>) -> String {
    pipewright_engine::literal(Path::of(path).as_str())
}

fn comparison(field: &str, kind: Kind, value: Value, is_equal: bool) -> String {
    let sign = if is_equal { "==" } else { "!=" };
    match value {
        Value::Null => format!("{field} {sign} null"),
        // Values of different kinds cannot be compared, but their JSON can.
        _ if matches!(kind, Kind::Any | Kind::List | Kind::Record) => {
            format!("to_json({field}) {sign} {}", quoted(&value.to_string()))
        }
        Value::Text(text) => format!("{field} {sign} {}", quoted(text)),
        _ => format!("{field} {sign} {value}"),
    }
}

/// Formulas lack some of JSON's short escapes.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            _ if character.is_control() => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}
