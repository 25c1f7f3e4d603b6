//! Workbooks: Excel's in both their forms, and OpenDocument's.

mod archive;
mod area;
mod block;
mod book;
mod read;
mod rows;
pub(crate) mod write;

pub use area::Area;
pub(crate) use read::open;
