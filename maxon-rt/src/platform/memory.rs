//! Memory from the operating system, and hints about it.

use std::ptr::NonNull;
use std::sync::LazyLock;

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

/// Asks for huge pages for a block. The advice covers all pages that it touches: a mapping that differed in part would
/// become two, and `realloc` could then no longer move it without copying.
///
/// # Safety
/// The block has come from `malloc`.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub unsafe fn advise_huge_block(block: NonNull<u8>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller's promise, and the start of the block's first page is mapped too.
    unsafe {
        let before = block.addr().get() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        advise_huge_pages(block.sub(before), before + libc::malloc_usable_size(block.as_ptr().cast()), true);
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

/// Makes any use of a range a fault.
///
/// # Safety
/// As for [`unmap`].
pub unsafe fn forbid(start: NonNull<u8>, size: usize) {
    // SAFETY: the caller's promise.
    if unsafe { libc::mprotect(start.as_ptr().cast(), size, libc::PROT_NONE) } != 0 {
        fatal::out_of_memory(size);
    }
}

/// Has `malloc` keep some free memory for reuse. By default glibc's gives back all beyond 128 KB at the top of its heap,
/// so a loop that builds and drops a table of a few MB takes a page fault for every page, in every pass.
///
/// Freeing a block that it has mapped raises that limit to twice the block's size, as mallopt(3) describes. Setting the
/// limit instead would also stop it from rising any further.
pub fn keep_malloc_warm() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the block is never touched, and `free` takes NULL too.
    unsafe {
        libc::free(std::hint::black_box(libc::malloc(8 << 20)));
    }
}

/// Asks `malloc` to give the pages that hold no block back to the system.
pub fn trim_malloc() {
    #[cfg(target_env = "gnu")]
    // SAFETY: no block moves.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// As [`map`], at an address that is a multiple of `size`, which is a power of two.
pub fn map_aligned(size: usize) -> NonNull<u8> {
    let start = map(2 * size);
    let before = start.align_offset(size);
    // SAFETY: both ends lie in the mapping, and nothing has used them.
    unsafe {
        (before > 0).then(|| unmap(start, before));
        unmap(start.add(before + size), size - before);
        start.add(before)
    }
}

/// Gives the memory of some pieces, each of `size` bytes, back to the system. They stay mapped, and may read as zeros
/// from now on. Neighbours go in one call.
///
/// # Safety
/// The pieces came from [`map`], and nothing needs what they hold.
pub unsafe fn give_back(pieces: &mut [usize], size: usize) {
    // SAFETY: the call has no effect.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    pieces.sort_unstable();
    for run in pieces.chunk_by(|before, after| before + size == *after) {
        let (start, end) = (run[0].next_multiple_of(page), (run[0] + run.len() * size) / page * page);
        if start < end {
            // SAFETY: the caller's promise, and the range has been rounded inwards.
            unsafe { libc::madvise(std::ptr::with_exposed_provenance_mut(start), end - start, libc::MADV_DONTNEED) };
        }
    }
}

/// AddressSanitizer's function that makes a range readable and writable, if the program was built with it.
pub static UNPOISON: LazyLock<Option<unsafe extern "C" fn(*const u8, usize)>> = LazyLock::new(|| {
    // SAFETY: the result is null, or a function of that signature.
    unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"__asan_unpoison_memory_region".as_ptr())) }
});
