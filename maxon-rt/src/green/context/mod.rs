//! `MxContext`: a fiber, together with what it is doing for a green thread.
//!
//! A fiber is lent to a green thread for one job (`main`, a run of handlers, a coroutine or a parallel task) and then
//! goes back to a pool. The memory of a context is never used for anything else, so a stale reference can do no worse
//! than wake one for nothing.
//! Apart from its atomics, only the worker that holds its green thread touches it.

mod arena;
mod cancel;
pub mod pool;
mod wait;

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicI64, AtomicUsize};

pub use self::cancel::Cancelled;
pub use self::wait::Wait;
use super::descriptors::{Callback, TaskType};
use super::tasks::parallel::Scope;
use super::tasks::task::Task;
use super::tasks::waiters::Standing;
use super::thread::Green;
use super::thread::queue::{Kind, Node};
use super::thread::turn::{self, Job};
use super::thread::visit::{self, Visit};
use super::{Runtime, Worker};
use crate::fibers::Fiber;
use crate::values::Heap;
use crate::values::walk::Leftovers;

/// The calling fiber.
pub type Cx = &'static Context;

/// `MxContext`: the stack on which generated code is running.
#[repr(C)]
pub struct Context {
    pub(crate) fiber: Fiber<Worker>,
    pub(crate) node: Node,
    /// The address of a fiber that was woken a little after this one, and will soon want to be in the cache. A hint.
    pub(super) woken_later: AtomicUsize,
    /// Whose code is running. An inline call changes it.
    pub(crate) green: Workplace,
    /// `None` for the owner of a green thread: `main`, a plain handler or a parallel task.
    pub(super) coroutine: Cell<Option<NonNull<Task>>>,
    /// The innermost inline call.
    pub(crate) visit: Cell<Option<NonNull<Visit>>>,
    /// The parallel task that is running.
    pub(crate) scope: Cell<Option<NonNull<Scope>>>,
    /// What the fiber is parked for.
    pub(crate) wait: Cell<Option<Wait>>,
    /// The variables on this stack that are no owners for a walk.
    pub(crate) leftovers: Leftovers,
    /// The result of its I/O operation.
    pub(crate) io_result: AtomicI64,
    /// An address in the frame that last waited for I/O. A hint.
    pub(super) io_frame: AtomicUsize,
    job: Cell<Option<Job>>,
    /// The id of its green thread while it is parked for a sibling, and otherwise 0.
    awaited_thread: AtomicUsize,
    /// What the latest C call of its own job left. An inline call has another.
    c_errno: Cell<i32>,
    /// Its place among the parked fibers of a supervised service.
    pub(super) parked_index: Cell<u32>,
    /// How it stands in a line of `Waiters`.
    pub(super) standing: Cell<Standing>,
}

/// The green thread in which a fiber has a job. That keeps the record alive, and an idle fiber's is never asked for.
pub(crate) struct Workplace(Cell<NonNull<Green>>);

impl Workplace {
    #[inline]
    pub fn get(&self) -> &Green {
        // SAFETY: a green thread is not freed while a fiber has a job in it.
        unsafe { self.0.get().as_ref() }
    }

    #[inline]
    pub(super) fn as_ptr(&self) -> NonNull<Green> {
        self.0.get()
    }

    /// # Safety
    /// The fiber has a job in `green`, or is about to be given one.
    #[inline]
    pub(super) unsafe fn replace(&self, green: NonNull<Green>) -> NonNull<Green> {
        self.0.replace(green)
    }
}

// SAFETY: see the module comment. The inbox and the scheduler's queues order one holder's accesses before the next's.
unsafe impl Sync for Context {}

/// Why a fiber has gone back to its worker.
#[derive(Clone, Copy, Default)]
pub enum Pause {
    /// The job is over.
    #[default]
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
    /// An inline call that had to wait is over, and the fiber goes back to the caller that it has left in
    /// [`Worker::returning_to`]. With no payload here, a pause fits in a register.
    Returned,
}

