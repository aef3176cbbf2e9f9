//! Parallel tasks, and the tree along which they are cancelled.
//!
//! A task gets a green thread only when a scheduler starts it. If its parent awaits it first, the parent claims it
//! and runs it as a plain call, so a recursive fan-out needs about as many stacks as there are processors.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, Weak};

use super::promise::Promise;
use super::task::{Frame, Producer, Task};
use super::watch::Watch;
use crate::green::reports::trace;
use crate::green::thread::queue::Kind;
use crate::green::thread::turn;
use crate::green::{Context, Cx, Timer, Wait};
use crate::platform::sync::Lock;
use crate::seams::scheduler::Place;
use crate::values::{Owned, Site};

/// The scope of `main`.
static ROOT: LazyLock<Arc<Scope>> = LazyLock::new(Arc::default);

/// A task's place in the tree. It outlives the task while it has descendants, so that cancellation still reaches them.
#[derive(Default)]
pub struct Scope {
    parent: Option<Arc<Scope>>,
    children: Mutex<Vec<Weak<Scope>>>,
    /// For whoever claims it.
    task: Cell<Option<Producer>>,
    claimed: AtomicBool,
    cancelled: AtomicBool,
    /// Whether the task has been told to give up, or never ran.
    gave_up: AtomicBool,
    /// The address of the fiber that runs the task, or 0.
    fiber: AtomicUsize,
}

// SAFETY: `task` is used only by the one thread that wins `claim`.
unsafe impl Send for Scope {}
// SAFETY: as above.
unsafe impl Sync for Scope {}

impl Scope {
    /// True for the one caller that is to run the task.
    pub fn claim(&self) -> bool {
        !self.is_claimed() && !self.claimed.swap(true, AcqRel)
    }

    pub fn is_claimed(&self) -> bool {
        self.claimed.load(Relaxed)
    }

    pub fn has_result(&self) -> bool {
        !self.gave_up.load(Acquire)
    }

    /// Whether the task must give up at this wait.
    fn must_give_up(&self) -> bool {
        let cancelled = self.cancelled.load(SeqCst);
        if cancelled {
            self.gave_up.store(true, Release);
        }
        cancelled
    }

    fn cancel_subtree(self: Arc<Scope>, cx: Cx) {
        let mut pending = vec![self];
        while let Some(scope) = pending.pop() {
            if scope.cancelled.swap(true, SeqCst) {
                continue;
            }
            pending.extend(scope.children.locked().iter().filter_map(Weak::upgrade));
            if let fiber @ 1.. = scope.fiber.load(SeqCst) {
                // SAFETY: `run` stored this address.
                unsafe { Context::at(fiber) }.wake(Some(cx.worker()), Place::Back);
            }
        }
    }
}

impl Drop for Scope {
    /// A long line of ancestors is freed by a loop, not by recursion.
    fn drop(&mut self) {
        while let Some(mut parent) = self.parent.take().and_then(Arc::into_inner) {
            self.parent = parent.parent.take();
        }
    }
}

/// A new count of the scope at this address.
///
/// # Safety
/// The address came from an `Arc` that is still alive.
unsafe fn share(scope: *const Scope) -> Arc<Scope> {
    // SAFETY: the caller's promise.
    unsafe {
        Arc::increment_strong_count(scope);
        Arc::from_raw(scope)
    }
}

fn current(cx: Cx) -> *const Scope {
    cx.scope.get().map_or_else(|| Arc::as_ptr(&ROOT), |scope| scope.as_ptr())
}

fn must_give_up(cx: Cx) -> bool {
    // SAFETY: `run` keeps the scope alive for as long as it is the fiber's.
    cx.scope.get().is_some_and(|scope| unsafe { scope.as_ref() }.must_give_up())
}

fn scope_of(task: &Task) -> Arc<Scope> {
    // SAFETY: a parallel task has a count of its scope until `take_scope`.
    unsafe { share(std::ptr::with_exposed_provenance(task.runner.load(Relaxed))) }
}

