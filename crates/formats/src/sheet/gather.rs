//! Gathers the cells of a sheet into rows, with their merged cells filled.

use std::io;

use calamine::DataRef;
use hashbrown::HashMap;

use super::Area;

const LAST_COLUMN: u32 = crate::MOST_COLUMNS as u32 - 1;

pub(super) struct SheetCell<'b> {
    pub column: u32,
    pub value: DataRef<'b>,
    /// Whether it has its value from the first of its merged cells.
    pub is_copy: bool,
}

/// Gets a row, its cells, and the last row that the sheet claims to have. Says whether to go on.
pub(super) type VisitRow<'v> = dyn FnMut(u32, &[SheetCell], u32) -> bool + 'v;

/// Visits each row that has something of its own inside an area.
pub(super) struct Gatherer<'b, 'v> {
    area: Area,
    /// The merged areas by their first cell.
    corners: HashMap<(u32, u32), Area>,
    open: Vec<(Area, DataRef<'b>)>,
    row: u32,
    cells: Vec<SheetCell<'b>>,
    visit: &'v mut VisitRow<'v>,
    pub last_row: u32,
}

impl<'b, 'v> Gatherer<'b, 'v> {
    pub fn new(area: Area, merges: &[Area], visit: &'v mut VisitRow<'v>) -> Self {
        let corners = merges.iter().map(|merge| ((merge.top, merge.left), *merge)).collect();
        Gatherer { area, corners, open: Vec::new(), row: 0, cells: Vec::new(), visit, last_row: 0 }
    }

    /// Takes the next cell, and says whether more are wanted.
    #[inline]
    pub fn push(&mut self, row: u32, column: u32, value: DataRef<'b>) -> io::Result<bool> {
        if row != self.row && !self.end_row()? || row > self.area.bottom {
            return Ok(false);
        }
        if row < self.row || column > LAST_COLUMN || self.cells.len() > LAST_COLUMN as usize {
            return Err(io::Error::other(format!("a cell of row {} is out of place", u64::from(row) + 1)));
        }
        self.row = row;
        if matches!(value, DataRef::Empty) {
            return Ok(true);
        }
        if !self.corners.is_empty() {
            self.open.extend(self.corners.get(&(row, column)).map(|merge| (*merge, value.clone())));
        }
        if (self.area.left..=self.area.right).contains(&column) {
            self.cells.push(SheetCell { column, value, is_copy: false });
        }
        Ok(true)
    }

    /// Says whether more rows are wanted.
    pub fn end_row(&mut self) -> io::Result<bool> {
        let has_own = self.row >= self.area.top && self.cells.iter().any(|cell| !is_blank(&cell.value));
        if has_own {
            self.fill_merged()?;
        }
        let goes_on = !has_own || (self.visit)(self.row, &self.cells, self.last_row);
        self.cells.clear();
        Ok(goes_on)
    }

    fn fill_merged(&mut self) -> io::Result<()> {
        let (row, area) = (self.row, self.area);
        self.open.retain(|(merge, _)| merge.bottom >= row);
        for (merge, value) in &self.open {
            let covered = merge.left.max(area.left)..=merge.right.min(area.right).min(LAST_COLUMN);
            let covered = covered.filter(|column| (row, *column) != (merge.top, merge.left));
            self.cells.extend(covered.map(|column| SheetCell { column, value: value.clone(), is_copy: true }));
            if self.cells.len() > 2 * (LAST_COLUMN as usize + 1) {
                return Err(io::Error::other("its merged cells overlap"));
            }
        }
        Ok(())
    }
}

fn is_blank(value: &DataRef) -> bool {
    match value {
        DataRef::String(text) => text.trim_ascii().is_empty(),
        DataRef::SharedString(text) => text.trim_ascii().is_empty(),
        other => matches!(other, DataRef::Empty),
    }
}
