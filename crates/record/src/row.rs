//! A record on its way through a pipeline, with the special keys that no step can lose.

use crate::{Arena, Record, Value};

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub record: Record<'a>,
    /// The record's place in its source, from 1.
    pub id: u64,
    pub origin: &'a Origin<'a>,
}

/// What the rows of one chunk have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Origin<'a> {
    /// The id of the source step.
    pub source: &'a str,
    pub environment: &'a str,
    pub file: Option<&'a str>,
    pub sheet: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialKey {
    RecordId,
    Environment,
    FileName,
    SheetName,
}

impl SpecialKey {
    pub const ALL: [SpecialKey; 4] = [Self::RecordId, Self::Environment, Self::FileName, Self::SheetName];

    pub fn named(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|special| special.name() == key)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::RecordId => "$recordId",
            Self::Environment => "$environment",
            Self::FileName => "$fileName",
            Self::SheetName => "$sheetName",
        }
    }
}

impl<'a> Row<'a> {
    /// The same row with other content.
    #[inline]
    pub fn with(self, record: Record<'a>) -> Self {
        Row { record, ..self }
    }

    pub fn special(&self, key: SpecialKey) -> Option<Value<'a>> {
        match key {
            SpecialKey::RecordId => Some(Value::Int(self.id as i64)),
            SpecialKey::Environment => Some(Value::Text(self.origin.environment)),
            SpecialKey::FileName => self.origin.file.map(Value::Text),
            SpecialKey::SheetName => self.origin.sheet.map(Value::Text),
        }
    }

    /// The record with its special keys as ordinary fields at the end.
    pub fn with_special_keys(&self, arena: &'a Arena) -> Record<'a> {
        let specials = SpecialKey::ALL.into_iter().filter_map(|key| Some((key.name(), self.special(key)?)));
        arena.record(self.record.entries().chain(specials))
    }
}
