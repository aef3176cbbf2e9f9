//! What is noted down on the final states of a function: the makings of its summary, and the events of its trace.

use std::collections::BTreeMap;

use maxon_syntax::Span;

use super::Transfer;
use crate::dataflow::SortedSet;
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{
    Binding, Clash, Crossing, Event, Handover, Keep, Keeper, Object, ObjectSet, Reader, Write, Writer,
};
use crate::facts::{Root, WriteKind};
use crate::ir::{Argument, LocalId, LocalKind, Location, Mode, Operand};

#[derive(Default)]
pub(in crate::facts::alias) struct Recording {
    /// The states at all exits, joined.
    pub exit: Option<Heap>,
    pub result: ObjectSet,
    pub error: ObjectSet,
    pub result_shared: bool,
    /// The objects from outside that are written.
    pub written: SortedSet<(Object, WriteKind)>,
    /// The makings of each [`Assumption`](crate::facts::Assumption).
    pub assumed: SortedSet<(Object, Object, bool)>,
    pub clashes: Vec<Clash>,
    pub awaited: BTreeMap<Object, Span>,
    pub consumed: ObjectSet,
    pub events: Vec<(Location, Event)>,
    pub crossings: Vec<Crossing>,
    with_events: bool,
    /// The iterators and other views that library functions have made.
    views: ObjectSet,
    /// The variables that have been given a record of their own, other than a view.
    owners: SortedSet<LocalId>,
}

/// How a write comes about. The fields are those of [`Write`].
#[derive(Clone, Copy)]
pub(super) struct Deed {
    pub through: Operand,
    pub writer: Writer,
    pub started: Option<Location>,
}

impl Deed {
    /// A write by the statement itself.
    pub fn now(through: Operand, writer: Writer) -> Deed {
        Deed { through, writer, started: None }
    }
}

impl Recording {
    pub fn new(with_events: bool) -> Recording {
        Recording { with_events, ..Recording::default() }
    }
}

impl Transfer<'_, '_> {
    pub(super) fn record_write(&mut self, heap: &Heap, at: Location, deed: Deed, all: &ObjectSet) {
        let Deed { through, writer, started } = deed;
        let Some(recording) = &mut self.recording else { return };
        let objects = self.objects.records(all);
        let kind = match writer {
            Writer::Store => Some(WriteKind::Direct),
            Writer::Callee(kind) => Some(kind),
            Writer::Rebind => None,
        };
        let existing = objects.iter().filter(|&object| !self.objects.root(object).is_new());
        recording.written.extend(existing.filter_map(|object| Some((object, kind?))));
        self.assume_unseen(heap, at, deed, &objects);
        self.record(at, |this| {
            let objects = this.objects.overlapping(&objects);
            let borrows: SortedSet<_> =
                objects.iter().flat_map(|object| heap.borrows.with_right_key(object, |borrow| borrow.0)).collect();
            let borrowers = borrows.iter().filter(|&(local, _)| {
                this.body.locals[local].kind != LocalKind::Temporary && !this.liveness.dies_at(local, at)
            });
            let borrowers = borrowers.map(|(local, (_, began))| (local, began)).collect();
            let readers = if writer.changes_records() { this.readers(heap, at, &objects) } else { Vec::new() };
            Event::Write(Write { through, writer, objects, started, readers, borrowers })
        });
    }

    pub(super) fn record_keep(
        &mut self,
        heap: &Heap,
        at: Location,
        kept: Argument,
        (keeper, holders): (Keeper, &ObjectSet),
        objects: &ObjectSet,
    ) {
        if let Some(recording) = self.recording.as_mut().filter(|_| keeper == Keeper::View) {
            recording.views.union(holders);
        }
        if !objects.is_empty() {
            self.record(at, |this| {
                Event::Keep(Keep {
                    value: kept.value,
                    span: kept.span,
                    keeper,
                    holders: holders.clone(),
                    objects: objects.clone(),
                    graph: if this.lends { heap.reachable(&this.objects, objects) } else { ObjectSet::default() },
                })
            });
        }
    }

    pub(super) fn record_binding(&mut self, heap: &Heap, at: Location, local: LocalId, objects: ObjectSet) {
        let Some(recording) = &mut self.recording else { return };
        let sole_owner = self.objects.is_unshared(&objects);
        if self.lends && sole_owner && !objects.intersects(&recording.views) {
            recording.owners.insert(local);
        }
        self.record(at, |this| {
            let needs_readers = this.body.locals[local].kind == LocalKind::Var && !sole_owner;
            let readers = if needs_readers { this.readers(heap, at, &objects) } else { Vec::new() };
            Event::Bind(Binding { local, objects, sole_owner, readers })
        });
    }

