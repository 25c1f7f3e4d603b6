//! Formulas, and the one function library that formulas, rules and scripts share.
//!
//! Text is parsed once into a [`Formula`], checked against what is known of the records, and compiled by each worker
//! into an [`Evaluator`].

mod aggregate;
pub mod arithmetic;
mod check;
pub mod compare;
mod comparisons;
mod compile;
mod formula;
pub mod library;
mod limits;
mod operator;
mod shortcut;
mod syntax;
mod total;
mod trouble;

pub use aggregate::{Aggregate, Reducer};
pub use check::Checked;
pub use comparisons::{Comparand, Comparison, Comparisons, ConditionPart, Relation};
pub use formula::{Evaluator, Formula};
pub use library::{FunctionInfo, functions};
pub use limits::{MOST_VALUES, bounded, room_for_text};
pub use operator::Operator;
pub use syntax::{MOST_BYTES, spell_field};
pub use total::Total;
pub use trouble::Trouble;

/// The parameters of a pipeline, by name.
pub type Params = serde_json::Map<String, serde_json::Value>;
