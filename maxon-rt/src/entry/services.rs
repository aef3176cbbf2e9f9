//! Services.

use std::ffi::c_void;
use std::ptr::NonNull;

use crate::green::descriptors::{ServiceType, TaskType};
use crate::green::tasks::promise::Promise;
use crate::green::tasks::task::Frame;
use crate::green::thread::Green;
use crate::green::{Cx, services};
use crate::values::{Owned, Site};

/// Takes over `state`, which the caller has walked. NULL only if the caller is unwinding.
#[unsafe(no_mangle)]
extern "C" fn mx_spawn(cx: Cx, kind: &'static ServiceType, state: *mut c_void) -> Option<Owned<Green>> {
    services::spawn(cx, kind, state)
}

/// For a handle whose last owner has gone: the service stops after its queued messages.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_service_destroy(cx: Cx, service: NonNull<Green>) {
    // SAFETY: the header's contract.
    unsafe { services::destroy(cx, service) }
}

/// Makes a service that has just been spawned, and has no other handle yet, supervised. `factory` is run for each new
/// life: it keeps its arguments, and its result is the state. `service` may be NULL if the caller is unwinding.
#[unsafe(no_mangle)]
extern "C" fn mx_supervise(cx: Cx, service: Option<&Green>, factory: Frame) {
    services::supervision::supervise(cx, service, factory);
}

/// Stops the service after the messages already queued.
#[unsafe(no_mangle)]
extern "C" fn mx_shutdown(cx: Cx, service: &Green) {
    services::shutdown(cx, service);
}

/// Sends a message and discards its result. May be delayed, as by preemption, behind a full mailbox.
#[unsafe(no_mangle)]
extern "C" fn mx_send(cx: Cx, service: &Green, frame: Frame) {
    services::send(cx, service, frame);
}

/// Sends a message and returns the promise of its reply.
#[unsafe(no_mangle)]
extern "C" fn mx_ask(cx: Cx, service: &Green, frame: Frame) -> Owned<Promise> {
    services::ask(cx, service, frame)
}

/// Sends a message and awaits its reply. `frame` is the caller's own, usually a local, and holds the result
/// afterwards. An idle service runs the handler on the caller's stack. Waits.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_call(
    cx: Cx,
    service: &Green,
    kind: &'static TaskType,
    frame: *mut c_void,
    site: Option<&'static Site>,
) {
    // SAFETY: the header's contract.
    unsafe { services::call(cx, service, kind, frame, site) }
}
