//! `MxPromise`: the cell through which one green thread consumes a task, and the ways to wait on it.

use std::cell::Cell;
use std::ptr::NonNull;

use super::task::{Frame, TaskRef, Watch};
use crate::green::thread::queue::Kind;
use crate::green::{Cx, Timer, Wait};
use crate::platform::fatal::{self, Exit};
use crate::values::{Array, At, Count, Owned, Site};

#[repr(C)]
pub struct Promise {
    pub(crate) count: Count,
    pub(crate) task: Cell<Option<TaskRef>>,
}

impl Promise {
    #[inline]
    pub fn create(cx: Cx, task: TaskRef) -> Owned<Promise> {
        cx.worker().counts.promises.add(1);
        Owned::new(cx.heap(), Promise { count: Count::one(), task: Cell::new(Some(task)) })
    }

    #[inline]
    fn take(&self, cx: Cx) -> Option<TaskRef> {
        self.task.take().inspect(|_| cx.worker().counts.promises.add(-1))
    }

    /// Empties the cell, or ends the program if it is empty.
    #[inline]
    pub fn consume(promise: Option<&Promise>, cx: Cx, site: Option<&'static Site>) -> TaskRef {
        promise.and_then(|promise| promise.take(cx)).unwrap_or_else(|| consumed_twice(site))
    }
}

#[cold]
fn consumed_twice(site: Option<&'static Site>) -> ! {
    let reason = "has already been awaited, cancelled or moved out of its slot";
    fatal::stop(Exit::EmptyPromise, format_args!("the promise{} {reason}", At(site)))
}

#[inline]
pub fn start_coroutine(cx: Cx, frame: Frame) -> Owned<Promise> {
    let (task, green) = (frame.task(), cx.green.get());
    task.node.kind.set(Kind::Coroutine);
    green.absorb_wakes();
    green.ready.push_back(task.as_node());
    green.coroutines.set(green.coroutines.get() + 1);
    Promise::create(cx, task)
}

#[inline]
pub fn wait(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) -> Frame {
    let task = Promise::consume(promise, cx, site);
    task.join(cx, site);
    task.frame()
}

#[inline]
pub fn wait_for_any(cx: Cx, promises: &Array<Option<&Promise>>, site: Option<&'static Site>) -> usize {
    let mut watch = Watch::new(cx);
    loop {
        let tasks = || promises.elements().iter().map(|cell| cell.and_then(|cell| cell.task.get()));
        let finished = tasks().position(|task| task.is_some_and(TaskRef::is_finished));
        if let Some(index) = finished.or_else(|| tasks().position(|task| task.is_some_and(|t| watch.is_finished(t)))) {
            return index;
        }
        cx.park(Wait::Any(tasks().flatten().count(), site));
        watch.pass_on();
    }
}

#[inline]
pub fn wait_within(cx: Cx, promise: Option<&Promise>, milliseconds: u64, site: Option<&'static Site>) -> bool {
    let task = || promise.and_then(|promise| promise.task.get()).unwrap_or_else(|| consumed_twice(site));
    let (mut watch, timer) = (Watch::new(cx), Timer::after(cx, milliseconds));
    while !watch.is_finished(task()) {
        if timer.has_fired() {
            return false;
        }
        cx.park(Wait::Outside("a promise or a timer"));
    }
    true
}

#[inline]
pub fn cancel(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) {
    let task = Promise::consume(promise, cx, site);
    if task.node.kind.get() == Kind::Parallel {
        super::parallel::cancel(cx, task);
    }
    task.disown(cx);
}

#[inline]
pub fn token(promise: Option<&Promise>) -> usize {
    promise.and_then(|promise| promise.task.get()).map_or(0, |task| task.0.addr().get())
}

#[inline]
pub fn transfer(cx: Cx, promise: Owned<Promise>) -> Owned<Promise> {
    let Some(owners @ 2..) = promise.count.plain_owners() else { return promise };
    promise.count.set_plain_owners(owners - 1);
    Owned::new(cx.heap(), Promise { count: Count::one(), task: Cell::new(promise.task.take()) })
}

/// # Safety
/// The last owner of the cell has gone.
#[inline]
pub unsafe fn destroy(cx: Cx, promise: Option<NonNull<Promise>>) {
    let Some(promise) = promise else { return };
    // SAFETY: the last owner has gone, so the cell is ours to empty and free.
    let task = unsafe {
        let task = promise.as_ref().take(cx);
        cx.heap().free(promise.cast(), size_of::<Promise>());
        task
    };
    if let Some(task) = task {
        task.disown(cx);
    }
}
