//! Cuts the chosen elements out of an XML document of any size.

use std::ops::Range;

use pipewright_record::{MAX_DEPTH, Segment, excerpt};
use quick_xml::events::attributes::Attributes;

use super::bad_xml;
use super::entities::Entities;
use super::tags::{Markup, Tag, Tags, name_length};
use crate::ancestors::{Ancestors, Heritage};
use crate::select::{Level, Selection};
use crate::text::{Cutter, Flaw};

const BROKEN_TAG: &str = "this is not a tag, and in text `<` must be written `&lt;`";

pub(super) struct ElementCutter {
    pub selection: Selection,
    ancestors: Ancestors,
    entities: Entities,
    /// The elements around the place that has been reached.
    open: Vec<Element>,
    has_root: bool,
}

struct Element {
    name: String,
    level: Level,
    has_children: bool,
    has_attributes: bool,
    /// How many children have had the name that the path asks for.
    matches: usize,
}

impl Cutter for ElementCutter {
    fn cut(&mut self, bytes: &[u8], at_end: bool, records: &mut Vec<Range<usize>>) -> Result<usize, Flaw> {
        let (mut tags, mut done) = (Tags::new(bytes, bytes.len()), 0);
        while let Some(tag) = tags.next() {
            self.pass_text(bytes, done..tag.start)?;
            done = tag.start;
            match tag.markup {
                Markup::Start | Markup::Empty => {
                    let name = name_of(bytes, tag);
                    let (level, is_match) = self.level_of(&name);
                    if self.is_record(level) {
                        let Some(end) = element_end(bytes, tag, &mut tags)? else { break };
                        records.push(tag.start..end);
                        self.ancestors.note_record();
                        self.selection.has_matched = true;
                        self.count_child(is_match);
                        done = end;
                        continue;
                    }
                    if self.open.len() == MAX_DEPTH {
                        return Err(too_deep(tag.start));
                    }
                    if !self.ancestors.is_empty() && !self.offer_to_ancestors(bytes, tag, &name)? {
                        break;
                    }
                    self.count_child(is_match);
                    let has_attributes = bytes[tag.inside()].contains(&b'=');
                    self.open.push(Element {
                        name: name.into_owned(),
                        level,
                        has_children: false,
                        has_attributes,
                        matches: 0,
                    });
                    if tag.markup == Markup::Empty {
                        self.leave();
                    }
                }
                Markup::End => match self.open.last() {
                    Some(element) if element.name == name_of(bytes, tag) => self.leave(),
                    Some(element) => return Err(mismatched(tag.start, &element.name)),
                    None => return Err(bad_xml(tag.start, "no element is open")),
                },
                Markup::Doctype => self.entities.declare(&String::from_utf8_lossy(&bytes[tag.start..tag.end])),
                Markup::Broken => return Err(bad_xml(tag.start, BROKEN_TAG)),
                Markup::CharacterData | Markup::Aside => {}
            }
            done = tag.end;
        }
        let text_end = memchr::memchr(b'<', &bytes[done..]).map_or(bytes.len(), |length| done + length);
        self.pass_text(bytes, done..text_end)?;
        if at_end {
            self.end(bytes, text_end)?;
        }
        Ok(text_end)
    }

    fn advice_on_size(&self) -> &'static str {
        "Set `select` to the elements that are the records, so that they are read one by one."
    }

    fn heritages(&mut self) -> Vec<Heritage> {
        std::mem::take(&mut self.ancestors.given)
    }
}

impl ElementCutter {
    pub fn new(selection: Selection, ancestors: Ancestors, entities: Entities) -> Self {
        ElementCutter { selection, ancestors, entities, open: Vec::new(), has_root: false }
    }

    /// The level of an element that starts here, and whether it has the name that the path asks for.
    fn level_of(&self, name: &str) -> (Level, bool) {
        let (above, earlier) = self.open.last().map_or((Some(0), 0), |parent| (parent.level, parent.matches));
        let level = self.selection.under_key(above, name);
        (self.selection.under_index(level, earlier), level.is_some())
    }

