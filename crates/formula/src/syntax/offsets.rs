//! From Rhai's lines and columns to bytes.

use rhai::Position;

/// For each line of a text, where each of its characters starts.
pub(super) struct Offsets {
    lines: Vec<Vec<usize>>,
    end: usize,
}

impl Offsets {
    pub fn of(text: &str) -> Self {
        let mut end = 0;
        let lines = text.split_inclusive('\n').map(|line| {
            let start = end;
            end += line.len();
            line.char_indices().map(|(offset, _)| start + offset).collect()
        });
        Offsets { lines: lines.collect(), end }
    }

    /// A position that the text lacks is at its end.
    pub fn at(&self, position: Position) -> usize {
        let line = position.line().and_then(|line| self.lines.get(line - 1));
        line.and_then(|line| line.get(position.position().unwrap_or(1) - 1)).copied().unwrap_or(self.end)
    }
}
