//! Tasks: a coroutine, a message or a parallel task, as one block that holds a header and then the frame.
//!
//! ```text
//!   [ node | kind | outcome | runner ][ failed | result | arguments ... ]
//!   ^ Task                            ^ what generated code is given
//! ```
//!
//! Who may free the block is said by three owning types, none of which can be copied. A `&Task` only borrows it.
//!
//! - A [`Frame`] is the only owner: of a task that has not been queued yet, or of one that has finished.
//! - Queueing splits it into a [`Producer`], which runs the task, and a [`Consumer`], which wants the result.
//! - Each of those gives up its half once, through the [`Outcome`]. Whichever does so second has the whole again.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::parallel;
use super::watch::{Watch, Watcher};
use crate::fibers::protocol::outcome::{Outcome, State};
use crate::green::descriptors::TaskType;
use crate::green::reports::panic::Panic;
use crate::green::thread::queue::{Kind, Node, Queued};
use crate::green::{Context, Cx, Wait, Worker};
use crate::values::Site;

#[repr(C)]
pub struct Task {
    pub node: Node,
    pub kind: &'static TaskType,
    pub(super) outcome: Outcome,
    /// The address of the fiber that runs it as a coroutine, or of a parallel task's scope. At first 0.
    pub(super) runner: AtomicUsize,
}

/// The only owner of a task. It points to the frame, as generated code does.
#[repr(transparent)]
#[must_use]
pub struct Frame(NonNull<Task>);

/// The duty to run a task and finish it.
#[must_use]
pub struct Producer(NonNull<Task>);

/// The claim on a task's result.
#[repr(transparent)]
#[must_use]
pub struct Consumer(NonNull<Task>);

impl Task {
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.outcome.state() == State::Finished
    }

    #[inline]
    pub fn is_disowned(&self) -> bool {
        self.outcome.state() == State::Disowned
    }

    /// Tells a coroutine, or a handler that runs as one, that its result is not wanted.
    pub(super) fn request_cancel(&self, cx: Cx) {
        // `run_as_coroutine` stores and loads these two the other way round, so one side sees the other.
        self.node.cancelled.store(true, SeqCst);
        if let fiber @ 1.. = self.runner.load(SeqCst) {
            // SAFETY: `run_as_coroutine` stored this address.
            cx.wake_sibling(unsafe { Context::at(fiber) });
        }
    }
}

impl Frame {
    /// A task whose frame is uninitialised.
    #[inline]
    pub fn new(worker: &Worker, kind: &'static TaskType) -> Frame {
        let block = worker.heap.alloc(size_of::<Task>() + kind.frame_size).cast();
        let (node, outcome, runner) = (Node::new(Kind::Message), Outcome::new(true), AtomicUsize::new(0));
        // SAFETY: the block is fresh and starts with room for a header.
        unsafe {
            block.write(Task { node, kind, outcome, runner });
            Frame::of(block)
        }
    }

    /// What a wait gives in place of a result when the waiter is unwinding: a failure whose error is empty.
    #[cold]
    pub fn unwound(worker: &Worker, kind: &'static TaskType) -> Frame {
        let frame = Frame::new(worker, kind);
        // SAFETY: the frame is ours, has this size, and is aligned for its first word.
        unsafe {
            frame.as_ptr().write_bytes(0, kind.frame_size);
            (kind.frame_size >= size_of::<i64>()).then(|| frame.as_ptr().cast::<i64>().write(1));
        }
        frame
    }

    /// # Safety
    /// The caller is the task's only owner.
    #[inline]
    unsafe fn of(task: NonNull<Task>) -> Frame {
        // SAFETY: the frame is the rest of the block.
        Frame(unsafe { task.add(1) })
    }

    #[inline]
    fn header(&self) -> NonNull<Task> {
        // SAFETY: a frame lies just behind its header.
        unsafe { self.0.sub(1) }
    }

    #[inline]
    pub fn as_ptr(&self) -> *mut c_void {
        self.0.as_ptr().cast()
    }

    /// For a task that is about to be queued as `kind`.
    #[inline]
    pub fn split(self, kind: Kind) -> (Producer, Consumer) {
        self.node.kind.set(kind);
        (Producer(self.header()), Consumer(self.header()))
    }

    /// For a message whose result nobody wants.
    #[inline]
    pub fn into_producer(self) -> Producer {
        // SAFETY: nobody else has seen the task yet.
        unsafe { self.header().as_mut().outcome = Outcome::new(false) };
        Producer(self.header())
    }

    /// Frees the block, and nothing that the frame holds.
    #[inline]
    pub fn free(self, worker: &Worker) {
        // SAFETY: we are the only owner, and `new` allocated this much.
        unsafe { worker.heap.free(self.header().cast(), size_of::<Task>() + self.kind.frame_size) }
    }

    /// Releases the result of a finished task, if it has one, and frees the block.
    #[inline(always)]
    pub fn discard(self, cx: Cx) {
        let has_result = match self.node.kind.get() {
            Kind::Parallel => parallel::take_scope(&self).has_result(),
            kind => kind != Kind::Unwound,
        };
        if has_result {
            cx.call(self.kind.drop_result, self.as_ptr());
        }
        self.free(cx.worker());
    }
}

