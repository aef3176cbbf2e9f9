//! Binary operators.

use maxon_mir::ir::{BinaryOp, Format, Operand, Part, Rvalue, Ty, UnaryOp};

use super::body::Lowering;
use super::output::Runtime;
use crate::tree::{Expr, Operator};
use crate::types::Type;

impl Lowering<'_, '_> {
    pub fn binary(&mut self, operator: Operator, pair: &[Expr; 2]) -> Operand {
        if !matches!(operator, Operator::And | Operator::Or) {
            let (operands, _) = self.operands(pair);
            return self.operate(operator, operands[0], operands[1], &pair[0].ty);
        }
        let left = self.value(&pair[0]).operand;
        let (result, undecided, done) =
            (self.code.compute(Ty::Bool, Rvalue::Use(left)), self.code.block(), self.code.block());
        let (then, otherwise) = if operator == Operator::And { (undecided, done) } else { (done, undecided) };
        self.code.branch(left, then, otherwise);
        self.code.enter(undecided);
        let right = self.value(&pair[1]).operand;
        self.code.assign(result, Rvalue::Use(right));
        self.code.enter(done);
        result.into()
    }

    /// Applies an operator that needs both of its operands, which have type `ty`.
    pub fn operate(&mut self, operator: Operator, left: Operand, right: Operand, ty: &Type) -> Operand {
        let by_sign = |signed, unsigned| if *ty == Type::Usize { unsigned } else { signed };
        let operation = match operator {
            Operator::Equal => return self.output.equals(&mut self.code, left, right, ty),
            Operator::NotEqual => {
                let equal = self.output.equals(&mut self.code, left, right, ty);
                return self.code.compute(Ty::Bool, Rvalue::Unary(UnaryOp::Not, equal)).into();
            }
            Operator::Add if *ty == Type::String => {
                let parts = [left, right].map(|text| Part::Value(text, Format::default()));
                return self.code.compute(Ty::String, Rvalue::Interpolate(parts.into())).into();
            }
            _ if *ty == Type::String => {
                let order = self.output.call_runtime(&mut self.code, Runtime::CompareStrings, &[left, right]);
                return self.operate(operator, order, Operand::Int(0), &Type::Int);
            }
            Operator::Greater => return self.operate(Operator::Less, right, left, ty),
            Operator::GreaterEqual => return self.operate(Operator::LessEqual, right, left, ty),
            Operator::Less => by_sign(BinaryOp::Less, BinaryOp::LessUnsigned),
            Operator::LessEqual => by_sign(BinaryOp::LessEqual, BinaryOp::LessEqualUnsigned),
            Operator::Or | Operator::BitOr => BinaryOp::Or,
            Operator::And | Operator::BitAnd => BinaryOp::And,
            Operator::BitXor => BinaryOp::Xor,
            Operator::ShiftLeft => BinaryOp::ShiftLeft,
            Operator::ShiftRight => by_sign(BinaryOp::ShiftRight, BinaryOp::ShiftRightUnsigned),
            Operator::Add => BinaryOp::Add,
            Operator::Subtract => BinaryOp::Subtract,
            Operator::Multiply => BinaryOp::Multiply,
            Operator::Divide => by_sign(BinaryOp::Divide, BinaryOp::DivideUnsigned),
            Operator::Remainder => by_sign(BinaryOp::Remainder, BinaryOp::RemainderUnsigned),
        };
        let against_zero = [right, Operand::Int(0)];
        match operator {
            Operator::Divide | Operator::Remainder => {
                self.panic_if(BinaryOp::Equal, against_zero, "division by zero", &[])
            }
            Operator::ShiftLeft | Operator::ShiftRight => {
                self.panic_if(BinaryOp::Less, against_zero, "negative shift count", &[])
            }
            _ => {}
        }
        self.code.binary(operation, left, right)
    }
}
