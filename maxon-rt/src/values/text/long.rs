//! What keeps work on long text linear: clones and slices that share their bytes, and a memo of the character count.
//!
//! Long text lies in a [`Buffer`], and a long clone or slice points into its original's. That is safe because text only
//! grows at its end: the original may go on appending in place, beyond all that the others can see. When it has to move or
//! is emptied, it leaves the buffer to them.
//!
//! A program that consumes text from the front takes `rest.slice(next, endIndex: rest.endIndex())` once for each line.
//! A slice of less than half of its buffer gets a new one, so the copies add up to no more than the text, and no slice
//! keeps alive more than twice its own size. Making one changes only the buffer's count, so other threads may be reading.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::values::{Count, Heap};

/// The head of a block of long text. Its count is atomic, since strings that share it may part ways.
#[repr(C)]
pub(super) struct Buffer {
    owners: Count,
    /// How many bytes follow.
    size: usize,
}

impl Buffer {
    /// A buffer with one owner, and room for `size` bytes.
    pub fn new(heap: &Heap, size: usize) -> NonNull<Buffer> {
        let buffer = heap.alloc(size_of::<Buffer>() + size).cast::<Buffer>();
        // SAFETY: the block is fresh, and has room for the head.
        unsafe { buffer.write(Buffer { owners: Count::one_shared(), size }) };
        buffer
    }

    /// Where the bytes start.
    pub fn bytes(buffer: NonNull<Buffer>) -> NonNull<u8> {
        buffer.map_addr(|head| head.saturating_add(size_of::<Buffer>())).cast()
    }

    /// Adds an owner that is to see `length` of the bytes. False if those are too few to keep the rest alive for.
    pub fn try_share(&self, length: usize) -> bool {
        let is_worth_it = length >= self.size / 2;
        if is_worth_it {
            self.owners.retain_shared();
        }
        is_worth_it
    }

    pub fn has_one_owner(&self) -> bool {
        self.owners.has_one_sharer()
    }

    /// Gives the buffer room for `size` bytes, of which the first `kept` stay as they are.
    ///
    /// # Safety
    /// The caller is the only owner, and `kept` is within both sizes.
    pub unsafe fn resize(buffer: NonNull<Buffer>, heap: &Heap, size: usize, kept: usize) -> NonNull<Buffer> {
        // SAFETY: the caller's promise, and the head moves with the bytes.
        unsafe {
            let [old, new, kept] = [buffer.as_ref().size, size, kept].map(|bytes| size_of::<Buffer>() + bytes);
            let mut resized = heap.resize(buffer.cast(), old, new, kept).cast::<Buffer>();
            resized.as_mut().size = size;
            resized
        }
    }

    /// # Safety
    /// The caller is an owner, and gives that up.
    pub unsafe fn release(buffer: NonNull<Buffer>, heap: &Heap) {
        // SAFETY: the caller's promise, and the size is that of `new`.
        unsafe {
            if buffer.as_ref().owners.release_shared() {
                heap.free(buffer.cast(), size_of::<Buffer>() + buffer.as_ref().size);
            }
        }
    }
}

/// How many characters a string had when it was of some length. An append changes the length, and so voids the memo.
///
/// Threads that share a string may both fill it in, but with the same numbers, since nobody can append to that string.
#[derive(Default)]
#[repr(C)]
pub(super) struct Memo {
    length: AtomicUsize,
    characters: AtomicUsize,
}

impl Memo {
    pub fn get(&self, length: usize) -> Option<usize> {
        (self.length.load(Ordering::Acquire) == length).then(|| self.characters.load(Ordering::Relaxed))
    }

    pub fn set(&self, length: usize, characters: usize) {
        self.characters.store(characters, Ordering::Relaxed);
        self.length.store(length, Ordering::Release);
    }
}
