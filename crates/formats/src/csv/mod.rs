//! Tables with a delimiter between their cells.

mod dialect;
pub(crate) mod flatten;
mod layout;
mod read;
pub(crate) mod style;
pub(crate) mod write;

pub(crate) use read::open;
