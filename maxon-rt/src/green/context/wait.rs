//! Parking, waking and yielding. Every park may end for no reason, so each wait loops on its own condition.

use std::fmt;
use std::hint::cold_path;
use std::sync::atomic::Ordering::Relaxed;

use super::{Context, Cx, Pause};
use crate::fibers::protocol::parker::Parked;
use crate::green::Worker;
use crate::green::reports::trace;
use crate::green::services::supervision;
use crate::green::thread::Held;
use crate::green::thread::queue::Queued;
use crate::platform::memory::prefetch;
use crate::seams::scheduler::{Place, Turn};
use crate::values::{At, Site, Text};

/// What a fiber waits for.
#[derive(Clone, Copy)]
pub enum Wait {
    /// The named coroutine, message or task.
    Task(Text, Option<&'static Site>),
    /// Any of so many promises.
    Any(usize, Option<&'static Site>),
    /// Something that only another coroutine of the same green thread can bring about.
    Sibling(&'static str),
    /// The end of all other work, once `main` has returned.
    Quiet,
    /// A timer, the reactor or a helper thread: something that comes whatever the program does.
    Outside(&'static str),
}

impl Wait {
    /// Whether it says where it is, as the waits that generated code makes directly do.
    pub fn has_site(&self) -> bool {
        matches!(self, Wait::Task(_, Some(_)) | Wait::Any(_, Some(_)))
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Wait::Task(name, site) => write!(out, "'{name}'{}", At(site)),
            Wait::Any(count, site) => write!(out, "any of {count} promises{}", At(site)),
            Wait::Quiet => out.write_str("services to drain"),
            Wait::Sibling(what) | Wait::Outside(what) => out.write_str(what),
        }
    }
}

impl Context {
    /// Lets other work run until the fiber is woken.
    #[inline]
    pub(crate) fn park(&self, wait: Wait) {
        self.park_as(Parked::Sharing, wait);
    }

    pub(crate) fn park_as(&self, how: Parked, wait: Wait) {
        // A holding fiber is marked parked by its worker, once it is off the stack.
        if how == Parked::Holding || self.fiber.parker.park(how) {
            self.stay_parked(how, wait);
        }
        self.fiber.parker.resume();
    }

    /// Parks for something that only this green thread can bring about, and that it follows with [`Context::wake_sibling`].
    /// Neither side then needs an atomic operation. This has no frame of its own: after a switch of stacks, the
    /// processor mispredicts the return from each. `wait` is a constant, since copying one that was just built stalls.
    #[inline(always)]
    pub(crate) fn park_for_sibling(&self, wait: &'static Wait) {
        // A handler that runs as a coroutine can be cancelled by its caller.
        if self.with_coroutine(|task| task.kind.overlaps) == Some(true) {
            cold_path();
            return self.park(*wait);
        }
        self.awaited_thread.store(self.green.get().id(), Relaxed);
        self.stay_parked(Parked::Sharing, *wait);
    }

    #[inline(always)]
    fn stay_parked(&self, how: Parked, wait: Wait) {
        let is_outside = matches!(wait, Wait::Outside(_));
        let holds_exit = how == Parked::Holding || self.with_coroutine(|task| task.kind.overlaps) != Some(false);
        let count = |change: i64| {
            if is_outside {
                self.worker().counts.outside_waits.add(change);
            }
            if holds_exit {
                self.worker().counts.exit_holds.add(change);
            }
        };
        self.wait.set(Some(wait));
        trace::wait(self);
        count(1);
        if how == Parked::Holding {
            self.pause(Pause::Holding);
        } else if self.green.get().supervised.get() && self.green.get().coroutines() > 0 {
            cold_path();
            supervision::pause_parked(self);
        } else {
            self.pause(Pause::Parked);
        }
        count(-1);
        self.wait.set(None);
    }

    /// Ends the fiber's park, or its next one. From any thread: `from` is the caller's worker, if it is one.
    #[inline]
    pub(crate) fn wake(&'static self, from: Option<&Worker>, place: Place) {
        if let Some(turn) = self.wake_for_turn() {
            Worker::schedule(from, turn, place);
        }
    }

    /// As `wake`, for any fiber that may be parked for a sibling.
    #[inline(always)]
    pub(crate) fn wake_sibling(&self, sibling: Cx) {
        let green = self.green.get();
        if sibling.awaited_thread.load(Relaxed) == green.id() {
            sibling.awaited_thread.store(0, Relaxed);
            green.absorb_wakes();
            // SAFETY: it is parked in the green thread that we hold, and nobody else queues it from such a park.
            green.make_ready(sibling, unsafe { Queued::of_fiber(sibling) });
        } else {
            cold_path();
            sibling.wake(Some(self.worker()), Place::Next);
        }
    }

    /// Starts to bring into the cache what `wake` touches.
    #[inline]
    pub(crate) fn prefetch_for_wake(&self) {
        prefetch(&raw const self.fiber.parker, 1);
        prefetch(&raw const self.node, size_of_val(&self.node) + 3 * size_of::<usize>());
    }

    /// As `wake`, but leaves it to the caller to schedule the fiber's green thread, if that is needed.
    #[inline]
    pub(crate) fn wake_for_turn(&'static self) -> Option<Turn> {
        // SAFETY: the parker has chosen us to queue the fiber, or to take the hold with which it parked.
        let held = unsafe {
            match self.fiber.parker.wake()? {
                Parked::Sharing => Held::post_wake(self)?,
                Parked::Holding => Held::from_raw(self.green.as_ptr()),
            }
        };
        Some(held.into_turn())
    }

    /// Goes behind the coroutines that are ready, if there are any.
    pub(crate) fn defer(&self) {
        if self.worker().tick() {
            self.runtime().driver.check(self.worker());
        }
        if self.green.get().has_ready() {
            self.pause(Pause::Deferred);
        }
    }

    /// Goes behind everything that is ready, if anything is.
    pub(crate) fn yield_now(&self) {
        let (runtime, worker) = (self.runtime(), self.worker());
        runtime.driver.check(worker);
        if worker.has_work() {
            self.pause(Pause::Yielded);
        } else if self.green.get().has_other_steps() || self.visit.get().is_some() {
            self.pause(Pause::Deferred);
        }
    }

    /// Yields if this turn has been here before. A short one, such as a request's, would only be kept waiting for nothing.
    #[inline(never)]
    pub(crate) fn yield_if_greedy(&self) {
        let worker = self.worker();
        if worker.warned_turn.replace(worker.turns()) == worker.turns() {
            self.yield_now();
        } else {
            self.runtime().driver.check(worker);
        }
    }

    #[inline]
    pub(crate) fn address(&'static self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    /// # Safety
    /// `address` came from [`Context::address`].
    #[inline]
    pub(crate) unsafe fn at(address: usize) -> Cx {
        // SAFETY: the caller's promise, and fibers are never freed.
        unsafe { &*std::ptr::with_exposed_provenance(address) }
    }
}
