//! Chooses the temporaries that need no variable, because their value can be written where it is used.
//!
//! Such a value has no effect, and only other such values lie between it and its one use, so nothing can change it.

use maxon_mir::Program;
use maxon_mir::ir::{
    BinaryOp, Body, Id, Intrinsic, LocalId, Operand, Rvalue, StatementKind, Storage, TerminatorKind, Ty,
};

/// How deeply expressions nest. More would not read well.
const DEEPEST: usize = 3;

pub(super) fn choose<'a>(program: &Program, body: &'a Body, reads: &[u32]) -> Vec<Option<&'a Rvalue>> {
    let definitions = body.definitions();
    let mut folded = vec![None; body.locals.len()];
    for block in body.blocks.values() {
        // The locals that the next statement to be written reads, each with its depth in that statement.
        let mut wanted: Vec<(LocalId, usize)> = Vec::new();
        if !matches!(block.terminator.kind, TerminatorKind::Try { .. }) {
            block.terminator.kind.each_use(|&local| wanted.push((local, 1)));
        }
        for statement in block.statements.iter().rev() {
            if let StatementKind::Assign(target, value) = &statement.kind
                && let Some(&(_, depth)) = wanted.iter().find(|(local, _)| local == target)
                && (reads[target.index()], definitions[target.index()].len()) == (1, 1)
                && (&body.locals[*target].name, body.locals[*target].storage) == (&None, Storage::Value)
                && depth <= DEEPEST
                && is_pure_expression(body, value)
            {
                folded[target.index()] = Some(value);
                value.each_use(|&local| wanted.push((local, depth + 1)));
                continue;
            }
            wanted.clear();
            if reads_first(program, body, &statement.kind) {
                statement.kind.each_use(|&local| wanted.push((local, 1)));
            }
        }
    }
    folded
}

fn is_pure_expression(body: &Body, value: &Rvalue) -> bool {
    use Intrinsic::{Abs, ArrayGet, ArrayHas, ArrayLength, Mix, Sqrt, StringByte, StringEquals, StringLength, Trunc};
    match value {
        Rvalue::Binary(BinaryOp::Divide, left, right) => {
            *body.type_of(*left) == Ty::Float || matches!(right, Operand::Int(1..))
        }
        Rvalue::Binary(..) | Rvalue::Unary(..) | Rvalue::Load(_) | Rvalue::Tag(_) | Rvalue::StaticText(_) => true,
        Rvalue::Use(_) => true,
        Rvalue::Intrinsic(ArrayLength | ArrayHas | ArrayGet | StringLength | StringByte | StringEquals, _) => true,
        Rvalue::Intrinsic(Abs | Sqrt | Trunc | Mix | Intrinsic::Retype, _) => true,
        _ => false,
    }
}

/// Whether the C for a statement reads each operand once, before it has any effect.
fn reads_first(program: &Program, body: &Body, statement: &StatementKind) -> bool {
    match statement {
        StatementKind::Store(_, value) => !program.is_counted(body.type_of(*value)),
        StatementKind::Assign(_, Rvalue::Intrinsic(Intrinsic::ArraySet, operands)) => {
            !program.is_counted(body.type_of(operands[2]))
        }
        StatementKind::Assign(_, Rvalue::Call(call)) => call.function().is_some() && call.args.len() <= 16,
        StatementKind::Assign(_, Rvalue::Construct(_, args)) => args.len() <= 16,
        StatementKind::Assign(_, value) => is_pure_expression(body, value),
        _ => false,
    }
}
