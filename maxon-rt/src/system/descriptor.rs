//! Descriptors: having enough of them, giving one to the reactor, and waiting for one that is not ours to change.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::fibers::protocol::parker::Parked;
use crate::green::io::perform;
use crate::green::timers::Alarm;
use crate::green::{Cx, runtime};
use crate::platform::sync::Lock;
use crate::seams::reactor::{Operation, Request};

/// Makes a call that opens descriptors, and raises the soft limit on them for as long as that is in its way.
///
/// The limit is not simply raised at the start, because children inherit it, and some misbehave under a high one.
pub fn within_limit<T>(mut open: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        let limit = LIMIT.load(Relaxed);
        match open() {
            // Another thread may have raised it meanwhile.
            Err(error) if is_at_limit(&error) && (double_limit() || LIMIT.load(Relaxed) != limit) => {}
            result => return result,
        }
    }
}

/// The soft limit as last seen, or 0.
static LIMIT: AtomicU64 = AtomicU64::new(0);

fn is_at_limit(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EMFILE)
}

/// False if it is at the hard limit.
pub fn double_limit() -> bool {
    static RAISING: Mutex<()> = Mutex::new(());
    let _guard = RAISING.locked();
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let doubled = current.map(|soft| soft.max(1).saturating_mul(2).min(maximum.unwrap_or(u64::MAX)));
    let is_raised = doubled > current && setrlimit(Resource::Nofile, Rlimit { current: doubled, maximum }).is_ok();
    LIMIT.store(doubled.filter(|_| is_raised).unwrap_or(u64::MAX), Relaxed);
    is_raised
}

/// Raises the limit a little before it is reached, for the sake of calls that hide why they failed, as a name lookup does.
pub fn keep_spare_beyond(fd: BorrowedFd<'_>) {
    const SPARE: u64 = 16;
    if LIMIT.load(Relaxed) == 0 {
        LIMIT.store(getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX), Relaxed);
    }
    if fd.as_raw_fd() as u64 + SPARE >= LIMIT.load(Relaxed) {
        double_limit();
    }
}

/// A descriptor that the reactor knows. Dropping it closes it.
pub struct Attached(OwnedFd);

impl Attached {
    pub fn new(fd: OwnedFd) -> io::Result<Attached> {
        keep_spare_beyond(fd.as_fd());
        runtime::get().driver.reactor().attach(fd.as_raw_fd())?;
        Ok(Attached(fd))
    }
}

impl AsFd for Attached {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        runtime::get().driver.reactor().detach(self.0.as_raw_fd());
    }
}

/// Whether a read (`Request::Readable`) or a write (`Request::Writable`) would go through, or fail, at once.
pub fn is_ready(fd: BorrowedFd<'_>, readiness: Request) -> bool {
    Operation { fd: fd.as_raw_fd(), request: readiness }.is_ready()
}

/// Lets other work run until [`is_ready`] may be so, the coroutine is cancelled, or `deadline` has passed.
///
/// It watches a duplicate, so any number of fibers may wait for one descriptor. Nothing is read or written.
pub fn await_ready(cx: Cx, fd: BorrowedFd<'_>, readiness: Request, deadline: impl Fn() -> u64) -> io::Result<()> {
    static CHANGING_MODE: Mutex<()> = Mutex::new(());
    let watched = {
        // Attaching sets the blocking mode, which the duplicate shares with other processes, so it is put back.
        let _guard = CHANGING_MODE.locked();
        let mode = rustix::fs::fcntl_getfl(fd)?;
        let watched = Attached::new(within_limit(|| fd.try_clone_to_owned())?);
        rustix::fs::fcntl_setfl(fd, mode)?;
        watched?
    };
    let operation = Operation { fd: watched.0.as_raw_fd(), request: readiness };
    let deadline = || if cx.is_cancelled() { 0 } else { deadline() };
    // SAFETY: the request points to nothing, and the duplicate stays open.
    unsafe { perform(cx, Parked::Sharing, &operation, &Alarm::default(), deadline) }.transpose().map(drop)
}
