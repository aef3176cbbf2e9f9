//! Lists the records inside a value that is about to leave its green thread, each with what else can reach it.

use rustc_hash::FxHashSet;

use super::Transfer;
use crate::dataflow::SortedSet;
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{Crossing, ObjectSet, Part};
use crate::facts::{Path, Root, Selector, type_along};
use crate::ir::{LocalId, Location};

impl Transfer<'_, '_> {
    /// Notes the values that the statement at `at` would send, if it is a send or ends a handler.
    pub(super) fn record_crossings(&mut self, heap: &Heap, at: Location) {
        if self.wants_crossings && self.recording.is_some() {
            let values = self.body.leaving_at(at).into_iter().filter_map(|arg| arg.value.local());
            let found: Vec<_> = values.map(|value| Crossing { at, value, parts: self.parts(heap, value) }).collect();
            self.recording.iter_mut().for_each(|recording| recording.crossings.extend(found.iter().cloned()));
        }
    }

    fn parts(&self, heap: &Heap, value: LocalId) -> Vec<Part> {
        let objects = &self.objects;
        let (mut inside, mut found, mut seen) = (ObjectSet::default(), Vec::new(), FxHashSet::default());
        let ty = &self.body.locals[value].ty;
        let whole = Path::of(Root::Param(0));
        let mut pending: Vec<_> = objects.records(&heap.value(value)).iter().map(|it| (whole.clone(), it)).collect();
        while let Some((path, object)) = pending.pop() {
            // An object for "anything below" can stand for records of several types, and each needs its own verdict.
            let last_type = (0..=path.steps.len()).rev().find_map(|it| type_along(self.program, ty, &path.steps[..it]));
            if !objects.root(object).is_marker() && seen.insert((object, last_type)) {
                inside.insert(object);
                let held = heap.stores_in(object).chain(objects.children(object)).filter(|(step, _)| step.is_visible());
                pending.extend(held.map(|(step, inner)| (path.then(step), inner)));
                found.push((path, object));
            }
        }
        let part = |(path, object)| {
            let holders = self.holders_outside(heap, &objects.overlapping(&ObjectSet::of(object)), &inside);
            let mut names: SortedSet<_> = holders.iter().chain([object]).flat_map(|it| heap.values.lefts(it)).collect();
            names.remove(value);
            Part { path, object, holders, names }
        };
        found.into_iter().map(part).collect()
    }

    /// What holds one of `targets` at any depth, without going through `inside`. A promise gives its outcome away.
    fn holders_outside(&self, heap: &Heap, targets: &ObjectSet, inside: &ObjectSet) -> ObjectSet {
        let mut found: ObjectSet = targets.difference(inside).into_iter().collect();
        let mut pending: Vec<_> = targets.iter().collect();
        while let Some(object) = pending.pop() {
            for (holder, step) in heap.links.lefts(object).chain(self.objects.parent(object)) {
                if step != Selector::Outcome && !inside.contains(holder) && found.insert(holder) {
                    pending.push(holder);
                }
            }
        }
        found
    }
}
