//! Inlines small functions, callees first, and simplifies each body once its calls are in place.
//!
//! This runs before counts are inserted, so that a record which crosses an inlined call needs no count step
//! and may be taken apart. Library code takes the position of the call, which is where its panics belong.
//!
//! What the C compiler is given has to stay in proportion to the source. So a function that does enough work for a
//! call not to matter is not copied to very many places, nor into a caller that is long already, outside its loops.
//!
//! [Searches](super::searches) are held back until a second sweep, so that one which is repeated can still be seen to be.

use maxon_syntax::Span;
use petgraph::graph::NodeIndex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::searches::{self, Conduct};
use super::{direct_calls, scalarize, simplify, unreached};
use crate::facts::{CallGraph, Effects};
use crate::ir::{
    Block, BlockId, Body, Call, Code, Function, FunctionId, Id, Intrinsic, Local, LocalId, Mode, Operand, Origin,
    Place, Program, Rvalue, Statement, StatementKind, Storage, Terminator, TerminatorKind,
};

/// The size up to which a function is inlined anywhere.
const SMALL: usize = 40;
/// The size up to which a function is inlined in a loop.
const SMALL_IN_LOOP: usize = 120;
/// The size and the depth up to which a function is inlined into itself.
const UNFOLDED: usize = 400;
const MOST_LEVELS: usize = 4;
/// The size past which a caller takes in only what it must.
const FULL: usize = 4000;
/// The size past which a caller takes in a heavy function only in a loop.
const LONG: usize = 400;
/// The most that the copies of a heavy function may add up to, over all its instances.
const MOST_GROWTH: usize = 1000;

/// When a function is inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    Never,
    InLoops,
    InLoopsOrShortCallers,
    Anywhere,
    /// It checks an index, and the panic has to name its caller's line.
    Always,
}

pub(super) fn run(program: &mut Program, optimize: bool) {
    let calls = CallGraph::of(program);
    let layers = calls.layers();
    let effects = Effects::of_all(&calls, &layers);
    // An argument must outlive a wait or a send even if the callee has no more use for it.
    let is_pinned = |id: FunctionId| effects[id.index()].waits || effects[id.index()].sends;
    let call_counts = call_counts(program);
    let mut policies = vec![Policy::Never; program.functions.len()];
    let mut conducts = Vec::from_iter(program.functions.values().map(Conduct::of_declared));
    let calls_search = |body: &Body, conducts: &[Conduct]| {
        let mut callees = body.operations().filter_map(|operation| operation.rvalue.call()?.function());
        callees.any(|callee| conducts[callee.index()] == Conduct::Searches)
    };
    for layer in &layers {
        let mut jobs = take_bodies(program, &calls, layer, |_| true);
        jobs.par_iter_mut().for_each(|(id, is_recursive, body)| {
            let function = &program.functions[*id];
            let is_held_back = |callee: FunctionId| conducts[callee.index()] == Conduct::Searches;
            inline_by_policy(program, &policies, |callee| !is_held_back(callee), body);
            simplify::run(body, function.params.len(), optimize);
            let closures = if optimize { direct_calls::run(body, function.params.len()) } else { FxHashSet::default() };
            if !closures.is_empty() {
                let is_due = |callee| closures.contains(&callee) && !is_held_back(callee);
                inline_by_policy(program, &policies, is_due, body);
                simplify::run(body, function.params.len(), optimize);
            }
            if optimize && *is_recursive && !is_pinned(*id) {
                unfold(function, *id, body);
            }
            if optimize {
                take_records_apart(program, function, body);
            }
            if calls_search(body, &conducts) {
                searches::reuse(body, &conducts);
            }
        });
        for (id, is_recursive, body) in jobs {
            let function = &mut program.functions[id];
            let stays_a_call = is_recursive || is_pinned(id) || function.is_out_of_line;
            let calls = call_counts.get(&function.span).copied().unwrap_or(0);
            policies[id.index()] =
                if stays_a_call { Policy::Never } else { policy(function.origin, &body, calls, optimize) };
            if optimize && policies[id.index()] != Policy::Always {
                conducts[id.index()] = Conduct::of(function, &body, &conducts);
            }
            function.code = Code::Body(body);
        }
    }
    for layer in &layers {
        let mut jobs = take_bodies(program, &calls, layer, |body| calls_search(body, &conducts));
        jobs.par_iter_mut().for_each(|(id, _, body)| {
            let is_search = |callee: FunctionId| conducts[callee.index()] == Conduct::Searches;
            inline_by_policy(program, &policies, is_search, body);
            simplify::run(body, program.functions[*id].params.len(), optimize);
            take_records_apart(program, &program.functions[*id], body);
        });
        jobs.into_iter().for_each(|(id, _, body)| program.functions[id].code = Code::Body(body));
    }
    unreached::remove(program);
}

