//! Reactors: how an I/O operation that has to wait completes.
//!
//! The interface is one of completion, and a readiness reactor fits it by completing an operation with
//! [`WouldBlock`](io::ErrorKind::WouldBlock), which makes the runtime start it again. Deadlines, cancellation and the
//! lifetime of buffers are the runtime's business. `tests/reactors.rs` holds the contract as tests.

#[cfg(feature = "polling")]
mod polling;
#[cfg(all(feature = "io-uring", target_os = "linux"))]
mod uring;

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, RawFd};
use std::time::Duration;

use errno::errno;
use rustix::io::Errno;
use rustix::net::{self, RecvFlags, SendFlags};

/// The reactors of this build, in the order in which `auto` tries them.
pub const BUILT_IN: &[Backend] = &[
    #[cfg(all(feature = "io-uring", target_os = "linux"))]
    Backend { name: "io-uring", open: uring::open },
    #[cfg(feature = "polling")]
    Backend { name: "polling", open: polling::open },
];

/// A reactor that `MAXON_REACTOR` can name.
#[derive(Clone, Copy)]
pub struct Backend {
    /// The value that chooses it.
    pub name: &'static str,
    /// Fails if the system refuses it.
    pub open: fn() -> io::Result<Box<dyn Reactor>>,
}

/// Any thread may call any method, but only one at a time calls [`poll`](Reactor::poll). A descriptor has at most
/// one operation outstanding in each [`Direction`], and is detached only when it has none.
pub trait Reactor: Send + Sync {
    /// Prepares a socket or a pipe for operations, and puts it in the blocking mode that the reactor needs.
    fn attach(&self, fd: RawFd) -> io::Result<()>;

    /// Forgets a descriptor, which is about to be closed.
    fn detach(&self, fd: RawFd);

    /// Returns the result if it is there at once. If not, `poll` will give exactly one completion for `token`.
    ///
    /// # Safety
    /// The descriptor and the memory that the operation points to stay valid, and otherwise unused, until it has
    /// completed or has been withdrawn. The `Operation` itself does not: copy it to keep it.
    unsafe fn start(&self, operation: &Operation, token: Token) -> Option<io::Result<usize>>;

    /// Ends an operation early. True if it has been withdrawn and will not complete. Otherwise its completion comes
    /// soon: [`Interrupted`](io::ErrorKind::Interrupted), or what it would have been, so that no bytes are lost.
    fn cancel(&self, operation: &Operation, token: Token) -> bool;

    /// Flushes, waits up to `timeout` for a completion or a [`notify`](Reactor::notify), and appends the completions.
    /// It may return early.
    fn poll(&self, timeout: Option<Duration>, completions: &mut Vec<Completion>);

    /// Ends the current `poll`, or else the next.
    fn notify(&self);

    /// Hands operations that have been batched to the system.
    fn flush(&self) {}

    /// Whether it can read and write regular files, which are never attached. If not, helper threads do.
    fn handles_files(&self) -> bool {
        false
    }
}

/// Names an outstanding operation. It is never below 8.
pub type Token = u64;

/// The end of an operation.
pub struct Completion {
    /// As given to [`Reactor::start`].
    pub token: Token,
    /// A count of bytes, the accepted descriptor, or 0.
    pub result: io::Result<usize>,
}

/// One system call on one descriptor.
#[derive(Clone, Copy)]
pub struct Operation {
    /// What it acts on.
    pub fd: RawFd,
    /// What it does.
    pub request: Request,
}

/// What an [`Operation`] does.
#[derive(Clone, Copy)]
pub enum Request {
    /// Gives a new descriptor, which is closed on `exec`.
    Accept,
    /// Connects to the address of this length.
    Connect(*const libc::sockaddr, libc::socklen_t),
    /// From a socket.
    Receive(*mut [u8]),
    /// To a socket.
    Send(*const [u8]),
    /// From a pipe, or from a file at its position.
    Read(*mut [u8]),
    /// To a pipe, or to a file at its position.
    Write(*const [u8]),
    /// Only waits until the descriptor is readable.
    Readable,
    /// Only waits until the descriptor is writable.
    Writable,
}

