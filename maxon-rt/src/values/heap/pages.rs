//! Pages: where blocks come from, and where they gather until a whole page is free for any class, or for the system.
//!
//! ```text
//!   a chunk, aligned to its size   [ table of Page ][ page 1 ][ page 2 ] ... [ page 255 ]
//!   a page of one class            [ block | block | block | ....... not carved yet ... ]
//! ```
//!
//! So a block's address leads to its page's entry in the table. Chunks are never unmapped.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Mutex;

use super::pool::Batch;
use super::{Block, CLASSES, Link, RECORD_CLASS, batch_length, block_size, reclaim};
use crate::platform::memory;
use crate::platform::sync::Lock;

pub const PAGE: usize = 16 << 10;
const CHUNK: usize = 4 << 20;
/// So many free pages are not given back to the system.
const KEPT: usize = 32;

/// All zeros stands for a page that no class has.
struct Page {
    /// Blocks that have come back.
    free: Link,
    /// Its place in its class's list of open pages, if it is there.
    position: u32,
    class: u8,
    /// How many blocks have been cut from it.
    carved: u16,
    /// How many of those are not in `free`.
    out: u16,
}

/// Pages are known by their addresses.
struct Pages {
    chunks: Vec<usize>,
    /// The part of the last chunk that has never been used.
    fresh: Range<usize>,
    /// For each class, the pages that have a block to give.
    open: [Vec<usize>; CLASSES],
    /// Free pages that take memory.
    idle: Vec<usize>,
    /// Free pages that have been given back to the system.
    blank: Vec<usize>,
    /// The size of all blocks that are out of their pages.
    bytes_out: usize,
}

static PAGES: Mutex<Pages> = Mutex::new(Pages {
    chunks: Vec::new(),
    fresh: 0..0,
    open: [const { Vec::new() }; CLASSES],
    idle: Vec::new(),
    blank: Vec::new(),
    bytes_out: 0,
});

impl Page {
    fn is_open(&self) -> bool {
        self.free.is_some() || usize::from(self.carved) < PAGE / block_size(self.class.into())
    }
}

impl Pages {
    /// The entry of the page in which an address lies. It must lie in a chunk.
    fn entry(&mut self, address: usize) -> &mut Page {
        const { assert!(CHUNK / PAGE * size_of::<Page>() <= PAGE) };
        let table = std::ptr::with_exposed_provenance_mut::<Page>(address & !(CHUNK - 1));
        // SAFETY: every chunk starts with its table, which is used only under the lock.
        unsafe { &mut *table.add(address % CHUNK / PAGE) }
    }

    fn free_page(&mut self) -> usize {
        self.idle.pop().or_else(|| self.blank.pop()).unwrap_or_else(|| {
            if self.fresh.is_empty() {
                let chunk = memory::map_aligned(CHUNK);
                // A small program should not pay for clearing a huge page.
                memory::advise_huge_pages(chunk, CHUNK, !self.chunks.is_empty());
                let start = chunk.as_ptr().expose_provenance();
                self.chunks.push(start);
                self.fresh = start + PAGE..start + CHUNK;
            }
            self.fresh.start += PAGE;
            self.fresh.start - PAGE
        })
    }

    fn mark_open(&mut self, class: usize, page: usize) {
        self.entry(page).position = self.open[class].len() as u32;
        self.open[class].push(page);
    }

    fn mark_closed(&mut self, class: usize, page: usize) {
        let position = self.entry(page).position;
        self.open[class].swap_remove(position as usize);
        if let Some(&moved) = self.open[class].get(position as usize) {
            self.entry(moved).position = position;
        }
    }

    /// # Safety
    /// `block` is a free block of the class, and is in no list.
    unsafe fn put_back(&mut self, class: usize, block: NonNull<Block>) {
        let page = block.addr().get() & !(PAGE - 1);
        let entry = self.entry(page);
        let was_open = entry.is_open();
        // SAFETY: the caller's promise.
        unsafe { block.write(Block { next: entry.free.replace(block) }) };
        entry.out -= 1;
        let is_free = entry.out == 0;
        self.bytes_out -= block_size(class);
        if !was_open {
            self.mark_open(class, page);
        }
        if is_free {
            self.mark_closed(class, page);
            *self.entry(page) = Page { free: None, position: 0, class: 0, carved: 0, out: 0 };
            self.idle.push(page);
        }
    }
}

/// Whether `take` can do without asking the system for memory.
pub(super) fn has_room(class: usize) -> bool {
    let pages = PAGES.locked();
    !(pages.open[class].is_empty() && pages.idle.is_empty())
}

pub(super) fn bytes_out() -> usize {
    PAGES.locked().bytes_out
}

