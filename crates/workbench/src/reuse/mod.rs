//! Lets one preview after another use what the first has read, so that typing asks no server and parses no file again.

mod pins;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use pipewright_engine::{Draft, Environment, Policy, Recording, Stash, Usage, secrets_of};
use pipewright_record::Fault;
use secrecy::ExposeSecret;
use serde::Serialize;
use ts_rs::TS;
use xxhash_rust::xxh3::xxh3_128;

use self::pins::Pins;
use crate::Workbench;

const MOST_BYTES: usize = 192 << 20;

/// What previews of one pipeline in one environment have read.
pub(crate) struct Reuse {
    owner: (Option<PathBuf>, Option<String>, Option<String>, Environment),
    /// A digest of each secret as it was when it could last have been used.
    secrets: HashMap<String, Option<u128>>,
    stash: Arc<Stash>,
    pins: Pins,
    /// Of the preview on screen.
    shown: Usage,
}

/// Where the preview on screen got its records and answers.
#[derive(Debug, Default, Serialize, TS)]
pub struct Origins {
    /// When the oldest answer of a database or an API came, in milliseconds since 1970.
    pub answered: Option<f64>,
    pub pinned: Vec<Pinned>,
    /// Why the pins cannot be used.
    pub trouble: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct Pinned {
    pub step: String,
    #[ts(type = "number")]
    pub records: u64,
    /// In milliseconds since 1970.
    pub since: f64,
    /// Whether the step's settings have changed since.
    pub is_outdated: bool,
}

impl Workbench {
    /// Has previews use pinned samples, and again what they have read before.
    pub fn with_reuse(self) -> Self {
        Workbench { reuse: Some(Mutex::default()), ..self }
    }

    /// The draft for a preview. Its plan can never write.
    pub(crate) fn reusing(&self, draft: &Draft) -> Draft {
        if draft.recording.is_some() || self.reuse.is_none() {
            return draft.clone();
        }
        let digest = |name: &str| Some(xxh3_128(self.secrets.get(name, draft.environment)?.expose_secret().as_bytes()));
        let secrets: Vec<_> = secrets_of(draft).into_keys().map(|name| (digest(&name), name)).collect();
        let recording = self.with_reused(draft, |reuse| {
            for (digest, name) in secrets {
                if reuse.secrets.insert(name, digest).is_some_and(|earlier| earlier != digest) {
                    reuse.stash = Stash::limited(MOST_BYTES);
                }
            }
            Recording::new(Policy::Reuse, reuse.stash.clone(), reuse.pins.stand_ins())
        });
        Draft { recording, ..draft.clone() }
    }

    /// The preview of a draft from [`Workbench::reusing`] goes on screen.
    pub(crate) fn note_shown(&self, draft: &Draft) {
        let usage = draft.recording.as_ref().map(|recording| recording.take_usage());
        self.with_reused(draft, |reuse| reuse.shown = usage.unwrap_or_default());
    }

    /// The next preview reads everything afresh. One that is under way keeps its answers to itself.
    pub fn forget_answers(&self) {
        if let Some(reuse) = &self.reuse {
            reuse.lock().iter_mut().for_each(|reuse| reuse.stash = Stash::limited(MOST_BYTES));
        }
    }

    pub fn origins(&self, draft: &Draft) -> Origins {
        let origins = |Reuse { pins, shown, .. }: &mut Reuse| Origins {
            answered: shown
                .answered
                .and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok())
                .map(|it| it.as_millis() as f64),
            pinned: pins.listed(&shown.sources),
            trouble: pins.trouble.clone(),
        };
        self.with_reused(draft, origins).unwrap_or_default()
    }

    /// Keeps the records that the preview on screen has from a source, for all later previews.
    pub fn pin(&self, draft: &Draft, step: &str) -> Result<(), Fault> {
        let pin = |Reuse { pins, shown, .. }: &mut Reuse| {
            let (excerpt, marks) = shown.excerpts.get(step).zip(shown.sources.get(step))?;
            Some(pins.add(step, excerpt.clone(), marks.settings))
        };
        self.with_reused(draft, pin).flatten().unwrap_or_else(|| {
            Err(Fault::new(format!("The preview has no whole sample of `{step}` to pin"))
                .resolution("Fix what keeps it from being read, or take a smaller sample."))
        })
    }

    /// Without a step, every pin goes, also those that cannot be read.
    pub fn unpin(&self, draft: &Draft, step: Option<&str>) -> Result<(), Fault> {
        self.with_reused(draft, |reuse| reuse.pins.remove(step)).unwrap_or(Ok(()))
    }

    pub(crate) fn pinned(&self, draft: &Draft) -> indexmap::IndexMap<String, Arc<pipewright_engine::Excerpt>> {
        self.with_reused(draft, |reuse| reuse.pins.stand_ins()).unwrap_or_default()
    }

    fn with_reused<T>(&self, draft: &Draft, work: impl FnOnce(&mut Reuse) -> T) -> Option<T> {
        let (mut reuse, owner) = (
            self.reuse.as_ref()?.lock(),
            (draft.folder.clone(), draft.name.clone(), draft.ticket.clone(), draft.environment),
        );
        reuse.take_if(|reuse| reuse.owner != owner);
        Some(work(reuse.get_or_insert_with(|| Reuse {
            owner,
            secrets: HashMap::new(),
            stash: Stash::limited(MOST_BYTES),
            pins: Pins::open(draft),
            shown: Usage::default(),
        })))
    }
}
