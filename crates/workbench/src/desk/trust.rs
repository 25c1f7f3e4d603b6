//! Which connections an open pipeline may use. What the user types is theirs; what came from elsewhere needs a yes.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use pipewright_engine::{Draft, Gate, Registry};
use serde::{Deserialize, Serialize};

use super::reach::{Grant, Reach, reaches, reaches_anywhere};
use super::{Desk, fingerprint, ticket_of};
use crate::{FileError, PipelineFile};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Allowed {
    /// Nothing in the pipeline awaits a yes, so whatever is new in it was typed here.
    Everything,
    /// Something does, and an edit cannot be told from it: a changed parameter may fill in another's host.
    Only(BTreeSet<Grant>),
}

impl Default for Allowed {
    fn default() -> Self {
        Allowed::Only(BTreeSet::new())
    }
}

impl Allowed {
    pub fn covers(&self, reach: &Reach) -> bool {
        match self {
            Allowed::Everything => true,
            Allowed::Only(grants) => reach.grants().iter().all(|grant| grants.contains(grant)),
        }
    }
}

impl Gate for Desk {
    fn barred(&self, registry: &Registry, draft: &Draft) -> Vec<String> {
        let allowed = self.paper(ticket_of(draft)).allowed;
        if allowed == Allowed::Everything {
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
        self.amend(ticket_of(draft), |paper| paper.allowed = Allowed::Everything);
        let Some((path, _)) = self.paper(ticket_of(draft)).file else { return Ok(()) };
        let failed = |cause| FileError::Write { path: self.drawer.path(&record_of(&path)), cause };
        self.remember(&path, self.grants_of(draft)).map_err(failed)
    }

    pub(super) fn allowed_in(&self, file: &PipelineFile) -> Allowed {
        let agreed = self.agreed_for(&file.path);
        if self.grants_of(&draft_of(file)).is_subset(&agreed) { Allowed::Everything } else { Allowed::Only(agreed) }
    }

    pub(super) fn agreed_for(&self, path: &Path) -> BTreeSet<Grant> {
        self.drawer.read(&record_of(path)).unwrap_or_default()
    }

    pub(super) fn remember_saved(&self, file: &PipelineFile, allowed: Allowed) {
        let mut grants = self.grants_of(&draft_of(file));
        if let Allowed::Only(allowed) = allowed {
            grants.retain(|grant| allowed.contains(grant));
        }
        // The file is saved. At worst, the user is asked again.
        let _ = self.remember(&file.path, grants);
    }

    pub(super) fn grants_of(&self, draft: &Draft) -> BTreeSet<Grant> {
        reaches_anywhere(&self.registry, draft).iter().flat_map(Reach::grants).collect()
    }

    fn remember(&self, path: &Path, grants: BTreeSet<Grant>) -> io::Result<()> {
        let known = self.agreed_for(path);
        if grants.is_subset(&known) { Ok(()) } else { self.drawer.write(&record_of(path), &(&known | &grants)) }
    }
}

/// Each pipeline has a record of its own, so that two windows do not write over each other's.
fn record_of(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    format!("agreed/{}.json", fingerprint(&real.to_string_lossy()))
}

fn draft_of(file: &PipelineFile) -> Draft {
    Draft { text: file.text.clone(), folder: Some(file.folder.clone()), ..Draft::default() }
}
