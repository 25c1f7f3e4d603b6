//! Which connections an open pipeline may use. What the user types is theirs; what came from elsewhere needs a yes.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use pipewright_engine::{Draft, Gate, Registry};
use serde::{Deserialize, Serialize};

use super::reach::{Grant, Reach, grants_in, reaches, reaches_anywhere};
use super::{Desk, ticket_of};
use crate::files::fingerprint;
use crate::{FileError, PipelineFile};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Allowed {
    /// All that may be used while something awaits a yes. An edit cannot be told from that something, as a changed
    /// parameter may fill in another's host. With `None`, whatever is new in the pipeline was typed here.
    only: Option<BTreeSet<Grant>>,
    /// What came from elsewhere and never got a yes. It may have been deleted, but an undo can bring it back.
    unseen: BTreeSet<Grant>,
}

impl Default for Allowed {
    fn default() -> Self {
        Allowed { only: Some(BTreeSet::new()), unseen: BTreeSet::new() }
    }
}

impl Allowed {
    pub const EVERYTHING: Allowed = Allowed { only: None, unseen: BTreeSet::new() };

    pub fn covers(&self, reach: &Reach) -> bool {
        reach.grants().iter().all(|grant| self.has(grant))
    }

    fn has(&self, grant: &Grant) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(grant)) && !self.unseen.contains(grant)
    }

    pub fn add(&mut self, grants: &BTreeSet<Grant>) {
        self.only.iter_mut().for_each(|only| only.extend(grants.iter().cloned()));
        self.unseen = &self.unseen - grants;
    }

    /// Allows no more than before, and of that only `kept`, now that `foreign` has come in.
    pub fn narrow(&mut self, mut kept: BTreeSet<Grant>, foreign: &BTreeSet<Grant>) {
        kept.retain(|grant| self.has(grant));
        self.unseen.extend(foreign - &kept);
        self.only = Some(kept);
    }

    /// For a version that replaces another as an edit, which an undo can take back.
    pub fn follow(&mut self, earlier: Allowed, agreed: BTreeSet<Grant>) {
        self.unseen.extend(&earlier.unseen - &agreed);
        if earlier.only.is_some() {
            self.only = Some(agreed);
        }
    }
}

impl Gate for Desk {
    fn barred(&self, registry: &Registry, draft: &Draft) -> Vec<String> {
        let allowed = self.paper(ticket_of(draft)).allowed;
        if allowed == Allowed::EVERYTHING {
            return Vec::new();
        }
        let barred = reaches(registry, draft).into_iter().filter(|reach| !allowed.covers(reach));
        barred.map(|reach| reach.connection).collect()
    }
}

impl Desk {
    /// What there is to see before agreeing, over all environments.
    pub fn reaches(&self, draft: &Draft) -> Vec<Reach> {
        let allowed = self.paper(ticket_of(draft)).allowed;
        let mut merged: Vec<Reach> = Vec::new();
        for reach in reaches_anywhere(&self.registry, draft) {
            let reach = Reach { is_allowed: allowed.covers(&reach), ..reach };
            let is_like =
                |known: &&mut Reach| Reach { environments: reach.environments.clone(), ..(*known).clone() } == reach;
            match merged.iter_mut().find(is_like) {
                Some(known) => known.environments.extend(reach.environments),
                None => merged.push(reach),
            }
        }
        merged
    }

    /// Allows the pipeline its connections. An error says only that this could not be remembered.
    pub fn agree(&self, draft: &Draft) -> Result<(), FileError> {
        if draft.ticket.is_none() {
            return Err(FileError::NoFile);
        }
        let grants = self.grants_of(draft);
        self.amend(ticket_of(draft), |paper| {
            paper.allowed.only = None;
            paper.allowed.add(&grants);
        });
        let Some((path, _)) = self.paper(ticket_of(draft)).file else { return Ok(()) };
        let failed = |cause| FileError::Write { path: self.drawer.path(&record_of(&path)), cause };
        self.remember(&path, grants).map_err(failed)
    }

    pub(super) fn allowed_in(&self, file: &PipelineFile) -> Allowed {
        let agreed = self.agreed_for(&file.path);
        let unseen = &self.grants_of(&draft_of(file)) - &agreed;
        Allowed { only: (!unseen.is_empty()).then_some(agreed), unseen }
    }

    pub(super) fn agreed_for(&self, path: &Path) -> BTreeSet<Grant> {
        self.drawer.read(&record_of(path)).unwrap_or_default()
    }

    pub(super) fn remember_saved(&self, file: &PipelineFile, allowed: Allowed) {
        let mut grants = self.grants_of(&draft_of(file));
        grants.retain(|grant| allowed.has(grant));
        // The file is saved. At worst, the user is asked again.
        let _ = self.remember(&file.path, grants);
    }

    pub(super) fn grants_of(&self, draft: &Draft) -> BTreeSet<Grant> {
        grants_in(&reaches_anywhere(&self.registry, draft))
    }

    fn remember(&self, path: &Path, grants: BTreeSet<Grant>) -> io::Result<()> {
        let known = self.agreed_for(path);
        if grants.is_subset(&known) { Ok(()) } else { self.drawer.write(&record_of(path), &(&known | &grants)) }
    }
}

/// Each pipeline has a record of its own, so that two windows do not write over each other's.
fn record_of(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    format!("agreed/{}.json", fingerprint(&*real.to_string_lossy()))
}

fn draft_of(file: &PipelineFile) -> Draft {
    Draft { text: file.text.clone(), folder: Some(file.folder.clone()), ..Draft::default() }
}
