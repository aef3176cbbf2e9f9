//! Supervision: a panic ends a service's present *life*, and its factory makes the next.
//!
//! 1. The fiber that panics calls [`contain`]. That marks the life as ending, puts a restart at the head of the
//!    service's messages, and wakes all its parked fibers.
//! 2. Each fiber's `unwinding` flag goes up as it resumes. Its waits end, and generated code returns from every
//!    function, releasing what it holds. A handler's reply becomes `stopped`. Coroutines that have not started never do.
//! 3. No message is served until the last fiber is done. Then [`restart`] releases the state and runs the factory.
//!
//! Until something panics, all that supervision costs is the list of parked fibers.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use super::{serving, signal};
use crate::green::process::library;
use crate::green::tasks::task::Frame;
use crate::green::thread::Green;
use crate::green::thread::queue::Kind;
use crate::green::{Context, Cx, Pause};
use crate::platform::fatal::{self, Exit};
use crate::platform::output;

#[derive(Default)]
pub struct Supervision {
    /// A task that can be run again and again. It keeps its arguments, and its result is a state.
    factory: Cell<Option<Frame>>,
    /// The addresses of the fibers that are parked.
    parked: RefCell<Vec<usize>>,
}

/// How the frame of a factory starts.
#[repr(C)]
struct Made {
    failed: i64,
    state: *mut c_void,
}

/// Makes a service that has just been spawned supervised. `None` is what a spawner that is unwinding has.
pub fn supervise(cx: Cx, service: Option<&Green>, factory: Frame) {
    match service.filter(|_| !cx.is_unwinding()) {
        Some(service) => {
            service.extras().supervision.factory.set(Some(factory));
            service.supervised.set(true);
        }
        None => discard_factory(cx, factory),
    }
}

/// Reports a panic or a refused send. In a supervised service, and in the `main` of a library, the caller goes on, to
/// unwind. Elsewhere the program ends with `code`.
#[cold]
pub fn contain(cx: Cx, code: Exit, report: &[u8]) {
    let service = cx.green.get();
    if !service.supervised.get() {
        fatal::exit(code as i32, report);
    }
    cx.fiber.unwinding.set(true);
    if service.is_main {
        library::note_panic(code, report);
        // The coroutines of a library outlive a failed call, unless it is one of them that fails.
        if cx.coroutine.get().is_some() {
            end_life(cx, service);
        }
        return;
    }
    let sequel = if service.stopped.get() || !service.has_state.get() { "has stopped" } else { "restarts" };
    output::print(libc::STDERR_FILENO, &[report, format!("The supervised {service} {sequel}.\n").as_bytes()].concat());
    if !service.is_ending() {
        service.messages.push_front(signal(cx, Kind::Restart));
        end_life(cx, service);
    }
}

/// Has every fiber of the green thread unwind.
fn end_life(cx: Cx, green: &Green) {
    green.ending.set(true);
    for &fiber in green.extras().supervision.parked.borrow().iter() {
        // SAFETY: `pause_parked` stored this address.
        cx.wake_sibling(unsafe { Context::at(fiber) });
    }
}

/// Pauses a fiber of a supervised service that has parked, so that the end of the life can find it. A handler with no
/// coroutine beside it need not be found, since nothing else runs in the service until it wakes.
#[inline(never)]
pub fn pause_parked(cx: &Context) {
    let parked = &cx.green.get().extras().supervision.parked;
    cx.parked_index.set(parked.borrow().len() as u32);
    parked.borrow_mut().push(std::ptr::from_ref(cx).expose_provenance());
    cx.pause(Pause::Parked);
    let (mut parked, index) = (parked.borrow_mut(), cx.parked_index.get());
    parked.swap_remove(index as usize);
    // SAFETY: each address is that of a context, stored above.
    parked.get(index as usize).inspect(|&&moved| unsafe { Context::at(moved) }.parked_index.set(index));
}

/// For when every fiber of the last life has unwound.
pub(super) fn restart(cx: Cx, service: &Green) {
    serving::release_state(cx, service);
    service.ending.set(false);
    cx.fiber.unwinding.set(false);
    let slot = &service.extras().supervision.factory;
    let Some(factory) = slot.take() else { return };
    cx.worker().counts.restarts.add(1);
    let made = factory.as_ptr().cast::<Made>();
    // SAFETY: the frame of a factory starts so. It writes `failed` only if it can fail.
    let Made { failed, state } = unsafe {
        (*made).failed = 0;
        cx.run(factory.kind, std::ptr::null_mut(), factory.as_ptr());
        made.read()
    };
    let has_panicked = cx.fiber.unwinding.replace(false);
    if failed != 0 && !has_panicked {
        cx.call(factory.kind.drop_result, factory.as_ptr());
        let report = format!("The supervised {service} has stopped, since '{}' threw an error.\n", factory.kind.name);
        output::print(libc::STDERR_FILENO, report.as_bytes());
    }
    slot.set(Some(factory));
    if failed != 0 || has_panicked {
        return serving::stop(cx, service);
    }
    service.state.set(state);
    service.has_state.set(true);
}

/// For a service that has stopped for good.
#[inline]
pub(super) fn forget_factory(cx: Cx, service: &Green) {
    if let Some(factory) = service.existing_extras().and_then(|extras| extras.supervision.factory.take()) {
        discard_factory(cx, factory);
    }
}

fn discard_factory(cx: Cx, factory: Frame) {
    cx.call(factory.kind.abandon, factory.as_ptr());
    factory.free(cx.worker());
}
