//! E3160: from the send that lends a `let` until it is bound anew, nothing in its graph is stored, returned,
//! captured or written.

use maxon_syntax::{Code, Diagnostic};

use super::FunctionView;
use crate::dataflow::{Analysis, SortedSet, solve};
use crate::facts::alias::{Event, Keeper, Object, ObjectSet};
use crate::ir::{LocalId, LocalKind, Location, Mode, Operand, StatementKind};

pub(super) fn check(view: &FunctionView<'_>) -> Vec<Diagnostic> {
    let body = view.body;
    if !body.operations().any(|operation| operation.rvalue.arguments().iter().any(|arg| arg.mode == Mode::Lent)) {
        return Vec::new();
    }
    let mut analysis = Loans { view };
    let mut found = Vec::new();
    solve(body, &mut analysis).replay(body, &mut analysis, |_, loans, at| {
        found.extend(view.trace.at(at).filter(|_| !loans.is_empty()).find_map(|event| breach(view, loans, at, event)));
    });
    found
}

/// The records that may be lent, each with the name that lent it and the send.
type Lent = SortedSet<(Object, LocalId, Location)>;

struct Loans<'a> {
    view: &'a FunctionView<'a>,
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
            loans.retain(|(_, lender, _)| lender != *local);
        }
        let Some(message) = view.body.operation(at).and_then(|operation| operation.rvalue.message()) else { return };
        for event in view.trace.at(at) {
            if let Event::Hand(handover) = event
                && message.args[handover.index].mode == Mode::Lent
                && let Some(lender) = view.provenance.locals(message.args[handover.index].value).next()
            {
                loans.extend(handover.graph.iter().map(|object| (object, lender, at)));
            }
        }
    }
}

fn breach(view: &FunctionView<'_>, loans: &Lent, at: Location, event: &Event) -> Option<Diagnostic> {
    let (objects, value, span, fate): (&ObjectSet, Operand, _, _) = match event {
        // A write through a `var` is a second symptom of binding it.
        Event::Write(write) if write.writer.changes_records() && !is_bound_since(view, loans, write.through) => {
            (&write.objects, write.through, view.body.span_at(at), "written")
        }
        Event::Bind(bound) if view.body.locals[bound.local].kind == LocalKind::Var => {
            (&bound.objects, bound.local.into(), view.body.span_at(at), "bound to a `var`")
        }
        Event::Keep(keep) => {
            let fate = match keep.keeper {
                Keeper::Store => "stored",
                Keeper::Callee => "passed to a function that keeps it",
                Keeper::Capture => "captured",
                Keeper::Caller => "returned",
                Keeper::View | Keeper::Coroutine => return None,
            };
            (&keep.objects, keep.value, keep.span, fate)
        }
        _ => return None,
    };
    let mut outer = objects.iter().flat_map(|object| view.trace.objects.ancestry(object));
    let (_, lender, sent) = outer.find_map(|object| loans.with_key(object, |loan| loan.0).next())?;
    if !matches!(event, Event::Write(_)) && !view.program.is_writable(view.body.type_of(value)) {
        return None;
    }
    let name = view.body.locals[lender].label();
    Some(
        Diagnostic::new(
            Code::LENT_VALUE_ESCAPES,
            span,
            format!("`{name}` is lent to a service, so nothing in it can be {fate}"),
        )
        .with_label(view.body.span_at(sent), "it is lent here, and the service may still be reading it")
        .with_help(format!("use a `.clone()` here, or send `{name}.clone()`")),
    )
}

/// Whether a value is read from a `var` that gets its values only after every send of `loans`.
fn is_bound_since(view: &FunctionView<'_>, loans: &Lent, value: Operand) -> bool {
    view.provenance
        .locals(value)
        .filter(|&local| view.body.locals[local].kind == LocalKind::Var)
        .any(|var| view.provenance.definitions(var).iter().all(|&bound| loans.iter().all(|(.., sent)| sent < bound)))
}
