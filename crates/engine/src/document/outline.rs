//! Where each key and value stands in the text of a pipeline file.

use std::ops::Range;

use indexmap::IndexMap;
use jiter::{Jiter, JiterResult, Peek};
use pipewright_record::{MAX_DEPTH, Setting};

pub struct Outline<'t> {
    text: &'t str,
    root: Spot,
    /// Keys that stand twice in one object, where a JSON parser would silently keep only the last.
    pub repeated: Vec<Setting>,
}

#[derive(Default)]
struct Spot {
    key: Option<Range<usize>>,
    value: Range<usize>,
    inside: IndexMap<String, Spot>,
}

impl<'t> Outline<'t> {
    /// `None` if the text is not JSON.
    pub fn of(text: &'t str) -> Option<Self> {
        let mut outline = Outline { text, root: Spot::default(), repeated: Vec::new() };
        outline.root = outline.read(&mut Jiter::new(text.as_bytes()), &mut Vec::new()).ok()?;
        Some(outline)
    }

    /// The bytes of a setting's key, its value, or some characters of its text. For a setting that is not written, those
    /// of what should hold it.
    pub fn find(
        &self,
        step: Option<&str>,
        setting: &Setting,
        in_key: bool,
        range: Option<(usize, usize)>,
    ) -> Range<usize> {
        let mut spot = step.and_then(|id| self.step(id)).unwrap_or(&self.root);
        for part in &setting.0 {
            let Some(inner) = spot.inside.get(part) else { return self.heading(spot) };
            spot = inner;
        }
        match range {
            Some((start, end)) => self.character(spot, start)..self.character(spot, end),
            None if in_key || !spot.inside.is_empty() => self.heading(spot),
            None => spot.value.clone(),
        }
    }

    /// The line and column, from 1, of what follows this start of a text.
    pub fn position_after(before: &str) -> (usize, usize) {
        (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or_default().chars().count() + 1)
    }

    fn step(&self, id: &str) -> Option<&Spot> {
        let has_id = |step: &&Spot| {
            let written = step.inside.get("id").map(|own| &self.text[own.value.clone()]);
            written.is_some_and(|written| serde_json::from_str::<String>(written).is_ok_and(|own| own == id))
        };
        self.root.inside.get("steps")?.inside.values().find(has_id)
    }

    /// The short part that stands for a whole: its key, a step's id, or its first character.
    fn heading(&self, spot: &Spot) -> Range<usize> {
        let id = || spot.inside.get("id").map(|id| id.value.clone());
        spot.key.clone().or_else(id).unwrap_or(spot.value.start..spot.value.start + 1)
    }

    /// Where a character of a string starts in the file, past the escapes before it.
    fn character(&self, string: &Spot, index: usize) -> usize {
        let mut at = string.value.start + 1;
        for _ in 0..index {
            at += match self.text.as_bytes()[at..string.value.end] {
                [] | [b'"'] => break,
                [b'\\', b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'b' | b'A'..=b'B', ..] => 12,
                [b'\\', b'u', ..] => 6,
                [b'\\', ..] => 2,
                _ => self.text[at..].chars().next().map_or(1, char::len_utf8),
            };
        }
        at
    }

    fn read(&mut self, json: &mut Jiter, at: &mut Vec<String>) -> JiterResult<Spot> {
        let peek = json.peek()?;
        let mut spot = Spot { value: json.current_index()..0, ..Spot::default() };
        match peek {
            Peek::Object if at.len() < MAX_DEPTH => {
                let mut before = json.current_index();
                let mut next = json.known_object()?.map(String::from);
                while let Some(key) = next {
                    let lead_in = &self.text[before..json.current_index()];
                    let quotes = lead_in.find('"').zip(lead_in.rfind('"'));
                    let key_range = quotes.map(|(open, close)| before + open..before + close + 1);
                    self.read_member(json, at, key, key_range, &mut spot)?;
                    before = json.current_index();
                    next = json.next_key()?.map(String::from);
                }
            }
            Peek::Array if at.len() < MAX_DEPTH => {
                let mut next = json.known_array()?;
                while next.is_some() {
                    self.read_member(json, at, spot.inside.len().to_string(), None, &mut spot)?;
                    next = json.array_step()?;
                }
            }
            _ => json.known_skip(peek)?,
        }
        spot.value.end = json.current_index();
        Ok(spot)
    }

    fn read_member(
        &mut self,
        json: &mut Jiter,
        at: &mut Vec<String>,
        name: String,
        key: Option<Range<usize>>,
        holder: &mut Spot,
    ) -> JiterResult<()> {
        at.push(name.clone());
        let member = Spot { key, ..self.read(json, at)? };
        if holder.inside.insert(name, member).is_some() {
            self.repeated.push(Setting(at.clone()));
        }
        at.pop();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_land_on_the_right_text_past_escapes() {
        let text = r#"{"steps": [{"id": "a"}, {"id": "b", "set" : {"x": "\"é\u00e9\ud83d\ude00\" + qyt"}}]}"#;
        let outline = Outline::of(text).unwrap();
        let x = Setting::from("set").join("x");
        assert_eq!(&text[outline.find(Some("b"), &x, false, Some((8, 11)))], "qyt");
        assert_eq!(&text[outline.find(Some("b"), &x, true, None)], r#""x""#);
        assert_eq!(&text[outline.find(Some("b"), &"where".into(), false, None)], r#""b""#);
    }
}
