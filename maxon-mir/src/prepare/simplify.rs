//! Tidies one body: propagates copies and constants, folds, straightens jumps, and drops what is not used.
//!
//! The C compiler would do the same to scalars. It is done here so that records reach the later passes under
//! one name, sizes mean something to the inliner, and the C reads well.

mod copies;
mod fold;
mod jumps;
mod orderings;

use crate::ir::{BinaryOp, Body, Id, LocalId, Operand, Rvalue, StatementKind, Ty};

/// Each round is linear, and the rounds after these find next to nothing.
const MOST_ROUNDS: usize = 6;

/// Simplifies a body whose first `params` locals are parameters. Without `optimize`, named variables all stay.
pub(super) fn run(body: &mut Body, params: usize, optimize: bool) {
    for _ in 0..MOST_ROUNDS {
        let before = body.size();
        jumps::straighten(body);
        propagate(body, optimize);
        body.blocks.values_mut().for_each(orderings::shorten);
        remove_dead(body, optimize);
        copies::coalesce(body);
        copies::forward(body, optimize);
        remove_dead(body, optimize);
        if body.size() == before {
            break;
        }
    }
    jumps::straighten(body);
    drop_unused_locals(body, params);
}

/// Reads the original in place of a copy, where neither is ever assigned again. The blocks are in reverse
/// postorder, so a local's only assignment is met before its uses.
fn propagate(body: &mut Body, optimize: bool) {
    let assignments: Vec<usize> = body.definitions().iter().map(|definitions| definitions.len()).collect();
    let mut copies: Vec<Option<Operand>> = vec![None; body.locals.len()];
    for block in body.blocks.values_mut() {
        block.statements.retain_mut(|statement| {
            statement.kind.replace_uses(&|local| copies[local.index()]);
            if !fold::statement(&mut statement.kind) {
                return false;
            }
            if let StatementKind::Assign(copy, Rvalue::Use(original)) = statement.kind
                && assignments[copy.index()] == 1
                && original.local().is_none_or(|local| assignments[local.index()] <= 1)
                && (optimize || body.locals[copy].name.is_none())
            {
                copies[copy.index()] = Some(original);
                if let Some(original) = original.local().filter(|&local| body.locals[local].name.is_none()) {
                    body.locals[original].name = body.locals[copy].name.clone();
                }
            }
            true
        });
        block.terminator.kind.replace_uses(&|local| copies[local.index()]);
        fold::terminator(&mut block.terminator.kind);
    }
}

/// Whether an operation may be left out when nothing reads its result.
fn is_removable(value: &Rvalue, ty: &Ty) -> bool {
    match value {
        Rvalue::Binary(BinaryOp::Divide, _, divisor) => {
            *ty == Ty::Float || matches!(divisor, Operand::Int(by) if *by != -1)
        }
        Rvalue::Intrinsic(intrinsic, _) => intrinsic.is_pure(),
        Rvalue::Move(_)
        | Rvalue::Call(_)
        | Rvalue::Start(..)
        | Rvalue::Await(_)
        | Rvalue::Join(_)
        | Rvalue::Cancel(_) => false,
        Rvalue::Spawn(_) | Rvalue::Send(_) | Rvalue::Request(_) | Rvalue::Shutdown(_) => false,
        _ => true,
    }
}

fn remove_dead(body: &mut Body, optimize: bool) {
    let mut uses = body.use_counts();
    for block in body.blocks.values_mut().rev() {
        block.statements.reverse();
        block.statements.retain(|statement| {
            let StatementKind::Assign(target, value) = &statement.kind else { return true };
            let local = &body.locals[*target];
            let is_dead =
                uses[target.index()] == 0 && (optimize || local.name.is_none()) && is_removable(value, &local.ty);
            let is_idle = matches!(value, Rvalue::Use(source) if *source == Operand::Local(*target));
            if is_dead || is_idle {
                value.each_use(|local| uses[local.index()] -= 1);
            }
            !is_dead && !is_idle
        });
        block.statements.reverse();
    }
}

fn drop_unused_locals(body: &mut Body, params: usize) {
    let mut renumbered: Vec<Option<LocalId>> =
        (0..body.locals.len()).map(|index| (index < params).then(|| LocalId::at(index))).collect();
    let old = std::mem::take(&mut body.locals);
    body.locals = old.values().take(params).cloned().collect();
    for block in body.blocks.values_mut() {
        block.each_local_mut(|local| {
            *local = *renumbered[local.index()].get_or_insert_with(|| body.locals.alloc(old[*local].clone()))
        });
    }
}