/// Up to a batch's worth of blocks, all from one page.
pub(super) fn take(class: usize) -> Batch {
    let (size, mut pages) = (block_size(class), PAGES.locked());
    let page = pages.open[class].last().copied().unwrap_or_else(|| {
        let page = pages.free_page();
        pages.entry(page).class = class as u8;
        pages.mark_open(class, page);
        page
    });
    let entry = pages.entry(page);
    let carved = usize::from(entry.carved);
    // SAFETY: the list is one of free blocks.
    let reused = entry.free.map(|first| unsafe { split_off(first, batch_length(class)) });
    let length = reused.as_ref().map_or(batch_length(class).min(PAGE / size - carved), |(batch, _)| batch.length);
    match &reused {
        Some((_, rest)) => entry.free = *rest,
        None => entry.carved += length as u16,
    }
    entry.out += length as u16;
    if !entry.is_open() {
        pages.mark_closed(class, page);
    }
    pages.bytes_out += length * size;
    // Carving touches new memory, which may take long.
    drop(pages);
    // SAFETY: that part of the page has just become ours.
    reused.map_or_else(|| unsafe { carve(page + carved * size, class, length) }, |(batch, _)| batch)
}

/// The first blocks of a list, at most so many, and the rest of it.
///
/// # Safety
/// The list is one of free blocks.
unsafe fn split_off(first: NonNull<Block>, most: usize) -> (Batch, Link) {
    let (mut last, mut length) = (first, 1);
    // SAFETY: the caller's promise.
    unsafe {
        while let Some(next) = last.as_ref().next.filter(|_| length < most) {
            (last, length) = (next, length + 1);
        }
        (Batch { first, length }, last.as_mut().next.take())
    }
}

/// # Safety
/// There is unused room for `length` blocks of the class at `start`.
unsafe fn carve(start: usize, class: usize, length: usize) -> Batch {
    let size = block_size(class);
    // SAFETY: the caller's promise.
    unsafe {
        let start = NonNull::new_unchecked(std::ptr::with_exposed_provenance_mut::<u8>(start));
        // Records are listed whether or not they are in use, and the page may have held anything.
        if class == RECORD_CLASS {
            start.write_bytes(0, length * size);
        }
        for index in 0..length {
            let next = (index + 1 < length).then(|| start.add((index + 1) * size).cast());
            start.add(index * size).cast().write(Block { next });
        }
        Batch { first: start.cast(), length }
    }
}

/// Puts the blocks of some batches back in their pages.
pub(super) fn settle(class: usize, batches: impl IntoIterator<Item = Batch>) {
    let mut pages = PAGES.locked();
    for batch in batches {
        let mut rest = Some(batch.first);
        while let Some(block) = rest {
            // SAFETY: a batch is a list of free blocks, and this one leaves it.
            unsafe {
                rest = block.as_ref().next;
                pages.put_back(class, block);
            }
        }
    }
    let has_many = pages.idle.len() > 4 * KEPT;
    drop(pages);
    if has_many {
        reclaim::request();
    }
}

/// Gives all but a few free pages back to the system. Says whether there were any to give.
pub(super) fn give_back_idle() -> bool {
    let mut pages = PAGES.locked();
    let spare = pages.idle.len().saturating_sub(KEPT);
    let mut idle: Vec<_> = pages.idle.drain(..spare).collect();
    pages.idle.shrink_to(4 * KEPT);
    drop(pages);
    // SAFETY: the pages are free, and are on no list for now.
    unsafe { give_back(&mut idle) };
    PAGES.locked().blank.extend(idle.into_iter().rev());
    spare > 0
}

/// A page that never serves a class again, for a user who relies on what it is used for.
pub fn take_for_good() -> usize {
    PAGES.locked().free_page()
}

/// Gives the memory of some pages back to the system. They may read as zeros from now on.
///
/// # Safety
/// The pages are the caller's, and nothing needs what they hold.
pub unsafe fn give_back(pages: &mut [usize]) {
    pages.sort_unstable();
    // Otherwise the system would in time gather what is left of a chunk into huge pages again.
    for in_chunk in pages.chunk_by(|one, other| one / CHUNK == other / CHUNK) {
        let chunk = NonNull::new(std::ptr::with_exposed_provenance_mut(in_chunk[0] & !(CHUNK - 1)));
        chunk.inspect(|&chunk| memory::advise_huge_pages(chunk, CHUNK, false));
    }
    // SAFETY: the caller's promise.
    unsafe { memory::give_back(pages, PAGE) };
}

/// Every block that has been carved from the pages that a class has now.
pub(super) fn blocks_of(class: usize) -> Vec<NonNull<u8>> {
    let (mut pages, mut blocks) = (PAGES.locked(), Vec::new());
    for page in pages.chunks.clone().into_iter().flat_map(|chunk| (chunk + PAGE..chunk + CHUNK).step_by(PAGE)) {
        let entry = pages.entry(page);
        let carved = if usize::from(entry.class) == class { entry.carved.into() } else { 0 };
        let addresses = (0..carved).map(|index| page + index * block_size(class));
        blocks.extend(addresses.filter_map(|address| NonNull::new(std::ptr::with_exposed_provenance_mut(address))));
    }
    blocks
}
