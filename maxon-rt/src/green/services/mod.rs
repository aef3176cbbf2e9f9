//! Services: spawning, sending, serving and stopping.

pub mod backpressure;

use std::ffi::c_void;
use std::ptr::NonNull;

use super::descriptors::{ServiceType, TaskType};
use super::process::preempt;
use super::reports::trace;
use super::tasks::promise::Promise;
use super::tasks::task::{Frame, TaskRef};
use super::thread::queue::{Kind, Node, NodeRef};
use super::thread::visit::visit;
use super::thread::{Green, GreenRef};
use super::{Cx, Wait};
use crate::fibers::protocol::outcome::Outcome;
use crate::seams::scheduler::Place;
use crate::values::{Owned, Site, heap};

/// Serves queued messages until there are none, or a coroutine is ready.
#[inline(never)]
pub fn serve(cx: Cx) {
    serve_until(cx, || false);
}

#[inline]
fn serve_until(cx: Cx, is_enough: impl Fn() -> bool) {
    let service = cx.green.get();
    while let Some(node) = service.messages.pop() {
        match node.kind() {
            Kind::Close => close(cx, service),
            Kind::Shutdown => {
                // SAFETY: `shutdown` allocated the node, which has now left the queue.
                unsafe { cx.heap().free(node.0.cast(), size_of::<Node>()) };
                stop(cx, service);
            }
            _ => {
                // SAFETY: all else in this queue is a message.
                let task = unsafe { node.task() };
                handle(cx, service, task.kind, task.frame().as_ptr());
                task.finish(cx);
            }
        }
        service.progress.advance();
        if is_enough() || (service.coroutines.get() > 0 && service.has_ready()) {
            break;
        }
        if cx.fiber.preemption_requested() {
            preempt::give_way(cx);
        }
    }
    service.serving.set(false);
    service.just_served.set(true);
}

#[inline]
fn handle(cx: Cx, service: GreenRef, message: &TaskType, frame: *mut c_void) {
    if service.stopped.get() {
        return cx.call(message.abandon, frame);
    }
    trace::event(cx, "handle", &message.name);
    cx.fiber.with_room(|| (message.run)(cx, service.state, frame));
}

fn stop(cx: Cx, service: GreenRef) {
    if !service.stopped.replace(true) {
        cx.worker().counts.services.add(-1);
        cx.call(service.service.get().and_then(|kind| kind.drop_state), service.state);
    }
}

fn close(cx: Cx, service: GreenRef) {
    stop(cx, service);
    service.closed.set(true);
}

/// Returns the service's backlog. The service may be gone afterwards, unless the caller has a handle.
#[inline]
fn post(cx: Cx, service: GreenRef, node: NodeRef) -> u16 {
    if service.inbox.acquire_empty(false) {
        service.messages.push_back(node);
        service.schedule(Some(cx.worker()), Place::Next);
        return 0;
    }
    // SAFETY: each caller passes a node that it has just made, and that only the service frees.
    let posted = unsafe { service.inbox.post(node.0, false) };
    if posted.acquired {
        service.schedule(Some(cx.worker()), Place::Next);
    }
    posted.backlog
}

#[inline]
fn deliver(cx: Cx, service: GreenRef, task: TaskRef) {
    trace::event(cx, "send", &task.kind.name);
    if post(cx, service, task.as_node()) > backpressure::LIMIT {
        backpressure::delay(cx, service);
    }
    cx.offer_race();
}

/// Stops the services that globals, or cycles of handles, have kept alive. Only while nothing else runs.
pub fn stop_all_services(cx: Cx) {
    let records = heap::all_records().filter_map(|record| NonNull::new(record.cast_mut().cast::<Green>()));
    // A record that is not in use has no service type: it is zero, or `rest` has cleared it. Every one is found
    // before any is woken, since a service that stops may free others.
    let services: Vec<_> = records.map(GreenRef).filter(|g| g.service.get().is_some() && !g.stopped.get()).collect();
    services.iter().for_each(|service| service.handles.retain_shared());
    for service in services {
        shutdown(cx, service);
        if service.handles.release_shared() {
            destroy(cx, service);
        }
    }
}

