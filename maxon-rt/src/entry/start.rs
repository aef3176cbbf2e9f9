//! The start of a program.

use std::ffi::{c_char, c_int};

use crate::green::descriptors::Program;
use crate::green::runtime::{Backends, start_with};
use crate::seams::reactor;

/// As [`start_with`], with the built-in schedulers.
///
/// # Safety
/// As for [`start_with`].
pub unsafe fn start(
    argc: c_int,
    argv: *const *const c_char,
    program: &'static Program,
    system_heap: bool,
    reactors: &[reactor::Backend],
) -> ! {
    // SAFETY: the caller's promise.
    unsafe { start_with(argc, argv, program, system_heap, Backends { reactors, ..Backends::BUILT_IN }) }
}

/// `mx_main`, told whether every block must come from `malloc`. MAXON_HEAP=system asks for that too.
#[cfg(not(feature = "custom-start"))]
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_start(
    argc: c_int,
    argv: *const *const c_char,
    program: &'static Program,
    system_heap: bool,
) -> c_int {
    // SAFETY: the header's contract.
    unsafe { start_with(argc, argv, program, system_heap, Backends::BUILT_IN) }
}
