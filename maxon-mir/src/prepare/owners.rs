//! Makes the owners that a [crossing](super::crossings) counts exactly those of the source: the variables that are read
//! again. Whether a send succeeds then depends neither on a variable that is done with, nor on the optimiser.
//!
//! - A parameter takes over its argument's count, and so gives it up at its last use like any other variable.
//! - A variable that would hold on until the end of its scope lets go before the crossing.
//! - A variable that is read later keeps its record past the crossing, even if that read is optimised away.

use rustc_hash::FxHashSet;

use super::crossings::Crossings;
use super::rewrite_bodies;
use crate::dataflow::{Liveness, SortedSet};
use crate::facts::CallGraph;
use crate::ir::{
    Body, Builder, Function, FunctionId, Intrinsic, LocalId, Mode, Operand, Passing, Place, Program, Rvalue, Statement,
    StatementKind, Storage, Ty,
};

pub(super) fn run(program: &mut Program) {
    if !program.is_parallel() {
        return;
    }
    let calls = CallGraph::of(program);
    let crossings = Crossings::of(program, &calls);
    own_parameters(program, &crossings);
    rewrite_bodies(program, |program, _, body| settle_variables(program, &calls, &crossings, body));
}

/// Dropping such a value early would cancel a coroutine or close a socket, and no message can hold one anyway.
fn must_last(program: &Program, ty: &Ty) -> bool {
    program.holds(ty, |ty| matches!(ty, Ty::Promise(_) | Ty::Resource))
}

fn own_parameters(program: &mut Program, crossings: &Crossings) {
    // The runtime and function values call all functions in one way.
    let mut called_indirectly = FxHashSet::<FunctionId>::default();
    for operation in program.functions.values().filter_map(Function::body).flat_map(Body::operations) {
        if !matches!(operation.rvalue, Rvalue::Call(_)) {
            operation.rvalue.each_function(|function| _ = called_indirectly.insert(function));
        }
    }
    let mut owned = Vec::new();
    for (id, function) in
        program.functions.iter().filter(|it| crossings.is_in(it.0) && !called_indirectly.contains(&it.0))
    {
        for (index, param) in function.params.iter().enumerate().filter(|(_, it)| it.passing == Passing::Borrowed) {
            if crossings.may_own(&param.ty) && !crossings.is_only_state(&param.ty) && !must_last(program, &param.ty) {
                owned.push((id, index));
            }
        }
    }
    owned.into_iter().for_each(|(id, index)| program.functions[id].params[index].passing = Passing::Owned);
}

fn settle_variables(program: &Program, calls: &CallGraph, crossings: &Crossings, body: &mut Body) {
    let is_crossing = |at| crossings.is_at(program, calls, body, at);
    if !body.locations().any(is_crossing) {
        return;
    }
    let may_own =
        |local: LocalId| body.locals[local].storage == Storage::Value && crossings.may_own(&body.locals[local].ty);
    let (liveness, lingering) = (Liveness::of(body, may_own), lingering(program, crossings, body, may_own));
    let mut edits = Vec::new();
    for (block, _) in body.blocks.iter() {
        // What is kept alive at the end of a block is alive before that as well.
        let (mut live, mut kept) = (liveness.at_end(block), SortedSet::default());
        for at in body.locations_in(block).rev() {
            for local in body.operation(at).into_iter().flat_map(|operation| operation.assigned()) {
                live.remove(local);
                kept.remove(local);
            }
            let is_crossing = is_crossing(at);
            let to_keep = if is_crossing && body.operation(at).is_some() {
                live.difference(&kept)
            } else {
                [].into_iter().collect()
            };
            kept.extend(to_keep.iter().copied());
            body.each_use_at(at, |&local| live.extend(may_own(local).then_some(local)));
            if is_crossing {
                edits.push((at, lingering.difference(&live), to_keep));
            }
        }
    }
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.0));
    for (at, dead, live) in edits {
        if !live.is_empty() {
            let operands: Vec<Operand> = live.into_iter().map(Operand::Local).collect();
            Builder::insert_after(body, at, |code| {
                _ = code.intrinsic(Ty::Unit, Intrinsic::KeepAlive, operands.clone())
            });
        }
        let (span, index) = (body.span_at(at), at.index as usize);
        let ends = dead.into_iter().map(|local| Statement { kind: StatementKind::End(local), span });
        body.blocks[at.block].statements.splice(index..index, ends);
    }
    body.sort_blocks();
}

/// The locals that [`cells`](super::cells) would keep until their scope ends, and that may let go sooner.
fn lingering(
    program: &Program,
    crossings: &Crossings,
    body: &Body,
    may_own: impl Fn(LocalId) -> bool,
) -> SortedSet<LocalId> {
    let has_handle =
        |ty: &Ty| program.holds(ty, |ty| matches!(ty, Ty::Handle(_) | Ty::SharedResource | Ty::Dynamic(_)));
    let named = body.locals.iter().filter(|(id, local)| local.name.is_some() && may_own(*id) && has_handle(&local.ty));
    let mut found: SortedSet<LocalId> = named.map(|(id, _)| id).collect();
    for operation in body.operations() {
        if let Rvalue::Closure(_, captures) = operation.rvalue {
            found.extend(captures.iter().copied());
        }
        for arg in operation.rvalue.arguments() {
            if let Mode::Address(Place::Local(local)) = arg.mode {
                found.insert(local);
            }
        }
    }
    // A service lives as long as its last handle, so a variable that holds one lets go only if it could be in the message.
    found.retain(|local| {
        let ty = &body.locals[local].ty;
        let could_be_sent = crossings.is_sent(ty) || matches!(ty, Ty::Array(element) if crossings.is_sent(element));
        may_own(local) && !must_last(program, ty) && (could_be_sent || !has_handle(ty))
    });
    found
}
