//! A green thread's inbox: a stack of nodes, and the right to run the green thread, in one word.
//!
//! ```text
//!   63        48 47                        3   2      1      0
//!   [ backlog  ][ newest node               ][WAKE][DEAF][ACTIVE]
//! ```
//!
//! Whoever sets `ACTIVE` holds the green thread and all its private state, until `release` or until it hands that
//! right to a scheduler. `DEAF` says that a handler is parked, so that only a wake-up is a reason to run.

use std::cell::Cell;
use std::ptr::NonNull;

use super::atomic::AtomicU64;
use super::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const ACTIVE: u64 = 1;
const DEAF: u64 = 2;
const WAKE: u64 = 4;
const ONE_MESSAGE: u64 = 1 << 48;
const BACKLOG: u64 = !(ONE_MESSAGE - 1);
const NEWEST: u64 = !BACKLOG & !7;

/// The first field of whatever can be queued.
#[repr(C, align(8))]
#[derive(Default)]
pub struct Link(pub Cell<Option<NonNull<Link>>>);

pub struct Inbox(AtomicU64);

pub struct Posted {
    /// The poster now holds the green thread, and must have it run.
    pub acquired: bool,
    /// Messages posted since the receiver last ran out of them. It saturates.
    pub backlog: u16,
}

impl Inbox {
    pub fn new(held: bool) -> Inbox {
        Inbox(AtomicU64::new(if held { ACTIVE } else { 0 }))
    }

    /// # Safety
    /// `node` is in no queue, and lives until it has been taken.
    #[inline]
    pub unsafe fn post(&self, node: NonNull<Link>, is_wake: bool) -> Posted {
        let address = node.as_ptr().expose_provenance() as u64;
        debug_assert_eq!(address & !NEWEST, 0);
        let mut old = self.0.load(Relaxed);
        loop {
            // SAFETY: the node is ours until the exchange succeeds.
            unsafe { node.as_ref() }.0.set(newest(old));
            let rest = old & !NEWEST;
            let rest = match is_wake {
                true => rest | WAKE | ACTIVE,
                false => rest.checked_add(ONE_MESSAGE).unwrap_or(rest) | if old & DEAF == 0 { ACTIVE } else { 0 },
            };
            match self.0.compare_exchange_weak(old, rest | address, AcqRel, Relaxed) {
                Ok(_) => return Posted { acquired: (rest ^ old) & ACTIVE != 0, backlog: (rest >> 48) as u16 },
                Err(seen) => old = seen,
            }
        }
    }

    /// Takes hold of a green thread that nobody holds and to which nothing has been posted. Unless `even_deaf`, it
    /// has nothing at all to do.
    #[inline]
    pub fn acquire_empty(&self, even_deaf: bool) -> bool {
        let word = self.0.load(Relaxed);
        (word == 0 || (even_deaf && word == DEAF)) && self.0.compare_exchange(word, ACTIVE, Acquire, Relaxed).is_ok()
    }

    /// For the holder: everything posted so far, oldest first. `caught_up` starts the backlog again from zero.
    #[inline]
    pub fn take(&self, caught_up: bool) -> Option<NonNull<Link>> {
        newest(self.0.load(Relaxed))?;
        let word = if caught_up { self.0.swap(ACTIVE, Acquire) } else { self.0.fetch_and(BACKLOG | ACTIVE, Acquire) };
        let (mut rest, mut oldest) = (newest(word), None);
        while let Some(node) = rest {
            // SAFETY: posted nodes live until taken, and these are now ours alone.
            rest = unsafe { node.as_ref() }.0.replace(oldest);
            oldest = Some(node);
        }
        oldest
    }

    /// For the holder: lets go, unless something has come that it must act on. If `deaf`, messages can wait.
    #[inline]
    pub fn release(&self, deaf: bool) -> bool {
        let released = |word: u64| match deaf {
            true => (word & WAKE == 0).then_some(word & !ACTIVE | DEAF),
            false => (word & NEWEST == 0).then_some(0),
        };
        self.0.fetch_update(Release, Relaxed, released).is_ok()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.load(Relaxed) & NEWEST == 0
    }

    #[inline]
    pub fn has_wake(&self) -> bool {
        self.0.load(Relaxed) & WAKE != 0
    }

    /// What has been posted and not taken, newest first.
    ///
    /// # Safety
    /// Nothing is taken meanwhile.
    pub unsafe fn peek(&self) -> impl Iterator<Item = NonNull<Link>> {
        // SAFETY: posted nodes live until taken, and a post changes only its own node.
        std::iter::successors(newest(self.0.load(Acquire)), |node| unsafe { node.as_ref() }.0.get())
    }

    pub fn is_held(&self) -> bool {
        self.0.load(Relaxed) & ACTIVE != 0
    }

    pub fn backlog(&self) -> u16 {
        (self.0.load(Relaxed) >> 48) as u16
    }
}

#[inline]
fn newest(word: u64) -> Option<NonNull<Link>> {
    NonNull::new(std::ptr::with_exposed_provenance_mut((word & NEWEST) as usize))
}
