//! The pipeline document, its check, and its run.
