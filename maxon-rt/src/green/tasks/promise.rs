//! `MxPromise`: the cell through which one green thread consumes a task, and the ways to wait on it.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;

use super::select::Entry;
use super::task::{Consumer, Frame, Task};
use super::watch::Watch;
use crate::green::thread::queue::Kind;
use crate::green::{Cx, Timer, Wait};
use crate::platform::fatal::{self, Exit};
use crate::values::{At, Count, Owned, Site};

#[repr(C)]
pub struct Promise {
    pub(crate) count: Count,
    pub(crate) task: Cell<Option<Consumer>>,
    /// Set once `awaitAny` has been given an array that holds the cell.
    pub(super) entry: Cell<Option<Arc<Entry>>>,
}

impl Promise {
    #[inline]
    pub fn create(cx: Cx, task: Option<Consumer>) -> Owned<Promise> {
        cx.worker().counts.promises.add(task.is_some().into());
        Owned::new(cx.heap(), Promise { count: Count::one(), task: Cell::new(task), entry: Cell::new(None) })
    }

    /// Looks at the task, unless the cell is empty.
    #[inline]
    pub fn with_task<T>(&self, look: impl FnOnce(&Task) -> T) -> Option<T> {
        let task = self.task.take();
        let seen = task.as_deref().map(look);
        self.task.set(task);
        seen
    }

    #[inline]
    pub fn take(&self, cx: Cx) -> Option<Consumer> {
        let task = self.task.take()?;
        cx.worker().counts.promises.add(-1);
        if let Some(entry) = self.entry.take() {
            entry.retire(cx);
        }
        Some(task)
    }

    /// Empties the cell, or ends the program if it is empty.
    #[inline]
    pub fn consume(promise: Option<&Promise>, cx: Cx, site: Option<&'static Site>) -> Consumer {
        promise.and_then(|promise| promise.take(cx)).unwrap_or_else(|| consumed_twice(site))
    }
}

#[cold]
fn consumed_twice(site: Option<&'static Site>) -> ! {
    let reason = "has already been awaited, cancelled or moved out of its slot";
    fatal::stop(Exit::EmptyPromise, format_args!("the promise{} {reason}", At(site)))
}

/// Queues a coroutine behind those of the calling green thread that are ready.
#[inline]
pub fn start_coroutine(cx: Cx, frame: Frame) -> Owned<Promise> {
    let ((producer, consumer), green) = (frame.split(Kind::Coroutine), cx.green.get());
    green.absorb_wakes();
    green.ready.push_back(producer.into_node());
    green.count_coroutines(1);
    Promise::create(cx, Some(consumer))
}

/// Whether the promise finished in time.
#[inline]
pub fn wait_within(cx: Cx, promise: Option<&Promise>, milliseconds: u64, site: Option<&'static Site>) -> bool {
    let (mut watch, timer) = (Watch::new(cx), Timer::after(cx, milliseconds));
    while !cx.is_unwinding() {
        let is_finished = promise.and_then(|promise| promise.with_task(|task| watch.is_finished(task)));
        if is_finished.unwrap_or_else(|| consumed_twice(site)) {
            return true;
        } else if timer.has_fired() {
            break;
        }
        let outer = cx.fiber.site.replace(site);
        cx.park(Wait::Outside("a promise or a timer"));
        cx.fiber.site.set(outer);
    }
    false
}

#[inline]
pub fn cancel(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) {
    let task = Promise::consume(promise, cx, site);
    if task.node.kind.get() == Kind::Parallel {
        super::parallel::cancel(cx, &task);
    }
    task.disown(cx);
}

/// A number that tells the task from all others, or 0 for an empty cell.
#[inline]
pub fn token(promise: Option<&Promise>) -> usize {
    promise.and_then(|promise| promise.with_task(|task| std::ptr::from_ref(task).addr())).unwrap_or(0)
}

/// A cell with the same task and no other owner.
#[inline]
pub fn transfer(cx: Cx, promise: Owned<Promise>) -> Owned<Promise> {
    let Some(owners @ 2..) = promise.count.plain_owners() else { return promise };
    promise.count.set_plain_owners(owners - 1);
    Promise::create(cx, promise.take(cx))
}

/// # Safety
/// The last owner of the cell has gone.
#[inline]
pub unsafe fn destroy(cx: Cx, promise: Option<NonNull<Promise>>) {
    let Some(promise) = promise else { return };
    // SAFETY: the cell is ours to empty and free. An empty one has no entry.
    let task = unsafe {
        let task = promise.as_ref().take(cx);
        cx.heap().free(promise.cast(), size_of::<Promise>());
        task
    };
    if let Some(task) = task {
        task.disown(cx);
    }
}
