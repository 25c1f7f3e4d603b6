//! GraphChain keeps a pipeline, its steps and their rules as separate objects, linked by id.

mod export;
mod import;
mod objects;
mod script;

pub use export::export;
pub(crate) use import::import;

const MAPPING: &str = "FIELD_MAPPING";
const TRANSFORM: &str = "JS_TRANSFORM";
const RULE_SET: &str = "RULE_SET";
const USUAL_FUNCTION: &str = "xform";
