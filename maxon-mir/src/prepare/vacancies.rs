//! Arrays of records that may have empty slots.
//!
//! Generic code may extend an array with zeros without knowing that its elements are records or functions. Only arrays of a type
//! that is extended somewhere pay for this: every read of one is checked, and any other has no vacancy to ask about.

use rustc_hash::FxHashSet;

use super::rewrite_bodies;
use crate::ir::{Body, Intrinsic, Local, Operand, Program, Rvalue, Statement, StatementKind, Ty};

pub(super) fn run(program: &mut Program) {
    let mut extended = FxHashSet::default();
    for body in program.functions.values().filter_map(|function| function.body()) {
        for operation in body.operations() {
            if let Rvalue::Intrinsic(Intrinsic::ArrayExtendZeroed, operands) = operation.rvalue
                && let array @ Ty::Array(element) = body.type_of(operands[0])
                // Every use of a promise already allows for an empty slot.
                && (program.is_counted(element) || matches!(**element, Ty::Function(_)))
                && !element.is_promise()
            {
                extended.insert(array.clone());
            }
        }
    }
    rewrite_bodies(program, |_, _, body| guard_reads(body, &extended));
}

fn guard_reads(body: &mut Body, extended: &FxHashSet<Ty>) {
    let Body { locals, blocks } = body;
    for block in blocks.values_mut() {
        for mut statement in std::mem::take(&mut block.statements) {
            if let StatementKind::Assign(_, value) = &mut statement.kind
                && let Rvalue::Intrinsic(intrinsic, operands) = value
                && let Some(&Operand::Local(array)) = operands.first()
            {
                match (intrinsic, extended.contains(&locals[array].ty)) {
                    (Intrinsic::ArrayVacant, false) => *value = Rvalue::Use(Operand::Bool(false)),
                    (Intrinsic::ArrayGet | Intrinsic::ArrayRemove | Intrinsic::ArrayPop, true) => {
                        let check = Rvalue::Intrinsic(Intrinsic::CheckFilled, operands.clone());
                        let unused = locals.alloc(Local::temporary(Ty::Unit, statement.span));
                        block.statements.push(Statement::assign(unused, check, statement.span));
                    }
                    _ => {}
                }
            }
            block.statements.push(statement);
        }
    }
}
