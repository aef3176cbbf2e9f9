//! The word that starts every counted object: `n` plain owners, `-n` atomic ones, or 0 for an immortal.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

/// Only workers step counts, so with one worker a shared count needs no locked instruction.
static CONTENDED: AtomicBool = AtomicBool::new(true);

/// Before any worker runs.
pub fn expect_workers(workers: usize) {
    CONTENDED.store(workers > 1, Ordering::Relaxed);
}

#[repr(transparent)]
pub struct Count(AtomicI64);

impl Count {
    pub const fn one() -> Count {
        Count(AtomicI64::new(1))
    }

    pub const fn one_shared() -> Count {
        Count(AtomicI64::new(-1))
    }

    pub const fn immortal() -> Count {
        Count(AtomicI64::new(0))
    }

    /// How many plain owners there are; `None` for a shared or an immortal object.
    #[inline]
    pub fn plain_owners(&self) -> Option<i64> {
        Some(self.0.load(Ordering::Relaxed)).filter(|&count| count > 0)
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.0.load(Ordering::Relaxed) < 0
    }

    /// For an object that only the calling green thread can reach.
    #[inline]
    pub fn set_plain_owners(&self, owners: i64) {
        self.0.store(owners, Ordering::Relaxed);
    }

    /// Makes every later step atomic. For an object that only the calling green thread can reach, if it is plain.
    #[inline]
    pub fn share(&self) {
        if let Some(owners) = self.plain_owners() {
            self.0.store(-owners, Ordering::Relaxed);
        }
    }

    /// Adds an owner of a shared object.
    #[inline]
    pub fn retain_shared(&self) {
        self.step(-1, Ordering::Relaxed);
    }

    /// Returns the count before.
    #[inline]
    fn step(&self, amount: i64, ordering: Ordering) -> i64 {
        if CONTENDED.load(Ordering::Relaxed) {
            return self.0.fetch_add(amount, ordering);
        }
        let before = self.0.load(Ordering::Relaxed);
        self.0.store(before + amount, Ordering::Relaxed);
        before
    }

    /// Whether the caller, who owns a shared object, is alone with it. Whatever the other owners did is then over.
    #[inline]
    pub fn has_one_sharer(&self) -> bool {
        self.0.load(Ordering::Acquire) == -1
    }

    /// Removes an owner of a shared object. True if it was the last.
    #[inline]
    pub fn release_shared(&self) -> bool {
        // A sole owner races with nobody, since a count is only ever taken through another.
        self.has_one_sharer() || self.step(1, Ordering::AcqRel) == -1
    }
}
