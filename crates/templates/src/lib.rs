//! Templates for a URL, a header or a body. Each value is escaped for the place where its marker stands.

mod clock;
mod context;
mod escape;
mod parse;
mod sql;
mod template;

pub use context::Syntax;
pub use escape::{MASK, URL_COMPONENT};
pub use parse::Parser;
pub use sql::SqlDialect;
pub use template::{Filling, Frame, SecretValues, Template, required};
