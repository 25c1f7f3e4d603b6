//! Text in a cell, or in the list that cells share.

use std::io;

use crate::sheet::archive::Archive;
use crate::sheet::escapes::unescaped;
use crate::xml::events::Event;

/// Joins the runs of a text, each of which may have a style of its own.
#[derive(Default)]
pub(super) struct Runs {
    pub text: String,
    /// Where the open run starts, and whether it keeps the spaces around it.
    open: Option<(usize, bool)>,
    /// A guide to how Japanese is spoken is no part of the text.
    is_in_guide: bool,
}

impl Runs {
    #[inline]
    pub fn take(&mut self, event: Event) {
        match (event, self.open) {
            (Event::Text(text), Some(_)) => self.text.push_str(text),
            (Event::Start("t", mut attributes), _) if !self.is_in_guide => {
                self.open = Some((self.text.len(), attributes.any(|it| it == ("xml:space", "preserve"))));
            }
            (Event::End(_), Some((start, keeps_spaces))) => self.close(start, keeps_spaces),
            (Event::Start("rPh", _), _) => self.is_in_guide = true,
            (Event::End("rPh"), _) => self.is_in_guide = false,
            _ => {}
        }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        (self.open, self.is_in_guide) = (None, false);
    }

    /// Starts a run that no `t` stands around, as the text that a formula gave.
    pub fn open_bare(&mut self) {
        self.open = Some((self.text.len(), true));
    }

    #[inline]
    fn close(&mut self, start: usize, keeps_spaces: bool) {
        self.open = None;
        let run = &self.text[start..];
        let kept = if keeps_spaces { run } else { run.trim_ascii() };
        if kept.len() < run.len() || kept.contains("_x") {
            let plain = unescaped(kept);
            self.text.replace_range(start.., &plain);
        }
    }
}

pub(super) struct SharedTexts {
    all: String,
    /// Where each starts, and last the end.
    bounds: Vec<usize>,
}

impl SharedTexts {
    pub fn read(part: &str, archive: &mut Archive) -> io::Result<SharedTexts> {
        let (mut runs, mut bounds) = (Runs::default(), vec![0]);
        archive.walk(part, |event| match event {
            Event::End("si") => bounds.push(runs.text.len()),
            _ => runs.take(event),
        })?;
        Ok(SharedTexts { all: runs.text, bounds })
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&str> {
        let &[start, end, ..] = self.bounds.get(number..)? else { return None };
        self.all.get(start..end)
    }
}
