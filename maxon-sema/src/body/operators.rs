//! Arithmetic, logic and shifts, folded where the operands are constants.

use maxon_syntax::ast::{self, BinaryOp as Written};
use maxon_syntax::{Code, Span};

use super::{Checker, Operation};
use crate::decl::Bounds;
use crate::findings::error;
use crate::hir::{BinaryOp, ExprId, ExprKind, Operands, Type, UnaryOp};
use crate::types::Constant;

impl Checker<'_, '_> {
    pub(super) fn unary(&mut self, op: ast::UnaryOp, written: ast::ExprId, span: Span) -> ExprId {
        let operand = self.value(written, None);
        let operand = self.as_number(operand);
        let (op, ty) = match (op, self.ty(operand)) {
            (_, Type::Error) => return operand,
            (ast::UnaryOp::Neg, Type::Int(_)) if self.bounds(operand).is_some_and(Bounds::is_unsigned) => {
                (UnaryOp::Negate, Type::INT)
            }
            (ast::UnaryOp::Neg, ty @ (Type::Int(_) | Type::Float(_))) => (UnaryOp::Negate, ty.clone()),
            (ast::UnaryOp::Not, ty @ (Type::Int(_) | Type::Bool)) => (UnaryOp::Not, ty.clone()),
            (ast::UnaryOp::Neg, ty) => {
                return self.fail(error(Code::NO_USABLE_VALUE, span, format!("`{}` cannot be negated", self.show(ty))));
            }
            (ast::UnaryOp::Not, ty) => {
                return self.fail(error(
                    Code::TYPE_MISMATCH,
                    span,
                    format!("`not` takes a `bool` or an integer, not `{}`", self.show(ty)),
                ));
            }
        };
        match self.constant(operand) {
            Some(constant) => self.folded(constant.unary(op), &[operand], ty, span),
            None => self.node(ExprKind::Unary(op, operand), ty, span),
        }
    }

    pub(super) fn bounds(&self, id: ExprId) -> Option<Bounds> {
        self.ty(id).alias().map(|alias| self.decls.ranges[alias])
    }

    /// Checks operators that nest to the left, in a loop because the chain can be very long.
    pub(super) fn binary_chain(&mut self, root: ast::ExprId) -> Operation {
        let mut links = smallvec::SmallVec::<[_; 4]>::new();
        let mut first = root;
        while let ast::ExprKind::Binary { op, lhs, rhs, .. } = self.ast[first].kind {
            links.push((op, rhs, self.ast[first].span));
            first = lhs;
        }
        let mut operation = Operation::from(self.value(first, None));
        for (op, rhs, span) in links.into_iter().rev() {
            let left = self.unhandled(operation);
            let right = self.value(rhs, None);
            operation = self.binary(op, left, right, span);
        }
        operation
    }

    fn binary(&mut self, op: Written, left: ExprId, right: ExprId, span: Span) -> Operation {
        let arithmetic = match op {
            _ if self.is_faulty(left) || self.is_faulty(right) => return self.faulty(span).into(),
            Written::Add => BinaryOp::Add,
            Written::Sub => BinaryOp::Sub,
            Written::Mul => BinaryOp::Mul,
            Written::Div => BinaryOp::Div,
            Written::Mod => BinaryOp::Rem,
            Written::And => BinaryOp::And,
            Written::Or => BinaryOp::Or,
            Written::Xor => BinaryOp::Xor,
            Written::Shl => BinaryOp::Shl,
            Written::Shr => BinaryOp::Shr,
            Written::Is | Written::IsNot => return self.identity(op, left, right, span).into(),
            Written::Eq | Written::Ne if [left, right].iter().any(|it| self.marks(*it).is_accessor) => {
                let diagnostic = error(
                    Code::CASE_COMPARED_INDIRECTLY,
                    span,
                    "this compares a case by its name, position or raw value",
                );
                return self.fail(diagnostic.with_help("compare the cases themselves, or `match` the value")).into();
            }
            _ => return self.comparison(op, left, right, span).into(),
        };
        let is_bitwise = matches!(op, Written::And | Written::Or | Written::Xor);
        if is_bitwise && (self.ty(left), self.ty(right)) == (&Type::Bool, &Type::Bool) {
            return self.fold(arithmetic, Operands::Bool, left, right, Type::Bool, span).into();
        }
        let [left, right] = self.numeric_operands(left, right);
        let takes_floats = matches!(op, Written::Add | Written::Sub | Written::Mul | Written::Div);
        let is_valid = |id: &ExprId| matches!(self.ty(*id), Type::Int(_)) || (takes_floats && self.ty(*id).is_number());
        if !is_valid(&left) || !is_valid(&right) {
            return self.undefined_operator(op, left, right, span).into();
        }
        match op {
            Written::Shl | Written::Shr => self.shift(arithmetic, left, right, span).into(),
            _ => self.arithmetic(arithmetic, left, right, span),
        }
    }

    /// The operands after the conversions that apply beside a number: of a case, and of a character literal.
    pub(super) fn numeric_operands(&mut self, left: ExprId, right: ExprId) -> [ExprId; 2] {
        let [left, right] = [left, right].map(|operand| self.as_number(operand));
        [(left, right), (right, left)].map(|(own, other)| match (&self.exprs[own].kind, self.ty(other)) {
            (ExprKind::Text(text), Type::Int(_)) if *self.ty(own) == self.decls.known.character() => {
                match sole_codepoint(text) {
                    Some(codepoint) => self.node(ExprKind::Int(codepoint), Type::INT, self.span(own)),
                    None => own,
                }
            }
            _ => own,
        })
    }

