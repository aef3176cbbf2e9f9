//! The completion reactor, on one io_uring that all workers share. It needs Linux 5.19.
//!
//! Operations gather in the submission queue and reach the kernel together: with the next wait, or when a worker
//! flushes.
//!
//! A listener is never given to the ring. The kernel tears a ring down some time after its process has gone, and until
//! then a pending accept would keep the port from the server's successor. So the ring waits for an epoll instance that
//! watches the listener without holding it, and the accept itself is a plain call.

use std::collections::hash_map::Entry;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use io_uring::types::Fd;
use io_uring::{IoUring, opcode, squeue};
use rustc_hash::FxHashMap;
use rustix::event::{PollFd, PollFlags, epoll};

use super::{Completion, Operation, Reactor, Request, Token};
use crate::platform::fatal::{self, Exit};
use crate::platform::sync::Lock;

const SUBMISSIONS: u32 = 256;
const COMPLETIONS: u32 = 4096;
/// The token of cancellations and notifications, whose completions concern nobody.
const IGNORED: Token = 0;
/// Set in the token of a wait for a listener, whose completion means "try again".
const ONLY_READY: Token = 1 << 63;
/// An offset that means the file's own position.
const AT_POSITION: u64 = u64::MAX;

struct Uring {
    ring: IoUring,
    submission_lock: Mutex<()>,
    completion_lock: Mutex<()>,
    unflushed: AtomicBool,
    /// The epoll instance of each listener that has been accepted on.
    watchers: Mutex<FxHashMap<RawFd, OwnedFd>>,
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
    let (submission_lock, completion_lock, unflushed, watchers) = Default::default();
    Ok(Box::new(Uring { ring, submission_lock, completion_lock, unflushed, watchers }))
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
            token: entry.user_data() & !ONLY_READY,
            result: match entry.result() {
                0.. if entry.user_data() & ONLY_READY != 0 => Err(ErrorKind::WouldBlock.into()),
                count @ 0.. => Ok(count as usize),
                code if -code == libc::ECANCELED => Err(ErrorKind::Interrupted.into()),
                code => Err(io::Error::from_raw_os_error(-code)),
            },
        }));
        count
    }
}

/// What the kernel knows an operation by.
fn user_data(operation: &Operation, token: Token) -> u64 {
    if let Request::Accept = operation.request { token | ONLY_READY } else { token }
}

impl Reactor for Uring {
    /// Older kernels fail an operation on a non-blocking descriptor instead of waiting for it.
    fn attach(&self, fd: RawFd) -> io::Result<()> {
        super::set_nonblocking(fd, false)
    }

    fn detach(&self, fd: RawFd) {
        self.watchers.locked().remove(&fd);
    }

    unsafe fn start(&self, operation: &Operation, token: Token) -> Option<io::Result<usize>> {
        let (fd, length) = (Fd(operation.fd), |bytes: usize| bytes.min(i32::MAX as usize) as u32);
        let entry = match operation.request {
            Request::Accept => {
                let watcher = match self.watcher(operation.fd) {
                    Ok(watcher) => watcher,
                    Err(error) => return Some(Err(error)),
                };
                // SAFETY: the request points to nothing.
                if let Some(result) = unsafe { operation.attempt() } {
                    return Some(result);
                }
                opcode::PollAdd::new(Fd(watcher), libc::POLLIN as u32).build()
            }
            Request::Connect(address, size) => opcode::Connect::new(fd, address, size).build(),
            Request::Receive(into) => opcode::Recv::new(fd, into.cast(), length(into.len())).build(),
            Request::Send(from) => opcode::Send::new(fd, from.cast(), length(from.len())).build(),
            Request::Read(into) => opcode::Read::new(fd, into.cast(), length(into.len())).offset(AT_POSITION).build(),
            Request::Write(from) => opcode::Write::new(fd, from.cast(), length(from.len())).offset(AT_POSITION).build(),
            Request::Readable => opcode::PollAdd::new(fd, libc::POLLIN as u32).build(),
            Request::Writable => opcode::PollAdd::new(fd, libc::POLLOUT as u32).build(),
        };
        // SAFETY: the caller's promise.
        unsafe { self.push(&entry.user_data(user_data(operation, token))) };
        None
    }

    fn cancel(&self, operation: &Operation, token: Token) -> bool {
        self.push_now(opcode::AsyncCancel::new(user_data(operation, token)).build());
        false
    }

    fn poll(&self, timeout: Option<Duration>, completions: &mut Vec<Completion>) {
        self.unflushed.swap(false, Ordering::AcqRel);
        check(self.ring.submit());
        if self.reap(completions) == 0 && timeout != Some(Duration::ZERO) {
            // A wait inside `io_uring_enter` would count as iowait, and make an idle machine look busy with its disks.
            // SAFETY: the ring is open.
            let ring = unsafe { BorrowedFd::borrow_raw(self.ring.as_raw_fd()) };
            let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
            check(rustix::event::poll(&mut [PollFd::new(&ring, PollFlags::IN)], timeout.as_ref()).map_err(Into::into));
            self.reap(completions);
        }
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
    /// A descriptor that is readable while the listener has clients waiting.
    fn watcher(&self, listener: RawFd) -> io::Result<RawFd> {
        match self.watchers.locked().entry(listener) {
            Entry::Occupied(known) => Ok(known.get().as_raw_fd()),
            Entry::Vacant(slot) => {
                let watcher = epoll::create(epoll::CreateFlags::CLOEXEC)?;
                // SAFETY: the descriptor of an operation is open.
                let watched = unsafe { BorrowedFd::borrow_raw(listener) };
                epoll::add(&watcher, watched, epoll::EventData::new_u64(0), epoll::EventFlags::IN)?;
                super::set_nonblocking(listener, true)?;
                Ok(slot.insert(watcher).as_raw_fd())
            }
        }
    }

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
        Err(error) if matches!(error.raw_os_error(), Some(libc::EINTR | libc::EBUSY | libc::EAGAIN)) => false,
        Err(error) => fatal::stop(Exit::Failure, format_args!("the io-uring reactor failed: {error}")),
    }
}
