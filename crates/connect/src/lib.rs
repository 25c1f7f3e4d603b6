//! Connections to other systems.
