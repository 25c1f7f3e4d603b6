//! What every form of workbook can tell.

use std::io;

use super::Area;
use super::gather::VisitRow;

/// A sheet that has cells.
pub(super) struct Tab {
    pub name: String,
    pub is_visible: bool,
}

/// A part of a sheet.
pub(super) struct Table {
    /// Its place among the tabs.
    pub sheet: usize,
    pub area: Area,
    /// The columns, unless the first row names them.
    pub names: Option<Vec<String>>,
}

/// Sheets are known by their place among the tabs.
pub(super) trait Book: Send {
    fn tabs(&self) -> &[Tab];

    /// Tables and named ranges alike, each with its name.
    fn tables(&mut self) -> io::Result<Vec<(String, Table)>>;

    /// Is asked once for each sheet, before its rows.
    fn merges(&mut self, sheet: usize) -> io::Result<Vec<Area>>;

    /// Visits each row that has something of its own inside an area.
    fn each_row<'v>(
        &mut self,
        sheet: usize,
        area: Area,
        merges: &[Area],
        visit: &'v mut VisitRow<'v>,
    ) -> io::Result<()>;
}

/// Those of some names and references that stand for cells of a sheet.
pub(super) fn named_ranges(defined: &[(String, String)], tabs: &[Tab]) -> Vec<(String, Table)> {
    let range = |(name, reference): &(String, String)| {
        let (sheet, area) = Area::with_sheet(reference)?;
        Some((name.clone(), Table { sheet: tabs.iter().position(|tab| tab.name == sheet)?, area, names: None }))
    };
    defined.iter().filter_map(range).collect()
}
