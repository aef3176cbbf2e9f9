//! Tests two numbers directly where their `Ordering` is only compared with one of its cases.
//!
//! ```text
//! order = number.compare(a, b)
//! is_less = order == 0             →     is_less = a < b
//! ```

use super::fold;
use crate::ir::{BinaryOp, Block, Intrinsic, LocalId, Operand, Rvalue, StatementKind};

pub(super) fn shorten(block: &mut Block) {
    // The latest comparison, for as long as its result and its operands keep their values.
    let mut latest: Option<(LocalId, [Operand; 2])> = None;
    for statement in &mut block.statements {
        let StatementKind::Assign(target, value) = &mut statement.kind else { continue };
        if let Some(direct) = latest.and_then(|(order, operands)| direct_test(value, order, operands)) {
            *value = direct;
        }
        let is_assigned = |operand: &Operand| operand.local().is_some_and(|it| it == *target);
        latest = match value {
            Rvalue::Intrinsic(Intrinsic::Compare, operands) => Some((*target, [operands[0], operands[1]])),
            _ => latest.filter(|(order, _)| order != target),
        };
        latest = latest.filter(|(_, operands)| !operands.iter().any(is_assigned));
    }
}

/// What `test` says of `a` and `b`, if it compares their `order` with a constant.
fn direct_test(test: &Rvalue, order: LocalId, [a, b]: [Operand; 2]) -> Option<Rvalue> {
    let &Rvalue::Binary(op, left, right) = test else { return None };
    let holds_for = |case: i64| {
        let known = |operand: Operand| if operand == order.into() { Operand::Int(case) } else { operand };
        match fold::evaluate(&Rvalue::Binary(op, known(left), known(right)))? {
            Operand::Bool(holds) => Some(holds),
            _ => None,
        }
    };
    Some(match [holds_for(0)?, holds_for(1)?, holds_for(2)?] {
        [true, false, false] => Rvalue::Binary(BinaryOp::Less, a, b),
        [true, true, false] => Rvalue::Binary(BinaryOp::LessEqual, a, b),
        [false, true, false] => Rvalue::Binary(BinaryOp::Equal, a, b),
        [true, false, true] => Rvalue::Binary(BinaryOp::NotEqual, a, b),
        [false, false, true] => Rvalue::Binary(BinaryOp::Less, b, a),
        [false, true, true] => Rvalue::Binary(BinaryOp::LessEqual, b, a),
        _ => return None,
    })
}
