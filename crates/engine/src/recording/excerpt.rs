//! Some of a source's records, parsed once and then given to any number of runs.

use std::ops::Range;
use std::sync::Arc;

use pipewright_record::{
    Arena, Cell, Chunk, Fault, Fields, Frozen, Origin, Parsed, Record, Records, Row, Setting, Value, codec,
};
use serde::{Deserialize, Serialize};

use crate::spill_trouble;

#[derive(Default)]
pub struct Excerpt {
    /// How many records come before the first.
    pub(super) skipped: u64,
    pub(super) blocks: Vec<Arc<Block>>,
    pub(super) total_bytes: Option<u64>,
}

/// The records of one file or sheet, as values of their own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExcerptPart {
    pub file: Option<String>,
    pub sheet: Option<String>,
    pub records: Vec<ExcerptRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExcerptRecord {
    pub fields: Vec<(String, Cell)>,
    pub flaw: Option<Flaw>,
}

/// Why a record could not be read whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flaw {
    pub error: Option<String>,
    pub reason: String,
    pub resolution: Option<String>,
    pub setting: Vec<String>,
    pub is_fatal: bool,
}

impl Flaw {
    fn of(fault: &Fault) -> Self {
        let (error, reason, resolution) = (fault.error.clone(), fault.reason.clone(), fault.resolution.clone());
        Flaw { error, reason, resolution, setting: fault.setting.0.clone(), is_fatal: fault.fatal }
    }

    fn fault(&self) -> Fault {
        let mut fault = Fault::new(&self.reason).setting(Setting(self.setting.clone()));
        (fault.error, fault.resolution, fault.fatal) = (self.error.clone(), self.resolution.clone(), self.is_fatal);
        fault
    }
}

impl Excerpt {
    pub fn of(parts: &[ExcerptPart]) -> Result<Arc<Self>, Fault> {
        let block = |part: &ExcerptPart| {
            let arena = Arena::default();
            let records = part.records.iter().map(|it| (Cell::record(&it.fields, &arena), it.flaw.clone()));
            Packed::new(part.file.as_deref(), part.sheet.as_deref(), 0, records).unpack()
        };
        let blocks = parts.iter().filter(|part| !part.records.is_empty()).map(block).collect::<Result<_, _>>()?;
        Ok(Arc::new(Excerpt { blocks, ..Excerpt::default() }))
    }

    pub fn parts(&self) -> Vec<ExcerptPart> {
        let mut parts: Vec<ExcerptPart> = Vec::new();
        for block in &self.blocks {
            let Label { file, sheet, .. } = &block.label;
            let own = |(record, flaw): (Record, Option<&Flaw>)| ExcerptRecord {
                fields: Cell::fields(record),
                flaw: flaw.cloned(),
            };
            let records = block.entries().map(own);
            match parts.last_mut().filter(|last| (&last.file, &last.sheet) == (file, sheet)) {
                Some(last) => last.records.extend(records),
                None => {
                    parts.push(ExcerptPart { file: file.clone(), sheet: sheet.clone(), records: records.collect() })
                }
            }
        }
        parts
    }

    pub fn count(&self) -> u64 {
        self.blocks.iter().map(|block| block.label.count).sum()
    }

    pub(crate) fn fields(&self) -> Fields {
        let entries = self.blocks.iter().flat_map(|block| block.entries());
        Fields::sampled(entries.filter(|(_, flaw)| flaw.is_none()).map(|(record, _)| record))
    }
}

#[derive(Serialize, Deserialize)]
struct Label {
    file: Option<String>,
    sheet: Option<String>,
    count: u64,
    input_bytes: u64,
    /// By the place of the record, rising.
    flaws: Vec<(usize, Flaw)>,
}

/// A chunk's records as bytes.
pub(super) struct Packed {
    label: Label,
    rows: Vec<u8>,
}

impl Packed {
    fn new<'a>(
        file: Option<&str>,
        sheet: Option<&str>,
        input_bytes: u64,
        records: impl Iterator<Item = (Record<'a>, Option<Flaw>)>,
    ) -> Self {
        let (origin, mut rows, mut flaws, mut bytes) = (Origin::default(), Vec::new(), Vec::new(), Vec::new());
        for (place, (record, flaw)) in records.enumerate() {
            rows.push(Row { record, id: 0, origin: &origin });
            flaws.extend(flaw.map(|flaw| (place, flaw)));
        }
        codec::encode(&rows, &mut bytes);
        let (file, sheet, count) = (file.map(String::from), sheet.map(String::from), rows.len() as u64);
        Packed { label: Label { file, sheet, count, input_bytes, flaws }, rows: bytes }
    }

