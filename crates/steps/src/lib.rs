//! Every step, and their registry.
