//! Tasks: a coroutine, a message or a parallel task, as one block that holds a header and then the frame.

use std::cell::Cell;
use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::NonNull;

use crate::fibers::protocol::outcome::{Outcome, State};
use crate::green::descriptors::TaskType;
use crate::green::thread::queue::{Kind, Node, NodeRef};
use crate::green::{Context, Cx, Wait, Worker};
use crate::seams::scheduler::Place;
use crate::values::Site;

#[repr(C)]
pub struct Task {
    pub node: Node,
    pub kind: &'static TaskType,
    pub outcome: Outcome,
    /// The address of a started coroutine's fiber, or of a parallel task's scope.
    pub runner: Cell<usize>,
}

/// A task that is alive: the user is its producer or its consumer, and has not yet given that up.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct TaskRef(pub(in crate::green) NonNull<Task>);

impl Deref for TaskRef {
    type Target = Task;

    #[inline]
    fn deref(&self) -> &Task {
        // SAFETY: the type's invariant.
        unsafe { self.0.as_ref() }
    }
}

/// The frame of a task, as generated code holds it.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Frame(NonNull<Task>);

impl Frame {
    #[inline]
    pub fn task(self) -> TaskRef {
        // SAFETY: a frame lies just behind its header.
        TaskRef(unsafe { self.0.sub(1) })
    }

    #[inline]
    pub fn as_ptr(self) -> *mut c_void {
        self.0.as_ptr().cast()
    }
}

impl TaskRef {
    #[inline]
    pub fn new(worker: &Worker, kind: &'static TaskType) -> TaskRef {
        let block = worker.heap.alloc(size_of::<Task>() + kind.frame_size).cast();
        let task = Task { node: Node::new(Kind::Message), kind, outcome: Outcome::new(true), runner: Cell::new(0) };
        // SAFETY: the block is fresh and starts with room for a header.
        unsafe { block.write(task) };
        TaskRef(block)
    }

    #[inline]
    pub fn frame(self) -> Frame {
        // SAFETY: the frame is the rest of the block.
        Frame(unsafe { self.0.add(1) })
    }

    #[inline]
    pub(in crate::green) fn as_node(self) -> NodeRef {
        NodeRef(self.0.cast())
    }

    #[inline]
    pub fn prefetch(self) {
        crate::platform::memory::prefetch(self.0.as_ptr(), size_of::<Task>());
    }

    /// For the last user of the task.
    #[inline]
    pub fn free(self, worker: &Worker) {
        // SAFETY: `new` allocated this much.
        unsafe { worker.heap.free(self.0.cast(), size_of::<Task>() + self.kind.frame_size) }
    }

    #[inline]
    pub fn is_finished(self) -> bool {
        self.outcome.state() == State::Finished
    }

    #[inline]
    pub fn is_disowned(self) -> bool {
        self.outcome.state() == State::Disowned
    }

    /// For the producer, when it is done with the frame.
    #[inline]
    pub fn finish(self, cx: Cx) {
        match self.outcome.finish() {
            // SAFETY: only fibers watch.
            State::Watched(waiter) => unsafe { Context::at(waiter) }.wake(Some(cx.worker()), Place::Next),
            State::Disowned => self.discard(cx),
            State::Pending | State::Finished => {}
        }
    }

    /// For the consumer, which no longer wants the result.
    pub fn disown(self, cx: Cx) {
        let (kind, runner) = (self.node.kind.get(), self.runner.get());
        let state = self.outcome.disown();
        if let State::Watched(waiter) = state {
            // SAFETY: only fibers watch.
            unsafe { Context::at(waiter) }.wake(Some(cx.worker()), Place::Next);
        }
        // A coroutine belongs to the caller's own green thread, so it cannot finish in the meantime.
        match kind {
            _ if state == State::Finished => self.discard(cx),
            Kind::Coroutine => {
                self.node.kind.set(Kind::Abandoned);
                cx.call(self.kind.abandon, self.frame().as_ptr());
            }
            // SAFETY: `run_coroutine` stored this address.
            Kind::Started => unsafe { Context::at(runner) }.wake(Some(cx.worker()), Place::Next),
            _ => {}
        }
    }

    #[inline]
    fn discard(self, cx: Cx) {
        if self.node.kind.get() != Kind::Parallel || super::parallel::take_scope(self).has_result() {
            cx.call(self.kind.drop_result, self.frame().as_ptr());
        }
        self.free(cx.worker());
    }

    /// For the consumer: waits until the task has finished.
    #[inline]
    pub fn join(self, cx: Cx, site: Option<&'static Site>) {
        let mut watch = Watch::new(cx);
        while !watch.is_finished(self) {
            cx.park(Wait::Task(self.kind.name, site));
        }
    }

    pub(in crate::green) fn run_coroutine(self, cx: Cx) {
        self.node.kind.set(Kind::Started);
        self.runner.set(cx.address());
        cx.coroutine.set(Some(self));
        (self.kind.run)(cx, std::ptr::null_mut(), self.frame().as_ptr());
        cx.coroutine.set(None);
        self.finish(cx);
        let green = cx.green.get();
        green.coroutines.set(green.coroutines.get() - 1);
    }
}

/// One wait for tasks. A task wakes only its latest watcher, so that one in turn wakes those it displaced.
pub struct Watch {
    cx: Cx,
    displaced: Vec<Cx>,
}

impl Watch {
    #[inline]
    pub fn new(cx: Cx) -> Watch {
        Watch { cx, displaced: Vec::new() }
    }

    /// If the task has not finished, the fiber will be woken when it does.
    #[inline]
    pub fn is_finished(&mut self, task: TaskRef) -> bool {
        let state = task.outcome.watch(self.cx.address());
        if let State::Watched(other) = state
            && other != self.cx.address()
        {
            // SAFETY: only fibers watch.
            self.displaced.push(unsafe { Context::at(other) });
        }
        state == State::Finished
    }

    /// Wakes the displaced watchers. Due whenever a task that was watched may have finished.
    #[inline]
    pub fn pass_on(&mut self) {
        while let Some(fiber) = self.displaced.pop() {
            fiber.wake(Some(self.cx.worker()), Place::Next);
        }
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        self.pass_on();
    }
}
