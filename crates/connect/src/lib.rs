//! Connections to other systems.

mod echo;
pub mod http;
mod secrets;

pub use secrets::{MASK, Secrets};
