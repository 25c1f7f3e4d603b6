//! What runs leave behind: their history, a ledger of deliveries, the records last seen, and rotated tokens.

mod database;
mod folder;
mod history;
mod journal;
mod known;
mod ledger;
mod tokens;

pub use folder::StateFolder;
pub use history::{Call, History, RunSummary};
pub use journal::Journal;
pub use known::{Change, Known, Sighting};
pub use ledger::{Entry, Fate, Job, Ledger, Past, Writer};
pub use tokens::TokenFile;
