//! The batches of free blocks that workers share, a stack of them for each size class.
//!
//! Passing a batch through here touches none of its blocks. Sorting it back into pages touches them all, so that is
//! put off until another class needs the memory, or the batch has lain unused for a while.

use std::ptr::NonNull;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::reclaim::{self, Shelf};
use super::{BURST, Block, CLASSES, block_size, pages};
use crate::platform::sync::Lock;

/// How many batches are sorted into pages at a time.
const STEP: usize = 128;

/// A list of free blocks of one class. It is never empty.
pub struct Batch {
    pub first: NonNull<Block>,
    pub length: usize,
}

// SAFETY: free blocks belong to whoever holds the batch.
unsafe impl Send for Batch {}

static SHELVES: [Mutex<Shelf<Batch>>; CLASSES] = [const { Mutex::new(Shelf::new()) }; CLASSES];
/// The size of all that is on the shelves.
static BYTES: AtomicUsize = AtomicUsize::new(0);

pub fn bytes() -> usize {
    BYTES.load(Relaxed)
}

pub fn give(class: usize, batch: Batch) {
    let bytes = BYTES.fetch_add(batch.length * block_size(class), Relaxed);
    SHELVES[class].locked().put([batch]);
    if bytes >= BURST {
        reclaim::request();
    }
}

pub fn take(class: usize) -> Batch {
    let Some(batch) = SHELVES[class].locked().take(1).next() else {
        // Before the heap grows, other classes give up some of what they are not using.
        if BYTES.load(Relaxed) >= BURST / 2 && !pages::has_room(class) {
            let fullest = (0..CLASSES).max_by_key(|&other| SHELVES[other].locked().len()).unwrap_or(class);
            let batches = SHELVES[fullest].locked().take(STEP).collect();
            settle(fullest, batches);
        }
        return pages::take(class);
    };
    BYTES.fetch_sub(batch.length * block_size(class), Relaxed);
    batch
}

/// Sorts the batches that have lain unused since the last call into their pages. Says whether another call is
/// worth while: after a burst, even a few blocks that stay here may each keep a page from being free.
pub fn settle_unused() -> bool {
    let mut has_settled = false;
    for (class, shelf) in SHELVES.iter().enumerate() {
        let unused = shelf.locked().take_unused();
        has_settled |= !unused.is_empty();
        settle(class, unused);
    }
    has_settled || BYTES.load(Relaxed) >= BURST / 2
}

fn settle(class: usize, mut batches: Vec<Batch>) {
    BYTES.fetch_sub(batches.iter().map(|batch| batch.length).sum::<usize>() * block_size(class), Relaxed);
    while !batches.is_empty() {
        pages::settle(class, batches.drain(batches.len().saturating_sub(STEP)..));
    }
}