    pub(super) fn record_handover(&mut self, heap: &Heap, at: Location, index: usize, arg: Argument) {
        if !arg.value.local().is_some_and(|local| self.tracks(local)) {
            return;
        }
        self.record(at, |this| {
            let (objects, value) = (&this.objects, heap.value(arg.value));
            let reached = heap.reachable(objects, &value);
            let graph = objects.records(&reached);
            let crosses = this.body.operation(at).is_some();
            let is_moved = crosses && arg.mode == Mode::Plain;
            Event::Hand(Handover {
                index,
                crosses,
                sole_owner: objects.is_unshared(&value),
                holds_closure: objects.find(Root::Capturing).is_some_and(|marker| reached.contains(marker)),
                layout: if is_moved { heap.layout(objects, &value) } else { Vec::new() },
                viewers: if arg.mode == Mode::Lent { this.viewers(heap, arg, &graph) } else { Vec::new() },
                value,
                graph,
            })
        });
    }

    /// The locals that can see into a lent graph and have made no record of it, each with the part that it sees.
    fn viewers(&self, heap: &Heap, arg: Argument, graph: &ObjectSet) -> Vec<(LocalId, ObjectSet)> {
        let lent = self.objects.records(&heap.contents(&self.objects, graph));
        let holders = heap.holders(&self.objects, &lent);
        let names: SortedSet<LocalId> = holders.iter().flat_map(|holder| heap.values.lefts(holder)).collect();
        let is_viewer = |&local: &LocalId| match self.body.locals[local].kind {
            LocalKind::Param | LocalKind::Capture { .. } => false,
            LocalKind::Let | LocalKind::Var => self.recording.as_ref().is_some_and(|it| !it.owners.contains(local)),
            LocalKind::Temporary | LocalKind::Binding | LocalKind::WritableBinding => true,
        };
        let seen = |local: LocalId| {
            let mut seen = heap.contents(&self.objects, &heap.value(local));
            seen.retain(|object| lent.contains(object));
            (local, seen)
        };
        // The lender is one too, where what is sent is its value at an interface type.
        let converted = |local: &LocalId| self.provenance().sole_definition(*local)?.copied_local();
        let is_temporary = |local: &LocalId| self.body.locals[*local].kind == LocalKind::Temporary;
        let lender = std::iter::successors(arg.value.local(), |it| converted(it).filter(|_| is_temporary(it))).last();
        names.iter().filter(|name| is_viewer(name) || Some(*name) == lender).map(seen).collect()
    }

    pub(super) fn record_await(&mut self, promise: &ObjectSet, span: Span) {
        let Some(recording) = &mut self.recording else { return };
        for object in promise.iter().filter(|&object| !self.objects.root(object).is_new()) {
            recording.awaited.entry(object).or_insert(span);
        }
    }

    pub(super) fn record_consume(&mut self, promise: &ObjectSet, awaited_at: Option<Span>) {
        awaited_at.into_iter().for_each(|span| self.record_await(promise, span));
        if let Some(recording) = &mut self.recording {
            recording.consumed.union(promise);
        }
    }

    pub(super) fn record_exit(&mut self, heap: &Heap, at: Location, value: Operand, failed: bool) {
        self.record_handover(heap, at, 0, Argument::plain(value, self.body.span_at(at)));
        let Some(recording) = &mut self.recording else { return };
        let value = heap.value(value);
        recording.result_shared |= !failed && !self.objects.is_unshared(&value);
        if failed { &mut recording.error } else { &mut recording.result }.union(&value);
        match &mut recording.exit {
            Some(exit) => _ = exit.join(heap),
            first => *first = Some(heap.clone()),
        }
    }

    fn record(&mut self, at: Location, event: impl FnOnce(&Self) -> Event) {
        let event = self.recording.as_ref().filter(|recording| recording.with_events).map(|_| event(self));
        if let Some(recording) = &mut self.recording {
            recording.events.extend(event.map(|event| (at, event)));
        }
    }

    /// The immutable names that are live after `at` and can see one of `targets`.
    fn readers(&self, heap: &Heap, at: Location, targets: &ObjectSet) -> Vec<Reader> {
        let holders = heap.holders(&self.objects, targets);
        let records = holders.iter().filter(|&object| !self.objects.root(object).is_marker());
        let names = records.flat_map(|object| heap.values.lefts(object).map(move |local| (local, object)));
        let names: SortedSet<_> = names
            .filter(|&(local, _)| self.body.locals[local].kind.is_immutable() && !self.liveness.dies_at(local, at))
            .collect();
        names.iter().map(|(local, object)| Reader { local, exact: targets.contains(object) }).collect()
    }
}
