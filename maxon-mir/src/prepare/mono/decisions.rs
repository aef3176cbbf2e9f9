//! Writes into a generic body what only the analyses can decide, since their facts do not outlive monomorphisation.

use rustc_hash::FxHashSet;

use crate::facts::alias::{Event, Trace};
use crate::facts::{Effects, Facts, Root};
use crate::ir::{
    Body, FunctionId, Intrinsic, LocalId, LocalKind, Location, Mode, Program, Rvalue, StatementKind, Storage, Ty,
};

/// A copy of `generic`, the body of `function`, with those decisions made.
pub(super) fn apply(program: &Program, facts: &Facts, function: FunctionId, generic: &Body) -> Body {
    let mut body = generic.clone();
    if facts.effects(function).sends {
        pin_owners(facts.trace(function), &mut body);
        mark_proved_constants(program, facts.trace(function), &mut body);
    }
    for (at, must_copy) in snapshots(program, facts, generic) {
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

/// A send counts the owners of what it sends, so a variable must own its record for as long as the source says.
fn pin_owners(trace: &Trace, body: &mut Body) {
    for (_, binding) in trace.bindings().filter(|(_, binding)| binding.sole_owner) {
        let local = &mut body.locals[binding.local];
        if matches!(local.kind, LocalKind::Let | LocalKind::Var) && !matches!(local.ty, Ty::Function(_)) {
            local.storage = Storage::Cell;
        }
    }
}

/// Marks the sends and spawns in which the analyses have followed every record of a module-level `let`: those whose
/// arguments hold one, and otherwise only what this function has made. The walk refuses such a record anywhere else.
fn mark_proved_constants(program: &Program, trace: &Trace, body: &mut Body) {
    let is_followed = |object| match trace.objects.root(object) {
        Root::Global(global) => !program.globals[global].mutable,
        root => root.is_new(),
    };
    for (at, holder) in trace.handovers().filter(|(_, handover)| !handover.globals.is_empty()) {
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
fn snapshots(program: &Program, facts: &Facts, body: &Body) -> Vec<(Location, bool)> {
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
                let call_may_write = |call| {
                    !facts.call_summary(program, body, call).writes.is_empty()
                        || facts.call_effects(program, body, call).waits
                };
                if Effects::of_operation(other).waits || other.call().is_some_and(call_may_write) {
                    found.extend(unread.drain(..).map(|(_, at)| (at, true)));
                }
            }
        }
    }
    found.extend(unread.into_iter().map(|(_, at)| (at, true)));
    found
}
