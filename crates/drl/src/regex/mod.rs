//! `matches`, `replaceAll` and `split`, with Java's results and in linear time.

mod anchors;
mod spelling;

use std::ops::Range;

use bumpalo::collections::Vec as ArenaVec;
use pipewright_formula::{MOST_VALUES, bounded, room_for_text};
use pipewright_record::{Arena, Fault, Value, excerpt};
use regex_automata::meta::{Config, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::{Input, PatternID};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};

use self::anchors::{MARK, Marked};
use crate::coercion::wrong_type;

const MOST_COMPILED_BYTES: usize = 10 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Matches,
    ReplaceAll,
    Split,
}

impl Use {
    /// With the method's name, and its count of operands.
    pub const ALL: [(&str, usize, Use); 3] =
        [("matches", 2, Use::Matches), ("replaceAll", 3, Use::ReplaceAll), ("split", 2, Use::Split)];
}

pub(crate) struct Pattern {
    regex: Regex,
    used: Use,
    needs_mark: bool,
    /// Java's `^` of `(?m)` never matches at the end of the text.
    starts_line: bool,
}

/// A part of a replacement.
enum Part {
    Letter(char),
    Group(usize),
}

impl Pattern {
    /// The error says what is wrong with it.
    pub fn new(java: &str, used: Use) -> Result<Pattern, String> {
        let refused = |cause: &str| format!("`{}` is not a regular expression: {cause}", excerpt(java));
        // With `crlf`, a dot does not match a carriage return, as in Java.
        let parsed = ParserBuilder::new().crlf(true).build().parse(&spelling::translate(java));
        let mut hir = parsed.map_err(|drawing| {
            refused(drawing.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
        })?;
        let needs_mark = anchors::has_ends(&hir);
        let starts_line = hir.properties().look_set_prefix().contains(Look::StartCRLF);
        if needs_mark {
            hir = anchors::for_marked(hir);
        }
        if used == Use::Matches {
            hir = Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
        }
        let config = Config::new().line_terminator(MARK).utf8_empty(false).nfa_size_limit(Some(MOST_COMPILED_BYTES));
        let regex = Regex::builder().configure(config).build_from_hir(&hir);
        let too_large = |_| refused(&format!("it is over the limit of {} MB when compiled", MOST_COMPILED_BYTES >> 20));
        Ok(Pattern { regex: regex.map_err(too_large)?, used, needs_mark, starts_line })
    }

    /// Takes the text and, for `replaceAll`, the replacement.
    pub fn run<'a>(&self, of: &[Value<'a>], arena: &'a Arena) -> Result<Value<'a>, Fault> {
        let text = crate::methods::text(of[0])?;
        let marked = Marked::new(text, self.needs_mark);
        match self.used {
            Use::Matches => Ok(Value::Bool(self.regex.is_match(&*marked.bytes))),
            Use::ReplaceAll => self.replace_all(text, &marked, crate::methods::text(of[1])?, arena),
            Use::Split => self.split(text, &marked, arena),
        }
    }

    /// The next match from a place on, which it moves past. As in Java, an empty match may touch the one before.
    fn find(&self, text: &str, marked: &Marked, from: &mut usize, groups: &mut Captures) -> Option<Range<usize>> {
        text.get(*from..)?;
        self.regex.search_captures(&Input::new(&*marked.bytes).range(marked.in_bytes(*from)..), groups);
        let found = groups.get_match()?;
        let found = marked.in_text(found.start())..marked.in_text(found.end());
        let next_letter = text.get(found.end..)?.chars().next().map_or(1, char::len_utf8);
        *from = found.end + if found.is_empty() { next_letter } else { 0 };
        (!self.starts_line || found.start < text.len()).then_some(found)
    }

    fn replace_all<'a>(&self, text: &str, marked: &Marked, new: &str, arena: &'a Arena) -> Result<Value<'a>, Fault> {
        let (mut groups, mut from, mut done) = (self.regex.create_captures(), 0, 0);
        let (mut replaced, parts) = (String::new(), self.replacement(new));
        while let Some(found) = self.find(text, marked, &mut from, &mut groups) {
            replaced.push_str(&text[done..found.start]);
            for part in parts.as_ref().map_err(Fault::clone)? {
                match *part {
                    Part::Letter(letter) => replaced.push(letter),
                    Part::Group(group) => {
                        let span = groups.get_group(group).map(|it| marked.in_text(it.start)..marked.in_text(it.end));
                        replaced.push_str(&text[span.unwrap_or_default()]);
                    }
                }
                room_for_text(replaced.len(), arena)?;
            }
            done = found.end;
        }
        replaced.push_str(&text[done..]);
        room_for_text(replaced.len(), arena).map(|()| Value::Text(arena.text(&replaced)))
    }

    /// A backslash takes the next character as it is, and `$12` is group 1 and then `2` unless there are twelve.
    fn replacement(&self, written: &str) -> Result<Vec<Part>, Fault> {
        let (info, mut letters, mut parts) = (self.regex.group_info(), written.chars().peekable(), Vec::new());
        let is_group = |group: &usize| *group < info.group_len(PatternID::ZERO);
        let bad = || {
            wrong_type(format!("the replacement `{}` names no group of the pattern, or ends in `\\`", excerpt(written)))
                .resolution("Write `$1` for a group, and put a backslash before a `$` that stands for itself.")
        };
        while let Some(letter) = letters.next() {
            parts.push(match letter {
                '\\' => Part::Letter(letters.next().ok_or_else(bad)?),
                '$' if letters.next_if_eq(&'{').is_some() => {
                    let name: String = letters.by_ref().take_while(|letter| *letter != '}').collect();
                    Part::Group(info.to_index(PatternID::ZERO, &name).ok_or_else(bad)?)
                }
                '$' => {
                    let mut group = None;
                    while let Some(digit) = letters.peek().and_then(|letter| letter.to_digit(10))
                        && let Some(longer) = Some(group.unwrap_or(0) * 10 + digit as usize).filter(is_group)
                    {
                        group = Some(longer);
                        letters.next();
                    }
                    Part::Group(group.ok_or_else(bad)?)
                }
                other => Part::Letter(other),
            });
        }
        Ok(parts)
    }

    /// Leaves out empty parts at the end, and the one before an empty match at the start.
    fn split<'a>(&self, text: &'a str, marked: &Marked, arena: &'a Arena) -> Result<Value<'a>, Fault> {
        let (mut groups, mut from, mut done) = (Captures::matches(self.regex.group_info().clone()), 0, 0);
        let mut parts = ArenaVec::new_in(arena.bump());
        while let Some(found) = self.find(text, marked, &mut from, &mut groups).filter(|_| parts.len() <= MOST_VALUES) {
            if found.end > 0 {
                parts.push(Value::Text(&text[done..found.start]));
                done = found.end;
            }
        }
        parts.push(Value::Text(&text[done..]));
        while !text.is_empty() && parts.last() == Some(&Value::Text("")) {
            parts.pop();
        }
        bounded(Value::List(parts.into_bump_slice()))
    }
}
