//! Values cut to a size that the window can show. An ellipsis marks each cut.

use pipewright_record::{Cell, Record, Value};

const CUT: &str = "…";
/// What a value is charged beside its text, so that a long list of nulls ends too.
const OVERHEAD: usize = 4;

pub(super) fn text(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.into(), |(end, _)| [&text[..end], CUT].concat())
}

pub(super) struct Clip {
    /// In characters, for any one text.
    longest: usize,
    /// In bytes, for all that is still to come.
    room: usize,
}

impl Clip {
    /// For a line of the grid.
    pub fn cell(value: Value) -> Cell {
        Clip { longest: 200, room: 300 }.value(value)
    }

    /// For a record that is shown whole.
    pub fn fields(record: Record) -> Vec<(String, Cell)> {
        Clip { longest: 2_000, room: 100_000 }.record(record)
    }

    fn text(&mut self, whole: &str) -> String {
        let cut = text(whole, self.longest);
        self.room = self.room.saturating_sub(cut.len());
        cut
    }

    fn value(&mut self, value: Value) -> Cell {
        self.room = self.room.saturating_sub(OVERHEAD);
        match value {
            Value::Text(text) => Cell::Text(self.text(text)),
            Value::Digits(digits) => Cell::Number { number: self.text(digits) },
            Value::List(items) => {
                Cell::List { list: self.each(items.iter(), |clip, item| clip.value(*item), Cell::Text(CUT.into())) }
            }
            Value::Record(record) => Cell::Record { record: self.record(*record) },
            short => short.into(),
        }
    }

    fn record(&mut self, record: Record) -> Vec<(String, Cell)> {
        let rest = (CUT.into(), Cell::Text(CUT.into()));
        self.each(record.entries(), |clip, (key, value)| (clip.text(key), clip.value(value)), rest)
    }

    fn each<T, U>(&mut self, items: impl Iterator<Item = T>, clip: impl Fn(&mut Self, T) -> U, rest: U) -> Vec<U> {
        let mut clipped = Vec::new();
        for item in items {
            if self.room == 0 {
                clipped.push(rest);
                break;
            }
            clipped.push(clip(self, item));
        }
        clipped
    }
}
