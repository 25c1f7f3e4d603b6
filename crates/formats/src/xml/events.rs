//! Walks through a document of any size that a program has written, such as a sheet, at the speed of the cutter.

use std::borrow::Cow;
use std::io::{self, Read};

use quick_xml::escape::unescape;

use super::parse::with_plain_line_ends;
use super::tags::{Markup, Tags};
use crate::MAX_RECORD_BYTES;

const BLOCK_BYTES: usize = 64 << 10;

/// Elements are named without their prefix. An empty one starts and ends.
#[derive(Clone, Copy)]
pub(crate) enum Event<'t> {
    Start(&'t str, Attributes<'t>),
    End(&'t str),
    Text(&'t str),
}

/// Gives each name with its value as it is spelt, and checks nothing, as a sheet has millions.
#[derive(Clone, Copy)]
pub(crate) struct Attributes<'t>(&'t str);

impl<'t> Iterator for Attributes<'t> {
    type Item = (&'t str, &'t str);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (text, bytes) = (self.0, self.0.as_bytes());
        let equals = bytes.iter().position(|byte| *byte == b'=')?;
        let open = equals + bytes[equals..].iter().position(|byte| matches!(byte, b'"' | b'\''))?;
        let close = open + 1 + bytes[open + 1..].iter().position(|byte| *byte == bytes[open])?;
        self.0 = &text[close + 1..];
        Some((text[..equals].trim_ascii(), &text[open + 1..close]))
    }
}

impl<'t> Attributes<'t> {
    /// The value for a name, whatever its prefix.
    pub fn get(mut self, name: &str) -> Option<Cow<'t, str>> {
        unescape(self.find(|(own, _)| own.rsplit(':').next() == Some(name))?.1).ok()
    }

    pub fn number(self, name: &str) -> Option<u32> {
        self.get(name)?.trim().parse().ok()
    }
}

#[inline]
fn name_and_attributes(inside: &str) -> (&str, Attributes<'_>) {
    let (mut start, mut end) = (0, 0);
    for byte in inside.bytes().take_while(|byte| *byte > b' ') {
        end += 1;
        if byte == b':' {
            start = end;
        }
    }
    (&inside[start..end], Attributes(&inside[end..]))
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("its XML is damaged: {cause}"))
}

/// Visits the events of UTF-8 text until `visit` says false.
pub(crate) fn each_event(mut source: impl Read, mut visit: impl FnMut(Event) -> io::Result<bool>) -> io::Result<()> {
    let (mut buffer, mut depth) = (Vec::with_capacity(BLOCK_BYTES), 0_i64);
    while source.by_ref().take(BLOCK_BYTES.max(buffer.len()) as u64).read_to_end(&mut buffer)? > 0 {
        let whole = memchr::memrchr(b'>', &buffer).map_or(0, |last| last + 1);
        let text = simdutf8::basic::from_utf8(&buffer[..whole]).map_err(|_| damaged("it is not UTF-8"))?;
        let mut done = 0;
        for tag in Tags::new(&buffer, whole) {
            if tag.markup == Markup::Broken {
                return Err(damaged("a `<` starts no tag"));
            }
            let goes_on = match &text[std::mem::replace(&mut done, tag.end)..tag.start] {
                "" => true,
                raw if tag.text_is_encoded => {
                    visit(Event::Text(&unescape(&with_plain_line_ends(raw)).map_err(damaged)?))?
                }
                raw => visit(Event::Text(raw))?,
            } && match tag.markup {
                Markup::Start | Markup::Empty | Markup::End => {
                    let (name, attributes) = name_and_attributes(&text[tag.inside()]);
                    depth += i64::from(tag.markup == Markup::Start) - i64::from(tag.markup == Markup::End);
                    (tag.markup == Markup::End || visit(Event::Start(name, attributes))?)
                        && (tag.markup == Markup::Start || visit(Event::End(name))?)
                }
                Markup::CharacterData => visit(Event::Text(&with_plain_line_ends(&text[tag.character_data()])))?,
                _ => true,
            };
            if !goes_on {
                return Ok(());
            }
        }
        buffer.drain(..done);
        if buffer.len() > MAX_RECORD_BYTES {
            return Err(io::Error::other(format!("a cell is over the limit of {} MiB", MAX_RECORD_BYTES >> 20)));
        }
    }
    if depth == 0 { Ok(()) } else { Err(damaged("it is cut off")) }
}
