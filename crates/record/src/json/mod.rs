//! Values as JSON, with every digit and the order of keys kept.

mod config;
mod plain;
mod read;
mod write;

pub use config::{from_config, record_from_config};
pub(crate) use plain::specials;
pub use read::{Parser, SyntaxError, parse};
pub use write::{write, write_escaped, write_record, write_text};
