//! How the runtime's own Rust code fails: a bug in it, or a lack of memory.
//!
//! Rust's standard library would print a backtrace for either, and the code that reads debug information for that is a
//! quarter of a small program. With the two replacements here it is never run, so the compiler leaves it out.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

use super::fatal;

/// Has a panic of the runtime say only where and why. The process then aborts, and a debugger has the rest.
pub fn report_panics_briefly() {
    std::panic::set_hook(Box::new(|panic| _ = writeln!(std::io::stderr(), "fatal: a bug in Maxon's runtime: {panic}")));
}

/// The system's allocator, except that a lack of memory ends the program as it does for the program's own values.
pub struct Allocator;

#[inline]
fn granted(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() { fatal::out_of_memory(size) } else { block }
}

// SAFETY: each method passes its contract on to `System`.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
