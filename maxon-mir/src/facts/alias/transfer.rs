//! How each statement changes the [`Heap`]. Where the state has settled, the same code also records.

mod call;
mod clashes;
mod closures;
mod coroutines;
mod crossings;
mod paths;
mod record;

use std::cell::OnceCell;

use maxon_syntax::Span;

pub(super) use record::Recording;

use super::heap::Heap;
use super::{Callees, Keeper, ObjectSet, Objects, Question, References, Writer, is_tracked};
use crate::dataflow::{Analysis, Liveness, SortedSet};
use crate::facts::{Provenance, Root, Selector};
use crate::ir::{
    Argument, BlockId, Body, Function, Id, LocalId, LocalKind, Location, Member, Mode, Operand, Operation, Place,
    Program, Rvalue, StatementKind, TerminatorKind, Ty,
};
use record::Deed;

// A site's objects are numbered as the callee's summary numbers its new records. These ranges lie above those.
/// What a coroutine makes after the call that has started it has returned.
const FIRST_LATE_RECORD: u32 = 1 << 29;
/// The copies of text arguments that a callee keeps, by position.
const FIRST_TEXT_COPY: u32 = 2 << 29;

/// Up to this many values, looking at each is the cheapest way to find those that have died.
const FEW_VALUES: usize = 32;

pub(super) struct Transfer<'a, 'b> {
    program: &'a Program,
    function: &'a Function,
    body: &'a Body,
    liveness: &'b Liveness,
    references: &'b References,
    callees: Callees<'a>,
    /// The mutable variables that closures capture.
    captured: SortedSet<LocalId>,
    /// Whether the function lends anything to a service.
    lends: bool,
    /// Whether the owners of what is sent are to be listed. Records that nothing can reach are then kept in the state.
    wants_crossings: bool,
    provenance: OnceCell<Provenance<'a>>,
    in_loop: Vec<bool>,
    pub objects: Objects,
    /// Present while a statement runs on its final state.
    pub recording: Option<Box<Recording>>,
}

/// What an operation gives on success and on failure.
#[derive(Default)]
struct Results {
    value: ObjectSet,
    error: ObjectSet,
    /// The collections that the value borrows from, and where the borrow began.
    borrows: Vec<(super::Object, Location)>,
}

impl<'a, 'b> Transfer<'a, 'b> {
    pub fn new(question: &Question<'a>, liveness: &'b Liveness, references: &'b References) -> Self {
        let Question { program, function, body, callees, limits, wants_crossings } = *question;
        let (mut captured, mut lends) = (SortedSet::default(), false);
        for operation in body.operations() {
            match operation.rvalue {
                Rvalue::Closure(_, all) => {
                    captured.extend(all.iter().copied().filter(|&it| !body.locals[it].kind.is_immutable()))
                }
                Rvalue::Send(message) => lends |= message.args.iter().any(|arg| arg.mode == Mode::Lent),
                _ => {}
            }
        }
        let in_loop = body.blocks_in_loops();
        Transfer {
            program,
            function,
            body,
            liveness,
            references,
            callees,
            captured,
            lends,
            wants_crossings,
            provenance: OnceCell::new(),
            in_loop,
            objects: Objects::with_depth(limits.depth),
            recording: None,
        }
    }

