//! Makes the owners that a [crossing](super::crossings) counts exactly those of the source: the variables that are read
//! again. Whether a send succeeds then depends neither on a variable that is done with, nor on the optimiser.
//!
//! - A parameter takes over its argument's count, and so gives it up at its last use like any other variable.
//! - A variable that is read later keeps its record past the crossing, even if that read is optimised away.
//!
//! A variable that would hold on until its scope ends is left to [`cells`](super::cells).

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::{copy_parameter, may_be_observable};
use super::crossings::Crossings;
use super::rewrite_bodies;
use crate::dataflow::{Liveness, SortedSet};
use crate::facts::CallGraph;
use crate::ir::{
    Body, Builder, Callee, Function, FunctionId, Id, Intrinsic, LocalId, Mode, Operand, Passing, Program, Rvalue,
    Storage, Ty,
};

/// A parameter of every function value of one type.
type Position = (Ty, usize);

pub(super) fn run(program: &mut Program) {
    if !program.is_parallel() {
        return;
    }
    let calls = CallGraph::of(program);
    let crossings = Crossings::of(program, &calls);
    let positions = own_parameters(program, &crossings);
    rewrite_bodies(program, |program, _, body| {
        give_counts_to_values(&positions, body);
        keep_alive(program, &calls, &crossings, body);
    });
}

/// Function values of one type are all called in one way, so if one of them owns a parameter, they all do. This
/// returns those.
fn own_parameters(program: &mut Program, crossings: &Crossings) -> FxHashSet<Position> {
    // The runtime calls these, and has its own convention.
    let mut entries = FxHashSet::<FunctionId>::default();
    let mut by_type = FxHashMap::<Ty, Vec<FunctionId>>::default();
    for body in program.functions.values().filter_map(Function::body) {
        for operation in body.operations() {
            match operation.rvalue.function_value() {
                Some(function) => by_type.entry(body.locals[operation.target].ty.clone()).or_default().push(function),
                None if matches!(operation.rvalue, Rvalue::Call(_)) => {}
                None => operation.rvalue.each_function(|function| _ = entries.insert(function)),
            }
        }
    }
    let wanted = |id: FunctionId| {
        let may_send = crossings.is_in(id) && !entries.contains(&id);
        let params = program.functions[id].declared_params().iter().enumerate().filter(move |_| may_send);
        let may_own = |ty: &Ty| crossings.may_own_in_sight(program, ty) && !crossings.is_only_state(ty);
        params.filter(move |(_, param)| param.passing == Passing::Borrowed && may_own(&param.ty)).map(|it| it.0)
    };
    let mut owned =
        BTreeSet::from_iter(program.functions.iter().flat_map(|(id, _)| wanted(id).map(move |index| (id, index))));
    let mut positions = FxHashSet::default();
    for (ty, functions) in &by_type {
        for index in functions.iter().flat_map(|&id| wanted(id)) {
            if positions.insert((ty.clone(), index)) {
                owned.extend(functions.iter().map(|&id| (id, index)));
            }
        }
    }
    for (id, index) in owned {
        // It has to last for as long as the caller would have kept it, as a variable of such a type does.
        let must_last = program.holds(&program.functions[id].params[index].ty, may_be_observable);
        let function = &mut program.functions[id];
        function.params[index].passing = Passing::Owned;
        if let Some(body) = function.body_mut().filter(|_| must_last) {
            copy_parameter(body, LocalId::at(index), Storage::Value);
        }
    }
    positions
}

fn give_counts_to_values(positions: &FxHashSet<Position>, body: &mut Body) {
    let Body { locals, blocks } = body;
    for value in blocks.values_mut().flat_map(|block| block.rvalues_mut()) {
        if let Rvalue::Call(call) = value
            && let Callee::Value(function) = call.callee
        {
            let all = call.args.iter_mut().enumerate();
            let owned = all.filter(|(index, _)| positions.contains(&(locals[function].ty.clone(), *index)));
            owned.for_each(|(_, arg)| arg.mode = Mode::Owned);
        }
    }
}

fn keep_alive(program: &Program, calls: &CallGraph, crossings: &Crossings, body: &mut Body) {
    let is_crossing = |at| crossings.is_at(program, calls, body, at);
    if !body.locations().any(is_crossing) {
        return;
    }
    let may_own =
        |local: LocalId| body.locals[local].storage == Storage::Value && crossings.may_own(&body.locals[local].ty);
    let liveness = Liveness::of(body, may_own);
    let mut edits = Vec::new();
    for (block, _) in body.blocks.iter() {
        // What is kept alive at the end of a block is alive before that as well.
        let (mut live, mut kept) = (liveness.at_end(block), SortedSet::default());
        for at in body.locations_in(block).rev() {
            for local in body.operation(at).into_iter().flat_map(|operation| operation.assigned()) {
                live.remove(local);
                kept.remove(local);
            }
            if is_crossing(at) && body.operation(at).is_some() {
                let to_keep = live.difference(&kept);
                kept.extend(to_keep.iter().copied());
                edits.push((at, Vec::from_iter(to_keep.into_iter().map(Operand::Local))));
            }
            body.each_use_at(at, |&local| live.extend(may_own(local).then_some(local)));
        }
    }
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.0));
    for (at, live) in edits.into_iter().filter(|edit| !edit.1.is_empty()) {
        Builder::insert_after(body, at, |code| _ = code.intrinsic(Ty::Unit, Intrinsic::KeepAlive, live.clone()));
    }
    body.sort_blocks();
}
