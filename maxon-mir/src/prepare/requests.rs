//! Messages that need no promise: one that is awaited at once, and one whose reply is never looked at.

use crate::ir::{Body, Id, LocalKind, Rvalue, Statement, StatementKind, TerminatorKind, Ty};

pub(super) fn fuse(body: &mut Body) {
    let uses = body.use_counts();
    for block in body.blocks.values_mut() {
        for statement in &block.statements {
            if let StatementKind::Assign(reply, Rvalue::Send(_)) = statement.kind
                && uses[reply.index()] == 0
            {
                body.locals[reply].ty = Ty::Unit;
            }
        }
        if let TerminatorKind::Try { operation, .. } = &mut block.terminator.kind
            && let Rvalue::Await(promise) = *operation
            && let Some(Statement { kind: StatementKind::Assign(reply, Rvalue::Send(message)), .. }) =
                block.statements.last()
            && (*reply, uses[promise.index()], body.locals[promise].kind) == (promise, 1, LocalKind::Temporary)
        {
            *operation = Rvalue::Request(message.clone());
            block.statements.pop();
        }
    }
}
