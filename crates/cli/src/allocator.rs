//! The runner's allocator.

use std::ffi::{c_int, c_long};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, which the crate has no name for.
const PURGE_DELAY: c_int = 15;
const MILLISECONDS_BEFORE_PURGE: c_long = 10;

// SAFETY: this is its signature in `mimalloc.h`, and it checks the option's number.
#[allow(unsafe_code)]
unsafe extern "C" {
    safe fn mi_option_set_default(option: c_int, value: c_long);
}

/// Left alone, mimalloc keeps freed memory for a second, which adds a third to the peak of a run with large batches.
pub fn give_memory_back_soon() {
    mi_option_set_default(PURGE_DELAY, MILLISECONDS_BEFORE_PURGE);
}
