//! A slot for one pointer, which its owner changes all the time and which thieves seldom empty.
//!
//! An atomic exchange would be a fifth of the cost of a message. So until a thief comes, the owner reads and writes
//! plainly, and the first thief pays for both with a barrier that interrupts every running thread:
//!
//! ```text
//!   owner: sets `is_busy`            thief: adds itself to `guard`
//!   owner: light barrier             thief: heavy barrier
//!   owner: reads `guard`             thief: reads `is_busy`
//! ```
//!
//! At least one sees the other. A thief that sees the owner gives up. An owner that sees a thief uses an exchange, and
//! goes on doing so for a spell, during which further thieves need no barrier.

use std::ptr::null_mut;

use super::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use super::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use super::{heavy_barrier, light_barrier};

/// The owner has stopped writing plainly.
const CONTESTED: usize = 1;
/// One thief that is at work.
const THIEF: usize = 2;
/// A number of exchanges that cost much more than a heavy barrier.
pub const SPELL: usize = 16_384;

pub struct Slot {
    value: AtomicPtr<u8>,
    guard: AtomicUsize,
    is_busy: AtomicBool,
    /// Only the owner uses it.
    exchanges: AtomicUsize,
    spell: usize,
}

impl Slot {
    /// An empty slot. Without a `spell` it is always contested, and needs no heavy barrier.
    pub fn new(spell: Option<usize>) -> Slot {
        Slot {
            value: AtomicPtr::new(null_mut()),
            guard: AtomicUsize::new(if spell.is_some() { 0 } else { CONTESTED | THIEF }),
            is_busy: AtomicBool::new(false),
            exchanges: AtomicUsize::new(0),
            spell: spell.unwrap_or(SPELL),
        }
    }

    /// What it has held a moment ago, or null.
    #[inline]
    pub fn peek(&self) -> *mut u8 {
        self.value.load(SeqCst)
    }

    /// For the owner, who alone fills it: puts `new` there, which may be null, and gives what was there.
    #[inline]
    pub fn replace(&self, new: *mut u8) -> *mut u8 {
        if self.value.load(Relaxed).is_null() {
            self.value.store(new, Release);
            return null_mut();
        }
        self.is_busy.store(true, Relaxed);
        light_barrier();
        if self.guard.load(Relaxed) != 0 {
            self.is_busy.store(false, Release);
            return self.exchange(new);
        }
        let old = self.value.load(Relaxed);
        self.value.store(new, Release);
        self.is_busy.store(false, Release);
        old
    }

    fn exchange(&self, new: *mut u8) -> *mut u8 {
        let exchanges = self.exchanges.load(Relaxed) + 1;
        self.exchanges.store(if exchanges < self.spell { exchanges } else { 0 }, Relaxed);
        if exchanges == self.spell {
            // It fails while a thief is at work.
            let _ = self.guard.compare_exchange(CONTESTED, 0, AcqRel, Relaxed);
        }
        self.value.swap(new, SeqCst)
    }

    /// For any other thread: empties it. Gives null if it is empty, or if its owner is changing it just now.
    pub fn steal(&self) -> *mut u8 {
        let is_contested = self.guard.fetch_add(THIEF, AcqRel) & CONTESTED != 0;
        let mut stolen = null_mut();
        if is_contested || (heavy_barrier() && !self.is_busy.load(Acquire)) {
            self.guard.fetch_or(CONTESTED, AcqRel);
            let emptied = self.value.fetch_update(SeqCst, SeqCst, |value| (!value.is_null()).then(null_mut));
            stolen = emptied.unwrap_or(null_mut());
        }
        self.guard.fetch_sub(THIEF, AcqRel);
        stolen
    }
}
