//! Lets the code of a supervised service return after a panic, releasing all that it holds.
//!
//! A function that such a service may run, and in which a panic may surface, gets one more way out:
//!
//! ```text
//! n = call parse(text)              n = call parse(text)
//! check n in 0..=9           →      if unwinding: goto out      `parse` has panicked, and has returned an empty value
//! ...                               check n in 0..=9
//!                                   if unwinding: goto out      the check has failed, and has only been reported
//!                                   ...
//!                              out: end each cell
//!                                   return unwound              or throw it, so that a caller tests only on failure
//! ```
//!
//! That is an ordinary exit, so [`counts`](super::counts) releases whatever is live on each edge to it. A wait is such
//! a place too, since another coroutine of the service may have panicked meanwhile. A program that supervises nothing
//! is left as it is.

use rustc_hash::FxHashSet;

use super::rewrite_bodies;
use crate::facts::{CallGraph, CallKind, Effects};
use crate::ir::{
    BinaryOp, Block, BlockId, Body, Code, Concurrency, Function, FunctionId, Id, Intrinsic, Local, Location, Operand,
    Program, Rvalue, Statement, StatementKind, Storage, Terminator, TerminatorKind, Ty,
};

pub(super) fn run(program: &mut Program) {
    let entries = supervised_entries(program);
    if entries.is_empty() {
        return;
    }
    let calls = CallGraph::of(program);
    let fails = failing_nodes(program, &calls);
    let reached = calls.reach(program, entries.iter().copied(), false).functions;
    for id in reached.into_iter().filter(|id| fails[id.index()]).chain(entries) {
        program.functions[id].unwinds = program.functions[id].body().is_some();
    }
    rewrite_bodies(program, |program, function, body| {
        let may_fail = |at: &Location| match body.operation(*at).map(|operation| operation.rvalue) {
            Some(Rvalue::Call(call)) => fails[calls.callee(program, body, call).index()],
            _ => fails_itself(program, body, *at),
        };
        if function.unwinds {
            let places = body.locations().filter(may_fail).collect();
            add_exit(program, function, body, places);
        }
    });
}

/// What the runtime enters in a supervised service: its restart, and its messages. The main green thread of a library
/// is supervised too.
fn supervised_entries(program: &Program) -> Vec<FunctionId> {
    let operations = || program.functions.values().filter_map(Function::body).flat_map(Body::operations);
    let restart =
        |value: &Rvalue| if let Rvalue::Start(Concurrency::Restart, call) = value { call.function() } else { None };
    let mut entries: Vec<_> = operations().filter_map(|operation| restart(operation.rvalue)).collect();
    let states: FxHashSet<&Ty> = entries.iter().map(|&entry| &program.functions[entry].result).collect();
    if !states.is_empty() {
        let handlers = operations().filter_map(|operation| Some(operation.rvalue.message()?.handler.id));
        entries.extend(handlers.filter(|&handler| states.contains(&program.functions[handler].params[0].ty)));
    }
    entries.extend(program.entry.into_iter().chain(program.startup).filter(|_| program.is_hosted));
    entries
}

/// For each node of the call graph, whether a call of it may come back unwinding.
fn failing_nodes(program: &Program, calls: &CallGraph) -> Vec<bool> {
    let has_failure = |function: &Function| match &function.code {
        Code::Body(body) => body.locations().any(|at| fails_itself(program, body, at)),
        Code::Runtime(runtime) => runtime.waits,
        _ => false,
    };
    let mut pending: Vec<_> =
        program.functions.iter().filter(|it| has_failure(it.1)).map(|it| CallGraph::node(it.0)).collect();
    let mut fails = vec![false; calls.graph.node_count()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut fails[node.index()], true) {
            let edges = calls.graph.edges_directed(node, petgraph::Direction::Incoming);
            let edges = edges.filter(|edge| matches!(edge.weight().kind, CallKind::Call | CallKind::Target));
            pending.extend(edges.map(|edge| petgraph::visit::EdgeRef::source(&edge)));
        }
    }
    fails
}

