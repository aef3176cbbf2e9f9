//! Calls into the C functions that a program declares. `run(cx, frame)` makes the call itself.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::NonNull;

use crate::green::Cx;
#[cfg(unix)]
use crate::system::foreign::{self, Runner};
use crate::values::{Array, Owned, Str};

/// Runs it on a large stack with a guard.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_c_call(cx: Cx, run: Runner, frame: *mut c_void) {
    foreign::call(cx, run, frame);
}

/// The same on a helper thread, with a copy of the frame that is then stored back. Waits.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_c_call_blocking(cx: Cx, run: Runner, frame: NonNull<c_void>, size: usize) {
    foreign::call_blocking(cx, run, frame.cast(), size);
}

/// The `errno` that this coroutine's latest call left.
#[unsafe(no_mangle)]
extern "C" fn mx_c_errno(cx: Cx) -> i64 {
    cx.c_errno().get().into()
}

/// A copy with a NUL at its end.
#[unsafe(no_mangle)]
extern "C" fn mx_c_text(cx: Cx, text: &Str) -> Owned<Str> {
    let copy = Str::with_capacity(cx.heap(), text.bytes().len() + 1);
    copy.append(cx.heap(), text.bytes());
    copy.append(cx.heap(), b"\0");
    copy
}

/// Stores a copy that C has written back in its array, as far as both still reach.
#[unsafe(no_mangle)]
extern "C" fn mx_c_store(_: Cx, bytes: &Array<u8>, copy: &Str) {
    let count = bytes.elements().len().min(copy.bytes().len());
    // SAFETY: both have so many bytes, and they are two objects.
    unsafe { bytes.data.get().as_ptr().copy_from_nonoverlapping(copy.bytes().as_ptr(), count) };
}

/// A copy of `text`, which may be NULL, for `mx_c_string` to take over. It may be called on any thread.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_c_keep(_: Cx, text: Option<NonNull<c_char>>) -> *const c_char {
    // SAFETY: the header's contract.
    text.map_or_else(CString::default, |text| unsafe { CStr::from_ptr(text.as_ptr()) }.into()).into_raw()
}

/// A copy of `text`, which is empty if that is NULL. If it `was_kept` by `mx_c_keep`, it is freed.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_c_string(cx: Cx, text: Option<NonNull<c_char>>, was_kept: bool) -> Owned<Str> {
    // SAFETY: the header's contract.
    unsafe {
        let copy = Str::create(cx.heap(), text.map_or(c"", |text| CStr::from_ptr(text.as_ptr())).to_bytes());
        drop(text.filter(|_| was_kept).map(|text| CString::from_raw(text.as_ptr())));
        copy
    }
}
