//! A rectangle of cells, as a spreadsheet names it.

use pipewright_record::{Diagnostic, excerpt};

/// Rows and columns count from 0, and the last are inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub(super) top: u32,
    pub(super) left: u32,
    pub(super) bottom: u32,
    pub(super) right: u32,
}

impl Area {
    pub(super) const WHOLE: Area = Area { top: 0, left: 0, bottom: u32::MAX, right: u32::MAX };

    /// Reads `B3:F20`, `B3:F`, `B:F`, `3:20`, or `B3` for all from there on.
    pub fn named(text: &str) -> Result<Area, Diagnostic> {
        Area::parse(text).ok_or_else(|| {
            Diagnostic::error("bad-range", format!("`{}` is not a range of cells", excerpt(text)))
                .help("Write it as `B3:F20`, or as `B3:F` to read to the last row. The sheet goes in `sheets`.")
        })
    }

    fn parse(text: &str) -> Option<Area> {
        let (first, last) = text.split_once(':').map_or((text, None), |(first, last)| (first, Some(last)));
        let ((top, left), (bottom, right)) = (corner(first)?, last.map_or(Some((None, None)), corner)?);
        let [bottom, right] = [bottom, right].map(|end| end.unwrap_or(u32::MAX));
        Some(Area { top: top.unwrap_or(0), left: left.unwrap_or(0), bottom, right })
            .filter(|area| area.top <= bottom && area.left <= right)
    }

    /// The sheet and the cells of `'My sheet'!$A$1:$C$5`, or of OpenDocument's `$Sheet.$A$1:.$C$5`.
    pub(super) fn with_sheet(reference: &str) -> Option<(String, Area)> {
        let (first, last) = reference.rsplit_once(':')?;
        let (sheet, first) = first.rsplit_once(['!', '.'])?;
        let sheet = sheet.trim_start_matches(['=', '$']);
        let quoted = sheet.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        let area = Area::parse(&format!("{first}:{}", last.rsplit(['!', '.']).next()?))?;
        Some((quoted.map_or_else(|| sheet.into(), |name| name.replace("''", "'")), area))
    }

    /// From `B3:F20`, or `B3` alone, as a workbook says it of itself.
    pub(super) fn of_cells(text: &str) -> Option<Area> {
        let (one, other) = text.split_once(':').unwrap_or((text, text));
        Some(Area::between(cell_named(one)?, cell_named(other)?))
    }

    /// Two opposite corners, each a row and a column.
    pub(super) fn between(one: (u32, u32), other: (u32, u32)) -> Area {
        let (top, bottom) = (one.0.min(other.0), one.0.max(other.0));
        Area { top, left: one.1.min(other.1), bottom, right: one.1.max(other.1) }
    }
}

/// The row and the column of `B3`.
#[inline]
pub(super) fn cell_named(name: &str) -> Option<(u32, u32)> {
    corner(name).and_then(|(row, column)| row.zip(column))
}

/// A row and a column, either of which may be left out.
#[inline]
fn corner(text: &str) -> Option<(Option<u32>, Option<u32>)> {
    let text = text.trim_ascii();
    let text = text.strip_prefix('$').unwrap_or(text);
    let (letters, digits) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    if text.is_empty() || letters.len() > 3 {
        return None;
    }
    let column =
        letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter.to_ascii_uppercase() - b'A') + 1);
    let row = match digits.strip_prefix('$').unwrap_or(digits) {
        "" => None,
        digits => Some(digits.parse::<u32>().ok()?.checked_sub(1)?),
    };
    Some((row, column.checked_sub(1)))
}
