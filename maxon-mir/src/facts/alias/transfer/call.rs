//! Applies a callee's summary at a call: its paths are resolved against the arguments, then its stores are made.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::{Results, Transfer};
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{Keeper, ObjectSet, Writer};
use crate::facts::calls::user_clones;
use crate::facts::{Path, Root, Selector, Summary, WriteKind};
use crate::ir::{
    Argument, Call, Callee, Intrinsic, LocalId, Location, Mode, Operand, Operation, Origin, Place, Receiver, Rvalue, Ty,
};

/// One call, as far as resolving paths needs it.
struct Site<'a> {
    at: Location,
    args: &'a [Argument],
    callee: Operand,
    summary: &'a Summary,
    in_library: bool,
    /// The number of the first record that the callee makes.
    first_number: u8,
}

impl Site<'_> {
    /// The argument from which a root starts.
    fn argument(&self, root: Root) -> Option<Argument> {
        match root {
            Root::Param(index) => self.args.get(index as usize).copied(),
            _ => None,
        }
    }

    fn is_copied(&self, index: usize) -> bool {
        self.args[index].mode == Mode::UnownedText && self.summary.keeps_param(index)
    }
}

impl<'a> Transfer<'a, '_> {
    pub(super) fn call(&mut self, heap: &mut Heap, at: Location, call: &Call) -> Results {
        let site = self.site(at, call, 0);
        for (promise, &span) in &site.summary.awaits {
            let promise = self.resolve(heap, &site, promise);
            self.record_await(&promise, span);
        }
        let receiver = call.function().map(|function| self.program.functions[function].receiver);
        let lends_element = receiver == Some(Receiver::Collection)
            && site.summary.writes_param(0).is_none()
            && site.summary.result.iter().any(|path| path.root == Root::Param(0) && !path.steps.is_empty());
        let lenders = if lends_element { heap.value(call.args[0].value) } else { ObjectSet::default() };
        let borrows = lenders.iter().filter(|&object| !self.objects.root(object).is_marker());
        Results { borrows: borrows.map(|collection| (collection, at)).collect(), ..self.apply(heap, &site) }
    }

    /// A started call has all of its effects at once, which errs on the safe side.
    pub(super) fn start(&mut self, heap: &mut Heap, at: Location, call: &Call) -> ObjectSet {
        let site = self.site(at, call, 1);
        let made = self.made_at(at);
        let mut promise = made.clone();
        for awaited in site.summary.awaits.keys() {
            let awaited = self.resolve(heap, &site, awaited);
            promise.extend(awaited.iter().filter(|&object| matches!(self.objects.root(object), Root::Reply(_))));
        }
        for (index, arg) in call.args.iter().enumerate() {
            let value = heap.value(arg.value);
            self.keep(heap, at, *arg, (Keeper::Coroutine, &made), &value);
            // The coroutine may outlast the frame of a closure that a caller passes in.
            if matches!(self.body.type_of(arg.value), Ty::Function(_)) {
                let outside = self.root(Root::Outside);
                heap.link(&self.objects, &outside, Selector::Element, &value);
            }
            if site.summary.writes_param(index).is_some() {
                heap.share(&mut self.objects, &value);
            }
        }
        if let Some(recording) = &mut self.recording {
            let args = call.args.iter().map(|arg| heap.value(arg.value)).collect();
            recording.started.push((at, args));
        }
        let mut results = self.apply(heap, &site);
        results.value.union(&results.error);
        heap.clear(&self.objects, &made, Selector::Outcome);
        heap.link(&self.objects, &made, Selector::Outcome, &results.value);
        promise
    }

    /// A module-level `let`'s record has just been stored, perhaps where a coroutine that is under way will write it.
    pub(super) fn record_late_writes(&mut self, heap: &Heap, at: Location) {
        for (start, args) in self.recording.as_ref().map(|it| it.started.clone()).unwrap_or_default() {
            let promise = self.made_at(start);
            let call = self.body.operation(start).and_then(|operation| operation.rvalue.call());
            let is_over = self.recording.as_ref().is_some_and(|it| it.consumed.intersects(&promise));
            for (path, kind) in call.filter(|_| !is_over).into_iter().flat_map(|call| &(self.callee)(call).writes) {
                let root = match path.root {
                    Root::Param(index) => args.get(index as usize).cloned().unwrap_or_default(),
                    Root::Global(global) if self.program.globals[global].mutable => self.root(path.root),
                    _ => continue,
                };
                let mut written = path.steps.iter().fold(root, |it, &step| heap.load(&mut self.objects, &it, step));
                written.retain(|object| self.is_constant(object));
                if !written.is_empty() {
                    self.record_write(heap, at, Operand::Unit, Writer::Callee(*kind), written);
                }
            }
        }
    }

    /// A deep copy writes its original if it runs a hand-written `clone` that writes its receiver.
    pub(super) fn record_clone_writes(&mut self, heap: &Heap, operation: Operation<'_>) {
        let clones = user_clones(self.program, self.function, self.body, operation.rvalue);
        let summary = |clone| (self.callee)(&Call::direct(clone, [], operation.span));
        if clones.into_iter().any(|clone| summary(clone).writes_param(0).is_some()) {
            let original = match operation.rvalue {
                Rvalue::Clone(original) => *original,
                call => call.arguments()[0].value,
            };
            self.record_write(heap, operation.at, original, Writer::Callee(WriteKind::ByMethod), heap.value(original));
        }
    }

    pub(super) fn intrinsic(
        &mut self,
        heap: &mut Heap,
        at: Location,
        which: Intrinsic,
        operands: &[Operand],
    ) -> Results {
        let span = self.body.span_at(at);
        let args: SmallVec<[_; 3]> = operands.iter().map(|&value| Argument::plain(value, span)).collect();
        let summary = &Summary::of_intrinsic(which);
        self.apply(heap, &Site { at, args: &args, callee: Operand::Unit, summary, in_library: true, first_number: 0 })
    }

    fn site<'c>(&self, at: Location, call: &'c Call, first_number: u8) -> Site<'c>
    where
        'a: 'c,
    {
        let callee = if let Callee::Value(local) = call.callee { local.into() } else { Operand::Unit };
        let in_library = call.function().is_some_and(|id| self.program.functions[id].origin == Origin::Library);
        Site { at, args: &call.args, callee, summary: (self.callee)(call), in_library, first_number }
    }

    fn apply(&mut self, heap: &mut Heap, site: &Site<'_>) -> Results {
        let summary = site.summary;
        if self.recording.is_some() {
            self.record_call(heap, site);
        }
        let mut value = self.resolve_all(heap, site, &summary.result);
        let error = self.resolve_all(heap, site, &summary.error);
        if summary.result_shared {
            value.insert(self.objects.of_root(Root::Shared));
        }
        let cleared: Vec<_> =
            summary.replaced.iter().map(|(path, step)| (self.resolve(heap, site, path), *step)).collect();
        let links: Vec<_> = summary
            .links
            .iter()
            .map(|link| (link, self.resolve(heap, site, &link.0), self.resolve(heap, site, &link.2)))
            .collect();
        cleared.iter().for_each(|(holders, step)| heap.clear(&self.objects, holders, *step));
        let assigned = links.iter().filter(|((holder, ..), ..)| *holder == Path::of(Root::Outside));
        let assigned: ObjectSet = assigned.flat_map(|(.., values)| values.iter()).collect();
        for ((holder, step, held), holders, values) in links {
            heap.link(&self.objects, &holders, *step, &values);
            match site.argument(held.root) {
                Some(arg) if holder.root != held.root => {
                    let is_view = site.in_library && holder.root.is_new() && *step != Selector::Element;
                    let keeper = if is_view { Keeper::View } else { Keeper::Callee };
                    self.keep(heap, site.at, arg, (keeper, &holders), &values);
                }
                _ => {}
            }
        }
        for arg in summary.rebinds.iter().filter_map(|index| site.args.get(index as usize)?.value.local()) {
            self.assign_through(heap, site.at, arg, &assigned);
        }
        Results { value, error, ..Results::default() }
    }

    /// The place that an argument was read from may now hold any of `assigned`.
    fn assign_through(&mut self, heap: &mut Heap, at: Location, arg: LocalId, assigned: &ObjectSet) {
        let Some(&place) = self.references.get(&arg) else { return };
        let mut assigned = if self.tracks(arg) { assigned.clone() } else { ObjectSet::default() };
        heap.mark_if_shared(&mut self.objects, &mut assigned);
        let through = match place {
            Place::Local(variable) => return heap.values.extend(assigned.iter().map(|object| (variable, object))),
            Place::Field(record, _) => record.into(),
            Place::Global(_) => Operand::Unit,
        };
        let (holders, step) = self.holder(heap, place);
        heap.link(&self.objects, &holders, step, &assigned);
        self.record_write(heap, at, through, Writer::Store, holders);
    }

    fn record_call(&mut self, heap: &Heap, site: &Site<'_>) {
        let mut writes = BTreeMap::<_, ObjectSet>::new();
        for (path, kind) in &site.summary.writes {
            let root = if matches!(path.root, Root::Global(_)) { Root::Outside } else { path.root };
            writes.entry((root, *kind)).or_default().union(&self.resolve(heap, site, path));
        }
        for ((root, kind), objects) in writes {
            let through =
                if root == Root::Callee { Some(site.callee) } else { site.argument(root).map(|arg| arg.value) };
            self.record_write(heap, site.at, through.unwrap_or(Operand::Unit), Writer::Callee(kind), objects);
        }
        for (index, arg) in site.args.iter().enumerate() {
            if site.summary.rebinds.contains(index as u32) {
                self.record_write(heap, site.at, arg.value, Writer::Rebind, heap.value(arg.value));
            }
            if site.summary.consumes.contains(index as u32) {
                self.record_consume(&heap.value(arg.value), None);
            }
            if arg.mode == Mode::Surrendered && site.summary.keeps_param(index) {
                self.record_handover(heap, site.at, index, arg.value);
            }
        }
    }

    fn resolve_all(&mut self, heap: &Heap, site: &Site<'_>, paths: &BTreeSet<Path>) -> ObjectSet {
        let mut found = ObjectSet::default();
        paths.iter().for_each(|path| _ = found.union(&self.resolve(heap, site, path)));
        found
    }

    /// The caller's objects that a path of the callee stands for.
    fn resolve(&mut self, heap: &Heap, site: &Site<'_>, path: &Path) -> ObjectSet {
        let mut found = match path.root {
            Root::New { number, many } => {
                let root = Root::Site { at: site.at, number: number + site.first_number, many };
                return ObjectSet::of(self.objects.along(root, &path.steps));
            }
            Root::Param(index) if index as usize >= site.args.len() => ObjectSet::default(),
            Root::Param(index) if site.is_copied(index as usize) => {
                let number = u8::MAX - index.min(u32::from(i8::MAX as u8)) as u8;
                self.root(Root::Site { at: site.at, number, many: false })
            }
            Root::Param(index) => heap.value(site.args[index as usize].value),
            Root::Callee => heap.value(site.callee),
            root => self.root(root),
        };
        for &step in &path.steps {
            found = heap.load(&mut self.objects, &found, step);
        }
        found
    }
}
