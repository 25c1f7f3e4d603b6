//! Parquet, column by column. The library's own rows lose nanoseconds and cannot tell a zoned time from a local one.

mod assemble;
mod layout;
mod numbers;
mod read;
mod scalars;
mod shred;
pub(crate) mod write;

pub(crate) use layout::Layout;
pub(crate) use read::open;
