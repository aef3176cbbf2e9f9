//! Makes static the text literals that are [only ever read](super::only_read).
//!
//! A string can be appended to, so any other literal is a new record each time. A character cannot.

use super::only_read::{Kept, Lifetime};
use crate::ir::{Program, Rvalue, StatementKind, Ty};

pub(super) fn run(program: &mut Program) {
    let kept = Kept::of(program, Lifetime::Static);
    for (id, function) in program.functions.iter_mut() {
        let blocks = function.body_mut().map(|body| (&body.locals, &mut body.blocks));
        let Some((locals, blocks)) = blocks else { continue };
        for statement in blocks.values_mut().flat_map(|block| &mut block.statements) {
            if let StatementKind::Assign(target, value) = &mut statement.kind
                && let Rvalue::Text(bytes) = value
                && (locals[*target].ty == Ty::Character || !kept.has(id, *target))
            {
                *value = Rvalue::StaticText(bytes.clone());
            }
        }
    }
}
