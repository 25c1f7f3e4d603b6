//! Every step, and their registry.

mod compute;
mod filter;
mod formula_setting;
mod inline;
mod map_fields;
mod read_file;
mod rearrange;
mod rules;
mod script;
mod select_fields;
mod write_file;
mod write_http;

use pipewright_connect::http::{Http, Sandbox};
use pipewright_engine::{ConnectionKind, Registry, StepKind};

/// In the order of the palette.
pub fn registry() -> Registry {
    Registry {
        steps: vec![
            StepKind::of::<read_file::ReadFile>(),
            StepKind::of::<inline::Inline>(),
            StepKind::of::<map_fields::MapFields>(),
            StepKind::of::<select_fields::SelectFields>(),
            StepKind::of::<compute::Compute>(),
            StepKind::of::<filter::Filter>(),
            StepKind::of::<rules::Rules>(),
            StepKind::of::<script::Script>(),
            StepKind::of::<write_file::WriteFile>(),
            StepKind::of::<write_http::WriteHttp>(),
        ],
        connections: vec![ConnectionKind::of::<Http>(), ConnectionKind::of::<Sandbox>()],
    }
}
