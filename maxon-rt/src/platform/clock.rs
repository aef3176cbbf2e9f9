//! The monotonic clock. Instants and durations in the runtime are nanoseconds, unless their names say otherwise.

pub const MILLISECOND: u64 = 1_000_000;
/// An instant that never comes.
pub const NEVER: u64 = u64::MAX;

pub fn monotonic() -> u64 {
    read(libc::CLOCK_MONOTONIC)
}

#[inline]
fn read(clock: libc::clockid_t) -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: a valid place to write, and a clock that the system has.
    unsafe { libc::clock_gettime(clock, &mut now) };
    now.tv_sec as u64 * 1000 * MILLISECOND + now.tv_nsec as u64
}

/// Tenths of a second, on a clock that is cheap to read.
#[inline]
pub fn coarse() -> u32 {
    #[cfg(target_os = "linux")]
    let now = read(libc::CLOCK_MONOTONIC_COARSE);
    #[cfg(not(target_os = "linux"))]
    let now = read(libc::CLOCK_MONOTONIC);
    (now / (100 * MILLISECOND)) as u32
}

/// Seconds since 1970, on a clock that is cheap to read and may lag by a few milliseconds.
pub fn unix_seconds() -> u64 {
    // SAFETY: it needs no place to write.
    unsafe { libc::time(std::ptr::null_mut()) as u64 }
}
