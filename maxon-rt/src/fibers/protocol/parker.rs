//! Whether a fiber is parked. Of all who wake it at once, exactly one is told to queue it.
//!
//! A wake-up that comes early is kept for the next park, and a late one is harmless: every wait checks its own
//! condition again. So nobody ever has to withdraw a wake-up.

use super::atomic::AtomicU8;
use super::atomic::Ordering::{AcqRel, Acquire};

const RUNNING: u8 = 0;
const NOTIFIED: u8 = 1;

/// What a parked fiber has done with its green thread.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Parked {
    /// Its siblings may run.
    Sharing = 2,
    /// Nothing of its green thread runs until it does.
    Holding = 3,
}

#[derive(Default)]
pub struct Parker(AtomicU8);

impl Parker {
    /// False if a wake-up has come already. Either way, call `resume` before checking the condition again.
    #[inline]
    pub fn park(&self, how: Parked) -> bool {
        self.0.compare_exchange(RUNNING, how as u8, AcqRel, Acquire).is_ok()
    }

    #[inline]
    pub fn resume(&self) {
        // A wake-up that this misses is kept for the next park.
        if self.0.load(Acquire) != RUNNING {
            self.0.swap(RUNNING, AcqRel);
        }
    }

    /// `Some` if the caller must queue the fiber.
    #[inline]
    pub fn wake(&self) -> Option<Parked> {
        match self.0.swap(NOTIFIED, AcqRel) {
            RUNNING | NOTIFIED => None,
            state if state == Parked::Sharing as u8 => Some(Parked::Sharing),
            _ => Some(Parked::Holding),
        }
    }
}
