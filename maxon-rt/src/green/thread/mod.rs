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

pub mod queue;
pub mod turn;
pub mod visit;

use std::cell::Cell;
use std::ffi::c_void;
use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;

use self::queue::{Kind, Node, NodeRef, Queue};
use super::descriptors::ServiceType;
use super::services::backpressure::Progress;
use super::{Cx, Worker};
use crate::fibers::SharedStackSlot;
use crate::fibers::protocol::inbox::Inbox;
use crate::seams::scheduler::{Place, Turn};
use crate::values::Count;
use crate::values::heap::RECORD_SIZE;

/// `MxService`. The first cache line is what senders touch, and the second is the holder's.
#[repr(C)]
pub struct Green {
    pub(super) handles: Count,
    pub(super) inbox: Inbox,
    pub(super) close: Node,
    /// `Some` from a service's spawn until its record is freed.
    pub(super) service: Cell<Option<&'static ServiceType>>,
    pub(super) state: *mut c_void,
    /// A fiber that lost the processor but not its turn.
    pub(super) held: Cell<Option<Cx>>,
    pub(super) is_main: bool,
    _line: [u8; 7],
    pub(super) messages: Queue,
    pub(super) ready: Queue,
    pub(super) progress: Progress,
    /// Coroutines that are queued, running or parked.
    pub(super) coroutines: Cell<usize>,
    pub shared_stack: SharedStackSlot,
    /// Whether the owner has a fiber: no further message is served until it is done.
    pub(super) serving: Cell<bool>,
    /// Whether the last step was the owner's, so that a coroutine is next.
    pub(super) just_served: Cell<bool>,
    pub(super) stopped: Cell<bool>,
    /// Whether no message can come any more.
    pub(super) closed: Cell<bool>,
}

/// A green thread that is alive: the user holds it, has a handle to it, or has a fiber in it.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq)]
pub struct GreenRef(pub(super) NonNull<Green>);

impl Deref for GreenRef {
    type Target = Green;

    #[inline]
    fn deref(&self) -> &Green {
        // SAFETY: the type's invariant.
        unsafe { self.0.as_ref() }
    }
}

impl GreenRef {
    /// A green thread that the caller holds, and whose owner is about to get a fiber. It is freed when that is done.
    pub(super) fn for_job(worker: &Worker, is_main: bool) -> GreenRef {
        GreenRef::place(worker, Green { is_main, ..Green::new(None, std::ptr::null_mut(), true) })
    }

    #[inline]
    pub(super) fn place(worker: &Worker, green: Green) -> GreenRef {
        const { assert!(size_of::<Green>() <= RECORD_SIZE) };
        let record = worker.heap.alloc_record().cast();
        // SAFETY: the record is fresh and large enough.
        unsafe { record.write(green) };
        GreenRef(record)
    }

    /// Passes the caller's hold to the scheduler.
    #[inline]
    pub fn schedule(self, from: Option<&Worker>, place: Place) {
        Worker::schedule(from, self.into_turn(), place);
    }

    /// Turns the caller's hold into the right to run the green thread.
    #[inline]
    pub fn into_turn(self) -> Turn {
        // SAFETY: `turn::run` takes an untagged pointer for a green thread that is held.
        unsafe { Turn::from_raw(self.0.cast()) }
    }

    /// Queues a fiber of this green thread that is not running and is in no queue. Gives a turn if nobody held it.
    #[inline]
    pub fn post_wake(self, fiber: Cx) -> Option<Turn> {
        let node = NodeRef::of_fiber(fiber);
        if self.inbox.acquire_empty(true) {
            self.sort(node);
        // SAFETY: such a fiber's node is free, and fibers are never freed.
        } else if !unsafe { self.inbox.post(node.0, true) }.acquired {
            return None;
        }
        Some(self.into_turn())
    }

    /// For the holder: sorts the inbox into the private queues.
    #[inline]
    pub(super) fn absorb(self) {
        let mut rest = self.inbox.take(self.messages.is_empty()).map(NodeRef);
        while let Some(node) = rest {
            rest = node.next();
            self.sort(node);
        }
    }

    #[inline]
    pub(super) fn sort(self, node: NodeRef) {
        match node.fiber() {
            Some(fiber) if fiber.coroutine.get().is_none() => self.ready.push_front(node),
            Some(_) => self.ready.push_back(node),
            None => self.messages.push_back(node),
        }
    }

    #[inline]
    pub(super) fn absorb_wakes(self) {
        if self.inbox.has_wake() {
            self.absorb();
        }
    }

    /// For the holder: whether a fiber or a new coroutine could run.
    #[inline]
    pub fn has_ready(self) -> bool {
        !self.ready.is_empty() || self.inbox.has_wake()
    }

    /// For the holder: whether anything could run, a handler included.
    pub fn has_other_steps(self) -> bool {
        self.absorb();
        self.has_steps()
    }

    #[inline]
    pub(super) fn has_steps(self) -> bool {
        !self.ready.is_empty() || !(self.serving.get() || self.messages.is_empty())
    }

    /// For a holder with no step left: lets go, and frees the record if nothing can reach it again. False if more
    /// has come, and the caller still holds it.
    #[inline]
    pub(super) fn rest(self, worker: &Worker) -> bool {
        if !self.closed.get() || self.serving.get() || self.coroutines.get() > 0 {
            return self.inbox.release(self.serving.get());
        }
        self.service.set(None);
        // SAFETY: there is no handle, no fiber and no queued node left to refer to it.
        unsafe { worker.heap.free_record(self.0.cast()) };
        true
    }

    /// For a holder that will not run it: lets go, or has it scheduled.
    #[inline]
    pub(super) fn leave(self, worker: &Worker) {
        if self.has_steps() || !self.rest(worker) {
            self.schedule(Some(worker), Place::Next);
        }
    }

    /// For the holder.
    #[inline]
    pub fn coroutines(self) -> usize {
        self.coroutines.get()
    }

    /// The id that a turn of this green thread has.
    #[inline]
    pub fn turn_id(self) -> usize {
        self.0.addr().get()
    }

    /// Tells green threads apart while they live.
    pub fn id(self) -> usize {
        self.0.addr().get() / RECORD_SIZE
    }
}

impl Green {
    #[inline]
    pub(super) fn new(service: Option<&'static ServiceType>, state: *mut c_void, held: bool) -> Green {
        Green {
            handles: Count::one_shared(),
            inbox: Inbox::new(held),
            close: Node::new(Kind::Close),
            service: Cell::new(service),
            state,
            held: Cell::new(None),
            is_main: false,
            _line: [0; 7],
            messages: Queue::default(),
            ready: Queue::default(),
            progress: Progress::default(),
            coroutines: Cell::new(0),
            shared_stack: SharedStackSlot::default(),
            serving: Cell::new(service.is_none()),
            just_served: Cell::new(false),
            stopped: Cell::new(false),
            closed: Cell::new(service.is_none()),
        }
    }
}

impl fmt::Display for GreenRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.service.get() {
            Some(service) => write!(out, "service '{}'", service.name),
            None if self.is_main => out.write_str("main"),
            None => out.write_str("a task"),
        }
    }
}
