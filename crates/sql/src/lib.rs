//! The `sql` connection, and what steps do with it: reading, looking up, loading and logging.
//!
//! Everything here blocks. Names are always quoted and values always bound.

mod address;
mod block;
mod cast;
mod catalogue;
mod cells;
mod connection;
mod database;
mod dialect;
mod drivers;
mod habit;
mod journal;
mod load;
mod lookup;
mod pg_text;
mod read;
mod script;
mod session;
mod trouble;
mod vigil;

pub use address::postgres_address;
pub use catalogue::{Column, Table, TableName};
pub use connection::{Sql, SqlConnection};
pub use database::Database;
pub use dialect::Dialect;
pub use journal::{Journal, LogColumn};
pub use load::{Load, LoadOptions, Rows, Survey, Target, WriteMode};
pub use lookup::{Answer, Answers, Lookup, LookupOptions, Lookups, shown_query};
pub use read::{Prepared, Query};
pub use script::{Hole, Script};
pub use session::Session;
pub use trouble::Trouble;
