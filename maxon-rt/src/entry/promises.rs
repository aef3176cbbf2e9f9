//! Coroutines and promises. A NULL promise counts as an empty cell.

use std::ptr::NonNull;

use crate::green::Cx;
use crate::green::descriptors::TaskType;
use crate::green::tasks::promise::{self, Promise};
use crate::green::tasks::select::{self, Promises};
use crate::green::tasks::task::Frame;
use crate::values::{Owned, Site};

/// An uninitialised frame. Fill in the arguments, then give it to exactly one of `mx_async`, `mx_send`, `mx_ask` and
/// `mx_task_spawn`.
#[unsafe(no_mangle)]
extern "C" fn mx_frame_new(cx: Cx, kind: &'static TaskType) -> Frame {
    Frame::new(cx.worker(), kind)
}

/// Frees a frame that an await returned, after the result has been moved out of it.
#[unsafe(no_mangle)]
extern "C" fn mx_frame_free(cx: Cx, frame: Frame) {
    frame.free(cx.worker());
}

/// Queues a coroutine of the calling green thread.
#[unsafe(no_mangle)]
extern "C" fn mx_async(cx: Cx, frame: Frame) -> Owned<Promise> {
    promise::start_coroutine(cx, frame)
}

/// Empties the cell and returns the finished frame. Exit 118 if it is empty already. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_await(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) -> Frame {
    Promise::consume(promise, cx, site).join(cx, site)
}

/// Due after each store to an array of promises, for `count` elements from `start` on.
#[unsafe(no_mangle)]
extern "C" fn mx_promises_stored(cx: Cx, promises: &Promises, start: i64, count: i64) {
    select::note_stores(cx, promises, start as usize, (start + count) as usize);
}

/// The index of a finished promise, skipping empty cells. Consumes nothing. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_await_any(cx: Cx, promises: &Promises, site: Option<&'static Site>) -> i64 {
    select::wait_for_any(cx, promises, site) as i64
}

/// Whether the promise finished in time. Consumes nothing. Exit 118 if it is empty. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_await_within(
    cx: Cx,
    promise: Option<&Promise>,
    milliseconds: i64,
    site: Option<&'static Site>,
) -> bool {
    promise::wait_within(cx, promise, milliseconds as u64, site)
}

/// Empties the cell and drops its task; a parallel task is cancelled with all its descendants. Exit 118 if it is empty
/// already.
#[unsafe(no_mangle)]
extern "C" fn mx_cancel(cx: Cx, promise: Option<&Promise>, site: Option<&'static Site>) {
    promise::cancel(cx, promise, site);
}

/// A positive token for the task, or 0 for an empty cell.
#[unsafe(no_mangle)]
extern "C" fn mx_promise_token(_: Cx, promise: Option<&Promise>) -> i64 {
    promise::token(promise) as i64
}

/// For storing a promise. Takes over the caller's count and returns a cell with no other owner: the same one, or a
/// fresh one that the task has been moved to.
#[unsafe(no_mangle)]
extern "C" fn mx_promise_transfer(cx: Cx, promise: Option<Owned<Promise>>) -> Option<Owned<Promise>> {
    promise.map(|promise| promise::transfer(cx, promise))
}

/// Frees a cell whose last owner has gone, and drops the task if it is still there.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_promise_destroy(cx: Cx, promise: Option<NonNull<Promise>>) {
    // SAFETY: the header's contract.
    unsafe { promise::destroy(cx, promise) }
}
