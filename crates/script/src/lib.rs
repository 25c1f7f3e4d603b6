//! JavaScript and Rhai over records.
