//! The completion reactor, on one io_uring that all workers share. It needs Linux 5.19.
//!
//! Operations gather in the submission queue and reach the kernel together: with the next wait, or when a worker
//! flushes. The timeout of a wait goes with that same system call.

use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use io_uring::types::{Fd, SubmitArgs, Timespec};
use io_uring::{IoUring, opcode, squeue};

use super::{Completion, Operation, Reactor, Request, Token};
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;

const SUBMISSIONS: u32 = 256;
const COMPLETIONS: u32 = 4096;
/// The token of cancellations and notifications, whose completions concern nobody.
const IGNORED: Token = 0;
/// An offset that means the file's own position.
const AT_POSITION: u64 = u64::MAX;

struct Uring {
    ring: IoUring,
    submission_lock: Mutex<()>,
    completion_lock: Mutex<()>,
    unflushed: AtomicBool,
}

pub fn open() -> io::Result<Box<dyn Reactor>> {
    // Cooperation spares each completion an interrupt of the thread that submitted it.
    let ring = IoUring::builder().setup_cqsize(COMPLETIONS).setup_coop_taskrun().build(SUBMISSIONS);
    let ring = ring.map_err(|error| match error.kind() {
        ErrorKind::InvalidInput => io::Error::new(ErrorKind::Unsupported, "the kernel is older than Linux 5.19"),
        _ => error,
    })?;
    // A filter may allow a ring to be made and still refuse its use.
    ring.submit()?;
    let (submission_lock, completion_lock, unflushed) = Default::default();
    Ok(Box::new(Uring { ring, submission_lock, completion_lock, unflushed }))
}

impl Uring {
    /// # Safety
    /// What the entry points to is valid until it completes.
    unsafe fn push(&self, entry: &squeue::Entry) {
        let _guard = self.submission_lock.locked();
        // SAFETY: the lock makes this the only view of the queue, and the caller vouches for the entry.
        while unsafe { self.ring.submission_shared().push(entry) }.is_err() {
            check(self.ring.submit());
        }
        self.unflushed.store(true, Ordering::Release);
    }

    fn push_now(&self, entry: squeue::Entry) {
        // SAFETY: only entries that point to nothing come here.
        unsafe { self.push(&entry.user_data(IGNORED)) };
        self.flush();
    }

    fn reap(&self, completions: &mut Vec<Completion>) -> usize {
        let _guard = self.completion_lock.locked();
        // SAFETY: the lock makes this the only view of the queue.
        let entries = unsafe { self.ring.completion_shared() };
        let count = entries.len();
        completions.extend(entries.filter(|entry| entry.user_data() != IGNORED).map(|entry| Completion {
            token: entry.user_data(),
            result: usize::try_from(entry.result()).map_err(|_| match -entry.result() {
                libc::ECANCELED => ErrorKind::Interrupted.into(),
                code => io::Error::from_raw_os_error(code),
            }),
        }));
        count
    }
}

impl Reactor for Uring {
    /// Older kernels fail an operation on a non-blocking descriptor instead of waiting for it.
    fn attach(&self, fd: RawFd) -> io::Result<()> {
        super::set_nonblocking(fd, false)
    }

    fn detach(&self, _: RawFd) {}

    unsafe fn start(&self, operation: &Operation, token: Token) -> Option<io::Result<usize>> {
        let (fd, length) = (Fd(operation.fd), |bytes: usize| bytes.min(i32::MAX as usize) as u32);
        let entry = match operation.request {
            Request::Accept => {
                opcode::Accept::new(fd, std::ptr::null_mut(), std::ptr::null_mut()).flags(libc::SOCK_CLOEXEC).build()
            }
            Request::Connect(address, size) => opcode::Connect::new(fd, address, size).build(),
            Request::Receive(into) => opcode::Recv::new(fd, into.cast(), length(into.len())).build(),
            Request::Send(from) => opcode::Send::new(fd, from.cast(), length(from.len())).build(),
            Request::Read(into) => opcode::Read::new(fd, into.cast(), length(into.len())).offset(AT_POSITION).build(),
            Request::Write(from) => opcode::Write::new(fd, from.cast(), length(from.len())).offset(AT_POSITION).build(),
            Request::Readable => opcode::PollAdd::new(fd, libc::POLLIN as u32).build(),
        };
        // SAFETY: the caller's promise.
        unsafe { self.push(&entry.user_data(token)) };
        None
    }

    fn cancel(&self, _: &Operation, token: Token) -> bool {
        self.push_now(opcode::AsyncCancel::new(token).build());
        false
    }

    fn poll(&self, timeout: Option<Duration>, completions: &mut Vec<Completion>) {
        let wanted = usize::from(self.reap(completions) == 0 && timeout != Some(Duration::ZERO));
        self.unflushed.swap(false, Ordering::AcqRel);
        check(match timeout.filter(|_| wanted > 0).map(Timespec::from) {
            Some(timeout) => self.ring.submitter().submit_with_args(wanted, &SubmitArgs::new().timespec(&timeout)),
            None => self.ring.submit_and_wait(wanted),
        });
        self.reap(completions);
    }

    fn notify(&self) {
        self.push_now(opcode::Nop::new().build());
    }

    fn flush(&self) {
        if self.unflushed.load(Ordering::Acquire) && self.unflushed.swap(false, Ordering::AcqRel) {
            // The kernel stops at an entry that it refuses, and leaves the rest queued.
            while check(self.ring.submit()) && self.has_queued() {}
        }
    }

    fn handles_files(&self) -> bool {
        true
    }
}

impl Uring {
    fn has_queued(&self) -> bool {
        let _guard = self.submission_lock.locked();
        // SAFETY: the lock makes this the only view of the queue.
        !unsafe { self.ring.submission_shared() }.is_empty()
    }
}

/// Whether the call went through. Ends the program unless a failure is one that passes.
fn check(entered: io::Result<usize>) -> bool {
    match entered {
        Ok(_) => true,
        Err(error) if matches!(error.raw_os_error(), Some(libc::ETIME | libc::EINTR | libc::EBUSY | libc::EAGAIN)) => {
            false
        }
        Err(error) => fatal::stop(Exit::Failure, format_args!("the io-uring reactor failed: {error}")),
    }
}
