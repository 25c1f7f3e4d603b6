//! Some rows of a query, which any worker turns into records.

use std::sync::Arc;

use pipewright_record::{Arena, Chunk, Fault, Parsed, Record, Records, Shape, Value};

use crate::cells::{Cells, Typed};
use crate::pg_text;

pub(crate) struct Layout {
    pub shape: Arc<Shape>,
    /// For the lines of PostgreSQL's COPY, how to read each column. Other rows are cells that say so themselves.
    pub copied: Option<Vec<Typed>>,
}

pub(crate) struct Block {
    bytes: Vec<u8>,
    rows: u64,
    layout: Arc<Layout>,
}

impl Block {
    pub fn pack(mut bytes: Vec<u8>, rows: usize) -> Vec<u8> {
        bytes.extend((rows as u64).to_le_bytes());
        bytes
    }

    pub fn unpack(mut bytes: Vec<u8>, layout: Arc<Layout>) -> Block {
        let (length, rows) =
            bytes.split_last_chunk().map_or((0, 0), |(own, rows)| (own.len(), u64::from_le_bytes(*rows)));
        bytes.truncate(length);
        Block { bytes, rows, layout }
    }
}

impl Chunk for Block {
    fn count(&self) -> u64 {
        self.rows
    }

    fn input_bytes(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        let shape = &*self.layout.shape;
        let Some(columns) = &self.layout.copied else { return Ok(Box::new(Tagged { rest: &self.bytes, shape })) };
        let text = str::from_utf8(&self.bytes).map_err(|_| Fault::new("the database sent text that is not UTF-8"))?;
        Ok(Box::new(Lines {
            text,
            marks: memchr::memchr3_iter(b'\t', b'\n', b'\\', &self.bytes),
            done: 0,
            columns,
            shape,
        }))
    }
}

struct Tagged<'c> {
    rest: &'c [u8],
    shape: &'c Shape,
}

impl<'c> Records<'c> for Tagged<'c> {
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        if self.rest.is_empty() {
            return None;
        }
        let mut cells = Cells(self.rest);
        let values = arena.bump().alloc_slice_fill_with(self.shape.len(), |_| cells.value(None, arena));
        self.rest = &self.rest[self.rest.len() - cells.0.len()..];
        Some(Parsed::Good(Record { shape: self.shape, values }))
    }
}

struct Lines<'c> {
    text: &'c str,
    marks: memchr::Memchr3<'c>,
    done: usize,
    columns: &'c [Typed],
    shape: &'c Shape,
}

impl<'c> Records<'c> for Lines<'c> {
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        let (text, values) = (self.text, arena.bump().alloc_slice_fill_copy(self.columns.len(), Value::Null));
        for (value, typed) in values.iter_mut().zip(self.columns) {
            let mut is_escaped = false;
            let end = self.marks.find(|at| {
                let is_backslash = text.as_bytes()[*at] == b'\\';
                is_escaped |= is_backslash;
                !is_backslash
            })?;
            let field = &text[std::mem::replace(&mut self.done, end + 1)..end];
            if let Some(field) = if is_escaped { pg_text::read_field(field, arena) } else { Some(field) } {
                *value = typed.value(field, arena);
            }
        }
        if text.as_bytes()[self.done - 1] != b'\n' {
            let fault = Fault::new("the query's columns changed while the run was under way").fatal();
            return Some(Parsed::Bad(fault, Record::empty()));
        }
        Some(Parsed::Good(Record { shape: self.shape, values }))
    }
}
