//! Inline calls: a fiber runs an idle service's code on its own stack, under that service's identity.
//!
//! While the fiber runs it holds both green threads. If it pauses it lets go of the caller, whose other coroutines
//! then carry on, and belongs to the service alone until the call is over.

use std::cell::Cell;
use std::ptr::NonNull;

use super::{Green, Held};
use crate::green::tasks::task::Task;
use crate::green::{Context, Cx, Pause, Wait};

/// One inline call. It lives on the fiber's stack.
pub struct Visit {
    /// Both outlive the call, since the fiber has a job there still.
    pub caller: NonNull<Green>,
    pub coroutine: Option<NonNull<Task>>,
    /// What the caller is, in effect, waiting for.
    pub wait: Wait,
    pub c_errno: Cell<i32>,
    outer: Option<NonNull<Visit>>,
    holds_caller: Cell<bool>,
}

/// Runs `body` in `service`, which has no plain handler running.
#[inline]
pub fn visit(cx: Cx, service: Held, wait: Wait, body: impl FnOnce()) {
    let service = service.into_raw();
    // SAFETY: the fiber has the hold on the service now, and gets the caller's back below.
    let (caller, coroutine, outer) = (unsafe { cx.green.replace(service) }, cx.coroutine.take(), cx.visit.get());
    let visit = Visit { caller, coroutine, wait, c_errno: Cell::new(0), outer, holds_caller: Cell::new(true) };
    cx.visit.set(Some(NonNull::from(&visit)));
    body();
    cx.visit.set(outer);
    cx.coroutine.set(coroutine);
    if visit.holds_caller.get() {
        // SAFETY: the fiber has not paused, so it has both holds still.
        unsafe { Held::from_raw(cx.green.replace(caller)) }.leave(cx.worker());
    } else {
        cx.worker().returning_to.set(caller);
        cx.pause(Pause::Returned);
    }
}

/// For a fiber that is about to pause.
#[cold]
pub fn release_callers(cx: &Context) {
    for visit in visits(cx).take_while(|visit| visit.holds_caller.replace(false)) {
        // SAFETY: the flag stood for this hold.
        unsafe { Held::from_raw(visit.caller) }.leave(cx.worker());
    }
}

/// The inline calls on a fiber's stack, innermost first.
pub fn visits(cx: &Context) -> impl Iterator<Item = &Visit> {
    // SAFETY: a visit is on the list only while its frame is on the stack.
    let follow = |link: Option<NonNull<Visit>>| link.map(|visit| unsafe { visit.as_ref() });
    std::iter::successors(follow(cx.visit.get()), move |visit| follow(visit.outer))
}
