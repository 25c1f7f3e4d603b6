//! What a shell can ask for.
