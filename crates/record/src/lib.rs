//! Values, shapes, batches and field paths: the record model that every other crate speaks.

mod accessor;
mod arena;
mod cell;
mod chunk;
pub mod clock;
pub mod codec;
mod fault;
mod fields;
mod frozen;
pub mod json;
mod key_text;
mod known_shapes;
pub mod number;
mod path;
mod pen;
mod row;
mod shape;
mod shape_cache;
pub mod small;
mod time;
mod value;

pub use accessor::Accessor;
pub use arena::Arena;
pub use cell::Cell;
pub use chunk::{Chunk, ChunkReader, Parsed, Records};
pub use fault::{Diagnostic, Fault, FaultDetails, Setting, Severity, excerpt, nearest};
pub use fields::{Certainty, Fields, Lookup};
pub use frozen::Frozen;
pub use path::{Path, Segment};
pub use pen::Pen;
pub use row::{Origin, Row, SpecialKey};
pub use rust_decimal::Decimal;
pub use shape::Shape;
pub use shape_cache::{Quota, ShapeCache};
pub use time::{Date, DateTime};
pub use value::{Kind, Record, Value};

/// The field that is true in a record which stands for a deletion.
pub const DELETED: &str = "_deleted";

/// How deeply lists and records may nest in one record.
pub const MAX_DEPTH: usize = 128;
