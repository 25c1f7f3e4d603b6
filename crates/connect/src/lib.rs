//! Connections to other systems.

mod echo;
pub mod http;
mod mask;
mod secrets;

pub use mask::{MASK, Mask};
pub use secrets::Secrets;
