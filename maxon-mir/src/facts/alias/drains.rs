//! Finds the `for` loops that await every promise of an array. Such a loop looks like this:
//!
//! ```text
//! head:  length = array.length(all); within = less(index, length); if within goto pass else done
//! pass:  each = array.get(all, index); …; await each; …
//! next:  index = add(index, 1); goto head
//! ```
//!
//! Only the edge from `head` to `done` says anything: a `break` leaves the later promises alone.

use crate::dataflow::SortedSet;
use crate::facts::Provenance;
use crate::ir::{
    BinaryOp, BlockId, Body, Intrinsic, LocalId, LocalKind, Location, Operand, Rvalue, StatementKind, TerminatorKind,
};

/// The array whose promises have all been awaited when control goes from `head` to `to`.
pub(super) fn drained(body: &Body, provenance: &Provenance<'_>, head: BlockId, to: BlockId) -> Option<LocalId> {
    let TerminatorKind::Branch { condition, then: pass, otherwise } = body.blocks[head].terminator.kind else {
        return None;
    };
    let StatementKind::Assign(each, Rvalue::Intrinsic(Intrinsic::ArrayGet, operands)) =
        &body.blocks[pass].statements.first()?.kind
    else {
        return None;
    };
    let (all, index) = (operands[0].local()?, operands[1].local()?);
    let &Rvalue::Binary(BinaryOp::Less, left, length) = provenance.sole_definition(condition.local()?)? else {
        return None;
    };
    let measures_all = matches!(provenance.sole_definition(length.local()?)?,
        Rvalue::Intrinsic(Intrinsic::ArrayLength, operands) if operands[0] == all.into());
    let &[start, next] = provenance.definitions(index) else { return None };
    let counts_up = matches!(body.operation(start)?.rvalue, Rvalue::Use(Operand::Int(0)))
        && matches!(body.operation(next)?.rvalue, &Rvalue::Binary(BinaryOp::Add, own, Operand::Int(1)) if own == left);
    // Only the loop can assign a temporary or its own element, so all three mean the same throughout a pass.
    let is_own = [all, index].iter().all(|&local| body.locals[local].kind == LocalKind::Temporary)
        && body.locals[*each].kind == LocalKind::Binding;
    let is_loop = to == otherwise && left == index.into() && measures_all && counts_up && is_own;
    (is_loop && always_awaits(body, *each, pass, next)).then_some(all)
}

/// Whether every way from the start of `from` to the block of `to` awaits `promise`.
fn always_awaits(body: &Body, promise: LocalId, from: BlockId, to: Location) -> bool {
    let awaits = |block| {
        let mut operations = body.locations_in(block).filter_map(|at| body.operation(at));
        operations.any(|operation| matches!(*operation.rvalue, Rvalue::Await(awaited) if awaited == promise))
    };
    let (mut seen, mut pending) = (SortedSet::default(), vec![from]);
    while let Some(block) = pending.pop() {
        if seen.insert(block) && !awaits(block) {
            if block == to.block {
                return false;
            }
            pending.extend(body.blocks[block].terminator.kind.successors());
        }
    }
    true
}
