//! The allocator: a free list per size class per worker, over a shared pool of batches, over pages.
//!
//! ```text
//!   mx_alloc / mx_free         one batch at a time          what has lain unused,       pages that are
//!   (inline in C)                                           or another class needs      wholly free
//!       <------------->  Bin  <------------------->  pool  <---------------------> pages ------------> the system
//! ```
//!
//! A block is freed into the bin of whichever worker frees it. A bin holds at most a batch, and has a spare one beside
//! it, so memory that one worker allocates and another frees flows back through the pool.
//! Blocks beyond [`SMALL_MAX`] come from `malloc`.
//! The leak check needs no counter on the fast path: a bin's `room` says how many blocks it holds.

pub mod pages;
mod pool;
pub mod reclaim;

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use self::pool::Batch;
use crate::platform::{fatal, memory};

/// `MX_SMALL_MAX`: blocks up to this size come from per-worker free lists, in steps of 8 bytes.
pub const SMALL_MAX: usize = 512;
/// The size of a green thread's record. They have class 0 to themselves, so that all of them can be listed.
pub const RECORD_SIZE: usize = 128;

const CLASSES: usize = SMALL_MAX / 8 + 1;
const RECORD_CLASS: usize = 0;
const BATCH_BYTES: usize = 8192;
/// Freeing so many bytes counts as the end of a burst.
const BURST: usize = 2 << 20;
/// A block of this size gets huge pages, which spare it most page faults and misses of the address cache.
const HUGE: usize = 4 << 20;

static ON_SYSTEM_FREE: OnceLock<fn(usize)> = OnceLock::new();

/// Has `forget` called with the address of each block that goes back to `malloc`. There is room for one such function.
pub fn on_system_free(forget: fn(usize)) {
    ON_SYSTEM_FREE.get_or_init(|| forget);
}

type Link = Option<NonNull<Block>>;

/// `MxBlock`.
#[repr(C)]
pub(crate) struct Block {
    pub(crate) next: Link,
}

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
    /// For each bin, a whole batch or none. A full bin becomes this, so it never has to be split.
    spares: [Cell<Link>; CLASSES],
    /// Blocks that came into this heap's bins or from `malloc`, less those that went back.
    balance: Cell<i64>,
    /// Whether every block but a record comes from `malloc`, for the sake of memory checkers.
    system: bool,
    /// Bytes given to the pool since the last `tidy`.
    spilled: Cell<usize>,
    /// Bytes given to `free` since `malloc` was last due to be trimmed.
    freed_large: Cell<usize>,
    /// Bytes taken from `malloc` here, less those given back here. It wraps. Any thread may read it.
    large: AtomicUsize,
}

impl Heap {
    pub fn new(system: bool) -> Heap {
        Heap {
            bins: std::array::from_fn(|class| Bin { head: Cell::new(None), room: Cell::new(capacity(class, system)) }),
            spares: std::array::from_fn(|_| Cell::new(None)),
            balance: Cell::new(0),
            system,
            spilled: Cell::new(0),
            freed_large: Cell::new(0),
            large: AtomicUsize::new(0),
        }
    }

    /// `size` uninitialised bytes, at least 1, aligned to 8.
    #[inline]
    pub fn alloc(&self, size: usize) -> NonNull<u8> {
        self.try_alloc(size).unwrap_or_else(|| self.alloc_slow(size))
    }