impl Context {
    fn new(worker: &'static Worker) -> Context {
        Context {
            fiber: Fiber::new(worker),
            node: Node::new(Kind::Fiber),
            woken_later: AtomicUsize::new(0),
            green: Workplace(Cell::new(NonNull::dangling())),
            coroutine: Cell::new(None),
            visit: Cell::new(None),
            scope: Cell::new(None),
            wait: Cell::new(None),
            leftovers: Leftovers::default(),
            io_result: AtomicI64::new(0),
            io_frame: AtomicUsize::new(0),
            c_errno: Cell::new(0),
            job: Cell::new(None),
            parked_index: Cell::new(0),
            awaited_thread: AtomicUsize::new(0),
            standing: Cell::new(Standing::Woken),
        }
    }

    /// Where the running coroutine or handler keeps the `errno` of its latest C call.
    #[inline]
    pub(crate) fn c_errno(&self) -> &Cell<i32> {
        super::thread::visit::visits(self).next().map_or(&self.c_errno, |visit| &visit.c_errno)
    }

    /// What the fiber runs each time that it is taken from the pool. Inlined, since every parked tenant keeps a copy
    /// of this frame.
    #[inline(always)]
    fn do_job(&'static self) -> Pause {
        self.job.take().into_iter().for_each(|job| turn::perform(self, job));
        self.fiber.unwinding.set(false);
        Pause::Done
    }

    /// Not to be kept across a wait, nor across a call of generated code.
    #[inline]
    pub(crate) fn worker(&self) -> &'static Worker {
        self.fiber.host.get()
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
        self.fiber.attach(worker);
        worker.set_running(self);
        // SAFETY: only the holder resumes a fiber, and it has just taken this one from a queue or the pool.
        unsafe { self.fiber.resume(worker) }
    }

    /// Goes back to the worker. Callers whose inline calls are on this stack carry on without it.
    #[inline]
    pub(crate) fn pause(&self, why: Pause) {
        if self.visit.get().is_some() {
            visit::release_callers(self);
        }
        // SAFETY: the runtime pauses only the context that generated code has passed to it, which is the running one.
        unsafe { self.fiber.suspend(why) };
        if self.green.get().is_ending() {
            std::hint::cold_path();
            self.fiber.unwinding.set(true);
        }
    }

    /// Whether a panic has ended the life of this fiber's service. Every wait then ends at once, and generated code
    /// returns from each function after releasing what it holds.
    #[inline]
    pub(crate) fn is_unwinding(&self) -> bool {
        self.fiber.unwinding.get()
    }

    /// Looks at the coroutine that the fiber is running, if it is running one.
    #[inline]
    pub(crate) fn with_coroutine<T>(&self, look: impl FnOnce(&Task) -> T) -> Option<T> {
        // SAFETY: the task's producer is on this fiber's stack for as long as the field is set.
        self.coroutine.get().map(|task| look(unsafe { task.as_ref() }))
    }

    /// Runs generated code on a frame or an object, if there is any to run.
    #[inline]
    pub(crate) fn call(&self, callback: Option<Callback>, argument: *mut c_void) {
        if let Some(callback) = callback {
            self.fiber.with_room(move || callback(self, argument));
        }
    }

    /// Runs a task's own code.
    #[inline]
    pub(crate) fn run(&self, kind: &TaskType, state: *mut c_void, frame: *mut c_void) {
        if self.fiber.is_short_of(0) {
            self.run_on_new_segment(kind, state, frame)
        } else {
            (kind.run)(self, state, frame)
        }
    }

    /// Apart from `run`, so that the usual case builds no closure.
    #[cold]
    #[inline(never)]
    fn run_on_new_segment(&self, kind: &TaskType, state: *mut c_void, frame: *mut c_void) {
        self.fiber.grow(0, || (kind.run)(self, state, frame));
    }

    /// Whether this fiber may run another green thread's work on its own stack.
    #[inline]
    pub(crate) fn may_run_inline(&self) -> bool {
        !self.fiber.is_tenant() && self.worker().preempting_simulation().is_none_or(|it| it.may_run_inline())
    }

    /// Due after each act that another green thread can see, which in a simulation may then overtake this one.
    #[inline]
    pub(crate) fn offer_race(&self) {
        if self.worker().preempting_simulation().is_some_and(|it| it.is_overtaken()) {
            self.pause(Pause::Preempted);
        }
    }
}
