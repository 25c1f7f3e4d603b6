//! Workbooks: Excel's in both their forms, and OpenDocument's.

mod archive;
mod area;
mod block;
mod book;
mod escapes;
mod gather;
mod ods;
mod read;
mod rows;
pub(crate) mod write;
mod xls;
mod xlsx;

pub use area::Area;
pub(crate) use read::open;
