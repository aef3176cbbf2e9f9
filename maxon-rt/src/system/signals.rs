//! Signals that the program waits for. A handler writes each one's number into a pipe, which is read as any input is.

use std::ffi::c_int;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, IntoRawFd};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use super::descriptor::within_limit;
use super::input::SharedInput;
use crate::green::{Cancelled, Cx};
use crate::platform::fatal::{self, Exit};
use crate::platform::signals;
use crate::seams::reactor::set_nonblocking;

/// In the order of the library's `Signal`.
const NUMBERS: [c_int; 5] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGUSR1, libc::SIGUSR2];

static CAUGHT: SharedInput = SharedInput::new("the pipe of signals");
static WRITER: AtomicI32 = AtomicI32::new(-1);
static READER: LazyLock<PipeReader> = LazyLock::new(|| {
    let open = || {
        let (reader, writer) = within_limit(io::pipe)?;
        WRITER.store(writer.into_raw_fd(), Relaxed);
        // A handler must never wait. With 65,536 signals unread, one more is dropped.
        set_nonblocking(WRITER.load(Relaxed), true).map(|()| reader)
    };
    open().unwrap_or_else(|error| fatal::stop(Exit::Failure, format_args!("cannot catch signals: {error}")))
});

extern "C" fn note(number: c_int) {
    // SAFETY: the pointer and the length are those of one byte.
    signals::keeping_errno(|| _ = unsafe { libc::write(WRITER.load(Relaxed), [number as u8].as_ptr().cast(), 1) });
}

/// Takes the oldest signal among `wanted`, in which bit n stands for case n of `Signal`, and returns its case.
pub fn wait(cx: Cx, wanted: u64) -> Result<usize, Cancelled> {
    let reader = READER.as_fd();
    let cases = || (0..NUMBERS.len()).filter(|case| wanted >> case & 1 != 0);
    cases().for_each(|case| signals::handle(NUMBERS[case], note));
    cx.check_cancelled()?;
    CAUGHT.take(cx, reader, |buffer, _| {
        let caught = buffer.back();
        let case_of = |number: u8| cases().find(|&case| NUMBERS[case] == number.into());
        let index = caught.iter().position(|&number| case_of(number).is_some())?;
        case_of(caught.remove(index))
    })
}