/// Which readiness an operation needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// Accepting, receiving and reading.
    In,
    /// Connecting, sending and writing.
    Out,
}

impl Operation {
    /// Which readiness it needs.
    pub fn direction(&self) -> Direction {
        match self.request {
            Request::Accept | Request::Receive(_) | Request::Read(_) | Request::Readable => Direction::In,
            Request::Connect(..) | Request::Send(_) | Request::Write(_) | Request::Writable => Direction::Out,
        }
    }

    /// Makes the system call on a non-blocking descriptor. `None` if it would block: try again once it is ready.
    ///
    /// # Safety
    /// The memory that the operation points to is valid.
    #[inline]
    pub unsafe fn attempt(&self) -> Option<io::Result<usize>> {
        loop {
            // SAFETY: the caller's promise.
            match unsafe { self.call() } {
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN | Errno::INPROGRESS | Errno::ALREADY) => return None,
                Err(Errno::ISCONN) => return Some(Ok(0)),
                result => return Some(result.map_err(Into::into)),
            }
        }
    }

    /// Whether the descriptor is ready for the operation, or has failed, right now.
    pub fn is_ready(&self) -> bool {
        let events = if self.direction() == Direction::In { libc::POLLIN } else { libc::POLLOUT };
        // SAFETY: one valid `pollfd`.
        unsafe { libc::poll(&mut libc::pollfd { fd: self.fd, events, revents: 0 }, 1, 0) > 0 }
    }

    /// The frequent calls bypass the C library, which would make each a point at which the thread can be cancelled.
    ///
    /// # Safety
    /// As for `attempt`.
    #[inline]
    unsafe fn call(&self) -> Result<usize, Errno> {
        let checked = |result: libc::c_int| usize::try_from(result).map_err(|_| Errno::from_raw_os_error(errno().0));
        // SAFETY: the descriptor of an operation is open, and the caller vouches for the pointers.
        unsafe {
            let (fd, room) = (BorrowedFd::borrow_raw(self.fd), |into| &mut *(into as *mut [MaybeUninit<u8>]));
            match self.request {
                Request::Accept => checked(accept(self.fd)),
                Request::Connect(address, length) => checked(libc::connect(self.fd, address, length)),
                Request::Receive(into) => net::recv(fd, room(into), RecvFlags::DONTWAIT).map(|(_, count)| count),
                Request::Send(from) => net::send(fd, &*from, SendFlags::DONTWAIT),
                Request::Read(into) => rustix::io::read(fd, room(into)).map(|(filled, _)| filled.len()),
                Request::Write(from) => rustix::io::write(fd, &*from),
                Request::Readable | Request::Writable => self.is_ready().then_some(0).ok_or(Errno::AGAIN),
            }
        }
    }
}

/// Turns a descriptor's non-blocking mode on or off.
pub fn set_nonblocking(fd: RawFd, on: bool) -> io::Result<()> {
    // SAFETY: this request reads one integer.
    match unsafe { libc::ioctl(fd, libc::FIONBIO, &libc::c_int::from(on)) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn accept(listener: RawFd) -> RawFd {
    let (no_address, no_length) = (std::ptr::null_mut(), std::ptr::null_mut());
    #[cfg(not(target_vendor = "apple"))]
    // SAFETY: the peer's address is optional.
    return unsafe { libc::accept4(listener, no_address, no_length, libc::SOCK_CLOEXEC) };
    #[cfg(target_vendor = "apple")]
    // SAFETY: as above, and the flag is set on a descriptor that is ours.
    unsafe {
        let fd = libc::accept(listener, no_address, no_length);
        if fd >= 0 {
            libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
        }
        fd
    }
}