/// Takes the `wanted` bodies of one layer of the call graph out of the program, each with whether it is recursive.
fn take_bodies(
    program: &mut Program,
    calls: &CallGraph,
    layer: &[Vec<NodeIndex>],
    wanted: impl Fn(&Body) -> bool,
) -> Vec<(FunctionId, bool, Body)> {
    let members =
        layer.iter().flat_map(|component| component.iter().map(|&node| (node, calls.is_recursive(component))));
    let take = |(node, is_recursive)| {
        let id = calls.function(node)?;
        Some((id, is_recursive, std::mem::take(program.functions[id].body_mut().filter(|body| wanted(body))?)))
    };
    members.filter_map(take).collect()
}

fn take_records_apart(program: &Program, function: &Function, body: &mut Body) {
    while scalarize::run(program, body) {
        simplify::run(body, function.params.len(), true);
    }
}

/// How many calls there are of the instances of each declaration, by its position.
fn call_counts(program: &Program) -> FxHashMap<Span, usize> {
    let mut counts = FxHashMap::default();
    let operations = program.functions.values().filter_map(Function::body).flat_map(Body::operations);
    for callee in operations.filter_map(|operation| operation.rvalue.call()?.function()) {
        *counts.entry(program.functions[callee].span).or_default() += 1;
    }
    counts
}

/// Whether a call costs little beside the work of this body: it is not small, it loops, or it allocates repeatedly.
fn is_heavy(body: &Body) -> bool {
    let allocates = |value: &Rvalue| {
        matches!(value, Rvalue::Array(_) | Rvalue::Interpolate(_) | Rvalue::Intrinsic(Intrinsic::ArrayNew, _))
    };
    body.size() > SMALL
        || body.blocks_in_loops().contains(&true)
        || body.operations().filter(|operation| allocates(operation.rvalue)).count() > 1
}

fn policy(origin: Origin, body: &Body, calls: usize, optimize: bool) -> Policy {
    let has = |test: fn(&Rvalue) -> bool| body.operations().any(|operation| test(operation.rvalue));
    // A closure needs the address of what it captures as a local, which a field passed by reference is not.
    let takes_references = body.locals.values().any(|local| local.storage == Storage::Reference);
    match body.size() {
        _ if takes_references && has(|it| matches!(it, Rvalue::Closure(..))) => Policy::Never,
        size if size < FULL
            && origin == Origin::Library
            && has(|it| matches!(it, Rvalue::Intrinsic(Intrinsic::CheckIndex, _))) =>
        {
            Policy::Always
        }
        _ if !optimize => Policy::Never,
        _ if !is_heavy(body) => Policy::Anywhere,
        size if size * calls > MOST_GROWTH => Policy::Never,
        size if size <= SMALL => Policy::InLoopsOrShortCallers,
        size if size <= SMALL_IN_LOOP => Policy::InLoops,
        _ => Policy::Never,
    }
}

/// Only the callees that are due are looked at.
fn inline_by_policy(program: &Program, policies: &[Policy], is_due: impl Fn(FunctionId) -> bool, body: &mut Body) {
    let mut size = body.size();
    inline_calls(body, |id, Surroundings { in_loop, before_panic }| {
        let wanted = match policies[id.index()] {
            _ if !is_due(id) => false,
            Policy::Always => true,
            _ if before_panic => false,
            Policy::Never => false,
            Policy::InLoops => in_loop && size < FULL,
            Policy::InLoopsOrShortCallers => size < if in_loop { FULL } else { LONG },
            Policy::Anywhere => size < FULL,
        };
        size += program.functions[id].body().filter(|_| wanted)?.size();
        Some(&program.functions[id])
    });
}

/// Inlines a small function that calls itself in several places into itself, for as many levels as stay small. Most
/// of such a function's calls end at once, and they then cost neither a call nor a stack check.
fn unfold(function: &Function, id: FunctionId, body: &mut Body) {
    let own_calls = |body: &Body| {
        body.operations().filter(|it| matches!(it.rvalue, Rvalue::Call(call) if call.function() == Some(id))).count()
    };
    if own_calls(body) < 2
        || !matches!(policy(Origin::User, body, 0, true), Policy::Anywhere | Policy::InLoopsOrShortCallers)
    {
        return;
    }
    let (level, original) = (body.size(), Function { code: Code::Body(body.clone()), ..function.clone() });
    for _ in 0..MOST_LEVELS {
        if body.size() + own_calls(body) * level > UNFOLDED {
            break;
        }
        inline_calls(body, |callee, _| (callee == id).then_some(&original));
        simplify::run(body, function.params.len(), true);
    }
}

