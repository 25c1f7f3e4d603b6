//! Turns one element, whose tags the cutter has paired up, into a record.

use std::borrow::Cow;
use std::sync::Arc;

use bumpalo::collections::{String as ArenaString, Vec as ArenaVec};
use hashbrown::HashMap;
use pipewright_record::{Arena, Record, Shape, Value};
use quick_xml::events::attributes::Attributes;

use super::bad_xml;
use super::entities::Entities;
use super::tags::{Markup, Tag, Tags, name_length};
use crate::json::as_record;
use crate::text::{Flaw, RecordParser, RecordText, Refusal, Syntax};
use crate::typed::{Column, retype};

/// Up to this many keys, a scan finds a repeated one faster than a hash.
const SCANNED_KEYS: usize = 32;

pub(super) struct Xml {
    /// Each is the names of an element and, as far as they were given, those above it.
    lists: Vec<String>,
    entities: Entities,
}

impl Xml {
    pub fn new(lists: &[String], entities: Entities) -> Xml {
        Xml { lists: lists.iter().map(|path| path.replace("[]", "")).collect(), entities }
    }

    fn is_list(&self, trail: &Trail) -> bool {
        self.lists.iter().any(|path| trail.ends_with(path))
    }
}

impl Syntax for Xml {
    fn parser<'s>(&'s self, columns: &'s [Column]) -> Box<dyn RecordParser + 's> {
        Box::new(ElementParser { xml: self, columns, last_shapes: Vec::new(), spare_members: Vec::new() })
    }
}

/// The name of an element and those above it, within the record.
struct Trail<'t> {
    name: &'t str,
    above: Option<&'t Trail<'t>>,
    depth: usize,
}

impl Trail<'_> {
    /// Above the record nothing is known, so there a path from the root is taken on trust.
    fn ends_with(&self, path: &str) -> bool {
        let Some(rest) = path.strip_suffix(self.name) else { return false };
        rest.is_empty()
            || rest.strip_suffix('.').is_some_and(|rest| self.above.is_none_or(|above| above.ends_with(rest)))
    }
}

struct ElementParser<'s> {
    xml: &'s Xml,
    columns: &'s [Column],
    /// The shape that was last made at each depth.
    last_shapes: Vec<Option<Arc<Shape>>>,
    /// Lent to each record in turn, and empty in between.
    spare_members: Vec<Member<'static>>,
}

impl RecordParser for ElementParser<'_> {
    fn parse<'a>(&mut self, source: RecordText<'a>, arena: &'a Arena) -> Result<Record<'a>, Refusal<'a>> {
        let (text, tags) = (source.text, Tags::new(source.onward, source.text.len()));
        let (last_shapes, members) = (&mut self.last_shapes, std::mem::take(&mut self.spare_members));
        let mut walk = Walk { xml: self.xml, last_shapes, members, text, tags, arena, added: 0 };
        let element = walk.tag().and_then(|tag| walk.element(tag, None));
        walk.members.clear();
        // Collecting reuses the memory, and ends the borrow of the record.
        self.spare_members =
            walk.members.into_iter().map(|_| Member { key: "", value: Value::Null, is_list: false }).collect();
        let (member, _) = element.map_err(|flaw| (flaw, source.unparsed(arena)))?;
        retype(as_record(member.value, arena), self.columns, arena)
    }
}

#[derive(Clone, Copy)]
struct Member<'a> {
    key: &'a str,
    value: Value<'a>,
    is_list: bool,
}

struct Walk<'w, 'a> {
    xml: &'w Xml,
    last_shapes: &'w mut Vec<Option<Arc<Shape>>>,
    /// Those so far of all the open elements.
    members: Vec<Member<'a>>,
    text: &'a str,
    tags: Tags<'a>,
    arena: &'a Arena,
    /// How many bytes entities have added.
    added: usize,
}

