//! The allocator: a free list per size class per worker, over a shared pool of batches.
//!
//! ```text
//!   mx_alloc / mx_free       one batch at a time         when the pool is empty
//!   (inline in C)  <-> Bin <----------------------> POOL       Bin <- carved from a mapped chunk
//! ```
//!
//! A block is freed into the bin of whichever worker frees it. A bin holds at most two batches, so memory that one
//! worker allocates and another frees flows back through the pool. Blocks beyond [`SMALL_MAX`] come from `malloc`.
//! The leak check needs no counter on the fast path: a bin's `room` says how many blocks it holds.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Mutex;

use crate::platform::sync::Lock;
use crate::platform::{fatal, memory};

/// `MX_SMALL_MAX`: blocks up to this size come from per-worker free lists, in steps of 8 bytes.
pub const SMALL_MAX: usize = 512;
/// The size of a green thread's record. They have class 0 to themselves, so that all of them can be listed.
pub const RECORD_SIZE: usize = 128;

const CLASSES: usize = SMALL_MAX / 8 + 1;
const RECORD_CLASS: usize = 0;
const BATCH_BYTES: usize = 8192;
const FIRST_CHUNK: usize = 256 << 10;
const LAST_CHUNK: usize = 4 << 20;

type Link = Option<NonNull<Block>>;

/// `MxBlock`.
#[repr(C)]
pub(crate) struct Block {
    pub(crate) next: Link,
}

/// A list of exactly `batch_length` free blocks.
struct Batch(NonNull<Block>);

// SAFETY: free blocks belong to whoever holds the batch.
unsafe impl Send for Batch {}

static POOL: [Mutex<Vec<Batch>>; CLASSES] = [const { Mutex::new(Vec::new()) }; CLASSES];
/// The address of every batch of records ever carved.
static RECORD_BATCHES: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// `MxBin`.
#[repr(C)]
pub(crate) struct Bin {
    pub(crate) head: Cell<Link>,
    pub(crate) room: Cell<usize>,
}

/// One worker's allocator. It starts as `MxHeap` does.
#[repr(C)]
pub struct Heap {
    pub(crate) bins: [Bin; CLASSES],
    /// Blocks that came into this heap, less those that it gave back.
    balance: Cell<i64>,
    /// Whether every block but a record comes from `malloc`, for the sake of memory checkers.
    system: bool,
    unused: Cell<NonNull<[u8]>>,
    next_chunk: Cell<usize>,
}

impl Heap {
    pub fn new(system: bool) -> Heap {
        Heap {
            bins: std::array::from_fn(|class| Bin { head: Cell::new(None), room: Cell::new(capacity(class, system)) }),
            balance: Cell::new(0),
            system,
            unused: Cell::new(NonNull::slice_from_raw_parts(NonNull::dangling(), 0)),
            next_chunk: Cell::new(FIRST_CHUNK),
        }
    }

    /// `size` uninitialised bytes, at least 1, aligned to 8.
    #[inline]
    pub fn alloc(&self, size: usize) -> NonNull<u8> {
        if size <= SMALL_MAX
            && let Some(block) = self.pop(size.div_ceil(8))
        {
            return block;
        }
        self.alloc_slow(size)
    }

    /// Moves a value to the heap.
    #[inline]
    pub fn place<T>(&self, value: T) -> NonNull<T> {
        const { assert!(align_of::<T>() <= 8 && size_of::<T>() > 0) };
        let block = self.alloc(size_of::<T>()).cast();
        // SAFETY: the block is fresh, and large and aligned enough.
        unsafe { block.write(value) };
        block
    }