/// What tells how often a call may run.
#[derive(Clone, Copy)]
struct Surroundings {
    in_loop: bool,
    before_panic: bool,
}

/// Inlines the function that `choose` gives for a callee.
fn inline_calls<'a>(body: &mut Body, mut choose: impl FnMut(FunctionId, Surroundings) -> Option<&'a Function>) {
    for (index, in_loop) in body.blocks_in_loops().into_iter().enumerate() {
        let before_panic = matches!(body.blocks[BlockId::at(index)].terminator.kind, TerminatorKind::Panic(_));
        let mut chosen = |operation: &Rvalue| {
            let Rvalue::Call(call) = operation else { return None };
            Some((choose(call.function()?, Surroundings { in_loop, before_panic })?, call.clone()))
        };
        let mut current = BlockId::at(index);
        let placeholder = Block::ending(TerminatorKind::Unreachable, Span::default());
        let Block { statements, terminator } = std::mem::replace(&mut body.blocks[current], placeholder);
        for statement in statements {
            if let StatementKind::Assign(target, operation) = &statement.kind
                && let Some((callee, call)) = chosen(operation)
            {
                let next = body.blocks.alloc(Block::ending(TerminatorKind::Unreachable, statement.span));
                splice(body, current, callee, &call, [(*target, next); 2], statement.span);
                current = next;
            } else {
                body.blocks[current].statements.push(statement);
            }
        }
        if let TerminatorKind::Try { operation, value, error, success, failure } = &terminator.kind
            && let Some((callee, call)) = chosen(operation)
        {
            splice(body, current, callee, &call, [(*value, *success), (*error, *failure)], terminator.span);
        } else {
            body.blocks[current].terminator = terminator;
        }
    }
}

/// Ends `from` with a copy of the callee. `exits` has the local and the block for its result, then for its error.
fn splice(body: &mut Body, from: BlockId, callee: &Function, call: &Call, exits: [(LocalId, BlockId); 2], span: Span) {
    let Some(inlined) = callee.body() else { return };
    let (first_local, first_block) = (body.locals.len(), body.blocks.len());
    let is_library = callee.origin == Origin::Library;
    for local in inlined.locals.values() {
        body.locals.alloc(Local { name: local.name.clone().filter(|_| !is_library), ..local.clone() });
    }
    let mut places = Vec::new();
    for (arg, index) in call.args.iter().zip(first_local..) {
        let local = LocalId::at(index);
        let mut bind = |local, value: Operand| {
            body.blocks[from].statements.push(Statement::assign(local, Rvalue::Use(value), span))
        };
        match arg.mode {
            Mode::Address(Place::Field(base, member)) => {
                let holder = body.locals.alloc(Local::temporary(body.locals[base].ty.clone(), span));
                bind(holder, base.into());
                places.push((local, Place::Field(holder, member)));
            }
            Mode::Address(place) => places.push((local, place)),
            _ => bind(local, arg.value),
        }
    }
    body.blocks[from].terminator = Terminator { kind: TerminatorKind::Goto(BlockId::at(first_block)), span };

    let resolve = |place: &mut Place| {
        *place = places.iter().find(|(param, _)| *place == Place::Local(*param)).map_or(*place, |&(_, actual)| actual);
    };
    for mut block in inlined.blocks.values().cloned() {
        block.each_local_mut(|local| *local = LocalId::at(local.index() + first_local));
        block.rvalues_mut().for_each(|value| value.each_place_mut(resolve));
        for statement in &mut block.statements {
            if let StatementKind::Store(place, _) = &mut statement.kind {
                resolve(place);
            }
            statement.span = if is_library { span } else { statement.span };
        }
        let terminator = &mut block.terminator;
        terminator.span = if is_library { span } else { terminator.span };
        terminator.kind.successors_mut().into_iter().for_each(|next| *next = BlockId::at(next.index() + first_block));
        if let TerminatorKind::Return(value) | TerminatorKind::Throw(value) = terminator.kind {
            let (target, next) = exits[usize::from(matches!(terminator.kind, TerminatorKind::Throw(_)))];
            block.statements.push(Statement::assign(target, Rvalue::Use(value), span));
            terminator.kind = TerminatorKind::Goto(next);
        }
        body.blocks.alloc(block);
    }
}
