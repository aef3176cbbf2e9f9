//! Memory from the operating system, and hints about it.

use std::ptr::NonNull;

use super::fatal;

/// Maps `size` bytes of zeros for which no memory is set aside until they are touched.
pub fn map(size: usize) -> NonNull<u8> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: an anonymous mapping at an address of the kernel's choice disturbs nothing.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    NonNull::new(start.cast()).filter(|_| start != libc::MAP_FAILED).unwrap_or_else(|| fatal::out_of_memory(size))
}

/// Says whether a mapping should use huge pages, where the system has them. Advice, so it cannot fail.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn advise_huge_pages(start: NonNull<u8>, size: usize, wanted: bool) {
    #[cfg(target_os = "linux")]
    // SAFETY: neither kind of advice changes what the memory holds.
    unsafe {
        libc::madvise(start.as_ptr().cast(), size, if wanted { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE });
    }
}

/// Starts to bring memory into the cache, where the processor can be asked to. Any address will do.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(start: *const T, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..bytes + 63).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch never faults, and every x86-64 processor has one.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.cast::<i8>().wrapping_add(offset.min(bytes - 1))) };
    }
}

/// # Safety
/// The range is whole pages that came from [`map`], and nothing uses them again.
pub unsafe fn unmap(start: NonNull<u8>, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(start.as_ptr().cast(), size) };
}

/// Asks `malloc` to give the pages that hold no block back to the system.
pub fn trim_malloc() {
    #[cfg(target_env = "gnu")]
    // SAFETY: no block moves.
    unsafe {
        libc::malloc_trim(0);
    }
}
