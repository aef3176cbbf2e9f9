//! Printing. Once there are other green threads, a print that might have to wait for its reader is left to a helper
//! thread.

use std::os::fd::RawFd;

use crate::green::Cx;
#[cfg(unix)]
use crate::green::helpers;
use crate::platform::output;

#[cfg(not(unix))]
pub fn print(_: Cx, fd: RawFd, bytes: &[u8]) {
    output::print(fd, bytes);
}

#[cfg(unix)]
#[inline]
pub fn print(cx: Cx, fd: RawFd, bytes: &[u8]) {
    // Without preemption, the order in which green threads run must not depend on the reader.
    if !(cx.runtime().is_parallel() && cx.runtime().settings.preempt) {
        output::print(fd, bytes);
    } else if !output::try_print(fd, bytes) {
        let copy = bytes.to_vec();
        helpers::block(cx, "a reader of its output", move || output::print(fd, &copy));
    }
    cx.offer_race();
}
