//! The ownership walk.

use crate::green::Cx;
use crate::values::walk::{Object, Root, TextSlot, Type, Walk};
use crate::values::{Site, Text};

/// For `trace`. NULL and immortal children are passed over, and a shared one is not entered.
#[unsafe(no_mangle)]
extern "C" fn mx_walk_edge(walk: &mut Walk, child: Option<Object>, kind: Option<&'static Type>) {
    walk.edge(child, kind);
}

/// For `trace`: the same for a string, but a graph that moves gets its own copy of a shared one.
#[unsafe(no_mangle)]
extern "C" fn mx_walk_text(walk: &mut Walk, slot: TextSlot, kind: &'static Type) {
    walk.text(slot, kind);
}

/// For `trace`: the object holds something, named `what`, that must stay on its green thread.
#[unsafe(no_mangle)]
extern "C" fn mx_walk_unwalkable(walk: &mut Walk, what: Text) {
    walk.unwalkable(what);
}

/// Exit 96 unless the roots' graphs have no owner but the roots. Marks the lent graphs shared. A moved graph may hold
/// a writable shared object only with `constants_proved`, which says that the receiver never writes one. `message`
/// names the send or the spawn, as `Type.method`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mx_walk_send(
    cx: Cx,
    roots: *const Root,
    count: usize,
    constants_proved: bool,
    message: Text,
    site: Option<&'static Site>,
) {
    // SAFETY: the header's contract.
    let roots = unsafe { std::slice::from_raw_parts(roots, count) };
    cx.worker().walk.borrow_mut().send(cx.heap(), roots, constants_proved, message, site);
}

/// The same for a reply, after the handler's locals and arguments have been released.
#[unsafe(no_mangle)]
extern "C" fn mx_walk_reply(
    cx: Cx,
    object: Option<Object>,
    kind: Option<&'static Type>,
    message: Text,
    site: Option<&'static Site>,
) {
    cx.worker().walk.borrow_mut().reply(cx.heap(), object, kind, message, site);
}

/// Marks the graph of a module-level `let` shared, whoever else owns parts of it.
#[unsafe(no_mangle)]
extern "C" fn mx_walk_share(cx: Cx, object: Option<Object>, kind: Option<&'static Type>) {
    cx.worker().walk.borrow_mut().share(object, kind);
}
