//! Finds the markup in XML, for the cutter and the parser alike.
//!
//! quick-xml's reader cannot stop in the middle of a buffer and go on in the next, and it allocates for each document,
//! which here is each record. It still reads attributes and entities, and tests hold these tags against it.

use memchr::memmem;

use crate::text::Marks;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Markup {
    Start,
    Empty,
    End,
    CharacterData,
    Doctype,
    /// A comment or a processing instruction.
    Aside,
    /// A `<` that starts no markup.
    Broken,
}

#[derive(Clone, Copy)]
pub(super) struct Tag {
    pub markup: Markup,
    pub start: usize,
    pub end: usize,
    /// Whether the text before the tag has an entity or a carriage return.
    pub text_is_encoded: bool,
}

impl Tag {
    /// The name and the attributes of an element's tag.
    #[inline]
    pub fn inside(self) -> std::ops::Range<usize> {
        self.start + 1 + usize::from(self.markup == Markup::End)
            ..self.end - 1 - usize::from(self.markup == Markup::Empty)
    }

    pub fn character_data(self) -> std::ops::Range<usize> {
        self.start + "<![CDATA[".len()..self.end - "]]>".len()
    }
}

#[inline]
pub(super) fn name_length(inside: &[u8]) -> usize {
    inside.iter().position(|byte| *byte <= b' ').unwrap_or(inside.len())
}

/// Ends at the first markup that is not all there.
pub(super) struct Tags<'b> {
    bytes: &'b [u8],
    marks: Marks<'b, 6>,
}

impl<'b> Tags<'b> {
    /// The tags in the first `length` bytes.
    #[inline]
    pub fn new(onward: &'b [u8], length: usize) -> Self {
        Tags { bytes: &onward[..length], marks: Marks::new(onward, 0, length, *b"<>\"'&\r") }
    }

    #[inline(always)]
    fn element_tag(&mut self, start: usize) -> Option<(Markup, usize)> {
        let bytes = self.bytes;
        loop {
            let at = self.marks.next()?;
            match bytes[at] {
                b'>' if bytes[start + 1] == b'/' => return Some((Markup::End, at + 1)),
                b'>' if bytes[at - 1] == b'/' => return Some((Markup::Empty, at + 1)),
                b'>' => return Some((Markup::Start, at + 1)),
                quote @ (b'"' | b'\'') => {
                    let stop = self.marks.find(|at| bytes[*at] == quote || bytes[*at] == b'<')?;
                    if bytes[stop] == b'<' {
                        return Some((Markup::Broken, stop));
                    }
                }
                b'<' => return Some((Markup::Broken, at)),
                _ => {}
            }
        }
    }

    fn other_markup(&mut self, start: usize) -> Option<(Markup, usize)> {
        let rest = &self.bytes[start..];
        let (markup, length) = match rest {
            [b'<', b'?', ..] => (Markup::Aside, past(rest, 2, b"?>")?),
            _ if rest.starts_with(b"<!--") => (Markup::Aside, past(rest, 4, b"-->")?),
            _ if rest.starts_with(b"<![CDATA[") => (Markup::CharacterData, past(rest, 9, b"]]>")?),
            _ if rest.get(..9)?.eq_ignore_ascii_case(b"<!DOCTYPE") => (Markup::Doctype, doctype_length(rest)?),
            _ => (Markup::Broken, 1),
        };
        self.marks.skip_to(start + length);
        Some((markup, start + length))
    }
}

impl Iterator for Tags<'_> {
    type Item = Tag;

    #[inline(always)]
    fn next(&mut self) -> Option<Tag> {
        let mut text_is_encoded = false;
        let start = loop {
            let at = self.marks.next()?;
            match self.bytes[at] {
                b'<' => break at,
                other => text_is_encoded |= matches!(other, b'&' | b'\r'),
            }
        };
        let (markup, end) = match *self.bytes.get(start + 1)? {
            b'/' | b':' | b'A'..=b'Z' | b'_' | b'a'..=b'z' | 0x80.. => self.element_tag(start)?,
            b'!' | b'?' => self.other_markup(start)?,
            _ => (Markup::Broken, start + 1),
        };
        Some(Tag { markup, start, end, text_is_encoded })
    }
}

/// The place after the first `ending` from `from` on.
pub(super) fn past(bytes: &[u8], from: usize, ending: &[u8]) -> Option<usize> {
    memmem::find(&bytes[from..], ending).map(|at| from + at + ending.len())
}

fn doctype_length(doctype: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0);
    loop {
        at = match *doctype.get(at)? {
            b'<' if doctype[at..].starts_with(b"<!--") => past(doctype, at + 4, b"-->")?,
            quote @ (b'"' | b'\'') => past(doctype, at + 1, &[quote])?,
            b'>' if depth == 1 => return Some(at + 1),
            byte => {
                depth += i32::from(byte == b'<') - i32::from(byte == b'>');
                at + 1
            }
        };
    }
}
