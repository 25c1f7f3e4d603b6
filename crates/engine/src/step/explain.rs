//! What a step tells so that a user can follow one record through it, or see beforehand what it will write.

use pipewright_record::{Cell, Row, Setting};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Which other records bear on what a step makes of one.
pub enum Reliance {
    Nothing,
    Earlier,
    /// It shares a request with its neighbours, up to this many in all.
    Batch(u64),
    /// The others decide only where it comes.
    Order,
    All,
    /// It becomes part of the result that has the same key.
    Group {
        of_member: GroupKey,
        of_result: GroupKey,
    },
}

pub type GroupKey = Box<dyn FnMut(&Row) -> Vec<u8> + Send>;

/// A formula at work on the followed record.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Reckoning {
    pub setting: Setting,
    pub formula: String,
    /// The name of the rule that it is part of.
    pub rule: Option<String>,
    /// The field that gets its value. A condition has none.
    pub sets: Option<String>,
    /// What a condition gave, unless it failed.
    pub holds: Option<bool>,
    /// `None` if it may read any field.
    pub reads: Option<Vec<String>>,
    /// The fields and parameters that it read.
    pub values: Vec<(String, Cell)>,
}

/// Something outside the pipeline that a real run changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct OutsideWrite {
    pub kind: WriteKind,
    /// A file's path, a database or a base URL, without secrets.
    pub place: String,
    /// What is done there, in a few words.
    pub action: String,
    /// Whether doing it twice leaves two of everything, as a POST or an append does.
    #[serde(default)]
    pub adds: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum WriteKind {
    File,
    Database,
    Api,
    Sandbox,
}

impl OutsideWrite {
    /// Whether others may act on it at once, so that a mistake cannot simply be written over.
    pub fn is_live(&self) -> bool {
        matches!(self.kind, WriteKind::Database | WriteKind::Api)
    }
}
