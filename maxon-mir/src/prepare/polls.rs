//! Lets the scheduler preempt loops, in programs that have more than one green thread.

use super::rewrite_bodies;
use crate::ir::{Id, Program, Statement, StatementKind};

pub(super) fn run(program: &mut Program) {
    if !program.is_parallel() {
        return;
    }
    rewrite_bodies(program, |_, _, body| {
        for (id, block) in body.blocks.iter_mut() {
            if block.terminator.kind.successors().iter().any(|next| next.index() <= id.index()) {
                block.statements.push(Statement { kind: StatementKind::Poll, span: block.terminator.span });
            }
        }
    });
}
