//! E3160: from the send that lends a `let` until it is bound anew, nothing in its graph is stored, returned,
//! captured or written.
//!
//! A view of the graph, such as an iterator, a map's pair or a promise of one of its records, may be made and read.
//! It may not be stored or returned, since the lent records would leave with it.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use super::chain::{with_keep, with_origin, with_write};
use crate::dataflow::{Analysis, Liveness, SortedSet, inspect};
use crate::facts::alias::{Event, Keep, Keeper, Object, ObjectSet};
use crate::ir::{BlockId, LocalId, LocalKind, Location, Mode, Operand, StatementKind};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let body = view.body;
    if !body.operations().any(|operation| operation.rvalue.arguments().iter().any(|arg| arg.mode == Mode::Lent)) {
        return Vec::new();
    }
    let viewers = view.trace.handovers().flat_map(|(_, handover)| &handover.viewers).map(|(viewer, _)| *viewer);
    let temporaries: SortedSet<_> = viewers.filter(|&it| body.locals[it].kind == LocalKind::Temporary).collect();
    let mut analysis = Loans { view, liveness: Liveness::of(body, |local| temporaries.contains(local)) };
    let mut found = Vec::new();
    inspect(body, &mut analysis, |_, loans, at| {
        found.extend(view.trace.at(at).filter(|_| !loans.is_empty()).find_map(|event| breach(view, loans, at, event)));
    });
    found
}

/// A record that may be lent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Loan {
    object: Object,
    /// The loan lasts as long as this local has the value that it had at the send: the lender, or one of the viewers.
    holder: LocalId,
    lender: LocalId,
    sent: Location,
}

type Lent = SortedSet<Loan>;

struct Loans<'a> {
    view: &'a FunctionView<'a>,
    /// Of the viewers that are temporaries, which have no scope to end.
    liveness: Liveness,
}

impl Analysis for Loans<'_> {
    type State = Lent;

    fn initial(&mut self) -> Lent {
        Lent::default()
    }

    fn join(&mut self, state: &mut Lent, other: &Lent) -> bool {
        state.union(other)
    }

    fn step(&mut self, loans: &mut Lent, at: Location) {
        let view = self.view;
        if let Some(StatementKind::Assign(local, _) | StatementKind::End(local)) = view.body.statement(at) {
            loans.retain(|loan| loan.holder != *local);
        }
        let Some(message) = view.body.operation(at).and_then(|operation| operation.rvalue.message()) else { return };
        for event in view.trace.at(at) {
            if let Event::Hand(handover) = event
                && message.args[handover.index].mode == Mode::Lent
                && let Some(lender) = view.provenance.locals(message.args[handover.index].value).next()
            {
                let viewers = handover.viewers.iter().map(|(viewer, seen)| (*viewer, seen));
                for (holder, objects) in viewers.chain([(lender, &handover.graph)]) {
                    loans.extend(objects.iter().map(|object| Loan { object, holder, lender, sent: at }));
                }
            }
        }
    }

    fn edge(&mut self, loans: &mut Lent, _: Location, to: BlockId) {
        let (locals, live) = (&self.view.body.locals, self.liveness.at_start(to));
        loans.retain(|loan| locals[loan.holder].kind != LocalKind::Temporary || live.contains(loan.holder));
    }
}

fn breach(view: &FunctionView<'_>, loans: &Lent, at: Location, event: &Event) -> Option<Diagnostic> {
    let is_writable = |value: Operand| view.program.is_writable(view.body.type_of(value));
    let (loan, span, fate) = match event {
        // A coroutine that began after the send was checked at its start, and an earlier one would be a second owner.
        Event::Write(write) if write.started.is_some() => return None,
        // A write through a `var` is a second symptom of binding it.
        Event::Write(write) if write.writer.changes_records() && !is_bound_since(view, loans, write.through) => {
            (loan_of(view, loans, &write.objects)?, view.body.span_at(at), "written")
        }
        Event::Bind(bound)
            if view.body.locals[bound.local].kind == LocalKind::Var && is_writable(bound.local.into()) =>
        {
            (loan_of(view, loans, &bound.objects)?, view.body.span_at(at), "bound to a `var`")
        }
        Event::Keep(keep) => {
            let fate = match keep.keeper {
                Keeper::Store => "stored",
                Keeper::Callee => "passed to a function that keeps it",
                Keeper::Capture => "captured",
                Keeper::Caller => "returned",
                Keeper::View | Keeper::Coroutine => return None,
            };
            let itself = loan_of(view, loans, &keep.objects).filter(|_| is_writable(keep.value));
            (itself.or_else(|| loan_inside(view, loans, keep))?, keep.span, fate)
        }
        _ => return None,
    };
    let name = view.body.locals[loan.lender].label();
    let message = format!("`{name}` is lent to a service, so nothing in it can be {fate}");
    let error = Diagnostic::new(Code::LENT_VALUE_ESCAPES, span, message)
        .with_label(view.body.span_at(loan.sent), "it is lent here, and the service may still be reading it")
        .with_help(format!("use a `.clone()` here, or send `{name}.clone()`"));
    Some(match event {
        Event::Write(write) => with_write(error, view, at, write),
        Event::Keep(keep) => with_keep(error, view, at, keep),
        Event::Bind(bound) => with_origin(error, view, bound.local.into(), &bound.objects),
        Event::Hand(_) => error,
    })
}

/// The loan of one of `objects`, or of a record that it lies in.
fn loan_of(view: &FunctionView<'_>, loans: &Lent, objects: &ObjectSet) -> Option<Loan> {
    let mut outer = objects.iter().flat_map(|object| view.trace.objects.ancestry(object));
    outer.find_map(|object| loans.with_key(object, |loan| loan.object).next())
}

/// The loan of something writable that a kept value holds.
fn loan_inside(view: &FunctionView<'_>, loans: &Lent, keep: &Keep) -> Option<Loan> {
    let mut inside: ObjectSet = keep.graph.difference(&keep.objects).into_iter().collect();
    inside.retain(|object| view.type_of(object).is_none_or(|ty| view.program.is_writable(&ty)));
    loan_of(view, loans, &inside)
}

/// Whether a value is read from a `var` that is bound to a lent record, which is reported as that.
fn is_bound_since(view: &FunctionView<'_>, loans: &Lent, value: Operand) -> bool {
    let is_refused = |&at: &Location| {
        let is_lent = |event: &Event| matches!(event, Event::Bind(it) if loan_of(view, loans, &it.objects).is_some());
        loans.iter().all(|loan| loan.sent < at) && view.trace.at(at).any(is_lent)
    };
    let mut vars = view.provenance.locals(value).filter(|&local| view.body.locals[local].kind == LocalKind::Var);
    vars.any(|var| view.provenance.definitions(var).iter().all(is_refused))
}
