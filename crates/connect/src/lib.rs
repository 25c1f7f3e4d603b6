//! Connections to other systems.

pub mod http;
mod secrets;

pub use secrets::{MASK, Secrets};
