//! OpenDocument's workbooks. All their sheets are in one part, so they are read at once and held.

use std::io;

use calamine::{CellErrorType, DataRef};
use hashbrown::HashSet;
use quick_xml::escape::unescape;

use super::Area;
use super::archive::Archive;
use super::book::{Book, Tab, Table, named_ranges};
use super::gather::{Gatherer, VisitRow};
use crate::packed::check_swelling;
use crate::xml::events::{Attributes, Event};

pub(super) const CONTENT: &str = "content.xml";
/// About what a cell takes when it is spelt out, beside its text.
const CELL_BYTES: u64 = 56;

#[derive(Default)]
pub(super) struct Ods {
    tabs: Vec<Tab>,
    grids: Vec<Grid>,
    /// Each name with its reference.
    defined: Vec<(String, String)>,
}

/// The cells of a sheet that have something. One that is repeated is kept once.
#[derive(Default)]
struct Grid {
    rows: Vec<Run<usize>>,
    cells: Vec<Run<(Kind, u32)>>,
    /// The values of the cells as they are spelt, one after another.
    text: String,
    merges: Vec<Area>,
}

/// Rows with their number of cells, or cells with their kind and the length of their text.
#[derive(Clone, Copy, Default)]
struct Run<T> {
    first: u32,
    count: u32,
    content: T,
}

impl<T> Run<T> {
    fn end(&self) -> u32 {
        self.first.saturating_add(self.count)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Text,
    Number,
    Truth,
    Date,
    Duration,
    Error,
}

impl Kind {
    fn value(self, text: &str) -> DataRef<'_> {
        match self {
            Kind::Number if let Ok(number) = text.parse() => DataRef::Float(number),
            Kind::Text | Kind::Number => DataRef::SharedString(text),
            Kind::Truth => DataRef::Bool(text == "1" || text.eq_ignore_ascii_case("true")),
            Kind::Date => DataRef::DateTimeIso(text.into()),
            Kind::Duration => DataRef::DurationIso(text.into()),
            Kind::Error => DataRef::Error(CellErrorType::Other(text.into())),
        }
    }
}

impl Ods {
    pub fn open(mut archive: Archive) -> io::Result<Ods> {
        let mut loader = Loader { size: archive.size, ..Loader::default() };
        archive.try_walk(CONTENT, |event| loader.take(event).map(|()| true))?;
        Ok(loader.book)
    }
}

impl Book for Ods {
    fn tabs(&self) -> &[Tab] {
        &self.tabs
    }

    fn tables(&mut self) -> io::Result<Vec<(String, Table)>> {
        Ok(named_ranges(&self.defined, &self.tabs))
    }

    fn merges(&mut self, sheet: usize) -> io::Result<Vec<Area>> {
        Ok(self.grids[sheet].merges.clone())
    }

    fn each_row<'v>(
        &mut self,
        sheet: usize,
        area: Area,
        merges: &[Area],
        visit: &'v mut VisitRow<'v>,
    ) -> io::Result<()> {
        let (grid, mut rows) = (&self.grids[sheet], Gatherer::new(area, merges, visit));
        rows.last_row = grid.rows.last().map_or(0, |last| last.end() - 1);
        let (mut cells, mut text) = (&grid.cells[..], &grid.text[..]);
        for run in &grid.rows {
            let (own, start) = (cells.split_off(..run.content).unwrap_or_default(), text);
            for row in run.first..run.end() {
                text = start;
                for cell @ &Run { content: (kind, length), .. } in own {
                    let spelt;
                    (spelt, text) = text.split_at(length as usize);
                    for column in cell.first..cell.end() {
                        if !rows.push(row, column, kind.value(spelt))? {
                            return Ok(());
                        }
                    }
                }
            }
        }
        rows.end_row().map(drop)
    }
}

#[derive(Default)]
struct Loader {
    book: Ods,
    /// Of the file, and what its repeats would add if they were spelt out.
    size: u64,
    copies: u64,
    style: String,
    hidden_styles: HashSet<String>,
    grid: Grid,
    row: Run<usize>,
    cell: Run<(Kind, u32)>,
    /// Where the text of the open cell starts, and whether an attribute has given it.
    open: Option<(usize, bool)>,
    paragraphs: usize,
    /// How many elements are open inside a paragraph, or inside what is no part of the grid, counting that itself.
    in_paragraph: usize,
    passing: usize,
}

