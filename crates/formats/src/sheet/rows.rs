//! Reads the rows under a sheet's header as records.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use parking_lot::Mutex;
use pipewright_record::{Arena, Fault, Parsed, Record, Records, Setting, Value, excerpt};

use super::Area;
use super::block::{Block, NO_RESULT};
use super::book::Book;
use crate::piece::{Piece, Pieces, guarded, unreadable};
use crate::table::Heading;
use crate::text::Flaw;
use crate::typed::Column;

const BLOCKS_AHEAD: usize = 4;

pub(super) struct Sheet {
    /// Its place among the tabs.
    pub tab: usize,
    pub place: String,
    /// Where the records are.
    pub area: Area,
    pub merges: Vec<Area>,
    /// The column of the first name.
    pub left: u32,
    pub heading: Heading,
    pub trim: bool,
    pub chunk_bytes: usize,
    pub input_bytes: u64,
}

pub(super) struct SheetPieces {
    book: Arc<Mutex<Box<dyn Book>>>,
    sheet: Arc<Sheet>,
    blocks: Option<Receiver<Result<SheetPiece, Fault>>>,
}

impl SheetPieces {
    /// `all_rows` are those of a short sheet, which the search for its header has read already.
    pub fn new(book: Arc<Mutex<Box<dyn Book>>>, sheet: Arc<Sheet>, all_rows: Option<Block>) -> Self {
        let blocks = all_rows.map(|block| {
            let (sender, blocks) = mpsc::sync_channel(1);
            let _ = sender.send(Ok(SheetPiece { sheet: sheet.clone(), block, input_bytes: sheet.input_bytes }));
            blocks
        });
        SheetPieces { book, sheet, blocks }
    }
}

impl Pieces for SheetPieces {
    /// The cells are parsed ahead on a thread of their own, which ends when nobody listens.
    fn next(&mut self) -> Result<Option<Arc<dyn Piece>>, Fault> {
        let blocks = self.blocks.get_or_insert_with(|| {
            let ((sender, blocks), book, sheet) =
                (mpsc::sync_channel(BLOCKS_AHEAD), self.book.clone(), self.sheet.clone());
            std::thread::spawn(move || {
                let read =
                    guarded(&sheet.place, || pump(&mut **book.lock(), &sheet, |piece| sender.send(Ok(piece)).is_ok()));
                let _ = read.map_err(|fault| sender.send(Err(fault)));
            });
            blocks
        });
        blocks.recv().ok().map(|piece| piece.map(|piece| Arc::new(piece) as _)).transpose()
    }
}

fn pump(book: &mut dyn Book, sheet: &Arc<Sheet>, send: impl Fn(SheetPiece) -> bool) -> Result<(), Fault> {
    let (mut block, mut reported) = (Block::default(), 0);
    let mut flush = |block: &mut Block, reached: u64| {
        let input_bytes = reached - std::mem::replace(&mut reported, reached).min(reached);
        send(SheetPiece { sheet: sheet.clone(), block: std::mem::take(block), input_bytes })
    };
    let read = book.each_row(sheet.tab, sheet.area, &sheet.merges, &mut |row, cells, last| {
        block.push(row, cells, sheet.trim);
        block.bytes() < sheet.chunk_bytes
            || flush(&mut block, sheet.input_bytes * u64::from(row.min(last)) / (u64::from(last) + 1))
    });
    flush(&mut block, sheet.input_bytes);
    read.map_err(|error| unreadable(&sheet.place, error))
}

struct SheetPiece {
    sheet: Arc<Sheet>,
    block: Block,
    input_bytes: u64,
}

impl Piece for SheetPiece {
    fn count(&self) -> usize {
        self.block.rows.len()
    }

    fn bytes_of(&self, record: usize) -> usize {
        self.block.cells(record).iter().map(|cell| cell.bytes()).sum()
    }

    fn input_bytes(&self) -> u64 {
        self.input_bytes
    }

    fn records<'c>(&'c self, which: Range<usize>, columns: &'c [Column]) -> Box<dyn Records<'c> + 'c> {
        Box::new(SheetRecords { piece: self, which, columns })
    }
}

struct SheetRecords<'c> {
    piece: &'c SheetPiece,
    which: Range<usize>,
    columns: &'c [Column],
}

impl<'c> Records<'c> for SheetRecords<'c> {
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        let (row, SheetPiece { sheet, block, .. }) = (self.which.next()?, self.piece);
        let shape = arena.hold(&sheet.heading.shape);
        let values = arena.bump().alloc_slice_fill_copy(shape.len(), Value::Null);
        let (mut flaw, mut outside) = (None, Vec::new());
        for cell in block.cells(row) {
            let (slot, value) = (cell.column.wrapping_sub(sheet.left) as usize, block.value(cell, arena));
            match values.get_mut(slot) {
                Some(place) => *place = value,
                None if cell.is_copy => {}
                None => outside.push((rust_xlsxwriter::utility::column_number_to_name(cell.column as u16), value)),
            }
            if cell.is_error() && slot < shape.len() && value == Value::Text(NO_RESULT) {
                let fault = Fault::new("the cell has a formula, but no saved result")
                    .resolution("Open the workbook in a spreadsheet program, and save it.");
                flaw = Some(Flaw::in_column(shape.key(slot), fault.error("Bad cell")));
            } else if cell.is_error()
                && self.columns.iter().zip(&sheet.heading.declared_slots).any(|(_, own)| *own == slot)
            {
                let fault = Fault::new(format!("the cell shows the error `{}`", value.to_plain(arena)))
                    .resolution("Correct the formula, or take the column out of `columns`.");
                let setting = Setting::from("columns").join(shape.key(slot));
                flaw = Some(Flaw::in_column(shape.key(slot), fault.error("Bad cell").setting(setting)));
            }
        }
        let mut as_it_came = Record { shape, values };
        if let Some((letters, value)) = outside.first() {
            let fault =
                Fault::new(format!("`{}` is in column {letters}, outside the table", excerpt(value.to_plain(arena))));
            let fault = fault.error("Too many cells").resolution("Name that column in the header, or set `range`.");
            flaw = Some(Flaw::on_line(0, fault));
            let named = outside.iter().map(|(letters, value)| (arena.text(&format!("column_{letters}")), *value));
            as_it_came = arena.record(as_it_came.entries().chain(named));
        }
        if flaw.is_none() && self.columns.is_empty() {
            return Some(Parsed::Good(as_it_came));
        }
        let typed = arena.values(as_it_came.values);
        let mut declared = self.columns.iter().zip(&sheet.heading.declared_slots);
        let convert =
            |(column, slot): (&Column, &usize)| column.read(typed[*slot], arena).map(|value| typed[*slot] = value);
        Some(match flaw.or_else(|| declared.try_for_each(convert).err()) {
            None => Parsed::Good(Record { shape, values: typed }),
            Some(flaw) => Parsed::Bad(flaw.in_row(&sheet.place, u64::from(block.rows[row].0) + 1), as_it_came),
        })
    }
}
