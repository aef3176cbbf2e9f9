//! Writes into a generic body what only the analyses can decide, since their facts do not outlive monomorphisation.

use rustc_hash::FxHashSet;

use crate::facts::alias::{Event, Trace};
use crate::facts::{CallGraph, Effects, Facts, Root};
use crate::ir::{
    Body, FunctionId, Id, Intrinsic, Loan, LocalId, Location, Message, Mode, Program, Rvalue, StatementKind,
};

/// A copy of `generic`, the body of `function`, with those decisions made.
pub(super) fn apply(program: &Program, facts: &Facts, function: FunctionId, generic: &Body) -> Body {
    let mut body = generic.clone();
    if facts.effects(function).sends {
        mark_proved_constants(program, facts.trace(function), &mut body);
    }
    for (at, must_copy) in snapshots(facts, function, generic) {
        if let Some(value) = assigned_at(&mut body, at)
            && let Rvalue::Intrinsic(_, operands) = value
        {
            *value = if must_copy { Rvalue::Clone(operands[0]) } else { Rvalue::Use(operands[0]) };
        }
    }
    body
}

fn assigned_at(body: &mut Body, at: Location) -> Option<&mut Rvalue> {
    match &mut body.blocks[at.block].statements.get_mut(at.index as usize)?.kind {
        StatementKind::Assign(_, value) => Some(value),
        _ => None,
    }
}

/// What the message at `at` in the body of `function` has to freeze, if it lends anything.
pub(super) fn loan(
    program: &Program,
    facts: &Facts,
    function: FunctionId,
    at: Location,
    message: &Message,
) -> Option<Loan> {
    let handler = &program.functions[message.handler.id];
    let name = |index: usize| handler.body().map_or("value", |body| body.locals[LocalId::at(index + 1)].label());
    let lent = message.args.iter().enumerate().filter(|(_, arg)| arg.mode == Mode::Lent);
    let roots: Vec<_> = lent.filter_map(|(index, arg)| Some((arg.value.local()?, name(index).into()))).collect();
    let handovers =
        facts.trace(function).at(at).filter_map(|event| if let Event::Hand(it) = event { Some(it) } else { None });
    let viewers = handovers.flat_map(|handover| &handover.viewers).map(|viewer| viewer.0).collect();
    (!roots.is_empty()).then(|| Loan { handler: handler.name.as_str().into(), roots, viewers })
}

/// Marks the sends and spawns in which the analyses have followed every record of a module-level `let`: those whose
/// arguments hold one, and otherwise only what this function has made. The walk refuses such a record anywhere else.
fn mark_proved_constants(program: &Program, trace: &Trace, body: &mut Body) {
    let is_followed = |object| match trace.objects.root(object) {
        Root::Global(global) => !program.globals[global].mutable,
        root => root.is_new(),
    };
    for (at, holder) in trace.handovers().filter(|(_, handover)| handover.globals(&trace.objects).next().is_some()) {
        let Some(send @ (Rvalue::Send(_) | Rvalue::Spawn(_))) = assigned_at(body, at) else { continue };
        let args = send.arguments_mut();
        let is_known = |event: &Event| match event {
            Event::Hand(it) => args[it.index].mode == Mode::Lent || it.graph.iter().all(is_followed),
            _ => true,
        };
        if args[holder.index].mode == Mode::Plain && trace.at(at).all(is_known) {
            args[holder.index].mode = Mode::WithConstants;
        }
    }
}

/// Each [`Intrinsic::Snapshot`], and whether anything may write a record before the interpolation that reads it.
fn snapshots(facts: &Facts, function: FunctionId, body: &Body) -> Vec<(Location, bool)> {
    let mut found = Vec::new();
    let mut unread = Vec::<(LocalId, Location)>::new();
    for operation in body.operations() {
        match operation.rvalue {
            Rvalue::Intrinsic(Intrinsic::Snapshot, _) => unread.push((operation.target, operation.at)),
            _ if unread.is_empty() => {}
            Rvalue::Interpolate(_) => {
                let mut read = FxHashSet::default();
                body.each_use_at(operation.at, |&local| _ = read.insert(local));
                while let Some((_, at)) = unread.pop_if(|(local, _)| read.contains(local)) {
                    found.push((at, false));
                }
            }
            other => {
                // A wait lets sibling coroutines run.
                let (caller, at) = (CallGraph::node(function), operation.at);
                let call_may_write =
                    || !facts.call_summary(caller, at).writes.is_empty() || facts.call_effects(caller, at).waits;
                if Effects::of_operation(other).waits || (facts.calls.target(caller, at).is_some() && call_may_write())
                {
                    found.extend(unread.drain(..).map(|(_, at)| (at, true)));
                }
            }
        }
    }
    found.extend(unread.into_iter().map(|(_, at)| (at, true)));
    found
}
