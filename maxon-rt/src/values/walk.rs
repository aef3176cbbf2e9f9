//! The walk of an object graph that is about to cross to another green thread.
//!
//! A graph may cross if every owner of every object in it is a reference inside it, or one of the roots. An object
//! with one owner needs no bookkeeping, since the edge that reached it is that owner. One with more goes in a table
//! of owners not yet seen, which must be all zeros at the end. The work list makes the walk linear and not recursive.
//!
//! - Text, and a record with nothing else to write, may have other owners. The graph then gets a copy of its own.
//! - A graph that is lent is *frozen*: its counts become atomic, and that mark makes every later write to it stop the
//!   program. The sender's *viewers*, such as the iterator of a loop over the graph, do not count as other owners.
//! - A frozen object has readers on other green threads, so a graph that moves may hold one only if nobody writes it.
//! - A variable that is never read again is no owner: see [`leftovers`].

mod leftovers;
mod report;

use std::ffi::c_void;
use std::ptr::NonNull;

use rustc_hash::FxHashMap;

use super::{Count, ResourceHead, Text};
pub use leftovers::{Leftover, Leftovers};
pub use report::Refusal;
use report::{Fault, Search};

/// `MxType`.
#[repr(C)]
pub struct Type {
    pub name: Text,
    pub trace: Option<extern "C" fn(Object, &mut Walk)>,
    pub unshare: Option<extern "C" fn(*const c_void, Slot)>,
    pub nature: Nature,
}

/// `MX_NATURE_…`: what an object of some type means for a graph that holds it.
#[repr(i64)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(dead_code, reason = "generated code makes them")]
pub enum Nature {
    /// Nothing can be written through it.
    Constant,
    /// Something can.
    Writable,
    /// A socket, a child or the like, which crosses only as part of a new service's state.
    Resource,
    /// A promise, or a closure that captures variables. It never leaves its green thread.
    Bound,
}

/// `MX_WALK_…`: why a graph is walked.
#[repr(i64)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[expect(dead_code, reason = "generated code makes them")]
pub enum Purpose {
    /// It moves with a message.
    #[default]
    Move,
    /// It is a reply, whose handler has released its locals and arguments.
    Reply,
    /// It is the state of a new service.
    Spawn,
    /// It is lent, and is frozen.
    Lend,
    /// It belongs to a module-level `let`, and is frozen whoever else owns parts of it.
    Global,
}

/// An object in the graph that is being walked. Only generated code makes one, and the walk keeps none beyond its end.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Object(NonNull<c_void>);

/// A variable, field or element that has a count of an object, or is NULL.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Slot(NonNull<Option<Object>>);

/// `MxRoot`.
#[repr(C)]
pub struct Root {
    pub slot: Option<Slot>,
    pub kind: &'static Type,
    /// Empty for a viewer.
    pub name: Text,
}

impl Object {
    #[inline]
    fn count(&self) -> &Count {
        // SAFETY: an object starts with its count, and is used only while a slot of the graph has a count of it.
        unsafe { self.0.cast().as_ref() }
    }
}

impl Slot {
    /// # Safety
    /// `address` is that of such a place, in an object of the graph that is being walked.
    pub unsafe fn at(address: NonNull<c_void>) -> Slot {
        Slot(address.cast())
    }

    #[inline]
    fn get(self) -> Option<Object> {
        // SAFETY: a slot lies in a root's variable or in an object of the graph, which outlive the walk.
        unsafe { self.0.read() }
    }

    fn set(self, object: Option<Object>) {
        // SAFETY: as above, and only the sender can reach a slot that holds a plain count.
        unsafe { self.0.write(object) }
    }
}

/// On whose behalf an object's edges are followed.
#[derive(Clone, Copy, Default, PartialEq)]
enum Side {
    #[default]
    Graph,
    Viewer,
    Leftover,
}

/// An object with several owners.
struct Contested {
    kind: &'static Type,
    unseen_owners: i64,
    /// Whether the graph holds it. Otherwise only viewers do.
    is_in_graph: bool,
}

impl Contested {
    fn new(kind: &'static Type, owners: i64) -> Contested {
        Contested { kind, unseen_owners: owners, is_in_graph: false }
    }

    fn has_owner_outside(&self) -> bool {
        self.is_in_graph && self.unseen_owners > 0
    }
}