/// For the last owner of a finished parallel task, once.
pub(super) fn take_scope(task: &Task) -> Arc<Scope> {
    // SAFETY: this is the count that `spawn` stored.
    unsafe { Arc::from_raw(std::ptr::with_exposed_provenance(task.runner.load(Relaxed))) }
}

pub fn cancel(cx: Cx, task: &Task) {
    scope_of(task).cancel_subtree(cx);
}

/// For when `main` has returned.
pub fn cancel_all_tasks(cx: Cx) {
    if let Some(root) = LazyLock::get(&ROOT) {
        Arc::clone(root).cancel_subtree(cx);
    }
}

/// Runs a claimed task as the owner of its own green thread.
#[inline(never)]
pub fn run_alone(cx: Cx, scope: Arc<Scope>) {
    run(cx, &scope);
    cx.green.get().serving.set(false);
}

/// A task starts even if it has been cancelled, since it is only at a wait that one stops.
fn run(cx: Cx, scope: &Arc<Scope>) {
    let Some(task) = scope.task.take() else { return };
    let outer = cx.scope.replace(NonNull::new(Arc::as_ptr(scope).cast_mut()));
    scope.fiber.store(cx.address(), SeqCst);
    cx.run(task.kind, std::ptr::null_mut(), task.frame());
    scope.fiber.store(0, Relaxed);
    cx.scope.set(outer);
    task.finish(cx);
}

#[inline]
pub fn spawn(cx: Cx, frame: Frame) -> Owned<Promise> {
    let (producer, task) = frame.split(Kind::Parallel);
    cx.runtime().go_parallel();
    trace::event(cx, "spawn", &task.kind.name);
    // SAFETY: the running task's scope is alive, and so is the root.
    let parent = unsafe { share(current(cx)) };
    let mut scope = Scope::default();
    (scope.parent, scope.task) = (Some(parent), Cell::new(Some(producer)));
    let scope = Arc::new(scope);
    if let Some(parent) = &scope.parent {
        let mut siblings = parent.children.locked();
        if siblings.len() == siblings.capacity() {
            siblings.retain(|sibling| sibling.strong_count() > 0);
            let live = siblings.len();
            siblings.reserve(live);
        }
        siblings.push(Arc::downgrade(&scope));
        // Under the lock, so that a cancellation either finds the child or is found here.
        scope.cancelled.store(parent.cancelled.load(SeqCst), Relaxed);
    }
    task.runner.store(Arc::into_raw(Arc::clone(&scope)).expose_provenance(), Relaxed);
    cx.runtime().scheduler.schedule_task(cx.worker().caller(), turn::of_task(scope));
    cx.offer_race();
    Promise::create(cx, Some(task))
}

#[inline]
pub fn wait(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) -> Option<Frame> {
    let task = Promise::consume(promise, cx, site);
    let scope = scope_of(&task);
    // Only a child is sure to be cancelled along with the caller, which cannot give up while it runs one.
    let is_child = scope.parent.as_ref().is_some_and(|parent| Arc::as_ptr(parent) == current(cx));
    if is_child && cx.may_run_inline() && scope.claim() {
        cx.runtime().scheduler.prune_tasks(cx.worker().caller());
        run(cx, &scope);
    }
    let mut watch = Watch::new(cx);
    while !must_give_up(cx) {
        if !watch.is_finished(&task) {
            cx.park(Wait::Task(task.kind.name, site));
        } else if scope.has_result() {
            drop(take_scope(&task));
            return task.into_frame().ok();
        } else {
            // SAFETY: as in `must_give_up`.
            unsafe { &*current(cx) }.gave_up.store(true, Release);
            break;
        }
    }
    task.disown(cx);
    None
}

#[inline]
pub fn sleep(cx: Cx, milliseconds: u64) -> bool {
    let timer = Timer::after(cx, milliseconds);
    while !must_give_up(cx) {
        if timer.has_fired() {
            return true;
        }
        cx.park(Wait::Outside("a timer"));
    }
    false
}