    /// Moves a value to the heap for the rest of the process, without its counting as a leak.
    pub fn place_for_good<T>(&self, value: T) -> &'static T {
        self.balance.set(self.balance.get() - 1);
        // SAFETY: the block is never freed.
        unsafe { self.place(value).as_ref() }
    }

    #[inline]
    pub fn is_system(&self) -> bool {
        self.system
    }

    /// # Safety
    /// `block` came from any heap's `alloc(size)` and is not used again.
    #[inline]
    pub unsafe fn free(&self, block: NonNull<u8>, size: usize) {
        // SAFETY: the caller's promise; the class follows from the size as it did in `alloc`.
        unsafe {
            if size <= SMALL_MAX && self.bins[size.div_ceil(8)].room.get() != 0 {
                self.push(size.div_ceil(8), block);
            } else {
                self.free_slow(block, size);
            }
        }
    }

    /// Moves a block to one of `new` bytes, keeping its first `kept`.
    ///
    /// # Safety
    /// As for `free(block, old)`, and `kept` is no more than either size.
    pub unsafe fn resize(&self, block: NonNull<u8>, old: usize, new: usize, kept: usize) -> NonNull<u8> {
        if old > SMALL_MAX && new > SMALL_MAX {
            // SAFETY: a block this large came from `malloc`.
            return checked(unsafe { libc::realloc(block.as_ptr().cast(), new) }, new);
        }
        let moved = self.alloc(new);
        // SAFETY: both blocks hold `kept` bytes, and the caller gives up the old one.
        unsafe {
            moved.copy_from_nonoverlapping(block, kept);
            self.free(block, old);
        }
        moved
    }

    /// A record aligned to a cache line. Beyond its first word it is zero, or as its last user left it.
    #[inline]
    pub fn alloc_record(&self) -> NonNull<u8> {
        self.pop(RECORD_CLASS).unwrap_or_else(|| self.refill(RECORD_CLASS))
    }

    /// # Safety
    /// `record` came from `alloc_record`, and nothing writes to it again.
    #[inline]
    pub unsafe fn free_record(&self, record: NonNull<u8>) {
        if self.bins[RECORD_CLASS].room.get() == 0 {
            self.spill(RECORD_CLASS);
        }
        // SAFETY: the caller's promise, and there is room now.
        unsafe { self.push(RECORD_CLASS, record) }
    }

    /// Blocks allocated here less blocks freed here. Only the sum over all heaps means anything.
    pub fn live_blocks(&self) -> i64 {
        let held = self.bins.iter().enumerate().map(|(class, bin)| capacity(class, self.system) - bin.room.get());
        self.balance.get() - held.sum::<usize>() as i64
    }

    #[inline]
    fn pop(&self, class: usize) -> Option<NonNull<u8>> {
        let bin = &self.bins[class];
        let block = bin.head.get()?;
        // SAFETY: a block on a free list starts with its link.
        bin.head.set(unsafe { block.as_ref().next });
        bin.room.set(bin.room.get() + 1);
        Some(block.cast())
    }

    /// # Safety
    /// `block` is a free block of the class, whose bin has room.
    #[inline]
    unsafe fn push(&self, class: usize, block: NonNull<u8>) {
        let bin = &self.bins[class];
        // SAFETY: the block is ours, and has at least 8 aligned bytes.
        unsafe { block.cast().write(Block { next: bin.head.get() }) };
        bin.head.set(Some(block.cast()));
        bin.room.set(bin.room.get() - 1);
    }

    #[inline(never)]
    pub fn alloc_slow(&self, size: usize) -> NonNull<u8> {
        if size <= SMALL_MAX && !self.system {
            return self.refill(size.div_ceil(8));
        }
        self.balance.set(self.balance.get() + 1);
        // SAFETY: `malloc` takes any size.
        checked(unsafe { libc::malloc(size) }, size)
    }

    /// # Safety
    /// As for `free`.
    #[inline(never)]
    pub unsafe fn free_slow(&self, block: NonNull<u8>, size: usize) {
        if size <= SMALL_MAX && !self.system {
            self.spill(size.div_ceil(8));
            // SAFETY: the caller's promise, and there is room now.
            return unsafe { self.push(size.div_ceil(8), block) };
        }
        self.balance.set(self.balance.get() - 1);
        // SAFETY: `alloc_slow` took such a block from `malloc`.
        unsafe { libc::free(block.as_ptr().cast()) }
    }

    /// Puts a batch in an empty bin and takes its first block.
    #[cold]
    fn refill(&self, class: usize) -> NonNull<u8> {
        let pooled = POOL[class].locked().pop();
        let Batch(first) = pooled.unwrap_or_else(|| self.carve(class));
        let (bin, length) = (&self.bins[class], batch_length(class));
        // SAFETY: a batch is a list of free blocks.
        bin.head.set(unsafe { first.as_ref().next });
        bin.room.set(bin.room.get() - (length - 1));
        self.balance.set(self.balance.get() + length as i64);
        first.cast()
    }

    /// Gives the older half of a full bin to the pool.
    #[cold]
    fn spill(&self, class: usize) {
        let (bin, length) = (&self.bins[class], batch_length(class));
        // SAFETY: a full bin lists two batches' worth of free blocks, so every link followed here is there.
        let older = unsafe {
            let mut last = bin.head.get().unwrap_unchecked();
            for _ in 1..length {
                last = last.as_ref().next.unwrap_unchecked();
            }
            last.as_mut().next.take().unwrap_unchecked()
        };
        bin.room.set(length);
        self.balance.set(self.balance.get() - length as i64);
        POOL[class].locked().push(Batch(older));
    }

    fn carve(&self, class: usize) -> Batch {
        let (size, length) = (block_size(class), batch_length(class));
        let bytes = (size * length).next_multiple_of(RECORD_SIZE);
        if self.unused.get().len() < bytes {
            self.map_chunk();
        }
        let unused = self.unused.get();
        let start = unused.cast::<u8>();
        // SAFETY: the `bytes` bytes at `start` are mapped, and nothing has used them.
        unsafe {
            self.unused.set(NonNull::slice_from_raw_parts(start.add(bytes), unused.len() - bytes));
            for index in 0..length {
                let next = (index + 1 < length).then(|| start.add((index + 1) * size).cast());
                start.add(index * size).cast().write(Block { next });
            }
        }
        if class == RECORD_CLASS {
            RECORD_BATCHES.locked().push(start.as_ptr().expose_provenance());
        }
        Batch(start.cast())
    }

    fn map_chunk(&self) {
        let size = self.next_chunk.get();
        let start = memory::map(size);
        if size == LAST_CHUNK {
            memory::advise_huge_pages(start, size, true);
        }
        self.unused.set(NonNull::slice_from_raw_parts(start, size));
        self.next_chunk.set((size * 2).min(LAST_CHUNK));
    }
}

