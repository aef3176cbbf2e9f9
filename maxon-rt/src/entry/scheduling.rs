//! Stack growth, preemption, time and statistics.

use std::ffi::c_void;

use crate::green::descriptors::Callback;
use crate::green::process::preempt;
use crate::green::reports::stats;
use crate::green::{Cx, timers};
use crate::values::{Heap, Owned, Str};

/// For a check that has failed. Gives up the processor if that is due (waits). True if the stack has to grow.
#[cold]
#[unsafe(no_mangle)]
extern "C" fn mx_enter_slow(cx: Cx, need: usize) -> bool {
    // Any other failure is believed. After a tail call the checker's frame is gone, so measuring again from here could
    // find room, and send it back to fail for ever.
    let is_short = !cx.fiber.fails_every_check();
    if cx.fiber.preemption_requested() {
        preempt::give_way(cx);
    }
    is_short || cx.fiber.is_short_of(need)
}

/// Runs `thunk(cx, frame)` on a new segment with at least `need` bytes. Panics beyond 1 GiB in all.
#[cold]
#[unsafe(no_mangle)]
extern "C" fn mx_grow(cx: Cx, need: usize, thunk: Callback, frame: *mut c_void) {
    cx.fiber.grow(need, || thunk(cx, frame));
}

/// Gives up the processor if that is due (waits), and returns the heap to go on with, which the caller must store in
/// `cx->heap`. Only `mx_poll` calls it.
///
/// It is declared pure, so that a loop keeps its values in registers. That allows a C compiler to do three things, and
/// none does harm. It may keep what it has read from memory across the call: no sibling runs meanwhile and no other
/// green thread can write the caller's data, the stack limit is volatile, and the bins are reached only through the
/// pointer that the call returns. It may merge two calls with no store between them, or leave out one whose result is
/// unused: each is followed by the store to `cx->heap`, and a preemption that is left out is asked for again. It may
/// not delay a store to a bin until after the call, since a pure function may read any memory. Pure.
#[cold]
#[unsafe(no_mangle)]
extern "C" fn mx_preempt(cx: Cx) -> &'static Heap {
    preempt::give_way(cx);
    cx.heap()
}

/// The duration is read as unsigned, as all are. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_sleep(cx: Cx, milliseconds: i64) {
    timers::sleep(cx, milliseconds as u64);
}

/// As `mx_sleep`, but false as soon as the calling coroutine is cancelled. Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_pause(cx: Cx, milliseconds: i64) -> bool {
    timers::pause(cx, milliseconds as u64).is_ok()
}

/// Whether the promise of the calling coroutine has been cancelled or dropped.
#[unsafe(no_mangle)]
extern "C" fn mx_is_cancelled(cx: Cx) -> bool {
    cx.is_cancelled()
}

/// Waits.
#[unsafe(no_mangle)]
extern "C" fn mx_yield(cx: Cx) {
    cx.yield_now();
}

#[unsafe(no_mangle)]
extern "C" fn mx_processor_count(cx: Cx) -> i64 {
    cx.runtime().settings.processors() as i64
}

#[unsafe(no_mangle)]
extern "C" fn mx_clock_nanos(cx: Cx) -> i64 {
    cx.runtime().now() as i64
}

/// One of the counters of `RuntimeStats`, by its position among them.
#[unsafe(no_mangle)]
extern "C" fn mx_statistic(cx: Cx, index: i64) -> i64 {
    stats::counters(cx.runtime()).get(index as usize).map_or(0, |&(_, value)| value)
}

#[unsafe(no_mangle)]
extern "C" fn mx_scheduler_name(cx: Cx) -> Owned<Str> {
    Str::create(cx.heap(), cx.runtime().settings.scheduler.as_bytes())
}

/// Opens the reactor if no I/O has yet. `none` if none can be opened.
#[unsafe(no_mangle)]
extern "C" fn mx_reactor_name(cx: Cx) -> Owned<Str> {
    Str::create(cx.heap(), stats::reactor(cx.runtime()).as_bytes())
}
