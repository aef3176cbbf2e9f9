//! The walk of an object graph that is about to cross to another green thread.
//!
//! A graph may cross if every owner of every object in it is a reference inside it, or one of the roots. An object
//! with one owner needs no bookkeeping, since the edge that reached it is that owner. One with more goes in a table
//! of owners not yet seen, which must be all zeros at the end. The work list makes the walk linear and not recursive.
//!
//! A shared object has readers on other green threads, so a graph that moves may hold one only if it cannot be written.
//! A shared string is copied instead, as it would be if it were stored by name.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::NonNull;

use rustc_hash::FxHashMap;

use crate::abi::{At, Site, Text};
use crate::fatal::{self, Exit};
use crate::fiber::Context;
use crate::memory::count::Count;
use crate::text::{Str, mx_string_clone};

/// `MxType`.
#[repr(C)]
struct Type {
    name: Text,
    trace: Option<extern "C" fn(NonNull<c_void>, &mut Walk)>,
    writable: bool,
}

/// `MxRoot`. Objects outlive the walk, which runs no code that could free one.
#[repr(C)]
struct Root {
    object: Option<&'static Count>,
    kind: &'static Type,
    lent: bool,
}

/// A field or element that holds a string.
type Slot = Cell<Option<&'static Str>>;

#[derive(Clone, Copy, Default, PartialEq)]
enum Purpose {
    #[default]
    Move,
    /// The compiler has proved that the receiver writes no shared object in the graph.
    MoveWithConstants,
    Lend,
    ShareGlobal,
}

/// `MxWalk`. Each worker keeps one, for the sake of its buffers.
#[derive(Default)]
pub struct Walk {
    purpose: Purpose,
    pending: Vec<(&'static Count, &'static Type)>,
    unseen_owners: FxHashMap<*const Count, (i64, &'static Type)>,
    unwalkable: Option<Text>,
    writable_constant: Option<Text>,
    shared_texts: Vec<(&'static Slot, &'static Str)>,
}

impl Walk {
    #[inline]
    fn edge(&mut self, object: &'static Count, kind: &'static Type) {
        let owners = object.plain_owners();
        if owners != Some(1) && self.purpose != Purpose::ShareGlobal {
            if let Some((unseen, _)) = self.unseen_owners.get_mut(&std::ptr::from_ref(object)) {
                *unseen -= 1;
                return;
            }
            if let Some(owners) = owners {
                self.unseen_owners.insert(object, (owners - 1, kind));
            }
        }
        if owners.is_none() {
            if self.purpose == Purpose::Move && kind.writable && object.is_shared() {
                self.writable_constant = Some(kind.name);
            }
            return;
        }
        if matches!(self.purpose, Purpose::Lend | Purpose::ShareGlobal) {
            object.share();
        }
        if kind.trace.is_some() {
            self.pending.push((object, kind));
        }
    }

    /// Follows every edge from the roots given so far.
    fn spread(&mut self) {
        while let Some((object, kind)) = self.pending.pop() {
            if let Some(trace) = kind.trace {
                trace(NonNull::from(object).cast(), self);
            }
        }
    }

    /// Finishes the walk, and ends the program unless the graph may cross as `what` of `message`.
    fn check(&mut self, cx: &Context, what: &str, message: Text, site: Option<&'static Site>) {
        self.spread();
        // Its `let` outlives every message, so the count that is given up here is never the last.
        for (slot, shared) in self.shared_texts.drain(..) {
            slot.set(Some(mx_string_clone(cx, shared)));
            shared.count.release_shared();
        }
        let refuse = |reason| fatal::stop(Exit::SecondOwner, format_args!("{what} '{message}'{} {reason}", At(site)));
        if let Some(name) = self.unwalkable {
            refuse(format!("holds a '{name}', which cannot leave its green thread"));
        }
        if let Some(name) = self.writable_constant {
            refuse(format!("holds a '{name}' that a module-level `let` owns too; give it a clone of its own"));
        }
        if self.unseen_owners.is_empty() {
            return;
        }
        let owned_elsewhere = self.unseen_owners.values().filter(|(unseen, _)| *unseen > 0);
        if let Some(name) = owned_elsewhere.map(|(_, kind)| kind.name).min_by_key(|name| name.bytes()) {
            refuse(format!("holds a '{name}' that has a second owner outside it; give it a clone of its own"));
        }
        self.unseen_owners = FxHashMap::default();
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_walk_edge(walk: &mut Walk, child: Option<&'static Count>, kind: Option<&'static Type>) {
    if let (Some(child), Some(kind)) = (child, kind) {
        walk.edge(child, kind);
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_walk_text(walk: &mut Walk, slot: &'static Slot, kind: &'static Type) {
    let Some(text) = slot.get() else { return };
    if text.count.is_shared() && matches!(walk.purpose, Purpose::Move | Purpose::MoveWithConstants) {
        walk.shared_texts.push((slot, text));
    } else {
        walk.edge(&text.count, kind);
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_walk_unwalkable(walk: &mut Walk, what: Text) {
    walk.unwalkable.get_or_insert(what);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mx_walk_send(
    cx: &Context,
    roots: NonNull<Root>,
    count: usize,
    constants_proved: bool,
    message: Text,
    site: Option<&'static Site>,
) {
    // SAFETY: the header's contract.
    let roots = unsafe { std::slice::from_raw_parts(roots.as_ptr(), count) };
    let mut walk = cx.worker().walk.borrow_mut();
    // The receiver may write what is moved while the sender reads what is lent, so each must be closed by itself.
    for purpose in [if constants_proved { Purpose::MoveWithConstants } else { Purpose::Move }, Purpose::Lend] {
        walk.purpose = purpose;
        for (index, root) in roots.iter().enumerate().filter(|(_, root)| root.lent == (purpose == Purpose::Lend)) {
            let Some(object) = root.object else { continue };
            let is_repeat = |earlier: &Root| earlier.lent && earlier.object.is_some_and(|o| std::ptr::eq(o, object));
            // One binding that is lent twice is still one owner.
            if !(root.lent && roots[..index].iter().any(is_repeat)) {
                walk.edge(object, root.kind);
            }
        }
        walk.check(cx, "the value sent to", message, site);
    }
}

#[unsafe(no_mangle)]
extern "C" fn mx_walk_reply(
    cx: &Context,
    object: Option<&'static Count>,
    kind: Option<&'static Type>,
    message: Text,
    site: Option<&'static Site>,
) {
    let mut walk = cx.worker().walk.borrow_mut();
    walk.purpose = Purpose::Move;
    mx_walk_edge(&mut walk, object, kind);
    walk.check(cx, "the reply of", message, site);
}

#[unsafe(no_mangle)]
extern "C" fn mx_walk_share(cx: &Context, object: Option<&'static Count>, kind: Option<&'static Type>) {
    let mut walk = cx.worker().walk.borrow_mut();
    walk.purpose = Purpose::ShareGlobal;
    mx_walk_edge(&mut walk, object, kind);
    walk.spread();
    walk.unwalkable = None;
}