    fn undefined_operator(&mut self, op: Written, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (a, b) = (self.show_type_of(left), self.show_type_of(right));
        let message = format!("`{}` does not apply to `{a}` and `{b}`", op.text());
        let is_arithmetic = op.precedence() >= Written::Add.precedence();
        let is_string = |id| *self.ty(id) == self.decls.known.string();
        self.fail(if op == Written::Add && (is_string(left) || is_string(right)) {
            error(Code::TYPE_MISMATCH, span, message)
                .with_help("join text by interpolation, as in `\"{a}{b}\"`, or with `append`")
        } else if is_arithmetic && !(self.ty(left).is_number() && self.ty(right).is_number()) {
            error(Code::NO_USABLE_VALUE, span, message)
        } else {
            error(Code::TYPE_MISMATCH, span, message)
        })
    }

    fn shift(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        if let Some(count @ Constant::Int(..0)) = self.constant(right) {
            let diagnostic = error(Code::NEGATIVE_SHIFT, self.span(right), format!("cannot shift by {count} bits"));
            return self.fail(diagnostic.with_help("shift the other way instead"));
        }
        let operands =
            if self.bounds(left).is_some_and(Bounds::is_unsigned) { Operands::Unsigned } else { Operands::Int };
        self.fold(op, operands, left, right, self.ty(left).clone(), span)
    }

    fn arithmetic(&mut self, op: BinaryOp, mut left: ExprId, mut right: ExprId, span: Span) -> Operation {
        match (self.ty(left), self.ty(right)) {
            (Type::Int(int), Type::Float(_)) if int.alias.is_none() => left = self.int_to_float(left),
            (Type::Float(_), Type::Int(int)) if int.alias.is_none() => right = self.int_to_float(right),
            _ => {}
        }
        let Some((ty, operands)) = self.common_number(left, right) else {
            return self.mixed_aliases(left, right, span).into();
        };
        let checked = match op {
            BinaryOp::Div => BinaryOp::CheckedDiv,
            BinaryOp::Rem => BinaryOp::CheckedRem,
            _ => return self.fold(op, operands, left, right, ty, span).into(),
        };
        let excludes_zero = |bounds: Bounds| !bounds.admits(Constant::Int(0)) || !bounds.admits(Constant::Float(0.0));
        let is_safe = match self.constant(right) {
            Some(divisor) if divisor.is_zero() => {
                return self
                    .fail(error(Code::DIVISION_BY_ZERO, self.span(right), "this divisor is always zero"))
                    .into();
            }
            Some(_) => true,
            None => self.bounds(right).is_some_and(excludes_zero) && self.is_in_own_range(right),
        };
        if is_safe {
            return self.fold(op, operands, left, right, ty, span).into();
        }
        let throws = Some(Type::adt(self.decls.known.division_by_zero, []));
        Operation { id: self.node(ExprKind::Binary(checked, operands, left, right), ty, span), throws }
    }

    /// The type that two numbers of one kind and one alias share, and how they compare and divide.
    pub(super) fn common_number(&self, left: ExprId, right: ExprId) -> Option<(Type, Operands)> {
        let (a, b) = (self.ty(left), self.ty(right));
        let named = if a.alias().is_some() { left } else { right };
        let operands = match (a, b) {
            (Type::Float(_), Type::Float(_)) => Operands::Float,
            (Type::Int(_), Type::Int(_)) if matches!(self.bounds(named), Some(Bounds::Bits(_))) => Operands::Unsigned,
            (Type::Int(_), Type::Int(_)) => Operands::Int,
            _ => return None,
        };
        Some((self.decls.mixed(a, b)?.clone(), operands))
    }

    pub(super) fn mixed_aliases(&mut self, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let message = format!("`{}` and `{}` do not mix", self.show_type_of(left), self.show_type_of(right));
        let (cast, kept) = if matches!(self.ty(right), Type::Float(_)) { (left, right) } else { (right, left) };
        let help = match self.ty(kept).alias() {
            Some(_) => format!("cast one side: `{}`", self.cast_text(cast, &self.show_type_of(kept))),
            None if matches!(self.exprs[cast].kind, ExprKind::Int(_)) => {
                format!("write `{}.0`", self.quote(self.span(cast)))
            }
            None => format!("make the integer a float: `{}`", self.cast_text(cast, "Real")),
        };
        let mut diagnostic = error(Code::TYPE_MISMATCH, span, message).with_help(help);
        // Of two integers either can be cast. Only a cast to the wider is certain, and that decides the result's type.
        let sides = [(cast, kept), (kept, cast)].into_iter().filter(|&(from, to)| {
            self.ty(to).alias().is_some() && (from == cast || self.ty(from).constructor() == self.ty(to).constructor())
        });
        diagnostic.fixes.extend(sides.map(|(from, to)| self.add_cast(from, self.ty(to))));
        if self.show_type_of(left) == self.show_type_of(right)
            && let (Some(first), Some(second)) = (self.bounds(left), self.bounds(right))
        {
            let (first, second) = (first.describe(), second.describe());
            diagnostic = diagnostic.with_note(format!("two files declare that name: as {first}, and as {second}"));
        }
        self.fail(diagnostic)
    }

    pub(super) fn fold(
        &mut self,
        op: BinaryOp,
        operands: Operands,
        left: ExprId,
        right: ExprId,
        ty: Type,
        span: Span,
    ) -> ExprId {
        let folded = self.constant(left).and_then(|left| left.binary(op, operands, self.constant(right)?));
        match folded {
            Some(constant) => self.folded(constant, &[left, right], ty, span),
            None => self.node(ExprKind::Binary(op, operands, left, right), ty, span),
        }
    }
}

pub(super) fn sole_codepoint(text: &str) -> Option<i64> {
    let mut codepoints = text.chars();
    codepoints.next().filter(|_| codepoints.next().is_none()).map(|codepoint| u32::from(codepoint).into())
}
