//! Coroutines, which run a little further at every wait from their start until they are awaited.
//!
//! ```text
//! let p = async edit(box)     // `edit` writes `box.item`, which is some record
//! box.item = other
//! await p                     // and here it may write `other`
//! ```
//!
//! So a coroutine's summary is applied at its start, and again at each wait. Its arguments are remembered as links
//! from its promise, and one that outlives the function is passed on to the callers in the summary.

use petgraph::graph::NodeIndex;

use super::Transfer;
use super::call::Site;
use super::paths::{NewRecords, Run, Store};
use super::record::Deed;
use crate::dataflow::SortedSet;
use crate::facts::alias::drains::drained;
use crate::facts::alias::heap::{Heap, Running};
use crate::facts::alias::{Keeper, Object, ObjectSet, Writer};
use crate::facts::{Root, Selector};
use crate::ir::{BlockId, Call, Location, Operand, Rvalue};

impl<'a> Transfer<'a, '_> {
    /// Gives the promise.
    pub(super) fn start(&mut self, heap: &mut Heap, at: Location, call: &'a Call) -> ObjectSet {
        let mut site: Site<'_> = self.site(at, call);
        site.is_started = true;
        let (summary, run, made) = (site.summary, self.run(heap, &site), self.made_at(at));
        let mut promise = made.clone();
        let awaited = run.resolve_all(heap, &mut self.objects, summary.awaits.keys());
        promise.extend(awaited.iter().filter(|&object| matches!(self.objects.root(object), Root::Reply(_))));

        let reads_later =
            summary.result.iter().chain(&summary.error).any(|it| it.root.is_old() && !it.steps.is_empty());
        let acts_later = reads_later || !summary.writes.is_empty() || !summary.links.is_empty();
        for ((index, arg), value) in call.args.iter().enumerate().zip(&run.args) {
            self.keep(heap, at, *arg, (Keeper::Coroutine, &made), value);
            if summary.writes_param(index).is_some() {
                heap.share(&mut self.objects, value);
            }
            if acts_later {
                heap.link(&mut self.objects, &made, Selector::Argument(index as u32), value);
            }
        }
        let mut results = self.apply(heap, &site, &run);
        results.value.union(&results.error);
        heap.clear(&self.objects, &made, Selector::Outcome);
        heap.link(&mut self.objects, &made, Selector::Outcome, &results.value);
        if acts_later {
            heap.start_running(&made, self.callees.node_at(at));
        }
        promise
    }

    /// Waits for a promise, and gives its outcome.
    pub(super) fn await_promise(&mut self, heap: &mut Heap, at: Location, promise: &ObjectSet) -> ObjectSet {
        self.wait(heap, at, &[]);
        heap.finish(&self.objects, promise);
        let outcome = heap.load(&mut self.objects, promise, Selector::Outcome);
        // The coroutine has let go of its arguments, so an outcome that it shared only with those is now alone.
        let holders = heap.holders(&self.objects, &self.objects.records(&outcome));
        let lasts = |holder| self.objects.root(holder).is_old() || heap.values.lefts(holder).next().is_some();
        let is_held = holders.iter().any(lasts);
        outcome.iter().filter(|&object| is_held || self.objects.root(object) != Root::Shared).collect()
    }

    /// Makes the stores that a callee which waits may find when it goes on.
    pub(super) fn wait_before_call(&mut self, heap: &mut Heap) {
        self.resume_all(heap, &[]);
    }

    /// Lets every coroutine run. `meanwhile` has the stores that a callee makes between its own waits.
    pub(super) fn wait(&mut self, heap: &mut Heap, at: Location, meanwhile: &[Store<'_>]) {
        heap.let_others_run(&mut self.objects);
        self.resume_all(heap, meanwhile);
        self.reread_captured(heap);
        let coroutines = heap.running.iter().filter(|_| self.recording.is_some()).map(|it| (it.promise, it.callee));
        for (promise, callee) in coroutines.collect::<SortedSet<_>>().iter() {
            let run = self.resumed(heap, promise, callee, meanwhile);
            self.record_resumed(heap, at, promise, &run);
        }
    }

    /// One coroutine may read what another stores, so they all run until none stores anything new.
    fn resume_all(&mut self, heap: &mut Heap, meanwhile: &[Store<'_>]) {
        let mut known = 0;
        while !heap.running.is_empty() && std::mem::replace(&mut known, heap.links.len()) != heap.links.len() {
            for Running { promise, callee, .. } in heap.running.clone().iter() {
                let run = self.resumed(heap, promise, callee, meanwhile);
                self.distrust_written(heap, &run);
                let outcomes = run.summary.result.iter().chain(&run.summary.error).filter(|path| path.root.is_old());
                let outcomes = run.resolve_all(heap, &mut self.objects, outcomes);
                heap.link(&mut self.objects, &ObjectSet::of(promise), Selector::Outcome, &outcomes);
                for Store { holders, step, values, .. } in &run.stores[meanwhile.len()..] {
                    heap.link(&mut self.objects, holders, *step, values);
                    if let Selector::Member(member) = *step
                        && heap.holds_old(&self.objects, values)
                    {
                        heap.link(&mut self.objects, holders, Selector::Unseen(member), values);
                    }
                }
            }
        }
    }

    fn resumed<'s>(&mut self, heap: &Heap, promise: Object, callee: NodeIndex, meanwhile: &[Store<'_>]) -> Run<'s>
    where
        'a: 's,
    {
        let mut args = smallvec::SmallVec::<[ObjectSet; 3]>::new();
        for (step, value) in heap.stores_in(promise) {
            if let Selector::Argument(index) = step {
                args.resize(args.len().max(index as usize + 1), ObjectSet::default());
                args[index as usize].insert(value);
            }
        }
        let at = self.origin_of(promise);
        // The records of a coroutine that was started here already have their objects.
        let site = match self.objects.root(promise) {
            Root::Site { many, .. } if self.started_call(promise).is_some() => NewRecords { at, first_number: 1, many },
            _ => NewRecords { at, first_number: super::FIRST_LATE_RECORD, many: true },
        };
        let mut run = Run::new((self.callees.summary)(callee), args, ObjectSet::default(), site);
        let foreign = |store: &Store<'_>| Store {
            link: None,
            holders: store.holders.clone(),
            step: store.step,
            values: store.values.clone(),
        };
        run.stores.extend(meanwhile.iter().map(foreign));
        run.resolve_stores(heap, &mut self.objects, |_| true);
        run
    }

    fn record_resumed(&mut self, heap: &Heap, at: Location, promise: Object, run: &Run<'_>) {
        let started = self.origin_of(promise);
        for ((root, kind), objects) in self.writes_by_root(heap, run) {
            let through = match (root, self.started_call(promise)) {
                (Root::Param(index), Some(call)) => call.args[index as usize].value,
                (Root::Param(_), None) => self.argument_holding(heap, started, &objects),
                _ => Operand::Unit,
            };
            let deed = Deed { through, writer: Writer::Callee(kind), started: Some(started) };
            self.record_write(heap, at, deed, &objects);
        }
    }

    /// A run may take promises out of any array that it writes.
    pub(super) fn distrust_written(&mut self, heap: &mut Heap, run: &Run<'_>) {
        if heap.has_keepers() {
            let written = run.resolve_all(heap, &mut self.objects, run.summary.writes.iter().map(|it| &it.0));
            heap.distrust(&self.objects, &written);
        }
    }

    /// Ends the coroutines of an array, if this edge leaves a loop that has awaited each of its promises.
    pub(super) fn leave_loop(&self, heap: &mut Heap, from: BlockId, to: BlockId) {
        if heap.has_keepers()
            && let Some(array) = drained(self.body, self.provenance(), from, to).map(|array| heap.value(array))
            && heap.is_private(&self.objects, &array)
        {
            heap.finish_all(&self.objects, &array);
        }
    }

    /// The argument by which the call at `at` has come by one of these, if that is a local which is still live.
    fn argument_holding(&self, heap: &Heap, at: Location, objects: &ObjectSet) -> Operand {
        let holders = heap.holders(&self.objects, &self.objects.records(objects));
        let args = self.body.operation(at).into_iter().flat_map(|operation| operation.rvalue.arguments());
        args.map(|arg| arg.value).find(|&value| heap.value(value).intersects(&holders)).unwrap_or(Operand::Unit)
    }

    /// The operation that has made a promise.
    fn origin_of(&self, promise: Object) -> Location {
        match self.objects.root(promise) {
            Root::Site { at, .. } => at,
            _ => unreachable!("a function starts its coroutines itself or in a call"),
        }
    }

    /// The call that a promise stands for, if this function has started it.
    fn started_call(&self, promise: Object) -> Option<&'a Call> {
        match (self.objects.root(promise), self.objects.parent(promise)) {
            (Root::Site { at, number: 0, .. }, None)
                if let Rvalue::Start(_, call) = self.body.operation(at)?.rvalue =>
            {
                Some(call)
            }
            _ => None,
        }
    }
}