    fn provenance(&self) -> &Provenance<'a> {
        self.provenance.get_or_init(|| Provenance::of(self.program, self.body))
    }

    fn tracks(&self, local: LocalId) -> bool {
        is_tracked(self.program, &self.body.locals[local].ty)
    }

    fn root(&mut self, root: Root) -> ObjectSet {
        ObjectSet::of(self.objects.of_root(root))
    }

    fn made_at(&mut self, at: Location) -> ObjectSet {
        self.root(Root::Site { at, number: 0, many: false })
    }

    fn holder(&mut self, heap: &Heap, place: Place) -> (ObjectSet, Selector) {
        match place {
            Place::Field(base, member) => (heap.value(base), Selector::Member(member)),
            Place::Global(global) => (self.root(Root::Global(global)), Selector::VALUE),
            Place::Local(_) => (ObjectSet::default(), Selector::VALUE),
        }
    }

    fn operation(&mut self, heap: &mut Heap, operation: Operation<'a>) {
        let Operation { at, target, .. } = operation;
        let reuses = operation.rvalue.copied_local().is_some() || matches!(operation.rvalue, Rvalue::Load(_));
        if self.in_loop[at.block.index()] && !reuses && (self.tracks(target) || operation.rvalue.call().is_some()) {
            heap.age(&mut self.objects, at);
        }
        let mut results = self.evaluate(heap, operation);
        if !reuses {
            heap.mark_if_shared(&mut self.objects, &mut results.value);
            heap.mark_if_shared(&mut self.objects, &mut results.error);
        }
        if let Some(error) = operation.error.filter(|&error| self.tracks(error)) {
            heap.set(error, &results.error);
        }
        if !self.tracks(target) {
            return;
        }
        let kind = self.body.locals[target].kind;
        if kind == LocalKind::Param {
            self.record_write(heap, at, Deed::now(target.into(), Writer::Rebind), &heap.value(target));
            let (outside, value) = (self.root(Root::Outside), operation.rvalue.copied_local().unwrap_or(target));
            heap.link(&mut self.objects, &outside, Selector::Element, &results.value);
            self.keep(heap, at, Argument::plain(value, operation.span), (Keeper::Store, &outside), &results.value);
        }
        heap.set(target, &results.value);
        self.assign_captured(heap, target, &results.value);
        // A `var` borrows only from its declaration.
        if kind != LocalKind::Var || self.is_declaration(target, at) {
            heap.borrows.extend(results.borrows.iter().map(|&borrow| (target, borrow)));
        }
        if kind != LocalKind::Temporary {
            self.record_binding(heap, at, target, results.value);
        }
    }

    /// Whether the assignment at `at` is the one that declares `local`. Every path to its other assignments passes
    /// that one, and blocks are in reverse postorder, so it is the first.
    fn is_declaration(&self, local: LocalId, at: Location) -> bool {
        self.provenance().definitions(local).first() == Some(&at)
    }

    fn evaluate(&mut self, heap: &mut Heap, operation: Operation<'a>) -> Results {
        let Operation { at, span, target, .. } = operation;
        let value = match operation.rvalue {
            copy if let Some(source) = copy.copied_local() => {
                let named = |local: LocalId| self.body.locals[local].kind != LocalKind::Temporary;
                if named(source) && named(target) && !matches!(copy, Rvalue::Move(_)) {
                    heap.share(&mut self.objects, &heap.value(source));
                }
                let value = heap.value(source);
                let borrows = heap.borrows.rights(source).collect();
                return Results { value, borrows, ..Results::default() };
            }
            Rvalue::Call(call) => return self.call(heap, at, call),
            Rvalue::Start(_, call) => self.start(heap, at, call),
            Rvalue::Intrinsic(intrinsic, operands) => return self.intrinsic(heap, at, *intrinsic, operands),
            Rvalue::Await(promise) | Rvalue::Join(promise) => {
                let promise = heap.value(*promise);
                self.record_consume(&promise, Some(span));
                let value = self.await_promise(heap, at, &promise);
                return Results { error: value.clone(), value, ..Results::default() };
            }
            Rvalue::Cancel(promise) => {
                self.record_consume(&heap.value(*promise), None);
                ObjectSet::default()
            }
            Rvalue::Spawn(_) | Rvalue::Send(_) => self.send(heap, operation),
            Rvalue::Clone(original) if self.callees.calls.target(self.callees.caller, at).is_some() => {
                return self.apply_to(heap, at, &[*original], self.callees.summary_at(at));
            }
            _ if !self.tracks(target) => ObjectSet::default(),
            Rvalue::Load(place) => {
                let (holders, step) = self.holder(heap, *place);
                let mut value = heap.load(&mut self.objects, &holders, step);
                value.insert(self.objects.of_root(Root::Shared));
                value
            }
            Rvalue::Construct(case, args) => {
                let member = |index: usize| Selector::Member(Member { case: *case, index: index as u32 });
                self.aggregate(heap, at, args.iter().enumerate().map(|(index, arg)| (member(index), *arg)))
            }
            Rvalue::Array(args) => self.aggregate(heap, at, args.iter().map(|arg| (Selector::Element, *arg))),
            Rvalue::Closure(function, captures) => self.closure(heap, operation, function.id, captures),
            _ => self.made_at(at),
        };
        Results { value, ..Results::default() }
    }

    fn aggregate(
        &mut self,
        heap: &mut Heap,
        at: Location,
        parts: impl Iterator<Item = (Selector, Argument)>,
    ) -> ObjectSet {
        let made = self.made_at(at);
        let mut kept = Vec::new();
        for (step, part) in parts {
            let value = heap.value(part.value);
            if value.is_empty() {
                continue;
            }
            heap.clear(&self.objects, &made, step);
            heap.link(&mut self.objects, &made, step, &value);
            if step == Selector::Element {
                heap.entrust(&self.objects, &value, &made);
            }
            self.record_keep(heap, at, part, (Keeper::Store, &made), &value);
            kept.extend(value.iter().filter(|_| !self.gives_up(heap, at, part.value, &value)));
        }
        heap.share(&mut self.objects, &kept.into_iter().collect());
        made
    }

    fn send(&mut self, heap: &mut Heap, operation: Operation<'_>) -> ObjectSet {
        for (index, arg) in operation.rvalue.arguments().iter().enumerate() {
            self.record_handover(heap, operation.at, index, *arg);
            if arg.mode == Mode::Plain {
                // The service keeps whatever has been put inside the value, which may be something that is lent to us.
                let mut inside = heap.reachable(&self.objects, &heap.value(arg.value));
                inside.retain(|object| matches!(self.objects.root(object), Root::Param(_) | Root::Callee));
                let outside = self.root(Root::Outside);
                heap.link(&mut self.objects, &outside, Selector::Element, &inside);
                heap.share(&mut self.objects, &heap.value(arg.value));
            }
        }
        let mut made = self.made_at(operation.at);
        if let Some(message) = operation.rvalue.message()
            && let Ty::Handle(state) = self.body.type_of(message.handle.value)
            && let Ty::Adt(service, _) = **state
        {
            made.insert(self.objects.of_root(Root::Reply(service)));
        }
        made
    }

    fn store(&mut self, heap: &mut Heap, at: Location, place: Place, value: Operand, span: Span) {
        let (holders, step) = self.holder(heap, place);
        if let Place::Field(base, _) = place {
            self.record_write(heap, at, Deed::now(base.into(), Writer::Store), &holders);
        }
        if value.local().is_some_and(|local| self.tracks(local)) {
            let stored = heap.value(value);
            heap.clear(&self.objects, &holders, step);
            heap.link(&mut self.objects, &holders, step, &stored);
            self.keep(heap, at, Argument::plain(value, span), (Keeper::Store, &holders), &stored);
        }
    }

    /// Whether `objects` are the new value of a temporary that ends here, so that their next holder is their only one.
    fn gives_up(&self, heap: &Heap, at: Location, value: Operand, objects: &ObjectSet) -> bool {
        value.local().is_some_and(|local| {
            let is_made = |at: &Location| self.body.operation(*at).is_some_and(|it| it.rvalue.copied_local().is_none());
            self.body.locals[local].kind == LocalKind::Temporary
                && self.liveness.dies_at(local, at)
                && self.provenance().definitions(local).iter().all(is_made)
                && heap.value(local) == *objects
                && self.objects.is_unshared(objects)
        })
    }

    fn keep(&mut self, heap: &mut Heap, at: Location, value: Argument, by: (Keeper, &ObjectSet), objects: &ObjectSet) {
        if by.0.is_lasting() && !self.gives_up(heap, at, value.value, objects) {
            heap.share(&mut self.objects, objects);
        }
        self.record_keep(heap, at, value, by, objects);
    }
}

