//! Removes copies of variables that are assigned more than once.

use crate::ir::{BlockId, Body, Id, LocalId, LocalKind, Operand, Rvalue, StatementKind, TerminatorKind, Ty};

/// How many copies are remembered at once.
const MOST_COPIES: usize = 8;

/// Reads a variable in place of a copy of it, for as long as the variable keeps its value.
///
/// Only scalars are treated, since a record's copy may be what keeps it alive. What is known passes from a block to
/// those that it alone leads to, so one pass over blocks in reverse postorder is enough.
pub(super) fn forward(body: &mut Body, optimize: bool) {
    let predecessors = body.predecessors();
    let mut at_end: Vec<Vec<(LocalId, LocalId)>> = Vec::with_capacity(body.blocks.len());
    for (id, block) in body.blocks.iter_mut() {
        let mut copies = match predecessors[id.index()][..] {
            [only] if only < id => at_end[only.index()].clone(),
            _ => Vec::new(),
        };
        let original =
            |copies: &[(LocalId, LocalId)], local| Some(copies.iter().find(|copy| copy.0 == local)?.1.into());
        for statement in &mut block.statements {
            statement.kind.replace_uses(&|local| original(&copies, local));
            let StatementKind::Assign(target, value) = &statement.kind else { continue };
            copies.retain(|&(copy, source)| copy != *target && source != *target);
            let local = &body.locals[*target];
            if let Rvalue::Use(Operand::Local(source)) = *value
                && matches!(local.ty, Ty::Int(_) | Ty::Float | Ty::Bool)
                && (optimize || local.name.is_none())
            {
                copies.insert(0, (*target, source));
                copies.truncate(MOST_COPIES);
                if body.locals[source].name.is_none() {
                    body.locals[source].name = local.name.clone();
                }
            }
        }
        block.terminator.kind.replace_uses(&|local| original(&copies, local));
        for next in block.terminator.kind.successors() {
            let assigned = block.terminator.kind.defined_towards(next);
            copies.retain(|&(copy, source)| assigned != Some(copy) && assigned != Some(source));
        }
        at_end.push(copies);
    }
}

/// Turns `t = value; x = t` into `x = value`, where `t` has no other use. The first half may end each of the blocks
/// that lead to the second.
pub(super) fn coalesce(body: &mut Body) {
    let (uses, predecessors) = (body.use_counts(), body.predecessors());
    let Body { locals, blocks } = body;
    let as_copy = |statement: &StatementKind| match *statement {
        StatementKind::Assign(target, Rvalue::Use(Operand::Local(copied)))
            if uses[copied.index()] == 1 && locals[copied].kind == LocalKind::Temporary =>
        {
            Some((target, copied))
        }
        _ => None,
    };
    let redirect = |statement: &mut StatementKind, target| {
        if let StatementKind::Assign(assigned, _) = statement {
            *assigned = target;
        }
    };
    for id in (0..blocks.len()).map(BlockId::at).rev() {
        blocks[id].statements.dedup_by(|second, first| {
            let copy = as_copy(&second.kind).filter(|&(_, copied)| first.kind.defined() == Some(copied));
            copy.map(|(target, _)| redirect(&mut first.kind, target)).is_some()
        });
        let Some((target, copied)) = blocks[id].statements.first().and_then(|it| as_copy(&it.kind)) else { continue };
        let ends_by_assigning = |&from: &BlockId| {
            from < id
                && matches!(blocks[from].terminator.kind, TerminatorKind::Goto(_))
                && blocks[from].statements.last().and_then(|last| last.kind.defined()) == Some(copied)
        };
        if !predecessors[id.index()].is_empty() && predecessors[id.index()].iter().all(ends_by_assigning) {
            blocks[id].statements.remove(0);
            for &from in &predecessors[id.index()] {
                blocks[from].statements.last_mut().into_iter().for_each(|last| redirect(&mut last.kind, target));
            }
        }
    }
}
