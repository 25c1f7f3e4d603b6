//! Faults that know their place in the bytes, and learn their file and line only when they are reported.

use memchr::{memchr_iter, memrchr2};
use pipewright_record::{Fault, excerpt};

/// More than any message quotes.
pub(super) const SHOWN_BYTES: usize = 400;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub line: u64,
    column: u64,
    after_return: bool,
}

impl Position {
    pub const START: Position = Position { line: 1, column: 1, after_return: false };

    /// The position after these bytes. A line ends with LF, CR or both.
    pub fn after(self, bytes: &[u8]) -> Position {
        let Some(&last) = bytes.last() else { return self };
        let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')).count();
        let counted_before = usize::from(self.after_return && bytes[0] == b'\n');
        let line = self.line + (memchr_iter(b'\n', bytes).count() + lone_returns - counted_before) as u64;
        let (column, tail) = memrchr2(b'\n', b'\r', bytes).map_or((self.column, bytes), |at| (1, &bytes[at + 1..]));
        // Summing in bytes lets the compiler use vectors, which matters for a file that is one long line.
        let characters = |part: &[u8]| part.iter().map(|byte| u8::from(byte & 0xc0 != 0x80)).fold(0, u8::wrapping_add);
        let column = column + tail.chunks(128).map(|part| u64::from(characters(part))).sum::<u64>();
        Position { line, column, after_return: last == b'\r' }
    }
}

#[derive(Debug)]
pub(crate) struct Flaw {
    /// In the bytes that were being cut or parsed.
    pub offset: usize,
    column: Column,
    pub fault: Fault,
}

#[derive(Debug)]
enum Column {
    Unsaid,
    Counted,
    Named(Box<str>),
    /// Counted, in text that breaks the rules of this language. The message quotes what stands there.
    Quoted(&'static str),
}

impl Flaw {
    /// About the character at an offset.
    pub fn at(offset: usize, fault: Fault) -> Flaw {
        Flaw { offset, column: Column::Counted, fault }
    }

    /// About the whole line that has an offset.
    pub fn on_line(offset: usize, fault: Fault) -> Flaw {
        Flaw { offset, column: Column::Unsaid, fault }
    }

    /// About one field of the record that is being parsed.
    pub fn in_column(name: &str, fault: Fault) -> Flaw {
        Flaw { offset: 0, column: Column::Named(name.into()), fault }
    }

    /// `bytes` are one record or value, so that what is quoted does not depend on where a chunk ends.
    pub fn not_in_encoding(bytes: &[u8], offset: usize, encoding: &str) -> Flaw {
        let line_start = memrchr2(b'\n', b'\r', &bytes[..offset]).map_or(0, |at| at + 1);
        let around = &bytes[line_start.max(offset.saturating_sub(20))..bytes.len().min(offset + 20)];
        let fault = Fault::new(format!("`{}` has bytes that are not {encoding}", shown(around)))
            .error("Wrong encoding")
            .resolution("Set `encoding` to the one that the file was saved in, such as `windows-1252`.");
        Flaw::at(offset, fault.setting("encoding").fatal())
    }

    pub fn utf8(bytes: &[u8], span: std::ops::Range<usize>) -> Result<&str, Flaw> {
        let (start, bytes) = (span.start, &bytes[span]);
        str::from_utf8(bytes)
            .map_err(|error| Flaw::not_in_encoding(bytes, error.valid_up_to(), "in its encoding").moved_by(start))
    }

    /// About text that breaks the rules of a language, such as JSON.
    #[cold]
    pub fn not_valid(language: &'static str, offset: usize, cause: &str) -> Flaw {
        let fault = Fault::new(cause).error(format!("Bad {language}")).fatal();
        let fault = fault.resolution("Correct the file there, or export it again.");
        Flaw { offset, column: Column::Quoted(language), fault }
    }

    pub fn moved_by(self, distance: usize) -> Flaw {
        Flaw { offset: self.offset + distance, ..self }
    }

    /// The fault with its place in front, in a file that has rows and not lines.
    #[cold]
    pub fn in_row(self, place: &str, row: u64) -> Fault {
        let column = if let Column::Named(name) = self.column {
            format!(", column `{}`", excerpt(&name))
        } else {
            String::new()
        };
        let mut fault = self.fault;
        fault.reason = format!("{place}, row {row}{column}: {}", fault.reason);
        fault
    }

    /// The fault with its place in front. `position` and `onward` are those of the offset.
    pub fn placed(self, file: &str, position: Position, onward: &[u8]) -> Fault {
        let column = match self.column {
            Column::Unsaid => String::new(),
            Column::Counted => format!(", column {}", position.column),
            Column::Named(name) => format!(", column `{}`", excerpt(&name)),
            Column::Quoted(language) => {
                let near = Some(shown(onward)).filter(|near| !near.is_empty());
                let near = near.map(|near| format!(" at `{near}`")).unwrap_or_default();
                format!(", column {}: the {language} is not valid{near}", position.column)
            }
        };
        let mut fault = self.fault;
        fault.reason = format!("{file}, line {}{column}: {}", position.line, fault.reason);
        fault
    }
}

/// The start of some bytes, up to the end of their line, fit for a message.
pub(crate) fn shown(bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(SHOWN_BYTES)];
    excerpt(String::from_utf8_lossy(start).lines().next().unwrap_or_default().trim_end())
}
