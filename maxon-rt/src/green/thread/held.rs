//! The hold on a green thread: the one right to use its private queues, to run it, and in the end to free it.
//!
//! The inbox gives the hold to whoever finds the green thread idle. From there it passes to the scheduler as a
//! [`Turn`], to a worker, and to each fiber that the worker resumes, until `rest` gives it back to the inbox.

use std::ops::Deref;
use std::ptr::NonNull;

use super::Green;
use super::queue::Queued;
use crate::green::{Cx, Worker};
use crate::seams::scheduler::{Place, Turn};

#[must_use = "a green thread that stays held never runs again"]
pub struct Held(NonNull<Green>);

impl Deref for Held {
    type Target = Green;

    #[inline]
    fn deref(&self) -> &Green {
        // SAFETY: only the holder frees the record.
        unsafe { self.0.as_ref() }
    }
}

impl Held {
    /// # Safety
    /// The caller has the hold, in some other form, and gives that up.
    #[inline]
    pub unsafe fn from_raw(green: NonNull<Green>) -> Held {
        Held(green)
    }

    /// For passing the hold to a fiber.
    #[inline]
    pub fn into_raw(self) -> NonNull<Green> {
        self.0
    }

    #[inline]
    pub fn as_ptr(&self) -> NonNull<Green> {
        self.0
    }

    /// A green thread for `main` or a parallel task. It is freed when that is done.
    pub fn for_job(worker: &Worker, is_main: bool) -> Held {
        Held(Green { is_main, ..Green::new(None, std::ptr::null_mut(), true) }.place(worker))
    }

    /// Takes hold of a green thread that has nothing at all to do.
    #[inline]
    pub fn if_idle(green: &Green) -> Option<Held> {
        green.inbox.acquire_empty(false).then(|| Held(green.into()))
    }

    /// Posts a message or a wake-up. Gives the hold if nobody had it, and the length of the backlog.
    ///
    /// # Safety
    /// The green thread is alive. It need not be afterwards: the node may be what lets its holder free it.
    #[inline]
    pub unsafe fn post(green: NonNull<Green>, node: Queued, is_wake: bool) -> (Option<Held>, u16) {
        // SAFETY: the caller's promise, and nothing is read once the node has been posted.
        let inbox = unsafe { &green.as_ref().inbox };
        if inbox.acquire_empty(is_wake) {
            let held = Held(green);
            if is_wake {
                held.sort(node)
            } else {
                held.messages.push_back(node)
            }
            return (Some(held), 0);
        }
        // SAFETY: that is the invariant of a `Queued`.
        let posted = unsafe { inbox.post(node.into_raw(), is_wake) };
        (posted.acquired.then_some(Held(green)), posted.backlog)
    }

    /// Queues a fiber in its own green thread.
    ///
    /// # Safety
    /// The fiber has a job, is not running, and is in no queue.
    #[inline]
    pub unsafe fn post_wake(fiber: Cx) -> Option<Held> {
        // SAFETY: the caller's promise, and a green thread outlives the jobs of its fibers.
        unsafe { Held::post(fiber.green.as_ptr(), Queued::of_fiber(fiber), true) }.0
    }

    #[inline]
    pub fn into_turn(self) -> Turn {
        // SAFETY: `turn::run` takes an untagged pointer for a hold.
        unsafe { Turn::from_raw(self.0.cast()) }
    }

    /// Passes the hold to the scheduler. From any thread: `from` is the caller's worker, if it has one.
    #[inline]
    pub fn schedule(self, from: Option<&Worker>, place: Place) {
        Worker::schedule(from, self.into_turn(), place);
    }

    /// For when no step is left: lets go, and frees the record if nothing can reach it again. Gives the hold back if
    /// more has come in the meantime.
    #[inline(always)]
    pub fn rest(self, worker: &Worker) -> Option<Held> {
        if !self.closed.get() || self.serving.get() || self.coroutines() > 0 {
            return (!self.inbox.release(self.is_deaf())).then_some(self);
        }
        self.service.set(None);
        // SAFETY: there is no handle, no fiber and no queued node left to refer to it.
        unsafe {
            (&raw mut (*self.0.as_ptr()).extras).drop_in_place();
            worker.heap.free_record(self.0.cast());
        }
        None
    }

    /// For a holder that will not run it: lets go, or has it scheduled.
    #[inline(always)]
    pub fn leave(self, worker: &Worker) {
        if let Some(busy) = if self.has_steps() { Some(self) } else { self.rest(worker) } {
            busy.schedule(Some(worker), Place::Next);
        }
    }
}
