//! Excel's zipped workbooks.
//!
//! The library takes twice as long over a cell, and tells neither texts nor styles to a reader of cells that is
//! not its own. So the format is read here, and tests hold that against the library.

mod cells;
mod styles;
mod texts;

use std::io;

use super::Area;
use super::archive::Archive;
use super::book::{Book, Tab, Table, named_ranges};
use super::escapes::unescaped;
use super::gather::{Gatherer, VisitRow};
use crate::xml::events::Event;
use cells::Cells;
use styles::Styles;
use texts::SharedTexts;

pub(super) struct Xlsx {
    archive: Archive,
    tabs: Vec<Tab>,
    /// The part of each tab.
    parts: Vec<String>,
    /// Each name with its reference.
    defined: Vec<(String, String)>,
    texts: SharedTexts,
    styles: Styles,
}

/// From one part to another.
struct Link {
    id: String,
    kind: String,
    part: String,
}

/// The archive itself is the part without a name.
fn links_of(part: &str, archive: &mut Archive) -> io::Result<Vec<Link>> {
    let ((folder, name), mut links) = (part.rsplit_once('/').unwrap_or(("", part)), Vec::new());
    archive.walk(&format!("{folder}/_rels/{name}.rels"), |event| {
        if let Event::Start("Relationship", attributes) = event {
            let [id, kind, target] = ["Id", "Type", "Target"].map(|name| attributes.get(name).unwrap_or_default());
            let kind = kind.rsplit('/').next().unwrap_or_default().into();
            links.push(Link { id: id.into(), kind, part: resolved(folder, &target) });
        }
    })?;
    Ok(links)
}

fn resolved(folder: &str, target: &str) -> String {
    let (start, mut path) = (if target.starts_with('/') { "" } else { folder }, Vec::new());
    for step in start.split('/').chain(target.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." => _ = path.pop(),
            _ => path.push(step),
        }
    }
    path.join("/")
}

impl Xlsx {
    pub fn open(mut archive: Archive) -> io::Result<Xlsx> {
        let main = links_of("", &mut archive)?.into_iter().find(|link| link.kind == "officeDocument");
        let main = main.map(|link| link.part).unwrap_or_default();
        if main.ends_with(".bin") {
            return Err(io::Error::other("it is a binary workbook (xlsb). Save it as xlsx"));
        }
        let (links, mut is_workbook) = (links_of(&main, &mut archive)?, false);
        let by_id: hashbrown::HashMap<&str, &Link> = links.iter().map(|link| (link.id.as_str(), link)).collect();
        let (mut sheets, mut defined, mut is_defining, mut is_1904) = (Vec::new(), Vec::new(), false, false);
        archive.walk(&main, |event| match event {
            Event::Start("workbook", _) => is_workbook = true,
            Event::Start("workbookPr", attributes) => {
                is_1904 |= matches!(attributes.get("date1904").as_deref(), Some("1" | "true"));
            }
            Event::Start("sheet", attributes) => {
                let name = attributes.get("name").unwrap_or_default().into();
                let is_visible = attributes.get("state").is_none_or(|state| state == "visible");
                sheets.push((Tab { name, is_visible }, attributes.get("id").and_then(|id| by_id.get(&*id).copied())));
            }
            Event::Start("definedName", attributes) => {
                defined.push((String::from(attributes.get("name").unwrap_or_default()), String::new()));
                is_defining = true;
            }
            Event::Text(text) if is_defining && let Some((_, reference)) = defined.last_mut() => {
                reference.push_str(text)
            }
            _ => is_defining = false,
        })?;
        if !is_workbook {
            return Err(io::Error::other("it is a zip file, but no workbook"));
        }
        sheets.retain(|(_, link)| link.is_none_or(|link| link.kind == "worksheet"));
        let (tabs, parts) =
            sheets.into_iter().map(|(tab, link)| (tab, link.map(|link| link.part.clone()).unwrap_or_default())).unzip();
        let [texts, styles] = ["sharedStrings", "styles"].map(|kind| match links.iter().find(|it| it.kind == kind) {
            Some(link) => link.part.clone(),
            None => resolved(&main, &format!("../{kind}.xml")),
        });
        let (texts, styles) = (SharedTexts::read(&texts, &mut archive)?, Styles::read(&styles, is_1904, &mut archive)?);
        Ok(Xlsx { archive, tabs, parts, defined, texts, styles })
    }

    /// Its rows without its header and totals.
    fn table(&mut self, sheet: usize, part: &str) -> io::Result<Option<(String, Table)>> {
        let (mut found, mut names) = (None, Vec::new());
        self.archive.walk(part, |event| match event {
            Event::Start("table", attributes) if found.is_none() => {
                let above = attributes.number("headerRowCount").unwrap_or(1);
                let below = attributes.number("totalsRowCount").unwrap_or(0);
                let inner = |all: Area| match all.bottom.checked_sub(below) {
                    Some(bottom) => Area { top: all.top.saturating_add(above), bottom, ..all },
                    None => Area { top: u32::MAX, ..all },
                };
                let area = attributes.get("ref").and_then(|cells| Area::of_cells(&cells)).map(inner);
                found = attributes.get("displayName").map(String::from).zip(area);
            }
            Event::Start("tableColumn", attributes) => {
                names.push(unescaped(&attributes.get("name").unwrap_or_default()))
            }
            _ => {}
        })?;
        Ok(found.map(|(name, area)| (name, Table { sheet, area, names: Some(names) })))
    }
}

impl Book for Xlsx {
    fn tabs(&self) -> &[Tab] {
        &self.tabs
    }

    fn tables(&mut self) -> io::Result<Vec<(String, Table)>> {
        let mut tables = named_ranges(&self.defined, &self.tabs);
        for sheet in 0..self.parts.len() {
            for link in links_of(&self.parts[sheet], &mut self.archive)?.iter().filter(|link| link.kind == "table") {
                tables.extend(self.table(sheet, &link.part)?);
            }
        }
        Ok(tables)
    }

    /// They stand after the cells, so the whole sheet is unpacked for them. Most have none, and need no parsing.
    fn merges(&mut self, sheet: usize) -> io::Result<Vec<Area>> {
        let (part, mut merges) = (&self.parts[sheet], Vec::new());
        if !self.archive.has(part) {
            return Err(io::Error::other("the sheet is missing from the file"));
        }
        let collect = |event: Event| {
            if let Event::Start("mergeCell", attributes) = event {
                merges.extend(attributes.get("ref").and_then(|cells| Area::of_cells(&cells)));
            }
        };
        if self.archive.has_text(part, "mergeCell")? {
            self.archive.again(|archive| archive.walk(part, collect))?;
        }
        Ok(merges)
    }

    fn each_row<'v>(
        &mut self,
        sheet: usize,
        area: Area,
        merges: &[Area],
        visit: &'v mut VisitRow<'v>,
    ) -> io::Result<()> {
        let mut cells = Cells::new(&self.texts, &self.styles, Gatherer::new(area, merges, visit));
        self.archive.again(|archive| archive.try_walk(&self.parts[sheet], |event| cells.take(event)))
    }
}
