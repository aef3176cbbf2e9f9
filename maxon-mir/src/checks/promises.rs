//! Promise linearity: a promise is consumed at most once, through whatever name.
//!
//! E3142 is a use after `await` or `cancel`, E3102 one after the promise was handed away, and E3100 or E2015 the
//! same faults across a loop's passes. E3141 covers reads of a slot that is spent or cannot be named.

mod slots;

use maxon_syntax::{Code, Diagnostic};
use smallvec::SmallVec;

use super::FunctionView;
use crate::dataflow::{Analysis, Liveness, Pairs, SortedSet, inspect};
use crate::facts::alias::Event;
use crate::ir::{BlockId, Id, Intrinsic, LocalId, LocalKind, Location, Operand, Rvalue, Semantics, StatementKind};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let body = view.body;
    let mut found = slots::check(view);
    if !body.locals.values().any(|local| local.ty.is_promise()) {
        return found;
    }
    let liveness = Liveness::of(body, |local| body.locals[local].ty.is_promise());
    let mut analysis = Linearity { view, liveness };
    let mut reported = SortedSet::default();
    inspect(body, &mut analysis, |_, state, at| {
        body.each_use_at(at, |&local| {
            let is_first = |error: &(Location, Diagnostic)| reported.insert(error.0);
            found.extend(use_after_consume(view, state, local, at).filter(is_first).map(|error| error.1));
        });
        found.extend(consumed(view, at).iter().find_map(|&(local, _)| unclear_slot(view, state, local, at)));
        found.extend(overwritten_alias(view, state, at));
    });
    found
}

/// What may be true of the promise in each local.
type State = Pairs<LocalId, Fact>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    /// It was read from this constant index of this array. This comes first, for [`Fact::slot_rank`].
    Slot(LocalId, i64),
    /// It is the promise that this location, or with none this parameter, produced most recently.
    Origin(Option<Location>, LocalId),
    /// It was read out of an array at this location.
    SlotRead(Location),
    /// It was consumed.
    Spent(Location, Consumption),
    /// Another read of its slot was consumed.
    SlotSpent(Location),
}