impl Analysis for Transfer<'_, '_> {
    type State = Heap;

    fn initial(&mut self) -> Heap {
        let mut heap = Heap::default();
        for index in 0..self.function.params.len() {
            let local = LocalId::at(index);
            if !self.tracks(local) {
                continue;
            }
            let object = match self.body.locals[local].kind {
                LocalKind::Capture { mutable } => self.captured_value(local, mutable),
                _ => self.objects.of_root(Root::Param(index as u32)),
            };
            heap.values.insert(local, object);
        }
        heap
    }

    fn join(&mut self, heap: &mut Heap, other: &Heap) -> bool {
        heap.join(other)
    }

    fn step(&mut self, heap: &mut Heap, at: Location) {
        let body = self.body;
        self.record_crossings(heap, at);
        if let Some(operation) = body.operation(at) {
            self.operation(heap, operation);
        } else if let Some(&StatementKind::Store(place, value)) = body.statement(at) {
            self.store(heap, at, place, value, body.span_at(at));
        } else if let Some(exit @ (TerminatorKind::Return(value) | TerminatorKind::Throw(value))) = body.terminator(at)
        {
            let caller = (Keeper::Caller, &ObjectSet::default());
            self.keep(heap, at, Argument::plain(*value, body.span_at(at)), caller, &heap.value(*value));
            self.record_exit(heap, at, *value, matches!(exit, TerminatorKind::Throw(_)));
        }
        if body.statement(at).is_some() {
            self.liveness.dying(at).for_each(|local| heap.forget(local));
            if !self.wants_crossings {
                heap.sweep(&self.objects);
            }
        }
    }

    fn edge(&mut self, heap: &mut Heap, from: Location, to: BlockId) {
        self.leave_loop(heap, from.block, to);
        let (before, live) = (self.liveness.at_start(from.block), self.liveness.at_start(to));
        if from.block == self.body.entry() || heap.values.len() + heap.borrows.len() <= FEW_VALUES {
            heap.values.retain(|local, _| live.contains(local));
            return heap.borrows.retain(|local, _| live.contains(local));
        }
        if live.len() <= before.len() / 2 {
            return heap.keep_only(live);
        }
        self.liveness.ended_between(self.body, from.block, to).for_each(|local| heap.forget(local));
        // A callee may have assigned a variable that is not read again.
        for at in self.body.locations_in(from.block).filter(|_| !self.references.is_empty()) {
            self.body.each_use_at(at, |arg| match self.references.get(arg).map(|places| places[0]) {
                Some(Place::Local(variable)) if !live.contains(variable) => heap.forget(variable),
                _ => {}
            });
        }
    }
}
