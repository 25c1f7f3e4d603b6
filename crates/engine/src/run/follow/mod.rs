//! Follows one record through a preview, among as many other records as its steps need to treat it as a run would.

mod changes;
mod company;
mod follower;

use std::any::Any;
use std::num::NonZero;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use changes::{Change, FieldChange};
pub use company::Dependence;

use self::follower::Follower;
use super::{Failure, Limits, RunOptions, Surroundings};
use crate::{Cancel, Checked, Mode, Note, Reckoning, SecretStore};

#[derive(Clone, Debug, Deserialize, TS)]
pub struct FollowOptions {
    /// The id of a source step.
    pub source: String,
    #[ts(type = "number")]
    pub id: u64,
    /// Read every record that bears on this one, however many there are.
    pub in_full: bool,
    /// The record is one of a run, which knows no pinned sample.
    pub is_of_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Trail {
    /// The steps that the record reaches, each after those that it comes from.
    pub visits: Vec<Visit>,
    /// The steps that took part. The others have a problem, or do not run in a preview.
    pub previewed: Vec<String>,
    /// What ended the preview early.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Visit {
    pub step: String,
    /// In what forms the record came. A step above may have made several records of it.
    pub arrivals: Vec<Arrival>,
    /// Whether it came only as one of the records that the step looks others up in.
    pub is_looked_up: bool,
    pub departures: Vec<Departure>,
    /// How many departures there were, of which only the first are kept.
    pub departed: usize,
    pub reckonings: Vec<Reckoning>,
    pub notes: Vec<Note>,
    /// For each request among the notes, the record's place in it, from 1.
    pub places: Vec<usize>,
    pub dependence: Option<Dependence>,
    /// Whether a run may do otherwise here, as not all records that bear on this one were read.
    pub is_unsure: bool,
    /// Whether a record that fails here ends a run.
    pub stops_on_error: bool,
}

/// One of the departures of an earlier visit.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Arrival {
    pub step: String,
    pub port: String,
    pub departure: usize,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Departure {
    pub port: String,
    /// The arrival that it was made from. A source's has none.
    pub arrival: Option<usize>,
    pub fields: Vec<FieldChange>,
    /// For a record that failed or was rejected. Later steps find its fields under `original`.
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Refusal {
    pub error: String,
    pub reason: String,
    pub resolution: Option<String>,
}

impl Checked {
    pub fn follow(
        self,
        options: &FollowOptions,
        secrets: &dyn SecretStore,
        service: &Arc<dyn Any + Send + Sync>,
        cancel: &Cancel,
    ) -> Trail {
        let mut plan = self.sound.for_preview();
        let previewed = plan.nodes.iter().map(|node| node.id.clone()).collect();
        let Some(follower) = Follower::new(&mut plan, options) else { return Trail { previewed, ..Trail::default() } };
        let limits = Limits { threads: NonZero::<usize>::MIN, ..Limits::default() };
        let around = Surroundings {
            secrets,
            cancel,
            service,
            on_start: &|| Ok(()),
            on_troubles: &|_| {},
            on_progress: &|_| {},
            on_note: &|step, note| follower.note(step, note),
        };
        let run = RunOptions { dry_run: true, limits, ..RunOptions::default() };
        let failure = plan.execute(Mode::Preview, &run, around, Some(&follower)).failure;
        Trail { visits: follower.into_visits(), previewed, failure }
    }
}
