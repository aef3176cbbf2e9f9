//! A worker: what one processor needs to run turns. One thread at a time uses it; others read only its atomics.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize};

use super::halt;
use crate::fibers::{self, SegmentCache};
use crate::green::context::pool::FiberPool;
use crate::green::reports::panic::Panic;
use crate::green::thread::Green;
use crate::green::{Context, Cx, Pause, Runtime, runtime};
use crate::seams::scheduler::{Caller, FAIRNESS, Place, Simulation, Turn};
use crate::values::Heap;
use crate::values::walk::Walk;

#[repr(C, align(128))]
pub struct Worker {
    /// First, since C takes a pointer to the worker for one to its heap.
    pub heap: Heap,
    pub index: usize,
    pub fibers: FiberPool,
    pub segments: SegmentCache,
    pub walk: RefCell<Walk>,
    pub counts: Counts,
    /// Set by a fiber just before it pauses with [`Pause::Returned`].
    pub returning_to: Cell<NonNull<Green>>,
    /// The latest turn that was let go on when it was due to yield, as `turns` counts them.
    pub warned_turn: Cell<u64>,
    /// 1 if every loop poll is to fail, so that the scheduler decides on preemption by itself.
    limit_mask: usize,
    steps: Cell<u32>,
    /// Stepped as a turn begins and as it ends, so odd during one.
    turns: AtomicU64,
    /// The address of the fiber that was resumed last.
    running: AtomicUsize,
}

// SAFETY: see the module comment. The leak check reads every heap, but only once nothing else can run.
unsafe impl Sync for Worker {}
// SAFETY: nothing in a worker is tied to the thread that used it last.
unsafe impl Send for Worker {}

/// What began on this worker less what ended on it. Only the sum over all workers means anything.
#[derive(Default)]
pub struct Counts {
    pub fibers: Counter,
    pub promises: Counter,
    pub services: Counter,
    /// Coroutines that have started.
    pub coroutines: Counter,
    /// These four only grow.
    pub messages: Counter,
    pub operations: Counter,
    pub preemptions: Counter,
    pub restarts: Counter,
    /// Fibers that wait for a timer, the reactor or a helper thread.
    pub outside_waits: Counter,
    /// Parked fibers that the program's exit waits for.
    pub exit_holds: Counter,
}

/// Written by one thread, so a step needs no locked instruction.
#[derive(Default)]
pub struct Counter(AtomicI64);

impl Counter {
    #[inline]
    pub fn add(&self, amount: i64) {
        self.0.store(self.get() + amount, Relaxed);
    }

    #[inline]
    pub fn get(&self) -> i64 {
        self.0.load(Relaxed)
    }
}

impl Worker {
    pub fn new(index: usize, system_heap: bool, check_always: bool) -> Worker {
        Worker {
            heap: Heap::new(system_heap),
            index,
            fibers: FiberPool::default(),
            segments: SegmentCache::default(),
            walk: RefCell::default(),
            counts: Counts::default(),
            returning_to: Cell::new(NonNull::dangling()),
            warned_turn: Cell::new(0),
            limit_mask: usize::from(check_always),
            steps: Cell::new(0),
            turns: AtomicU64::new(0),
            running: AtomicUsize::new(0),
        }
    }

    #[inline]
    pub fn runtime(&self) -> &'static Runtime {
        runtime::get()
    }

    /// What the scheduler is told of a call from the thread that is using this worker.
    #[inline]
    pub fn caller(&self) -> Caller<'_> {
        Caller::new(self.index, self.is_in_turn())
    }

    /// Passes a turn to the scheduler. From any thread: `from` is the caller's worker, if it has one.
    #[inline]
    pub fn schedule(from: Option<&Worker>, turn: Turn, place: Place) {
        runtime::get().scheduler.schedule(from.map(Worker::caller), turn, place);
    }

    /// Whether another green thread is waiting for this worker.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.runtime().scheduler.has_work(self.caller())
    }

    /// The simulation, if there is one and it decides when green threads are preempted.
    #[inline]
    pub fn preempting_simulation(&self) -> Option<&'static dyn Simulation> {
        if self.limit_mask == 0 { None } else { self.runtime().simulation }
    }

    /// Due as the worker goes idle: gives up the memory that a burst has left with it.
    #[inline]
    pub fn tidy(&self) {
        self.segments.tidy();
        if self.heap.tidy() {
            self.fibers.empty();
        }
    }

    /// Counts a step. True once in [`FAIRNESS`].
    #[inline]
    pub fn tick(&self) -> bool {
        let is_due = self.is_about_to_tick();
        self.steps.set(if is_due { 0 } else { self.steps.get() + 1 });
        is_due
    }

    /// What the next `tick` will say.
    #[inline]
    pub fn is_about_to_tick(&self) -> bool {
        self.steps.get() + 1 == FAIRNESS
    }

    #[inline]
    pub fn begin_turn(&self) {
        self.turns.store(self.turns() + 1, Relaxed);
        self.runtime().monitor.keep_awake();
        halt::obey(self, None);
    }

    #[inline]
    pub fn end_turn(&self) {
        self.turns.store(self.turns() + 1, Release);
    }

    #[inline]
    pub fn turns(&self) -> u64 {
        self.turns.load(Relaxed)
    }

    #[inline]
    pub fn is_in_turn(&self) -> bool {
        self.turns() % 2 == 1
    }

    #[inline]
    pub fn set_running(&self, fiber: Cx) {
        self.running.store(fiber.address(), Release);
    }

    /// From any thread.
    pub fn request_preemption(&self) {
        if let fiber @ 1.. = self.running.load(Acquire) {
            // SAFETY: `set_running` stored this address.
            unsafe { Context::at(fiber) }.fiber.request_preemption();
        }
    }
}

impl fibers::Host for Worker {
    type Pause = Pause;

    #[inline]
    fn heap(&self) -> &Heap {
        &self.heap
    }

    #[inline]
    fn segments(&self) -> &SegmentCache {
        &self.segments
    }

    #[inline]
    fn limit_mask(&self) -> usize {
        self.limit_mask
    }

    fn stack_overflow(&self) -> ! {
        Panic::at(None, b"stack overflow").exit()
    }
}
