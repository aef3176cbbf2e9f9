//! What keeps work on long text linear: slices that share their bytes, and a memo of the character count.
//!
//! A program that consumes text from the front takes `rest.slice(next, endIndex: rest.endIndex())` once for each line.
//! The first such slice copies its bytes into a [`Buffer`], and later ones point into that. A slice of less than a quarter
//! of its buffer gets a new one, so the copies add up to little more than the text, and no slice keeps alive more than four
//! times its own size. Making a slice never changes the original, which other threads may be reading.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::values::{Count, Heap};

/// The head of bytes that nobody writes. Its count is atomic, since strings that share it may part ways.
#[repr(C)]
pub(super) struct Buffer {
    owners: Count,
    pub length: usize,
}

impl Buffer {
    /// A buffer with one owner, and where its copy of `bytes` starts.
    pub fn create(heap: &Heap, bytes: &[u8]) -> (NonNull<Buffer>, NonNull<u8>) {
        let buffer = heap.alloc(size_of::<Buffer>() + bytes.len()).cast::<Buffer>();
        // SAFETY: the block is fresh, and has room for the head and the bytes.
        unsafe {
            buffer.write(Buffer { owners: Count::one_shared(), length: bytes.len() });
            let text = buffer.add(1).cast::<u8>();
            text.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            (buffer, text)
        }
    }

    pub fn retain(&self) {
        self.owners.retain_shared();
    }

    /// # Safety
    /// The caller is an owner, and gives that up.
    pub unsafe fn release(buffer: NonNull<Buffer>, heap: &Heap) {
        // SAFETY: the caller's promise, and the size is that of `create`.
        unsafe {
            if buffer.as_ref().owners.release_shared() {
                heap.free(buffer.cast(), size_of::<Buffer>() + buffer.as_ref().length);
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
