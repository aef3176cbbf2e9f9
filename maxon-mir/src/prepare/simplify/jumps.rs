//! Straightens control flow: decides tests early, skips empty blocks, and merges straight lines.

use super::fold;
use crate::ir::{Block, BlockId, Body, Id, Rvalue, StatementKind, TerminatorKind};

/// Leaves the blocks in reverse postorder.
pub(super) fn straighten(body: &mut Body) {
    skip_empty_blocks(body);
    thread(body);
    body.sort_blocks();
    merge(body);
    body.sort_blocks();
}

fn skip_empty_blocks(body: &mut Body) {
    let mut targets: Vec<BlockId> = body.blocks.iter().map(|(id, _)| id).collect();
    for (id, block) in body.blocks.iter().rev() {
        if let (true, TerminatorKind::Goto(next)) = (block.statements.is_empty(), &block.terminator.kind) {
            targets[id.index()] = targets[next.index()];
        }
    }
    for block in body.blocks.values_mut() {
        let skip = |next: BlockId| targets[next.index()];
        match &mut block.terminator.kind {
            TerminatorKind::Try { success, failure, .. } if skip(*success) == skip(*failure) => {}
            kind => kind.successors_mut().into_iter().for_each(|next| *next = skip(*next)),
        }
    }
}

/// A block that assigns a local and jumps to a test or return of that local does the test or return itself.
fn thread(body: &mut Body) {
    for id in (0..body.blocks.len()).map(BlockId::at).rev() {
        let block = &body.blocks[id];
        let TerminatorKind::Goto(next) = block.terminator.kind else { continue };
        let Some(StatementKind::Assign(local, value)) = block.statements.last().map(|statement| &statement.kind) else {
            continue;
        };
        let next = &body.blocks[next];
        let decides = match &next.terminator.kind {
            TerminatorKind::Branch { condition: read, .. }
            | TerminatorKind::Return(read)
            | TerminatorKind::Throw(read) => read.local(),
            TerminatorKind::Switch { value: read, cases, .. }
                if cases.len() < 8 && matches!(value, Rvalue::Use(it) if it.local().is_none()) =>
            {
                read.local()
            }
            _ => None,
        };
        if next.statements.is_empty() && decides == Some(*local) {
            let mut terminator = next.terminator.clone();
            if let Rvalue::Use(known) = value {
                terminator.kind.replace_uses(&|_| Some(*known));
                fold::terminator(&mut terminator.kind);
            }
            body.blocks[id].terminator = terminator;
        }
    }
}

fn merge(body: &mut Body) {
    let predecessors = body.predecessors();
    for id in (0..body.blocks.len()).map(BlockId::at) {
        while let TerminatorKind::Goto(next) = body.blocks[id].terminator.kind
            && predecessors[next.index()].len() == 1
            && next != id
        {
            let emptied = Block::ending(TerminatorKind::Unreachable, body.blocks[next].terminator.span);
            let Block { statements, terminator } = std::mem::replace(&mut body.blocks[next], emptied);
            body.blocks[id].statements.extend(statements);
            body.blocks[id].terminator = terminator;
        }
    }
}
