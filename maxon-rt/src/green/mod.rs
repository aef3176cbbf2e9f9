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

mod backpressure;
mod parallel;
mod promise;
mod queue;
mod service;
mod task;
mod turn;
mod visit;

use std::cell::Cell;
use std::ffi::c_void;
use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;

use self::backpressure::Progress;
pub use self::parallel::{Scope, cancel_all_tasks};
pub use self::queue::{Kind, Node};
use self::queue::{NodeRef, Queue};
pub use self::service::stop_all_services;
pub use self::task::TaskRef;
pub use self::turn::{Job, Runnable, perform};
pub use self::visit::{Visit, release_callers, visits};
use crate::abi::ServiceType;
use crate::fiber::{Cx, SharedStack};
use crate::memory::count::Count;
use crate::memory::heap::RECORD_SIZE;
use crate::protocol::inbox::Inbox;
use crate::scheduler::Place;
use crate::worker::Worker;

/// `MxService`. The first cache line is what senders touch, and the second is the holder's.
#[repr(C)]
pub struct Green {
    handles: Count,
    inbox: Inbox,
    close: Node,
    /// `Some` from a service's spawn until its record is freed.
    service: Cell<Option<&'static ServiceType>>,
    state: *mut c_void,
    /// A fiber that lost the processor but not its turn.
    held: Cell<Option<Cx>>,
    is_main: bool,
    _line: [u8; 7],
    messages: Queue,
    ready: Queue,
    progress: Progress,
    /// Coroutines that are queued, running or parked.
    coroutines: Cell<usize>,
    pub shared_stack: Cell<Option<NonNull<SharedStack>>>,
    /// Whether the owner has a fiber: no further message is served until it is done.
    serving: Cell<bool>,
    /// Whether the last step was the owner's, so that a coroutine is next.
    just_served: Cell<bool>,
    stopped: Cell<bool>,
    /// Whether no message can come any more.
    closed: Cell<bool>,
}

/// A green thread that is alive: the user holds it, has a handle to it, or has a fiber in it.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq)]
pub struct GreenRef(NonNull<Green>);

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
    fn for_job(worker: &Worker, is_main: bool) -> GreenRef {
        GreenRef::place(worker, Green { is_main, ..Green::new(None, std::ptr::null_mut(), true) })
    }

    #[inline]
    fn place(worker: &Worker, green: Green) -> GreenRef {
        const { assert!(size_of::<Green>() <= RECORD_SIZE) };
        let record = worker.heap.alloc_record().cast();
        // SAFETY: the record is fresh and large enough.
        unsafe { record.write(green) };
        GreenRef(record)
    }

    /// Passes the caller's hold to the scheduler.
    #[inline]
    pub fn schedule(self, from: Option<&Worker>, place: Place) {
        let runtime = from.map_or_else(crate::runtime::get, Worker::runtime);
        runtime.scheduler.schedule(from, Runnable::of_green(self), place);
    }

    /// Queues a fiber of this green thread that is not running and is in no queue.
    #[inline]
    pub fn post_wake(self, fiber: Cx, from: Option<&Worker>, place: Place) {
        let node = NodeRef::of_fiber(fiber);
        if self.inbox.acquire_empty(true) {
            self.sort(node);
        // SAFETY: such a fiber's node is free, and fibers are never freed.
        } else if !unsafe { self.inbox.post(node.0, true) }.acquired {
            return;
        }
        self.schedule(from, place);
    }

    /// For the holder: sorts the inbox into the private queues.
    #[inline]
    fn absorb(self) {
        let mut rest = self.inbox.take(self.messages.is_empty()).map(NodeRef);
        while let Some(node) = rest {
            rest = node.next();
            self.sort(node);
        }
    }

    #[inline]
    fn sort(self, node: NodeRef) {
        match node.fiber() {
            Some(fiber) if fiber.coroutine.get().is_none() => self.ready.push_front(node),
            Some(_) => self.ready.push_back(node),
            None => self.messages.push_back(node),
        }
    }

    #[inline]
    fn absorb_wakes(self) {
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
    fn has_steps(self) -> bool {
        !self.ready.is_empty() || !(self.serving.get() || self.messages.is_empty())
    }

    /// For a holder with no step left: lets go, and frees the record if nothing can reach it again. False if more
    /// has come, and the caller still holds it.
    #[inline]
    fn rest(self, worker: &Worker) -> bool {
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
    fn leave(self, worker: &Worker) {
        if self.has_steps() || !self.rest(worker) {
            self.schedule(Some(worker), Place::Next);
        }
    }

    /// For the holder.
    #[inline]
    pub fn coroutines(self) -> usize {
        self.coroutines.get()
    }

    /// The same as its turn has.
    #[inline]
    fn address(self) -> *mut u8 {
        self.0.as_ptr().cast()
    }

    /// Tells green threads apart while they live.
    pub fn id(self) -> usize {
        self.0.addr().get() / RECORD_SIZE
    }
}

impl Green {
    #[inline]
    fn new(service: Option<&'static ServiceType>, state: *mut c_void, held: bool) -> Green {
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
            shared_stack: Cell::new(None),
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
