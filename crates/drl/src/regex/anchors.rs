//! Java's `$` also matches before a line break that ends the text. That takes a look ahead, which an engine with linear
//! time lacks. So a mark is put before that line break, and the engine is told that lines end at the mark.

use std::borrow::Cow;

use regex_syntax::hir::{Capture, Class, Hir, HirKind, Look, Repetition};

/// No UTF-8 has this byte.
pub(super) const MARK: u8 = 0xff;
const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// A text as it is searched.
pub(super) struct Marked<'t> {
    pub bytes: Cow<'t, [u8]>,
    /// `usize::MAX` where there is none.
    mark: usize,
}

impl<'t> Marked<'t> {
    pub fn new(text: &'t str, needs_mark: bool) -> Self {
        match text.strip_suffix("\r\n").or_else(|| text.strip_suffix(LINE_BREAKS)).filter(|_| needs_mark) {
            Some(line) => {
                let (line, line_break) = text.as_bytes().split_at(line.len());
                Marked { bytes: [line, &[MARK], line_break].concat().into(), mark: line.len() }
            }
            None => Marked { bytes: text.as_bytes().into(), mark: usize::MAX },
        }
    }

    pub fn in_bytes(&self, in_text: usize) -> usize {
        in_text + usize::from(in_text > self.mark)
    }

    pub fn in_text(&self, in_bytes: usize) -> usize {
        in_bytes - usize::from(in_bytes > self.mark)
    }
}

pub(super) fn has_ends(pattern: &Hir) -> bool {
    [Look::End, Look::EndLF].into_iter().any(|look| pattern.properties().look_set().contains(look))
}

/// The pattern for marked text: `$` matches at the mark, and whatever takes a line break takes the mark along.
pub(super) fn for_marked(pattern: Hir) -> Hir {
    let all = |parts: Vec<Hir>| parts.into_iter().map(for_marked).collect();
    match pattern.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Look(Look::End) => Hir::look(Look::EndLF),
        HirKind::Look(Look::EndLF) => Hir::look(Look::End),
        HirKind::Look(Look::EndCRLF) => Hir::alternation(vec![Hir::look(Look::EndCRLF), Hir::look(Look::EndLF)]),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Literal(literal) => {
            let letter = |it: char| after_mark(Hir::literal(it.to_string().into_bytes()), LINE_BREAKS.contains(&it));
            Hir::concat(String::from_utf8_lossy(&literal.0).chars().map(letter).collect())
        }
        HirKind::Class(class) => {
            let has = |it: &char| match &class {
                Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(it)),
                Class::Bytes(_) => true,
            };
            let takes_line_break = LINE_BREAKS.iter().any(has);
            after_mark(Hir::class(class), takes_line_break)
        }
        HirKind::Repetition(own) => Hir::repetition(Repetition { sub: for_marked(*own.sub).into(), ..own }),
        HirKind::Capture(own) => Hir::capture(Capture { sub: for_marked(*own.sub).into(), ..own }),
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
    }
}

fn after_mark(letter: Hir, takes_line_break: bool) -> Hir {
    let mark = || Hir::repetition(Repetition { min: 0, max: Some(1), greedy: true, sub: Hir::literal([MARK]).into() });
    if takes_line_break { Hir::concat(vec![mark(), letter]) } else { letter }
}
