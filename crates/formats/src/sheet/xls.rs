//! Excel's old binary workbooks, which the library holds in memory.

use std::io;

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible};

use super::Area;
use super::book::{Book, Tab, Table, named_ranges};
use super::gather::{Gatherer, VisitRow};
use crate::stock::Source;

pub(super) struct Xls {
    book: calamine::Xls<Box<dyn Source>>,
    tabs: Vec<Tab>,
}

impl Xls {
    pub fn open(source: Box<dyn Source>) -> io::Result<Xls> {
        let book = calamine::Xls::new(source)
            .map_err(|error| io::Error::other(format!("it is damaged, or has a password ({error})")))?;
        let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let tabs = sheets.map(|it| Tab { name: it.name.clone(), is_visible: it.visible == SheetVisible::Visible });
        Ok(Xls { tabs: tabs.collect(), book })
    }
}

impl Book for Xls {
    fn tabs(&self) -> &[Tab] {
        &self.tabs
    }

    fn tables(&mut self) -> io::Result<Vec<(String, Table)>> {
        Ok(named_ranges(self.book.defined_names(), &self.tabs))
    }

    fn merges(&mut self, sheet: usize) -> io::Result<Vec<Area>> {
        let merges = self.book.merge_cells_by_sheet_name(&self.tabs[sheet].name).map_err(io::Error::other)?;
        Ok(merges.into_iter().map(|merge| Area::between(merge.start, merge.end)).collect())
    }

    fn each_row<'v>(
        &mut self,
        sheet: usize,
        area: Area,
        merges: &[Area],
        visit: &'v mut VisitRow<'v>,
    ) -> io::Result<()> {
        let range = self.book.worksheet_range(&self.tabs[sheet].name).map_err(io::Error::other)?;
        let ((top, left), (last, _)) = range.start().zip(range.end()).unwrap_or_default();
        let mut rows = Gatherer::new(area, merges, visit);
        rows.last_row = last;
        for (row, column, data) in range.used_cells() {
            if !rows.push(top + row as u32, left + column as u32, borrowed(data))? {
                break;
            }
        }
        rows.end_row().map(drop)
    }
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(int) => DataRef::Int(*int),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(moment) => DataRef::DateTime(*moment),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
