//! The ownership walk.

use std::ffi::c_void;
use std::ptr::NonNull;

use crate::green::Cx;
use crate::green::services::supervision;
use crate::platform::fatal::Exit;
use crate::system::resource::{Handle, handle};
use crate::values::walk::{Leftover, Object, Purpose, Root, Slot, Type, Walk};
use crate::values::{At, Site, Text};

/// For `trace`: `slot` is the address of a field or an element, and `step` names it, as `.name` or `[]`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_walk_edge(walk: &mut Walk, slot: NonNull<c_void>, kind: &'static Type, step: Text) {
    // SAFETY: the header's contract.
    walk.edge(unsafe { Slot::at(slot) }, kind, step);
}

/// Until the result is released, a walk on this stack may take from the elements of the array `values` whatever it
/// needs. The array must live as long, and its elements must never be read again.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_leftover(cx: Cx, values: Object, kind: &'static Type) -> Handle<Leftover> {
    let listed = handle(cx, Leftover::new(values, kind, cx.green.get().id(), &cx.leftovers));
    // SAFETY: the header's contract, and a resource does not move.
    unsafe { listed.enlist() };
    listed
}

/// Exit 96 unless the roots' graphs may cross for this purpose. A graph that moves may hold a writable frozen object
/// only with `constants_proved`, which says that the receiver never writes one. `subject` names the handler, the
/// service or the global. In a supervised service a refusal returns, with `cx->unwinding` set.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_walk(
    cx: Cx,
    purpose: Purpose,
    constants_proved: bool,
    roots: *const Root,
    count: usize,
    subject: Text,
    site: Option<&'static Site>,
) {
    // SAFETY: the header's contract.
    let roots = unsafe { std::slice::from_raw_parts(roots, count) };
    // A copy may drop the last handle of a service, so the worker's buffers are not left borrowed meanwhile.
    let mut walk = cx.worker().walk.take();
    let leftovers = cx.leftovers.of(cx.green.get().id());
    let verdict = walk.run(std::ptr::from_ref(cx).cast(), purpose, constants_proved, roots, leftovers);
    cx.worker().walk.replace(walk);
    if let Err(refusal) = verdict {
        let what = match purpose {
            Purpose::Move | Purpose::Lend => "the value sent to",
            Purpose::Reply => "the reply of",
            Purpose::Spawn => "the state of the new",
            Purpose::Global => "the shared `let`",
        };
        let report = format!("fatal: {what} '{subject}'{} {refusal}\n", At(site));
        supervision::contain(cx, Exit::SecondOwner, report.as_bytes());
    }
}
