//! Every step, and their registry.

mod inline;
mod map_fields;
mod rearrange;
mod select_fields;

use pipewright_engine::{Registry, StepKind};

/// In the order of the palette.
pub fn registry() -> Registry {
    Registry {
        steps: vec![
            StepKind::of::<inline::Inline>(),
            StepKind::of::<map_fields::MapFields>(),
            StepKind::of::<select_fields::SelectFields>(),
        ],
        connections: vec![],
    }
}