#[inline]
pub fn spawn(cx: Cx, kind: &'static ServiceType, state: *mut c_void) -> GreenRef {
    let (runtime, worker) = (cx.runtime(), cx.worker());
    runtime.go_parallel();
    trace::event(cx, "spawn", &kind.name);
    // Only where the order of turns is promised does a new service take one with nothing to do.
    let queued = runtime.settings.has_fixed_order();
    let service = GreenRef::place(worker, Green::new(Some(kind), state, queued));
    worker.counts.services.add(1);
    if queued {
        service.schedule(Some(worker), Place::Next);
    }
    service
}

#[inline]
pub fn destroy(cx: Cx, service: GreenRef) {
    if !cx.fiber.is_tenant() && service.inbox.acquire_empty(false) {
        visit(cx, service, Wait::Quiet, || close(cx, service));
    } else {
        post(cx, service, NodeRef(NonNull::from(&service.close).cast()));
    }
}

#[inline]
pub fn shutdown(cx: Cx, service: GreenRef) {
    post(cx, service, NodeRef(cx.heap().place(Node::new(Kind::Shutdown)).cast()));
    cx.offer_race();
}

#[inline]
pub fn send(cx: Cx, service: GreenRef, frame: Frame) {
    let task = frame.task();
    // SAFETY: nobody else has seen the task yet.
    unsafe { (*task.0.as_ptr()).outcome = Outcome::new(false) };
    deliver(cx, service, task);
}

#[inline]
pub fn ask(cx: Cx, service: GreenRef, frame: Frame) -> Owned<Promise> {
    deliver(cx, service, frame.task());
    Promise::create(cx, frame.task())
}

/// For a caller that holds the service, whose turn would have come next: queues the call behind the messages that are
/// there, and serves them all on the caller's stack.
#[inline]
fn serve_in_place(cx: Cx, service: GreenRef, call: TaskRef, site: Option<&'static Site>) {
    service.absorb();
    service.messages.push_back(call.as_node());
    if service.serving.get() || service.coroutines.get() > 0 || service.held.get().is_some() {
        return service.schedule(Some(cx.worker()), Place::Next);
    }
    visit(cx, service, Wait::Task(call.kind.name, site), || serve_until(cx, || call.is_finished()));
}

/// # Safety
/// `frame` is a frame of `message`, with its arguments filled in.
#[inline]
pub unsafe fn call(
    cx: Cx,
    service: GreenRef,
    message: &'static TaskType,
    frame: *mut c_void,
    site: Option<&'static Site>,
) {
    // An inline call counts as a turn, so that a loop of them starves nothing.
    if cx.worker().tick() {
        cx.yield_now();
    }
    // Coroutines that are ready are owed a turn as soon as the caller waits.
    let may_visit = !cx.green.get().has_ready() && cx.may_run_inline();
    if may_visit && service.inbox.acquire_empty(false) {
        trace::event(cx, "call", &message.name);
        return visit(cx, service, Wait::Task(message.name, site), || handle(cx, service, message, frame));
    }
    let task = TaskRef::new(cx.worker(), message);
    trace::event(cx, "send", &message.name);
    // SAFETY: both frames have this size, and ours is the service's only from the post until it has finished.
    unsafe {
        task.frame().as_ptr().copy_from_nonoverlapping(frame, message.frame_size);
        if may_visit && cx.runtime().scheduler.take_back(cx.worker().caller(), service.turn_id()).is_some() {
            serve_in_place(cx, service, task, site);
        } else {
            post(cx, service, task.as_node());
        }
        task.join(cx, site);
        frame.copy_from_nonoverlapping(task.frame().as_ptr(), message.frame_size);
    }
    task.free(cx.worker());
}
