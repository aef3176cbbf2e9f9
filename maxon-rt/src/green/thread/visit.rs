//! Inline calls: a fiber runs an idle service's code on its own stack, under that service's identity.
//!
//! While the fiber runs it holds both green threads. If it pauses it lets go of the caller, whose other coroutines
//! then carry on, and belongs to the service alone until the call is over.

use std::cell::Cell;
use std::ptr::NonNull;

use super::GreenRef;
use crate::green::tasks::task::TaskRef;
use crate::green::{Context, Cx, Pause, Wait};

/// One inline call. It lives on the fiber's stack.
pub struct Visit {
    pub caller: GreenRef,
    pub coroutine: Option<TaskRef>,
    /// What the caller is, in effect, waiting for.
    pub wait: Wait,
    outer: Option<NonNull<Visit>>,
    holds_caller: Cell<bool>,
}

/// Runs `body` as the owner of `service`, which the caller has just acquired, and which has no owner running.
#[inline]
pub fn visit(cx: Cx, service: GreenRef, wait: Wait, body: impl FnOnce()) {
    let (caller, coroutine, outer) = (cx.green.replace(service), cx.coroutine.take(), cx.visit.get());
    let visit = Visit { caller, coroutine, wait, outer, holds_caller: Cell::new(true) };
    cx.visit.set(Some(NonNull::from(&visit)));
    service.serving.set(true);
    body();
    service.serving.set(false);
    cx.visit.set(outer);
    cx.coroutine.set(coroutine);
    if visit.holds_caller.get() {
        cx.green.set(caller);
        service.leave(cx.worker());
    } else {
        cx.pause(Pause::Returned(caller));
    }
}

/// For a fiber that is about to pause.
#[cold]
pub fn release_callers(cx: &Context) {
    for visit in visits(cx).take_while(|visit| visit.holds_caller.replace(false)) {
        visit.caller.leave(cx.worker());
    }
}

/// The inline calls on a fiber's stack, innermost first.
pub fn visits(cx: &Context) -> impl Iterator<Item = &Visit> {
    // SAFETY: a visit is on the list only while its frame is on the stack.
    let follow = |link: Option<NonNull<Visit>>| link.map(|visit| unsafe { visit.as_ref() });
    std::iter::successors(follow(cx.visit.get()), move |visit| follow(visit.outer))
}
