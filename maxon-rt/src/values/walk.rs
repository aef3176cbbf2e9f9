//! The walk of an object graph that is about to cross to another green thread.
//!
//! A graph may cross if every owner of every object in it is a reference inside it, or one of the roots. An object
//! with one owner needs no bookkeeping, since the edge that reached it is that owner. One with more goes in a table
//! of owners not yet seen, which must be all zeros at the end. The work list makes the walk linear and not recursive.
//!
//! A shared object has readers on other green threads, so a graph that moves may hold one only if it cannot be written.
//! A shared string is copied instead, as it would be if it were stored by name.

use std::ffi::c_void;
use std::ptr::NonNull;

use rustc_hash::FxHashMap;

use super::{At, Count, Heap, Owned, Site, Str, Text};
use crate::platform::fatal::{self, Exit};

/// `MxType`.
#[repr(C)]
pub struct Type {
    pub name: Text,
    pub trace: Option<extern "C" fn(Object, &mut Walk)>,
    pub writable: bool,
}

/// An object in the graph that is being walked. Only generated code makes one, and the walk keeps none beyond its end.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Object(NonNull<c_void>);

impl Object {
    #[inline]
    fn count(&self) -> &Count {
        // SAFETY: an object starts with its count, and outlives the walk, which runs no code that could free it.
        unsafe { self.0.cast().as_ref() }
    }
}

/// `MxRoot`.
#[repr(C)]
pub struct Root {
    pub object: Option<Object>,
    pub kind: &'static Type,
    pub lent: bool,
}

/// A field or element, of an [`Object`], that holds a string.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct TextSlot(NonNull<Option<Object>>);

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
    pending: Vec<(Object, &'static Type)>,
    unseen_owners: FxHashMap<Object, (i64, &'static Type)>,
    unwalkable: Option<Text>,
    writable_constant: Option<Text>,
    shared_texts: Vec<(TextSlot, Object)>,
}

impl Walk {
    #[inline]
    pub fn edge(&mut self, object: Option<Object>, kind: Option<&'static Type>) {
        let (Some(object), Some(kind)) = (object, kind) else { return };
        let owners = object.count().plain_owners();
        if owners != Some(1) && self.purpose != Purpose::ShareGlobal {
            if let Some((unseen, _)) = self.unseen_owners.get_mut(&object) {
                *unseen -= 1;
                return;
            }
            if let Some(owners) = owners {
                self.unseen_owners.insert(object, (owners - 1, kind));
            }
        }
        if owners.is_none() {
            if self.purpose == Purpose::Move && kind.writable && object.count().is_shared() {
                self.writable_constant = Some(kind.name);
            }
            return;
        }
        if matches!(self.purpose, Purpose::Lend | Purpose::ShareGlobal) {
            object.count().share();
        }
        if kind.trace.is_some() {
            self.pending.push((object, kind));
        }
    }

    /// As `edge`, but a graph that moves gets its own copy of a shared string.
    #[inline]
    pub fn text(&mut self, slot: TextSlot, kind: &'static Type) {
        // SAFETY: the slot lies in an object of the graph.
        let Some(text) = (unsafe { slot.0.read() }) else { return };
        if text.count().is_shared() && matches!(self.purpose, Purpose::Move | Purpose::MoveWithConstants) {
            self.shared_texts.push((slot, text));
        } else {
            self.edge(Some(text), Some(kind));
        }
    }

    /// Notes that the graph holds something that must stay on its green thread.
    pub fn unwalkable(&mut self, what: Text) {
        self.unwalkable.get_or_insert(what);
    }

    /// Checks the arguments of a send, and marks those that are lent shared.
    #[inline]
    pub fn send(
        &mut self,
        heap: &Heap,
        roots: &[Root],
        constants_proved: bool,
        message: Text,
        site: Option<&'static Site>,
    ) {
        // The receiver may write what is moved while the sender reads what is lent, so each must be closed by itself.
        for purpose in [if constants_proved { Purpose::MoveWithConstants } else { Purpose::Move }, Purpose::Lend] {
            self.purpose = purpose;
            for (index, root) in roots.iter().enumerate().filter(|(_, root)| root.lent == (purpose == Purpose::Lend)) {
                // One binding that is lent twice is still one owner.
                if !(root.lent && roots[..index].iter().any(|earlier| earlier.lent && earlier.object == root.object)) {
                    self.edge(root.object, Some(root.kind));
                }
            }
            self.check(heap, "the value sent to", message, site);
        }
    }

    /// Checks a reply.
    #[inline]
    pub fn reply(
        &mut self,
        heap: &Heap,
        object: Option<Object>,
        kind: Option<&'static Type>,
        message: Text,
        site: Option<&'static Site>,
    ) {
        self.purpose = Purpose::Move;
        self.edge(object, kind);
        self.check(heap, "the reply of", message, site);
    }

    /// Marks the graph of a module-level `let` shared, whoever else owns parts of it.
    pub fn share(&mut self, object: Option<Object>, kind: Option<&'static Type>) {
        self.purpose = Purpose::ShareGlobal;
        self.edge(object, kind);
        self.spread();
        self.unwalkable = None;
    }

    /// Follows every edge from the roots given so far.
    fn spread(&mut self) {
        while let Some((object, kind)) = self.pending.pop() {
            if let Some(trace) = kind.trace {
                trace(object, self);
            }
        }
    }

    /// Finishes the walk, and ends the program unless the graph may cross as `what` of `message`.
    fn check(&mut self, heap: &Heap, what: &str, message: Text, site: Option<&'static Site>) {
        self.spread();
        // Its `let` outlives every message, so the count that is given up here is never the last.
        for (slot, shared) in self.shared_texts.drain(..) {
            // SAFETY: the slot holds this string, and lies in an object that only the sender can reach.
            unsafe { slot.0.cast::<Owned<Str>>().write(shared.0.cast::<Str>().as_ref().duplicate(heap)) };
            shared.count().release_shared();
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
