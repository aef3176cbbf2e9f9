//! The functions that differ on a target without fibers. The header declares their twins.

use std::ffi::{c_char, c_int, c_void};

use crate::green::descriptors::{Callback, Program};
use crate::green::reports::panic::Panic;
use crate::green::{self, Cx};
use crate::platform::clock;

#[unsafe(no_mangle)]
unsafe extern "C" fn mx_start(
    argc: c_int,
    argv: *const *const c_char,
    program: &'static Program,
    system_heap: bool,
) -> c_int {
    // SAFETY: the header's contract.
    unsafe { green::start(argc, argv, program, system_heap) }
}

#[unsafe(no_mangle)]
extern "C" fn mx_enter_slow(_: Cx, _need: usize) -> bool {
    true
}

#[unsafe(no_mangle)]
extern "C" fn mx_grow(_: Cx, _need: usize, _thunk: Callback, _frame: *mut c_void) {
    Panic::at(None, b"stack overflow").exit()
}

#[unsafe(no_mangle)]
extern "C" fn mx_scavenge(_: Cx) -> i64 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn mx_is_cancelled(_: Cx) -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn mx_clock_nanos(_: Cx) -> i64 {
    clock::monotonic() as i64
}

#[unsafe(no_mangle)]
extern "C" fn mx_c_call(cx: Cx, run: Callback, frame: *mut c_void) {
    errno::set_errno(errno::Errno(0));
    run(cx, frame);
    cx.c_errno().set(errno::errno().0);
}
