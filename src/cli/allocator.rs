//! The program's allocator.
//!
//! A link of many objects spends much of its time on page faults, which mimalloc saves by asking for
//! huge pages. But it also asks in a way that Linux never refuses, and a failed allocation is how we
//! learn that a buffer or an unpacked file will not fit. So large blocks come from the system.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGE: usize = 32 << 20;

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

fn is_large(size: usize) -> bool {
    size >= LARGE
}

/// Calls a method of the allocator to which blocks of a layout belong.
macro_rules! forward {
    ($layout:ident, $method:ident($($argument:expr),*)) => {
        match is_large($layout.size()) {
            true => System.$method($($argument),*),
            false => MiMalloc.$method($($argument),*),
        }
    };
}

// SAFETY: a block is freed with the layout that it was allocated with, and so goes back to the
// allocator that it came from.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { forward!(layout, alloc(layout)) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { forward!(layout, alloc_zeroed(layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { forward!(layout, dealloc(block, layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if is_large(layout.size()) == is_large(new_size) {
            // SAFETY: the caller's promises are passed on.
            return unsafe { forward!(layout, realloc(block, layout, new_size)) };
        }
        // SAFETY: the caller promises that the new size makes a valid layout. Both blocks hold the
        // bytes that are copied, and the old one is freed only once there is a new one.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