/// Every record ever carved, in use or not.
pub fn all_records() -> impl Iterator<Item = *const u8> {
    let batches = RECORD_BATCHES.locked().clone();
    let records = |start| (0..batch_length(RECORD_CLASS)).map(move |index| start + index * RECORD_SIZE);
    batches.into_iter().flat_map(records).map(std::ptr::with_exposed_provenance)
}

fn block_size(class: usize) -> usize {
    if class == RECORD_CLASS { RECORD_SIZE } else { class * 8 }
}

fn batch_length(class: usize) -> usize {
    (BATCH_BYTES / block_size(class)).min(256)
}

fn capacity(class: usize, system: bool) -> usize {
    if system && class != RECORD_CLASS { 0 } else { 2 * batch_length(class) }
}

fn checked(block: *mut libc::c_void, size: usize) -> NonNull<u8> {
    NonNull::new(block.cast()).unwrap_or_else(|| fatal::out_of_memory(size))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn counts_live_blocks_across_heaps() {
        for system in [false, true] {
            let (first, second) = (Heap::new(system), Heap::new(system));
            let blocks: Vec<_> = (1..3000).map(|n| (first.alloc(n % 700 + 1), n % 700 + 1)).collect();
            assert_eq!(blocks.iter().map(|block| block.0).collect::<HashSet<_>>().len(), blocks.len());
            assert_eq!(first.live_blocks(), blocks.len() as i64);
            for (block, size) in blocks {
                // SAFETY: each block is freed once, with its size.
                unsafe { second.free(block, size) };
            }
            assert_eq!(first.live_blocks() + second.live_blocks(), 0);
        }
    }

    #[test]
    fn blocks_freed_on_another_heap_come_back() {
        let (producer, consumer) = (Heap::new(false), Heap::new(false));
        let mut seen = HashSet::new();
        for _ in 0..100_000 {
            let block = producer.alloc(40);
            seen.insert(block);
            // SAFETY: the block is freed once, with its size.
            unsafe { consumer.free(block, 40) };
        }
        assert!(seen.len() < 2000, "{} distinct blocks", seen.len());
    }
}
