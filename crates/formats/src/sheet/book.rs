//! An open workbook, which gives the rows of a sheet with their merged cells filled.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{Data, DataRef, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};

use super::Area;
use super::archive::{Contents, Extras, inspect};

const ZIP_MARK: &[u8] = b"PK";
const COMPOUND_MARK: &[u8] = &[0xd0, 0xcf];

pub(super) struct Book {
    sheets: Sheets<BufReader<File>>,
    /// Finding the merged cells of Excel takes a pass of its own, which most workbooks can be spared.
    has_merges: bool,
    extras: Extras,
}

pub(super) struct SheetCell<'b> {
    pub column: u32,
    pub value: DataRef<'b>,
    /// Whether it has its value from the first of its merged cells.
    pub is_copy: bool,
}

/// A named part of a sheet.
pub(super) struct NamedTable {
    pub sheet: String,
    pub area: Area,
    /// The columns, unless the first row names them.
    pub names: Option<Vec<String>>,
}

impl Book {
    /// The first bytes tell the form, since exports often bear the wrong extension.
    pub fn open(mut file: File) -> io::Result<Book> {
        let mut mark = Vec::new();
        file.by_ref().take(2).read_to_end(&mut mark)?;
        let contents = match &mark[..] {
            ZIP_MARK => Some(inspect(&file)?),
            COMPOUND_MARK => None,
            _ => return Err(io::Error::other("it is not a workbook. If it is text with another name, set `format`")),
        };
        file.rewind()?;
        let file = BufReader::new(file);
        let (sheets, has_merges, extras) = match contents {
            Some(Contents::Excel { has_merges }) => {
                (Sheets::Xlsx(Xlsx::new(file).map_err(io::Error::other)?), has_merges, Extras::default())
            }
            Some(Contents::OpenDocument(extras)) => {
                (Sheets::Ods(Ods::new(file).map_err(io::Error::other)?), true, extras)
            }
            None => {
                let locked = |error| io::Error::other(format!("it is damaged, or has a password ({error})"));
                (Sheets::Xls(Xls::new(file).map_err(locked)?), true, Extras::default())
            }
        };
        Ok(Book { sheets, has_merges, extras })
    }

    /// The sheets that have cells, each with whether it is visible.
    pub fn sheets(&self) -> Vec<(String, bool)> {
        let sheets = self.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        sheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).collect()
    }

    /// Tables and named ranges alike.
    pub fn table_names(&mut self) -> io::Result<Vec<String>> {
        let mut names: Vec<String> = self.named_ranges().map(|(name, _)| name.clone()).collect();
        if let Sheets::Xlsx(book) = &mut self.sheets {
            book.load_tables().map_err(io::Error::other)?;
            names.extend(book.table_names().into_iter().cloned());
        }
        Ok(names)
    }

    fn named_ranges(&self) -> impl Iterator<Item = (&String, (String, Area))> {
        let all = self.sheets.defined_names().iter().chain(&self.extras.tables);
        all.filter_map(|(name, reference)| Some((name, Area::with_sheet(reference)?)))
    }

    /// One of [`Book::table_names`].
    pub fn table(&mut self, name: &str) -> io::Result<NamedTable> {
        if let Some((_, (sheet, area))) = self.named_ranges().find(|(own, _)| *own == name) {
            return Ok(NamedTable { sheet, area, names: None });
        }
        let Sheets::Xlsx(book) = &mut self.sheets else { return Err(io::ErrorKind::NotFound.into()) };
        let table = book.table_by_name_ref(name).map_err(io::Error::other)?;
        let no_rows = Area { top: u32::MAX, ..Area::WHOLE };
        let corners = table.data().start().zip(table.data().end());
        let area = corners.map_or(no_rows, |(start, end)| calamine::Dimensions { start, end }.into());
        Ok(NamedTable { sheet: table.sheet_name().into(), area, names: Some(table.columns().to_vec()) })
    }

    pub fn merges(&mut self, sheet: &str) -> io::Result<Vec<Area>> {
        let found = match &mut self.sheets {
            Sheets::Xlsx(book) if self.has_merges => book.merge_cells_by_sheet_name(sheet).map_err(io::Error::other)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet).map_err(io::Error::other)?,
            _ => return Ok(self.extras.merges.remove(sheet).unwrap_or_default()),
        };
        Ok(found.into_iter().map(Area::from).collect())
    }

    /// Visits each row that has something of its own inside an area, until `visit` says false. It gets the row, the
    /// cells, and the last row that the sheet claims to have.
    pub fn each_row(
        &mut self,
        sheet: &str,
        area: Area,
        merges: &[Area],
        mut visit: impl FnMut(u32, &[SheetCell], u32) -> bool,
    ) -> io::Result<()> {
        if let Sheets::Xlsx(book) = &mut self.sheets {
            let mut reader = book.worksheet_cells_reader(sheet).map_err(io::Error::other)?;
            let last = reader.dimensions().end.0;
            let cells = std::iter::from_fn(|| reader.next_cell().map_err(io::Error::other).transpose());
            let cells = cells.map(|cell| cell.map(|cell| (cell.get_position(), cell.get_value().clone())));
            return gather(cells, area, merges, |row, cells| visit(row, cells, last));
        }
        let range = self.sheets.worksheet_range(sheet).map_err(io::Error::other)?;
        let ((top, left), (last, _)) = range.start().zip(range.end()).unwrap_or_default();
        let cells = range
            .used_cells()
            .map(|(row, column, data)| Ok(((top + row as u32, left + column as u32), borrowed(data))));
        gather(cells, area, merges, |row, cells| visit(row, cells, last))
    }
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(int) => DataRef::Int(*int),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) => DataRef::SharedString(text),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(moment) => DataRef::DateTime(*moment),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