    /// The same, if a block is at hand. A caller that has another way for the rest needs no frame of its own.
    #[inline]
    pub fn try_alloc(&self, size: usize) -> Option<NonNull<u8>> {
        if size <= SMALL_MAX { self.pop(class_of(size)) } else { None }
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
            if size <= SMALL_MAX && self.bins[class_of(size)].room.get() != 0 {
                self.push(class_of(size), block);
            } else {
                self.free_slow(block, size);
            }
        }
    }

    /// Moves a block to one of `new` bytes, keeping its first `kept`.
    ///
    /// # Safety
    /// As for `free(block, old)`, and `kept` is no more than either size.
    #[inline]
    pub unsafe fn resize(&self, block: NonNull<u8>, old: usize, new: usize, kept: usize) -> NonNull<u8> {
        if old > SMALL_MAX && new > SMALL_MAX {
            self.count_large(new.wrapping_sub(old));
            // SAFETY: a block this large came from `malloc`.
            return large(unsafe { libc::realloc(block.as_ptr().cast(), new) }, new);
        }
        let moved = self.alloc(new);
        // SAFETY: both blocks hold `kept` bytes, and the caller gives up the old one.
        unsafe {
            // A small array doubles from one of these sizes, and a move of a fixed size needs no call.
            match kept {
                32 => moved.copy_from_nonoverlapping(block, 32),
                64 => moved.copy_from_nonoverlapping(block, 64),
                _ => moved.copy_from_nonoverlapping(block, kept),
            }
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
            return self.refill(class_of(size));
        }
        self.balance.set(self.balance.get() + 1);
        self.count_large(size);
        // SAFETY: `malloc` takes any size.
        large(unsafe { libc::malloc(size) }, size)
    }

    /// # Safety
    /// As for `free`.
    #[inline(never)]
    pub unsafe fn free_slow(&self, block: NonNull<u8>, size: usize) {
        if size <= SMALL_MAX && !self.system {
            self.spill(class_of(size));
            // SAFETY: the caller's promise, and there is room now.
            return unsafe { self.push(class_of(size), block) };
        }
        ON_SYSTEM_FREE.get().inspect(|forget| forget(block.addr().get()));
        self.balance.set(self.balance.get() - 1);
        self.count_large(size.wrapping_neg());
        self.freed_large.update(|bytes| bytes + size);
        if self.freed_large.get() >= BURST {
            self.freed_large.set(0);
            reclaim::request_trim();
        }
        // SAFETY: `alloc_slow` took such a block from `malloc`.
        unsafe { libc::free(block.as_ptr().cast()) }
    }

    #[inline]
    fn count_large(&self, change: usize) {
        self.large.store(self.large.load(Relaxed).wrapping_add(change), Relaxed);
    }

    /// Puts a batch in an empty bin and takes its first block.
    #[cold]
    fn refill(&self, class: usize) -> NonNull<u8> {
        let (bin, Batch { first, length }) =
            (&self.bins[class], self.take_spare(class).unwrap_or_else(|| pool::take(class)));
        // SAFETY: a batch is a list of free blocks.
        bin.head.set(unsafe { first.as_ref().next });
        bin.room.set(bin.room.get() - (length - 1));
        self.balance.set(self.balance.get() + length as i64);
        first.cast()
    }

    fn take_spare(&self, class: usize) -> Option<Batch> {
        self.spares[class].take().map(|first| Batch { first, length: batch_length(class) })
    }

    /// Makes a full bin the spare batch, and gives the last one to the pool.
    #[cold]
    fn spill(&self, class: usize) {
        let (bin, length) = (&self.bins[class], batch_length(class));
        if let Some(older) = self.take_spare(class) {
            self.spilled.update(|bytes| bytes + length * block_size(class));
            pool::give(class, older);
        }
        self.spares[class].set(bin.head.take());
        bin.room.set(length);
        self.balance.set(self.balance.get() - length as i64);
    }

    /// For a worker that is going idle. After a burst, the few blocks in its bins may each be all that keeps a page
    /// from going back to the system, so it gives them up. Says whether there has been a burst.
    #[inline]
    pub fn tidy(&self) -> bool {
        let had_burst = self.spilled.get() >= BURST;
        if had_burst {
            self.empty_bins();
        }
        had_burst
    }

    /// Puts every free block that the worker has back in its page.
    #[cold]
    pub fn empty_bins(&self) {
        self.spilled.set(0);
        for (class, bin) in self.bins.iter().enumerate() {
            let capacity = capacity(class, self.system);
            let length = capacity - bin.room.replace(capacity);
            self.balance.update(|balance| balance - length as i64);
            pages::settle(
                class,
                bin.head.take().map(|first| Batch { first, length }).into_iter().chain(self.take_spare(class)),
            );
        }
    }
}

/// The size of all blocks that are in use, and of the few in these heaps' bins. From any thread.
pub fn bytes_in_use<'a>(heaps: impl Iterator<Item = &'a Heap>) -> usize {
    let large = heaps.map(|heap| heap.large.load(Relaxed)).fold(0, usize::wrapping_add);
    // The heaps are not read at one instant, so a block may be seen to go without having come.
    large.cast_signed().max(0).cast_unsigned() + pages::bytes_out().saturating_sub(pool::bytes())
}

/// Every record that is in use, and some that are not. Only while no other thread allocates.
pub fn all_records<T>() -> Vec<NonNull<T>> {
    pages::blocks_of(RECORD_CLASS).into_iter().map(NonNull::cast).collect()
}

/// For a size up to [`SMALL_MAX`].
#[inline(always)]
#[expect(clippy::manual_div_ceil, reason = "that allows for an overflow, which costs three more instructions")]
fn class_of(size: usize) -> usize {
    (size + 7) / 8
}

fn block_size(class: usize) -> usize {
    if class == RECORD_CLASS { RECORD_SIZE } else { class * 8 }
}

fn batch_length(class: usize) -> usize {
    (BATCH_BYTES / block_size(class)).min(256)
}

fn capacity(class: usize, system: bool) -> usize {
    if system && class != RECORD_CLASS { 0 } else { batch_length(class) }
}

/// A block that `malloc` has given, or has failed to.
fn large(block: *mut libc::c_void, size: usize) -> NonNull<u8> {
    let block = NonNull::new(block.cast()).unwrap_or_else(|| fatal::out_of_memory(size));
    if size >= HUGE {
        // SAFETY: the block has come from `malloc`.
        unsafe { memory::advise_huge_block(block) };
    }
    block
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
    fn the_blocks_of_one_class_come_to_serve_another() {
        let heap = Heap::new(false);
        let pages_of = |size: usize| {
            let blocks: Vec<_> = (0..(32 << 20) / size).map(|_| heap.alloc(size)).collect();
            // SAFETY: each block is freed once, with its size.
            blocks.iter().for_each(|&block| unsafe { heap.free(block, size) });
            blocks.iter().map(|block| block.addr().get() / pages::PAGE).collect::<HashSet<_>>()
        };
        let (first, second) = (pages_of(200), pages_of(304));
        assert!(first.intersection(&second).count() > first.len() / 2);
        heap.empty_bins();
        assert_eq!(heap.live_blocks(), 0);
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
        assert!(seen.len() < 20_000, "{} distinct blocks", seen.len());
    }
}
