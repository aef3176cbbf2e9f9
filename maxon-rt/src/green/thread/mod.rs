//! Green threads: `main`, each service and each parallel task.
//!
//! A green thread is a 128-byte record with no stack. All that reaches it from outside, messages and wake-ups alike,
//! goes through its [`Inbox`], which also says who holds it. The holder sorts what has come into two private queues:
//!
//! ```text
//!            +--> messages   served in order, one at a time, by the owner
//!   inbox ---+
//!            +--> ready      the woken owner first, then coroutines in order
//! ```

mod held;
pub mod queue;
pub mod turn;
pub mod visit;

use std::cell::{Cell, OnceCell};
use std::ffi::c_void;
use std::fmt;
use std::hint::cold_path;
use std::ptr::NonNull;

pub use self::held::Held;
use self::queue::{Kind, Node, Queue, Queued};
use super::descriptors::ServiceType;
use super::services::backpressure::Progress;
use super::services::supervision::Supervision;
use super::tasks::select::Selectors;
use super::{Cx, Worker};
use crate::fibers::SharedStackSlot;
use crate::fibers::protocol::inbox::Inbox;
use crate::values::Count;
use crate::values::heap::RECORD_SIZE;

/// `MxService`. The first cache line is what senders touch, and the second is the holder's.
///
/// A `&Green` borrows the record, from a handle or from a fiber that is at work in it. Only a [`Held`] can free it.
/// Everything in a `Cell` is for the holder alone, and a fiber that is running holds its own green thread.
#[repr(C)]
pub struct Green {
    pub(crate) handles: Count,
    pub(super) inbox: Inbox,
    pub(super) close: Node,
    /// `Some` from a service's spawn until its record is freed.
    pub(super) service: Cell<Option<&'static ServiceType>>,
    pub(super) state: Cell<*mut c_void>,
    /// A fiber that lost the processor but not its turn.
    pub(super) interrupted: Cell<Option<Cx>>,
    extras: OnceCell<Box<Extras>>,
    pub(super) messages: Queue,
    pub(super) ready: Queue,
    pub(super) progress: Progress,
    /// Coroutines that are queued, running or parked, and handlers that are running as coroutines.
    coroutines: Cell<u32>,
    /// How many of those are handlers.
    pub(super) overlapping: Cell<u32>,
    pub(super) is_main: bool,
    /// Whether the owner has a fiber: no further message is served until it is done.
    pub(super) serving: Cell<bool>,
    /// Whether the last step was the owner's, so that a coroutine is next.
    pub(super) just_served: Cell<bool>,
    pub(super) has_state: Cell<bool>,
    /// Whether messages are answered with `stopped`.
    pub(super) stopped: Cell<bool>,
    /// Whether no message can come any more.
    pub(super) closed: Cell<bool>,
    pub(super) supervised: Cell<bool>,
    /// Whether a panic has ended the present life, whose fibers are unwinding.
    pub(super) ending: Cell<bool>,
}

/// What few green threads need, kept apart so that an idle service stays small.
#[derive(Default)]
pub struct Extras {
    pub shared_stack: SharedStackSlot,
    pub selectors: Selectors,
    pub supervision: Supervision,
}

impl Green {
    #[inline]
    pub(super) fn new(service: Option<&'static ServiceType>, state: *mut c_void, held: bool) -> Green {
        Green {
            handles: Count::one_shared(),
            inbox: Inbox::new(held),
            close: Node::new(Kind::Close),
            service: Cell::new(service),
            state: Cell::new(state),
            interrupted: Cell::new(None),
            extras: OnceCell::new(),
            messages: Queue::default(),
            ready: Queue::default(),
            progress: Progress::default(),
            coroutines: Cell::new(0),
            overlapping: Cell::new(0),
            is_main: false,
            serving: Cell::new(service.is_none()),
            just_served: Cell::new(false),
            has_state: Cell::new(service.is_some()),
            stopped: Cell::new(false),
            closed: Cell::new(service.is_none()),
            supervised: Cell::new(false),
            ending: Cell::new(false),
        }
    }

    /// Moves the record to the heap.
    #[inline]
    pub(super) fn place(self, worker: &Worker) -> NonNull<Green> {
        const { assert!(size_of::<Green>() <= RECORD_SIZE) };
        let record = worker.heap.alloc_record().cast();
        // SAFETY: the record is fresh and large enough.
        unsafe { record.write(self) };
        record
    }

    pub(super) fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    #[inline]
    pub(super) fn existing_extras(&self) -> Option<&Extras> {
        self.extras.get().map(Box::as_ref)
    }

    /// Sorts the inbox into the private queues.
    #[inline]
    pub(super) fn absorb(&self) {
        let mut rest = self.inbox.take(self.messages.is_empty());
        while let Some(link) = rest {
            // SAFETY: each node was posted as a `Queued`, and has now left the inbox.
            unsafe {
                rest = link.as_ref().0.get();
                self.sort(Queued::from_raw(link));
            }
        }
    }

    #[inline]
    pub(super) fn sort(&self, node: Queued) {
        match node.fiber() {
            Some(fiber) => self.make_ready(fiber, node),
            None => self.messages.push_back(node),
        }
    }

    /// `node` is the fiber's.
    #[inline]
    pub(super) fn make_ready(&self, fiber: Cx, node: Queued) {
        if fiber.coroutine.get().is_none() { self.ready.push_front(node) } else { self.ready.push_back(node) }
    }

    #[inline]
    pub(super) fn absorb_wakes(&self) {
        if self.inbox.has_wake() {
            cold_path();
            self.absorb();
        }
    }

    /// The first of the ready queue, if it is a fiber and nothing has come that could go before it.
    #[inline]
    pub(super) fn take_sibling(&self) -> Option<Cx> {
        if !self.messages.is_empty() || !self.inbox.is_empty() {
            return None;
        }
        let fiber = self.ready.pop_fiber()?;
        self.just_served.set(false);
        self.ready.prefetch();
        Some(fiber)
    }

    /// Whether a fiber or a new coroutine could run.
    #[inline]
    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty() || self.inbox.has_wake()
    }

    /// Whether anything could run, a handler included.
    pub fn has_other_steps(&self) -> bool {
        self.absorb();
        self.has_steps()
    }

    #[inline]
    pub(super) fn has_steps(&self) -> bool {
        !self.ready.is_empty() || self.can_serve()
    }

    #[inline]
    pub(super) fn can_serve(&self) -> bool {
        !self.messages.is_empty() && !self.is_deaf()
    }

    /// Whether messages have to wait: for a plain handler to finish, or for a life's coroutines to unwind.
    #[inline]
    pub(super) fn is_deaf(&self) -> bool {
        self.serving.get() || (self.ending.get() && self.coroutines() > 0)
    }

    #[inline]
    pub(super) fn is_ending(&self) -> bool {
        self.ending.get()
    }

    #[inline]
    pub fn coroutines(&self) -> usize {
        self.coroutines.get() as usize
    }

    #[inline]
    pub(super) fn count_coroutines(&self, change: i32) {
        self.coroutines.update(|count| count.wrapping_add_signed(change));
    }

    /// Tells green threads apart while they live. Their turns have the same ids.
    #[inline]
    pub fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl fmt::Display for Green {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.service.get() {
            Some(service) => write!(out, "service '{}'", service.name),
            None if self.is_main => out.write_str("main"),
            None => out.write_str("a task"),
        }
    }
}