impl Producer {
    /// # Safety
    /// The node came from `into_node`.
    #[inline]
    pub unsafe fn from_node(node: Queued) -> Producer {
        Producer(node.into_raw().cast())
    }

    #[inline]
    pub fn into_node(self) -> Queued {
        // SAFETY: a task starts with its node, and lives until its producer has finished it.
        unsafe { Queued::from_raw(self.0.cast()) }
    }

    #[inline]
    pub fn frame(&self) -> *mut c_void {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    /// For when the result has been written.
    #[inline(always)]
    pub fn finish(self, cx: Cx) {
        match self.outcome.finish() {
            // SAFETY: the exchange has taken the watcher out of the outcome.
            State::Watched(watcher) => unsafe { Watcher::from_word(watcher) }.notify(cx),
            // SAFETY: the consumer has gone.
            State::Disowned => unsafe { Frame::of(self.0) }.discard(cx),
            State::Pending | State::Finished => {}
        }
    }

    /// For a coroutine that was dropped before it started, whose arguments have been released.
    pub fn free_abandoned(self, worker: &Worker) {
        assert!(self.is_disowned());
        // SAFETY: the consumer has gone.
        unsafe { Frame::of(self.0) }.free(worker);
    }

    /// Makes this the fiber's coroutine while `body` runs, so that a cancel reaches the fiber.
    #[inline]
    pub fn run_as_coroutine(&self, cx: Cx, body: impl FnOnce()) {
        // Only a message can be cancelled from another thread.
        let is_message = self.node.kind.get() == Kind::Message;
        self.runner.store(cx.address(), if is_message { SeqCst } else { Relaxed });
        cx.coroutine.set(Some(self.0));
        body();
        cx.coroutine.set(None);
    }

    /// The job of a coroutine's fiber.
    #[inline(always)]
    pub fn run_coroutine(self, cx: Cx) {
        let green = cx.green.get();
        self.node.kind.set(Kind::Started);
        cx.worker().counts.coroutines.add(1);
        if green.is_ending() {
            cx.call(self.kind.abandon, self.frame());
        } else {
            self.run_as_coroutine(cx, || (self.kind.run)(cx, std::ptr::null_mut(), self.frame()));
        }
        if green.is_ending() {
            self.node.kind.set(Kind::Unwound);
        }
        self.finish(cx);
        green.count_coroutines(-1);
        cx.worker().counts.coroutines.add(-1);
    }
}

impl Consumer {
    /// Gives the consumer back if the task has not finished.
    #[inline]
    pub fn into_frame(self) -> Result<Frame, Consumer> {
        // SAFETY: the producer has gone.
        if self.is_finished() { Ok(unsafe { Frame::of(self.0) }) } else { Err(self) }
    }

    /// Waits until the task has finished, unless the waiter has to unwind first.
    #[inline]
    pub fn join(self, cx: Cx, site: Option<&'static Site>) -> Frame {
        let mut watch = Watch::new(cx);
        while !cx.is_unwinding() {
            if !watch.is_finished(&self) {
                cx.park(Wait::Task(self.kind.name, site));
            } else if self.node.kind.get() == Kind::Unwound {
                // A library's global may keep such a promise from one call to the next.
                raise_unwound(cx, site);
            } else {
                // SAFETY: the producer has gone.
                return unsafe { Frame::of(self.0) };
            }
        }
        let kind = self.kind;
        self.disown(cx);
        Frame::unwound(cx.worker(), kind)
    }

    /// Says that the result is not wanted. A coroutine that has not started never will.
    pub fn disown(self, cx: Cx) {
        let kind = self.node.kind.get();
        if (kind == Kind::Started || self.kind.overlaps) && !self.is_finished() {
            self.request_cancel(cx);
        }
        match self.outcome.disown() {
            // SAFETY: the producer has gone.
            State::Finished => return unsafe { Frame::of(self.0) }.discard(cx),
            // SAFETY: the exchange has taken the watcher out of the outcome.
            State::Watched(watcher) => unsafe { Watcher::from_word(watcher) }.notify(cx),
            State::Pending | State::Disowned => {}
        }
        // Any other task may have been freed by now. This one waits in the queue of the caller's own green thread.
        if kind == Kind::Coroutine {
            self.node.kind.set(Kind::Abandoned);
            cx.call(self.kind.abandon, self.0.as_ptr().wrapping_add(1).cast());
        }
    }
}

#[cold]
#[inline(never)]
fn raise_unwound(cx: Cx, site: Option<&'static Site>) {
    Panic::at(site, b"the awaited coroutine was ended by an earlier panic").raise(cx);
}

impl Deref for Frame {
    type Target = Task;

    #[inline]
    fn deref(&self) -> &Task {
        // SAFETY: the block lives as long as its owner.
        unsafe { self.header().as_ref() }
    }
}

impl Deref for Producer {
    type Target = Task;

    #[inline]
    fn deref(&self) -> &Task {
        // SAFETY: the block lives until both halves have been given up.
        unsafe { self.0.as_ref() }
    }
}

impl Deref for Consumer {
    type Target = Task;

    #[inline]
    fn deref(&self) -> &Task {
        // SAFETY: the block lives until both halves have been given up.
        unsafe { self.0.as_ref() }
    }
}