/// `MxWalk`. Each worker keeps one, for the sake of its buffers.
#[derive(Default)]
pub struct Walk {
    purpose: Purpose,
    /// Whether the compiler has proved that the receiver writes no frozen object of the graph.
    constants_proved: bool,
    side: Side,
    pending: Vec<(Object, &'static Type, Side)>,
    contested: FxHashMap<Object, Contested>,
    /// The slots of the graph whose objects will be copied, if those turn out to have an owner outside it.
    copyable: Vec<(Slot, &'static Type)>,
    fault: Option<(Object, Fault)>,
    /// After a fault, the edges are followed again, to find the way to it.
    search: Option<Search>,
}

impl Walk {
    /// Checks the graph of `roots`. `cx` is passed on to the types' `unshare`.
    #[inline]
    pub fn run<'a>(
        &mut self,
        cx: *const c_void,
        purpose: Purpose,
        constants_proved: bool,
        roots: &[Root],
        leftovers: impl Iterator<Item = &'a Leftover>,
    ) -> Result<(), Refusal> {
        (self.purpose, self.constants_proved) = (purpose, constants_proved);
        self.visit(roots, Side::Graph);
        if !self.contested.is_empty() || !self.copyable.is_empty() {
            self.settle(cx, roots, leftovers);
        }
        self.fault.take().map_or(Ok(()), |fault| Err(self.explain(roots, fault)))
    }

    /// Follows one reference. `step` is its place in its holder, such as `.name` or `[]`.
    #[inline]
    pub fn edge(&mut self, slot: Slot, kind: &'static Type, step: Text) {
        let Some(object) = slot.get() else { return };
        match object.count().plain_owners() {
            _ if let Some(search) = &mut self.search => search.edge(object, kind, step),
            Some(1) if self.side == Side::Graph => self.admit(object, kind),
            _ if self.side == Side::Leftover => self.leftover_edge(slot, object, kind),
            Some(1) => self.pending.push((object, kind, Side::Viewer)),
            Some(_) if self.purpose == Purpose::Global => self.admit(object, kind),
            owners => self.contest(slot, object, kind, owners),
        }
    }

    fn visit(&mut self, roots: &[Root], side: Side) {
        for root in roots.iter().filter(|root| root.name.is_null() == (side == Side::Viewer)) {
            self.side = side;
            root.slot.into_iter().for_each(|slot| self.edge(slot, root.kind, root.name));
        }
        self.spread();
    }

    fn spread(&mut self) {
        while let Some((object, kind, side)) = self.pending.pop() {
            self.side = side;
            kind.trace.into_iter().for_each(|trace| trace(object, self));
        }
    }

    /// Takes an object for part of the graph.
    #[inline]
    fn admit(&mut self, object: Object, kind: &'static Type) {
        // SAFETY: an object of that nature is a resource.
        let is_in_use = || unsafe { object.0.cast::<ResourceHead>().as_ref() }.is_bound.get();
        if kind.nature == Nature::Bound
            || (kind.nature == Nature::Resource && (self.purpose != Purpose::Spawn || is_in_use()))
        {
            self.fault.get_or_insert((object, Fault::Bound));
            return;
        }
        if matches!(self.purpose, Purpose::Lend | Purpose::Global) {
            object.count().share();
        }
        if kind.trace.is_some() {
            self.pending.push((object, kind, Side::Graph));
        }
    }

    /// An edge to an object that has several owners, or is frozen or immortal.
    fn contest(&mut self, slot: Slot, object: Object, kind: &'static Type, owners: Option<i64>) {
        let is_graph = self.side == Side::Graph;
        let entry = match (self.contested.get_mut(&object), owners) {
            (Some(entry), _) => entry,
            (None, Some(owners)) => self.contested.entry(object).or_insert(Contested::new(kind, owners)),
            (None, None) => return self.meet_frozen(slot, object, kind),
        };
        entry.unseen_owners -= 1;
        let is_new = is_graph && !std::mem::replace(&mut entry.is_in_graph, true);
        let (is_closed, is_in_graph) = (entry.unseen_owners == 0, entry.is_in_graph);
        // What may yet be copied joins the graph only once it is known to belong to it alone.
        let may_be_copied = kind.unshare.is_some();
        if is_graph && may_be_copied {
            self.copyable.push((slot, kind));
        }
        if is_in_graph && if may_be_copied { is_closed } else { is_new } {
            self.admit(object, kind);
        } else if is_closed && !is_in_graph {
            self.pending.push((object, kind, Side::Viewer));
        }
    }

    fn meet_frozen(&mut self, slot: Slot, object: Object, kind: &'static Type) {
        let moves = !matches!(self.purpose, Purpose::Lend | Purpose::Global);
        if moves && kind.nature != Nature::Constant && object.count().is_shared() {
            match kind.unshare {
                Some(_) => self.copyable.push((slot, kind)),
                None if self.constants_proved => {}
                None => _ = self.fault.get_or_insert((object, Fault::Frozen)),
            }
        }
    }

    /// Accounts for the owners that the graph itself has not shown.
    #[cold]
    fn settle<'a>(&mut self, cx: *const c_void, roots: &[Root], leftovers: impl Iterator<Item = &'a Leftover>) {
        self.visit(roots, Side::Viewer);
        // A copy shares its parts with the original, so those are copied in the next round.
        while !self.copyable.is_empty() {
            self.copy_shared(cx);
            self.spread();
        }
        self.cut_loose(leftovers);
        let outside = self.contested.iter().filter(|(_, it)| it.has_owner_outside());
        if let Some((&object, _)) = outside.min_by_key(|(_, it)| it.kind.name.bytes()) {
            self.fault.get_or_insert((object, Fault::SecondOwner));
        }
        self.contested = FxHashMap::default();
    }

    /// Gives the graph one copy of each object in `copyable` that something else owns too.
    fn copy_shared(&mut self, cx: *const c_void) {
        let (mut copies, mut made) = (FxHashMap::<Object, Object>::default(), Vec::new());
        for (slot, kind) in std::mem::take(&mut self.copyable) {
            let (Some(original), Some(unshare)) = (slot.get(), kind.unshare) else { continue };
            if self.contested.get(&original).is_some_and(|it| it.unseen_owners == 0) {
                continue;
            }
            match copies.get(&original).zip(original.count().plain_owners()) {
                // The owner outside the graph keeps the original alive.
                Some((&copy, owners)) => {
                    original.count().set_plain_owners(owners - 1);
                    copy.count().set_plain_owners(copy.count().plain_owners().unwrap_or(0) + 1);
                    slot.set(Some(copy));
                }
                None => {
                    self.contested.remove(&original);
                    unshare(cx, slot);
                    if let Some(copy) = slot.get() {
                        made.push((copy, kind));
                        copies.insert(original, copy);
                    }
                }
            }
        }
        made.into_iter().for_each(|(copy, kind)| self.admit(copy, kind));
    }
}
