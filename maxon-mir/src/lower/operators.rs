//! Binary operators, with their checks and short circuits.

use maxon_sema::hir::{BinaryOp as Source, ExprId, ExprKind, Operands};

use super::function::Lowering;
use crate::ir::{BinaryOp, Check, Operand, Rvalue, StatementKind, Ty};

impl Lowering<'_> {
    /// Lowers operators that nest to the left, in a loop because the chain has no limit.
    pub fn binary_chain(&mut self, root: ExprId) -> Operand {
        let mut links = Vec::new();
        let mut first = root;
        while let ExprKind::Binary(op, operands, left, right) = self.node(first).kind {
            links.push((first, op, operands, right));
            first = left;
        }
        let mut value = self.expr(first);
        for (link, op, operands, right) in links.into_iter().rev() {
            self.builder.span = self.node(link).span;
            value = if operands == Operands::Bool && matches!(op, Source::And | Source::Or) {
                self.short_circuit(op, value, right)
            } else {
                let left = self.stable(value, [right].into_iter());
                let right = self.expr(right);
                self.operator(link, op, operands, left, right)
            };
        }
        value
    }

    fn short_circuit(&mut self, op: Source, left: Operand, right: ExprId) -> Operand {
        let (result, [undecided, decided, done]) =
            (self.builder.temporary(Ty::Bool), [(); 3].map(|()| self.builder.block()));
        let (then, otherwise) = if op == Source::And { (undecided, decided) } else { (decided, undecided) };
        self.builder.branch(left, then, otherwise);
        self.builder.enter(undecided);
        let right = self.expr(right);
        self.builder.assign(result, Rvalue::Use(right));
        self.builder.goto(done);
        self.builder.enter(decided);
        self.builder.assign(result, Rvalue::Use(Operand::Bool(op == Source::Or)));
        self.builder.enter(done);
        result.into()
    }

    fn operator(&mut self, id: ExprId, op: Source, operands: Operands, left: Operand, right: Operand) -> Operand {
        match op {
            Source::CheckedDiv | Source::CheckedRem => self.throw_if_zero(id, right, operands),
            Source::Div | Source::Rem if operands != Operands::Float && right.local().is_some() => {
                self.builder.push(StatementKind::Check(right, Check::Divisor));
            }
            Source::Shl | Source::Shr => self.builder.push(StatementKind::Check(right, Check::ShiftCount)),
            _ => {}
        }
        let by_sign = |signed, unsigned| if operands == Operands::Unsigned { unsigned } else { signed };
        let lowered = match op {
            Source::Add => BinaryOp::Add,
            Source::Sub => BinaryOp::Subtract,
            Source::Mul => BinaryOp::Multiply,
            Source::Div | Source::CheckedDiv => by_sign(BinaryOp::Divide, BinaryOp::DivideUnsigned),
            Source::Rem | Source::CheckedRem => by_sign(BinaryOp::Remainder, BinaryOp::RemainderUnsigned),
            Source::And => BinaryOp::And,
            Source::Or => BinaryOp::Or,
            Source::Xor => BinaryOp::Xor,
            Source::Shl => BinaryOp::ShiftLeft,
            Source::Shr => by_sign(BinaryOp::ShiftRight, BinaryOp::ShiftRightUnsigned),
            Source::Eq => BinaryOp::Equal,
            Source::Ne => BinaryOp::NotEqual,
            Source::Lt | Source::Gt => by_sign(BinaryOp::Less, BinaryOp::LessUnsigned),
            Source::Le | Source::Ge => by_sign(BinaryOp::LessEqual, BinaryOp::LessEqualUnsigned),
        };
        let (left, right) = if matches!(op, Source::Gt | Source::Ge) { (right, left) } else { (left, right) };
        self.builder.binary(lowered, left, right)
    }

    fn throw_if_zero(&mut self, division: ExprId, divisor: Operand, operands: Operands) {
        let zero = if operands == Operands::Float { Operand::Float(0.0) } else { Operand::Int(0) };
        let is_zero = self.builder.binary(BinaryOp::Equal, divisor, zero);
        let (fails, divides) = (self.builder.block(), self.builder.block());
        self.builder.branch(is_zero, fails, divides);
        self.builder.enter(fails);
        self.throw(division, Operand::Int(0));
        self.builder.enter(divides);
    }
}
