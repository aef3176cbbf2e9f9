//! `MxPromise`: the cell through which one green thread consumes a task, and the ways to wait on it.

use std::cell::Cell;
use std::ptr::NonNull;

use super::queue::Kind;
use super::task::{Frame, TaskRef, Watch};
use crate::abi::{At, Site};
use crate::fatal::{self, Exit};
use crate::fiber::{Cx, Wait};
use crate::memory::array::Array;
use crate::memory::count::Count;
use crate::time::Timer;

#[repr(C)]
pub struct Promise {
    count: Count,
    task: Cell<Option<TaskRef>>,
}

impl Promise {
    #[inline]
    pub fn create(cx: Cx, task: TaskRef) -> NonNull<Promise> {
        cx.worker().counts.promises.add(1);
        cx.heap().place(Promise { count: Count::one(), task: Cell::new(Some(task)) })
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

#[unsafe(no_mangle)]
extern "C" fn mx_async(cx: Cx, frame: Frame) -> NonNull<Promise> {
    let (task, green) = (frame.task(), cx.green.get());
    task.node.kind.set(Kind::Coroutine);
    green.absorb_wakes();
    green.ready.push_back(task.as_node());
    green.coroutines.set(green.coroutines.get() + 1);
    Promise::create(cx, task)
}

#[unsafe(no_mangle)]
extern "C" fn mx_await(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) -> Frame {
    let task = Promise::consume(promise, cx, site);
    task.join(cx, site);
    task.frame()
}

#[unsafe(no_mangle)]
extern "C" fn mx_await_any(cx: Cx, promises: &Array<Option<&Promise>>, site: Option<&'static Site>) -> usize {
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

#[unsafe(no_mangle)]
extern "C" fn mx_await_within(
    cx: Cx,
    promise: Option<&Promise>,
    milliseconds: u64,
    site: Option<&'static Site>,
) -> bool {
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

#[unsafe(no_mangle)]
extern "C" fn mx_cancel(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) {
    let task = Promise::consume(promise, cx, site);
    if task.node.kind.get() == Kind::Parallel {
        super::parallel::cancel(cx, task);
    }
    task.disown(cx);
}

#[unsafe(no_mangle)]
extern "C" fn mx_promise_token(_: Cx, promise: Option<&Promise>) -> usize {
    promise.and_then(|promise| promise.task.get()).map_or(0, |task| task.0.addr().get())
}

#[unsafe(no_mangle)]
extern "C" fn mx_promise_transfer(cx: Cx, promise: Option<&Promise>) -> Option<NonNull<Promise>> {
    let promise = promise?;
    let Some(owners @ 2..) = promise.count.plain_owners() else { return Some(NonNull::from(promise)) };
    promise.count.set_plain_owners(owners - 1);
    Some(cx.heap().place(Promise { count: Count::one(), task: Cell::new(promise.task.take()) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mx_promise_destroy(cx: Cx, promise: Option<NonNull<Promise>>) {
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
