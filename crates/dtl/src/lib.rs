//! Sesam's Data Transformation Language (DTL): named rules, compiled once and applied to each record.
//!
//! Identifiers, URIs, UUIDs and bytes are text with a transit tag. Datetimes and decimals are read with a tag or
//! without, and are made as our own values.

// Values are keys of sets. All that changes inside one is its shape's caches, which no comparison reads.
#![allow(clippy::mutable_key_type)]

mod call;
mod compile;
mod expression;
mod hops;
mod library;
mod machine;
mod names;
mod order;
mod path;
mod rules;
mod typed;

pub use hops::{Dataset, Datasets, NoDatasets, Probe};
pub use library::{DtlFunction, DtlParameter, DtlPresence, DtlTakes, functions};
pub use names::Namespaces;
pub use order::same;
pub use rules::{Applied, DEFAULT_RULE, Host, Rules};
pub use typed::{ni_parts, untagged};

/// How deeply calls may nest in a rule, and how deeply rules may apply each other.
pub const MOST_LEVELS: usize = 48;

/// The work that one record may cause. A call, a value made or compared, and 32 bytes of text each count as one.
pub const MOST_WORK: usize = 5_000_000;