fn is_blank(value: &DataRef) -> bool {
    match value {
        DataRef::String(text) => text.trim_ascii().is_empty(),
        DataRef::SharedString(text) => text.trim_ascii().is_empty(),
        other => matches!(other, DataRef::Empty),
    }
}

fn gather<'b>(
    mut cells: impl Iterator<Item = io::Result<((u32, u32), DataRef<'b>)>>,
    area: Area,
    merges: &[Area],
    mut visit: impl FnMut(u32, &[SheetCell]) -> bool,
) -> io::Result<()> {
    let corners: hashbrown::HashMap<(u32, u32), Area> =
        merges.iter().map(|merge| ((merge.top, merge.left), *merge)).collect();
    let (mut row, mut own, mut open) = (0, Vec::<SheetCell>::new(), Vec::<(Area, DataRef)>::new());
    loop {
        let next = cells.next().transpose()?;
        if next.as_ref().is_none_or(|((next_row, _), _)| *next_row != row) {
            if row >= area.top && own.iter().any(|cell| !is_blank(&cell.value)) {
                open.retain(|(merge, _)| merge.bottom >= row);
                for (merge, value) in &open {
                    let covered = merge.left.max(area.left)..=merge.right.min(area.right).min(LAST_COLUMN);
                    let covered = covered.filter(|column| (row, *column) != (merge.top, merge.left));
                    own.extend(covered.map(|column| SheetCell { column, value: value.clone(), is_copy: true }));
                    if own.len() > 2 * (LAST_COLUMN as usize + 1) {
                        return Err(io::Error::other("its merged cells overlap"));
                    }
                }
                if !visit(row, &own) {
                    return Ok(());
                }
            }
            own.clear();
        }
        let Some(((next_row, column), value)) = next.filter(|((next_row, _), _)| *next_row <= area.bottom) else {
            return Ok(());
        };
        if next_row < row || column > LAST_COLUMN || own.len() > LAST_COLUMN as usize {
            return Err(io::Error::other(format!("a cell of row {} is out of place", u64::from(next_row) + 1)));
        }
        row = next_row;
        if matches!(value, DataRef::Empty) {
            continue;
        }
        if !corners.is_empty() {
            open.extend(corners.get(&(row, column)).map(|merge| (*merge, value.clone())));
        }
        if (area.left..=area.right).contains(&column) {
            own.push(SheetCell { column, value, is_copy: false });
        }
    }
}

const LAST_COLUMN: u32 = crate::MOST_COLUMNS as u32 - 1;
