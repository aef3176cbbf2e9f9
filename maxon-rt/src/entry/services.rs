//! Services.

use std::ffi::c_void;

use crate::green::descriptors::{ServiceType, TaskType};
use crate::green::tasks::promise::Promise;
use crate::green::tasks::task::Frame;
use crate::green::thread::GreenRef;
use crate::green::{Cx, services};
use crate::values::{Owned, Site};

/// Takes over `state`, which the caller has walked.
#[unsafe(no_mangle)]
extern "C" fn mx_spawn(cx: Cx, kind: &'static ServiceType, state: *mut c_void) -> GreenRef {
    services::spawn(cx, kind, state)
}

/// For a handle whose last owner has gone: the service stops after its queued messages.
#[unsafe(no_mangle)]
extern "C" fn mx_service_destroy(cx: Cx, service: GreenRef) {
    services::destroy(cx, service);
}

/// Stops the service after the messages already queued.
#[unsafe(no_mangle)]
extern "C" fn mx_shutdown(cx: Cx, service: GreenRef) {
    services::shutdown(cx, service);
}

/// Sends a message and discards its result. May be delayed, as by preemption, behind a full mailbox.
#[unsafe(no_mangle)]
extern "C" fn mx_send(cx: Cx, service: GreenRef, frame: Frame) {
    services::send(cx, service, frame);
}

/// Sends a message and returns the promise of its reply.
#[unsafe(no_mangle)]
extern "C" fn mx_ask(cx: Cx, service: GreenRef, frame: Frame) -> Owned<Promise> {
    services::ask(cx, service, frame)
}

/// Sends a message and awaits its reply. `frame` is the caller's own, usually a local, and holds the result
/// afterwards. An idle service runs the handler on the caller's stack. Waits.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_call(
    cx: Cx,
    service: GreenRef,
    kind: &'static TaskType,
    frame: *mut c_void,
    site: Option<&'static Site>,
) {
    // SAFETY: the header's contract.
    unsafe { services::call(cx, service, kind, frame, site) }
}