impl Fact {
    /// A key that grows with the facts' order, and that the slots of one array share.
    fn slot_rank(self) -> Result<LocalId, ()> {
        if let Fact::Slot(array, _) = self { Ok(array) } else { Err(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Consumption {
    Await,
    Cancel,
    HandOver,
}

struct Linearity<'a> {
    view: &'a FunctionView<'a>,
    liveness: Liveness,
}

impl Analysis for Linearity<'_> {
    type State = State;

    fn initial(&mut self) -> State {
        let params = self.view.function.params.iter().enumerate().filter(|(_, param)| param.ty.is_promise());
        params.map(|(index, _)| (LocalId::at(index), Fact::Origin(None, LocalId::at(index)))).collect()
    }

    fn join(&mut self, state: &mut State, other: &State) -> bool {
        state.union(other)
    }

    fn step(&mut self, state: &mut State, at: Location) {
        let body = self.view.body;
        for (local, how) in consumed(self.view, at) {
            for fact in state.rights(local).collect::<SmallVec<[Fact; 3]>>() {
                let mark = match fact {
                    Fact::Origin(..) => Fact::Spent(at, how),
                    Fact::Slot(..) => Fact::SlotSpent(at),
                    _ => continue,
                };
                state.lefts(fact).for_each(|other| state.insert(other, mark));
            }
            state.insert(local, Fact::Spent(at, how));
        }
        if let Some(operation) = body.operation(at).filter(|operation| body.locals[operation.target].ty.is_promise()) {
            let facts: SmallVec<[Fact; 3]> = match operation.rvalue.copied_local() {
                Some(source) => state.rights(source).collect(),
                None => {
                    let origin = Fact::Origin(Some(at), operation.target);
                    state.lefts(origin).for_each(|other| state.remove(other, origin));
                    let read = slots::read_by(self.view, operation.rvalue);
                    let slot = read.flatten().map(|(array, index)| Fact::Slot(array, index));
                    [origin].into_iter().chain(read.map(|_| Fact::SlotRead(at))).chain(slot).collect()
                }
            };
            state.remove_left(operation.target);
            state.extend(facts.into_iter().map(|fact| (operation.target, fact)));
        }
        // Once the array changes, an index may name another slot.
        for array in self.view.trace.at(at).filter_map(Event::as_write).filter_map(|write| write.through.local()) {
            let slots = state.with_right_key(Ok(array), Fact::slot_rank);
            slots.into_iter().for_each(|(local, slot)| state.remove(local, slot));
        }
        if let Some(&StatementKind::End(local)) = body.statement(at) {
            state.remove_left(local);
        }
        for local in self.liveness.dying(at) {
            // A variable that is never read again still counts as a name of a promise that is not consumed.
            let is_spent = state.rights(local).any(|fact| matches!(fact, Fact::Spent(..)));
            if is_spent || body.locals[local].kind == LocalKind::Temporary {
                state.remove_left(local);
            }
        }
    }

    fn edge(&mut self, state: &mut State, from: Location, to: BlockId) {
        let body = self.view.body;
        let ended = self.liveness.ended_between(body, from.block, to);
        ended.filter(|&local| body.locals[local].kind == LocalKind::Temporary).for_each(|it| state.remove_left(it));
    }
}

/// The promises that the statement at `at` consumes.
fn consumed(view: &FunctionView<'_>, at: Location) -> SmallVec<[(LocalId, Consumption); 1]> {
    let handed = |value: Operand| {
        value
            .local()
            .filter(|&local| view.body.locals[local].ty.is_promise())
            .map(|local| (local, Consumption::HandOver))
    };
    if let Some(StatementKind::Store(_, value)) = view.body.statement(at) {
        return handed(*value).into_iter().collect();
    }
    match view.body.operation(at).map(|operation| operation.rvalue) {
        Some(&(Rvalue::Await(promise) | Rvalue::Join(promise))) => [(promise, Consumption::Await)].into(),
        Some(&Rvalue::Cancel(promise)) => [(promise, Consumption::Cancel)].into(),
        Some(Rvalue::Intrinsic(Intrinsic::PromiseTransfer, operands)) => handed(operands[0]).into_iter().collect(),
        Some(Rvalue::Construct(_, args) | Rvalue::Array(args)) => {
            args.iter().filter_map(|arg| handed(arg.value)).collect()
        }
        Some(Rvalue::Call(call) | Rvalue::Start(_, call)) => {
            let promises = call.args.iter().enumerate().filter_map(|(index, arg)| Some((index, handed(arg.value)?)));
            let taken = promises.filter(|&(index, _)| {
                let summary = view.summary_at(at);
                summary.consumes.contains(index as u32) || summary.keeps_param(index)
            });
            taken.map(|(_, promise)| promise).collect()
        }
        _ => SmallVec::new(),
    }
}

/// The error for reading `local` at `at`, with the location of the consumption that it conflicts with.
fn use_after_consume(
    view: &FunctionView<'_>,
    state: &State,
    local: LocalId,
    at: Location,
) -> Option<(Location, Diagnostic)> {
    let spent =
        state.rights(local).filter_map(|fact| if let Fact::Spent(at, how) = fact { Some((at, how)) } else { None });
    let (spent_at, how) = spent.min_by_key(|&(spent_at, _)| spent_at == at)?;
    let (what, span) = (view.provenance.describe(local.into()), view.body.span_at(at));
    let noun = if view.program.semantics == Semantics::Values { "task" } else { "promise" };
    let verb = match how {
        Consumption::Await => "awaited",
        Consumption::Cancel => "cancelled",
        Consumption::HandOver => "handed away",
    };
    let error = if spent_at == at {
        let code = match how {
            Consumption::Await => Code::AWAITED_IN_LOOP,
            Consumption::Cancel => Code::PROMISE_USED_TWICE,
            Consumption::HandOver => Code::UNSUPPORTED,
        };
        Diagnostic::new(code, span, format!("{what} would be {verb} again on the loop's next pass"))
            .with_help(format!("start a new {noun} inside the loop, or consume this one before it"))
    } else {
        let code = if how == Consumption::HandOver { Code::USE_AFTER_MOVE } else { Code::PROMISE_USED_TWICE };
        Diagnostic::new(code, span, format!("{what} is used after its {noun} was {verb}"))
            .with_label(view.body.span_at(spent_at), format!("{verb} here"))
            .with_help(format!("a {noun} is consumed once: keep its result instead"))
    };
    Some((spent_at, error))
}

fn unclear_slot(view: &FunctionView<'_>, state: &State, local: LocalId, at: Location) -> Option<Diagnostic> {
    if state.rights(local).any(|fact| matches!(fact, Fact::Spent(..))) {
        return None;
    }
    let (what, span) = (view.provenance.describe(local.into()), view.body.span_at(at));
    if let Some(Fact::SlotSpent(spent_at)) = state.rights(local).find(|fact| matches!(fact, Fact::SlotSpent(_))) {
        return Some(
            Diagnostic::new(
                Code::UNKNOWN_PROMISE_SLOT,
                span,
                format!("{what} was read from a slot whose promise is already consumed"),
            )
            .with_label(view.body.span_at(spent_at), "consumed here, through another read of the slot")
            .with_help("consume only one of the reads"),
        );
    }
    let reads: Vec<_> =
        state.rights(local).filter_map(|fact| if let Fact::SlotRead(at) = fact { Some(at) } else { None }).collect();
    (reads.len() > 1).then(|| {
        let error = Diagnostic::new(
            Code::UNKNOWN_PROMISE_SLOT,
            span,
            format!("{what} may have been read from different slots"),
        );
        let error = reads.iter().fold(error, |error, &read| error.with_label(view.body.span_at(read), "read here"));
        error.with_help("consume each read where it is made, or take the promise out with `pop` or `remove`")
    })
}

fn overwritten_alias(view: &FunctionView<'_>, state: &State, at: Location) -> Option<Diagnostic> {
    let body = view.body;
    let var =
        body.operation(at).map(|operation| operation.target).filter(|&it| body.locals[it].kind == LocalKind::Var)?;
    let own: SortedSet<Fact> = state.rights(var).collect();
    if own.iter().any(|fact| matches!(fact, Fact::Spent(..) | Fact::SlotRead(_))) {
        return None;
    }
    let is_alias = |other: LocalId| other != var && body.locals[other].kind == LocalKind::Let;
    let origins = own.iter().filter(|fact| matches!(fact, Fact::Origin(..)));
    let alias = origins.flat_map(|origin| state.lefts(origin)).filter(|&other| is_alias(other)).min()?;
    let (name, alias) = (body.locals[var].label(), &body.locals[alias]);
    Some(
        Diagnostic::new(
            Code::UNSUPPORTED,
            body.span_at(at),
            format!("overwriting `{name}` would drop a promise that `{}` still names", alias.label()),
        )
        .with_label(alias.span, "the other name")
        .with_help("await or cancel the promise first"),
    )
}
