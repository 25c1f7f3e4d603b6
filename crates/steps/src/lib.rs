//! Every step, and their registry.

mod compute;
mod filter;
mod formula_setting;
mod inline;
mod map_fields;
mod rearrange;
mod select_fields;
mod write_http;

use pipewright_connect::http::{Http, Sandbox};
use pipewright_engine::{ConnectionKind, Registry, StepKind};

/// In the order of the palette.
pub fn registry() -> Registry {
    Registry {
        steps: vec![
            StepKind::of::<inline::Inline>(),
            StepKind::of::<map_fields::MapFields>(),
            StepKind::of::<select_fields::SelectFields>(),
            StepKind::of::<compute::Compute>(),
            StepKind::of::<filter::Filter>(),
            StepKind::of::<write_http::WriteHttp>(),
        ],
        connections: vec![ConnectionKind::of::<Http>(), ConnectionKind::of::<Sandbox>()],
    }
}
