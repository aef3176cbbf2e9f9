//! Who is told when a task finishes.
//!
//! A task has room for one watcher, in its outcome word. Whoever takes a watcher out of that word must notify it: the
//! producer as it finishes, the consumer as it gives up, and a second watcher once it is done waiting itself. A
//! notification only says "look again", so one too many does no harm.

use std::ptr::NonNull;
use std::sync::Arc;

use super::group::Member;
use super::select::Entry;
use super::task::Task;
use crate::fibers::protocol::outcome::State;
use crate::green::{Context, Cx};
use crate::seams::scheduler::Place;

#[must_use]
pub enum Watcher {
    /// It is woken.
    Fiber(Cx),
    /// A promise in an array that `awaitAny` has been given.
    Entry(Arc<Entry>),
    /// A coroutine's place in a task group.
    Member(NonNull<Member>),
}

/// As a word, a watcher is its address with one of these in the low bits.
const ENTRY: usize = 1;
const MEMBER: usize = 2;
const TAG: usize = 3;

impl Watcher {
    #[inline]
    fn into_word(self) -> usize {
        match self {
            Watcher::Fiber(fiber) => fiber.address(),
            Watcher::Entry(entry) => Arc::into_raw(entry).expose_provenance() | ENTRY,
            Watcher::Member(member) => member.as_ptr().expose_provenance() | MEMBER,
        }
    }

    /// # Safety
    /// The word came from `into_word`, and is not used again.
    #[inline]
    pub unsafe fn from_word(word: usize) -> Watcher {
        let address = word & !TAG;
        // SAFETY: the caller's promise.
        unsafe {
            match word & TAG {
                0 => Watcher::Fiber(Context::at(address)),
                ENTRY => Watcher::Entry(Arc::from_raw(std::ptr::with_exposed_provenance(address))),
                _ => Watcher::Member(NonNull::new_unchecked(std::ptr::with_exposed_provenance_mut(address))),
            }
        }
    }

    /// Becomes the task's watcher, and gives the one that this displaces. Fails if the task has finished.
    #[inline]
    pub fn watch(self, task: &Task) -> Result<Option<Watcher>, Finished> {
        let word = self.into_word();
        // SAFETY: each word is one that is no longer in the outcome, or never got there.
        unsafe {
            match task.outcome.watch(word) {
                State::Finished => {
                    drop(Watcher::from_word(word));
                    Err(Finished)
                }
                State::Watched(other) if other != word => Ok(Some(Watcher::from_word(other))),
                _ => Ok(None),
            }
        }
    }

    #[inline]
    pub fn notify(self, cx: Cx) {
        match self {
            Watcher::Fiber(fiber) => fiber.wake(Some(cx.worker()), Place::Next),
            Watcher::Entry(entry) => entry.notify(cx),
            // SAFETY: a member lives for as long as it is its task's watcher.
            Watcher::Member(member) => unsafe { Member::leave(member, cx) },
        }
    }
}

/// The task has finished already.
pub struct Finished;

/// A fiber's wait for a task. As it ends, it notifies the watchers that it has displaced.
pub struct Watch {
    cx: Cx,
    displaced: Vec<Watcher>,
}

impl Watch {
    #[inline]
    pub fn new(cx: Cx) -> Watch {
        Watch { cx, displaced: Vec::new() }
    }

    /// If the task has not finished, the fiber will be woken when it does.
    #[inline]
    pub fn is_finished(&mut self, task: &Task) -> bool {
        let watched = Watcher::Fiber(self.cx).watch(task);
        watched.map(|displaced| displaced.map(|other| self.displaced.push(other))).is_err()
    }

    #[cold]
    fn pass_on(&mut self) {
        self.displaced.drain(..).for_each(|watcher| watcher.notify(self.cx));
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        if !self.displaced.is_empty() {
            self.pass_on();
        }
    }
}
