//! What runs leave behind: their history, a ledger of deliveries, the records last seen, and rotated tokens.

mod appends;
mod committer;
mod database;
mod details;
mod fingerprint;
mod handover;
mod history;
mod journal;
mod known;
mod lease;
mod ledger;
mod retry;
mod shares;
mod store;
mod tokens;
mod unlogged;

pub use appends::Append;
pub use history::{Call, History, RunSummary};
pub use journal::Journal;
pub use known::{Change, Known, Sighting};
pub use ledger::{Entry, Fate, Job, Ledger, Past, Writer};
pub use shares::{DatasetSummary, ShareBrowser, ShareDataset, ShareListing, ShareQuery, ShareRow, Standing};
pub use store::Store;
pub use tokens::{HeldToken, RotatedToken};
