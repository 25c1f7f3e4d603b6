//! Cuts JSON Lines.

use std::ops::Range;

use crate::text::{Cutter, Flaw};

pub(super) struct LineCutter;

impl Cutter for LineCutter {
    fn cut(&mut self, bytes: &[u8], at_end: bool, records: &mut Vec<Range<usize>>) -> Result<usize, Flaw> {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes).chain(at_end.then_some(bytes.len())) {
            if !bytes[start..end].iter().all(u8::is_ascii_whitespace) {
                records.push(start..end);
            }
            start = end + 1;
        }
        Ok(start.min(bytes.len()))
    }

    fn advice_on_size(&self) -> &'static str {
        "If the file is one JSON document, set `format` to `json`, and `select` to where its records are."
    }
}

/// Whether a file starts with an array of objects that is not just one line among others.
pub(super) fn is_one_array(head: &[u8]) -> bool {
    let opens_objects =
        head.trim_ascii_start().strip_prefix(b"[").is_some_and(|rest| rest.trim_ascii().starts_with(b"{"));
    let mut lines = head.trim_ascii().split(|byte| matches!(byte, b'\n' | b'\r'));
    opens_objects
        && !(lines.next().is_some_and(|first| first.trim_ascii_end().ends_with(b"]")) && lines.next().is_some())
}