    /// Hands over an element that starts here, or its attributes, if they are wanted. False if it is not all there yet.
    fn offer_to_ancestors(&self, bytes: &[u8], tag: Tag, name: &str) -> Result<bool, Flaw> {
        let trail = self.open.iter().map(|element| element.name.as_str()).chain([name]);
        if self.ancestors.wants(trail.clone()) {
            let mut tags = Tags::new(&bytes[tag.start..], bytes.len() - tag.start);
            let end = tags.next().map(|first| element_end(&bytes[tag.start..], first, &mut tags));
            let Some(length) = end.transpose().map_err(|flaw| flaw.moved_by(tag.start))?.flatten() else {
                return Ok(false);
            };
            let text = Flaw::utf8(bytes, tag.start..tag.start + length)?;
            self.ancestors.found(trail.clone(), &format!("<value>{text}</value>"), tag.start)?;
        }
        for attribute in Attributes::new(Flaw::utf8(bytes, tag.inside())?, name.len()).flatten() {
            let (key, quote) =
                (format!("@{}", attribute.key.0), if attribute.value.contains('"') { '\'' } else { '"' });
            let text = format!("<value value={quote}{}{quote}/>", attribute.value);
            self.ancestors.found(trail.clone().map(|name| -> &str { name }).chain([key.as_str()]), &text, tag.start)?;
        }
        Ok(true)
    }

    fn is_record(&self, level: Level) -> bool {
        if self.selection.segments().is_empty() { self.open.len() == 1 } else { self.selection.is_complete(level) }
    }

    fn count_child(&mut self, is_match: bool) {
        self.has_root = true;
        if let Some(parent) = self.open.last_mut() {
            parent.has_children = true;
            parent.matches += usize::from(is_match);
        }
    }

    fn leave(&mut self) {
        let Some(element) = self.open.last() else { return };
        // An export with nothing in it, such as `<orders/>`, is no sign of a wrong path.
        let is_above_records = element.level.is_some_and(|level| {
            matches!(self.selection.segments()[level..], [Segment::Key(_)] | [Segment::Key(_), Segment::Each])
        });
        self.selection.has_matched |= is_above_records && !element.has_children;
        let trail = self.open.iter().map(|element| element.name.as_str());
        let has_fields = element.has_children || element.has_attributes;
        if self.open.len() > 1 && (has_fields || self.open.len() == 2) {
            self.selection.note_alternative(trail.clone(), usize::from(has_fields));
        }
        self.ancestors.leave(trail);
        self.open.pop();
    }

    fn pass_text(&self, bytes: &[u8], text: Range<usize>) -> Result<(), Flaw> {
        match bytes[text.clone()].iter().position(|byte| self.open.is_empty() && !byte.is_ascii_whitespace()) {
            Some(at) => Err(bad_xml(text.start + at, "there is text outside the root element")),
            None => Ok(()),
        }
    }

    fn end(&self, bytes: &[u8], at: usize) -> Result<(), Flaw> {
        match (self.open.last(), self.selection.unmatched()) {
            _ if at < bytes.len() => Err(bad_xml(at, "the file is cut off before this is closed")),
            (Some(element), _) => Err(bad_xml(at, &format!("the file is cut off before `</{}>`", element.name))),
            (None, Some(fault)) if self.has_root => Err(Flaw::on_line(at, fault)),
            (None, _) => Ok(()),
        }
    }
}

fn name_of(bytes: &[u8], tag: Tag) -> std::borrow::Cow<'_, str> {
    let inside = &bytes[tag.inside()];
    String::from_utf8_lossy(&inside[..name_length(inside)])
}

/// Where an element ends, if it is all there. Tags are paired up here and not by the parser, so that one which is never
/// closed is refused at once instead of swallowing the rest of the file.
#[inline]
fn element_end(bytes: &[u8], first: Tag, tags: &mut Tags) -> Result<Option<usize>, Flaw> {
    let mut starts = [0; MAX_DEPTH];
    let (mut depth, mut tag) = (0, first);
    loop {
        match tag.markup {
            Markup::Start if depth == MAX_DEPTH => return Err(too_deep(tag.start)),
            Markup::Start => {
                starts[depth] = tag.start as u32;
                depth += 1;
            }
            Markup::End => {
                depth -= 1;
                let (start, name) = (&bytes[starts[depth] as usize + 1..], bytes[tag.inside()].trim_ascii_end());
                if !matches!(start.strip_prefix(name), Some([..=b' ' | b'>', ..])) {
                    let length = start.iter().take_while(|byte| **byte > b' ' && **byte != b'>').count();
                    return Err(mismatched(tag.start, &String::from_utf8_lossy(&start[..length])));
                }
            }
            Markup::Broken | Markup::Doctype => return Err(bad_xml(tag.start, BROKEN_TAG)),
            Markup::Empty | Markup::CharacterData | Markup::Aside => {}
        }
        if depth == 0 {
            return Ok(Some(tag.end));
        }
        let Some(next) = tags.next() else { return Ok(None) };
        tag = next;
    }
}

fn mismatched(at: usize, open: &str) -> Flaw {
    bad_xml(at, &format!("expected `</{}>`", excerpt(open)))
}

fn too_deep(at: usize) -> Flaw {
    bad_xml(at, &format!("it is nested more than {MAX_DEPTH} levels deep, which is the limit"))
}
