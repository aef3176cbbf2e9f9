//! File calls that succeed only if the kernel can answer from its caches. They never wait for a disk, so a worker may
//! make them itself, and spare the trip to a helper thread. `None` means that the usual call is needed, as it always is
//! outside Linux.

#![cfg_attr(not(target_os = "linux"), allow(unused))]

use std::fs::{File, Metadata};
use std::os::fd::AsRawFd;
use std::path::Path;

/// For reading, and non-blocking.
pub fn open(name: &Path) -> Option<File> {
    open_for(name, true)
}

pub fn metadata(name: &Path) -> Option<Metadata> {
    open_for(name, false)?.metadata().ok()
}

fn open_for(name: &Path, reading: bool) -> Option<File> {
    cfg_select! {
        target_os = "linux" => {
            use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
            let flags = if reading { OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY } else { OFlags::PATH };
            openat2(CWD, name, flags | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::CACHED).ok().map(File::from)
        }
        _ => None,
    }
}

/// Reads at the file's position.
///
/// # Safety
/// `room` may be written.
pub unsafe fn read(file: &File, room: *mut [u8]) -> Option<usize> {
    cfg_select! {
        target_os = "linux" => {
            let vector = libc::iovec { iov_base: room.cast(), iov_len: room.len() };
            // SAFETY: the caller's promise.
            unsafe { libc::preadv2(file.as_raw_fd(), &vector, 1, -1, libc::RWF_NOWAIT) }.try_into().ok()
        }
        _ => None,
    }
}
