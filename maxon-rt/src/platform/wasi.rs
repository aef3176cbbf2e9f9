//! This layer under WASI, which has one thread, no signals, and memory that only grows.

pub mod clock {
    use std::sync::LazyLock;
    use std::time::Instant;

    /// Nanoseconds since a second before the first call, so that no instant is 0.
    pub fn monotonic() -> u64 {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        1_000_000_000 + ORIGIN.elapsed().as_nanos() as u64
    }
}

pub mod memory {
    use std::alloc::{Layout, alloc_zeroed};
    use std::ptr::NonNull;

    use crate::platform::fatal;

    /// `size` bytes of zeros, at an address that is a multiple of `size`, which is a power of two.
    pub fn map_aligned(size: usize) -> NonNull<u8> {
        // SAFETY: a power of two is not 0.
        let start = Layout::from_size_align(size, size).ok().map(|layout| unsafe { alloc_zeroed(layout) });
        start.and_then(NonNull::new).unwrap_or_else(|| fatal::out_of_memory(size))
    }

    // No memory can go back to the system, and it takes no advice.

    pub fn advise_huge_pages(_start: NonNull<u8>, _size: usize, _wanted: bool) {}

    pub unsafe fn advise_huge_block(_block: NonNull<u8>) {}

    pub fn trim_malloc() {}

    pub fn keep_malloc_warm() {}

    pub unsafe fn give_back(_pieces: &mut [usize], _size: usize) {}
}

/// With no thread to empty a buffer in time, every print is written at once.
pub mod output {
    use std::fs::File;
    use std::io::Write;
    use std::mem::ManuallyDrop;
    use std::os::fd::{FromRawFd, RawFd};
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use crate::platform::fatal::{self, Exit};

    static HAS_LOST_ERRORS: AtomicBool = AtomicBool::new(false);

    /// A failure on stdout ends the program, and one on stderr only shows in the exit code.
    pub fn print(fd: RawFd, bytes: &[u8]) {
        // SAFETY: the file is never closed.
        match ManuallyDrop::new(unsafe { File::from_raw_fd(fd) }).write_all(bytes) {
            Err(error) if fd == libc::STDOUT_FILENO => {
                fatal::stop(Exit::Failure, format_args!("cannot write to standard output: {error}"))
            }
            written => _ = HAS_LOST_ERRORS.fetch_or(written.is_err(), Relaxed),
        }
    }

    /// Writes a last message to standard error, and says whether all that was printed could be written.
    pub fn finish(message: &[u8]) -> ((), bool) {
        print(libc::STDERR_FILENO, message);
        ((), !HAS_LOST_ERRORS.load(Relaxed))
    }
}
