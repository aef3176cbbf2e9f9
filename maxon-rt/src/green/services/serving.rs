//! A service's own side: running the handlers of its messages, and stopping.

use std::ffi::c_void;

use super::supervision;
use crate::green::Cx;
use crate::green::descriptors::TaskType;
use crate::green::process::preempt;
use crate::green::reports::trace;
use crate::green::tasks::task::{Producer, Task};
use crate::green::thread::Green;
use crate::green::thread::queue::{Kind, Node, Queued};

/// Serves queued messages until there are none, or a coroutine is ready. The fiber is the service's owner.
#[inline(never)]
pub fn serve(cx: Cx) {
    serve_until(cx, None);
}

/// Serves, on a caller's stack, the messages up to its own.
#[inline]
pub fn serve_for_caller(cx: Cx, call: &Task) {
    cx.green.get().serving.set(true);
    serve_until(cx, Some(call));
}

#[inline(always)]
fn serve_until(cx: Cx, call: Option<&Task>) {
    let service = cx.green.get();
    while let Some(node) = service.messages.pop() {
        if node.kind() == Kind::Message {
            // SAFETY: a message is queued by its producer.
            let message = unsafe { Producer::from_node(node) };
            if !message.kind.overlaps {
                handle(cx, service, message.kind, message.frame());
                message.finish(cx);
            } else if call.is_some() {
                // It may wait for long, and the caller's reply must not wait with it.
                service.messages.push_front(message.into_node());
                break;
            } else if !serve_overlapping(cx, service, message) {
                return;
            }
        } else {
            obey(cx, service, node);
        }
        service.progress.advance();
        if call.is_some_and(Task::is_finished)
            || service.is_ending()
            || (service.coroutines() > 0 && service.has_ready())
        {
            break;
        }
        if cx.fiber.preemption_requested() {
            preempt::give_way(cx);
        }
    }
    service.serving.set(false);
    service.just_served.set(true);
}

/// Runs an `export async` handler on the owner's fiber, which is a coroutine meanwhile: if it waits, another fiber
/// goes on with the messages. Says whether this one is the owner again afterwards.
#[inline(never)]
fn serve_overlapping(cx: Cx, service: &Green, message: Producer) -> bool {
    service.serving.set(false);
    service.just_served.set(true);
    service.progress.advance();
    overlap(cx, service, || {
        message.run_as_coroutine(cx, || handle(cx, service, message.kind, message.frame()));
        message.finish(cx);
    });
    !service.serving.replace(true)
}

/// Runs the handler of an idle service on its caller's stack.
#[inline]
pub fn handle_inline(cx: Cx, service: &Green, message: &TaskType, frame: *mut c_void) {
    if message.overlaps {
        return overlap(cx, service, || handle(cx, service, message, frame));
    }
    service.serving.set(true);
    handle(cx, service, message, frame);
    service.serving.set(false);
}

#[inline]
fn overlap(cx: Cx, service: &Green, handler: impl FnOnce()) {
    service.count_coroutines(1);
    service.overlapping.update(|count| count + 1);
    handler();
    service.overlapping.update(|count| count - 1);
    if service.stopped.get() {
        finish_stopping(cx, service);
    }
    service.count_coroutines(-1);
}

#[inline]
fn handle(cx: Cx, service: &Green, message: &TaskType, frame: *mut c_void) {
    if service.stopped.get() {
        return cx.call(message.abandon, frame);
    }
    trace::event(cx, "handle", &message.name);
    cx.worker().counts.messages.add(1);
    cx.run(message, service.state.get(), frame);
    // Unwinding ends here, since the stack may be a caller's.
    cx.fiber.unwinding.set(false);
}

/// Acts on what is in the queue of messages but is none.
#[inline(never)]
fn obey(cx: Cx, service: &Green, node: Queued) {
    let kind = node.kind();
    if kind == Kind::Close {
        return close(cx, service);
    }
    // SAFETY: `signal` allocated the node, which has now left the queue.
    unsafe { cx.heap().free(node.into_raw().cast(), size_of::<Node>()) };
    if kind == Kind::Restart { supervision::restart(cx, service) } else { stop(cx, service) }
}

/// For when the last handle has gone.
pub fn close(cx: Cx, service: &Green) {
    stop(cx, service);
    service.closed.set(true);
}

/// Answers all further messages with `stopped`. The state stays until the handlers that have started are done.
pub fn stop(cx: Cx, service: &Green) {
    if !service.stopped.replace(true) {
        cx.worker().counts.services.add(-1);
        finish_stopping(cx, service);
    }
}

fn finish_stopping(cx: Cx, service: &Green) {
    if service.overlapping.get() == 0 {
        release_state(cx, service);
        supervision::forget_factory(cx, service);
    }
}

pub fn release_state(cx: Cx, service: &Green) {
    if service.has_state.replace(false) {
        cx.call(service.service.get().and_then(|kind| kind.drop_state), service.state.get());
    }
}