    /// The records at these places of a chunk.
    pub fn of(chunk: &dyn Chunk, places: Range<u64>) -> Result<Self, Fault> {
        let (arena, mut records) = (Arena::default(), chunk.records()?);
        let parsed = (0..places.end).map_while(|_| records.next(&arena)).map(|parsed| match parsed {
            Parsed::Good(record) => (record, None),
            Parsed::Bad(fault, record) => (record, Some(Flaw::of(&fault))),
        });
        let input_bytes = chunk.input_bytes() * (places.end - places.start) / chunk.count().max(1);
        Ok(Self::new(chunk.file(), chunk.sheet(), input_bytes, parsed.skip(places.start as usize)))
    }

    pub fn into_bytes(self) -> Vec<u8> {
        [serde_json::to_vec(&self.label).unwrap_or_default(), self.rows].join(&b'\n')
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Fault> {
        let end = bytes.iter().position(|byte| *byte == b'\n').ok_or_else(damaged)?;
        Ok(Packed {
            label: serde_json::from_slice(&bytes[..end]).map_err(|_| damaged())?,
            rows: bytes[end + 1..].into(),
        })
    }

    pub fn unpack(self) -> Result<Arc<Block>, Fault> {
        let mut bytes = 0;
        let records = Frozen::build(|arena| {
            let rows = codec::decode(&mut &*arena.bump().alloc_slice_copy(&self.rows), arena).ok_or_else(damaged)?;
            let records = arena.bump().alloc_slice_fill_iter(rows.iter().map(|row| row.record.into_value(arena)));
            bytes = arena.bump().allocated_bytes();
            Ok::<_, Fault>(Value::List(records))
        })?;
        bytes += self.label.flaws.iter().map(|(_, flaw)| 2 * size_of::<Flaw>() + flaw.reason.len()).sum::<usize>();
        Ok(Arc::new(Block { label: self.label, records, bytes }))
    }
}

fn damaged() -> Fault {
    spill_trouble(std::io::ErrorKind::InvalidData.into())
}

pub(super) struct Block {
    label: Label,
    /// A list of records.
    records: Frozen,
    pub bytes: usize,
}

impl Block {
    fn entries(&self) -> impl Iterator<Item = (Record<'_>, Option<&Flaw>)> {
        let records = if let Value::List(records) = self.records.get() { records } else { &[] };
        let mut flaws = self.label.flaws.iter().peekable();
        records.iter().enumerate().map(move |(place, record)| {
            let record = if let Value::Record(record) = record { **record } else { Record::empty() };
            (record, flaws.next_if(|(own, _)| *own == place).map(|(_, flaw)| flaw))
        })
    }
}

pub(super) struct BlockChunk(pub Arc<Block>);

impl Chunk for BlockChunk {
    fn count(&self) -> u64 {
        self.0.label.count
    }

    fn input_bytes(&self) -> u64 {
        self.0.label.input_bytes
    }

    fn file(&self) -> Option<&str> {
        self.0.label.file.as_deref()
    }

    fn sheet(&self) -> Option<&str> {
        self.0.label.sheet.as_deref()
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        Ok(Box::new(Entries(self.0.entries())))
    }
}

/// Counts for the records before an excerpt, which a run passes over.
pub(super) struct Gap(pub u64);

impl Chunk for Gap {
    fn count(&self) -> u64 {
        self.0
    }

    fn input_bytes(&self) -> u64 {
        0
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        Ok(Box::new(Entries((0..self.0).map(|_| (Record::empty(), None)))))
    }
}

struct Entries<I>(I);

impl<'c, I: Iterator<Item = (Record<'c>, Option<&'c Flaw>)>> Records<'c> for Entries<I> {
    fn next<'a>(&mut self, _arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        let (record, flaw) = self.0.next()?;
        Some(flaw.map_or(Parsed::Good(record), |flaw| Parsed::Bad(flaw.fault(), record)))
    }
}
