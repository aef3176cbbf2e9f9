//! `==`, the ordering operators and `is`.

use maxon_syntax::ast::BinaryOp as Written;
use maxon_syntax::{Code, Span};

use super::{Checker, Context};
use crate::decl::{Backing, Item, member};
use crate::findings::error;
use crate::hir::{AdtId, AdtKind, BinaryOp, ExprId, ExprKind, Operands, Type, UnaryOp};
use crate::types::interchangeable;

/// The position of `equalTo` in `Ordering`, between `lessThan` and `greaterThan`.
pub(super) const EQUAL_TO: i64 = 1;

impl Checker<'_, '_> {
    pub(super) fn comparison(&mut self, written: Written, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let op = match written {
            Written::Eq => BinaryOp::Eq,
            Written::Ne => BinaryOp::Ne,
            Written::Lt => BinaryOp::Lt,
            Written::Le => BinaryOp::Le,
            Written::Gt => BinaryOp::Gt,
            _ => BinaryOp::Ge,
        };
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let kind = |id: ExprId| self.ty(id).adt_id().map(|adt| (adt, &self.decls.program.adts[adt].kind));
        match (kind(left), kind(right)) {
            (Some((_, AdtKind::Union(_))), _) | (_, Some((_, AdtKind::Union(_)))) if is_equality => {
                let diagnostic = error(Code::UNIONS_COMPARED, span, format!("a union has no `{}`", written.text()));
                return self.fail(diagnostic.with_help("use `match` to tell its cases apart"));
            }
            (Some((a, AdtKind::Enum(_))), Some((b, AdtKind::Enum(_)))) if a != b => {
                return self.incomparable(written, left, right, span);
            }
            (Some((adt, AdtKind::Enum(_))), Some((_, AdtKind::Enum(_)))) if is_equality => {
                if self.has_own_equals(adt) {
                    return self.by_method(written, op, left, right, span);
                }
                let [left, right] = [left, right].map(|case| self.ordinal(case));
                return self.fold(op, Operands::Int, left, right, Type::Bool, span);
            }
            _ => {}
        }
        let [left, right] = [(left, right), (right, left)].map(|(own, other)| self.as_text_beside(own, other));
        let [left, right] = self.numeric_operands(left, right);
        match (self.ty(left), self.ty(right)) {
            (Type::Bool, Type::Bool) => self.fold(op, Operands::Bool, left, right, Type::Bool, span),
            (a, b) if a.is_number() && b.is_number() => match self.common_number(left, right) {
                Some((_, operands)) => self.fold(op, operands, left, right, Type::Bool, span),
                None => self.mixed_aliases(left, right, span),
            },
            (a, b) if interchangeable(a, b) || (a.constructor() == b.constructor() && self.fit(right, a).is_some()) => {
                let is_ordered = matches!(a, Type::Param(_) | Type::Tuple(_)) || self.decls.known.is_text(a);
                match is_equality || is_ordered {
                    true => self.by_method(written, op, left, right, span),
                    false => self.incomparable(written, left, right, span),
                }
            }
            _ => self.incomparable(written, left, right, span),
        }
    }

    /// Whether an enum declares `equals`, and this is not the body of it.
    fn has_own_equals(&self, adt: AdtId) -> bool {
        self.decls.members(adt.into(), member::EQUALS).iter().any(|entry| {
            matches!(entry.item, Item::Function(id)
                if !self.decls.program.functions[id].is_synthetic && self.context != Context::Function(id))
        })
    }

    /// A case as its raw text, if it is compared with text of that type.
    fn as_text_beside(&mut self, own: ExprId, other: ExprId) -> ExprId {
        match self.ty(own).adt_id().and_then(|adt| Some((adt, &self.decls.enums.get(adt)?.backing))) {
            Some((adt, Backing::Text(ty, _))) if ty == self.ty(other) => self.raw_value(own, adt),
            _ => own,
        }
    }

    fn by_method(&mut self, written: Written, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let name = if matches!(op, BinaryOp::Eq | BinaryOp::Ne) { member::EQUALS } else { member::COMPARE };
        let call = self.invoke(left, name, &[right], span).filter(|call| call.throws.is_none()).map(|call| call.id);
        match (op, call.map(|call| (call, self.ty(call)))) {
            (_, Some((call, Type::Error))) | (BinaryOp::Eq, Some((call, Type::Bool))) => call,
            (BinaryOp::Ne, Some((call, Type::Bool))) => {
                self.node(ExprKind::Unary(UnaryOp::Not, call), Type::Bool, span)
            }
            (_, Some((call, ty))) if name == member::COMPARE && ty.adt_id() == Some(self.decls.known.ordering) => {
                let (order, equal) = (self.ordinal(call), self.node(ExprKind::Int(EQUAL_TO), Type::INT, span));
                self.node(ExprKind::Binary(op, Operands::Int, order, equal), Type::Bool, span)
            }
            _ => self.incomparable(written, left, right, span),
        }
    }

    fn incomparable(&mut self, op: Written, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let (a, b, text) = (self.show_type_of(left), self.show_type_of(right), op.text());
        if !interchangeable(self.ty(left), self.ty(right)) {
            return self.fail(error(Code::TYPE_MISMATCH, span, format!("`{text}` cannot compare `{a}` with `{b}`")));
        }
        let diagnostic = error(Code::TYPE_MISMATCH, span, format!("`{a}` has no `{text}`"));
        let is_equality = matches!(op, Written::Eq | Written::Ne);
        self.fail(match self.ty(left) {
            Type::Param(_) => diagnostic
                .with_help(format!("add `where {a} is {}`", if is_equality { "Equatable" } else { "Comparable" })),
            Type::Adt(adt, ..) if self.decls.program.adts[*adt].is_library => diagnostic,
            Type::Adt(..) if is_equality => diagnostic.with_help("declare `function equals(other Self) returns bool`"),
            Type::Adt(..) => diagnostic.with_help("declare a `compare` method, and call it"),
            Type::Tuple(_) => diagnostic.with_note("a tuple has what all of its elements have"),
            _ => diagnostic,
        })
    }

    pub(super) fn identity(&mut self, op: Written, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let has_identity = |ty: &Type| match ty {
            Type::Adt(adt, ..) => self.decls.is_record(*adt) && !self.decls.is_scalar(ty),
            _ => matches!(ty, Type::Tuple(_) | Type::Handle(..)),
        };
        if let Some(plain) = [left, right].into_iter().find(|&it| !has_identity(self.ty(it))) {
            let diagnostic = error(
                Code::NO_IDENTITY,
                span,
                format!("`{}` has no identity for `is` to test", self.show_type_of(plain)),
            );
            return self.fail(diagnostic.with_help("compare the values with `==`"));
        }
        if !interchangeable(self.ty(left), self.ty(right)) {
            return self.incomparable(op, left, right, span);
        }
        let op = if op == Written::Is { BinaryOp::Eq } else { BinaryOp::Ne };
        self.node(ExprKind::Binary(op, Operands::Identity, left, right), Type::Bool, span)
    }
}