/// Whether what is at `at` may panic, walk a graph, or wait, leaving aside any function that it calls.
fn fails_itself(program: &Program, body: &Body, at: Location) -> bool {
    let Some(operation) = body.operation(at) else {
        return matches!(body.statement(at), Some(StatementKind::Check(..) | StatementKind::Freeze(_)))
            || matches!(body.terminator(at), Some(TerminatorKind::Panic(_)));
    };
    match operation.rvalue {
        Rvalue::Binary(BinaryOp::Divide, left, right) => {
            *body.type_of(*left) != Ty::Float && !matches!(right, Operand::Int(1..))
        }
        // The walk of a restart's arguments is tested for here, once the runtime has taken them over.
        Rvalue::Intrinsic(Intrinsic::Supervise, _) | Rvalue::Spawn(_) => true,
        Rvalue::Intrinsic(intrinsic, _) if intrinsic.may_panic() => true,
        Rvalue::Send(message) => message.args.iter().any(|arg| program.is_counted(body.type_of(arg.value))),
        other => Effects::of_operation(other).waits,
    }
}

/// Adds the way out, and a way to it from each of `places`, which are in order.
fn add_exit(program: &Program, function: &Function, body: &mut Body, places: Vec<Location>) {
    let exit = exit_block(program, function, body);
    let flag = body.locals.alloc(Local::temporary(Ty::Bool, function.span));
    let nothing = body.locals.alloc(Local::temporary(Ty::Unit, function.span));
    for at in places.into_iter().rev() {
        let span = body.span_at(at);
        let test = Statement::assign(flag, Rvalue::Intrinsic(Intrinsic::Unwinding, Vec::new()), span);
        let branch = |otherwise| TerminatorKind::Branch { condition: flag.into(), then: exit, otherwise };
        let block = &mut body.blocks[at.block];
        match block.terminator.kind {
            _ if (at.index as usize) < block.statements.len() => {
                let statements = block.statements.split_off(at.index as usize + 1);
                let rest = Block { statements, terminator: block.terminator.clone() };
                let rest = body.blocks.alloc(rest);
                body.blocks[at.block].statements.push(test);
                body.blocks[at.block].terminator = Terminator { kind: branch(rest), span };
            }
            TerminatorKind::Panic(text) => {
                block.statements.push(Statement::assign(
                    nothing,
                    Rvalue::Intrinsic(Intrinsic::Raise, vec![text]),
                    span,
                ));
                block.terminator.kind = TerminatorKind::Goto(exit);
            }
            TerminatorKind::Try { failure, .. } => {
                let detour =
                    body.blocks.alloc(Block { statements: vec![test], ..Block::ending(branch(failure), span) });
                if let TerminatorKind::Try { failure, .. } = &mut body.blocks[at.block].terminator.kind {
                    *failure = detour;
                }
            }
            _ => unreachable!("no other terminator can fail"),
        }
    }
    body.sort_blocks();
}

/// A cell that is empty may be ended, so one block serves every place.
fn exit_block(program: &Program, function: &Function, body: &mut Body) -> BlockId {
    let span = function.span;
    let cells = body.locals.iter().filter(|(_, local)| local.storage == Storage::Cell && program.is_counted(&local.ty));
    let mut statements: Vec<_> =
        cells.rev().map(|(cell, _)| Statement { kind: StatementKind::End(cell), span }).collect();
    let empty = body.locals.alloc(Local::temporary(function.error.as_ref().unwrap_or(&function.result).clone(), span));
    statements.push(Statement::assign(empty, Rvalue::Intrinsic(Intrinsic::Unwound, Vec::new()), span));
    let leave = if function.error.is_some() { TerminatorKind::Throw } else { TerminatorKind::Return };
    body.blocks.alloc(Block { statements, ..Block::ending(leave(empty.into()), span) })
}

/// Whether a block ends by testing for a panic.
pub(super) fn ends_in_test(block: &Block) -> bool {
    let last = block.statements.last().map(|statement| &statement.kind);
    matches!(last, Some(StatementKind::Assign(_, Rvalue::Intrinsic(Intrinsic::Unwinding, _))))
}
