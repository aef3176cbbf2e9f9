//! A fiber's wait for one operation of the reactor.
//!
//! The fiber never leaves before the reactor is done with the operation, not even when it gives up. So a buffer or a
//! descriptor that the fiber keeps outlives the operation through any deadline, close or cancellation.

use std::io::{self, ErrorKind};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::timers::Alarm;
use crate::fibers::protocol::parker::Parked;
use crate::green::{Context, Cx, Wait, Worker};
use crate::platform::clock::NEVER;
use crate::platform::memory::prefetch;
use crate::seams::reactor::{Completion, Operation, Request, Token};
use crate::seams::scheduler::Place;

/// Any other result is a count, or a negated `errno`.
const PENDING: i64 = i64::MIN;
/// How many bytes of a waiting fiber's stack are fetched ahead, and how many of those lie below the frame that waits.
const FRAMES: usize = 2048;
const FRAMES_BELOW: usize = 256;

/// For whoever has polled the reactor. A token is the address of a fiber.
pub fn complete(completions: &mut Vec<Completion>, from: Option<&Worker>) {
    let mut rest = completions.drain(..);
    while let Some(Completion { token, result }) = rest.next() {
        // SAFETY: `once` made the token.
        let fiber = unsafe { Context::at(token as usize) };
        fiber.woken_later.store(rest.as_slice().first().map_or(0, |next| next.token as usize), Relaxed);
        fiber.io_result.store(result.map_or_else(|error| -i64::from(errno(&error)), |count| count as i64), Release);
        fiber.wake(from, Place::Back);
    }
}

/// With a thousand connections, a fiber's stack has left the cache by the time of its next request. So each fiber that
/// resumes fetches the frames of the one that completed after it, and the context of the one after that.
#[inline]
fn prefetch_successors(cx: Cx) {
    let later @ 1.. = cx.woken_later.load(Relaxed) else { return };
    // SAFETY: only the addresses of contexts are stored there.
    let next = unsafe { Context::at(later) };
    prefetch(ptr::without_provenance::<u8>(next.io_frame.load(Relaxed)).wrapping_sub(FRAMES_BELOW), FRAMES);
    prefetch(ptr::without_provenance::<Context>(next.woken_later.load(Relaxed)), size_of::<Context>());
}

fn errno(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(match error.kind() {
        ErrorKind::WouldBlock => libc::EAGAIN,
        ErrorKind::Interrupted => libc::EINTR,
        _ => libc::EIO,
    })
}

/// Performs an operation. `None` if it had to wait beyond `deadline`, which is asked again at each wake-up and may
/// say 0 to give up at once. `alarm` is what wakes the fiber for it.
///
/// # Safety
/// The descriptor and the memory that the operation points to stay valid, and otherwise unused, during the call.
/// That memory is not on the stack, which may be moved during a wait.
pub unsafe fn perform(
    cx: Cx,
    how: Parked,
    operation: &Operation,
    alarm: &Alarm,
    deadline: impl Fn() -> u64,
) -> Option<io::Result<usize>> {
    loop {
        // SAFETY: the caller's promise.
        match unsafe { once(cx, how, operation, alarm, &deadline) } {
            // Bytes that are ready win over a deadline, but not over a reason to give up at once.
            Err(error) if error.kind() == ErrorKind::WouldBlock && deadline() == 0 => return None,
            Err(error) if error.kind() == ErrorKind::Interrupted && has_passed(cx, deadline()) => return None,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            result => {
                cx.worker().counts.operations.add(1);
                return Some(result);
            }
        }
    }
}

pub fn has_passed(cx: Cx, deadline: u64) -> bool {
    deadline != NEVER && deadline <= cx.runtime().now()
}

/// # Safety
/// As for `perform`.
unsafe fn once(
    cx: Cx,
    how: Parked,
    operation: &Operation,
    alarm: &Alarm,
    deadline: &impl Fn() -> u64,
) -> io::Result<usize> {
    let driver = &cx.runtime().driver;
    let (reactor, token) = (driver.reactor(), cx.address() as Token);
    cx.io_result.store(PENDING, Relaxed);
    // SAFETY: the caller's promise, and this function returns only after a completion or a withdrawal.
    if let Some(result) = unsafe { reactor.start(operation, token) } {
        return result;
    }
    driver.operations.fetch_add(1, Relaxed);
    let mut cancelled = false;
    cx.io_frame.store((&raw const cancelled).addr(), Relaxed);
    let result = loop {
        let result = cx.io_result.load(Acquire);
        if result != PENDING {
            break result;
        }
        if cancelled || alarm.wake_by(cx, deadline()) {
            cx.park_as(how, Wait::Outside(awaited(operation)));
        } else if reactor.cancel(operation, token) {
            break -i64::from(libc::EINTR);
        } else {
            cancelled = true;
        }
    };
    driver.operations.fetch_sub(1, Relaxed);
    prefetch_successors(cx);
    usize::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result as i32))
}

fn awaited(operation: &Operation) -> &'static str {
    match operation.request {
        Request::Accept => "a client to connect",
        Request::Connect(..) => "a server to answer",
        Request::Receive(_) | Request::Read(_) | Request::Readable => "input",
        Request::Send(_) | Request::Write(_) | Request::Writable => "room for output",
    }
}