impl Loader {
    #[inline]
    fn take(&mut self, event: Event) -> io::Result<()> {
        match (event, self.open) {
            (Event::Start(..), _) if self.passing > 0 => self.passing += 1,
            (Event::End(_), _) if self.passing > 0 => self.passing -= 1,
            (Event::Text(text), _) if self.passing == 0 && self.in_paragraph > 0 => self.grid.text.push_str(text),
            (Event::Text(_), _) => {}
            (Event::Start(name, attributes), _) if self.in_paragraph > 0 => {
                return self.start_in_text(name, attributes);
            }
            (Event::End(_), _) if self.in_paragraph > 0 => self.in_paragraph -= 1,
            (Event::Start("p" | "h", _), Some((_, false))) => {
                self.grid.text.extend((self.paragraphs > 0).then_some('\n'));
                (self.in_paragraph, self.paragraphs) = (1, self.paragraphs + 1);
            }
            // Such as a comment or a drawing.
            (Event::Start(..), Some(_)) => self.passing = 1,
            (Event::End(_), Some((start, _))) => return self.end_cell(start),
            (Event::Start("table-cell" | "covered-table-cell", attributes), None) => {
                return self.start_cell(attributes);
            }
            (Event::Start(name, attributes), None) => self.start(name, attributes),
            (Event::End("table-row"), None) => self.grid.rows.extend((self.row.content > 0).then_some(self.row)),
            (Event::End("table"), None) => self.book.grids.push(std::mem::take(&mut self.grid)),
            (Event::End(_), None) => {}
        }
        Ok(())
    }

    fn start(&mut self, name: &str, attributes: Attributes) {
        let get = |name| attributes.get(name).map(String::from);
        match name {
            "table-row" => {
                let count = attributes.number("number-rows-repeated").unwrap_or(1).max(1);
                (self.row, self.cell) = (Run { first: self.row.end(), count, content: 0 }, Run::default());
            }
            "style" => self.style = get("name").unwrap_or_default(),
            "table-properties" if get("display").as_deref() == Some("false") => {
                self.hidden_styles.insert(self.style.clone());
            }
            "table"
                if self.book.tabs.len() == self.book.grids.len()
                    && let Some(name) = get("name") =>
            {
                let is_visible = get("style-name").is_none_or(|style| !self.hidden_styles.contains(&style));
                self.book.tabs.push(Tab { name, is_visible });
                (self.grid, self.row) = Default::default();
            }
            "table" | "shapes" | "tracked-changes" => self.passing = 1,
            "named-range" | "database-range" => {
                self.book.defined.extend(get("name").zip(get("cell-range-address").or(get("target-range-address"))));
            }
            _ => {}
        }
    }

    fn start_cell(&mut self, attributes: Attributes) -> io::Result<()> {
        let (mut count, mut down, mut across, mut given, mut is_error) = (1, 1, 1, None, false);
        for (name, value) in attributes {
            let number = || value.parse::<u32>().unwrap_or(1).max(1);
            match name {
                "office:value-type" | "calcext:value-type" => is_error |= value == "error",
                "table:number-columns-repeated" => count = number(),
                "table:number-rows-spanned" => down = number(),
                "table:number-columns-spanned" => across = number(),
                "office:value" => given = Some((Kind::Number, value)),
                "office:boolean-value" => given = Some((Kind::Truth, value)),
                "office:date-value" => given = Some((Kind::Date, value)),
                "office:time-value" => given = Some((Kind::Duration, value)),
                "office:string-value" => given = given.or(Some((Kind::Text, value))),
                _ => {}
            }
        }
        let (top, left) = (self.row.first, self.cell.end());
        if down > 1 || across > 1 {
            let last = (top.saturating_add(down - 1), left.saturating_add(across - 1));
            self.grid.merges.push(Area::between((top, left), last));
        }
        // An error may be given the value 0, and has its name in its paragraph.
        let given = given.filter(|(kind, value)| !is_error || *kind == Kind::Text && !value.is_empty());
        let kind = if is_error { Kind::Error } else { given.unwrap_or_default().0 };
        self.cell = Run { first: left, count, content: (kind, 0) };
        (self.open, self.paragraphs) = (Some((self.grid.text.len(), given.is_some())), 0);
        if let Some((_, value)) = given {
            self.grid.text.push_str(&unescape(value).map_err(io::Error::other)?);
        }
        Ok(())
    }

    fn start_in_text(&mut self, name: &str, attributes: Attributes) -> io::Result<()> {
        let (letter, count) = match name {
            "s" => (' ', attributes.number("c").unwrap_or(1)),
            "tab" => ('\t', 1),
            "line-break" => ('\n', 1),
            "annotation" | "frame" | "ruby-text" => {
                self.passing = 1;
                return Ok(());
            }
            _ => (' ', 0),
        };
        self.in_paragraph += 1;
        self.count_copies(count.into())?;
        self.grid.text.extend(std::iter::repeat_n(letter, count as usize));
        Ok(())
    }

    fn end_cell(&mut self, start: usize) -> io::Result<()> {
        self.open = None;
        let length = u32::try_from(self.grid.text.len() - start).map_err(io::Error::other)?;
        if length == 0 {
            return Ok(());
        }
        self.cell.content.1 = length;
        self.grid.cells.push(self.cell);
        self.row.content += 1;
        let cells = u64::from(self.row.count) * u64::from(self.cell.count);
        self.count_copies(cells.saturating_sub(1).saturating_mul(CELL_BYTES + u64::from(length)))
    }

    /// One line can repeat a cell a billion times.
    fn count_copies(&mut self, bytes: u64) -> io::Result<()> {
        self.copies = self.copies.saturating_add(bytes);
        check_swelling(self.size, self.copies)
    }
}