impl<'a> Walk<'_, 'a> {
    #[inline(always)]
    fn tag(&mut self) -> Result<Tag, Flaw> {
        self.tags.next().ok_or_else(|| bad_xml(0, "the element is not closed"))
    }

    /// The element that starts with a tag, and where it ends.
    #[inline(always)]
    fn element(&mut self, start: Tag, above: Option<&Trail>) -> Result<(Member<'a>, usize), Flaw> {
        let inside = &self.text[start.inside()];
        let name = &inside[..name_length(inside.as_bytes())];
        let trail = Trail { name, above, depth: above.map_or(0, |above| above.depth + 1) };
        let next = if start.markup == Markup::Empty { None } else { Some(self.tag()?) };
        let (value, end) = match next {
            Some(end) if end.markup == Markup::End && name.len() == inside.len() => {
                (text_value(self.text_before(end, start.end)?), end.end)
            }
            _ => self.content(start, next, &trail)?,
        };
        Ok((Member { key: name, value, is_list: self.xml.is_list(&trail) }, end))
    }

    #[inline(never)]
    fn content(&mut self, start: Tag, mut next: Option<Tag>, trail: &Trail) -> Result<(Value<'a>, usize), Flaw> {
        let first = self.members.len();
        self.attributes(start, trail.name.len())?;
        let (mut text, mut done, children) = (ArenaString::new_in(self.arena.bump()), start.end, self.members.len());
        // The spaces that indent elements are not text.
        let mut indentation = ArenaVec::new_in(self.arena.bump());
        while let Some(tag) = next {
            let before = self.text_before(tag, done)?;
            if text.is_empty() && before.trim_ascii().is_empty() {
                indentation.extend(Some(before).filter(|spaces| !spaces.is_empty() && self.members.len() == children));
            } else {
                text.extend(indentation.drain(..).chain([before]));
            }
            done = tag.end;
            match tag.markup {
                Markup::End => break,
                Markup::Start | Markup::Empty => {
                    let (member, end) = self.element(tag, Some(trail))?;
                    self.members.push(member);
                    indentation.clear();
                    done = end;
                }
                Markup::CharacterData => {
                    text.extend(indentation.drain(..));
                    text.push_str(&with_plain_line_ends(&self.text[tag.character_data()]));
                }
                _ => {}
            }
            next = Some(self.tag()?);
        }
        text.extend(indentation);
        let value = text_value(text.into_bump_str());
        if self.members.len() == first {
            return Ok((value, done));
        }
        if !value.is_null() {
            self.members.push(Member { key: "$text", value, is_list: false });
        }
        let record = self.record_from(first, trail.depth);
        self.members.truncate(first);
        Ok((record.into_value(self.arena), done))
    }

    fn attributes(&mut self, tag: Tag, name_length: usize) -> Result<(), Flaw> {
        let inside = &self.text[tag.inside()];
        if inside.len() == name_length {
            return Ok(());
        }
        for attribute in Attributes::new(inside, name_length) {
            let attribute =
                attribute.map_err(|error| bad_xml(tag.start, &format!("an attribute is wrong ({error})")))?;
            let text = self.xml.entities.in_attribute(&attribute, &mut self.added);
            let text = self.kept(text.map_err(|cause| bad_xml(tag.start, &cause))?);
            let key = ArenaString::from_iter_in("@".chars().chain(attribute.key.0.chars()), self.arena.bump());
            self.members.push(Member { key: key.into_bump_str(), value: Value::Text(text), is_list: false });
        }
        Ok(())
    }

    #[inline(always)]
    fn text_before(&mut self, tag: Tag, from: usize) -> Result<&'a str, Flaw> {
        let raw = &self.text[from..tag.start];
        if tag.text_is_encoded { self.decoded(raw, from) } else { Ok(raw) }
    }

    fn decoded(&mut self, raw: &'a str, offset: usize) -> Result<&'a str, Flaw> {
        let text = self.xml.entities.in_text(self.kept(with_plain_line_ends(raw)), &mut self.added);
        text.map(|text| self.kept(text)).map_err(|cause| bad_xml(offset, &cause))
    }

    fn kept(&self, text: Cow<'a, str>) -> &'a str {
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.arena.text(&text),
        }
    }

    fn record_from(&mut self, first: usize, depth: usize) -> Record<'a> {
        if self.last_shapes.len() <= depth {
            self.last_shapes.resize(depth + 1, None);
        }
        let (arena, members) = (self.arena, &self.members[first..]);
        if let Some(record) = self.last_shapes[depth].as_ref().and_then(|shape| in_shape(members, shape, arena)) {
            return record;
        }
        let record = grouped(members, arena);
        self.last_shapes[depth] = Some(record.shape.to_shared());
        record
    }
}

/// The record, if the members have these keys in this order, with any that share one standing together.
fn in_shape<'a>(mut members: &[Member<'a>], shape: &Arc<Shape>, arena: &'a Arena) -> Option<Record<'a>> {
    if members.len() < shape.len() || members.first()?.key != shape.keys().next()? {
        return None;
    }
    let values = arena.bump().alloc_slice_fill_copy(shape.len(), Value::Null);
    for (place, (key, value)) in shape.keys().zip(&mut *values).enumerate() {
        // Each later key needs a member, so most often there is no room for a second look.
        let spare = members.len() - (shape.len() - place - 1);
        let count = members[..spare].iter().take_while(|member| member.key == key).count();
        *value = match members.split_off(..count)? {
            [] => return None,
            [only] if !only.is_list => only.value,
            all => Value::List(arena.bump().alloc_slice_fill_iter(all.iter().map(|member| member.value))),
        };
    }
    members.is_empty().then(|| Record { shape: arena.hold(shape), values })
}

/// A record in which the members that share a key are a list, at the place of the first.
fn grouped<'a>(members: &[Member<'a>], arena: &'a Arena) -> Record<'a> {
    let mut groups: ArenaVec<(Member, ArenaVec<Value>)> =
        ArenaVec::with_capacity_in(members.len().min(64), arena.bump());
    let mut later_places = HashMap::new();
    for member in members {
        let scanned = groups.iter().take(SCANNED_KEYS).position(|(first, _)| first.key == member.key);
        let place = scanned.unwrap_or_else(|| match groups.len() {
            ..SCANNED_KEYS => groups.len(),
            next => *later_places.entry(member.key).or_insert(next),
        });
        match groups.get_mut(place) {
            Some((first, items)) => {
                items.extend(items.is_empty().then_some(first.value).into_iter().chain([member.value]))
            }
            None => {
                groups.push((*member, ArenaVec::from_iter_in(member.is_list.then_some(member.value), arena.bump())))
            }
        }
    }
    let shape = arena.shape(groups.iter().map(|(first, _)| first.key));
    let values = groups
        .into_iter()
        .map(|(first, items)| if items.is_empty() { first.value } else { Value::List(items.into_bump_slice()) });
    Record { shape, values: arena.bump().alloc_slice_fill_iter(values) }
}

/// An empty element is null, as an empty cell is.
#[inline]
fn text_value(text: &str) -> Value<'_> {
    if text.is_empty() { Value::Null } else { Value::Text(text) }
}

pub(super) fn with_plain_line_ends(text: &str) -> Cow<'_, str> {
    quick_xml::events::BytesText::from_escaped(text).xml10_content()
}
