//! Fibers: the stacks on which generated code runs.
//!
//! A fiber is lent to a green thread for one job (`main`, a run of handlers, a coroutine or a parallel task) and then
//! goes back to a pool. It is never freed, so a stale reference to one can do no worse than wake it for nothing.
//! Apart from its atomics, only the worker that holds its green thread touches it.

mod pool;
mod shared;
mod stack;
mod wait;

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};

use corosensei::{Coroutine, CoroutineResult, Yielder};

pub(crate) use self::pool::{FiberPool, all_fibers};
pub(crate) use self::shared::SharedStack;
use self::shared::Tenancy;
pub(crate) use self::stack::SegmentCache;
use self::stack::{Extent, Segment};
pub(crate) use self::wait::Wait;
use crate::green::{self, GreenRef, Job, Kind, Node, Scope, TaskRef, Visit};
use crate::memory::heap::Heap;
use crate::protocol::parker::Parker;
use crate::runtime::Runtime;
use crate::worker::Worker;

/// The calling fiber.
pub(crate) type Cx = &'static Context;

/// `MxContext`: a fiber.
#[repr(C)]
pub struct Context {
    stack_limit: AtomicUsize,
    /// To C this is the heap, with which a worker starts.
    worker: Cell<&'static Worker>,
    pub(crate) node: Node,
    pub(crate) parker: Parker,
    /// Whose code is running. An inline call changes it.
    pub(crate) green: Cell<GreenRef>,
    /// `None` for the owner of a green thread: `main`, a handler or a parallel task.
    pub(crate) coroutine: Cell<Option<TaskRef>>,
    /// The innermost inline call.
    pub(crate) visit: Cell<Option<NonNull<Visit>>>,
    /// The parallel task that is running.
    pub(crate) scope: Cell<Option<NonNull<Scope>>>,
    /// What the fiber is parked for.
    pub(crate) wait: Cell<Option<Wait>>,
    /// The result of its I/O operation.
    pub(crate) io_result: AtomicI64,
    tenancy: Tenancy,
    job: Cell<Option<Job>>,
    extent: Cell<Extent>,
    yielder: Cell<Option<NonNull<Yielder<(), Pause>>>>,
    stack: RefCell<Option<Coroutine<(), Pause, (), Segment>>>,
}

// SAFETY: see the module comment. The inbox and the scheduler's queues order one holder's accesses before the next's.
unsafe impl Sync for Context {}

/// Why a fiber has gone back to its worker.
#[derive(Clone, Copy)]
pub(crate) enum Pause {
    /// The job is over.
    Done,
    /// It will be woken through its green thread's inbox.
    Parked,
    /// It wants to park without letting its siblings run.
    Holding,
    /// It goes behind its siblings.
    Deferred,
    /// It goes behind its siblings, and its green thread behind all others.
    Yielded,
    /// Its green thread goes behind all others.
    Preempted,
    /// An inline call that had to wait is over, and the fiber goes back to this caller.
    Returned(GreenRef),
}

impl Context {
    fn create(worker: &'static Worker, green: GreenRef) -> Cx {
        worker.heap.place_for_good(Context {
            stack_limit: AtomicUsize::new(0),
            worker: Cell::new(worker),
            node: Node::new(Kind::Fiber),
            parker: Parker::default(),
            green: Cell::new(green),
            coroutine: Cell::new(None),
            visit: Cell::new(None),
            scope: Cell::new(None),
            wait: Cell::new(None),
            io_result: AtomicI64::new(0),
            tenancy: Tenancy::default(),
            job: Cell::new(None),
            extent: Cell::default(),
            yielder: Cell::new(None),
            stack: RefCell::new(None),
        })
    }

    /// Gives a stack to a fiber that has none.
    fn install(&'static self, segment: Segment) {
        self.extent.set(Extent::first(&segment));
        self.stack.replace(Some(Coroutine::with_stack(segment, move |yielder, ()| {
            self.yielder.set(Some(NonNull::from(yielder)));
            while let Some(job) = self.job.take() {
                green::perform(self, job);
                yielder.suspend(Pause::Done);
            }
        })));
    }

    /// Not to be kept across a wait, nor across a call of generated code.
    #[inline]
    pub(crate) fn worker(&self) -> &'static Worker {
        self.worker.get()
    }

    /// Not to be kept across a wait, nor across a call of generated code.
    #[inline]
    pub(crate) fn heap(&self) -> &Heap {
        &self.worker().heap
    }

    #[inline]
    pub(crate) fn runtime(&self) -> &'static Runtime {
        self.worker().runtime()
    }

    /// Runs the fiber until it pauses. For the worker that holds its green thread.
    #[inline]
    pub(crate) fn resume(&'static self, worker: &'static Worker) -> Pause {
        self.worker.set(worker);
        self.reset_limit();
        worker.set_running(self);
        self.occupy(worker);
        match self.stack.borrow_mut().as_mut().map(|stack| stack.resume(())) {
            Some(CoroutineResult::Yield(pause)) => pause,
            _ => unreachable!("a fiber is only resumed with a job"),
        }
    }

    /// Goes back to the worker. Callers whose inline calls are on this stack carry on without it.
    #[inline]
    pub(crate) fn pause(&self, why: Pause) {
        if self.visit.get().is_some() {
            green::release_callers(self);
        }
        self.mark_for_switch();
        // SAFETY: the fiber set this when it started, and it lies at the base of the stack that we are on.
        unsafe { self.yielder.get().unwrap_unchecked().as_ref() }.suspend(why);
    }

    /// Only a scheduler that takes over preemption ever says no, so the others are not asked.
    #[inline]
    pub(crate) fn may_run_inline(&self) -> bool {
        !self.is_tenant() && (self.worker().limit_mask == 0 || self.runtime().scheduler.may_run_inline())
    }

    /// Due after each act that another green thread can see, which in a simulation may then overtake this one.
    #[inline]
    pub(crate) fn offer_race(&self) {
        if self.worker().limit_mask != 0 && self.runtime().scheduler.is_overtaken() {
            self.pause(Pause::Preempted);
        }
    }

    /// Makes the next entry check or loop poll fail. From any thread.
    pub(crate) fn request_preemption(&self) {
        self.stack_limit.store(usize::MAX, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn preemption_requested(&self) -> bool {
        self.stack_limit.load(Ordering::Relaxed) & 1 != 0
    }

    #[inline]
    pub(crate) fn reset_limit(&self) {
        self.stack_limit.store(self.extent.get().limit | self.worker().limit_mask, Ordering::Relaxed);
    }
}
