//! A descriptor of a file, and how it is read and written without blocking a worker.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, AsRawFd, IntoRawFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::Arc;

use super::{Lent, on_disk, on_disk_briefly};
use crate::fibers::protocol::parker::Parked;
use crate::green::io::perform;
use crate::green::timers::Alarm;
use crate::green::{Cancelled, Cx, timers};
use crate::platform::clock::NEVER;
use crate::seams::reactor::{Operation, Request, set_nonblocking};
use crate::system::descriptor::{await_ready, is_ready, keep_spare_beyond};

/// How many milliseconds apart a FIFO is tried for a reader, which the system has no way to wait for but by blocking.
const RETRY_PAUSE: u64 = 5;

/// Every file is opened as non-blocking, since the opening of a FIFO would otherwise wait for its other end.
#[derive(Clone)]
pub struct Opened {
    pub file: Arc<File>,
    /// Not a FIFO, a terminal or the like.
    pub is_on_disk: bool,
    /// When it was opened.
    pub size: u64,
}

impl From<Cancelled> for io::Error {
    fn from(_: Cancelled) -> io::Error {
        ErrorKind::Interrupted.into()
    }
}

impl Opened {
    fn of(file: File) -> io::Result<Opened> {
        keep_spare_beyond(file.as_fd());
        let info = file.metadata()?;
        if info.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        }
        let is_on_disk = info.is_file() || info.file_type().is_block_device();
        Ok(Opened { file: Arc::new(file), is_on_disk, size: if is_on_disk { info.len() } else { 0 } })
    }

    pub fn for_reading(cx: Cx, name: PathBuf) -> io::Result<Opened> {
        cx.yield_now();
        on_disk_briefly(cx, 0, move || Opened::of(options(0).read(true).open(&name)?))
    }

    /// Creates the file if need be. `flags` are those of `open`.
    pub fn for_writing(cx: Cx, name: PathBuf, flags: i32) -> io::Result<Opened> {
        loop {
            let name = name.clone();
            let open = move || match options(flags).write(true).create(true).open(&name) {
                Err(error) if error.raw_os_error() == Some(libc::ENXIO) && name.metadata()?.file_type().is_fifo() => {
                    Ok(None)
                }
                file => Opened::of(file?).map(Some),
            };
            if let Some(opened) = on_disk_briefly(cx, 0, open)? {
                return Ok(opened);
            }
            timers::pause(cx, RETRY_PAUSE)?;
        }
    }

    /// Due before each `read`. A FIFO that has had no writer yet would read as ended, but does not count as ready.
    pub fn await_input(&self, cx: Cx) -> io::Result<()> {
        self.await_ready(cx, Request::Readable)
    }

    fn await_ready(&self, cx: Cx, readiness: Request) -> io::Result<()> {
        while !self.is_on_disk && !is_ready(self.file.as_fd(), readiness) {
            await_ready(cx, self.file.as_fd(), readiness, || NEVER)?;
            cx.check_cancelled()?;
        }
        Ok(())
    }

    /// Lets no sibling coroutine run. `None` if another reader has taken what there was.
    ///
    /// # Safety
    /// `room` is on the heap, and nothing outside this green thread uses it.
    pub unsafe fn read(&self, cx: Cx, room: *mut [u8]) -> io::Result<Option<usize>> {
        let operation = Operation { fd: self.file.as_raw_fd(), request: Request::Read(room) };
        if !self.is_on_disk || !cx.runtime().is_parallel() {
            // SAFETY: the caller's promise.
            return unsafe { operation.attempt() }.transpose();
        }
        // SAFETY: the caller's promise, in each of the three ways to read.
        unsafe {
            if let Some(count) = read_cached(&self.file, room) {
                return Ok(Some(count));
            }
            if goes_through_reactor(cx) {
                set_nonblocking(operation.fd, false)?;
                return perform(cx, Parked::Holding, &operation, &Alarm::default(), || NEVER).transpose();
            }
            let (fd, lent) = (operation.fd, Lent(room));
            on_disk(cx, move || Operation { fd, request: Request::Read({ lent }.0.cast_mut()) }.attempt().transpose())
        }
    }

    /// `bytes` are not on the stack. Unless the file is on a disk, sibling coroutines run, and must not change them.
    pub fn write(&self, cx: Cx, mut bytes: &[u8]) -> io::Result<()> {
        if self.is_on_disk {
            let (file, lent) = (Arc::clone(&self.file), Lent(bytes));
            // SAFETY: see above.
            return on_disk_briefly(cx, bytes.len(), move || (&*file).write_all(unsafe { lent.bytes() }));
        }
        while !bytes.is_empty() {
            match (&*self.file).write(bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.await_ready(cx, Request::Writable)?,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// If a coroutine is still waiting for the file, it closes when that wait ends.
    pub fn close(self, cx: Cx) -> io::Result<()> {
        let mut file = Arc::into_inner(self.file);
        on_disk_briefly(cx, 0, move || file.take().map_or(Ok(()), close))
    }
}

/// Some file systems report a failed write only here.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again.
    Ok(unsafe { rustix::io::try_close(file.into_raw_fd()) }?)
}

fn options(flags: i32) -> OpenOptions {
    OpenOptions::new().custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY | flags).clone()
}

fn goes_through_reactor(cx: Cx) -> bool {
    !cx.runtime().is_simulated() && cx.runtime().driver.try_reactor().is_some_and(|reactor| reactor.handles_files())
}

/// Reads at the file's position, if the kernel has those bytes in its cache.
///
/// # Safety
/// `room` may be written.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
unsafe fn read_cached(file: &File, room: *mut [u8]) -> Option<usize> {
    cfg_select! {
        target_os = "linux" => {
            let vector = libc::iovec { iov_base: room.cast(), iov_len: room.len() };
            // SAFETY: the caller's promise.
            unsafe { libc::preadv2(file.as_raw_fd(), &vector, 1, -1, libc::RWF_NOWAIT) }.try_into().ok()
        }
        _ => None,
    }
}
