//! One record's way through a pipeline.

use pipewright_engine::{Cancel, Draft, FollowOptions, Trail};

use crate::Workbench;

impl Workbench {
    /// As a preview, it writes nothing.
    pub fn follow(&self, draft: &Draft, options: &FollowOptions, cancel: &Cancel) -> Trail {
        let service = &self.read_only_state(draft);
        let is_afresh = options.in_full || (options.is_of_run && !self.origins(draft).pinned.is_empty());
        let draft = &if is_afresh { draft.clone() } else { self.reusing(draft) };
        pipewright_engine::check(&self.registry, draft).follow(options, &*self.secrets, service, cancel)
    }
}
