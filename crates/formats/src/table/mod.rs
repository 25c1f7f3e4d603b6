//! What delimited tables and sheets have in common: their header, and the rows that are no records.

mod head;
mod heading;
mod strays;

pub(crate) use head::{Head, Header, JUDGED_ROWS, Row, commonest};
pub(crate) use heading::Heading;
pub(crate) use strays::{MOST_FOOT_ROWS, Stray, Usual};
