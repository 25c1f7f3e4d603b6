//! The runner's allocator.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_int, c_long};

use mimalloc::MiMalloc;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// `mi_option_purge_delay`, which the crate has no name for.
const PURGE_DELAY: c_int = 15;
const MILLISECONDS_BEFORE_PURGE: c_long = 50;

// SAFETY: these are their signatures in `mimalloc.h`. The first checks the option's number.
unsafe extern "C" {
    safe fn mi_option_set_default(option: c_int, value: c_long);
    safe fn mi_malloc(size: usize) -> *mut u8;
    fn mi_realloc(block: *mut u8, size: usize) -> *mut u8;
}

/// Left alone, mimalloc keeps freed memory for a second, which adds a third to the peak of a run with large batches.
pub fn give_memory_back_soon() {
    mi_option_set_default(PURGE_DELAY, MILLISECONDS_BEFORE_PURGE);
}

/// The crate asks for an alignment with every block, which takes mimalloc's slow way for most sizes. Every block is
/// aligned to a word anyway.
struct Allocator;

fn is_usual(layout: Layout) -> bool {
    layout.align() <= align_of::<usize>()
}

// SAFETY: each call goes to mimalloc, which frees and resizes a block alike however it was asked for.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        if is_usual(layout) { mi_malloc(layout.size()) } else { unsafe { MiMalloc.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { MiMalloc.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        unsafe { if is_usual(layout) { mi_realloc(block, size) } else { MiMalloc.realloc(block, layout, size) } }
    }
}
