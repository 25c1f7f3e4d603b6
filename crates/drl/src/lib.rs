//! Drools DRL over one record: the text as a [`Program`], and its expressions with Java's meaning.
//!
//! Which rule fires when is not decided here, but by the `rules` step.

mod coercion;
mod evaluate;
mod methods;
mod parse;
mod program;
mod regex;

pub use evaluate::Evaluator;
pub use parse::{MOST_LEVELS, parse};
pub use program::{Expr, Match, Program, Rematch, Rule, Statement, Symbols};
