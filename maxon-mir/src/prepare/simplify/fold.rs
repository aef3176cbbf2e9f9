//! Constant folding, with exactly the results that the generated code would compute.

use crate::ir::{BinaryOp, Check, Intrinsic, Operand, Rvalue, StatementKind, TerminatorKind, UnaryOp};

/// Folds a statement in place, and says whether it still has anything to do.
pub(super) fn statement(statement: &mut StatementKind) -> bool {
    match statement {
        StatementKind::Check(value, check) => return !passes(*value, check),
        StatementKind::Assign(_, value) => {
            if let Some(folded) = evaluate(value) {
                *value = Rvalue::Use(folded);
            }
        }
        _ => {}
    }
    true
}

pub(super) fn terminator(terminator: &mut TerminatorKind) {
    *terminator = TerminatorKind::Goto(match *terminator {
        TerminatorKind::Branch { condition: Operand::Bool(holds), then, otherwise } => {
            if holds {
                then
            } else {
                otherwise
            }
        }
        TerminatorKind::Branch { then, otherwise, .. } if then == otherwise => then,
        TerminatorKind::Switch { value: Operand::Int(value), ref cases, default } => {
            cases.iter().find(|case| case.0 == value).map_or(default, |case| case.1)
        }
        _ => return,
    });
}

fn passes(value: Operand, check: &Check) -> bool {
    match (value, check) {
        (_, Check::IntRange { low: i64::MIN, high: i64::MAX, .. }) => true,
        (Operand::Int(value), Check::IntRange { low, high, .. }) => (*low..=*high).contains(&value),
        (Operand::Float(value), Check::FloatRange { low, high, .. }) => (*low..=*high).contains(&value),
        (Operand::Int(divisor), Check::Divisor) => divisor != 0,
        (Operand::Int(count), Check::ShiftCount) => count >= 0,
        _ => false,
    }
}

pub(super) fn evaluate(value: &Rvalue) -> Option<Operand> {
    use BinaryOp::{Add, Or, ShiftLeft, ShiftRightUnsigned, Subtract};
    Some(match *value {
        Rvalue::Unary(UnaryOp::Not, Operand::Bool(value)) => Operand::Bool(!value),
        Rvalue::Unary(UnaryOp::Not, Operand::Int(value)) => Operand::Int(!value),
        Rvalue::Unary(UnaryOp::Negate, Operand::Int(value)) => Operand::Int(value.wrapping_neg()),
        Rvalue::Unary(UnaryOp::Negate, Operand::Float(value)) => Operand::Float(-value),
        Rvalue::Unary(UnaryOp::IntToFloat, Operand::Int(value)) => Operand::Float(value as f64),
        Rvalue::Unary(UnaryOp::BoolToInt, Operand::Bool(value)) => Operand::Int(value.into()),
        Rvalue::Binary(op, Operand::Int(left), Operand::Int(right)) => integers(op, left, right)?,
        Rvalue::Binary(Add | Subtract | Or | ShiftLeft | ShiftRightUnsigned, same, Operand::Int(0)) => same,
        Rvalue::Binary(Add | Or, Operand::Int(0), same) => same,
        Rvalue::Intrinsic(Intrinsic::CheckIndex, ref index) if matches!(index[..], [Operand::Int(0..)]) => {
            Operand::Unit
        }
        _ => return None,
    })
}

fn integers(op: BinaryOp, left: i64, right: i64) -> Option<Operand> {
    let count = u32::try_from(right).unwrap_or(u32::MAX);
    let (left_bits, right_bits) = (left.cast_unsigned(), right.cast_unsigned());
    Some(Operand::Int(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => left.checked_div(right)?,
        BinaryOp::Remainder => left.checked_rem(right)?,
        BinaryOp::DivideUnsigned => left_bits.checked_div(right_bits)?.cast_signed(),
        BinaryOp::RemainderUnsigned => left_bits.checked_rem(right_bits)?.cast_signed(),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::ShiftLeft => left.unbounded_shl(count),
        BinaryOp::ShiftRight => left.unbounded_shr(count),
        BinaryOp::ShiftRightUnsigned => left_bits.unbounded_shr(count).cast_signed(),
        BinaryOp::Equal => return Some(Operand::Bool(left == right)),
        BinaryOp::NotEqual => return Some(Operand::Bool(left != right)),
        BinaryOp::Less => return Some(Operand::Bool(left < right)),
        BinaryOp::LessEqual => return Some(Operand::Bool(left <= right)),
        BinaryOp::LessUnsigned => return Some(Operand::Bool(left_bits < right_bits)),
        BinaryOp::LessEqualUnsigned => return Some(Operand::Bool(left_bits <= right_bits)),
    }))
}
