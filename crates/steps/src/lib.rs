//! Every step, and their registry.

mod aggregate;
mod code_file;
mod compute;
mod dedupe;
mod deletion;
mod destination;
mod detect_changes;
mod dtl;
mod explode;
mod fill_down;
mod filter;
mod formula_setting;
mod grouping;
mod holding;
mod http_request;
mod inline;
mod join;
mod load_records;
mod log;
mod map_fields;
pub mod markers;
mod pivot;
mod read_file;
mod read_http;
mod read_sql;
mod rearrange;
mod request;
mod route;
mod rules;
mod script;
mod select_fields;
mod sort;
mod sql_lookup;
mod sql_setting;
mod template;
mod unpivot;
mod write_file;
mod write_http;
mod write_rdf;
mod write_sql;

use pipewright_connect::http::{Http, Sandbox};
use pipewright_engine::{ConnectionKind, Registry, StepKind};
use pipewright_sql::Sql;
pub use request::SqlDialect;
pub use write_http::results::{result_items, result_record, selected_results};

/// In the order of the palette.
pub fn registry() -> Registry {
    Registry {
        gate: None,
        steps: vec![
            StepKind::of::<read_file::ReadFile>(),
            StepKind::of::<read_sql::ReadSql>(),
            StepKind::of::<read_http::ReadHttp>(),
            StepKind::of::<inline::Inline>(),
            StepKind::of::<map_fields::MapFields>(),
            StepKind::of::<select_fields::SelectFields>(),
            StepKind::of::<compute::Compute>(),
            StepKind::of::<join::Join>(),
            StepKind::of::<sql_lookup::SqlLookup>(),
            StepKind::of::<aggregate::Aggregate>(),
            StepKind::of::<sort::Sort>(),
            StepKind::of::<explode::Explode>(),
            StepKind::of::<pivot::Pivot>(),
            StepKind::of::<unpivot::Unpivot>(),
            StepKind::of::<fill_down::FillDown>(),
            StepKind::of::<load_records::LoadRecords>(),
            StepKind::of::<http_request::HttpRequest>(),
            StepKind::of::<template::Template>(),
            StepKind::of::<filter::Filter>(),
            StepKind::of::<route::Route>(),
            StepKind::of::<dedupe::Dedupe>(),
            StepKind::of::<detect_changes::DetectChanges>(),
            StepKind::of::<rules::Rules>(),
            StepKind::of::<script::Script>(),
            StepKind::of::<dtl::Dtl>(),
            StepKind::of::<log::Log>(),
            StepKind::of::<write_file::WriteFile>(),
            StepKind::of::<write_http::WriteHttp>(),
            StepKind::of::<write_rdf::WriteRdf>(),
            StepKind::of::<write_sql::WriteSql>(),
        ],
        connections: vec![ConnectionKind::of::<Http>(), ConnectionKind::of::<Sql>(), ConnectionKind::of::<Sandbox>()],
    }
}
