//! Which numbers are dates. Only their style tells.

use std::io;

use calamine::ExcelDateTimeType::{DateTime, TimeDelta};
use calamine::{DataRef, ExcelDateTime, ExcelDateTimeType};
use hashbrown::HashMap;

use crate::sheet::archive::Archive;
use crate::xml::events::Event;

pub(super) struct Styles {
    /// What each style shows, unless it is a plain number.
    shown: Vec<Option<ExcelDateTimeType>>,
    is_1904: bool,
}

impl Styles {
    pub fn read(part: &str, is_1904: bool, archive: &mut Archive) -> io::Result<Styles> {
        let (mut own_formats, mut shown, mut is_for_cells) = (HashMap::new(), Vec::new(), false);
        archive.try_walk(part, |event| {
            match event {
                Event::Start("numFmt", attributes) => {
                    let pattern = attributes.get("formatCode").unwrap_or_default();
                    own_formats.extend(attributes.number("numFmtId").map(|id| (id, shown_by_pattern(&pattern))));
                }
                Event::Start("cellXfs", _) => is_for_cells = true,
                Event::Start("xf", attributes) if is_for_cells => {
                    let id = attributes.number("numFmtId").unwrap_or(0);
                    shown.push(own_formats.get(&id).copied().unwrap_or(shown_by_built_in(id)));
                }
                _ => {}
            }
            Ok(!matches!(event, Event::End("cellXfs")))
        })?;
        Ok(Styles { shown, is_1904 })
    }

    #[inline]
    pub fn value(&self, style: usize, number: f64) -> DataRef<'static> {
        match self.shown.get(style) {
            Some(&Some(shown)) => DataRef::DateTime(ExcelDateTime::new(number, shown, self.is_1904)),
            _ => DataRef::Float(number),
        }
    }
}

/// 27 to 36 and 50 to 58 are those of East Asia.
fn shown_by_built_in(id: u32) -> Option<ExcelDateTimeType> {
    match id {
        14..=22 | 27..=36 | 45 | 47 | 50..=58 => Some(DateTime),
        46 => Some(TimeDelta),
        _ => None,
    }
}

/// By the first letter for a part of a date, in the section for numbers above zero.
fn shown_by_pattern(pattern: &str) -> Option<ExcelDateTimeType> {
    let pattern = pattern.to_ascii_lowercase().replace("general", "");
    let mut letters = pattern.chars();
    loop {
        match letters.next()? {
            ';' => return None,
            '"' => _ = letters.find(|letter| *letter == '"'),
            '\\' | '_' | '*' => _ = letters.next(),
            '[' => {
                let (inside, rest) = letters.as_str().split_once(']')?;
                if !inside.is_empty() && ['h', 'm', 's'].iter().any(|unit| inside.trim_matches(*unit).is_empty()) {
                    return Some(TimeDelta);
                }
                letters = rest.chars();
            }
            // `e+` is an exponent. `e`, `g` and `b` are for the years of eras, and `aaa` is the day of the week.
            'e' if letters.as_str().starts_with(['+', '-']) => {}
            'a' if letters.as_str().starts_with("aa") => return Some(DateTime),
            'y' | 'm' | 'd' | 'h' | 's' | 'e' | 'g' | 'b' => return Some(DateTime),
            _ => {}
        }
    }
}
