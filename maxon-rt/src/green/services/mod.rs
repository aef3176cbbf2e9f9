//! Services: spawning them, sending to them, and stopping them.

pub mod backpressure;
mod serving;
pub mod supervision;

use std::ffi::c_void;
use std::ptr::NonNull;

pub use self::serving::serve;
use super::descriptors::{ServiceType, TaskType};
use super::reports::trace;
use super::tasks::promise::Promise;
use super::tasks::task::{Consumer, Frame, Producer};
use super::thread::queue::{Kind, Node, Queued};
use super::thread::visit::visit;
use super::thread::{Green, Held};
use super::{Cx, Wait};
use crate::seams::scheduler::Place;
use crate::values::{Owned, Site, heap};

/// Gives the first handle of a new service. A spawner that is unwinding gets none, and the state is released.
#[inline]
pub fn spawn(cx: Cx, kind: &'static ServiceType, state: *mut c_void) -> Option<Owned<Green>> {
    if cx.is_unwinding() {
        cx.call(kind.drop_state, state);
        return None;
    }
    let (runtime, worker) = (cx.runtime(), cx.worker());
    runtime.go_parallel();
    trace::event(cx, "spawn", &kind.name);
    // Only where the order of turns is promised does a new service take one with nothing to do.
    let queued = runtime.settings.has_fixed_order();
    let service = Green::new(Some(kind), state, queued).place(worker);
    worker.counts.services.add(1);
    // SAFETY: the record was made with one handle, and held if it is to be queued.
    unsafe {
        queued.then(|| Held::from_raw(service).schedule(Some(worker), Place::Next));
        Some(Owned::from_raw(service))
    }
}

/// Stops a service after its queued messages, and lets its record be freed.
///
/// # Safety
/// The last handle has gone.
#[inline]
pub unsafe fn destroy(cx: Cx, service: NonNull<Green>) {
    // SAFETY: the record stays until it has been closed, and its own node is queued only this once.
    unsafe {
        match (!cx.fiber.is_tenant()).then(|| Held::if_idle(service.as_ref())).flatten() {
            Some(held) => visit(cx, held, Wait::Quiet, || serving::close(cx, cx.green.get())),
            None => _ = post(cx, service, Queued::from_raw(NonNull::from(&service.as_ref().close).cast())),
        }
    }
}

#[inline]
pub fn shutdown(cx: Cx, service: &Green) {
    // SAFETY: the caller has a handle.
    unsafe { post(cx, service.into(), signal(cx, Kind::Shutdown)) };
    cx.offer_race();
}

/// A node that is a block of its own, for the service to free.
fn signal(cx: Cx, kind: Kind) -> Queued {
    // SAFETY: the node is new.
    unsafe { Queued::from_raw(cx.heap().place(Node::new(kind)).cast()) }
}

/// Returns the service's backlog.
///
/// # Safety
/// As for [`Held::post`].
#[inline]
unsafe fn post(cx: Cx, service: NonNull<Green>, node: Queued) -> u16 {
    // SAFETY: the caller's promise.
    let (held, backlog) = unsafe { Held::post(service, node, false) };
    if let Some(held) = held {
        held.schedule(Some(cx.worker()), Place::Next);
    }
    backlog
}

/// A sender is unwinding here if the walk has refused the arguments, which then must not cross.
#[inline(always)]
fn deliver(cx: Cx, service: &Green, message: Producer) {
    if cx.is_unwinding() {
        cx.call(message.kind.abandon, message.frame());
        return message.finish(cx);
    }
    trace::event(cx, "send", &message.kind.name);
    // SAFETY: the caller has a handle.
    let backlog = unsafe { post(cx, service.into(), message.into_node()) };
    if backlog > backpressure::LIMIT {
        backpressure::delay(cx, service, backlog);
    }
    cx.offer_race();
}

#[inline]
pub fn send(cx: Cx, service: &Green, frame: Frame) {
    deliver(cx, service, frame.into_producer());
}

#[inline]
pub fn ask(cx: Cx, service: &Green, frame: Frame) -> Owned<Promise> {
    let (message, reply) = frame.split(Kind::Message);
    deliver(cx, service, message);
    Promise::create(cx, Some(reply))
}

/// Sends a message and waits for its reply.
///
/// # Safety
/// `frame` is a frame of `kind`, with its arguments filled in.
#[inline]
pub unsafe fn call(cx: Cx, service: &Green, kind: &'static TaskType, frame: *mut c_void, site: Option<&'static Site>) {
    // An inline call counts as a turn, so that a loop of them starves nothing.
    if cx.worker().tick() {
        cx.yield_if_greedy();
    }
    if cx.is_unwinding() {
        return cx.call(kind.abandon, frame);
    }
    let may_visit = may_visit(cx);
    if may_visit && let Some(held) = Held::if_idle(service) {
        trace::event(cx, "call", &kind.name);
        return visit(cx, held, Wait::Task(kind.name, site), || serving::handle_inline(cx, service, kind, frame));
    }
    trace::event(cx, "send", &kind.name);
    let (message, reply) = Frame::new(cx.worker(), kind).split(Kind::Message);
    // SAFETY: both frames have this size, the turn that is taken back is the service's, and the caller has a handle.
    unsafe {
        message.frame().copy_from_nonoverlapping(frame, kind.frame_size);
        match may_visit.then(|| cx.runtime().scheduler.take_back(cx.worker().caller(), service.id())).flatten() {
            Some(turn) => serve_in_place(cx, Held::from_raw(turn.into_raw().cast()), message, &reply, site),
            None => _ = post(cx, service.into(), message.into_node()),
        }
        let finished = reply.join(cx, site);
        frame.copy_from_nonoverlapping(finished.as_ptr(), kind.frame_size);
        finished.free(cx.worker());
    }
}

/// Coroutines that are ready are owed a turn as soon as the caller waits. And a fiber that is away in another service
/// cannot be made to unwind, so a supervised caller goes only if nothing that could panic stays behind.
#[inline]
fn may_visit(cx: Cx) -> bool {
    let caller = cx.green.get();
    (caller.coroutines() == 0 || !(caller.supervised.get() || caller.has_ready())) && cx.may_run_inline()
}

/// For a caller that holds the service, whose turn would have come next: queues the call behind the messages that are
/// there, and serves them all on the caller's stack.
#[inline]
fn serve_in_place(cx: Cx, service: Held, call: Producer, reply: &Consumer, site: Option<&'static Site>) {
    service.absorb();
    service.messages.push_back(call.into_node());
    if service.serving.get() || service.coroutines() > 0 || service.interrupted.get().is_some() {
        return service.schedule(Some(cx.worker()), Place::Next);
    }
    visit(cx, service, Wait::Task(reply.kind.name, site), || serving::serve_for_caller(cx, reply));
}

/// Stops the services that globals, or cycles of handles, have kept alive. Only while nothing else runs.
pub fn stop_all_services(cx: Cx) {
    // SAFETY: a record that is not in use has no service type: it is zero, or `rest` has cleared it. Each one that is
    // in use gets a handle before any is woken, since a service that stops may free others.
    unsafe {
        let mut services = heap::all_records::<Green>();
        services.retain(|it| it.as_ref().service.get().is_some() && !it.as_ref().stopped.get());
        services.iter().for_each(|service| service.as_ref().handles.retain_shared());
        for service in services {
            shutdown(cx, service.as_ref());
            if service.as_ref().handles.release_shared() {
                destroy(cx, service);
            }
        }
    }
}
