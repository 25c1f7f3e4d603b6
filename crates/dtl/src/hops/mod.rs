//! `hops`: joins from a record into datasets that the host keeps.

mod join;
mod plan;

pub(crate) use join::{lookup, walk};
use pipewright_record::{Arena, Fault, Record, Setting, Value, excerpt};

use crate::expression::Expression;

/// A dataset, and where the rules name it.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub name: String,
    pub setting: Setting,
}

pub trait Datasets {
    /// The rows of a dataset. With a probe, those that cannot match may be left out.
    fn rows<'a>(&self, dataset: &str, probe: Option<Probe<'a, '_>>, arena: &'a Arena)
    -> Result<Vec<Record<'a>>, Fault>;
}

/// A join wants only rows in which this field is one of the values, or is a list that has one.
#[derive(Clone, Copy, Debug)]
pub struct Probe<'a, 'p> {
    pub field: &'p str,
    pub values: &'p [Value<'a>],
}

pub struct NoDatasets;

impl Datasets for NoDatasets {
    fn rows<'a>(&self, dataset: &str, _: Option<Probe<'a, '_>>, _: &'a Arena) -> Result<Vec<Record<'a>>, Fault> {
        Err(Fault::new(format!("there is no dataset `{}` here", excerpt(dataset))).error("Unknown dataset"))
    }
}

/// One argument of `hops`.
pub(crate) struct Hop {
    /// In the order of joining.
    stages: Vec<Stage>,
    result: Vec<Expression>,
    /// Whether the result is whole rows, of which each is given once.
    gives_rows: bool,
    recursion: Option<Recursion>,
}

/// One dataset, and the conditions that can be tested once it has a row.
struct Stage {
    dataset: String,
    alias: usize,
    subset: Option<Expression>,
    conditions: Vec<Condition>,
}

enum Condition {
    /// A field of the stage's own row has a value in common with what is known before it.
    Keyed {
        field: String,
        own: Expression,
        known: Expression,
    },
    Overlap(Expression, Expression),
    Test(Expression),
}

struct Recursion {
    most_levels: u64,
    keeps_root: bool,
}
