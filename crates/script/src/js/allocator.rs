//! The memory of one JavaScript runtime.
//!
//! QuickJS asks whether to stop only every 10,000 calls, which is minutes if each builds a long text. So large
//! allocations ask too.

use std::ptr;
use std::sync::Arc;

use rquickjs::allocator::{Allocator, RustAllocator};

use crate::watch::Watch;

/// Filling this much takes long enough that a look at the clock costs nothing.
const LARGE_BYTES: usize = 16 << 10;

pub(super) struct Budget {
    left: usize,
    watch: Arc<Watch>,
}

impl Budget {
    pub fn new(bytes: usize, watch: Arc<Watch>) -> Self {
        Budget { left: bytes, watch }
    }

    /// Replaces a block of `old` bytes by one of `wanted` bytes, unless the script may not have it.
    #[allow(unsafe_code)]
    fn grant(&mut self, old: usize, wanted: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if wanted > self.left + old {
            self.watch.note_exhaustion();
            return ptr::null_mut();
        }
        if wanted >= LARGE_BYTES && wanted > old && self.watch.must_stop() {
            return ptr::null_mut();
        }
        let block = allocate();
        if !block.is_null() {
            // SAFETY: every caller's `allocate` gets the block from `RustAllocator`.
            self.left = (self.left + old).saturating_sub(unsafe { RustAllocator::usable_size(block) });
        }
        block
    }
}

// SAFETY: every block is made, measured and freed by `RustAllocator`, and null is a lawful answer to any request.
#[allow(unsafe_code)]
unsafe impl Allocator for Budget {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.grant(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.grant(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller gives a live block of this allocator.
        unsafe {
            self.left += Self::usable_size(block);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        // SAFETY: the caller gives a live block of this allocator.
        unsafe { self.grant(Self::usable_size(block), size, || RustAllocator.realloc(block, size)) }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller gives a live block of this allocator.
        unsafe { RustAllocator::usable_size(block) }
    }
}
