//! What the final pass over a function notes down: the makings of its summary, and the events of its trace.

use std::collections::BTreeMap;

use maxon_syntax::Span;

use super::Transfer;
use crate::dataflow::SortedSet;
use crate::facts::WriteKind;
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{Binding, Event, Handover, Keep, Keeper, Object, ObjectSet, Reader, Write, Writer};
use crate::ir::{Argument, LocalId, LocalKind, Location, Operand};

#[derive(Default)]
pub(in crate::facts::alias) struct Recording {
    /// The states at all exits, joined.
    pub exit: Option<Heap>,
    pub result: ObjectSet,
    pub error: ObjectSet,
    pub result_shared: bool,
    /// The objects from outside that are written.
    pub written: SortedSet<(Object, WriteKind)>,
    pub awaited: BTreeMap<Object, Span>,
    pub consumed: ObjectSet,
    /// Where each coroutine so far was started, and what its arguments held.
    pub started: Vec<(Location, Vec<ObjectSet>)>,
    pub events: Vec<(Location, Event)>,
    with_events: bool,
}

impl Recording {
    pub fn new(with_events: bool) -> Recording {
        Recording { with_events, ..Recording::default() }
    }
}

impl Transfer<'_, '_> {
    pub(super) fn record_write(&mut self, heap: &Heap, at: Location, through: Operand, writer: Writer, all: ObjectSet) {
        let Some(recording) = &mut self.recording else { return };
        let objects: ObjectSet = all.iter().filter(|&object| !self.objects.root(object).is_marker()).collect();
        let kind = match writer {
            Writer::Store => Some(WriteKind::Direct),
            Writer::Callee(kind) => Some(kind),
            Writer::Rebind => None,
        };
        let existing = objects.iter().filter(|&object| !self.objects.root(object).is_new());
        recording.written.extend(existing.filter_map(|object| Some((object, kind?))));
        self.record(at, |this| {
            let borrows: SortedSet<_> =
                objects.iter().flat_map(|object| heap.borrows.with_right_key(object, |borrow| borrow.0)).collect();
            let borrowers = borrows.iter().filter(|&(local, _)| {
                this.body.locals[local].kind != LocalKind::Temporary && !this.liveness.dies_at(local, at)
            });
            let borrowers = borrowers.map(|(local, (_, began))| (local, began)).collect();
            let readers = if kind.is_some() { this.readers(heap, at, &objects) } else { Vec::new() };
            Event::Write(Write { through, writer, objects, readers, borrowers })
        });
    }

    pub(super) fn record_keep(
        &mut self,
        at: Location,
        kept: Argument,
        (keeper, holders): (Keeper, &ObjectSet),
        objects: &ObjectSet,
    ) {
        if !objects.is_empty() {
            self.record(at, |_| {
                Event::Keep(Keep {
                    value: kept.value,
                    span: kept.span,
                    keeper,
                    holders: holders.clone(),
                    objects: objects.clone(),
                })
            });
        }
    }

    pub(super) fn record_binding(&mut self, heap: &Heap, at: Location, local: LocalId, objects: ObjectSet) {
        self.record(at, |this| {
            let sole_owner = this.objects.is_unshared(&objects);
            let needs_readers = this.body.locals[local].kind == LocalKind::Var && !sole_owner;
            let readers = if needs_readers { this.readers(heap, at, &objects) } else { Vec::new() };
            Event::Bind(Binding { local, objects, sole_owner, readers })
        });
    }

    pub(super) fn record_handover(&mut self, heap: &Heap, at: Location, index: usize, value: Operand) {
        if !value.local().is_some_and(|local| self.tracks(local)) {
            return;
        }
        self.record(at, |this| {
            let value = heap.value(value);
            let mut graph = heap.reachable(&this.objects, &value);
            graph.retain(|object| !this.objects.root(object).is_marker());
            let is_sent = this.body.operation(at).is_some();
            let globals = if is_sent { heap.globals_inside(&this.objects, &value) } else { Vec::new() };
            Event::Hand(Handover { index, globals, sole_owner: this.objects.is_unshared(&value), graph })
        });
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
        self.record_handover(heap, at, 0, value);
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
