//! Applies a callee's summary at a call: its paths are resolved against the arguments, then its stores are made.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::paths::{NewRecords, Run, Store};
use super::record::Deed;
use super::{Results, Transfer};
use crate::facts::alias::heap::Heap;
use crate::facts::alias::{Keeper, ObjectSet, Writer, is_tracked};
use crate::facts::{Path, Root, Selector, Summary, WriteKind, type_along};
use crate::ir::{Argument, Call, Callee, ElementUse, Intrinsic, Location, Mode, Operand, Origin, Place, Receiver};

/// One call, as the caller has written it.
pub(super) struct Site<'s> {
    pub at: Location,
    pub args: &'s [Argument],
    pub summary: &'s Summary,
    /// The function value that is called, if one is.
    callee: Operand,
    in_library: bool,
    /// Whether the callee adds an element to its receiver, and takes none out.
    only_adds: bool,
    /// Whether the callee only begins here, as a coroutine. Its promise is then the operation's first new record.
    pub is_started: bool,
}

impl<'s> Site<'s> {
    fn of_library(at: Location, args: &'s [Argument], summary: &'s Summary) -> Site<'s> {
        Site { at, args, summary, callee: Operand::Unit, in_library: true, only_adds: false, is_started: false }
    }

    /// The argument from which a root starts.
    fn argument(&self, root: Root) -> Option<Argument> {
        match root {
            Root::Param(index) => self.args.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The argument or function value from which a root starts. A global has none.
    pub fn operand(&self, root: Root) -> Operand {
        if root == Root::Callee { self.callee } else { self.argument(root).map_or(Operand::Unit, |it| it.value) }
    }
}

impl<'a> Transfer<'a, '_> {
    pub(super) fn call(&mut self, heap: &mut Heap, at: Location, call: &'a Call) -> Results {
        let site = self.site(at, call);
        let waits = self.callees.effects[self.callees.node_at(at).index()].waits;
        if waits {
            self.wait_before_call(heap);
        }
        let run = self.run(heap, &site);
        // The language leaves a deadlock through a function value to run time.
        for (promise, &span) in site.summary.awaits.iter().filter(|_| site.callee == Operand::Unit) {
            let promise = run.resolve(heap, &mut self.objects, promise);
            self.record_await(&promise, span);
        }
        let callee = call.function().map(|function| &self.program.functions[function]);
        let (receiver, element_use) = (callee.map(|it| it.receiver), callee.and_then(|it| it.element_use));
        let lends_element = receiver == Some(Receiver::Collection)
            && site.summary.writes_param(0).is_none()
            && site.summary.result.iter().any(|path| path.root == Root::Param(0) && !path.steps.is_empty());
        let lenders = if lends_element { self.objects.records(&run.args[0]) } else { ObjectSet::default() };
        let results = self.apply(heap, &site, &run);
        if waits {
            self.wait(heap, at, &run.stores);
        }
        match element_use {
            Some(ElementUse::KeepsArgument) => heap.entrust(&self.objects, &run.args[1], &run.args[0]),
            Some(ElementUse::AwaitsElements) => heap.finish_all(&self.objects, &run.args[0]),
            _ => {}
        }
        self.reread_captured(heap);
        Results { borrows: lenders.iter().map(|collection| (collection, at)).collect(), ..results }
    }

    pub(super) fn intrinsic(&mut self, heap: &mut Heap, at: Location, which: Intrinsic, inputs: &[Operand]) -> Results {
        if which.waits() {
            self.wait(heap, at, &[]);
        }
        self.apply_to(heap, at, inputs, &Summary::of_intrinsic(which))
    }

    /// Applies the summary of an operation that is no call.
    pub(super) fn apply_to(&mut self, heap: &mut Heap, at: Location, inputs: &[Operand], summary: &Summary) -> Results {
        let span = self.body.span_at(at);
        let args: SmallVec<[_; 3]> = inputs.iter().map(|&value| Argument::plain(value, span)).collect();
        let site = Site::of_library(at, &args, summary);
        let run = self.run(heap, &site);
        self.apply(heap, &site, &run)
    }

    pub(super) fn site(&self, at: Location, call: &'a Call) -> Site<'a> {
        let callee = if let Callee::Value(local) = call.callee { local.into() } else { Operand::Unit };
        let function = call.function().map(|id| &self.program.functions[id]);
        let in_library = function.is_some_and(|it| it.origin == Origin::Library);
        let only_adds = function.is_some_and(|it| it.element_use == Some(ElementUse::KeepsArgument));
        Site { callee, in_library, only_adds, ..Site::of_library(at, &call.args, self.callees.summary_at(at)) }
    }

    /// Binds the summary's roots to what the arguments hold.
    pub(super) fn run<'s>(&mut self, heap: &Heap, site: &Site<'s>) -> Run<'s> {
        let value = |(index, arg): (usize, &Argument)| match arg.mode {
            Mode::UnownedText if site.summary.keeps_param(index) => {
                self.root(Root::Site { at: site.at, number: super::FIRST_TEXT_COPY + index as u32, many: false })
            }
            _ => heap.value(arg.value),
        };
        let args = site.args.iter().enumerate().map(value).collect();
        let new_records = NewRecords { at: site.at, first_number: site.is_started.into(), many: false };
        let mut run = Run::new(site.summary, args, heap.value(site.callee), new_records);
        // Generic code follows every element, although these may turn out to be numbers.
        let (program, body) = (self.program, self.body);
        run.resolve_stores(heap, &mut self.objects, |held| {
            let arg = site.argument(held.root).filter(|_| !held.steps.is_empty());
            let ty = arg.and_then(|arg| type_along(program, body.type_of(arg.value), &held.steps));
            ty.is_none_or(|ty| is_tracked(program, &ty))
        });
        run
    }

    pub(super) fn apply(&mut self, heap: &mut Heap, site: &Site<'_>, run: &Run<'_>) -> Results {
        let summary = site.summary;
        if self.recording.is_some() {
            self.record_call(heap, site, run);
        }
        let mut value = run.resolve_all(heap, &mut self.objects, &summary.result);
        let error = run.resolve_all(heap, &mut self.objects, &summary.error);
        if summary.result_shared {
            value.insert(self.objects.of_root(Root::Shared));
        }
        if !site.only_adds {
            self.distrust_written(heap, run);
        }
        for (promise, callee) in &summary.running {
            let promises = run.resolve(heap, &mut self.objects, promise);
            heap.start_running(&promises, *callee);
        }
        // A coroutine may not have got as far as its stores when the caller next looks.
        let replaced = summary.replaced.iter().filter(|(holder, _)| !site.is_started || holder.root.is_new());
        let cleared: Vec<_> =
            replaced.map(|(path, step)| (run.resolve(heap, &mut self.objects, path), *step)).collect();
        cleared.iter().for_each(|(holders, step)| heap.clear(&self.objects, holders, *step));
        let mut assigned = ObjectSet::default();
        for store in &run.stores {
            heap.link(&mut self.objects, &store.holders, store.step, &store.values);
            self.keep_argument(heap, site, store);
            if store.link.is_some_and(|link| link.0 == Path::of(Root::Outside)) {
                assigned.union(&store.values);
            }
        }
        for arg in summary.rebinds.iter().filter_map(|index| site.args.get(index as usize)?.value.local()) {
            let assigned = if self.tracks(arg) { assigned.clone() } else { ObjectSet::default() };
            for &place in self.references.get(&arg).into_iter().flatten() {
                self.assign_through(heap, site.at, place, assigned.clone());
            }
        }
        Results { value, error, ..Results::default() }
    }

    /// Notes that a store of the callee gives an argument, or a part of one, a holder outside that argument.
    fn keep_argument(&mut self, heap: &mut Heap, site: &Site<'_>, store: &Store<'_>) {
        let Some((holder, step, held)) = store.link.filter(|link| link.0.root != link.2.root) else { return };
        let Some(arg) = site.argument(held.root) else { return };
        let by = |keeper| (keeper, &store.holders);
        match step {
            Selector::Argument(_) => {}
            Selector::Unseen(_) => self.record_keep(heap, site.at, arg, by(Keeper::Callee), &store.values),
            _ if site.in_library && holder.root.is_new() && *step != Selector::Element => {
                self.keep(heap, site.at, arg, by(Keeper::View), &store.values);
            }
            _ => self.keep(heap, site.at, arg, by(Keeper::Callee), &store.values),
        }
    }

    /// The place that an argument was read from may now hold any of `assigned`.
    fn assign_through(&mut self, heap: &mut Heap, at: Location, place: Place, mut assigned: ObjectSet) {
        heap.mark_if_shared(&mut self.objects, &mut assigned);
        let through = match place {
            Place::Local(variable) => {
                heap.values.extend(assigned.iter().map(|object| (variable, object)));
                return self.assign_captured(heap, variable, &assigned);
            }
            Place::Field(record, _) => record.into(),
            Place::Global(_) => Operand::Unit,
        };
        let (holders, step) = self.holder(heap, place);
        heap.link(&mut self.objects, &holders, step, &assigned);
        self.record_write(heap, at, Deed::now(through, Writer::Store), &holders);
    }

    fn record_call(&mut self, heap: &Heap, site: &Site<'_>, run: &Run<'_>) {
        for ((root, kind), objects) in self.writes_by_root(heap, run) {
            let deed = Deed::now(site.operand(root), Writer::Callee(kind));
            self.record_write(heap, site.at, deed, &objects);
        }
        self.check_assumptions(heap, site, run);
        for (index, arg) in site.args.iter().enumerate() {
            if site.summary.rebinds.contains(index as u32) {
                self.record_write(heap, site.at, Deed::now(arg.value, Writer::Rebind), &heap.value(arg.value));
            }
            if site.summary.consumes.contains(index as u32) {
                self.record_consume(&heap.value(arg.value), None);
            }
            if arg.mode == Mode::Surrendered && site.summary.keeps_param(index) {
                self.record_handover(heap, site.at, index, *arg);
            }
        }
    }

    /// What a run writes, by the argument through which it does and how. All globals count as [`Root::Outside`].
    pub(super) fn writes_by_root(&mut self, heap: &Heap, run: &Run<'_>) -> BTreeMap<(Root, WriteKind), ObjectSet> {
        let mut writes = BTreeMap::<_, ObjectSet>::new();
        for (path, kind) in &run.summary.writes {
            let root = if matches!(path.root, Root::Global(_)) { Root::Outside } else { path.root };
            writes.entry((root, *kind)).or_default().union(&run.resolve(heap, &mut self.objects, path));
        }
        writes
    }
}
