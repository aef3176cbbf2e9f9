//! Memory and arrays.

use std::ffi::c_void;
use std::ptr::NonNull;

use crate::green::Cx;
use crate::values::heap::reclaim;
use crate::values::text::search;
use crate::values::{self, Array};

/// For `mx_alloc`, when its bin is empty or the block is large.
#[unsafe(no_mangle)]
extern "C" fn mx_alloc_slow(cx: Cx, size: usize) -> NonNull<c_void> {
    cx.heap().alloc_slow(size).cast()
}

/// For `mx_free`, when its bin is full or the block is large.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_free_slow(cx: Cx, block: NonNull<c_void>, size: usize) {
    // SAFETY: the header's contract.
    unsafe { cx.heap().free_slow(block.cast(), size) }
}

/// Gives spare stack segments and other free memory back to the system. Returns the bytes of the former.
#[cfg(unix)]
#[unsafe(no_mangle)]
extern "C" fn mx_scavenge(cx: Cx) -> i64 {
    cx.heap().empty_bins();
    reclaim::now();
    cx.worker().segments.empty() as i64
}

/// Makes room for at least `total` elements of `size` bytes, at least doubling if it has to grow.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_array_grow(cx: Cx, array: &Array<u8>, total: i64, size: usize) {
    // SAFETY: the header's contract.
    unsafe { array.grow(cx.heap(), values::size(total), size) }
}

/// Makes room for exactly `total` elements of `size` bytes, unless there is more already.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_array_reserve(cx: Cx, array: &Array<u8>, total: i64, size: usize) {
    // SAFETY: the header's contract.
    unsafe { array.reserve(cx.heap(), values::size(total), size) }
}

/// Sorts the elements from `start` up to `end` of an array of 64-bit integers, in ascending order.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_sort_integers(_: Cx, array: &Array<i64>, start: i64, end: i64) {
    // SAFETY: nothing else reads the array during a call that does not wait.
    unsafe { array.sort(start as usize..end as usize) }
}

/// Whether two arrays of integers of `width` bytes are equal. Pure.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_same_integers(_: Cx, one: &Array<u8>, other: &Array<u8>, width: i64) -> bool {
    // SAFETY: the header's contract.
    unsafe { one.bytes(width as usize) == other.bytes(width as usize) }
}

/// Whether the bytes of `sequence` occur side by side in `array`. Pure.
#[unsafe(no_mangle)]
extern "C" fn mx_contains_bytes(_: Cx, array: &Array<u8>, sequence: &Array<u8>) -> bool {
    search::find_bytes(array.elements(), sequence.elements()).is_some()
}
