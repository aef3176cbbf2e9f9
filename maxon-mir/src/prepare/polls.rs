//! Lets the scheduler preempt loops, in programs that have more than one green thread.
//!
//! Every back edge gets a poll. That would be a large part of a very short loop, so such a loop is first unrolled,
//! and polls once in several passes. A search is not: it may well end in its first pass, as a hash probe does, and
//! copies of its branches are only harder to predict.

use rustc_hash::FxHashMap;

use super::rewrite_bodies;
use crate::dataflow::SortedSet;
use crate::ir::{
    Block, BlockId, Body, Id, Intrinsic, LocalId, Program, Rvalue, Statement, StatementKind, TerminatorKind,
};

/// The size of the largest loop that is unrolled.
const SHORT_LOOP: usize = 32;
/// How many passes of it share a poll.
const PASSES: usize = 4;

pub(super) fn run(program: &mut Program, optimize: bool) {
    if !program.is_parallel() {
        return;
    }
    rewrite_bodies(program, |_, _, body| {
        if optimize {
            unroll_short_loops(body);
        }
        for (id, block) in body.blocks.iter_mut() {
            if block.terminator.kind.successors().iter().any(|&next| next <= id) {
                block.statements.push(Statement { kind: StatementKind::Poll, span: block.terminator.span });
            }
        }
    });
}

fn unroll_short_loops(body: &mut Body) {
    let (predecessors, uses) = (body.predecessors(), body.use_counts());
    let loops = body.blocks.iter().filter_map(|(header, _)| short_loop(body, &predecessors, header));
    for members in loops.filter(|members| !is_search(body, members)).collect::<Vec<_>>() {
        unroll(body, &members, &uses);
    }
    body.sort_blocks();
}

/// The blocks of the loop that starts at `header`, if it is short, holds no other loop, and only computes.
fn short_loop(body: &Body, predecessors: &[impl AsRef<[BlockId]>], header: BlockId) -> Option<Vec<BlockId>> {
    let leading_to = |block: BlockId| predecessors[block.index()].as_ref().iter().copied();
    let mut pending: Vec<BlockId> = leading_to(header).filter(|&latch| latch >= header).collect();
    let (mut members, mut size) = (SortedSet::default(), 0);
    while let Some(block) = pending.pop() {
        if !members.insert(block) {
            continue;
        }
        size += body.blocks[block].statements.len() + 1;
        let mut operations = body.locations_in(block).filter_map(|at| body.operation(at));
        if size > SHORT_LOOP || block < header || !operations.all(|operation| is_quick(operation.rvalue)) {
            return None;
        }
        if block != header {
            leading_to(block).all(|from| from < block).then(|| pending.extend(leading_to(block)))?;
        }
    }
    (!members.is_empty()).then(|| members.iter().collect())
}

/// Whether a loop can be left at more than one point, other than by a panic.
fn is_search(body: &Body, members: &[BlockId]) -> bool {
    let panics = |block: BlockId| matches!(body.blocks[block].terminator.kind, TerminatorKind::Panic(_));
    let may_leave = members.iter().filter(|&&member| !super::unwinding::ends_in_test(&body.blocks[member]));
    let successors = may_leave.flat_map(|&member| body.blocks[member].terminator.kind.successors());
    successors.filter(|&next| members.binary_search(&next).is_err() && !panics(next)).count() > 1
}

fn is_quick(value: &Rvalue) -> bool {
    match value {
        Rvalue::Intrinsic(Intrinsic::ArraySet | Intrinsic::ArraySwap | Intrinsic::ArrayExchange, _) => true,
        Rvalue::Intrinsic(intrinsic, _) => intrinsic.is_pure(),
        _ => {
            matches!(value, Rvalue::Use(_) | Rvalue::Load(_) | Rvalue::Unary(..) | Rvalue::Binary(..) | Rvalue::Tag(_))
        }
    }
}

/// Chains copies of a loop, whose first member is its header, so that only the last one jumps back.
fn unroll(body: &mut Body, members: &[BlockId], uses: &[u32]) {
    let originals: Vec<Block> = members.iter().map(|&member| body.blocks[member].clone()).collect();
    let first_copy = body.blocks.len();
    let in_pass = |pass: usize, position: usize| match pass % PASSES {
        0 => members[position],
        pass => BlockId::at(first_copy + (pass - 1) * members.len() + position),
    };
    for pass in 0..PASSES {
        for (mut block, &member) in originals.iter().cloned().zip(members) {
            for next in block.terminator.kind.successors_mut() {
                if let Ok(position) = members.binary_search(next) {
                    *next = in_pass(pass + usize::from(position == 0), position);
                }
            }
            if pass == 0 {
                body.blocks[member] = block;
            } else {
                rename_temporaries(body, &mut block, uses);
                body.blocks.alloc(block);
            }
        }
    }
}

/// Gives a copied block temporaries of its own, for those that it assigns and then alone reads.
fn rename_temporaries(body: &mut Body, block: &mut Block, uses: &[u32]) {
    let mut reads_since = FxHashMap::<LocalId, u32>::default();
    for statement in &block.statements {
        statement.kind.each_use(|local| reads_since.get_mut(local).into_iter().for_each(|reads| *reads += 1));
        reads_since.extend(statement.kind.defined().map(|local| (local, 0)));
    }
    block.terminator.kind.each_use(|local| reads_since.get_mut(local).into_iter().for_each(|reads| *reads += 1));
    let mut renamed = FxHashMap::default();
    block.each_local_mut(|local| {
        if body.locals[*local].name.is_none() && reads_since.get(local) == Some(&uses[local.index()]) {
            *local = *renamed.entry(*local).or_insert_with(|| body.locals.alloc(body.locals[*local].clone()));
        }
    });
}
