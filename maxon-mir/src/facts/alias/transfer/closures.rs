//! Closures, which see their variables by reference.
//!
//! An immutable name never changes, so a closure simply holds its value. A mutable one is an object of its own, like
//! a global, which every closure that captures it holds. An assignment on either side is a store into that object.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Transfer;
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{Keeper, ObjectSet};
use crate::facts::{Root, Selector};
use crate::ir::{Argument, Function, FunctionId, Id, LocalId, LocalKind, Location, Member, Operation};

/// The step under which a closure's assignments are stored a second time, for the enclosing function to find.
const ASSIGNED_BY_CLOSURE: Selector = Selector::Unseen(Member { case: 0, index: 0 });

impl Transfer<'_, '_> {
    /// What a capture of the function in hand holds on entry.
    pub(super) fn captured_value(&mut self, capture: LocalId, mutable: bool) -> crate::facts::alias::Object {
        let held = self.objects.along(Root::Callee, &[self.capture_step(capture, mutable)]);
        if mutable { self.objects.inside(held, Selector::VALUE) } else { held }
    }

    /// Makes a function value.
    pub(super) fn closure(
        &mut self,
        heap: &mut Heap,
        operation: Operation<'_>,
        function: FunctionId,
        captures: &[LocalId],
    ) -> ObjectSet {
        let mut made = self.made_at(operation.at);
        for (index, &local) in captures.iter().enumerate() {
            let (value, mutable) = (heap.value(local), !self.body.locals[local].kind.is_immutable());
            if value.is_empty() {
                continue;
            }
            let held = if mutable { self.variable(local) } else { value.clone() };
            if mutable {
                heap.link(&mut self.objects, &held, Selector::VALUE, &value);
            }
            let step = step_to_capture(&self.program.functions[function], index, mutable);
            heap.clear(&self.objects, &made, step);
            heap.link(&mut self.objects, &made, step, &held);
            self.keep(heap, operation.at, Argument::plain(local, operation.span), (Keeper::Capture, &made), &value);
        }
        made.extend((!captures.is_empty()).then(|| self.objects.of_root(Root::Capturing)));
        made
    }

    /// A variable has been given `value`, which the closures that capture it, or its enclosing function, now see.
    pub(super) fn assign_captured(&mut self, heap: &mut Heap, local: LocalId, value: &ObjectSet) {
        let is_capture = matches!(self.body.locals[local].kind, LocalKind::Capture { .. });
        if !is_capture && !self.captured.contains(local) {
            return;
        }
        let variable = self.variable(local);
        if is_capture {
            heap.link(&mut self.objects, &variable, ASSIGNED_BY_CLOSURE, value);
        }
        if is_capture || self.has_live_closure(heap, &variable) {
            heap.link(&mut self.objects, &variable, Selector::VALUE, value);
            heap.share(&mut self.objects, value);
        }
    }

    /// After a call or a wait, a captured variable may hold whatever a closure has assigned to it.
    pub(super) fn reread_captured(&mut self, heap: &mut Heap) {
        for local in self.captured.clone().iter() {
            let variable = self.variable(local);
            let mut assigned: ObjectSet =
                variable.iter().flat_map(|variable| heap.links.rights((variable, ASSIGNED_BY_CLOSURE))).collect();
            if !assigned.is_empty() && heap.values.rights(local).next().is_some() {
                assigned.insert(self.objects.of_root(Root::Shared));
                heap.values.extend(assigned.iter().map(|object| (local, object)));
            }
        }
    }

    /// The object that stands for a mutable variable.
    fn variable(&mut self, local: LocalId) -> ObjectSet {
        if matches!(self.body.locals[local].kind, LocalKind::Capture { .. }) {
            return ObjectSet::of(self.objects.along(Root::Callee, &[self.capture_step(local, true)]));
        }
        let at = Location { block: self.body.entry(), index: 0 };
        self.root(Root::Site { at, number: Root::FIRST_VARIABLE + local.index() as u32, many: true })
    }

    fn capture_step(&self, capture: LocalId, mutable: bool) -> Selector {
        step_to_capture(self.function, capture.index() - self.function.declared_params().len(), mutable)
    }

    /// Whether some closure that has captured a variable can still be called.
    fn has_live_closure(&self, heap: &Heap, variable: &ObjectSet) -> bool {
        let closures = variable.iter().flat_map(|variable| heap.links.lefts(variable)).map(|(closure, _)| closure);
        // A closure that lies inside another's capture, or among a coroutine's arguments, is out of this search's sight.
        let is_hidden = |(_, step): (_, Selector)| matches!(step, Selector::Argument(_) | Selector::Capture { .. });
        heap.holders(&self.objects, &closures.collect()).iter().any(|holder| {
            self.objects.root(holder).is_old()
                || heap.values.lefts(holder).next().is_some()
                || heap.links.lefts(holder).any(is_hidden)
        })
    }
}

fn step_to_capture(closure: &Function, index: usize, mutable: bool) -> Selector {
    let ty = &closure.params[closure.declared_params().len() + index].ty;
    Selector::Capture { index: index as u32, mutable, kind: FxBuildHasher.hash_one(ty) as u32 }
}
