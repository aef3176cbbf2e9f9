//! Input that belongs to the whole process, so that any green thread may wait for it: standard input, and the pipe
//! into which caught signals are written.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::buffer::Buffer;
use super::descriptor::{await_ready, is_ready};
use crate::green::{Cancelled, Cx};
use crate::platform::clock::NEVER;
use crate::platform::fatal::{self, Exit};
use crate::platform::output;
use crate::platform::sync::Lock;
use crate::seams::reactor::{Operation, Request};
use crate::seams::scheduler::Place;
use crate::values::Str;

const READ_SIZE: usize = 64 << 10;

/// What has been read from one descriptor. Nothing is read until it has arrived, so a wait can end without a loss.
pub struct SharedInput {
    /// Completes "cannot read" in a report.
    name: &'static str,
    buffer: Mutex<Buffer>,
    /// Counts the reads. One fiber's read may bring what another waits for, and the descriptor would not tell it.
    reads: AtomicU64,
    waiters: Mutex<Vec<Cx>>,
}

impl SharedInput {
    pub const fn new(name: &'static str) -> SharedInput {
        SharedInput {
            name,
            buffer: Mutex::new(Buffer::new()),
            reads: AtomicU64::new(0),
            waiters: Mutex::new(Vec::new()),
        }
    }

    /// Reads until `pick` takes something from the buffer. It is told whether the input has ended.
    pub fn take<T>(
        &self,
        cx: Cx,
        fd: BorrowedFd<'_>,
        mut pick: impl FnMut(&mut Buffer, bool) -> Option<T>,
    ) -> Result<T, Cancelled> {
        let mut has_ended = false;
        loop {
            let mut buffer = self.buffer.locked();
            if let Some(picked) = pick(&mut buffer, has_ended) {
                return Ok(picked);
            }
            if is_ready(fd, Request::Readable) {
                has_ended = self.read(cx, fd, &mut buffer);
                continue;
            }
            let reads = self.reads.load(Relaxed);
            self.waiters.locked().push(cx);
            drop(buffer);
            // A prompt has to show before its answer is waited for.
            drop(output::flush());
            let deadline = || if self.reads.load(Relaxed) == reads { NEVER } else { 0 };
            await_ready(cx, fd, Request::Readable, deadline).unwrap_or_else(|error| self.fail(&error));
            self.waiters.locked().retain(|waiter| !std::ptr::eq(*waiter, cx));
            cx.check_cancelled()?;
        }
    }

    /// Returns whether the input has ended.
    fn read(&self, cx: Cx, fd: BorrowedFd<'_>, buffer: &mut Buffer) -> bool {
        let operation = Operation { fd: fd.as_raw_fd(), request: Request::Read(buffer.room(READ_SIZE)) };
        // SAFETY: the room is the buffer's, which is locked.
        let count = match unsafe { operation.attempt() } {
            None => return false,
            Some(Ok(count)) => count,
            // `nohup` leaves a standard input that is open only for writing.
            Some(Err(error))
                if error.raw_os_error() == Some(libc::EBADF) || error.kind() == ErrorKind::NotConnected =>
            {
                0
            }
            Some(Err(error)) => self.fail(&error),
        };
        // SAFETY: the system has written that many bytes.
        unsafe { buffer.add_filled(count) };
        self.reads.fetch_add(1, Relaxed);
        self.waiters.locked().drain(..).for_each(|waiter| waiter.wake(Some(cx.worker()), Place::Back));
        count == 0
    }

    /// The library could only call it the end of the input, and the program would go on with a part for the whole.
    fn fail(&self, error: &io::Error) -> ! {
        fatal::stop(Exit::Failure, format_args!("cannot read {}: {error}", self.name))
    }
}

/// Appends the next line of standard input. False at the end, or if the coroutine is cancelled.
pub fn read_line(cx: Cx, into: &Str) -> bool {
    static INPUT: SharedInput = SharedInput::new("standard input");
    static IS_AT_START: AtomicBool = AtomicBool::new(true);
    let next_line = |buffer: &mut Buffer, has_ended| {
        if IS_AT_START.load(Relaxed) && (has_ended || buffer.line_length().is_some()) {
            IS_AT_START.store(false, Relaxed);
            buffer.skip_byte_order_mark();
        }
        let line = buffer.take_line(has_ended).map(|line| into.append(cx.heap(), line));
        (line.is_some() || has_ended).then_some(line.is_some())
    };
    INPUT.take(cx, rustix::stdio::stdin().as_fd(), next_line).unwrap_or(false)
}
