//! The cells of a sheet's part.

use std::io;

use calamine::{CellErrorType, DataRef};
use pipewright_record::excerpt;

use super::styles::Styles;
use super::texts::{Runs, SharedTexts};
use crate::sheet::area::{Area, cell_named};
use crate::sheet::block::NO_RESULT;
use crate::sheet::gather::Gatherer;
use crate::xml::events::{Attributes, Event};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Shared,
    Text,
    Truth,
    Date,
    Error,
}

pub(super) struct Cells<'b, 'v> {
    texts: &'b SharedTexts,
    styles: &'b Styles,
    rows: Gatherer<'b, 'v>,
    /// Of the open cell, or of the next if it does not say.
    row: u32,
    column: u32,
    kind: Kind,
    style: usize,
    has_formula: bool,
    is_in_value: bool,
    content: Runs,
}

impl<'b, 'v> Cells<'b, 'v> {
    pub fn new(texts: &'b SharedTexts, styles: &'b Styles, rows: Gatherer<'b, 'v>) -> Self {
        let (kind, content) = (Kind::Number, Runs::default());
        Cells {
            texts,
            styles,
            rows,
            row: 0,
            column: 0,
            kind,
            style: 0,
            has_formula: false,
            is_in_value: false,
            content,
        }
    }

    /// Says whether more events are wanted.
    #[inline(always)]
    pub fn take(&mut self, event: Event) -> io::Result<bool> {
        match event {
            Event::Text(text) if self.is_in_value => self.content.text.push_str(text),
            Event::Start("c", attributes) => self.start_cell(attributes)?,
            Event::End("c") => return self.end_cell(),
            Event::Start("v", _) if self.kind == Kind::Text => self.start_bare_text(),
            Event::Start("v", _) => self.is_in_value = true,
            Event::End("v") if self.is_in_value => self.is_in_value = false,
            Event::Start("f", _) => self.has_formula = true,
            Event::Start("is", _) => {
                self.kind = Kind::Text;
                self.content.clear();
            }
            Event::Start("row", attributes) => {
                self.row = attributes.number("r").map_or(self.row, |it| it.saturating_sub(1))
            }
            Event::End("row") => (self.row, self.column) = (self.row.saturating_add(1), 0),
            Event::Start("dimension", attributes) => self.note_size(attributes),
            Event::End("sheetData") => return self.rows.end_row().map(|_| false),
            _ => self.content.take(event),
        }
        Ok(true)
    }

    fn start_bare_text(&mut self) {
        if self.content.text.is_empty() {
            self.content.open_bare();
        }
    }

    fn note_size(&mut self, attributes: Attributes) {
        self.rows.last_row = attributes.get("ref").and_then(|cells| Area::of_cells(&cells)).map_or(0, |all| all.bottom);
    }

    fn start_cell(&mut self, attributes: Attributes) -> io::Result<()> {
        (self.kind, self.style, self.has_formula) = (Kind::Number, 0, false);
        self.content.clear();
        for attribute in attributes {
            match attribute {
                ("r", name) => {
                    let misnamed = || io::Error::other(format!("`{}` is no cell's name", excerpt(name)));
                    (self.row, self.column) = cell_named(name).ok_or_else(misnamed)?;
                }
                ("s", style) => self.style = style.parse().unwrap_or(0),
                ("t", "n") => {}
                ("t", "s") => self.kind = Kind::Shared,
                ("t", "b") => self.kind = Kind::Truth,
                ("t", "d") => self.kind = Kind::Date,
                ("t", "e") => self.kind = Kind::Error,
                ("t", _) => self.kind = Kind::Text,
                _ => {}
            }
        }
        Ok(())
    }

    /// A value that is not of its kind is text.
    fn end_cell(&mut self) -> io::Result<bool> {
        let text = self.content.text.as_str();
        let value = match (self.kind, text.trim_ascii()) {
            (Kind::Number, "") if self.has_formula => DataRef::Error(CellErrorType::Other(NO_RESULT.into())),
            _ if text.is_empty() => DataRef::Empty,
            (Kind::Number, digits) if let Ok(number) = digits.parse() => self.styles.value(self.style, number),
            (Kind::Shared, digits) => match digits.parse().ok().and_then(|number| self.texts.get(number)) {
                Some(shared) => DataRef::SharedString(shared),
                None => return Err(io::Error::other(format!("a text of row {} is missing", u64::from(self.row) + 1))),
            },
            (Kind::Truth, "1" | "true" | "TRUE" | "True") => DataRef::Bool(true),
            (Kind::Truth, "0" | "false" | "FALSE" | "False") => DataRef::Bool(false),
            (Kind::Date, _) => DataRef::DateTimeIso(text.into()),
            (Kind::Error, _) => DataRef::Error(CellErrorType::Other(text.into())),
            _ => DataRef::String(text.into()),
        };
        let column = self.column;
        self.column = column.saturating_add(1);
        self.rows.push(self.row, column, value)
    }
}
